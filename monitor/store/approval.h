/*
 * approval.h: what a project's people have reviewed.
 *
 * Each grant, replacement and revocation is appended to a record, with who did it, when and on what
 * evidence. That record loses nothing while the project is registered.
 */
#ifndef STORE_APPROVAL_H
#define STORE_APPROVAL_H

#include "decide/verdict.h"
#include "store/ledger.h"

struct approval {
	int64_t project;
	const char *path;
	const char *shared; /* As in an entry. If set, the approval is kept under this path. */
	const char *key;
	struct digest digest; /* Zero for a deletion. */
};

/* Also sees the grants that the open batch has queued. */
enum approval_status approval_lookup(struct ledger *ledger, const struct approval *approval);
/* Finds who gave it last, and when (or 0). Returns false if the record does not say. */
bool approval_origin(struct provenance *out, int64_t *time, struct ledger *ledger,
		     const struct approval *approval, struct arena *arena);
/* Whether a person has ever ended it, by revoke or undo. */
bool approval_was_revoked(struct ledger *ledger, const struct approval *approval);
/* Whether any value of its key is approved, whatever its digest. */
bool approval_knows_key(struct ledger *ledger, const struct approval *approval);

/* content is the stored file that has the approved value. */
void approval_grant(struct ledger *ledger, const struct approval *approval,
		    const struct digest *content, const struct provenance *by);
void approval_revoke(struct ledger *ledger, const struct approval *approval,
		     const struct provenance *by);
/* Notes whether an approved change has replaced this value, so that its return is flagged. */
void approval_set_replaced(struct ledger *ledger, const struct approval *approval, bool replaced,
			   const struct provenance *by);

#endif
