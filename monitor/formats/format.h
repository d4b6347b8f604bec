/* format.h: the readers, by name, and editing a file one key at a time. */
#ifndef FORMATS_FORMAT_H
#define FORMATS_FORMAT_H

#include "base/error.h"
#include "formats/node.h"

enum {
	FORMAT_MAX_BYTES = 32 << 20,
	FORMAT_MAX_DEPTH = 128,
	FORMAT_MAX_NODES = 1000000,
};

struct splice;

/*
 * Reads text into a tree that lives in arena. Fails with -EINVAL and "line N: cause", or with
 * -E2BIG and the name of the limit that was passed. Past the thread's budget, any failure is void.
 */
typedef int format_reader(struct node **root, struct str text, struct arena *arena,
			  struct error *err);

struct format {
	const char *name;
	format_reader *read;
	/* NULL if a file of this format is only ever replaced whole. */
	int (*splicer)(struct splice *splice);
	/* The root's keys are used as they are, like git's dotted names, not as JSON Pointers. */
	bool flat;
	/* The tool refuses a file that has merge conflict markers. */
	bool strict;
};

/* Returns NULL for an unknown name. */
const struct format *format_find(const char *name);

/* Reads YAML as its format does, but fails on a key that one map has twice. */
format_reader yaml_read_unique;

/* Whether text has the three kinds of line that a merge conflict leaves. */
bool format_has_conflict(struct str text);

/*
 * Makes one key of *text read as it does in donor: replaced, added (with any parents
 * that it needs) or removed. An empty donor has no keys. Every other byte stays, so
 * comments and layout survive. labels is as for node_label. Parents that a removal
 * leaves empty go too, unless donor has them; the root of a JSON file stays, as "{}".
 *
 * The result is read again, and unless it is the old tree with just that key changed,
 * the call fails and leaves *text alone.
 */
int format_splice(struct buf *text, const struct format *format, const struct strings *labels,
		  const char *key, struct str donor, struct error *err);

/*
 * Changes in *text each key that differs between base and changed, and reads in *text as it does in
 * base. Fails with -EBUSY if *text has a third value for one, and otherwise as format_splice does.
 * After a failure *text may have some of the keys.
 */
int format_carry(struct buf *text, const struct format *format, const struct strings *labels,
		 struct str base, struct str changed, struct error *err);

/* Cuts a list item out of the JSON or JSONC text that it was read from. Its tree is then stale. */
void json_cut_item(struct buf *text, const struct node *item);

#endif
