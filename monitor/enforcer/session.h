/* session.h: serving one daemon, in a process of its own. */
#ifndef ENFORCER_SESSION_H
#define ENFORCER_SESSION_H

#include <sys/socket.h>

/* Returns a new fanotify group such as a session uses, or -1 and sets errno. */
int session_open_group(void);

/* Tells a peer why it is not served. */
void session_turn_away(int socket, const char *why);

/*
 * Takes over a new child of the listener: its credentials, timers and limits. Returns when the peer
 * has gone or has broken the protocol. The process then has to exit, which removes every mark.
 */
void session_run(int socket, const struct ucred *peer, pid_t listener);

#endif
