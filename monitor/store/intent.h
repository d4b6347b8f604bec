/* intent.h: swaps that have been decided on, and whose swapped-out file has not been seen to. */
#ifndef STORE_INTENT_H
#define STORE_INTENT_H

#include "base/digest.h"
#include "store/ledger.h"

struct intent {
	const char *path;
	const char *temp;	/* Beside path: first the replacement, then what that displaced. */
	struct digest expected; /* What was stored before the swap. */
	struct digest placed;	/* The replacement. */
	bool parks;		/* What is displaced could not be stored, and stays at temp. */
	int64_t time;
};

struct intents {
	VEC(struct intent);
};

void intent_save(struct ledger *ledger, int64_t workspace, const struct intent *intent);
void intent_drop(struct ledger *ledger, int64_t workspace, const struct intent *intent);
/* Appends a workspace's intents, oldest first. */
void intents_list(struct intents *out, struct ledger *ledger, int64_t workspace,
		  struct arena *arena);

#endif
