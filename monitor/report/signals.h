/*
 * signals.h: the lines of a change that deserve a look, by the signals in the packs.
 *
 * Marks order a review and explain. Nothing in decide/ sees them, so they never approve.
 */
#ifndef REPORT_SIGNALS_H
#define REPORT_SIGNALS_H

#include "quarantine/workspace.h"
#include "report/json.h"
#include "report/screen.h"

/* A place where a signal was found. */
struct mark {
	const struct signal *signal;
	unsigned line;	  /* Of the file; for a key, that of the key. 0 if it has none. */
	const char *text; /* The telling part of that line, not yet escaped. */
};

struct marks {
	VEC(struct mark);
};

/*
 * Finds the first few marks of each signal in the lines that after has and before lacks. The calls
 * for one list of changes share *searched, which starts at 0 and bounds their work. It may be NULL.
 */
struct marks marks_in_text(const struct policy *policy, struct str before, struct str after,
			   size_t *searched, struct arena *arena);
/* Likewise in a change's values or, if it is a whole file, in those two versions of the file. */
struct marks marks_in_change(const struct policy *policy, const struct change *change,
			     struct str before, struct str after, size_t *searched,
			     struct arena *arena);
/* Likewise for a change whose versions are in the ledger. A tree is marked for an edited file. */
struct marks marks_of(struct workspace *workspace, const struct change *change, size_t *searched,
		      struct arena *arena);

/* Those that have a mark. */
struct changes changes_marked(struct workspace *workspace, const struct changes *changes,
			      struct arena *arena);
/* Its action, or hold if it is in quarantine with the rest of its file. */
enum action change_rank(const struct change *change);
/* Held before gated before flagged; within each, the marked ones first. */
struct changes changes_marked_first(const struct changes *changes, const struct changes *marked,
				    struct arena *arena);

/* A line for each mark. */
void show_marks(const struct screen *screen, const struct marks *marks);
/* Under a title, the first mark of each change that has one, for up to limit changes. */
void show_marked(const struct screen *screen, struct workspace *workspace,
		 const struct changes *changes, size_t limit);
/* Writes the member "signals". */
void json_marks(struct json *json, const struct marks *marks);

#endif
