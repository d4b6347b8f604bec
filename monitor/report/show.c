/*
 * show.c: changes as lines, lists and overviews.
 *
 * A repository may have thousands of entries, and a person reads about a screen. So alike changes
 * are gathered on one line, and an overview widens what counts as alike until its lines fit.
 */
#include "report/show.h"

#include "base/map.h"
#include "base/text.h"
#include "formats/node.h"

#include <sys/param.h>

enum {
	ALIKE_NAMED = 3,  /* For each kind of change. */
	VALUE_SHOWN = 60, /* Bytes. */
	SECTIONS_NAMED = 4,
	ROOM_TO_HOLD = 3, /* How many times as many lines what is to be held gets. */
};

/* The word that a pending change is listed under. */
enum tag {
	TAG_HELD,
	TAG_NOT_HELD,
	TAG_GATED,
	TAG_FLAGGED,
	TAG_INCOMING,
};

static const char *const tag_names[] = { "held", "not held", "gated", "flagged", "incoming" };

static enum tag tag_of(const struct change *change)
{
	if (change->state == CHANGE_INCOMING)
		return TAG_INCOMING;
	if (change_is_held(change))
		return TAG_HELD;
	if (change->action == ACTION_HOLD)
		return TAG_NOT_HELD;
	return change->action == ACTION_GATE ? TAG_GATED : TAG_FLAGGED;
}

const char *changes_tally(const struct changes *changes, struct arena *arena)
{
	size_t counts[countof(tag_names)] = { 0 };
	const char *tally = "";

	vec_each (change, changes)
		counts[tag_of(change)]++;
	for (size_t i = 0; i < countof(counts); i++)
		if (counts[i])
			tally = arena_printf(arena, "%s%s%zu %s", tally, *tally ? ", " : "",
					     counts[i], tag_names[i]);
	return tally;
}

enum style action_style(enum action action)
{
	if (action == ACTION_HOLD)
		return STYLE_RED;
	return action == ACTION_GATE ? STYLE_YELLOW : STYLE_CYAN;
}

void show_tag(struct pen *pen, const struct change *change)
{
	const char *name = change_state_name(change->state);
	enum style style = change_is_approved(change) ? STYLE_GREEN : STYLE_FAINT;
	char word[16];

	if (change_is_pending(change)) {
		name = tag_names[tag_of(change)];
		style = action_style(change->action);
	}
	snprintf(word, sizeof(word), "%-8s", name);
	pen_word(pen, "", change_short_id(&change->id).text);
	pen_style(pen, style);
	pen_word(pen, "  ", word);
}

void show_name(struct pen *pen, const char *path, const char *key)
{
	scoped(arena_free) struct arena arena = { 0 };

	pen_style(pen, STYLE_BOLD);
	pen_word(pen, " ", *path ? path : ".");
	pen_style(pen, STYLE_PLAIN);
	if (key && *key)
		pen_word(pen, " ", key_text(key, &arena));
}

const char *change_name(const struct change *change, struct arena *arena)
{
	if (!*change->key)
		return change->path;
	return arena_printf(arena, "%s %s", change->path, key_text(change->key, arena));
}

const char *chain_text(const char *chain, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };

	for (const char *key; (key = strstr(chain, " (/"));) {
		const char *end = strstr(key, ") -> ");

		if (!end)
			end = strrchr(key, ')');
		if (!end)
			break;
		key += strlen(" (");
		buf_add(&text, chain, (size_t)(key - chain));
		buf_adds(&text, key_text(arena_copy(arena, key, (size_t)(end - key)), arena));
		chain = end;
	}
	return arena_printf(arena, "%s%s", buf_str(&text).data, chain);
}

/* Ends a line with a remark. */
static void end_with(struct pen *pen, const char *remark)
{
	pen_style(pen, STYLE_FAINT);
	pen_prose(pen, " ", remark);
	pen_end(pen);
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
	end_with(&pen, rest);
}

void show_list(const struct screen *screen, const struct changes *changes, size_t limit)
{
	size_t count = limit ? MIN(limit, changes->len) : changes->len;

	for (size_t i = 0; i < count; i++)
		show_line(screen, &changes->at[i]);
	if (count < changes->len)
		screen_say(screen, "  and %zu more", changes->len - count);
}

/* What the changes on one line have in common. */
enum likeness {
	SAME_KIND, /* For show_kinds. The rest are for an overview, from most to least. */
	SAME_ENTRY,
	SAME_SENTENCE,
	SAME_RULE,
};

