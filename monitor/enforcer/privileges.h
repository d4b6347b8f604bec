/* privileges.h: giving up what root may do. Both return 0, or -1 and set errno. */
#ifndef ENFORCER_PRIVILEGES_H
#define ENFORCER_PRIVILEGES_H

#include <sys/types.h>

/* For the listener: keeps what it takes to start sessions and to end them. */
int privileges_limit(void);
/*
 * For a session: becomes the user, and keeps CAP_SYS_PTRACE alone. Where Yama is on, the user's
 * own processes do not show their system calls without that.
 */
int privileges_become(uid_t user, gid_t group);

#endif
