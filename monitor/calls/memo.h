/*
 * memo.h: the calls of texts that have been resolved before, by this process or by another.
 *
 * Resolving is most of a scan's work, and depends on nothing but what its key has. Whatever
 * depends on other files or on the host is worked out from the calls, every time. So are digests:
 * no approval is ever looked up by something that came from here.
 */
#ifndef CALLS_MEMO_H
#define CALLS_MEMO_H

#include "base/cache.h"
#include "base/map.h"
#include "calls/calls.h"

#include <pthread.h>

/* A zeroed one is ready, and keeps its results only in memory. It serves one policy. */
struct memo {
	struct cache cache;
	struct map recent; /* From keys to the encoded results since the last memo_rest. */
	struct arena arena;
	/*
	 * If set, callers hold it, and it covers the memo, their site's read and their budget.
	 * It is given up for as long as a text is being resolved.
	 */
	pthread_mutex_t *lock;
};

/*
 * Does all that calls_in_text would, and reads the same files. The site has to have a read.
 * id is a digest that covers all of text.
 */
size_t memo_calls(struct calls *out, struct memo *memo, enum language language, struct str text,
		  const struct digest *id, const struct call_site *site, struct arena *arena);
/* Frees the memory and closes the cache. The memo can be used again. */
void memo_rest(struct memo *memo);

#endif
