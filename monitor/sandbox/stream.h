/* stream.h: accepting connections, and carrying bytes from one to another. */
#ifndef SANDBOX_STREAM_H
#define SANDBOX_STREAM_H

#include "sandbox/request.h"

enum {
	STREAM_MAX_CLIENTS = 400, /* Two descriptors each, within the usual limit of 1024. */
};

struct service;

/* The client is closed afterwards. */
typedef void client_handler(int client, const struct service *service);

struct service {
	int listener;
	client_handler *serve; /* Has a thread of its own. */
	client_handler *busy;  /* If not NULL, gets a client that is one too many. */
	const void *context;
	struct destination to; /* Where its clients are taken, if that is fixed. */
};

struct services {
	VEC(struct service);
};

_Noreturn void stream_serve(const struct services *services);
void services_close(const struct services *services);

/* Both are for a port of the family's loopback address, and return a descriptor or -errno. */
int stream_listen(int family, unsigned port);
int stream_connect(int family, unsigned port);
/* option is SO_RCVTIMEO or SO_SNDTIMEO. With 0 there is none. */
void stream_timeout(int fd, int option, int seconds);

/*
 * Reads from fd into rest until that starts with the head of a response. Moves the head to head,
 * as response_read gives it, and returns its status code.
 */
int stream_read_response(struct buf *head, struct buf *rest, int fd, struct error *err);

/*
 * Carries both directions until they end. Unless the body is endless, this is one HTTP exchange:
 * only the rest of the body goes to the server, and the client is told to close afterwards.
 */
void stream_relay(int client, int server, struct body body);

#endif
