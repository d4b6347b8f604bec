/* compare.h: the automation that differs between two git trees. It keeps and needs no state. */
#ifndef REPORT_COMPARE_H
#define REPORT_COMPARE_H

#include "git/range.h"
#include "git/tree.h"
#include "policy/policy.h"
#include "report/signals.h"

/* A change, with all that is needed to show it. Its id belongs to no project. */
struct delta {
	struct change change;
	bool unchanged;		    /* It is as it was, but runs now, or more readily. */
	bool merged;		    /* It was found among the files of the range's target. */
	struct image before, after; /* Its file. Absent also where that is too big to read. */
	struct differences files;   /* What differs in an installed tree, from its folder. */
	struct marks marks;
	const struct commit_summary *commit; /* The one that made it, or NULL. */

	/* Where to point a reviewer: a line of the head, if possible one that was edited. */
	const char *file;
	unsigned line, columns;
};

struct report {
	const struct range *range;
	struct {
		VEC(struct delta);
	} deltas; /* The most dangerous first, then the marked, then by path and key. */
	size_t counts[ACTION_HOLD + 1];
	struct arena *arena;
};

/* Loads the packs in force, but none that lie in the range's work tree. */
must_check int report_policy(struct policy **out, const struct range *range, struct arena *arena,
			     struct error *err);

/* Fails if a file that matters cannot be read or takes too much memory, so that a report is never
 * partial. The state folder is for its cache, and may be NULL or missing. */
must_check int report_compare(struct report *out, const struct range *range,
			      const struct policy *policy, const char *state, struct arena *arena,
			      struct error *err);

#endif
