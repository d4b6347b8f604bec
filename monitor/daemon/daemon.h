/* daemon.h: watches every registered workspace, and holds what has to be held. */
#ifndef DAEMON_DAEMON_H
#define DAEMON_DAEMON_H

#include "os/dirs.h"

struct daemon_options {
	bool json;	      /* The log is JSON lines. */
	bool notify;	      /* Holds are announced on the desktop. */
	const char *enforcer; /* Its socket, as an absolute path. NULL for the usual one. */
};

/*
 * Runs until SIGTERM, SIGINT or SIGHUP, and then returns 0. Fails with -EBUSY if another daemon
 * runs. It takes over the process: its signals, its children and its current folder.
 */
int daemon_run(const struct dirs *dirs, const struct daemon_options *options, struct error *err);

#endif
