/* desktop.h: starting the desktop's programs, and never one that a writer could have supplied. */
#ifndef DAEMON_DESKTOP_H
#define DAEMON_DESKTOP_H

#include "base/mem.h"

#include <sys/types.h>

struct desktop_program {
	const char *const *argv; /* Ends with NULL. The first is a name, or an absolute path. */
	const char *cwd;
	int output, errors;	     /* Become its standard output and error, unless -1. */
	const struct strings *roots; /* Nothing in these folders is run, or left on its PATH. */
	const struct strings *environment; /* NULL for the daemon's own. */
};

/*
 * Starts it, without a shell and in a session of its own. Returns its id or a negative errno,
 * which is -ENOENT if it is not installed.
 */
pid_t desktop_start(const struct desktop_program *program);
/*
 * Starts notify-send likewise. body is markup. With a button, given as "KEY=Label", it waits for a
 * click and then writes the key to output.
 */
pid_t desktop_notify(const char *summary, const char *body, const char *button, int output,
		     const struct strings *roots);

#endif
