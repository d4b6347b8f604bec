#include "cli/group.h"

#include "base/clock.h"
#include "base/map.h"

#define LULL (2 * SECOND)

/* What a group's members offer for others to be tied to. */
struct ties {
	struct map ids, parents, paths;
};

static void drop_ties(struct ties *ties)
{
	map_free(&ties->ids);
	map_free(&ties->parents);
	map_free(&ties->paths);
}

static void add_ties(struct ties *ties, const struct change *change)
{
	map_put(&ties->ids, digest_str(&change->id), (void *)change);
	map_put(&ties->parents, digest_str(&change->parent), (void *)change);
	map_put(&ties->paths, str_of(change->path), (void *)change);
}

static bool is_member(const struct ties *ties, const struct change *change)
{
	return map_get(&ties->ids, digest_str(&change->id));
}

static bool is_callee(const struct ties *ties, const struct change *change)
{
	return map_get(&ties->ids, digest_str(&change->parent));
}

static bool is_related(const struct ties *ties, const struct change *change)
{
	return is_callee(ties, change) || map_get(&ties->parents, digest_str(&change->id)) ||
	       map_get(&ties->paths, str_of(change->path));
}

/* Grows group by what passes the test, if any, and returns those of all inside or outside it. */
static struct changes gather(const struct changes *all, const struct changes *group,
			     bool (*test)(const struct ties *, const struct change *), bool inside,
			     struct arena *arena)
{
	scoped(drop_ties) struct ties ties = { 0 };
	struct changes out = { 0 };

	vec_each (change, group)
		add_ties(&ties, change);
	for (size_t had = 0; test && had != ties.ids.len;) {
		had = ties.ids.len;
		vec_each (change, all)
			if (test(&ties, change))
				add_ties(&ties, change);
	}
	vec_each (change, all)
		if (is_member(&ties, change) == inside)
			vec_push(arena, &out, *change);
	return out;
}

struct changes group_without(const struct changes *all, const struct changes *group,
			     struct arena *arena)
{
	return gather(all, group, NULL, false, arena);
}

struct changes group_with_callees(const struct changes *all, const struct changes *group,
				  struct arena *arena)
{
	return gather(all, group, is_callee, true, arena);
}

struct changes group_family(const struct changes *all, const struct changes *group,
			    struct arena *arena)
{
	return gather(all, group, is_related, true, arena);
}

struct changes group_burst(const struct changes *all, int64_t time, struct arena *arena)
{
	int64_t first = time, last = time;
	struct changes out = { 0 };

	for (int64_t span = -1; span != last - first;) {
		span = last - first;
		vec_each (change, all) {
			if (change->time < first && change->time >= first - LULL)
				first = change->time;
			if (change->time > last && change->time <= last + LULL)
				last = change->time;
		}
	}
	vec_each (change, all)
		if (change->time >= first && change->time <= last)
			vec_push(arena, &out, *change);
	return out;
}

struct changes group_blocking(const struct changes *all, struct arena *arena)
{
	struct changes out = { 0 };

	vec_each (change, all)
		if (change_is_held(change) || change->action >= ACTION_GATE)
			vec_push(arena, &out, *change);
	return out;
}
