/* prompt.h: the notice at a shell's prompt. Needs only libc. */
#ifndef SHIM_PROMPT_H
#define SHIM_PROMPT_H

/* Prints one line if the workspace around the current folder needs attention, else nothing. */
void prompt_notice(const char *state);

#endif
