#include "sandbox/view.h"

#include "base/io.h"
#include "base/path.h"
#include "formats/config.h"
#include "git/config.h"
#include "guard/shims.h"
#include "sandbox/hide.h"
#include "shim/job.h"

enum list {
	SYSTEM,
	TOOLCHAINS,
	PROGRAMS,
	CACHES,
	HIDDEN,
	VARIABLES,
	GIT,
	LISTS,
};

static const char *const list_names[LISTS] = { "system", "toolchains", "programs", "caches",
					       "hidden", "variables",  "git" };

struct view {
	struct plan *plan;
	struct arena *arena;
	const char *home, *state; /* Without links. */
	struct strings lists[LISTS];
};

static int read_list(void *context, const struct node *field, struct error *err)
{
	struct view *view = context;

	for (size_t list = 0; list < LISTS; list++)
		if (streq(field->key.data, list_names[list]))
			return config_texts(&view->lists[list], field, view->arena, err);
	return error_say(err, EINVAL, "line %u: '%s' is not one of its lists", field->line,
			 field->key.data);
}

static int read_lists(struct view *view, const char *dir, bool required, struct error *err)
{
	int status = config_load(path_join(view->arena, dir, "rules/sandbox/view.yaml"), read_list,
				 view, view->arena, err);

	return status == -ENOENT && !required ? 0 : status;
}

/* NULL if there is no such file. */
static const char *resolve(const char *path, struct arena *arena)
{
	scoped(drop_mem) char *real = realpath(path, NULL);

	return real ? arena_strdup(arena, real) : NULL;
}

static struct strings paths_of(const struct view *view, enum list list)
{
	struct strings paths = { 0 };

	vec_each (pattern, &view->lists[list])
		config_glob(&paths, *pattern, view->plan->home, view->arena);
	return paths;
}

static void add(struct view *view, enum mount_kind kind, const char *path, const char *source,
		const char *why)
{
	vec_push(view->arena, &view->plan->mounts,
		 (struct mount){ .kind = kind, .path = path, .source = source, .why = why });
}

static bool is_shown(const struct plan *plan, const char *path)
{
	vec_each (mount, &plan->mounts)
		if (mount->kind != MOUNT_PRIVATE && path_within(path, mount->path))
			return true;
	return false;
}

/* A link in the workspace may lead wherever its writer likes. */
static bool passes_workspace(const struct view *view, const char *path)
{
	for (; !streq(path, "/"); path = path_dir(view->arena, path)) {
		const char *real = resolve(path, view->arena);

		if (real && path_within(real, view->plan->root))
			return true;
	}
	return false;
}

/* Shows a path that nobody asked for by name, unless it would show too much or nothing new. */
static void offer(struct view *view, enum mount_kind kind, const char *path, const char *why)
{
	const char *real = resolve(path, view->arena);

	if (!real || passes_workspace(view, path) || path_within(view->home, real) ||
	    path_within(real, view->state) || streq(real, "/tmp") || access(real, R_OK) < 0)
		return;
	if (!is_shown(view->plan, real))
		add(view, kind, real, NULL, why);
	if (!is_shown(view->plan, path))
		add(view, MOUNT_LINK, path, real, why);
}

static void offer_all(struct view *view, enum list list, enum mount_kind kind, const char *why)
{
	struct strings paths = paths_of(view, list);

	vec_each (path, &paths)
		offer(view, kind, *path, why);
}

