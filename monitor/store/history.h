/* history.h: what happened in a workspace, in order. */
#ifndef STORE_HISTORY_H
#define STORE_HISTORY_H

#include "base/digest.h"
#include "decide/verdict.h"
#include "store/ledger.h"

struct event {
	int64_t workspace, time;
	/*
	 * To a change: "held", "found" (to be held, but left in place), "gated", "flagged",
	 * "contested", "kept" (a version that was overwritten at once), "joined" (a version with
	 * later writes carried over), "replaced" (one that left the list undecided), "approved",
	 * "adopted", "trusted", "rejected", "revoked" or "undone". To a workspace, with no path:
	 * any other word, such as "paused".
	 */
	const char *what;
	int64_t decision;     /* The same for all that one command decided. Else 0. */
	struct digest change; /* Or zero. */
	const char *path, *key;
	const char *detail; /* Such as the command whose output was adopted. Or NULL. */
	/* Who decided. For any other event, history_list gives who made its change. */
	struct provenance by;
};

struct events {
	VEC(struct event);
};

/* Sets the time. */
void history_add(struct ledger *ledger, struct event *event);
/* Appends a workspace's latest events, oldest first. A limit of 0 gives all. */
void history_list(struct events *out, struct ledger *ledger, int64_t workspace, size_t limit,
		  struct arena *arena);

/* The pending change that was recorded last, whatever the clock said. Zero if there is none. */
struct digest history_latest_pending(struct ledger *ledger, int64_t workspace);

/* A number for a new decision, which no other in its workspace has. */
int64_t history_next_decision(struct ledger *ledger);
/* Appends the events of the latest decision that has not been undone. */
void history_last_decision(struct events *out, struct ledger *ledger, int64_t workspace,
			   struct arena *arena);
void history_mark_undone(struct ledger *ledger, int64_t workspace, int64_t decision);

#endif
