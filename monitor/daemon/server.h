/* server.h: takes the requests of ipc/message.h, and never waits for a client. */
#ifndef DAEMON_SERVER_H
#define DAEMON_SERVER_H

#include "base/error.h"

#include <stdint.h>

struct request {
	struct strings words; /* At least one. */
	bool again;	      /* It has been put off before. */
	bool last;	      /* It cannot be put off any longer. */
	struct strings answer;
	struct arena arena;
};

/* Fills in the answer, or leaves it empty to be asked again in a moment. */
typedef void server_answer(void *context, struct request *request);

struct server;

/* Listens in the state folder, which it borrows. */
int server_open(struct server **out, const char *state, server_answer *answer, void *context,
		struct error *err);
/* Also removes the socket. */
void server_close(struct server *server);

/* Call server_turn when this descriptor is readable, and at the time that server_due gives. */
int server_fd(const struct server *server);
int64_t server_due(const struct server *server);
void server_turn(struct server *server);

#endif
