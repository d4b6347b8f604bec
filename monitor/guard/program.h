/* program.h: finding the real tool behind the shims, and starting it. Needs only libc. */
#ifndef GUARD_PROGRAM_H
#define GUARD_PROGRAM_H

#include "base/error.h"

/* Whether path is an executable file, and none of hostgate's stubs. */
bool program_is_real(const char *path);
/* Whether such a program of this name is on PATH. */
bool program_is_installed(const char *name);

/*
 * Finds the program for a command whose first word is a bare name. The search starts after
 * the folder from, if that is not NULL and is on PATH. A version manager that has just
 * passed this very command back to a shim is skipped. Fails with -ENOENT or -ELOOP.
 */
int program_find(const char **out, const struct strings *argv, const char *from,
		 struct arena *arena, struct error *err);

#endif
