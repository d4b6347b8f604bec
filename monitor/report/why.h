/* why.h: what `hostgate why` has found out about a path. */
#ifndef REPORT_WHY_H
#define REPORT_WHY_H

#include "quarantine/findings.h"

enum why_reason {
	WHY_ENTRY,
	WHY_HELD, /* All that counted in it is in quarantine. */
	WHY_IN_TREE,
	WHY_UNREADABLE,
	WHY_FOLDER,
	WHY_NO_RULE,
	WHY_EXCEPTED,
	WHY_ABSENT,
	WHY_EMPTY,
	WHY_ALONE, /* It lacks the file that its rule wants beside it. */
	WHY_NOT_EXECUTABLE,
	WHY_HARMLESS,
};

struct why {
	struct arena *arena;
	const char *root, *path;
	const struct view *view; /* NULL unless root is a workspace. */

	/* The rest is filled in by why_explain. */
	bool judged; /* The scan read the file. */
	enum why_reason reason;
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

void why_explain(struct why *why, struct scan *scan, struct source *source,
		 const struct policy *policy);
/* Prints it all on standard output. */
void why_report(const struct why *why, bool json);

#endif
