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
	struct arena *arena;
};

/*
 * Promotes one of the run's folders, which lies in the workspace. The caller has claimed the run.
 * Nothing that the host changed since the run began is overwritten. The run's own files stay as
 * they are, so after a crash, or more work, this can be called again.
 */
int promote(struct promotion *out, const struct run *run, size_t layer, struct workspace *workspace,
	    struct reconcile *how, struct error *err);

#endif
