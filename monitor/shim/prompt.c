#include "shim/prompt.h"

#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "git/discover.h"
#include "guard/launch.h"
#include "ipc/message.h"
#include "os/child.h"
#include "quarantine/workspace.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>

/* Returns what follows the root in a workspace's notice, or NULL if it has none. */
static const char *find_notice(const char *state, const char *root, struct arena *arena)
{
	const char *folder = path_join(arena, state, REGISTRY_NOTICES), *found = NULL;
	DIR *dir = opendir(folder);

	if (!dir)
		return NULL;
	for (const struct dirent *item; !found && (item = readdir(dir));) {
		scoped(buf_free) struct buf text = { 0 };
		const char *path = path_join(arena, folder, item->d_name);
		struct error ignored;

		if (!strchr(item->d_name, '.') &&
		    io_load(&text, path, PATH_MAX + 64, &ignored) == 0 && text.len > strlen(root) &&
		    streq(text.data, root))
			found = arena_strdup(arena, text.data + strlen(root) + 1);
	}
	closedir(dir);
	return found;
}

static void describe(struct buf *line, const char *notice)
{
	char *rest;
	unsigned long held = strtoul(notice, &rest, 10), gated = strtoul(rest, &rest, 10);

	rest += strspn(rest, " ");
	if (held)
		buf_printf(line, "%lu held%s", held, gated ? ", " : "");
	if (gated)
		buf_printf(line, "%lu gated", gated);
	if (held || gated)
		buf_printf(line, " (latest %.*s); run: hostgate review", (int)strcspn(rest, "\n"),
			   rest);
}

/* The program may have been started from anywhere, so this is shown in any folder. */
static void tell_refusal(const char *state, struct arena *arena)
{
	const char *path = path_join(arena, state, REGISTRY_NOTICES "/" REGISTRY_REFUSAL);
	scoped(buf_free) struct buf text = { 0 };
	struct error ignored;

	if (io_load(&text, path, 4 * PATH_MAX, &ignored) < 0 || unlink(path) < 0)
		return;
	const char *root = buf_str(&text).data;

	/* With nothing pending there any more, it is no news. */
	if (text.len > strlen(root) && find_notice(state, root, arena))
		puts(text_safe(arena, root + strlen(root) + 1));
}

static bool daemon_is_down(const char *state)
{
	scoped(drop_fd) int fd = ipc_connect(state);

	return fd == -ENOENT || fd == -ECONNREFUSED;
}

/* Has hostgate register a workspace that has turned up here, and look at it. */
static void follow_stray(const char *state, const char *stray, struct arena *arena)
{
	scoped(buf_free) struct buf unused = { 0 };
	const char *words[] = { "hostgate", "status", "--short", "--state", state, stray };
	struct dirs dirs = { 0 };
	struct error err;
	int status = dirs_find_packs(&dirs, arena, &err);

	if (status == 0)
		status = child_output(&unused, path_join(arena, dirs.bin, "hostgate"),
				      &(struct strings){ words, countof(words), countof(words) },
				      &err);
	/* It also exits with a failure if something is pending, which the notice will say. */
	if (status < 0 && status != -EIO)
		complain("%s", err.text);
}

/* A move to another file system leaves nothing to know a workspace by, but for its name. */
static void tell_if_gone(const struct strings *roots, const char *top, struct arena *arena)
{
	for (size_t i = 0; i + 1 < roots->len; i++) {
		const char *root = roots->at[i];
		/* A path that a workspace is known to have left has no identity after it. */
		bool expected = *root == '/' && *roots->at[i + 1] != '/';

		if (expected && streq(path_base(root), path_base(top)) && access(root, F_OK) < 0)
			printf("hostgate: %s has gone, and this folder is not protected; run: "
			       "hostgate status\n",
			       text_safe(arena, root));
	}
}

void prompt_notice(const char *state, const char *since)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(buf_free) struct buf line = { 0 };
	struct strings roots = { 0 };
	struct error ignored;
	int status = roots_read(&roots, state, &arena, &ignored);

	tell_refusal(state, &arena);
	if (status == -EINVAL && !since)
		puts("hostgate: its list of workspaces is damaged; run: hostgate status");
	const char *here = roots_translate(&roots, io_current_folder(&arena), &arena);
	const char *before =
		since ? roots_translate(&roots, io_resolve(&arena, "/", since), &arena) : NULL;
	const char *root = roots_around(&roots, here);
	bool has_come = !before || !root || roots_around(&roots, before) != root;

	if (!root) {
		const char *stray = roots_stray(&roots, here, &arena);
		const char *top = git_nearest_top(here, &arena);

		if (stray) {
			follow_stray(state, stray, &arena);
			roots = (struct strings){ 0 };
			roots_read(&roots, state, &arena, &ignored);
			root = roots_around(&roots, here);
		} else if (top && (!before || !path_within(before, top))) {
			tell_if_gone(&roots, top, &arena);
		}
	}
	if (!root)
		return;
	const char *notice = find_notice(state, root, &arena);

	if (notice)
		describe(&line, notice);
	if ((line.len || has_come) && daemon_is_down(state))
		buf_printf(&line, "%s",
			   line.len ? " (the watcher is not running)"
				    : "the watcher is not running; run: hostgate watch");
	if (line.len)
		printf("hostgate: %s\n", text_safe(&arena, line.data));
}
