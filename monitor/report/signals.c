/*
 * signals.c: searching what a change adds.
 *
 * A line is new if the earlier version has it nowhere, so moving a line marks nothing. The new
 * lines are joined and searched as one text, which lets a signal follow a continued line or count
 * empty ones.
 */
#include "report/signals.h"

#include "base/map.h"
#include "base/text.h"
#include "report/packages.h"
#include "report/show.h"
#include "store/content.h"

#include <ctype.h>
#include <sys/param.h>

enum {
	LARGEST_VERSION = 4 << 20,
	MOST_SEARCHED = 256 << 10, /* Bytes of new lines. */
	MOST_SEARCHED_TOGETHER = 4 << 20,
	MARKS_PER_SIGNAL = 3,
	QUOTE_BYTES = 110,
	QUOTE_LEAD = 30, /* Of those, before the match. */
};

/* What has not been searched must not look like what has no signal. */
static const struct signal unsearched = {
	.id = "unsearched", .says = "is past the limit of what is searched for signals"
};

static const struct signal edited = { .id = "edited",
				      .says = "has a file that was edited after installing" };

struct new_line {
	size_t start; /* In the joined text. */
	unsigned number;
};

struct search {
	struct str before;
	struct str text; /* The new lines, each with a newline. */
	struct {
		VEC(struct new_line);
	} lines;
	struct marks marks;
	struct arena *arena;
};

static struct str take_line(struct str *rest)
{
	const char *end = memchr(rest->data, '\n', rest->len);
	struct str line = { rest->data, end ? (size_t)(end - rest->data) : rest->len };
	size_t taken = line.len + (end != NULL);

	*rest = (struct str){ rest->data + taken, rest->len - taken };
	return line;
}

static bool is_empty(struct str line)
{
	for (size_t i = 0; i < line.len; i++)
		if (!isspace((unsigned char)line.data[i]))
			return false;
	return true;
}

/* Returns false if there are more than can be searched. */
static bool join_new_lines(struct buf *out, struct search *search, struct str after,
			   struct arena *scratch)
{
	scoped(map_free) struct map old = { 0 };
	size_t kept = 0; /* How many lines lead up to the last that is not empty. */

	for (struct str rest = search->before; rest.len;)
		map_put(&old, take_line(&rest), search);
	for (unsigned number = 1; after.len; number++) {
		struct str line = take_line(&after);

		if (!is_empty(line) && map_get(&old, line)) {
			/* Empty lines that lead to an old line hide nothing new. */
			if (kept < search->lines.len)
				buf_resize(out, search->lines.at[kept].start);
			search->lines.len = kept;
			continue;
		}
		vec_push(scratch, &search->lines, (struct new_line){ out->len, number });
		if (!is_empty(line))
			kept = search->lines.len;
		buf_add(out, line.data, MIN(line.len, MOST_SEARCHED));
		buf_addc(out, '\n');
		if (out->len > MOST_SEARCHED)
			return false;
	}
	return true;
}

static const char *quote(struct str line, const char *match, struct arena *arena)
{
	scoped(buf_free) struct buf folded = { 0 };
	const char *start = MAX(match, line.data), *end = line.data + line.len;

	while (start > line.data && isblank((unsigned char)start[-1]))
		start--;
	start -= MIN(start - line.data, QUOTE_LEAD);
	while (start > line.data && (*start & 0xc0) == 0x80)
		start--;
	text_fold_blanks(&folded, (struct str){ start, (size_t)(end - start) });
	const char *text = buf_str(&folded).data;

	return arena_printf(arena, "%s%s", start > line.data ? "..." : "",
			    text_shorten(arena, text + strspn(text, " \t"), QUOTE_BYTES));
}

/* Whether the name is in no earlier line. seen has those that have been asked about. */
static bool is_first_use(const struct search *search, struct map *seen, struct str name)
{
	if (map_get(seen, name))
		return false;
	map_put(seen, name, seen);
	return !memmem(search->before.data, MIN(search->before.len, MOST_SEARCHED), name.data,
		       name.len);
}

static void find_signal(struct search *search, const struct signal *signal)
{
	scoped(map_free) struct map seen = { 0 };
	struct str groups[PATTERN_GROUPS];
	size_t offset = 0, at = 0, count = 0;

	while (count < MARKS_PER_SIGNAL &&
	       pattern_find_short(signal->finds, search->text, &offset, groups)) {
		/* A match of several lines is marked at the last. */
		while (at + 1 < search->lines.len && search->lines.at[at + 1].start < offset)
			at++;
		size_t start = search->lines.at[at].start;
		struct str rest = { search->text.data + start, search->text.len - start };
		struct str line = take_line(&rest);

		if (signal->unless && pattern_matches(signal->unless, line, NULL)) {
			offset = start + line.len + 1;
			continue;
		}
		if (signal->only_new &&
		    !is_first_use(search, &seen, groups[groups[1].data != NULL]))
			continue;
		vec_push(search->arena, &search->marks,
			 (struct mark){ signal, search->lines.at[at].number,
					quote(line, groups[0].data, search->arena) });
		offset = start + line.len + 1;
		count++;
	}
}

