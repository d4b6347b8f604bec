/*
 * job.h: a sandbox as a job on the person's terminal. Needs only libc.
 *
 * kill(0, ...) reaches the whole process group, across namespaces. So the sandbox gets a group of
 * its own, and hostgate does for it what a shell would do. Inside, hostgate-guard starts the
 * command.
 */
#ifndef SHIM_JOB_H
#define SHIM_JOB_H

#include <stdbool.h>
#include <sys/types.h>

/* Where hostgate-guard is inside, and its options for job_start. */
#define JOB_STARTER "/run/hostgate/hostgate-guard"
#define JOB_PLAIN "--job"
#define JOB_INTERACTIVE "--interactive-job"

/* Whether the job is to have the terminal from the start. */
bool job_is_interactive(void);

/*
 * In the child: leads a new group, and blocks the signals that would end bubblewrap before the
 * command could handle them.
 */
void job_enter(bool interactive);

/* In the parent: returns the wait status of the group's leader, and has the terminal back. */
int job_wait(pid_t leader, bool interactive);

/* Inside: runs the command with no signal blocked, and returns an exit status if it returns. */
int job_start(char **argv, bool interactive);

/* A wait status as a shell reports it. */
int job_status(int ended);

#endif
