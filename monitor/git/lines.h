/* lines.h: comparing and merging texts, by libgit2. Needs no repository. */
#ifndef GIT_LINES_H
#define GIT_LINES_H

#include "base/buf.h"
#include "base/error.h"

/* origin is ' ', '+' or '-' for a line, '@' for a hunk's header and '\\' for a remark. */
typedef void lines_visit(void *context, char origin, struct str line);

/* Calls visit for each line of a unified diff, without its newline. */
int lines_diff(struct str before, struct str after, lines_visit *visit, void *context,
	       struct error *err);

/* A run of changed lines: the part of the earlier text that goes, and of the later that comes. */
struct line_edit {
	struct str gone, come;
};

struct line_edits {
	VEC(struct line_edit);
};

/* Appends those that lead from one text to the other, in their order. */
int lines_edits(struct line_edits *out, struct str before, struct str after, struct arena *arena,
		struct error *err);

/* Appends the three-way merge. Fails with -EBUSY if the two sides conflict. */
int lines_merge(struct buf *out, struct str base, struct str ours, struct str theirs,
		struct error *err);

#endif
