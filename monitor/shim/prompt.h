/* prompt.h: the notice at a shell's prompt. Needs only libc. */
#ifndef SHIM_PROMPT_H
#define SHIM_PROMPT_H

/*
 * Prints one line if the workspace around the current folder needs attention, else nothing. since
 * is where the shell was at its last prompt, so that a lapse is told only once. It is NULL at the
 * first, and when the daemon has come or gone.
 */
void prompt_notice(const char *state, const char *since);

#endif
