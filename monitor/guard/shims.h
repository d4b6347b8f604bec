/* shims.h: the folder of shims. */
#ifndef GUARD_SHIMS_H
#define GUARD_SHIMS_H

#include "policy/policy.h"

/* The folder to put first on PATH. It need not exist. */
const char *shims_folder(const struct dirs *dirs, struct arena *arena);

/* The file in the state folder that says where tools were looked for. See shims.c. */
#define SHIMS_RECORD "shims.searched"

/*
 * Makes a shim for each tool that the packs name, on this PATH or an earlier one, and removes the
 * other shims. Returns how many there are, or a negative errno.
 */
int shims_make(const struct dirs *dirs, const struct policy *policy, struct error *err);
/*
 * Likewise, but only if there are shims already, and it takes no new folder from a workspace. It
 * mends the shims whose hostgate has gone, and leaves those of one that has not.
 */
int shims_refresh(const struct dirs *dirs, const struct policy *policy, struct error *err);
/* Whether that could find anything to do. The packs are left out of it if policy is NULL. */
bool shims_are_stale(const struct dirs *dirs, const struct policy *policy);
/* Whether their hostgate has gone. Most programs then pass them over, and say nothing. */
bool shims_are_broken(const struct dirs *dirs);
/* The folders that tools have been looked for in. */
struct strings shims_sources(const struct dirs *dirs, struct arena *arena);
/* Returns one shim, and fills in the folders that it was made for. Or NULL. */
const char *shims_sample(struct dirs *made_for, const struct dirs *dirs, struct arena *arena);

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
