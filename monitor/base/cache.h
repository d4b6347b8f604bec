/*
 * cache.h: results that are kept between commands, in one file of a fixed size in the state folder.
 *
 * Nothing here fails. A result that is damaged, pushed out or out of reach is just not found, and
 * neither is one that another build of hostgate has left. Processes and threads may share the
 * file, but not one struct cache.
 */
#ifndef BASE_CACHE_H
#define BASE_CACHE_H

#include "base/digest.h"

/* Set state, or leave it NULL for no cache, and zero the rest. The folder is never made. */
struct cache {
	const char *state;
	bool tried, open;
	int fd;
	struct digest program;
};

/* The key has to cover all that the result depends on. Appends to an empty buffer. */
bool cache_get(struct buf *out, struct cache *cache, const struct digest *key);
void cache_put(struct cache *cache, const struct digest *key, struct str value);
/* The next call opens the file again. */
void cache_close(struct cache *cache);

#endif