struct shared_line {
	struct changes changes; /* The first stands for the others. */
	size_t files;
	bool mixed; /* They run in different ways. */
};

struct shared_lines {
	VEC(struct shared_line *);
};

static size_t depth_of(const char *path)
{
	size_t depth = 0;

	for (; *path; path++)
		depth += *path == '/';
	return depth;
}

/* What lies at the top is what the person's tools meet first; fixtures and examples lie deep. */
static int by_place(const void *a, const void *b)
{
	const struct change *left = a, *right = b;
	size_t mine = depth_of(left->path), theirs = depth_of(right->path);

	if (mine != theirs)
		return mine < theirs ? -1 : 1;
	int order = strcmp(left->path, right->path);

	return order ? order : strcmp(left->key, right->key);
}

static const char *sentence_of(const struct change *change)
{
	return change->says ? change->says : "needs review";
}

static const char *label_of(const struct change *change, enum likeness likeness,
			    struct arena *arena)
{
	if (likeness == SAME_KIND)
		return arena_printf(arena, "%d %d %s", tag_of(change), change->kind,
				    sentence_of(change));
	if (likeness == SAME_ENTRY)
		return arena_strdup(arena, digest_hex(&change->id).text);
	const char *rule = change->rule ? change->rule : "";

	if (change->chain)
		return arena_printf(arena, "%d called", change_is_held(change));
	return arena_printf(arena, "%d %s %s", change_is_held(change), rule,
			    likeness == SAME_SENTENCE ? sentence_of(change) : "");
}

static struct shared_lines gather(const struct changes *changes, enum likeness likeness,
				  struct arena *arena)
{
	scoped(map_free) struct map by_label = { 0 };
	struct shared_lines lines = { 0 };

	vec_each (change, changes) {
		struct str label = str_of(label_of(change, likeness, arena));
		struct shared_line *line = map_get(&by_label, label);

		if (!line) {
			line = arena_new(arena, struct shared_line);
			map_put(&by_label, label, line);
			vec_push(arena, &lines, line);
		}
		struct changes *alike = &line->changes;

		if (!alike->len || !streq(alike->at[alike->len - 1].path, change->path))
			line->files++;
		vec_push(arena, alike, *change);
		if (!streq(sentence_of(change), sentence_of(alike->at)))
			line->mixed = true;
	}
	return lines;
}

static void show_alike(const struct screen *screen, const struct changes *alike)
{
	const struct change *first = alike->at;
	scoped(drop_mem) char *count = xasprintf("%zu %s:", alike->len, tag_names[tag_of(first)]);
	scoped(drop_mem) char *rest =
		xasprintf("and %zu more (%s; each %s)", alike->len - ALIKE_NAMED,
			  change_kind_name(first->kind), first->says);
	struct pen pen = pen_begin(screen, action_style(first->action), "  ", "      ");

	pen_word(&pen, "", count);
	for (size_t i = 0; i < ALIKE_NAMED; i++) {
		show_name(&pen, first[i].path, first[i].key);
		pen_code(&pen, str_of(i + 1 < ALIKE_NAMED ? "," : ""));
	}
	end_with(&pen, rest);
}

void show_kinds(const struct screen *screen, const struct changes *changes)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct shared_lines lines = gather(changes, SAME_KIND, &arena);

	vec_each (line, &lines) {
		const struct changes *alike = &(*line)->changes;

		if (alike->len > ALIKE_NAMED && alike->at->says)
			show_alike(screen, alike);
		else
			show_list(screen, alike, 0);
	}
}

struct section {
	struct str name;
	size_t count;
};

static int by_count(const void *a, const void *b)
{
	const struct section *left = *(struct section *const *)a;
	const struct section *right = *(struct section *const *)b;

	if (left->count != right->count)
		return left->count < right->count ? 1 : -1;
	return strcmp(left->name.data, right->name.data);
}

/* Counts keys by their first step, as in "90 in scripts, 4 in bin". */
static const char *sections_of(const struct changes *changes, struct arena *arena)
{
	scoped(map_free) struct map by_name = { 0 };
	struct {
		VEC(struct section *);
	} sections = { 0 };
	const char *text = "";

	vec_each (change, changes) {
		if (!*change->key)
			continue;
		struct str name = { change->key, 1 + strcspn(change->key + 1, "/.") };
		struct section *section = map_get(&by_name, name);

		if (!section) {
			section = arena_new(arena, struct section);
			section->name = str_copy(arena, name);
			map_put(&by_name, name, section);
			vec_push(arena, &sections, section);
		}
		section->count++;
	}
	if (!sections.len)
		return "run in several ways";
	qsort(sections.at, sections.len, sizeof(struct section *), by_count);
	for (size_t i = 0; i < sections.len && i < SECTIONS_NAMED; i++)
		text = arena_printf(arena, "%s%s%zu in %s", text, i ? ", " : "",
				    sections.at[i]->count,
				    key_text(sections.at[i]->name.data, arena));
	return arena_printf(arena, "%s%s", text, sections.len > SECTIONS_NAMED ? ", ..." : "");
}

