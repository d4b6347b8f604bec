/*
 * renames.h: pausing other processes before each rename, with a seccomp notification.
 *
 * This is no wall: a process can change its paths after they have been read. Failures return a
 * negative errno.
 */
#ifndef OS_RENAMES_H
#define OS_RENAMES_H

#include "base/mem.h"

#include <stdint.h>

/*
 * From now on, each rename by this process or a descendant waits for renames_allow. Returns the
 * descriptor for that. Fails with -EBUSY if someone else, such as a container engine, listens.
 */
int renames_intercept(void);

struct paused_rename {
	uint64_t id;
	struct strings folders; /* Those that it would move, as absolute paths in its own view. */
};

/* Waits for the next. Fails with -ENOENT if its process has gone, and -EPIPE once all have. */
must_check int renames_next(struct paused_rename *out, int listener, struct arena *arena);
/* Lets the kernel carry it out. */
void renames_allow(int listener, const struct paused_rename *rename);

#endif
