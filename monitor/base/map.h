/* map.h: an index from byte strings to pointers, seeded so that a writer cannot flood it. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/buf.h"

#include <stdint.h>

struct map_slot {
	struct str key;
	void *value;
	uint64_t hash;
};

/* A zeroed map is empty. It borrows its keys, and values are never NULL. */
struct map {
	struct map_slot *slots;
	size_t len, cap;
};

void *map_get(const struct map *map, struct str key);
/* Adds the key, or replaces both key and value. */
void map_put(struct map *map, struct str key, void *value);
/* Returns the value that was removed, or NULL. */
void *map_remove(struct map *map, struct str key);
/* Leaves the map empty and ready for use. */
void map_free(struct map *map);

/* The bytes that the map itself takes. */
static inline size_t map_size(const struct map *map)
{
	return map->cap * sizeof(*map->slots);
}

struct map_slot *map_next(const struct map *map, const struct map_slot *slot);

/* Visits the slots in no particular order. Do not add or remove meanwhile. */
#define map_each(slot, map) \
	for (struct map_slot *slot = map_next(map, NULL); slot; slot = map_next(map, slot))

#endif
