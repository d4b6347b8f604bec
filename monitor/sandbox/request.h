/* request.h: the messages that pass through an HTTP proxy (RFC 9112). No I/O. */
#ifndef SANDBOX_REQUEST_H
#define SANDBOX_REQUEST_H

#include "sandbox/destination.h"

#include <stdint.h>

enum {
	REQUEST_MAX_HEAD = 64 << 10
};

/* How far a request's body has come. Zeroed, it has no end, as in a tunnel. */
struct body {
	enum {
		BODY_ENDLESS,
		BODY_COUNTED,
		BODY_CHUNK_SIZE,
		BODY_CHUNK_LINE, /* The rest of the line with the size. */
		BODY_CHUNK_DATA,
		BODY_CHUNK_END,
		BODY_TRAILER,
		BODY_ENDED,
		BODY_BROKEN,
	} state;
	uint64_t count; /* Of the bytes to come, or of those in a trailer's line so far. */
};

/* Returns how many bytes at the start of text are still the body's, and goes past them. */
size_t body_take(struct body *body, struct str text);

struct request {
	struct destination to; /* Always has a port. */
	bool tunnel;	       /* It is a CONNECT. */
	struct body body;
};

/*
 * Reads the request at the start of text, and appends what the server is to be sent: the head as
 * an origin server takes it, unless this is a tunnel, and as much of the body as there is.
 *
 * Fails with -EAGAIN while the head is incomplete, else with -EINVAL or -E2BIG and a message
 * that quotes nothing of the request. Nothing is appended then.
 */
int request_read(struct request *out, struct buf *forward, struct str text, struct error *err);

/*
 * Likewise reads the head of a response, and appends it as the client is to be sent it. Returns its
 * status code, and sets *len to its length in text.
 */
int response_read(size_t *len, struct buf *forward, struct str text, struct error *err);

#endif
