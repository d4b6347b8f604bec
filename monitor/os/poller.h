/* poller.h: waiting for any of several descriptors. Failures return a negative errno. */
#ifndef OS_POLLER_H
#define OS_POLLER_H

#include <stdint.h>

/* Returns a descriptor, which is itself readable while one that was added to it is. */
int poller_open(void);
/* tag is below 64. */
int poller_add(int poller, int fd, unsigned tag);
void poller_remove(int poller, int fd);
/* Waits until a clock_steady, or NEVER. Sets a bit in *ready for each tag that is readable. */
int poller_wait(int poller, int64_t until, uint64_t *ready);

/* A descriptor by which one thread ends another's wait. */
int waker_open(void);
void waker_wake(int waker);
void waker_clear(int waker);

#endif
