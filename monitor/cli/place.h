/* place.h: which folder a command means, and whether it can be a workspace. Needs no ledger. */
#ifndef CLI_PLACE_H
#define CLI_PLACE_H

#include "cli/cli.h"

/*
 * Gives the absolute path of dir, which has to be a folder. For NULL that is the registered
 * workspace around the current folder, else the top of its git work tree, else that folder.
 */
int place_find(struct context *cx, const char *dir, const char **out);

/* Fails if root contains what the writer must not reach, and warns if it contains hostgate. */
int place_check(struct context *cx, const char *root);

bool place_has_gone(const char *root);

/* Gives $HOME, cleaned but with its links. */
int place_home(struct context *cx, const char **out);

#endif
