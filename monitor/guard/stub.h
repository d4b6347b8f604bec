/*
 * stub.h: the small files that start hostgate-guard: shims, trampolines and relays. Needs only
 * libc.
 *
 * A stub names the state and config folders itself, so that no environment variable can point
 * the guard elsewhere.
 */
#ifndef GUARD_STUB_H
#define GUARD_STUB_H

#include "os/dirs.h"

/* Writes a stub that runs "hostgate-guard MODE PATH ARG...", unless path is that already. */
int stub_write(const char *path, const char *mode, const struct dirs *dirs, struct error *err);
/* Fills in the state and config folders. Returns false if the file is no stub. */
bool stub_read(struct dirs *dirs, const char *path, struct arena *arena);
/* Whether it is a stub, and its hostgate-guard is still there. */
bool stub_works(const char *path);

#endif
