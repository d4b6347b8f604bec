/* own_files.h: finding the person's own files, where a workspace's writer has no say. */
#ifndef SANDBOX_OWN_FILES_H
#define SANDBOX_OWN_FILES_H

#include "base/buf.h"

/* A variable that, if set, takes the place of a folder such as "~/.codex". */
struct moved_folder {
	const char *variable, *usual;
};

struct own_files {
	const char *home;
	struct strings roots; /* Of all workspaces. */
	struct {
		VEC(struct moved_folder);
	} moves;
	struct arena *arena;
};

/*
 * Where a path that starts with "/" or "~/" leads, with no link in it. NULL if nothing is there, or
 * if a link on the way lies in a workspace, since its writer could point that at any secret.
 */
const char *own_resolve(const struct own_files *files, const char *path);
/* The text of such a file, or NULL. It must not lie in a workspace either. */
const char *own_text(const struct own_files *files, const char *path);

#endif
