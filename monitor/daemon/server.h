/* server.h: takes the requests of ipc/message.h, and never waits for a client. */
#ifndef DAEMON_SERVER_H
#define DAEMON_SERVER_H

#include "base/error.h"
#include "guard/launch.h"

#include <stdint.h>

/* Those that a workspace's worker answers. */
enum request_kind {
	REQUEST_SYNC,
	REQUEST_CHECK,
	REQUEST_CONSULT,
};

/* A whole request. It belongs to whoever has it, on any thread, until that one ends it. */
struct request {
	int fd;
	struct strings words; /* At least one. */
	struct strings answer;
	struct arena arena;
	int64_t came;

	/* For the daemon's use. */
	struct request *next;
	enum request_kind kind;
	bool put_off;	       /* It has been, at least once. */
	struct launch launch;  /* Of a check. */
	struct strings route;  /* The roots of the workspaces that have yet to see it. */
	struct strings others; /* Of a check, until it is understood: all other roots. */
	bool enforced;	       /* One of those that have seen it does more than observe. */
	const char *unsound;   /* Why the daemon as a whole cannot be relied on, or NULL. */
};

void request_say(struct request *request, const char *word);
/* Sends the answer, if there is one, and frees the request. */
void request_end(struct request *request);

typedef void server_handler(void *context, struct request *request);

struct server;

/* Listens in the state folder, which it borrows. */
int server_open(struct server **out, const char *state, server_handler *handle, void *context,
		struct error *err);
/* Also removes the socket. */
void server_close(struct server *server);

/* Call server_turn when this descriptor is readable, and at the time that server_due gives. */
int server_fd(const struct server *server);
int64_t server_due(const struct server *server);
void server_turn(struct server *server);

#endif
