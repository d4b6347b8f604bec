/*
 * shared_git.h: git's config and hooks, for the work trees that they do not lie in.
 *
 * A hook runs at the top of whichever work tree is being committed in, so "sh tools/lint" is that
 * tree's script. The same holds for a relative core.hooksPath. The scan is given their texts, to
 * find what they lead to. They are judged themselves where they lie.
 *
 * A helper is a shell script or makefile that a hook calls in its own folder or in the main work
 * tree. It runs in the same place as the hook, so the scan is given its text too.
 */
#ifndef QUARANTINE_SHARED_GIT_H
#define QUARANTINE_SHARED_GIT_H

#include "scan/scan.h"

/*
 * Appends the hooks and config of root's repository if root is a linked worktree, and the hooks in
 * the person's own folder unless the repository names another. That folder may be NULL, and since
 * is when it came to be named. A worktree below a root needs none of this: its ".git" leads there.
 */
void shared_git_leads(struct named_paths *out, const char *root, const char *personal_hooks,
		      int64_t since, const struct policy *policy, struct arena *arena);

#endif
