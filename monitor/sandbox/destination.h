/* destination.h: hosts and addresses, and which of them a sandbox may connect to. No I/O. */
#ifndef SANDBOX_DESTINATION_H
#define SANDBOX_DESTINATION_H

#include "base/buf.h"
#include "base/error.h"

#include <netinet/in.h>

struct destination {
	/* A name in lower case with no final dot, or an address in its usual form. */
	char host[256];
	unsigned port; /* 0: none was given. */
};

/* Reads "HOST" or "HOST:PORT", with an IPv6 address in brackets. */
bool destination_parse(struct destination *out, struct str text);
/* The reverse. */
const char *destination_text(const struct destination *destination, struct arena *arena);

/*
 * An allowance is written like a destination. With no port it holds for all of them, and
 * "*.NAME" stands for the names below NAME. This fails, saying so, for anything else.
 */
int allowance_check(const char *text, struct error *err);
bool destination_is_allowed(const struct destination *destination, const struct strings *allowed);
/* Whether it is "localhost", "127.0.0.1" or "::1", which the sandbox has of its own too. */
bool destination_is_local(const struct destination *destination);

/* Addresses are IPv6, with IPv4 mapped into it. False for any other family. */
bool address_of(struct in6_addr *out, const struct sockaddr *socket);
/* Why an address is not public, as in "loopback" or "private". NULL if it is. */
const char *address_kind(const struct in6_addr *address);
/* Whether an allowance names the address itself. "localhost" names 127.0.0.1 and ::1. */
bool address_is_named(const struct in6_addr *address, unsigned port, const struct strings *allowed);
const char *address_text(const struct in6_addr *address, struct arena *arena);

#endif
