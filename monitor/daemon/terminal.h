/* terminal.h: opening `hostgate review` in a terminal window, or logging why that failed. */
#ifndef DAEMON_TERMINAL_H
#define DAEMON_TERMINAL_H

#include "daemon/log.h"
#include "os/dirs.h"

#include <sys/types.h>

/* The windows that are on their way. Set the first three members and zero the rest. */
struct terminals {
	struct log *log;
	const struct dirs *dirs;
	const struct strings *roots; /* Of every workspace. */
	struct launch *launches;
};

/* Returns at once. The calls below carry it on. */
void terminal_open(struct terminals *terminals, const char *root);
/* Takes note that a child of the daemon's has ended, with this wait status. */
void terminal_child_ended(struct terminals *terminals, pid_t pid, int status);
/* When patience next runs out, and acting on that. */
int64_t terminal_due(const struct terminals *terminals);
void terminal_turn(struct terminals *terminals, int64_t now);
/* Windows that are open stay so. */
void terminal_close(struct terminals *terminals);

#endif
