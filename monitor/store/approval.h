/* approval.h: what a project's people have reviewed. */
#ifndef STORE_APPROVAL_H
#define STORE_APPROVAL_H

#include "scan/entry.h"
#include "store/ledger.h"

struct approval {
	int64_t project;
	const char *path;
	const char *shared; /* As in an entry. If set, the approval is kept under this path. */
	const char *key;
	struct digest digest; /* Zero for a deletion. */
};

enum approval_status approval_lookup(struct ledger *ledger, const struct approval *approval);
/* content is the stored file that has the approved value. */
void approval_grant(struct ledger *ledger, const struct approval *approval,
		    const struct digest *content);
void approval_revoke(struct ledger *ledger, const struct approval *approval);
/* Notes whether an approved change has replaced this value, so that its return is flagged. */
void approval_set_replaced(struct ledger *ledger, const struct approval *approval, bool replaced);

#endif
