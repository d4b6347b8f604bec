/*
 * A scan for one command. All that a command reads either has one of its tags, or is called by
 * something that has. So no other root can add to it, unless one of those runs a further command.
 */
#include "scan/private.h"

#include "base/path.h"

const char *tag_as_glob(struct arena *arena, const char *tag)
{
	char *glob = arena_strdup(arena, tag), *end = glob;

	for (; *tag; tag++) {
		const char *close = *tag == '{' ? strchr(tag, '}') : NULL;

		*end++ = close ? '*' : *tag;
		if (close)
			tag = close;
	}
	*end = '\0';
	return glob;
}

bool scan_focus(struct scan *scan, const struct command_reads *reads)
{
	/* Two globs may overlap although neither matches the other. */
	vec_each (tag, &reads->tags)
		if (strpbrk(*tag, "*?[\\"))
			return false;
	if (!reads->files.len)
		scan->focus = reads;
	return scan->focus != NULL;
}

static bool may_be_read(const struct clause *clause, const struct strings *tags)
{
	scoped(arena_free) struct arena arena = { 0 };

	vec_each (own, &clause->read_by) {
		const char *glob = tag_as_glob(&arena, *own);

		vec_each (tag, tags)
			if (glob_name(glob, *tag))
				return true;
	}
	return false;
}

bool scan_wants_rule(struct scan *scan, const struct rule *rule)
{
	/* Trees decide which other files count. */
	if (!scan->focus || rule->tree)
		return true;
	const void *known = map_get(&scan->rules_in_focus, str_of(rule->id));

	if (known)
		return known == rule;
	bool wanted = may_be_read(&rule->base, &scan->focus->tags);

	vec_each (clause, rule_clauses(rule))
		wanted = wanted || may_be_read(clause, &scan->focus->tags);
	map_put(&scan->rules_in_focus, str_of(rule->id), wanted ? (void *)rule : scan);
	return wanted;
}

static bool runs_other_command(const struct item *item, const struct strings *tags)
{
	vec_each (edge, &item->edges)
		for (size_t i = 0; edge->reads && i < edge->reads->tags.len; i++)
			if (!strings_has(tags, edge->reads->tags.at[i]))
				return true;
	return false;
}

bool scan_focus_suffices(struct entries *out, struct scan *scan, struct arena *arena)
{
	scan_reach(out, scan, scan->focus, false, arena);
	vec_each (item, &scan->items)
		if ((*item)->visit == scan->visit && runs_other_command(*item, &scan->focus->tags))
			return false;
	return true;
}
