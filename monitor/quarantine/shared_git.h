/*
 * shared_git.h: git's config and hooks, for the work trees that they do not lie in.
 *
 * A hook runs at the top of whichever work tree is being committed in, so "sh tools/lint" is that
 * tree's script. The same holds for a relative core.hooksPath. The scan is given their texts, to
 * find what they lead to. They are judged themselves where they lie.
 */
#ifndef QUARANTINE_SHARED_GIT_H
#define QUARANTINE_SHARED_GIT_H

#include "scan/scan.h"

/* Appends its repository's, if root is a linked worktree. One below a root needs none of this. */
void shared_git_leads(struct named_paths *out, const char *root, const struct policy *policy,
		      struct arena *arena);
/* Appends the hooks in a folder. */
void shared_hooks_in(struct named_paths *out, const char *folder, bool in_each_repository,
		     const struct policy *policy, struct arena *arena);

#endif
