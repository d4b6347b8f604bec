/* loadout.h: what one agent is given, from rules/loadouts/NAME.yaml. See docs/network.md. */
#ifndef SANDBOX_LOADOUT_H
#define SANDBOX_LOADOUT_H

#include "sandbox/plan.h"

/*
 * Adds the shipped loadout of this name, an administrator's and the person's to a plan that has
 * its root and home. Sets its command, if it has none. Makes nothing, not even the private home.
 */
int loadout_apply(struct plan *plan, const char *name, const struct dirs *dirs, struct arena *arena,
		  struct error *err);

/* Appends the names of all loadouts, sorted. */
void loadout_list(struct strings *out, const struct dirs *dirs, struct arena *arena);

#endif
