/* proxy.h: a sandbox's only way to the network. hostgate-run(1) says what it lets through. */
#ifndef SANDBOX_PROXY_H
#define SANDBOX_PROXY_H

#include "sandbox/helper.h"

/* For a plan that has its hosts: sets the variables that lead programs to the proxy. */
void proxy_announce(struct plan *plan, struct arena *arena);
/* Whether an allowed host is a port of loopback, and so gets a listener of its own inside. */
bool proxy_is_forwarded(struct destination *out, const char *host);

/* Serves the proxy, the forwarded ports and git's ssh. */
helper_main proxy_serve;

/* Lets a run that is going reach one more host. */
must_check int proxy_allow(const struct run *run, const char *host, struct error *err);

#endif
