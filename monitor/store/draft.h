/* draft.h: the latest text that an editor has said that it is writing to a file. */
#ifndef STORE_DRAFT_H
#define STORE_DRAFT_H

#include "base/digest.h"
#include "store/ledger.h"

struct draft {
	struct digest text; /* Of its bytes alone, since an editor has no say in the mode. */
	struct digest file; /* The image_digest of the file, if not all of it is approved. */
	/* If it does not parse, the text that the person started from. Otherwise data is NULL. */
	struct str origin;
	/* The stored file that the person last typed with nothing unreviewed in it. Or zero. */
	struct digest approved;
	int64_t time;  /* When the editor last spoke of it. */
	bool may_stay; /* It builds on nothing that is to be held. */
	bool writing;  /* The editor has yet to say that it is written. */
};

/* Returns false, with *out zeroed, if there is none. */
bool draft_get(struct draft *out, struct ledger *ledger, int64_t workspace, const char *path,
	       struct arena *arena);
void draft_save(struct ledger *ledger, int64_t workspace, const char *path,
		const struct draft *draft);

#endif
