/* log.h: the daemon's log on standard output, a line for each thing that happens. */
#ifndef DAEMON_LOG_H
#define DAEMON_LOG_H

#include "store/change.h"
#include "store/history.h"

#include <pthread.h>

/* For any thread. A reader that stalls never stops the daemon: lines wait, up to a limit. */
struct log {
	pthread_mutex_t lock;
	bool json;
	struct buf backlog;
	size_t dropped;
};

/* what is one word, such as "ready" or "error". root is a workspace's, or NULL. */
void log_say(struct log *log, const char *what, const char *root, const char *fmt, ...)
	printf_like(4, 5);
/* change may be NULL. */
void log_event(struct log *log, const char *root, const struct event *event,
	       const struct change *change);

/* The enforcer has stopped a program, because of that change unless it is NULL. */
void log_refusal(struct log *log, const char *root, const struct change *change,
		 const char *message);

/* Logs an error unless it is the one in *last, where it then keeps a copy. */
void log_trouble(struct log *log, const char *root, char **last, const struct error *err);
/* If there is an error in *last, frees it and logs that it is over. */
void log_recovery(struct log *log, const char *root, char **last);

/* Writes what the reader has room for. Returns whether lines are still waiting. */
bool log_flush(struct log *log);
void log_close(struct log *log);

#endif
