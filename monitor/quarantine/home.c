/*
 * A file in the home that is a link into a workspace is seen as "~/NAME", and the rules for that
 * path apply to it. The rules also say where to look: a folder of the home is listed only if a glob
 * goes on into it. Git's config is read as git reads it, since its values name further paths.
 *
 * What cannot be read here is passed over, as the person's tools cannot read it either.
 */
#include "quarantine/home.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "calls/calls.h"
#include "git/config.h"
#include "quarantine/shared_git.h"

#include <glob.h>
#include <limits.h>
#include <sys/param.h>

enum {
	/* Every guarded command pays for the search. */
	MAX_DEPTH = 4,
	MAX_FOLDERS = 128,
	MAX_SCRIPT = 1 << 20,
	MAX_LINKS = 40, /* As in the kernel. */
};

struct search {
	struct named_paths *out;
	const char *root;
	const struct policy *policy;
	struct arena *arena; /* For what is found. */
	struct arena scratch;
	unsigned folders;
};

static void add(struct search *search, const char *path, const char *seen_as,
		bool in_each_repository, int64_t since)
{
	vec_push(search->arena, search->out,
		 (struct named_path){ arena_strdup(search->arena, path),
				      arena_strdup(search->arena, seen_as), in_each_repository,
				      .since = since });
}

/*
 * Follows a path up to where it enters the workspace, and returns the rest, or NULL. The links in
 * there are the writer's, and for the scan to follow. Raises *since to the time of those outside.
 */
static const char *enter_workspace(struct search *search, const char *absolute, int64_t *since)
{
	struct arena *scratch = &search->scratch;
	char *rest = arena_strdup(scratch, absolute), target[PATH_MAX];
	const char *place = "/";
	int links = 0;

	for (const char *step; (step = strsep(&rest, "/"));) {
		const char *next = path_clean(scratch, path_join(scratch, place, step));
		struct stat st;

		if (streq(next, search->root))
			return rest ? rest : "";
		ssize_t len = links < MAX_LINKS ? readlink(next, target, sizeof(target)) : -1;

		if (len <= 0 || lstat(next, &st) < 0) {
			place = next;
			continue;
		}
		links++;
		*since = MAX(*since, clock_ns(st.st_ctim));
		rest = arena_printf(scratch, "%.*s%s%s", (int)len, target, rest ? "/" : "",
				    rest ? rest : "");
		if (*target == '/')
			place = "/";
	}
	return NULL;
}

/* Returns whether an absolute path leads into the workspace, and then adds it. */
static bool add_if_inside(struct search *search, const char *absolute, const char *seen_as,
			  int64_t since)
{
	const char *path = enter_workspace(search, absolute, &since);

	if (path)
		add(search, path, seen_as, false, since);
	return path != NULL;
}

/* Git's config */

static void add_git_value(struct search *search, const struct git_command *git,
			  const struct git_value *setting)
{
	static const struct {
		const char *key, *seen_as;
	} leads[] = {
		{ "core.hookspath", ".git/hooks" },
		{ "core.attributesfile", ".git/info/attributes" },
		{ "core.fsmonitor", "~/core.fsmonitor" },
		{ "init.templatedir", ".git" },
	};
	struct arena *scratch = &search->scratch;

	for (size_t i = 0; i < countof(leads); i++) {
		if (!streq(setting->key, leads[i].key) || !setting->value || !*setting->value)
			continue;
		const char *path = git_settings_path(git, setting->value, scratch);
		int64_t since = io_changed_at(setting->file);

		if (*leads[i].seen_as == '~') {
			path = arena_copy(scratch, path, strcspn(path, " \t"));
			if (!strchr(path, '/'))
				continue;
		}
		if (*path == '/')
			add_if_inside(search, path, leads[i].seen_as, since);
		else if (!streq(leads[i].seen_as, ".git"))
			add(search, path, leads[i].seen_as, true, since);
	}
}

static void search_folder(struct search *search, const char *folder, const char *seen_as,
			  const struct cursor *cursor, unsigned depth);

static void search_git_config(struct search *search)
{
	struct git_command git = { .program = "/usr/bin/git", .cwd = "/" };

	git_settings_load_personal(&git, &search->scratch);
	vec_each (file, &git.personal_files)
		add_if_inside(search, file->path, ".git/config",
			      file->included_by ? io_changed_at(file->included_by) : 0);
	vec_each (setting, &git.config)
		add_git_value(search, &git, setting);
	const struct git_value *setting = git_settings_get(&git, "core.hookspath");
	const char *hooks = setting && setting->value
				    ? git_settings_path(&git, setting->value, &search->scratch)
				    : "";
	int64_t since = *hooks ? io_changed_at(setting->file) : 0;
	bool is_outside = *hooks == '/' && !enter_workspace(search, hooks, &since);

	/* A hook in there may still be a link into the workspace. */
	if (is_outside)
		search_folder(search, hooks, ".git/hooks",
			      cursor_at(search->policy, ".git/hooks", &search->scratch), 1);
	shared_git_leads(search->out, search->root, is_outside ? hooks : NULL, since,
			 search->policy, search->arena);
}

