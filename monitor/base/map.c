#include "base/map.h"

#include <stdatomic.h>
#include <sys/auxv.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t hash_key(struct str key)
{
	/* Threads that race to set it all work out the same. */
	static _Atomic uint64_t shared_seed;
	uint64_t seed = shared_seed;

	if (!seed) {
		/* The kernel gives every process 16 random bytes. */
		const void *random = (const void *)getauxval(AT_RANDOM); /* NOLINT(*-int-to-ptr) */

		shared_seed = seed = XXH3_64bits(random, 16);
	}
	return XXH3_64bits_withSeed(key.data, key.len, seed);
}

/* Returns the key's slot, or the free one where it would go. */
static struct map_slot *probe(const struct map *map, struct str key, uint64_t hash)
{
	for (size_t i = hash;; i++) {
		struct map_slot *slot = &map->slots[i & (map->cap - 1)];

		if (!slot->value || (slot->hash == hash && str_eq(slot->key, key)))
			return slot;
	}
}

static void grow(struct map *map)
{
	struct map larger = { .len = map->len, .cap = map->cap ? map->cap * 2 : 8 };

	larger.slots = xcalloc(larger.cap, sizeof(*larger.slots));
	budget_count((ptrdiff_t)map_size(&larger));
	map_each (slot, map)
		*probe(&larger, slot->key, slot->hash) = *slot;
	map_free(map);
	*map = larger;
}

void *map_get(const struct map *map, struct str key)
{
	return map->len ? probe(map, key, hash_key(key))->value : NULL;
}

void map_put(struct map *map, struct str key, void *value)
{
	if (map->len * 4 >= map->cap * 3)
		grow(map);
	uint64_t hash = hash_key(key);
	struct map_slot *slot = probe(map, key, hash);

	map->len += !slot->value;
	*slot = (struct map_slot){ key, value, hash };
}

void *map_remove(struct map *map, struct str key)
{
	if (!map->len)
		return NULL;
	size_t mask = map->cap - 1;
	size_t hole = (size_t)(probe(map, key, hash_key(key)) - map->slots);
	void *value = map->slots[hole].value;

	if (!value)
		return NULL;
	/* Close the gap instead of leaving a tombstone, so that churn costs nothing. */
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		if (((i - map->slots[i].hash) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
	map->len--;
	return value;
}

void map_free(struct map *map)
{
	if (map->cap)
		budget_count(-(ptrdiff_t)map_size(map));
	free(map->slots);
	*map = (struct map){ 0 };
}

struct map_slot *map_next(const struct map *map, const struct map_slot *slot)
{
	for (size_t i = slot ? (size_t)(slot - map->slots) + 1 : 0; i < map->cap; i++)
		if (map->slots[i].value)
			return &map->slots[i];
	return NULL;
}
