/* kernel.h: small services that only Linux has. Failures return a negative errno. */
#ifndef OS_KERNEL_H
#define OS_KERNEL_H

#include "base/buf.h"
#include "base/error.h"

#include <signal.h>

/* Returns a descriptor at the start of a file that holds bytes, and is on no disk. */
int kernel_memory_file(struct str bytes);
/* Returns a descriptor that is readable while one of the signals is blocked and pending. */
int kernel_signal_fd(const sigset_t *signals);
/* Takes one of those signals and returns its number, or 0 without waiting. */
int kernel_next_signal(int fd);

/* Whether the peer of a local socket has yet to read something that was sent on it. */
bool kernel_has_unread(int socket);

/* Whether this process and its children can gain no privileges, as in most sandboxes. */
bool kernel_no_new_privs(void);
/* Appends the names of the abstract sockets in this network namespace, without their "@". */
must_check int kernel_abstract_sockets(struct strings *out, struct arena *arena, struct error *err);

#endif
