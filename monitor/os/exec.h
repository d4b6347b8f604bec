/* exec.h: running the very bytes that were judged, whatever is at their path by now. */
#ifndef OS_EXEC_H
#define OS_EXEC_H

#include "base/buf.h"
#include "base/error.h"

/*
 * Runs bytes in place of this process, as if they were the file at path, with the arguments
 * after the first of argv. Fails with -ENOTSUP if they are a script and this process may not be
 * traced; the caller may then compare the file once more and run it from its path.
 */
int exec_judged(const char *path, struct str bytes, const struct strings *argv, struct error *err);

/* Whether these are the first bytes of a program that the kernel runs with no interpreter. */
bool exec_is_compiled(struct str bytes);

#endif
