/* All of a repository's automation on about one screen, however much there is. */
#include "report/show.h"

#include "base/map.h"
#include "base/text.h"

enum {
	VALUE_SHOWN = 60, /* Bytes. */
	SECTIONS_NAMED = 4,
	ROOM_TO_HOLD = 3, /* How many times as many lines what is to be held gets. */
};

/* What the changes on one line have in common, from most to least. */
enum likeness {
	SAME_ENTRY,
	SAME_SENTENCE,
	SAME_RULE,
};

struct overview_line {
	struct changes changes; /* The first stands for the others. */
	size_t files;
	bool mixed; /* They run in different ways. */
};

struct overview_lines {
	VEC(struct overview_line *);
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
	int order = mine != theirs ? (mine > theirs) - (mine < theirs)
				   : strcmp(left->path, right->path);

	return order ? order : strcmp(left->key, right->key);
}

static const char *sentence_of(const struct change *change)
{
	return change->says ? change->says : "needs review";
}

static const char *label_of(const struct change *change, enum likeness likeness,
			    struct arena *arena)
{
	if (likeness == SAME_ENTRY)
		return arena_strdup(arena, digest_hex(&change->id).text);
	const char *rule = change->rule ? change->rule : "";

	if (change->chain)
		return arena_printf(arena, "%d called", change_is_held(change));
	return arena_printf(arena, "%d %s %s", change_is_held(change), rule,
			    likeness == SAME_SENTENCE ? sentence_of(change) : "");
}

static struct overview_lines gather(const struct changes *changes, enum likeness likeness,
				    struct arena *arena)
{
	scoped(map_free) struct map by_label = { 0 };
	struct overview_lines lines = { 0 };

	vec_each (change, changes) {
		struct str label = str_of(label_of(change, likeness, arena));
		struct overview_line *line = map_get(&by_label, label);

		if (!line) {
			line = arena_new(arena, struct overview_line);
			map_put(&by_label, label, line);
			vec_push(arena, &lines, line);
		}
		struct changes *alike = &line->changes;

		line->files += !alike->len || !streq(alike->at[alike->len - 1].path, change->path);
		vec_push(arena, alike, *change);
		line->mixed |= !streq(sentence_of(change), sentence_of(alike->at));
	}
	return lines;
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

/* Counts keys by their first step, as in "90 in /scripts, 4 in /bin". */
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
				    sections.at[i]->count, sections.at[i]->name.data);
	return arena_printf(arena, "%s%s", text, sections.len > SECTIONS_NAMED ? ", ..." : "");
}

static const char *remark_on(const struct overview_line *line, struct arena *arena)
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

static void show_one(const struct screen *screen, const struct overview_line *line,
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
	pen_style(&pen, STYLE_FAINT);
	pen_prose(&pen, " ", remark_on(line, arena));
	pen_end(&pen);
}

static void show_part(const struct screen *screen, const struct changes *changes, size_t limit,
		      struct arena *arena)
{
	struct overview_lines lines = { 0 };
	size_t left = changes->len;

	if (!changes->len)
		return;
	qsort(changes->at, changes->len, sizeof(*changes->at), by_place);
	for (enum likeness likeness = SAME_ENTRY; likeness <= SAME_RULE; likeness++) {
		lines = gather(changes, likeness, arena);
		if (!limit || lines.len <= limit)
			break;
	}
	for (size_t i = 0; i < lines.len && (!limit || i < limit); i++) {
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
