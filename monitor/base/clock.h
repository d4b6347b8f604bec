/* clock.h: time, in nanoseconds. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

static inline int64_t clock_ns(struct timespec time)
{
	return time.tv_sec * SECOND + time.tv_nsec;
}

static inline int64_t clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return clock_ns(now);
}

/* Since 1970: for the history, and to compare with files' times. */
static inline int64_t clock_wall(void)
{
	return clock_read(CLOCK_REALTIME);
}

/* Never goes back, and all processes share it until the machine restarts. */
static inline int64_t clock_steady(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

#define NEVER INT64_MAX

static inline int64_t sooner(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

#endif
