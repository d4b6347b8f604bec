/* exec.h: running the very bytes that were judged, whatever is at their path by now. */
#ifndef OS_EXEC_H
#define OS_EXEC_H

#include "base/buf.h"
#include "base/error.h"

/*
 * Runs bytes in place of this process, as if they were the file at path, with the arguments
 * after the first of argv. Fails with -ENOTSUP if their interpreter cannot be given a script
 * under another name.
 */
int exec_judged(const char *path, struct str bytes, const struct strings *argv, struct error *err);

#endif
