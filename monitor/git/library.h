/* library.h: starting libgit2, and its errors. For the files of this folder. */
#ifndef GIT_LIBRARY_H
#define GIT_LIBRARY_H

#include "base/error.h"

#include <git2.h>

/*
 * Call before any use of libgit2. Only the first call costs anything, and that is several
 * milliseconds. The library then reads no configuration of the person or the system.
 */
int library_start(struct error *err);

/*
 * Stores "<context>: <libgit2's message>" for a call that returned status. Returns -ENOENT for
 * what was not found and otherwise -EIO.
 */
int library_error(struct error *err, int status, const char *fmt, ...) printf_like(3, 4);

#endif
