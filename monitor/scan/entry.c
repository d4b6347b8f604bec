#include "scan/entry.h"

#include "scan/scan.h"

const char *entry_chain(const struct entry *entry, struct arena *arena)
{
	const char *chain = NULL;
	const struct entry *caller = entry->caller;

	/* Callers may form a cycle. */
	for (int i = 0; caller && caller != entry && i <= SCAN_MAX_CALLS; i++) {
		const char *name = caller->path;

		if (*caller->key)
			name = arena_printf(arena, "%s (%s)", caller->path, caller->key);
		chain = chain ? arena_printf(arena, "%s -> %s", name, chain)
			      : arena_strdup(arena, name);
		caller = caller->caller;
	}
	return chain;
}
