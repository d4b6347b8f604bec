/*
 * registration.h: adding workspaces, changing how they are treated, and removing them.
 *
 * A new workspace is inactive until its first changes have been decided. Otherwise a running
 * daemon would hold everything in it while the person is still reading.
 */
#ifndef QUARANTINE_REGISTRATION_H
#define QUARANTINE_REGISTRATION_H

#include "quarantine/decision.h"
#include "store/content.h"

/*
 * Fails if root lies in or contains an active workspace, and drops the inactive ones that it does.
 * The one with own_id is left out.
 */
must_check int registration_make_room(struct ledger *ledger, const char *root, int64_t own_id,
				      struct arena *arena, struct error *err);
/* Makes room for a workspace and stores it. One whose id is 0 is new, and gets an id. */
must_check int registration_add(struct ledger *ledger, struct registration *registration,
				struct arena *arena, struct error *err);
/* Has it watched and guarded from now on. */
must_check int registration_activate(struct ledger *ledger, struct registration *registration,
				     struct arena *arena, struct error *err);
/* Stores new settings, and notes what has happened in the history. detail may be NULL. */
must_check int registration_update(struct ledger *ledger, struct registration *registration,
				   const char *what, const char *detail, struct error *err);
/* Carries it, with its approvals and quarantine, to another folder, whose identity it has. */
must_check int registration_move(struct ledger *ledger, struct registration *registration,
				 const char *root, struct registration *left, struct arena *arena,
				 struct error *err);
/* Takes back a registration_add, after a failure. If this fails too, the next one tidies up. */
void registration_abandon(struct ledger *ledger, const struct registration *registration);

/* What is held in a workspace, and what has to be approved with that for it to come back. */
must_check int registration_held(struct changes *out, struct ledger *ledger, int64_t id,
				 struct arena *arena, struct error *err);

/* The person's answer about what is held in a workspace that is to be forgotten. */
struct forgetting {
	struct changes held; /* As they were shown. Is brought up to date. */
	/* To put them back with. NULL loses them. */
	const struct policy *policy;
	/* Has the daemon catch up, once it is to hold no more. */
	void (*sync)(void *context);
	void *context;
};

/* Removes a workspace. Fails, leaving it as it was, if more is held than was shown. */
must_check int registration_forget(struct ledger *ledger, struct registration *registration,
				   struct forgetting *forgetting, struct arena *arena,
				   struct error *err);

/* Forgets all workspaces' history of more than this age, and the content that only it needs. */
must_check int registrations_prune(struct pruned *out, struct ledger *ledger, int64_t age,
				   struct error *err);

#endif
