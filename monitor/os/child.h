/* child.h: running programs, and looking after child processes. */
#ifndef OS_CHILD_H
#define OS_CHILD_H

#include "base/buf.h"
#include "base/error.h"

#include <sys/types.h>

/* As in a shell. */
enum {
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
};

/* A copy that ends in NULL, for execv. */
char **program_words(const struct strings *argv, struct arena *arena);

/*
 * Runs the program in place of this process, with its path as the first word: Python and gcc
 * would otherwise look for themselves on PATH and find a shim. If that fails, says why and
 * returns the exit status for it.
 */
int program_exec(const char *program, const struct strings *argv);

/*
 * Runs the program, as for program_exec, and sets *ended to its wait status. It keeps this
 * process's group and terminal. Signals that are sent here go on to it, this process stops when
 * it does, and it is killed if this process is.
 */
int child_run(int *ended, const char *program, const struct strings *argv, struct error *err);

/* Returns the exit status in a wait status. For a death by a signal, dies by the same one. */
int child_mirror(int ended);

/*
 * Appends what a program prints, with no input and no errors shown. Fails unless it exits with 0
 * within ten seconds, after which it is killed.
 */
must_check int child_output(struct buf *out, const char *program, const struct strings *argv,
			    struct error *err);

/* Lets the next program inherit only the three standard streams. Fails as close does. */
int child_keep_only_streams(void);
/* In a child: asks for the signal when parent ends. False if it has ended already. */
bool child_die_with(pid_t parent, int signal);
/* From now on, descendants that lose their parent become this process's children. */
must_check int child_adopt_orphans(void);

/* From now on a signal to end is only noted, and ends the child that child_wait waits for. */
void child_catch_signals(void);
/* Returns the signal that has come, or 0. */
int child_caught_signal(void);
/* As fork. The child ends at once on a signal, and when this process does. */
pid_t child_fork(void);
/* Returns the child's wait status. */
int child_wait(pid_t child);

#endif
