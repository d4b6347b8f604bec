/* content.h: stored versions of files, by their image_digest. */
#ifndef STORE_CONTENT_H
#define STORE_CONTENT_H

#include "scan/source.h"
#include "store/ledger.h"

#define CONTENT_QUOTA (INT64_C(1) << 30)

/* Whether the quota and the disk leave room for this many more bytes. */
bool content_fits(struct ledger *ledger, size_t len);
struct digest content_put(struct ledger *ledger, const struct image *image);
/* Stores content that content_release may drop again, unless content_put stores it too. */
struct digest content_lend(struct ledger *ledger, const struct image *image);
/* Drops lent content that no current record refers to. */
void content_release(struct ledger *ledger, const struct digest *digest);
/* A zero digest gives an absent file. Returns false if the content is not stored. */
bool content_get(struct image *out, struct ledger *ledger, const struct digest *digest,
		 struct arena *arena);

/* The attributes, as in os/attributes.h, that a version had when it was last at a path. */
void content_save_attributes(struct ledger *ledger, int64_t workspace, const char *path,
			     const struct digest *content, struct str attributes);
struct str content_attributes(struct ledger *ledger, int64_t workspace, const char *path,
			      const struct digest *content, struct arena *arena);

struct pruned {
	int64_t changes, events, bytes;
};

/*
 * Forgets the changes and history from before a clock_wall, and the content that nothing
 * refers to then. Approvals, baselines and pending changes stay.
 */
int content_prune(struct pruned *out, struct ledger *ledger, int64_t before, struct error *err);

#endif
