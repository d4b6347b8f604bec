/* mirror.h: showing a running command what the host changes in the real folder. */
#ifndef SANDBOX_MIRROR_H
#define SANDBOX_MIRROR_H

#include "sandbox/plan.h"
#include "sandbox/progress.h"

/* One overlay, from its three sides. All is borrowed. */
struct mirror {
	const struct plan *plan;
	const char *folder; /* Its path, which is the same inside and outside. */
	const char *prefix; /* Where that lies in its workspace, by which progress goes. */
	int host_fd, inside_fd, upper_fd;
	const char *layer;
	struct progress *progress;
	/*
	 * The run's work lands as it is done, so the two sides are one folder: the command may
	 * replace a file of the host's that it has been shown. Otherwise it only gets to see files.
	 */
	bool joined;
};

/*
 * Whether the overlay has missed that the host has made, removed or replaced a folder at one of
 * these names. Only mount_refresh mends that.
 */
bool mirror_has_stale_folder(const struct mirror *mirror, const struct strings *names);
/*
 * Brings these names inside up to date, but for those at which the command has a version that the
 * real folder lacks. What cannot be brought in is left to promotion, which then keeps both.
 */
void mirror_names(const struct mirror *mirror, const struct strings *names);
/*
 * For a name that the host has removed. If that was a lock of git's, and the overlay has seen it,
 * this removes it inside, where it would stop git for good. It needs no claim on the run.
 */
void mirror_unlock(const struct mirror *mirror, const char *name);

#endif
