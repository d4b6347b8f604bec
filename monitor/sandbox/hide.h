/* hide.h: keeping files of the workspace, such as ".env", from the command. */
#ifndef SANDBOX_HIDE_H
#define SANDBOX_HIDE_H

#include "sandbox/plan.h"

/*
 * Appends the absolute paths in the workspace that match a glob, which is relative to its root. A
 * "**" step stands for any number of folders.
 */
must_check int hide_find(struct strings *out, const struct plan *plan, const char *pattern,
			 struct arena *arena, struct error *err);

/* Whether an absolute path is covered inside, or would have been had it been there at the start. */
bool hide_covers(const struct plan *plan, const char *path);

#endif
