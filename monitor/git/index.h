/* index.h: writing git's index. */
#ifndef GIT_INDEX_H
#define GIT_INDEX_H

#include "git/repo.h"

struct index_merge {
	struct str ours, theirs; /* The bytes of the two files. */
	const char *base;	 /* The commit that both started from, or NULL for none. */
	bool ours_wins;		 /* Where both staged something else at one path. */
	const char *scratch;	 /* A private path for a file, since libgit2 reads only those. */
};

/* Appends ours with what theirs has staged since the base. Fails for a split or sparse index. */
int index_merge(struct buf *out, struct repo *repo, const struct index_merge *merge,
		struct error *err);

/*
 * Notes in an index file that these paths below dir_fd are as it has them, as a checkout does.
 * Git then need not read them, or run their filters, to see that they are unchanged.
 */
int index_stamp(const char *file, int dir_fd, const struct strings *paths, struct error *err);

#endif
