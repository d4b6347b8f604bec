#include "os/lock.h"

#include "base/clock.h"
#include "base/io.h"

#include <stdio.h>
#include <sys/file.h>

/* The id of a process that holds the lock, or 0. Btrfs lists another device than stat gives. */
static long find_holder(int fd)
{
	scoped(buf_free) struct buf table = { 0 };
	char pid[16], inode[24];
	struct error ignored;
	struct stat st;

	if (fstat(fd, &st) < 0 || io_load(&table, "/proc/locks", 16 << 20, &ignored) < 0)
		return 0;
	for (char *rest = table.data; rest;) {
		const char *line = strsep(&rest, "\n");

		if (sscanf(line, "%*s FLOCK %*s %*s %15s %*[^:]:%*[^:]:%23s", pid, inode) == 2 &&
		    strtoull(inode, NULL, 10) == st.st_ino)
			return strtol(pid, NULL, 10);
	}
	return 0;
}

int lock_wait(int fd, int seconds, struct error *err)
{
	int64_t deadline = clock_steady() + seconds * SECOND;

	do {
		if (flock(fd, LOCK_EX | LOCK_NB) == 0)
			return 0;
		if (errno != EWOULDBLOCK)
			return error_set(err, errno, "cannot take its lock");
		usleep(2000);
	} while (clock_steady() < deadline);
	long holder = find_holder(fd);

	if (holder <= 0)
		return error_say(err, ETIMEDOUT, "another process has held its lock for %d seconds",
				 seconds);
	return error_say(err, ETIMEDOUT, "process %ld has held its lock for %d seconds", holder,
			 seconds);
}