/* Returns PATH without the shims, and shows its folders. */
static const char *offer_path(struct view *view, const char *shims)
{
	char *rest = arena_strdup(view->arena, getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin");
	scoped(buf_free) struct buf kept = { 0 };

	for (const char *dir; (dir = strsep(&rest, ":"));) {
		const char *clean = path_clean(view->arena, dir);
		const char *real = resolve(dir, view->arena);

		if (streq(clean, shims) || (real && path_within(real, view->state)))
			continue;
		buf_printf(&kept, "%s%s", kept.len ? ":" : "", dir);
		if (*dir == '/' && strings_has(&view->lists[PROGRAMS], path_base(clean)))
			offer(view, MOUNT_READ, clean, "toolchain");
	}
	return arena_strdup(view->arena, buf_str(&kept).data);
}

static const char *source_of(const struct mount *mount, struct arena *arena)
{
	if (mount->kind != MOUNT_READ && mount->kind != MOUNT_WRITE && mount->kind != MOUNT_OVERLAY)
		return NULL;
	return resolve(mount->source ? mount->source : mount->path, arena);
}

static void hide(struct view *view, const struct strings *secrets)
{
	struct plan *plan = view->plan;
	struct strings reals = { 0 };

	vec_each (secret, secrets) {
		const char *real = resolve(*secret, view->arena);

		if (real)
			strings_add(view->arena, &reals, real);
	}
	for (size_t i = 0, count = plan->mounts.len; i < count; i++) {
		const char *source = source_of(&plan->mounts.at[i], view->arena);
		const char *path = plan->mounts.at[i].path;

		for (size_t k = 0; source && k < reals.len; k++) {
			const char *rest = path_within(reals.at[k], source);

			if (rest && !streq(reals.at[k], plan->root))
				add(view, MOUNT_HIDDEN,
				    path_clean(view->arena, path_join(view->arena, path, rest)),
				    NULL, "secret");
		}
	}
}

/* A pattern that starts otherwise than with "/", "~" or "$" is relative to the workspace. */
static int find_secrets(struct strings *out, struct view *view, struct error *err)
{
	struct plan *plan = view->plan;
	int status = 0;

	*out = paths_of(view, HIDDEN);
	vec_each (pattern, &view->lists[HIDDEN])
		if (!strchr("/~$", **pattern))
			strings_add(view->arena, &plan->hidden, path_clean(view->arena, *pattern));
	for (size_t i = 0; status == 0 && i < plan->hidden.len; i++)
		status = hide_find(out, plan, plan->hidden.at[i], view->arena, err);
	return status;
}

static int check_writable(const struct view *view, const struct dirs *dirs, struct error *err)
{
	const char *own[] = { dirs->state, dirs->config, dirs->admin, dirs->data, dirs->bin };

	vec_each (mount, &view->plan->mounts) {
		const char *source =
			mount->kind == MOUNT_WRITE ? source_of(mount, view->arena) : NULL;

		for (size_t i = 0; source && i < countof(own); i++) {
			const char *real = resolve(own[i], view->arena);
			bool contains = path_within(real ? real : own[i], source);
			bool within = real && own[i] != dirs->bin && path_within(source, real);

			if (contains || within)
				return error_say(err, EPERM,
						 "%s cannot be writable in the sandbox: that would "
						 "let the command change hostgate's own %s",
						 source, own[i]);
		}
	}
	return 0;
}

/* The home and the temporary folders lie beneath all that was asked for at the same path. */
static void add_private(struct view *view)
{
	struct plan *plan = view->plan;
	__typeof__(plan->mounts) asked = plan->mounts;

	plan->mounts = (__typeof__(asked)){ 0 };
	add(view, MOUNT_PRIVATE, "/tmp", NULL, "temporary");
	add(view, MOUNT_PRIVATE, "/var/tmp", NULL, "temporary");
	add(view, MOUNT_PRIVATE, "/run", NULL, "temporary");
	if (plan->private_home)
		add(view, MOUNT_WRITE, view->home, plan->private_home, "home");
	else
		add(view, MOUNT_PRIVATE, view->home, NULL, "home");
	vec_each (mount, &asked) {
		const char *rest = path_within(mount->path, plan->home);

		if (rest && *rest)
			mount->path = path_join(view->arena, view->home, rest);
		vec_push(view->arena, &plan->mounts, *mount);
	}
}

static void set_environment(struct view *view, const char *path)
{
	struct plan *plan = view->plan;
	struct strings chosen = plan->environment;

	plan->environment = (struct strings){ 0 };
	plan_setenv(plan, "PATH", path, view->arena);
	vec_each (pattern, &plan->passed)
		strings_add(view->arena, &view->lists[VARIABLES], *pattern);
	for (char **setting = environ; *setting; setting++) {
		const char *name = arena_copy(view->arena, *setting, strcspn(*setting, "="));

		vec_each (pattern, &view->lists[VARIABLES])
			if (glob_name(*pattern, name) && getenv(name) && !streq(name, "PATH"))
				plan_setenv(plan, name, getenv(name), view->arena);
	}
	plan_setenv(plan, "HOME", plan->home, view->arena);
	vec_each (setting, &chosen) {
		size_t len = strcspn(*setting, "=");

		plan_setenv(plan, arena_copy(view->arena, *setting, len), *setting + len + 1,
			    view->arena);
	}
}

static void write_git_setting(struct buf *text, const char *key, const char *value)
{
	const char *first = strchr(key, '.'), *last = strrchr(key, '.');

	buf_printf(text, "[%.*s", (int)(first - key), key);
	if (first != last)
		buf_printf(text, " \"%.*s\"", (int)(last - first - 1), first + 1);
	buf_printf(text, "]\n\t%s = \"", last + 1);
	for (; *value; value++) {
		if (strchr("\"\\\n", *value))
			buf_addc(text, '\\');
		buf_addc(text, (char)(*value == '\n' ? 'n' : *value));
	}
	buf_adds(text, "\"\n");
}

/* The little of the person's git configuration that goes in. */
static void add_git_settings(struct plan *plan, const struct strings *keys, struct arena *arena)
{
	const char *base = getenv("XDG_CONFIG_HOME"), *only = getenv("GIT_CONFIG_GLOBAL");
	struct git_location found = { 0 };
	scoped(buf_free) struct buf text = { 0 };

	/* A relative folder would be the workspace's to fill. */
	if (!base || *base != '/')
		base = path_join(arena, plan->home, ".config");
	git_discover(&found, plan->cwd, NULL, arena);
	struct git_command git = { .program = "/usr/bin/git",
				   .cwd = plan->cwd,
				   .git_dir = found.git_dir };
	const char *ignore = path_join(arena, base, "git/ignore");

	if (!only)
		git_settings_add_file(&git, path_join(arena, base, "git/config"), arena);
	git_settings_add_file(&git, only ? only : path_join(arena, plan->home, ".gitconfig"),
			      arena);
	vec_each (setting, &git.config) {
		const char *value = setting->value ? setting->value : "true";

		if (strings_has(keys, setting->key) && strchr(setting->key, '.'))
			write_git_setting(&text, setting->key, value);
		else if (streq(setting->key, "core.excludesfile"))
			ignore = git_settings_path(&git, value, arena);
	}
	const char *patterns = git_read_text(&git_disk, plan->home, ignore, arena);

	plan->git_config = arena_strdup(arena, buf_str(&text).data);
	plan->git_ignore = patterns ? arena_printf(arena, "%s\n", patterns) : "";
}

int view_complete(struct plan *plan, const struct dirs *dirs, struct arena *arena,
		  struct error *err)
{
	struct view view = {
		plan, arena, resolve(plan->home, arena), resolve(dirs->state, arena), { { 0 } }
	};
	struct strings secrets = { 0 };
	int status = read_lists(&view, dirs->data, true, err);

	if (status == 0)
		status = read_lists(&view, dirs->admin, false, err);
	if (status == 0)
		status = read_lists(&view, dirs->config, false, err);
	if (status == 0 && (!view.home || !view.state || streq(view.home, "/")))
		status = error_say(err, ENOENT, "HOME has to be a folder other than /");
	if (status == 0)
		status = check_writable(&view, dirs, err);
	if (status == 0)
		status = find_secrets(&secrets, &view, err);
	if (status < 0)
		return status;
	offer_all(&view, SYSTEM, MOUNT_READ, "system");
	if (!is_shown(plan, plan->home) && !streq(view.home, plan->home))
		add(&view, MOUNT_LINK, plan->home, view.home, "home");
	offer_all(&view, TOOLCHAINS, MOUNT_READ, "toolchain");
	vec_each (path, &plan->toolchains)
		offer(&view, MOUNT_READ, *path, "toolchain");
	vec_each (alias, &plan->aliases)
		if (!is_shown(plan, *alias) && resolve(*alias, arena))
			add(&view, MOUNT_LINK, *alias, resolve(*alias, arena), "link");
	offer_all(&view, CACHES, MOUNT_OVERLAY, "cache");
	set_environment(&view, offer_path(&view, shims_folder(dirs, arena)));
	strings_add(arena, &secrets, dirs->state);
	strings_add(arena, &secrets, dirs->config);
	hide(&view, &secrets);
	add(&view, MOUNT_READ, JOB_STARTER, path_join(arena, dirs->bin, "hostgate-guard"),
	    "starts the command");
	add_private(&view);
	add_git_settings(plan, &view.lists[GIT], arena);
	return 0;
}

static void add_folder(struct plan *plan, struct run *run, const char *path, const char *why,
		       struct arena *arena)
{
	vec_push(arena, &plan->mounts,
		 (struct mount){ .kind = plan->direct ? MOUNT_WRITE : MOUNT_OVERLAY,
				 .path = path,
				 .why = why });
	if (plan->direct)
		vec_push(arena, &plan->direct_folders, path);
	else
		vec_push(arena, &run->folders, path);
}

/*
 * A linked worktree needs its repository's git folder too. The writer can point ".git" anywhere,
 * so it is believed only if the repository, which lies outside, points back.
 */
int view_add_workspace(struct plan *plan, struct run *run, struct ledger *ledger,
		       struct arena *arena, struct error *err)
{
	const char *dot_git = path_join(arena, plan->root, ".git");
	struct git_location found;
	bool points_back = git_linked_worktree(&found, plan->root, arena);
	const char *git_dir = found.git_dir, *common = found.common;
	struct registration owner;

	add_folder(plan, run, plan->root, "workspace", arena);
	run->root = plan->root;
	run->git_dir = git_dir ? git_dir : dot_git;
	const char *linked = resolve(dot_git, arena);

	if (linked && !path_within(linked, plan->root)) {
		complain("%s is a link to %s, which stays outside the sandbox, so git will find no "
			 "repository there. To use git, move that folder in the link's place",
			 dot_git, linked);
		run->git_dir = "";
		return 0;
	}
	if (!git_dir || path_within(git_dir, plan->root))
		return 0;
	if (!points_back || streq(git_dir, common) || !path_within(git_dir, common)) {
		complain("%s leads to %s, which does not have this folder as a worktree. It stays "
			 "outside the sandbox",
			 dot_git, git_dir);
		run->git_dir = "";
		return 0;
	}
	if (!registry_around(&owner, ledger, common, arena) || !owner.active)
		return error_say(err, ESRCH,
				 "this worktree's commits go to %s, which is in no registered "
				 "workspace. First run in that repository: hostgate init",
				 common);
	plan->git_prefix = path_within(common, owner.root);
	add_folder(plan, run, common, "git folder", arena);
	return 0;
}
