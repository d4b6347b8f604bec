/*
 * range.h: the two trees that a command line asks to compare.
 *
 * The repository is the one that git would use here, bare or not. GIT_DIR, GIT_INDEX_FILE and the
 * variables through which a hook sees a push's objects are heeded. Failures name their remedy.
 */
#ifndef GIT_RANGE_H
#define GIT_RANGE_H

#include "git/repo.h"

struct range {
	struct repo *repo;
	const char *top;	 /* Of the work tree, or NULL if there is none. */
	const char *base, *head; /* Trees, as in tree.h. */
	const char *target; /* With three dots: BASE, if it has moved on since base. Or NULL. */
	bool staged;	    /* The head is made from the index, and exists only in memory. */
};

/* Opens the repository around an absolute folder. *range is zeroed. program is git, or NULL. */
int range_open(struct range *range, const char *dir, const char *program, struct error *err);
void range_close(struct range *range);

/*
 * Takes "BASE..HEAD" or "BASE...HEAD" as git diff does, and "BASE" for the second. A base of zeros
 * is the empty tree.
 */
int range_parse(struct range *range, const char *text, struct error *err);
/* From HEAD, if there is one yet, to the index. */
int range_staged(struct range *range, struct error *err);

/* Adds the remedy to a failure to read the trees, and returns status. */
int range_explain(const struct range *range, int status, struct error *err);

#endif
