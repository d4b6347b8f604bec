/* settle.h: the state of one path while a round settles it. Private to the quarantine. */
#ifndef QUARANTINE_SETTLE_H
#define QUARANTINE_SETTLE_H

#include "quarantine/round.h"

/* A key that is held again within this time continues its streak. */
#define STREAK_GAP (500 * MILLISECOND)

/* A change that the file has now. */
struct finding {
	struct change change;
	const struct entry *entry;  /* NULL for a deletion. */
	const struct change *old;   /* Its pending record, or NULL. */
	const struct change *rival; /* Another pending change to the same key, or NULL. */
	bool dangerous; /* It would be held, but for a pause, a window or the profile. */
	bool offends;
};

struct settling {
	struct round *round;
	struct workspace *workspace;
	struct arena *arena;
	const char *path;
	const struct scanned_file *subject; /* NULL if no rule or call leads here any more. */
	struct changes *pending;
	struct baselines baselines;
	struct map baseline_by_key;
	struct known known;
	bool is_known;

	struct image image; /* The file, once it has been needed. */
	bool loaded, stale, stored;
	struct {
		VEC(struct finding);
	} findings;
};

/* The version that the scan judged. Sets stale if the writer has replaced it since. */
const struct image *settling_image(struct settling *s);
/* Returns whether the file is in the store now. */
bool settling_store(struct settling *s);

/* Fills in the findings, and makes the approved entries the baseline. */
void findings_collect(struct settling *s);

#endif