struct marks marks_in_text(const struct policy *policy, struct str before, struct str after,
			   size_t *searched, struct arena *arena)
{
	scoped(arena_free) struct arena scratch = { 0 };
	scoped(buf_free) struct buf text = { 0 };
	struct search search = { .before = before, .arena = arena };
	bool spent = searched && *searched > MOST_SEARCHED_TOGETHER;
	bool whole = !spent && MAX(before.len, after.len) <= LARGEST_VERSION &&
		     join_new_lines(&text, &search, after, &scratch);

	search.text = buf_str(&text);
	if (searched)
		*searched += text.len;
	vec_each (signal, &policy->signals)
		if (search.lines.len)
			find_signal(&search, signal);
	if (!whole)
		vec_push(arena, &search.marks, (struct mark){ &unsearched, 0, "" });
	return search.marks;
}

struct marks marks_in_change(const struct policy *policy, const struct change *change,
			     struct str before, struct str after, size_t *searched,
			     struct arena *arena)
{
	if (change->tree || change->kind == CHANGE_DELETED)
		return (struct marks){ 0 };
	if (!change->after)
		return marks_in_text(policy, before, after, searched, arena);
	/* A key's own name can be an address. Those above it are other entries' to tell of. */
	const char *key =
		*change->key == '/' ? key_text(strrchr(change->key, '/'), arena) : change->key;
	const char *was = change->before ? arena_printf(arena, "%s\n%s", change->before, key) : "";
	struct marks marks = marks_in_text(
		policy, str_of(was), str_of(arena_printf(arena, "%s\n%s", change->after, key)),
		searched, arena);

	vec_each (mark, &marks)
		mark->line = change->line;
	return marks;
}

struct marks marks_of(struct workspace *workspace, const struct change *change, size_t *searched,
		      struct arena *arena)
{
	scoped(arena_free) struct arena scratch = { 0 };
	struct image before = { .bytes = str_of("") }, after = before;

	if (!change->after) {
		content_get(&before, workspace_ledger(workspace), &change->baseline, &scratch);
		content_get(&after, workspace_ledger(workspace), &change->content, &scratch);
	}
	if (change->tree) {
		struct sealed_files files =
			tree_edited(workspace, change, before.bytes, after.bytes, &scratch);
		struct marks marks = { 0 };

		for (size_t i = 0; i < MIN(files.len, MARKS_PER_SIGNAL); i++)
			vec_push(
				arena, &marks,
				(struct mark){ &edited, 0, arena_strdup(arena, files.at[i].path) });
		return marks;
	}
	return marks_in_change(workspace_policy(workspace), change,
			       before.bytes.len ? before.bytes : str_of(""), after.bytes, searched,
			       arena);
}

struct changes changes_marked(struct workspace *workspace, const struct changes *changes,
			      struct arena *arena)
{
	struct changes marked = { 0 };
	size_t searched = 0;

	vec_each (change, changes) {
		scoped(arena_free) struct arena scratch = { 0 };

		if (marks_of(workspace, change, &searched, &scratch).len)
			vec_push(arena, &marked, *change);
	}
	return marked;
}

enum action change_rank(const struct change *change)
{
	return change_is_held(change) ? ACTION_HOLD : change->action;
}

struct changes changes_marked_first(const struct changes *changes, const struct changes *marked,
				    struct arena *arena)
{
	struct changes plain = group_without(changes, marked, arena), ordered = { 0 };
	const struct changes parts[] = { group_without(changes, &plain, arena), plain };

	for (int action = ACTION_HOLD; action >= ACTION_NONE; action--)
		for (size_t i = 0; i < countof(parts); i++)
			vec_each (change, &parts[i])
				if (change_rank(change) == (enum action)action)
					vec_push(arena, &ordered, *change);
	return ordered;
}

static void end_with_mark(struct pen *pen, const struct mark *mark)
{
	scoped(drop_mem) char *place =
		mark->line ? xasprintf("line %u", mark->line) : xstrdup("it");
	scoped(drop_mem) char *says =
		xasprintf("%s %s%s", place, mark->signal->says, *mark->text ? ":" : "");

	pen_style(pen, STYLE_YELLOW);
	pen_prose(pen, " ", says);
	pen_style(pen, STYLE_PLAIN);
	pen_prose(pen, " ", mark->text);
	pen_end(pen);
}

void show_marks(const struct screen *screen, const struct marks *marks)
{
	vec_each (mark, marks) {
		struct pen pen = pen_begin(screen, STYLE_YELLOW, "  Look:", "      ");

		end_with_mark(&pen, mark);
	}
}

void show_marked(const struct screen *screen, struct workspace *workspace,
		 const struct changes *changes, size_t limit)
{
	size_t count = 0, searched = 0;

	vec_each (change, changes) {
		scoped(arena_free) struct arena arena = { 0 };
		struct marks marks = marks_of(workspace, change, &searched, &arena);

		if (!marks.len || ++count > limit)
			continue;
		if (count == 1)
			screen_say(screen, "Worth a look:");
		struct pen pen = pen_begin(screen, STYLE_PLAIN, " ", "      ");

		show_name(&pen, change->path, change->key);
		end_with_mark(&pen, marks.at);
	}
	if (count > limit)
		screen_say(screen, "  and %zu more", count - limit);
}

void json_marks(struct json *json, const struct marks *marks)
{
	json_open(json, "signals", '[');
	vec_each (mark, marks) {
		json_open(json, NULL, '{');
		json_string(json, "id", mark->signal->id);
		json_string(json, "says", mark->signal->says);
		json_number(json, "line", mark->line);
		json_string(json, "text", mark->text);
		json_close(json, '}');
	}
	json_close(json, ']');
}
