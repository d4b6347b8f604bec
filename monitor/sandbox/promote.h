/* promote.h: bringing a run's work into the real folder, through the engine. */
#ifndef SANDBOX_PROMOTE_H
#define SANDBOX_PROMOTE_H

#include "quarantine/workspace.h"
#include "sandbox/run.h"

struct promotion {
	size_t written, deleted; /* Files outside git's folders. */
	size_t refs;		 /* Branches and tags that were made, moved or deleted. */
	struct strings notes;	 /* Sentences about what did not simply land. */
	bool incomplete;	 /* Some of the work is still only in the run. */
	struct changes pending;	 /* What is now held or gated in the workspaces. */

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
/* Adds to pending what is held or gated in a workspace. */
int promotion_note_pending(struct promotion *out, struct workspace *workspace, struct error *err);

#endif
