/*
 * combine.h: what a file would be after two writes, of which the later did not see the earlier.
 *
 * A writer does not know that its file was held, and goes on with the stand-in. This only computes.
 */
#ifndef QUARANTINE_COMBINE_H
#define QUARANTINE_COMBINE_H

#include "scan/source.h"

enum combination {
	COMBINED,
	/*
	 * Both writes made the file anew, so that appending and overwriting look alike. The later
	 * has nothing in common with the earlier, and is taken for an addition.
	 */
	COMBINED_BY_GUESS,
	NOT_COMBINED,
};

/* Both versions were made from base. *out is in arena, or borrowed from one of them. */
enum combination combine_versions(struct image *out, const struct image *base,
				  const struct image *earlier, const struct image *later,
				  struct arena *arena);

#endif
