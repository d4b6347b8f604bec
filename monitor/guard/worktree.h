/* worktree.h: keeping the registry in step with a guarded "git worktree". */
#ifndef GUARD_WORKTREE_H
#define GUARD_WORKTREE_H

#include "git/command.h"
#include "quarantine/decision.h"

/* The folders outside the workspace that a command names, by whether they were work trees. */
struct worktrees {
	struct strings present, absent;
};

/* Call before git runs. */
void worktrees_note(struct worktrees *out, const struct git_command *git,
		    const struct strings *words, struct arena *arena);

/*
 * Registers, in the workspace's project, those that have become work trees of the repository and
 * lie in no workspace. Unregisters those of the project that have gone, unless they hold something.
 */
int worktrees_update(const struct worktrees *noted, const struct git_command *git,
		     struct workspace *workspace, struct arena *arena, struct error *err);

#endif
