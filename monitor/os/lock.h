/* lock.h: waiting for another process's lock, with a deadline, and naming that process. */
#ifndef OS_LOCK_H
#define OS_LOCK_H

#include "base/clock.h"
#include "base/error.h"

#include <signal.h>

/* How long a command waits, unless the holder is seen to be working. Then it waits a minute. */
#define LOCK_PATIENCE (5 * SECOND)

/* Set the first two members and zero the rest. */
struct lock_wait {
	const char *path; /* The file that is locked. */
	int64_t patience;
	int64_t began, deadline;
	pid_t holder; /* Or 0 if it is not known. */
};

/* A process that has an exclusive lock of any kind on a file, or 0. */
pid_t lock_holder(const char *path);

/* Call after each failed try. Sleeps for a moment, or returns false at the deadline. */
bool lock_wait_on(struct lock_wait *wait);
/*
 * Says that what, such as "the ledger", is locked, and by whom. Returns -ETIMEDOUT, or
 * -EWOULDBLOCK if the patience was less than LOCK_PATIENCE, as it is for those who try again.
 */
int lock_wait_failure(const struct lock_wait *wait, const char *what, struct error *err);

/* Takes flock's exclusive lock on fd, which is open on path. Fails as lock_wait_failure does. */
must_check int lock_take(int fd, const char *path, const char *what, int64_t patience,
			 struct error *err);

/* Between these two calls Ctrl-Z has to wait, so that it never leaves a lock taken. */
void lock_defer_suspension(sigset_t *former);
void lock_allow_suspension(const sigset_t *former);

#endif
