/* promote.h: bringing a run's work into the real folder, through the engine. */
#ifndef SANDBOX_PROMOTE_H
#define SANDBOX_PROMOTE_H

#include "quarantine/workspace.h"
#include "sandbox/progress.h"
#include "sandbox/tally.h"

struct promotion {
	struct tally tally;	/* Of all of the run's promotions so far. */
	bool incomplete;	/* Some of the work is still only in the run. */
	struct changes pending; /* What is now held or gated in the workspaces. */

	/* Set by the caller. open gives the workspace around dir, which stays the caller's. */
	int (*open)(struct workspace **out, void *context, const char *dir, struct error *err);
	void *context;
	seal_progress *progress;
	struct arena *arena;
};

/*
 * Promotes a run's work. Nothing that the host changed since the run began is overwritten. The run
 * is dropped unless it is still going or something could not land, which is an error. Its files
 * then stay as they are, so after a crash, or more work, this can be called again.
 */
int promote(struct promotion *out, const struct run *run, struct error *err);
/*
 * Promotes what a running command has done at these names of one layer, as far as it is finished.
 * The caller has claimed the run. Nothing is set in out: the last promotion reports it all.
 */
int promote_names(struct promotion *out, const struct run *run, size_t layer,
		  struct progress *progress, const struct strings *names, struct error *err);
/* Adds to pending what is held or gated in a workspace. */
int promotion_note_pending(struct promotion *out, struct workspace *workspace, struct error *err);

#endif
