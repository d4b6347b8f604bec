/* launch.h: starting a command within the walls, and waiting for it. */
#ifndef SANDBOX_LAUNCH_H
#define SANDBOX_LAUNCH_H

#include "sandbox/promote.h"

struct launch_options {
	const char *state;
	bool discard;
	/*
	 * How to promote the work as it is done, or NULL. That happens in another process, so the
	 * caller must have no ledger open.
	 */
	struct promotion *live;
};

/*
 * Mints the credentials, creates the run, builds the walls and runs the plan's command, passing on
 * signals and the terminal until nothing inside is left. Returns the command's exit status, or 128
 * plus the signal that ended it. Fails, having run nothing, if any wall cannot be had. The sandbox
 * dies with the calling process.
 */
int sandbox_run(struct plan *plan, struct run *run, const struct launch_options *options,
		struct arena *arena, struct error *err);

/* The distribution's bubblewrap, or NULL. PATH is not used: it may lead into a workspace. */
const char *sandbox_program(void);

#endif
