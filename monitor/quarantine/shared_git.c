#include "quarantine/shared_git.h"

#include "base/io.h"
#include "base/map.h"
#include "base/path.h"
#include "calls/calls.h"
#include "git/config.h"

#include <glob.h>
#include <sys/param.h>

enum {
	MAX_TEXT = 1 << 20
};

struct search {
	struct named_paths *out;
	const char *root;
	const struct policy *policy;
	const char *common;  /* NULL unless root is a linked worktree. */
	const char *main;    /* The main work tree, or for want of one the git folder. Likewise. */
	struct arena *arena; /* For what is found. */
	struct arena scratch;
};

/* One way in which a hook or a helper is run. */
struct run {
	struct named_path script;
	enum language language;
	const char *zero, *cwd;
};

/* The search for one hook's helpers. */
struct helpers {
	struct search *search;
	struct named_path hook;
	struct strings folders; /* Those that they may lie in. */
	struct {
		VEC(struct run);
	} runs;
};

/* What cannot be read, git cannot run. A compiled program names nothing that could be followed. */
static bool load(struct named_path *out, const char *path, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };
	struct error ignored;
	struct stat st;

	if (stat(path, &st) < 0 || st.st_size > MAX_TEXT)
		return false;
	if (io_load(&text, path, MAX_TEXT, &ignored) < 0 || !text.len ||
	    skip_prefix(text.data, "\177ELF"))
		return false;
	out->text = arena_strdup(arena, text.data);
	out->executable = st.st_mode & S_IXUSR;
	return true;
}

/* Returns whether a path, as a script spells it, leads to a text that may be a helper's. */
static bool load_helper(struct named_path *out, const struct helpers *helpers, const char *path)
{
	struct search *search = helpers->search;
	struct arena *arena = search->arena;
	const char *file = io_resolve(&search->scratch, search->root, path);
	const char *place = io_resolve_folder(&search->scratch, search->root, path);
	const char *in_main = search->main ? path_within(file, search->main) : NULL;
	bool is_near = false;

	vec_each (folder, &helpers->folders)
		is_near |= path_within(file, *folder) || path_within(place, *folder);
	/* The scan reads the workspace's own files. */
	if (!is_near || path_within(file, search->root) || !load(out, file, arena))
		return false;
	out->file = arena_strdup(arena, file);
	out->run_as = arena_strdup(arena, path);
	/* The main tree's files are approved under their paths there. */
	out->path = in_main ? arena_strdup(arena, in_main)
			    : path_join(arena, ".git/hooks", path_base(out->file));
	out->personal = helpers->hook.personal && !in_main;
	return true;
}

static struct str read_helper(const struct call_site *site, const char *path)
{
	struct named_path helper = { 0 };

	return load_helper(&helper, site->context, path) ? str_of(helper.text) : (struct str){ 0 };
}

static bool is_listed(const struct named_paths *list, const struct named_path *helper)
{
	vec_each (other, list)
		if (!other->seen_as && streq(other->run_as, helper->run_as))
			return true;
	return false;
}

static void add_helper(struct helpers *helpers, const struct call *call, const char *path,
		       const char *zero)
{
	struct search *search = helpers->search;
	struct run run = { .language = call->language, .cwd = call->cwd };

	if (helpers->hook.incomplete || !load_helper(&run.script, helpers, path))
		return;
	if (call->kind == CALL_EXECUTES)
		run.language = calls_language(search->policy, str_of(run.script.text));
	if (run.language != LANGUAGE_SHELL && run.language != LANGUAGE_MAKE)
		return;
	if (!is_listed(search->out, &run.script))
		vec_push(search->arena, search->out, run.script);
	if (run.script.personal)
		helpers->hook.since = MAX(helpers->hook.since, io_changed_at(run.script.file));
	run.zero = call->sourced ? zero : run.script.run_as;
	vec_each (other, &helpers->runs)
		if (streq(other->script.run_as, path) && streq(other->zero, run.zero) &&
		    streq(other->cwd, run.cwd))
			return;
	/* The hook's own run is the first. */
	if (helpers->runs.len > SCAN_MAX_HELPERS)
		helpers->hook.incomplete = true;
	else
		vec_push(&search->scratch, &helpers->runs, run);
}

