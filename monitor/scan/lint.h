/* lint.h: checking rule packs, beyond what it takes to load them. */
#ifndef SCAN_LINT_H
#define SCAN_LINT_H

#include "os/dirs.h"

/* The caller sets the arena, and zeroes the rest. */
struct lint {
	struct arena *arena;
	struct strings errors, warnings; /* Each starts with "FILE:LINE: ". */
	size_t packs, rules, examples;
};

/* Checks what the pack in file gives to the policy in force, or with NULL all of that. */
void lint_pack(struct lint *lint, const struct dirs *dirs, const char *file);

#endif
