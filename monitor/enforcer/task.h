/* task.h: what /proc says of a thread that waits in an open. */
#ifndef ENFORCER_TASK_H
#define ENFORCER_TASK_H

#include "ipc/enforcer.h"

#include <sys/types.h>

/* The process of a thread whose real and effective user are the given one. Otherwise 0. */
pid_t task_process(pid_t thread, uid_t user);

/*
 * Fills in a question's code, folder and text from the thread's system call. Returns false if the
 * thread has not fallen asleep yet, and then leaves the question saying that nothing is known.
 */
bool task_describe_open(struct report *question, pid_t thread);

/* Where a name such as "exe" or "ns/mnt" leads, or a zeroed id. Task 0 is this process. */
struct inode_id task_file(pid_t task, const char *name);
/* Whether it leads to one file for both. */
bool task_shares(pid_t one, pid_t other, const char *name);

#endif
