/*
 * vouch.h: whether a commit is one that the person has chosen to trust.
 *
 * Refs, FETCH_HEAD and the remotes in git's config are the writer's, and prove nothing. The proof
 * is a chain of checked objects from a commit id in the ledger, or from one that hostgate has just
 * heard from an address in the ledger.
 */
#ifndef GUARD_VOUCH_H
#define GUARD_VOUCH_H

#include "base/map.h"
#include "quarantine/upstream.h"

struct commit_origin {
	bool in_past;
	const struct followed *followed; /* The branch that has it by first parents, or NULL. */
	bool is_tip;			 /* Of that branch. */
};

struct voucher {
	/* The caller sets these, and zeroes the rest. The access has to have a command. */
	struct workspace *workspace;
	struct repo *repo;
	const struct git_access *access;
	struct arena *arena;

	const char *notice; /* Why a followed branch could not be checked, or NULL. */
	struct upstreams upstreams;
	bool loaded;
	struct map origins;   /* By commit. */
	struct strings asked; /* The branches whose address has been asked. */
};

/*
 * What cannot be shown to be trusted is not. This may ask a followed branch's address, once, and
 * then queues the answer in the ledger's open batch.
 */
const struct commit_origin *vouch_commit(struct voucher *voucher, const char *commit);
/* The newest trusted commit of the past, or NULL. */
const char *vouch_end_of_past(struct voucher *voucher);
void voucher_free(struct voucher *voucher);

#endif
