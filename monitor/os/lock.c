#include "os/lock.h"

#include "base/io.h"
#include "os/process.h"

#include <stdio.h>
#include <sys/file.h>
#include <sys/param.h>

#define SHORTEST_SLEEP (MILLISECOND / 10)
#define LONGEST_SLEEP (5 * MILLISECOND)
#define LONGEST_WAIT (60 * SECOND)

/*
 * Asks the kernel's table, since closing a descriptor opened for F_GETLK would drop SQLite's locks.
 * A line is "1: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE 0 EOF", with "->" in a waiter's.
 */
pid_t lock_holder(const char *path)
{
	scoped(buf_free) struct buf table = { 0 };
	struct error ignored;
	struct stat st;

	if (stat(path, &st) < 0 || io_load(&table, "/proc/locks", 16 << 20, &ignored) < 0)
		return 0;
	char *rest = table.data, inode[32];

	snprintf(inode, sizeof(inode), ":%ju ", (uintmax_t)st.st_ino);
	for (const char *line; (line = strsep(&rest, "\n"));) {
		const char *kind = strstr(line, " WRITE ");

		if (kind && strstr(kind, inode) && !strstr(line, "->"))
			return (pid_t)strtol(kind + strlen(" WRITE "), NULL, 10);
	}
	return 0;
}

bool lock_wait_on(struct lock_wait *wait)
{
	int64_t now = clock_steady();

	if (!wait->began) {
		wait->began = now;
		wait->deadline = now + wait->patience;
	}
	int64_t waited = now - wait->began;

	if (now >= wait->deadline) {
		if (wait->patience < LOCK_PATIENCE)
			return false;
		wait->holder = lock_holder(wait->path);
		if (waited >= LONGEST_WAIT || !process_is_working(wait->holder))
			return false;
		wait->deadline = now + wait->patience;
	}
	usleep((useconds_t)(MIN(SHORTEST_SLEEP + waited / 8, LONGEST_SLEEP) / 1000));
	return true;
}

int lock_wait_failure(const struct lock_wait *wait, const char *what, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };

	if (wait->patience < LOCK_PATIENCE)
		return error_say(err, EWOULDBLOCK, "another process has %s locked", what);
	return error_say(err, ETIMEDOUT,
			 "gave up after %d seconds of waiting for %s, which is locked by %s. Let "
			 "that process go on, or end it",
			 (int)((clock_steady() - wait->began) / SECOND), what,
			 process_describe(wait->holder, &arena));
}

int lock_take(int fd, const char *path, const char *what, int64_t patience, struct error *err)
{
	struct lock_wait wait = { path, patience, .holder = 0 };

	while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK)
			return error_set(err, errno, "cannot lock %s", path);
		if (!lock_wait_on(&wait))
			return lock_wait_failure(&wait, what, err);
	}
	return 0;
}

void lock_defer_suspension(sigset_t *former)
{
	sigset_t suspend;

	sigemptyset(&suspend);
	sigaddset(&suspend, SIGTSTP);
	pthread_sigmask(SIG_BLOCK, &suspend, former);
}

void lock_allow_suspension(const sigset_t *former)
{
	pthread_sigmask(SIG_SETMASK, former, NULL);
}