static const char *remark_on(const struct shared_line *line, struct arena *arena)
{
	const struct change *first = line->changes.at;
	const char *held = change_is_held(first) ? "held; " : "", *says = sentence_of(first);
	size_t more = line->changes.len - 1;

	if (line->mixed && line->files > 1)
		return arena_printf(arena, "and %zu more file%s (%s%s)", line->files - 1,
				    plural(line->files - 1), held,
				    sections_of(&line->changes, arena));
	if (line->mixed)
		return arena_printf(arena, "(%s%s)", held, sections_of(&line->changes, arena));
	if (!more)
		return arena_printf(arena, "(%s%s)", held, says);
	if (line->files == 1)
		return arena_printf(arena, "(%s%s) and %zu more there", held, says, more);
	return arena_printf(arena, "(%s%s) and %zu more like it", held, says, more);
}

static void show_one(const struct screen *screen, const struct shared_line *line,
		     struct arena *arena)
{
	const struct change *first = line->changes.at;
	const char *value = first->action == ACTION_HOLD && !line->mixed ? first->after : NULL;
	struct pen pen = pen_begin(screen, STYLE_PLAIN, " ", "      ");

	show_name(&pen, first->path, line->mixed ? NULL : first->key);
	if (value && !strchr(value, '\n')) {
		pen_word(&pen, " ", "=");
		pen_prose(&pen, " ", text_shorten(arena, value, VALUE_SHOWN));
	}
	end_with(&pen, remark_on(line, arena));
}

static void show_part(const struct screen *screen, const struct changes *changes, size_t limit,
		      struct arena *arena)
{
	struct shared_lines lines = { 0 };
	size_t left = changes->len;

	if (!changes->len)
		return;
	if (!limit)
		limit = SIZE_MAX;
	qsort(changes->at, changes->len, sizeof(*changes->at), by_place);
	for (enum likeness likeness = SAME_ENTRY; likeness <= SAME_RULE; likeness++) {
		lines = gather(changes, likeness, arena);
		if (lines.len <= limit)
			break;
	}
	for (size_t i = 0; i < MIN(lines.len, limit); i++) {
		show_one(screen, lines.at[i], arena);
		left -= lines.at[i]->changes.len;
	}
	if (left)
		screen_say(screen, "  and %zu more of other kinds", left);
}

static void show_title(const struct screen *screen, enum trigger trigger, size_t count)
{
	static const char *const titles[] = {
		[TRIGGER_AMBIENT] = "Runs unasked: on open, cd, git status or an agent's start",
		[TRIGGER_ROUTINE] = "Runs when you commit, install or save",
		[TRIGGER_EXPLICIT] = "Runs when you build or test",
		[TRIGGER_REMOTE] = "Acts elsewhere, such as in CI",
		[TRIGGER_INSTRUCTS] = "Instructs an agent",
	};
	scoped(drop_mem) char *title = xasprintf("%s (%zu)", titles[trigger], count);
	struct pen pen = pen_begin(screen, action_style(trigger_action(trigger)), "", "    ");

	pen_prose(&pen, "", title);
	pen_end(&pen);
}

void show_overview(const struct screen *screen, const struct changes *changes, size_t limit)
{
	for (int trigger = TRIGGER_AMBIENT; trigger >= TRIGGER_INSTRUCTS; trigger--) {
		scoped(arena_free) struct arena arena = { 0 };
		struct changes to_hold = { 0 }, others = { 0 };

		vec_each (change, changes) {
			struct changes *part = change->action == ACTION_HOLD ? &to_hold : &others;

			if (change->trigger == (enum trigger)trigger)
				vec_push(&arena, part, *change);
		}
		if (to_hold.len || others.len)
			show_title(screen, trigger, to_hold.len + others.len);
		show_part(screen, &to_hold, ROOM_TO_HOLD * limit, &arena);
		show_part(screen, &others, limit, &arena);
	}
}
