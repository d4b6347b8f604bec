#include "report/show.h"

#include "base/map.h"

#include <sys/param.h>

enum {
	ALIKE_NAMED = 3, /* For each kind of change. */
};

/* Where a pending change stands. */
enum standing {
	STANDING_HELD,
	STANDING_NOT_HELD,
	STANDING_GATED,
	STANDING_FLAGGED,
	STANDING_INCOMING,
};

static const char *const standing_names[] = { "held", "not held", "gated", "flagged", "incoming" };

static enum standing standing_of(const struct change *change)
{
	if (change->incoming)
		return STANDING_INCOMING;
	if (change_is_held(change))
		return STANDING_HELD;
	if (change->action == ACTION_HOLD)
		return STANDING_NOT_HELD;
	return change->action == ACTION_GATE ? STANDING_GATED : STANDING_FLAGGED;
}

const char *changes_tally(const struct changes *changes, struct arena *arena)
{
	size_t counts[countof(standing_names)] = { 0 };
	const char *tally = "";

	vec_each (change, changes)
		counts[standing_of(change)]++;
	for (size_t i = 0; i < countof(counts); i++)
		if (counts[i])
			tally = arena_printf(arena, "%s%s%zu %s", tally, *tally ? ", " : "",
					     counts[i], standing_names[i]);
	return tally;
}

enum style action_style(enum action action)
{
	return action == ACTION_HOLD   ? STYLE_RED
	       : action == ACTION_GATE ? STYLE_YELLOW
				       : STYLE_CYAN;
}

void show_tag(struct pen *pen, const struct change *change)
{
	bool pending = change_is_pending(change);
	struct short_id id = change_short_id(&change->id);
	char word[16];

	snprintf(word, sizeof(word), "%-8s",
		 pending ? standing_names[standing_of(change)] : change_state_name(change->state));
	pen_word(pen, "", id.text);
	pen_style(pen, pending			    ? action_style(change->action)
		       : change_is_approved(change) ? STYLE_GREEN
						    : STYLE_FAINT);
	pen_word(pen, "  ", word);
}

void show_name(struct pen *pen, const char *path, const char *key)
{
	pen_style(pen, STYLE_BOLD);
	pen_word(pen, " ", *path ? path : ".");
	pen_style(pen, STYLE_PLAIN);
	if (key && *key)
		pen_word(pen, " ", key);
}

void show_line(const struct screen *screen, const struct change *change)
{
	scoped(drop_mem) char *rest =
		xasprintf("(%s%s%s%s)", change_kind_name(change->kind),
			  change_is_contested(change) ? ", contested" : "",
			  change->says ? "; " : "", change->says ? change->says : "");
	struct pen pen = pen_begin(screen, STYLE_PLAIN, "  ", "      ");

	show_tag(&pen, change);
	show_name(&pen, change->path, change->key);
	pen_style(&pen, STYLE_FAINT);
	pen_prose(&pen, " ", rest);
	pen_end(&pen);
}

void show_list(const struct screen *screen, const struct changes *changes, size_t limit)
{
	size_t count = limit ? MIN(limit, changes->len) : changes->len;

	for (size_t i = 0; i < count; i++)
		show_line(screen, &changes->at[i]);
	if (count < changes->len)
		screen_say(screen, "  and %zu more", changes->len - count);
}

static void show_alike(const struct screen *screen, const struct changes *alike)
{
	const struct change *first = alike->at;
	scoped(drop_mem) char *count =
		xasprintf("%zu %s:", alike->len, standing_names[standing_of(first)]);
	scoped(drop_mem) char *rest =
		xasprintf("and %zu more (%s; each %s)", alike->len - ALIKE_NAMED,
			  change_kind_name(first->kind), first->says);
	struct pen pen = pen_begin(screen, action_style(first->action), "  ", "      ");

	pen_word(&pen, "", count);
	for (size_t i = 0; i < ALIKE_NAMED; i++) {
		show_name(&pen, first[i].path, first[i].key);
		pen_code(&pen, str_of(i + 1 < ALIKE_NAMED ? "," : ""));
	}
	pen_style(&pen, STYLE_FAINT);
	pen_prose(&pen, " ", rest);
	pen_end(&pen);
}

void show_kinds(const struct screen *screen, const struct changes *changes)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(map_free) struct map by_kind = { 0 };
	struct {
		VEC(struct changes *);
	} kinds = { 0 };

	vec_each (change, changes) {
		struct str kind =
			str_of(arena_printf(&arena, "%d %d %s", standing_of(change), change->kind,
					    change->says ? change->says : ""));
		struct changes *alike = map_get(&by_kind, kind);

		if (!alike) {
			alike = arena_new(&arena, struct changes);
			map_put(&by_kind, kind, alike);
			vec_push(&arena, &kinds, alike);
		}
		vec_push(&arena, alike, *change);
	}
	vec_each (alike, &kinds) {
		if ((*alike)->len > ALIKE_NAMED && (*alike)->at->says)
			show_alike(screen, *alike);
		else
			show_list(screen, *alike, 0);
	}
}
