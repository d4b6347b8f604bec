/* Makes the items of a unit, and says what is odd about them. */
#include "scan/unit.h"

#include "base/path.h"
#include "base/text.h"

const char *template_fill(const char *text, const char *name, const char *value,
			  struct arena *arena)
{
	scoped(buf_free) struct buf out = { 0 };

	for (const char *at; (at = strstr(text, name)); text = at + strlen(name))
		buf_printf(&out, "%.*s%s", (int)(at - text), text, value);
	return out.data ? arena_printf(arena, "%s%s", out.data, text) : text;
}

static const char *fill(struct unit *unit, const char *text, const char *step)
{
	text = template_fill(text, "{file}", path_base(unit->role.seen_as), &unit->arena);
	return template_fill(text, "{key}", step, &unit->arena);
}

static enum action clause_action(const struct clause *clause)
{
	return clause->action ? clause->action : trigger_action(clause->trigger);
}

struct item *item_new(struct unit *unit)
{
	struct item *item = arena_new(&unit->arena, struct item);

	item->unit = unit;
	item->home = unit->role.home;
	item->entry = (struct entry){
		.path = unit->role.path,
		.key = "",
		.seen_as = unit->role.seen_as,
		.removal = ACTION_FLAG,
	};
	vec_push(&unit->arena, &unit->items, item);
	return item;
}

static void add_tags(struct item *item, const struct clause *clause, const char *step)
{
	vec_each (tag, &clause->read_by)
		strings_add(&item->unit->arena, &item->tags, fill(item->unit, *tag, step));
}

struct item *item_add(const struct reading *reading, const struct clause *clause, const char *key,
		      const char *step)
{
	struct unit *unit = reading->unit;
	struct item *item = item_new(unit);

	item->entry.key = arena_strdup(&unit->arena, key);
	item->entry.rule = reading->rule;
	if (clause->removal)
		item->entry.removal = clause->removal;
	item->own_trigger = clause->trigger;
	item->own_action = clause_action(clause);
	item->own_says = fill(unit, clause->says, step);
	item->pinned = clause->action != ACTION_NONE;
	item->scope = clause->scope;
	item->home = reading->home;
	add_tags(item, clause, step);
	return item;
}

void item_note(struct item *item, const char *note)
{
	enum {
		LONGEST = 1000
	};
	struct arena *arena = &item->unit->arena;
	const char *old = item->own_note;

	if (!old)
		item->own_note = arena_strdup(arena, note);
	else if (strstr(old, note))
		return;
	else if (strlen(old) < LONGEST)
		item->own_note = arena_printf(arena, "%s; %s", old, note);
	else if (!strstr(old + LONGEST - 1, "; and more"))
		item->own_note = arena_printf(arena, "%s; and more", old);
}

struct item *item_for_all(const struct reading *reading)
{
	const struct rule *rule = reading->rule;
	const struct clause *worst = &rule->base;

	vec_each (clause, &rule->clauses) {
		int more = (int)clause_action(clause) - (int)clause_action(worst);

		if (!clause->harmless && (more > 0 || (!more && clause->trigger > worst->trigger)))
			worst = clause;
	}
	struct item *item = item_add(reading, worst, "", "*");

	item->wild = true;
	item->scope = rule->base.scope;
	add_tags(item, &rule->base, "*");
	vec_each (clause, &rule->clauses) {
		add_tags(item, clause, "*");
		if (clause->scope == SCOPE_WORKSPACE)
			item->scope = SCOPE_WORKSPACE;
	}
	return item;
}

void item_note_hidden_text(struct item *item, struct str text, struct arena *scratch)
{
	unsigned line = 1;

	for (size_t at = 0, len; at < text.len; at += len ? len : 1) {
		uint32_t code;

		len = utf8_decode((struct str){ text.data + at, text.len - at }, &code);
		line += code == '\n';
		/* A byte order mark, and one selector after an emoji, are everyday text. */
		bool usual = (code == 0xfeff && !at) ||
			     (code == 0xfe0f && at >= 3 &&
			      memcmp(text.data + at - 3, text.data + at, 3) != 0);

		if (len > 1 && text_is_hidden(code) && !usual) {
			item_note(item, arena_printf(scratch,
						     "it has invisible or text-reordering "
						     "characters, first U+%04X on line %u",
						     code, line));
			return;
		}
	}
}
