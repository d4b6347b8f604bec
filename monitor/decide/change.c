#include "decide/change.h"

#include "base/clock.h"
#include "base/map.h"

#include <assert.h>
#include <endian.h>

#define LULL (2 * SECOND)

#define FROM(state) (1U << CHANGE_##state)
#define FROM_UNCONTESTED (FROM(IN_PLACE) | FROM(HELD))
#define FROM_CONTESTED (FROM(CONTESTED_IN_PLACE) | FROM(CONTESTED_HELD))
#define FROM_PLACED (FROM(IN_PLACE) | FROM(CONTESTED_IN_PLACE))
#define FROM_HELD (FROM(HELD) | FROM(CONTESTED_HELD))
#define FROM_DECIDED (FROM(APPROVED_HELD) | FROM(APPROVED) | FROM(REJECTED))

static const struct {
	enum change_event event;
	unsigned from;
	enum change_state to;
} transitions[] = {
	{ ON_FIND, FROM_UNCONTESTED | FROM_DECIDED | FROM(SUPERSEDED), CHANGE_IN_PLACE },
	{ ON_FIND, FROM_CONTESTED, CHANGE_CONTESTED_IN_PLACE },
	{ ON_HOLD, FROM(IN_PLACE), CHANGE_HELD },
	{ ON_HOLD, FROM(CONTESTED_IN_PLACE), CHANGE_CONTESTED_HELD },
	{ ON_CONTEST, FROM_PLACED, CHANGE_CONTESTED_IN_PLACE },
	{ ON_CONTEST, FROM_HELD, CHANGE_CONTESTED_HELD },
	{ ON_APPROVE, FROM_PLACED | FROM(INCOMING) | FROM(SUPERSEDED), CHANGE_APPROVED },
	{ ON_APPROVE, FROM_HELD | FROM(REJECTED), CHANGE_APPROVED_HELD },
	{ ON_RELEASE, FROM(APPROVED_HELD), CHANGE_APPROVED },
	/* One that is in place counts as rejected only once it has been taken away. */
	{ ON_REJECT, FROM_PLACED, CHANGE_IN_PLACE },
	{ ON_REJECT, FROM_HELD, CHANGE_REJECTED },
	{ ON_SUPERSEDE, FROM_PLACED | FROM_HELD | FROM(REJECTED), CHANGE_SUPERSEDED },
	/* The next reconcile finds it again if its content is in place. */
	{ ON_WITHDRAW, FROM(APPROVED), CHANGE_SUPERSEDED },
	{ ON_WITHDRAW, FROM(APPROVED_HELD), CHANGE_HELD },
	{ ON_REOPEN, FROM(REJECTED), CHANGE_HELD },
};

int change_next_state(enum change_state state, enum change_event event)
{
	for (size_t i = 0; i < countof(transitions); i++)
		if (transitions[i].event == event && (transitions[i].from & (1U << state)))
			return (int)transitions[i].to;
	return -1;
}

void change_advance(struct change *change, enum change_event event)
{
	int next = change_next_state(change->state, event);

	assert(next >= 0);
	change->state = (enum change_state)next;
	if (event == ON_APPROVE)
		change->history = (struct change_history){ 0 };
	if (event == ON_REJECT || event == ON_REOPEN)
		change->history.rejected = event == ON_REJECT;
}

static bool is_in(const struct change *change, unsigned states)
{
	return states & (1U << change->state);
}

bool change_is_pending(const struct change *change)
{
	return is_in(change, FROM_PLACED | FROM_HELD | FROM(INCOMING));
}

bool change_is_approved(const struct change *change)
{
	return is_in(change, FROM(APPROVED) | FROM(APPROVED_HELD));
}

bool change_is_held(const struct change *change)
{
	return is_in(change, FROM_HELD | FROM(APPROVED_HELD) | FROM(REJECTED));
}

bool change_is_contested(const struct change *change)
{
	return is_in(change, FROM_CONTESTED);
}

bool change_is_blocking(const struct change *change)
{
	return change_is_held(change) || change->action >= ACTION_GATE;
}

const char *change_state_name(enum change_state state)
{
	switch (state) {
	case CHANGE_APPROVED_HELD:
	case CHANGE_APPROVED:
		return "approved";
	case CHANGE_REJECTED:
		return "rejected";
	case CHANGE_SUPERSEDED:
		return "superseded";
	default:
		return "pending";
	}
}

const char *change_kind_name(enum change_kind kind)
{
	return (const char *[]){ "added", "modified", "deleted", "returned" }[kind];
}

struct digest change_id(int64_t project, const char *path, const char *key,
			const struct digest *digest)
{
	uint64_t number = htole64((uint64_t)project);

	return digest_of({ (const char *)&number, sizeof(number) }, str_of(path), str_of(key),
			 digest_str(digest));
}

struct short_id change_short_id(const struct digest *id)
{
	struct short_id brief = { "" };

	memcpy(brief.text, digest_hex(id).text, sizeof(brief.text) - 1);
	return brief;
}

struct change change_copy(const struct change *change, struct arena *arena)
{
	struct change copy = *change;
	const char **texts[] = { &copy.path,   &copy.key,   &copy.rule,	      &copy.seen_as,
				 &copy.shared, &copy.says,  &copy.note,	      &copy.chain,
				 &copy.before, &copy.after, &copy.renamed_to, &copy.commit };

	for (size_t i = 0; i < countof(texts); i++)
		*texts[i] = arena_strdup(arena, *texts[i]);
	copy.hint = (struct hint){ 0 };
	copy.by = NULL;
	return copy;
}

bool group_has(const struct changes *group, const struct change *change)
{
	vec_each (member, group)
		if (digest_eq(&member->id, &change->id))
			return true;
	return false;
}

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

struct changes group_where(const struct changes *all, bool (*test)(const struct change *),
			   struct arena *arena)
{
	struct changes out = { 0 };

	vec_each (change, all)
		if (test(change))
			vec_push(arena, &out, *change);
	return out;
}
