/*
 * built.h: the files that would be held only because a hook leads to what a build makes.
 *
 * With a pre-commit hook that runs make, a generated makefile runs on each commit, and so does a
 * program that the hook takes from the build. They are still the build's outputs. Holding them
 * would break it half-way, and nobody can review a compiled program.
 */
#ifndef GUARD_BUILT_H
#define GUARD_BUILT_H

#include "quarantine/workspace.h"

/*
 * Whether the file is one that a hook reaches through approved build automation, or is a
 * compiled program that it runs. content is the version in question.
 */
bool built_for_hook(struct workspace *workspace, const char *path, const struct digest *content);

/* The files for which that may hold once a build has written them. alone: no agent is at work. */
struct strings built_for_hook_next(struct workspace *workspace, bool alone, struct arena *arena);

#endif
