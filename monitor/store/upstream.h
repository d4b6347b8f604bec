/* upstream.h: the commits that a project trusts: its past, and the branches that it follows. */
#ifndef STORE_UPSTREAM_H
#define STORE_UPSTREAM_H

#include "store/ledger.h"

/* A commit that is trusted with all its ancestors. */
struct past {
	/*
	 * That commit, and then a few of its ancestors, for when git has pruned it after a rebase.
	 */
	struct strings commits;
};

struct followed {
	const char *name;    /* As the person gave it: "origin/main". */
	const char *address; /* What the remote stood for then. */
	const char *branch;
	const char *tip; /* The commit that hostgate last saw it at there, or NULL. */
};

struct upstreams {
	struct {
		VEC(struct past);
	} pasts;
	struct {
		VEC(struct followed);
	} followed;
};

void upstreams_get(struct upstreams *out, struct ledger *ledger, int64_t project,
		   struct arena *arena);

void past_add(struct ledger *ledger, int64_t project, const struct past *past);
void pasts_drop(struct ledger *ledger, int64_t project);

/* Replaces any with that name. */
void followed_save(struct ledger *ledger, int64_t project, const struct followed *followed);
/* Stores the tip, unless the branch is no longer followed at that address. */
void followed_move(struct ledger *ledger, int64_t project, const struct followed *followed);
void followed_drop(struct ledger *ledger, int64_t project, const char *name);

#endif
