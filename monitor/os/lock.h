/* lock.h: waiting for a file's flock, but not for ever. */
#ifndef OS_LOCK_H
#define OS_LOCK_H

#include "base/error.h"

/* Takes the exclusive lock. After so many seconds it fails with -ETIMEDOUT, naming the holder. */
must_check int lock_wait(int fd, int seconds, struct error *err);

#endif
