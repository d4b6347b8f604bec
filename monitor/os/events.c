/*
 * The library opens the queue and reads it. Watches are added to its descriptor directly: its
 * own table goes by path, which a rename makes stale, and never frees a deleted folder's entry.
 */
#include "os/events.h"

#include "base/io.h"

#include <inotifytools/inotifytools.h>
#include <stdio.h>
#include <sys/select.h>

enum {
	READ_AHEAD = 4096, /* The size of the library's buffer, in events. */
	USUAL_QUEUE = 16384,
};

static int queue = -1;
static size_t capacity;

static bool is_inotify(int fd)
{
	char path[32], target[32] = "";

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return readlink(path, target, sizeof(target) - 1) > 0 &&
	       streq(target, "anon_inode:inotify");
}

int events_open(struct error *err)
{
	int queued = inotifytools_get_max_queued_events();
	/* The library does not tell its descriptor, but it gets the lowest free one. */
	int fd = open("/", O_PATH | O_CLOEXEC);

	drop_fd(&fd);
	if (fd < 0 || fd >= FD_SETSIZE)
		return error_set(err, fd < 0 ? errno : EMFILE, "cannot start inotify");
	if (!inotifytools_initialize())
		return error_set(err, inotifytools_error() > 0 ? inotifytools_error() : EMFILE,
				 "cannot start inotify (see sysctl fs.inotify.max_user_instances)");
	if (!is_inotify(fd) || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 ||
	    fcntl(fd, F_SETFL, O_NONBLOCK) < 0) {
		inotifytools_cleanup();
		return error_say(err, EBADF, "cannot find inotify's descriptor through /proc");
	}
	/* One more for the event that reports an overflow. */
	capacity = (size_t)(queued > 0 ? queued : USUAL_QUEUE) + READ_AHEAD + 1;
	queue = fd;
	return fd;
}

void events_close(void)
{
	if (take_fd(&queue) >= 0)
		inotifytools_cleanup();
}

int events_watch(const char *path, uint32_t mask)
{
	if (mask != EVENTS_OF_A_FILE)
		mask |= IN_ONLYDIR | IN_EXCL_UNLINK;
	int wd = inotify_add_watch(queue, path, mask | IN_MASK_ADD);

	return wd < 0 ? -errno : wd;
}

void events_unwatch(int wd)
{
	inotify_rm_watch(queue, wd);
}

const struct inotify_event *events_next(void)
{
	return inotifytools_next_events(0, 1);
}

size_t events_capacity(void)
{
	return capacity;
}
