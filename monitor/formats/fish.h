/* fish.h: a line of the fish shell, as text for shell.h. */
#ifndef FORMATS_FISH_H
#define FORMATS_FISH_H

#include "base/buf.h"

/* Keeps the commands, their words and redirections, the loops, and what may be skipped. */
const char *fish_as_shell(const char *text, struct arena *arena);

#endif
