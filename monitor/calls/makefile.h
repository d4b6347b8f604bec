/* makefile.h: what the resolver's two files for make share. */
#ifndef CALLS_MAKEFILE_H
#define CALLS_MAKEFILE_H

#include "calls/resolver.h"

struct make_variable {
	struct strings texts; /* A value: every definition that a conditional may have left. */
	bool expanding;
};

struct makefile {
	struct resolver *r;
	struct map variables;
};

/* Returns the variable, which is made, with no texts, if need be. */
struct make_variable *make_variable(struct makefile *make, const char *name);
/* What text comes to, as a value. Resolves the commands of $(shell) on the way. */
struct strings make_expand(struct makefile *make, const char *text);
/* Resolves a command as make runs it, in a shell of its own, and returns what it prints. */
struct strings make_shell(struct makefile *make, struct strings commands);
/* Returns the first of the characters in text that is outside any $(...), or the text's end. */
const char *make_find(const char *text, const char *characters);

#endif
