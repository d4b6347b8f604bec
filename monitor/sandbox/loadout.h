/* loadout.h: what one agent is given, from rules/loadouts/NAME.yaml. See hostgate-agents(5). */
#ifndef SANDBOX_LOADOUT_H
#define SANDBOX_LOADOUT_H

#include "sandbox/bring.h"
#include "sandbox/plan.h"

/* The name that asks for no loadout. */
#define LOADOUT_NONE "none"

/* What a loadout has besides its part of the plan. */
struct loadout {
	struct own_files files;
	struct belongings belongings;
};

/*
 * Adds the shipped loadout of this name, an administrator's and the person's to a plan that has
 * its root and home. Sets its command, if it has none. Makes nothing, not even the private home.
 */
int loadout_apply(struct loadout *out, struct plan *plan, const char *name, const struct dirs *dirs,
		  struct arena *arena, struct error *err);

/* The name of the loadout that a program chooses, or NULL. The person's own come first. */
const char *loadout_for(const char *program, const struct dirs *dirs, struct arena *arena);

/* Appends the names of all loadouts, sorted. */
void loadout_list(struct strings *out, const struct dirs *dirs, struct arena *arena);

#endif
