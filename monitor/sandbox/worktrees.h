/* worktrees.h: saving the git worktrees that a run has made outside its workspace. */
#ifndef SANDBOX_WORKTREES_H
#define SANDBOX_WORKTREES_H

#include "sandbox/run.h"

/*
 * Moves each one from the home and temporary folders of a run that has ended to
 * "worktrees/RUN/NAME" in the state folder, and adds a note about it to the tally's batch. One in a
 * lasting home stays there, and is named too.
 */
must_check int worktrees_keep(const struct run *run, struct buf *tally, struct error *err);

#endif