/* The home's files */

static bool is_shell_startup(const struct matches *matches)
{
	vec_each (match, matches)
		vec_each (lead, &match->rule->base.leads)
			if (match->home_len == 0 && lead->kind == LEAD_SHELL)
				return true;
	return false;
}

/* What it sources is as good as linked. A program that it merely may start is not. */
static void search_script(struct search *search, const char *path, const char *seen_as)
{
	scoped(buf_free) struct buf text = { 0 };
	const struct call_site site = { .policy = search->policy,
					.root = search->root,
					.self = "",
					.zero = "",
					.cwd = "",
					.home = "",
					.top = "" };
	struct calls calls = { 0 };
	struct error ignored;

	if (io_load(&text, path, MAX_SCRIPT, &ignored) < 0)
		return;
	calls_in_text(&calls, LANGUAGE_SHELL, buf_str(&text), &site, &search->scratch);
	vec_each (call, &calls) {
		glob_t found = { 0 };

		if (!call->sourced || !call->path || *call->path != '/')
			continue;
		if (!call->glob) {
			add_if_inside(search, call->path, seen_as, io_changed_at(path));
			continue;
		}
		/* A pattern that is all unknown would name every file. */
		if (call->optional || glob(call->path, 0, NULL, &found) != 0)
			continue;
		for (size_t i = 0; i < found.gl_pathc; i++)
			add_if_inside(search, found.gl_pathv[i], seen_as, io_changed_at(path));
		globfree(&found);
	}
}

static void search_folder(struct search *search, const char *folder, const char *seen_as,
			  const struct cursor *cursor, unsigned depth)
{
	struct arena *scratch = &search->scratch;

	if (depth > MAX_DEPTH || search->folders++ >= MAX_FOLDERS || cursor_in_tree(cursor))
		return;
	scoped(drop_listing) DIR *listing = opendir(folder);

	for (const struct dirent *item; listing && (item = readdir(listing));) {
		const char *name = item->d_name;
		struct matches matches = { 0 }, below = { 0 };
		const struct cursor *inner = NULL;

		/* The other names at the top are the person's projects and documents. */
		if (streq(name, ".") || streq(name, "..") || streq(name, ".git") ||
		    (depth == 0 && *name != '.' && !streq(name, "bin")))
			continue;
		cursor_match(&matches, cursor, name, scratch);
		if (item->d_type != DT_REG) {
			inner = cursor_enter(cursor, name, scratch);
			cursor_pending(&below, inner, scratch);
		}
		if (!matches.len && !below.len)
			continue;
		const char *path = path_join(scratch, folder, name);
		const char *alias = path_join(scratch, seen_as, name);

		if (item->d_type != DT_REG && add_if_inside(search, path, alias, 0))
			continue;
		if (is_shell_startup(&matches))
			search_script(search, path, alias);
		if (below.len)
			search_folder(search, path, alias, inner, depth + 1);
	}
}

void home_leads(struct named_paths *out, const char *root, const struct policy *policy,
		struct arena *arena)
{
	struct search search = { out, root, policy, .arena = arena };
	const char *home = getenv("HOME"), *config = getenv("XDG_CONFIG_HOME");

	search_git_config(&search);
	if (home && *home == '/')
		search_folder(&search, home, "~", cursor_at(policy, "~", &search.scratch), 0);
	if (config && *config == '/' &&
	    !(home && streq(config, path_join(&search.scratch, home, ".config"))))
		search_folder(&search, config, "~/.config",
			      cursor_at(policy, "~/.config", &search.scratch), 1);
	arena_free(&search.scratch);
}

static bool is_called_from(const struct entry *entry, const struct named_path *lead)
{
	/* Callers may form a cycle. */
	for (int i = 0; i <= SCAN_MAX_CALLS && (entry = entry->caller); i++)
		if (strstr(entry->seen_as, lead->seen_as))
			return true;
	return false;
}

bool home_leads_postdate(const struct named_paths *leads, const struct entry *entry,
			 int64_t hooks_since)
{
	/* A file that counts under its own name has counted all along. */
	if (!entry->ctime || streq(entry->path, entry->seen_as))
		return false;
	vec_each (lead, leads) {
		if (!lead->seen_as)
			continue;
		if (lead->personal && entry->ctime <= MAX(lead->since, hooks_since) &&
		    is_called_from(entry, lead))
			return true;
		/* The file may lie anywhere behind a link, so this goes by what it is seen as. */
		const char *seen_as = lead->in_each_repository
					      ? strstr(entry->seen_as, lead->seen_as)
					      : entry->seen_as;

		if (!lead->text && seen_as && path_within(seen_as, lead->seen_as) &&
		    entry->ctime <= lead->since)
			return true;
	}
	return false;
}
