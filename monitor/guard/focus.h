/*
 * focus.h: judging a command that only looks by the few files that it reads, with no daemon.
 *
 * A prompt may run "git status" after every line, and a large workspace takes long to reconcile.
 * Nothing is recorded here, so there is an answer only if the ledger already has all the changes in
 * those files. The verdict is still the command's. With no answer it scans the whole workspace.
 */
#ifndef GUARD_FOCUS_H
#define GUARD_FOCUS_H

#include "guard/judge.h"

/* Whether this is a command and a workspace for focus_reach. */
bool focus_suits(const struct invocation *invocation, struct workspace *workspace);
/*
 * As judge_reach, but leaves the workspace's own scan alone. Returns false if there is no answer.
 */
must_check bool focus_reach(struct reach *out, struct workspace *workspace,
			    const struct command_reads *reads, struct arena *arena);

#endif
