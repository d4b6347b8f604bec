#include "sandbox/view.h"

#include "base/io.h"
#include "base/path.h"
#include "formats/config.h"
#include "guard/shims.h"
#include "sandbox/identity.h"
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
		const char *path = plan->mounts.at[i].path, *rest;

		vec_each (real, &reals)
			if (source && !path_within(*real, plan->root) &&
			    (rest = path_within(*real, source)))
				add(view, MOUNT_HIDDEN,
				    path_clean(view->arena, path_join(view->arena, path, rest)),
				    NULL, "secret");
	}
}

static int check_writable(const struct view *view, const struct dirs *dirs, struct error *err)
{
	const char *own[] = { dirs->state, dirs->config, dirs->admin, dirs->data, dirs->bin };

	vec_each (mount, &view->plan->mounts) {
		const char *source =
			mount->kind == MOUNT_WRITE ? source_of(mount, view->arena) : NULL;

		for (size_t i = 0; source && i < countof(own); i++) {
			const char *real = resolve(own[i], view->arena);

			if (path_within(real ? real : own[i], source) ||
			    (real && own[i] != dirs->bin && path_within(source, real)))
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

int view_complete(struct plan *plan, const struct dirs *dirs, struct arena *arena,
		  struct error *err)
{
	struct view view = {
		plan, arena, resolve(plan->home, arena), resolve(dirs->state, arena), { { 0 } }
	};
	int status = read_lists(&view, dirs->data, true, err);

	if (status == 0)
		status = read_lists(&view, dirs->admin, false, err);
	if (status == 0)
		status = read_lists(&view, dirs->config, false, err);
	if (status == 0 && (!view.home || !view.state || streq(view.home, "/")))
		status = error_say(err, ENOENT, "HOME has to be a folder other than /");
	if (status == 0)
		status = check_writable(&view, dirs, err);
	if (status < 0)
		return status;
	offer_all(&view, SYSTEM, MOUNT_READ, "system");
	if (!is_shown(plan, plan->home) && !streq(view.home, plan->home))
		add(&view, MOUNT_LINK, plan->home, view.home, "home");
	offer_all(&view, TOOLCHAINS, MOUNT_READ, "toolchain");
	vec_each (alias, &plan->aliases)
		if (!is_shown(plan, *alias) && resolve(*alias, arena))
			add(&view, MOUNT_LINK, *alias, resolve(*alias, arena), "link");
	offer_all(&view, CACHES, MOUNT_OVERLAY, "cache");
	set_environment(&view, offer_path(&view, shims_folder(dirs, arena)));
	struct strings secrets = paths_of(&view, HIDDEN);

	strings_add(arena, &secrets, dirs->state);
	strings_add(arena, &secrets, dirs->config);
	hide(&view, &secrets);
	add(&view, MOUNT_READ, JOB_STARTER, path_join(arena, dirs->bin, "hostgate-guard"),
	    "starts the command");
	add_private(&view);
	identity_supply(plan, &view.lists[GIT], arena);
	return 0;
}
