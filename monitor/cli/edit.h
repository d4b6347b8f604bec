/* edit.h: the person's own edit of a file, approved as they save it. */
#ifndef CLI_EDIT_H
#define CLI_EDIT_H

#include "cli/cli.h"

/*
 * Opens the person's editor on a change's file as the writer left it, and puts what they save in
 * the workspace. Returns 1 if they saved anything new, 0 if not, or a negative errno.
 */
int edit_change(struct context *cx, struct workspace *workspace, const struct change *change,
		struct decision *decision);

#endif
