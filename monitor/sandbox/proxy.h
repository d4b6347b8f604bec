/* proxy.h: a sandbox's only way to the network. docs/network.md says what it lets through. */
#ifndef SANDBOX_PROXY_H
#define SANDBOX_PROXY_H

#include "sandbox/plan.h"

#include <sys/types.h>

/* If the plan allows any host, sets the variables that lead programs to the proxy. */
void proxy_announce(struct plan *plan, struct arena *arena);

/*
 * Serves the listener from a process of its own, which dies with the caller, and returns its id.
 * It adds a line "TIME RESULT HOST:PORT DETAIL" to the log for each request, with no path or
 * header, which may hold a token.
 */
pid_t proxy_start(int listener, const char *log, const struct strings *allowed, struct error *err);
/* Ends it, and every connection. */
void proxy_stop(pid_t proxy);

/* Where the logs are, and that of one run. */
const char *netlog_folder(const char *state, struct arena *arena);
const char *netlog_path(const char *state, const char *run, struct arena *arena);
/* Appends the first few destinations that were refused, each once. */
void netlog_refused(struct strings *out, const char *path, size_t most, struct arena *arena);

#endif
