/* splice.h: what format_splice asks of a format. */
#ifndef FORMATS_SPLICE_H
#define FORMATS_SPLICE_H

#include "formats/format.h"

/* Each edit moves the rest of the file, so a key that needs more is refused. */
enum {
	SPLICE_MAX_EDITS = 256
};

struct splice {
	struct buf text; /* A copy, to edit. */
	struct str donor;
	const struct node *root, *donor_root; /* Labelled; NULL for a blank file. */
	struct steps steps;		      /* For a flat format, the key alone. */
	const struct strings *labels;
	struct arena *arena;
	struct error *err;
};

/* These are called only if the key differs. The caller checks the result. */
int json_splice(struct splice *splice);
int gitconfig_splice(struct splice *splice);

/* Returns the node that the first count steps lead to, or NULL. root may be NULL. */
const struct node *splice_follow(const struct splice *splice, const struct node *root,
				 size_t count);
/* The line ending that the text uses, or else the donor. */
const char *splice_newline(const struct splice *splice);
void splice_insert(struct splice *splice, size_t at, struct str text);
void splice_cut(struct splice *splice, size_t start, size_t end);
int splice_too_many(struct splice *splice);

/* The start of the line that holds an offset, after any byte order mark. */
size_t line_start(struct str text, size_t at);
/* The blanks that begin that line. */
struct str line_indent(struct str text, size_t at);
/* Whether only blanks come before an offset on its line. */
bool line_begins(struct str text, size_t at);

#endif
