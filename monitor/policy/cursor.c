/*
 * cursor.c: matching paths against all the rules' globs at once.
 *
 * The globs form a tree of steps, in which those that start alike share their stems. A
 * cursor is a set of positions: the stems that its folder's path has reached, each with the home
 * where it began. Any name may also begin a glob, so the first steps get an index of their own.
 */
#include "base/path.h"
#include "policy/pack.h"

#include <limits.h>

struct wildcard {
	const char *glob;
	struct str tail; /* The plain text that it ends in. */
	struct stem *stem;
};

struct wildcards {
	VEC(struct wildcard);
};

struct stem {
	struct map plain; /* From a name to the next stem. */
	struct wildcards wild;
	struct stem *deep;  /* What follows a "**" here. */
	bool loops;	    /* It is such a stem, and so takes any name and stays. */
	struct rules ends;  /* Rules with a glob that ends here. */
	struct rules ahead; /* Rules with a glob that can take another name from here. */
	struct stem *older;
};

struct glob_index {
	struct stem root;
	/* The root's wildcards that start or end with a plain byte, by that byte. */
	struct wildcards by_first[UCHAR_MAX + 1], by_last[UCHAR_MAX + 1];
	struct stem *newest;
	struct arena *arena;
};

struct position {
	const struct stem *stem;
	size_t home_len;
};

struct cursor {
	const struct glob_index *index;
	struct str path;
	bool in_tree;
	struct {
		VEC(struct position); /* In the order of their homes. */
	} positions;
};

static const char special[] = "*?[]\\";

static struct stem *stem_new(struct glob_index *index)
{
	struct stem *stem = arena_new(index->arena, struct stem);

	stem->older = index->newest;
	index->newest = stem;
	return stem;
}

static struct stem *grow_wildcard(struct glob_index *index, struct stem *stem, struct str step)
{
	size_t head = strcspn(step.data, special), tail = 0;
	struct wildcards *list = &stem->wild;

	while (!strchr(special, step.data[step.len - 1 - tail]))
		tail++;
	if (stem == &index->root && tail > head)
		list = &index->by_last[(unsigned char)step.data[step.len - 1]];
	else if (stem == &index->root && head)
		list = &index->by_first[(unsigned char)step.data[0]];
	vec_each (wildcard, list)
		if (streq(wildcard->glob, step.data))
			return wildcard->stem;
	struct wildcard added = { step.data,
				  { step.data + step.len - tail, tail },
				  stem_new(index) };

	vec_push(index->arena, list, added);
	return added.stem;
}

/* Returns the stem that follows by step, which is made if need be. */
static struct stem *grow(struct glob_index *index, struct stem *stem, struct str step)
{
	if (streq(step.data, "**")) {
		if (!stem->deep)
			stem->deep = stem_new(index);
		stem->deep->loops = true;
		return stem->deep;
	}
	if (strpbrk(step.data, special))
		return grow_wildcard(index, stem, step);
	struct stem *next = map_get(&stem->plain, step);

	if (!next) {
		next = stem_new(index);
		map_put(&stem->plain, step, next);
	}
	return next;
}

/* A rule's globs are added together, so it can only be the last in a list already. */
static void note_rule(struct glob_index *index, struct rules *rules, const struct rule *rule)
{
	if (!rules->len || rules->at[rules->len - 1] != rule)
		vec_push(index->arena, rules, rule);
}

static void add_glob(struct glob_index *index, const struct rule *rule, const char *glob)
{
	struct stem *stem = &index->root;

	for (size_t len; *glob; glob += len + (glob[len] == '/')) {
		len = strcspn(glob, "/");
		note_rule(index, &stem->ahead, rule);
		stem = grow(index, stem, str_copy(index->arena, (struct str){ glob, len }));
	}
	note_rule(index, &stem->ends, rule);
	if (stem->loops)
		note_rule(index, &stem->ahead, rule);
}

struct glob_index *glob_index_new(struct policy *policy)
{
	struct glob_index *index = arena_new(&policy->arena, struct glob_index);

	index->arena = &policy->arena;
	index->newest = &index->root;
	vec_each (rule, &policy->rules)
		vec_each (glob, &(*rule)->paths)
			add_glob(index, *rule, *glob);
	return index;
}

void glob_index_free(struct glob_index *index)
{
	for (struct stem *stem = index ? index->newest : NULL; stem; stem = stem->older)
		map_free(&stem->plain);
}

/* Taking one name from a cursor. */
struct advance {
	const struct cursor *from;
	struct str name;
	struct arena *arena;
	struct cursor *to;   /* Either this collects the positions, or */
	struct matches *out; /* this the matches, */
	size_t first;	     /* from here on. */
};

static bool excepted(const struct advance *advance, struct match match)
{
	struct str folder = advance->from->path;
	size_t skipped = match.home_len + (match.home_len > 0);

	if (!match.rule->except.len)
		return false;
	scoped(buf_free) struct buf path = { 0 };

	buf_add(&path, folder.data, folder.len);
	buf_adds(&path, folder.len ? "/" : "");
	buf_add(&path, advance->name.data, advance->name.len);
	return any_glob_path(&match.rule->except, path.data + skipped);
}

