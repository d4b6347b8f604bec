/* staged.h: judging the version of a file that git's index has, before a tool checks it out. */
#ifndef QUARANTINE_STAGED_H
#define QUARANTINE_STAGED_H

#include "quarantine/workspace.h"

struct staged_file {
	const char *path;
	struct image head, index; /* As git would check them out. head may be absent. */
};

enum staged_verdict {
	STAGED_REVIEWED, /* It has nothing unapproved that the work tree has not. */
	STAGED_UNREVIEWED,
	STAGED_UNSAFE, /* It has something that would be held. */
};

/*
 * Returns a staged_verdict, or a negative errno. An index that has some of the differences between
 * two approved versions, as "git add -p" leaves it, is approved like a clean merge of them.
 */
must_check int staged_judge(struct workspace *workspace, const struct staged_file *file,
			    struct arena *arena, struct error *err);

#endif
