/* pattern.h: POSIX extended regular expressions from a pack, compiled on first use. */
#ifndef POLICY_PATTERN_H
#define POLICY_PATTERN_H

#include "base/buf.h"

struct pattern;

enum {
	PATTERN_GROUPS = 3
};

/*
 * Whether the pattern matches all of text. Text with a NUL byte or longer than
 * 64 KiB never does. groups may be NULL; a group that took no part has no data.
 */
bool pattern_matches(const struct pattern *pattern, struct str text,
		     struct str groups[PATTERN_GROUPS]);

/*
 * Whether text is within the limit for pattern_find. A search can cost the square of each
 * line's length, so those may add up to that of one 8 KiB line: some 800 KiB of short lines.
 */
bool pattern_can_search(struct str text);

/*
 * Finds the next match in text at or after *offset, and moves *offset past it.
 * "^" and "$" match at every line, and "." matches no newline.
 * Text past the limit has no match.
 */
bool pattern_find(const struct pattern *pattern, struct str text, size_t *offset,
		  struct str groups[PATTERN_GROUPS]);

/* Likewise in text of any length, at a cost in proportion. A match over 512 bytes may be missed. */
bool pattern_find_short(const struct pattern *pattern, struct str text, size_t *offset,
			struct str groups[PATTERN_GROUPS]);

#endif
