#include "guard/relay.h"

#include "base/clock.h"
#include "base/path.h"
#include "guard/stub.h"
#include "os/child.h"
#include "os/fs.h"

#include <dirent.h>
#include <paths.h>
#include <stdio.h>
#include <sys/wait.h>

#define REFUSED ".refused"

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

/* From the relays' folder. It goes by the helpers' as that is now, which a new git changes. */
static const char *links_name(const char *helpers, struct arena *arena)
{
	struct stat st;

	if (stat(helpers, &st) < 0)
		return "../helpers/none";
	return arena_printf(arena, "../helpers/%jx-%jx-%jx", (uintmax_t)st.st_dev,
			    (uintmax_t)st.st_ino, (uintmax_t)clock_ns(st.st_ctim));
}

/* Git has nearly 200 helpers, so all relays share one folder of links to them. */
static int make_links(const char *links, const char *helpers, struct arena *arena)
{
	char *draft = arena_printf(arena, "%s.XXXXXX", links);

	if (access(path_join(arena, links, "git"), F_OK) == 0)
		return 0;
	if (!mkdtemp(draft) || symlink("../../relay", path_join(arena, draft, "git")) < 0)
		return -errno;
	link_helpers(draft, helpers, arena);
	if (rename(draft, links) < 0)
		fs_remove_tree(AT_FDCWD, draft);
	/*
	 * Another command may have made it meanwhile. Without this one, git would pass unguarded.
	 */
	return access(path_join(arena, links, "git"), F_OK) < 0 ? -errno : 0;
}

/* Returns NULL after a failure. */
static const char *find_helpers(const struct git_command *git, struct arena *arena,
				struct error *err)
{
	/* Git answers this before it reads anything of the repository's. */
	const char *question[] = { "git", "--exec-path" };
	scoped(buf_free) struct buf answer = { 0 };

	if (git->exec_path)
		return io_resolve(arena, git->cwd, git->exec_path);
	if (child_output(&answer, git->program, &(struct strings){ question, 2, 2 }, err) < 0)
		error_wrap(err, -EIO, "git --exec-path");
	else if (!answer.len)
		error_say(err, EIO, "%s --exec-path has failed", git->program);
	else
		return arena_copy(arena, answer.data, answer.len - 1);
	return NULL;
}

int relay_open(const char **folder, struct strings *options, const struct git_command *git,
	       const struct dirs *dirs, struct arena *arena, struct error *err)
{
	const char *helpers = find_helpers(git, arena, err);

	if (!helpers)
		return -EIO;
	/* PATH cannot name a folder with a colon in it. */
	if (strchr(dirs->state, ':'))
		return error_say(err, EINVAL, "the state folder's path has a colon in it");
	const char *path = getenv("PATH"), *relays = path_join(arena, dirs->state, "run/relays");
	const char *links = links_name(helpers, arena);
	const char *own =
		arena_printf(arena, "%s/%d-%jx", relays, getpid(), (uintmax_t)clock_wall());
	int status = io_mkdirs(relays, err);

	if (status == 0)
		status = io_mkdirs(path_join(arena, dirs->state, "run/helpers"), err);
	if (status == 0)
		status = stub_write(path_join(arena, dirs->state, "run/relay"), "--relay", dirs,
				    err);
	if (status < 0)
		return status;
	status = make_links(path_join(arena, relays, links), helpers, arena);
	if (status == 0 && symlink(links, own) < 0)
		status = -errno;
	if (status < 0)
		return error_set(err, -status, "cannot write in %s", relays);
	setenv("PATH", arena_printf(arena, "%s:%s", helpers, path ? path : _PATH_DEFPATH), 1);
	vec_push(arena, options, arena_printf(arena, "--exec-path=%s", own));
	*folder = own;
	return 0;
}

bool relay_close(const char *folder, int ended, struct arena *arena)
{
	bool refused = unlink(arena_printf(arena, "%s" REFUSED, folder)) == 0;

	unlink(folder);
	return refused && WIFEXITED(ended) && ended != 0;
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
	mknod(arena_printf(arena, "%s" REFUSED, folder), S_IFREG | 0600, 0);
}
