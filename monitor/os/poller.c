#include "os/poller.h"

#include "base/clock.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

enum {
	MAX_TAGS = 64
};

int poller_open(void)
{
	int fd = epoll_create1(EPOLL_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int poller_add(int poller, int fd, unsigned tag)
{
	struct epoll_event event = { .events = EPOLLIN, .data.u32 = tag };

	assert(tag < MAX_TAGS);
	if (poller < 0 || fd < 0)
		return poller < 0 ? poller : fd;
	return epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event) < 0 ? -errno : 0;
}

void poller_remove(int poller, int fd)
{
	epoll_ctl(poller, EPOLL_CTL_DEL, fd, NULL);
}

int poller_wait(int poller, int64_t until, uint64_t *ready)
{
	struct epoll_event events[MAX_TAGS];
	int64_t left = until - clock_steady();
	int ms = 0;

	if (until == NEVER)
		ms = -1;
	else if (left > 0)
		ms = (int)sooner((left + MILLISECOND - 1) / MILLISECOND, INT_MAX);
	int count = epoll_wait(poller, events, MAX_TAGS, ms);

	*ready = 0;
	for (int i = 0; i < count; i++)
		*ready |= UINT64_C(1) << events[i].data.u32;
	return count < 0 && errno != EINTR ? -errno : 0;
}

int waker_open(void)
{
	int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	return fd < 0 ? -errno : fd;
}

void waker_wake(int waker)
{
	eventfd_write(waker, 1);
}

void waker_clear(int waker)
{
	eventfd_t count;

	eventfd_read(waker, &count);
}
