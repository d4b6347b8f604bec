#include "guard/relay.h"

#include "base/path.h"
#include "guard/stub.h"
#include "os/fs.h"

#include <dirent.h>
#include <paths.h>

#define REFUSED "refused"

/* Scripts such as git-subtree load files from the helpers' folder by its path. */
static void link_helpers(const char *folder, const char *helpers, struct arena *arena)
{
	DIR *dir = opendir(helpers);

	if (!dir)
		return;
	for (const struct dirent *item; (item = readdir(dir));) {
		const char *name = item->d_name;

		/* One that is left out is still found on PATH. */
		if (*name != '.' && !streq(name, "git") &&
		    symlink(path_join(arena, helpers, name), path_join(arena, folder, name)) < 0)
			break;
	}
	closedir(dir);
}

int relay_open(const char **folder, const char *helpers, const struct dirs *dirs,
	       struct arena *arena, struct error *err)
{
	const char *path = getenv("PATH"), *relays = path_join(arena, dirs->state, "run/relays");
	char *made = arena_printf(arena, "%s/XXXXXX", relays);
	int status = io_mkdirs(relays, err);

	if (status == 0)
		status = stub_write(path_join(arena, dirs->state, "run/relay"), "--relay", dirs,
				    err);
	if (status < 0)
		return status;
	if (!mkdtemp(made) || symlink("../../relay", path_join(arena, made, "git")) < 0)
		return error_set(err, errno, "cannot write in %s", relays);
	link_helpers(made, helpers, arena);
	setenv("PATH", arena_printf(arena, "%s:%s", helpers, path ? path : _PATH_DEFPATH), 1);
	*folder = made;
	return 0;
}

bool relay_close(const char *folder, struct arena *arena)
{
	bool refused = unlink(path_join(arena, folder, REFUSED)) == 0;
	scoped(drop_fd) int parent = open(path_dir(arena, folder), O_PATH | O_CLOEXEC);

	fs_remove_tree(parent, path_base(folder));
	return refused;
}

void relay_leave(const char *folder, struct arena *arena)
{
	const char *path = getenv("PATH"), *entry = arena_printf(arena, "%s:", folder);

	for (const char *at; path && (at = strstr(path, entry));) {
		const char *rest = at + strlen(entry);

		setenv("GIT_EXEC_PATH", arena_copy(arena, rest, strcspn(rest, ":")), 1);
		path = arena_printf(arena, "%.*s%s", (int)(at - path), path, rest);
		setenv("PATH", path, 1);
	}
}

void relay_refuse(const char *folder, struct arena *arena)
{
	mknod(path_join(arena, folder, REFUSED), S_IFREG | 0600, 0);
}