static void add_called(struct helpers *helpers, const struct run *run, const char *self,
		       const char *zero)
{
	struct search *search = helpers->search;
	const struct call_site site = { .policy = search->policy,
					.root = search->root,
					.self = self,
					.zero = zero,
					.cwd = run->cwd,
					.home = "",
					.top = "",
					.common = search->common,
					.read = read_helper,
					.context = helpers };
	struct calls calls = { 0 };

	calls_in_text(&calls, run->language, str_of(run->script.text), &site, &search->scratch);
	vec_each (call, &calls) {
		glob_t found = { 0 };

		if (call->kind != CALL_EXECUTES && call->kind != CALL_INTERPRETS)
			continue;
		if (!call->glob) {
			add_helper(helpers, call, call->path, run->zero);
			continue;
		}
		if (*call->path != '/' || glob(call->path, 0, NULL, &found) != 0)
			continue;
		for (size_t i = 0; i < found.gl_pathc; i++)
			add_helper(helpers, call, found.gl_pathv[i], run->zero);
		globfree(&found);
	}
}

/* Appends the hook after its helpers. */
static void add_hook(struct search *search, struct named_path hook)
{
	struct arena *scratch = &search->scratch;
	struct helpers helpers = { search, .hook = hook };
	enum language language = calls_language(search->policy, str_of(hook.text));

	vec_push(scratch, &helpers.folders,
		 io_resolve(scratch, "/", path_dir(scratch, hook.run_as)));
	vec_push(scratch, &helpers.folders, path_dir(scratch, hook.file));
	if (search->main)
		vec_push(scratch, &helpers.folders, search->main);
	vec_push(scratch, &helpers.runs, (struct run){ hook, language, hook.run_as, "" });
	for (size_t i = 0; i < helpers.runs.len; i++) {
		const struct run run = helpers.runs.at[i];

		add_called(&helpers, &run, run.script.file, run.zero);
		/* As in the scan, a script behind a link may go by either name. */
		if (!streq(run.script.file, run.zero)) {
			add_called(&helpers, &run, run.zero, run.zero);
			add_called(&helpers, &run, run.script.file, run.script.file);
		}
	}
	vec_push(search->arena, search->out, helpers.hook);
}

static void add_hooks(struct search *search, const char *folder, struct named_path lead)
{
	struct arena *arena = search->arena, *scratch = &search->scratch;
	scoped(drop_listing) DIR *listing = opendir(folder);
	const struct cursor *cursor = cursor_at(search->policy, ".git/hooks", scratch);

	for (const struct dirent *item; listing && (item = readdir(listing));) {
		const char *path = path_join(scratch, folder, item->d_name);
		struct named_path hook = lead;
		struct matches matches = { 0 };

		cursor_match(&matches, cursor, item->d_name, scratch);
		if (!matches.len || access(path, X_OK) < 0 || !load(&hook, path, arena))
			continue;
		hook.path = hook.seen_as = path_join(arena, ".git/hooks", item->d_name);
		hook.run_as = arena_strdup(arena, path);
		hook.file = arena_strdup(arena, io_resolve(scratch, "/", path));
		hook.since = MAX(hook.since, io_changed_at(path));
		if (path_within(hook.file, search->root))
			hook.personal = false;
		add_hook(search, hook);
	}
}

static void add_config(struct search *search, const struct git_command *git)
{
	struct strings files = { 0 };

	vec_each (setting, &git->config)
		strings_add(&search->scratch, &files, setting->file);
	vec_each (file, &files) {
		struct named_path config = { .path = ".git/config", .seen_as = ".git/config" };

		if (load(&config, *file, search->arena))
			vec_push(search->arena, search->out, config);
	}
}

void shared_git_leads(struct named_paths *out, const char *root, const char *personal_hooks,
		      int64_t since, const struct policy *policy, struct arena *arena)
{
	struct search search = { out, root, policy, .arena = arena };
	struct arena *scratch = &search.scratch;
	struct git_command git = { .program = "/usr/bin/git", .cwd = root };
	struct git_location place;
	bool is_repository = git_locate(&place, path_join(scratch, root, ".git"), NULL, scratch);
	bool is_linked = is_repository && !streq(place.git_dir, place.common);

	if (is_repository && (is_linked || personal_hooks)) {
		git_settings_add_file(&git, path_join(scratch, place.common, "config"), scratch);
		git_settings_add_file(&git, path_join(scratch, place.git_dir, "config.worktree"),
				      scratch);
	}
	if (is_linked) {
		search.main = search.common = place.common;
		if (streq(path_base(place.common), ".git"))
			search.main = path_dir(scratch, place.common);
		add_config(&search, &git);
	}
	const struct git_value *setting = git_settings_get(&git, "core.hookspath");

	if (!setting && personal_hooks) {
		const struct named_path lead = { .in_each_repository = true,
						 .since = since,
						 .personal = true };

		add_hooks(&search, personal_hooks, lead);
	} else if (is_linked) {
		const char *hooks = setting && setting->value
					    ? git_settings_path(&git, setting->value, scratch)
					    : path_join(scratch, place.common, "hooks");

		if (*hooks == '/')
			add_hooks(&search, hooks, (struct named_path){ 0 });
	}
	arena_free(scratch);
}