static bool applies(const struct advance *advance, struct match match)
{
	return (!advance->from->in_tree || match.rule->in_trees) && !excepted(advance, match);
}

/* Matches come in the order of their homes, so only the latest can be the same. */
static void add_match(struct matches *out, size_t first, struct match match, struct arena *arena)
{
	for (size_t i = out->len; i > first && out->at[i - 1].home_len == match.home_len; i--)
		if (out->at[i - 1].rule == match.rule)
			return;
	vec_push(arena, out, match);
}

static void add_position(struct cursor *cursor, struct position position, struct arena *arena)
{
	const struct position *at = cursor->positions.at;

	for (size_t i = cursor->positions.len; i && at[i - 1].home_len == position.home_len; i--)
		if (at[i - 1].stem == position.stem)
			return;
	vec_push(arena, &cursor->positions, position);
}

static bool is_named_tree(const struct rule *rule)
{
	return rule->tree && !rule->tree->marker && !rule->beside.len;
}

static void reach_stem(const struct advance *advance, const struct stem *stem, size_t home_len)
{
	vec_each (rule, &stem->ends) {
		struct match match = { *rule, home_len };

		if (advance->out && applies(advance, match))
			add_match(advance->out, advance->first, match, advance->arena);
		if (advance->to && is_named_tree(*rule) && applies(advance, match))
			advance->to->in_tree = true;
	}
	for (; advance->to && stem && stem->ahead.len; stem = stem->deep)
		add_position(advance->to, (struct position){ stem, home_len }, advance->arena);
}

static void try_wildcards(const struct advance *advance, const struct wildcards *list,
			  size_t home_len)
{
	struct str name = advance->name;

	vec_each (wild, list)
		if (name.len >= wild->tail.len &&
		    memcmp(name.data + name.len - wild->tail.len, wild->tail.data,
			   wild->tail.len) == 0 &&
		    glob_name(wild->glob, name.data))
			reach_stem(advance, wild->stem, home_len);
}

static void try_stem(const struct advance *advance, const struct stem *stem, size_t home_len)
{
	const struct stem *next = map_get(&stem->plain, advance->name);

	if (next)
		reach_stem(advance, next, home_len);
	try_wildcards(advance, &stem->wild, home_len);
	if (stem->loops)
		reach_stem(advance, stem, home_len);
}

static void take_name(const struct advance *advance)
{
	const struct cursor *from = advance->from;
	const unsigned char *name = (const unsigned char *)advance->name.data;

	if (!*name)
		return;
	vec_each (position, &from->positions)
		try_stem(advance, position->stem, position->home_len);
	try_stem(advance, &from->index->root, from->path.len);
	try_wildcards(advance, &from->index->by_first[name[0]], from->path.len);
	try_wildcards(advance, &from->index->by_last[name[advance->name.len - 1]], from->path.len);
}

const struct cursor *cursor_enter(const struct cursor *cursor, const char *name,
				  struct arena *arena)
{
	struct cursor *inner = arena_new(arena, struct cursor);

	inner->index = cursor->index;
	inner->path = str_of(path_join(arena, cursor->path.data, name));
	inner->in_tree = cursor->in_tree;
	take_name(&(struct advance){ cursor, str_of(name), arena, .to = inner });
	return inner;
}

const struct cursor *cursor_at(const struct policy *policy, const char *dir, struct arena *arena)
{
	struct cursor *root = arena_new(arena, struct cursor);
	const struct cursor *cursor = root;

	root->index = policy->private->globs;
	root->path = str_of("");
	for (size_t len; *dir; dir += len + (dir[len] == '/')) {
		len = strcspn(dir, "/");
		cursor = cursor_enter(cursor, arena_copy(arena, dir, len), arena);
	}
	return cursor;
}

void cursor_match(struct matches *out, const struct cursor *cursor, const char *name,
		  struct arena *arena)
{
	size_t first = out->len, kept = first;

	take_name(&(struct advance){ cursor, str_of(name), arena, .out = out, .first = first });
	for (size_t i = first; i < out->len; i++)
		if (!out->at[i].rule->fallback)
			out->at[kept++] = out->at[i];
	if (kept > first)
		out->len = kept;
}

void cursor_pending(struct matches *out, const struct cursor *cursor, struct arena *arena)
{
	size_t first = out->len;

	vec_each (position, &cursor->positions)
		vec_each (rule, &position->stem->ahead)
			if (!(*rule)->fallback && (!cursor->in_tree || (*rule)->in_trees))
				add_match(out, first, (struct match){ *rule, position->home_len },
					  arena);
}

bool cursor_in_tree(const struct cursor *cursor)
{
	return cursor->in_tree;
}

void policy_match(struct matches *out, const struct policy *policy, const char *path,
		  struct arena *arena)
{
	scoped(arena_free) struct arena scratch = { 0 };

	cursor_match(out, cursor_at(policy, path_dir(&scratch, path), &scratch), path_base(path),
		     arena);
}
