/* baseline.h: what was last seen in a workspace, and can be put back. */
#ifndef STORE_BASELINE_H
#define STORE_BASELINE_H

#include "scan/entry.h"
#include "store/ledger.h"

/* The approved entry last seen at a path and key, with all that describing its deletion takes. */
struct baseline {
	const char *path, *key;
	struct digest digest;
	struct digest content; /* The stored file, or manifest, that it was seen in. */
	const char *value, *rule, *seen_as, *home, *shared, *says;
	enum trigger trigger;
	enum action removal; /* ACTION_NONE: it may go unremarked. */
};

struct baselines {
	VEC(struct baseline);
};

void baselines_at(struct baselines *out, struct ledger *ledger, int64_t workspace, const char *path,
		  struct arena *arena);
/* Returns zero if there is none. */
struct digest baseline_digest(struct ledger *ledger, int64_t workspace, const char *path,
			      const char *key);
void baseline_save(struct ledger *ledger, int64_t workspace, const struct baseline *baseline);
void baseline_drop(struct ledger *ledger, int64_t workspace, const char *path, const char *key);

/* Stored versions of a whole file, for when one key cannot be put back alone. */
struct known {
	struct digest safe;  /* The last that had nothing to hold. */
	struct digest clean; /* The last that had nothing to review. */
};

/* Returns false, with both digests zero, if the path is not known. */
bool known_get(struct known *out, struct ledger *ledger, int64_t workspace, const char *path);
void known_save(struct ledger *ledger, int64_t workspace, const char *path,
		const struct known *known);
/* Makes a path known, with no version, unless it is already. */
void known_add(struct ledger *ledger, int64_t workspace, const char *path);
void known_drop(struct ledger *ledger, int64_t workspace, const char *path);

/* Whether the workspace has at least this many. */
bool baselines_at_least(struct ledger *ledger, int64_t workspace, int count);
/* Appends the paths with a baseline whose removal is gated or held. */
void baseline_protections(struct strings *out, struct ledger *ledger, int64_t workspace,
			  struct arena *arena);
/* Appends every path that a baseline, a known file or a pending change has. */
void baseline_paths(struct strings *out, struct ledger *ledger, int64_t workspace,
		    struct arena *arena);

/* An installed tree's digest, as of a clock_steady. */
struct stored_seal {
	struct digest digest, manifest;
	int64_t verified; /* 0 if that was before the machine restarted. */
};

bool stored_seal_get(struct stored_seal *out, struct ledger *ledger, int64_t workspace,
		     const char *path);
void stored_seal_save(struct ledger *ledger, int64_t workspace, const char *path,
		      const struct stored_seal *seal);

#endif
