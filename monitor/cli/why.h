/* why.h: what `hostgate why` has found out about a path. */
#ifndef CLI_WHY_H
#define CLI_WHY_H

#include "store/change.h"

enum reason {
	REASON_ENTRY,
	REASON_HELD, /* All that counted in it is in quarantine. */
	REASON_IN_TREE,
	REASON_UNREADABLE,
	REASON_FOLDER,
	REASON_NO_RULE,
	REASON_EXCEPTED,
	REASON_ABSENT,
	REASON_EMPTY,
	REASON_ALONE, /* It lacks the file that its rule wants beside it. */
	REASON_NOT_EXECUTABLE,
	REASON_HARMLESS,
};

struct why {
	struct arena *arena;
	const char *root, *path;
	bool registered; /* root is a workspace, so entries have verdicts. */
	bool judged;	 /* The scan read the file. */

	enum reason reason;
	const struct rule *decisive; /* The rule that the reason is about, or NULL. */
	struct {
		VEC(const struct rule *);
	} rules;
	struct entries entries;
	struct strings harmless;  /* Keys that are no entry of their own. */
	struct changes changes;	  /* Pending at the path. */
	const struct entry *tree; /* The installed tree around it, or NULL. */
	size_t below;		  /* How many entries a folder has in it. */
};

/* Prints it all on standard output. */
void why_report(const struct why *why, bool json);

#endif
