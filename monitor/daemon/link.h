/* link.h: the daemon's connection to hostgate-enforcer, which comes and goes. */
#ifndef DAEMON_LINK_H
#define DAEMON_LINK_H

#include "daemon/log.h"
#include "ipc/enforcer.h"

/* Set the first four members, and fd to -1. Zero the rest. */
struct link {
	pthread_mutex_t lock; /* For sending. It comes after the shared lock. */
	struct log *log;
	const char *path;
	bool named; /* The person gave the path. */

	/* The main thread changes these two, with both locks. */
	int fd;
	unsigned connection; /* Each that is welcomed has a new number. 0 while there is none. */

	/* Under the shared lock. */
	unsigned connections;
	bool expected; /* It has been named, or its socket is there. */
	int64_t next_try, last_seen;
	char *trouble; /* Why there is no connection, unless none is expected. */
};

/* The next four are for the main thread. */

/* Connects if it is time to, and adds the socket to the poller under the tag. True if it did. */
bool link_try(struct link *link, int poller, unsigned tag);
/* When to call that again. With no enforcer in sight, the daemon does not wake up for it. */
int64_t link_due(const struct link *link);
/* Takes the next question or failed mark, as report_receive does. False if there is none. */
bool link_receive(struct link *link, struct report *report, int *fd);
void link_close(struct link *link);

/* Whether root listens at the usual path. */
bool link_finds_enforcer(void);

/* For people: why the enforcer has failed a mark with this errno. */
const char *link_mark_error(int code);

/* Does nothing if that connection has ended. It waits for room, but less than two seconds. */
void link_send(struct link *link, unsigned connection, struct order order, int fd);

#endif
