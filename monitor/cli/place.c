#include "base/io.h"
#include "base/path.h"
#include "cli/cli.h"
#include "git/discover.h"
#include "guard/launch.h"

int place_find(struct context *cx, const char *dir, const char **out)
{
	struct stat st;
	int status = dirs_find(&cx->dirs, &cx->arena, &cx->err);

	if (status < 0)
		return status;
	if (dir && stat(dir, &st) < 0)
		return error_set(&cx->err, errno, "cannot open %s", dir);
	if (dir && !S_ISDIR(st.st_mode))
		return error_say(&cx->err, ENOTDIR, "%s is not a folder", dir);
	status = cli_resolve(cx, dir ? dir : ".", out);
	if (status < 0 || dir)
		return status;
	struct strings roots = { 0 };
	struct error ignored;

	roots_read(&roots, cx->dirs.state, &cx->arena, &ignored);
	const char *top = roots_around(&roots, *out);

	if (!top)
		top = roots_stray(&roots, *out, &cx->arena);
	if (!top)
		top = git_nearest_top(*out, &cx->arena);
	if (top)
		*out = top;
	return 0;
}

/* A link inside root on the way to path is as good as containing it. */
static bool contains(struct context *cx, const char *root, const char *path)
{
	if (!path || *path != '/')
		return false;
	for (path = path_clean(&cx->arena, path);; path = path_dir(&cx->arena, path)) {
		const char *real = "";

		if (cli_resolve(cx, path, &real) == 0 && path_within(real, root))
			return true;
		if (streq(path, "/"))
			return false;
	}
}

int place_check(struct context *cx, const char *root)
{
	const struct {
		const char *path, *name;
	} own[] = {
		{ cx->dirs.state, "hostgate's state" },
		{ cx->dirs.config, "hostgate's configuration" },
		{ cx->dirs.admin, "the administrator's rules" },
		{ getenv("XDG_RUNTIME_DIR"), "the runtime folder" },
	};

	for (size_t i = 0; i < countof(own); i++)
		if (contains(cx, root, own[i].path))
			return error_say(&cx->err, EINVAL,
					 "%s cannot be a workspace: it contains %s, %s, which a "
					 "writer must not reach. Name a project's own folder",
					 root, own[i].name, own[i].path);
	if (contains(cx, root, cx->dirs.bin) ||
	    contains(cx, root, path_join(&cx->arena, cx->dirs.data, "rules")))
		complain("warning: %s contains this program or its rules, so a writer there can "
			 "change them. Use an installed hostgate: make install",
			 root);
	return 0;
}

int place_home(struct context *cx, const char **out)
{
	const char *home = getenv("HOME");

	if (!home || *home != '/')
		return error_say(&cx->err, ENOENT, "HOME is not set to an absolute path");
	*out = path_clean(&cx->arena, home);
	return 0;
}
