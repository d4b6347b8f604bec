/*
 * message.h: asking the daemon. Needs only libc.
 *
 * Anyone who can see the socket can ask, so no request does more than "look now", and no answer
 * has a file's content. A client trusts the answer because only the person can bind a socket in the
 * state folder. With no answer it looks for itself.
 *
 * A request is a list of words, each followed by a NUL, and ends when the client shuts down
 * its side. The answer has the same form. The daemon first drains its events and reconciles.
 *
 *   sync ROOT     ->  watching|behind|unwatched  HOLE...
 *       Also picks up workspaces and packs that have changed. "behind" means that the
 *       workspace is known but not wholly covered by events. Each HOLE is a sentence.
 *   check CWD N PLACE... ARG...  ->  clear|relay [FEATURE...] | ask
 *       N, in decimal, counts the PLACEs; see struct launch. "clear" means that the command
 *       may simply be run, and "relay" that it is git and needs only a relay. The FEATURE "hooks"
 *       says that git runs hooks, and "unmatched" that the packs list no such subcommand.
 *   reach ROOT ...,  stakes ROOT ...,  minds ROOT ...
 *       What the workspace's scan says of a command, or of files to come. See guard/consult.c.
 *   typed ARG...  ->  edits | runs | plain
 *       What the packs say of a typed command: see typed_role. It looks at no workspace.
 *   enforcing ROOT  ->  on | off | broken WHY
 *       Whether the enforcer judges opens there. "off" means that none is expected to. An empty
 * ROOT asks only whether the daemon has an enforcer. formats  ->  LEDGER The ledger format that the
 * daemon writes, in decimal. One from 0.1.0 answers "ask".
 */
#ifndef IPC_MESSAGE_H
#define IPC_MESSAGE_H

#include "base/buf.h"
#include "base/error.h"

#include <sys/types.h>

enum {
	IPC_MAX_REQUEST = 256 * 1024,
	/* For a client that can look for itself, which is as right as waiting for a busy daemon. */
	IPC_BRIEF_WAIT_MS = 500,
	/* For one that wants the daemon to have acted. */
	IPC_LONG_WAIT_MS = 10000,
};

/* Returns a non-blocking connection, or a negative errno. Closing it at once asks nothing. */
int ipc_connect(const char *state);

/* The daemon's process, or 0 if none runs where this process can see it. */
pid_t ipc_daemon_process(const char *state);

/* Fails with -ENOENT or -ECONNREFUSED if no daemon runs, and -ETIMEDOUT if it is silent. */
int ipc_ask(struct strings *answer, const char *state, const struct strings *request,
	    int timeout_ms, struct arena *arena, struct error *err);

/* Asks "sync ROOT", and fails likewise. */
int ipc_sync(struct strings *answer, const char *state, const char *root, int timeout_ms,
	     struct arena *arena);

enum enforcing {
	ENFORCING_OFF,
	ENFORCING_ON,
	ENFORCING_BROKEN,
};

/* Asks "enforcing ROOT". With no answer it is off. *why is set for ENFORCING_BROKEN. */
enum enforcing ipc_enforcing(const char **why, const char *state, const char *root,
			     struct arena *arena);

/* Replaces any socket in the state folder and returns a non-blocking listening descriptor. */
int ipc_listen(const char *state, struct error *err);
void ipc_unlink(const char *state);

void ipc_pack(struct buf *out, const struct strings *words);
/* Returns false if message does not end in a NUL. */
bool ipc_unpack(struct strings *out, struct str message, struct arena *arena);

#endif
