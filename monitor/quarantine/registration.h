/* registration.h: adding a workspace to those that are watched and guarded. */
#ifndef QUARANTINE_REGISTRATION_H
#define QUARANTINE_REGISTRATION_H

#include "store/registry.h"

/* Activates a new workspace, and notes that in the history. */
int registration_activate(struct ledger *ledger, struct registration *registration,
			  struct arena *arena, struct error *err);
/*
 * Fails if root lies in or contains an active workspace, and drops the inactive ones that it does.
 * The one with own_id is left out.
 */
int registration_make_room(struct ledger *ledger, const char *root, int64_t own_id,
			   struct arena *arena, struct error *err);

#endif
