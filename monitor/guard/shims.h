/* shims.h: the folder of shims. */
#ifndef GUARD_SHIMS_H
#define GUARD_SHIMS_H

#include "policy/policy.h"

/* The folder to put first on PATH. It need not exist. */
const char *shims_folder(const struct dirs *dirs, struct arena *arena);

/*
 * Makes a shim for each tool on PATH that the packs name, and removes the shims of tools that
 * the packs have dropped or that are gone. Returns how many there are, or a negative errno.
 */
int shims_make(const struct dirs *dirs, const struct policy *policy, struct error *err);

/*
 * Removes the shims. With leave_links, each becomes a link to its tool, since a build folder may
 * have recorded the shim's path, as CMake does for make and ninja.
 */
int shims_remove(const struct dirs *dirs, bool leave_links, struct error *err);
/* Removes the folder if it has only such links. */
void shims_clear_links(const struct dirs *dirs);
bool shims_exist(const struct dirs *dirs);

/* Whether the folder is on this process's PATH, ahead of every tool that has a shim. */
bool shims_are_first(const struct dirs *dirs);

#endif
