#include "shim/prompt.h"

#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "guard/launch.h"
#include "ipc/message.h"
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

static bool daemon_is_down(const char *state)
{
	scoped(drop_fd) int fd = ipc_connect(state);

	return fd == -ENOENT || fd == -ECONNREFUSED;
}

void prompt_notice(const char *state)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(buf_free) struct buf line = { 0 };
	struct strings roots = { 0 };
	struct error ignored;

	roots_read(&roots, state, &arena, &ignored);
	const char *root = roots_around(&roots, io_current_folder(&arena));

	if (!root)
		return;
	const char *notice = find_notice(state, root, &arena);

	if (notice)
		describe(&line, notice);
	if (daemon_is_down(state))
		buf_printf(&line, "%s",
			   line.len ? " (the watcher is not running)"
				    : "the watcher is not running; run: hostgate watch");
	if (line.len)
		printf("hostgate: %s\n", text_safe(&arena, line.data));
}
