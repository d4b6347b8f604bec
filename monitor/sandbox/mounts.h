/* mounts.h: putting together the files that a sandbox sees. */
#ifndef SANDBOX_MOUNTS_H
#define SANDBOX_MOUNTS_H

#include "sandbox/plan.h"

/* The plan's mounts in the order in which they are made: each after those that lie above it. */
struct mount *mounts_sorted(const struct plan *plan, struct arena *arena);

/*
 * Builds the whole tree, but for /proc and /dev, at the folder "root" in stage. The caller is
 * alone in a mount namespace, and may mount there.
 */
int mounts_build(const struct plan *plan, const char *stage, struct error *err);

#endif
