/* upstream.h: the proxy that the person's own environment names, which the sandbox's then uses. */
#ifndef SANDBOX_UPSTREAM_H
#define SANDBOX_UPSTREAM_H

#include "sandbox/request.h"

struct upstream {
	struct destination at; /* With a port of 0 there is none. */
	const char *login;     /* A whole header line, or "". It is secret. */
};

struct upstreams {
	struct upstream http, https;
	struct strings direct; /* From no_proxy. */
};

/* Reads the variables. With warn, says so if one names a proxy that cannot be used. */
void upstreams_find(struct upstreams *out, bool warn, struct arena *arena);
/* The one that a request has to go through, or NULL. */
const struct upstream *upstream_for(const struct upstreams *upstreams,
				    const struct request *request);

/* Appends the request for a tunnel to name, which is "HOST:PORT". */
void upstream_write_connect(struct buf *out, const struct upstream *upstream, const char *name);
/* Turns a request that request_read has made for the server at name into one for the proxy. */
void upstream_address(struct buf *request, const struct upstream *upstream, const char *name);

#endif
