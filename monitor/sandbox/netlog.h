/* netlog.h: the log of a run's connections, with a line "TIME RESULT HOST:PORT DETAIL" for each. */
#ifndef SANDBOX_NETLOG_H
#define SANDBOX_NETLOG_H

#include "base/mem.h"

enum {
	NETLOG_MAX_BYTES = 64 << 20,
};

/* Where the logs are, and that of one run. */
const char *netlog_folder(const char *state, struct arena *arena);
const char *netlog_path(const char *state, const char *run, struct arena *arena);

/* Makes the folder, and removes the logs that are past their time. */
void netlog_prepare(const char *state);
/*
 * False if the line could not be written, or the log is full. Give it no path or header, which may
 * hold a token.
 */
bool netlog_add(const char *path, const char *result, const char *destination, const char *detail);
/* Appends the first few destinations that were refused and not reached afterwards, each once. */
void netlog_refused(struct strings *out, const char *path, size_t most, struct arena *arena);

#endif
