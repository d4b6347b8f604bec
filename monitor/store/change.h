/* change.h: the ledger's changes, and the swaps that are under way for them. */
#ifndef STORE_CHANGE_H
#define STORE_CHANGE_H

#include "decide/change.h"
#include "store/registry.h"

/* Appends a workspace's pending changes, the most dangerous first, then by path and key. */
void changes_pending(struct changes *out, struct ledger *ledger, int64_t workspace,
		     struct arena *arena);
/* Appends those at one path, in no order. */
void changes_pending_at(struct changes *out, struct ledger *ledger, int64_t workspace,
			const char *path, struct arena *arena);
/* Appends those that the person has rejected, in no particular order. */
void changes_rejected(struct changes *out, struct ledger *ledger, int64_t workspace,
		      struct arena *arena);
/* Appends those, pending or rejected, whose files could only be renamed. */
void changes_renamed(struct changes *out, struct ledger *ledger, int64_t workspace,
		     struct arena *arena);
bool change_get(struct change *out, struct ledger *ledger, int64_t workspace,
		const struct digest *id, struct arena *arena);
/*
 * Finds a change in any state by at least six hex digits of its id, in the given
 * workspace or else in any. Fails with -ENOENT, or -ENOTUNIQ if several ids start so.
 */
int change_lookup(struct change *out, struct ledger *ledger, int64_t workspace, const char *hex,
		  struct arena *arena, struct error *err);
void change_save(struct ledger *ledger, const struct change *change);
/* Notes that the person has been shown a change together with its parent. */
void change_mark_shown(struct ledger *ledger, const struct change *change);

/* A swap that has been planned, and whose swapped-out file has not been seen to. */
struct intent {
	const char *path;
	const char *temp;	/* Beside path: first the replacement, then what is swapped out. */
	struct digest expected; /* What was stored before the swap. */
	struct digest placed;	/* The replacement. */
	bool renames;		/* What is swapped out could not be stored, and stays at temp. */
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
