#include "quarantine/combine.h"

#include "base/map.h"
#include "formats/bytes.h"
#include "formats/format.h"
#include "git/lines.h"

/* How often a line is in each of the three versions. */
struct line_counts {
	long base, earlier, later;
};

static struct line_counts *counts_of(struct map *lines, struct str line, struct arena *arena)
{
	struct line_counts *counts = map_get(lines, line);

	if (!counts) {
		counts = arena_new(arena, struct line_counts);
		map_put(lines, line, counts);
	}
	return counts;
}

/* Whether later adds and removes each line that earlier does. */
static bool has_change_already(struct str base, struct str earlier, struct str later)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(map_free) struct map lines = { 0 };
	bool changes = false;
	struct str line;

	while (str_take_line(&base, &line))
		counts_of(&lines, line, &arena)->base++;
	while (str_take_line(&earlier, &line))
		counts_of(&lines, line, &arena)->earlier++;
	while (str_take_line(&later, &line))
		counts_of(&lines, line, &arena)->later++;
	map_each (slot, &lines) {
		const struct line_counts *n = slot->value;

		if (n->earlier > n->base && n->later < n->earlier)
			return false;
		if (n->earlier < n->base && n->later > n->earlier)
			return false;
		changes |= n->earlier != n->base;
	}
	return changes;
}

/* A line up to where its value starts, as in "export A" or "repos". */
static struct str subject_of(struct str line)
{
	return str_slice(line, 0, str_find(line, 0, "=:"));
}

/* Whether later, which was written where there was no file, begins as earlier does. */
static bool begins_alike(struct str earlier, struct str later)
{
	struct str first, other;

	if (!str_take_line(&earlier, &first) || !str_take_line(&later, &other))
		return false;
	return str_eq(subject_of(first), subject_of(other));
}

/*
 * A writer may have read the file just before its last addition was held, and so brings that again.
 * Returns what follows those lines.
 */
static struct str without_overlap(struct str earlier, struct str appended)
{
	enum {
		MAX_OVERLAP = 1 << 16
	};
	size_t overlap = 0;

	for (size_t end = 1; end <= appended.len && end <= earlier.len && end <= MAX_OVERLAP;
	     end++) {
		size_t start = earlier.len - end;

		if (appended.data[end - 1] != '\n' || (start && earlier.data[start - 1] != '\n'))
			continue;
		if (str_eq(str_from(earlier, start), str_slice(appended, 0, end)))
			overlap = end;
	}
	return str_skip(appended, 0, SPACES) < overlap ? str_from(appended, overlap) : appended;
}

/* With its line ending. Empty at the end of the text. */
static struct str take_whole_line(struct str *rest)
{
	const char *end = memchr(rest->data, '\n', rest->len);
	struct str line = { rest->data, end ? (size_t)(end - rest->data) + 1 : rest->len };

	*rest = str_from(*rest, line.len);
	return line;
}

/*
 * Whether a version is best explained by lines that were edited where they stand, and more at the
 * end. Where blocks repeat, a diff is as likely to put such an addition before the last of them.
 */
static bool keeps_lines_in_place(struct str base, struct str version)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(map_free) struct map lines = { 0 };
	long explained = 0, least = 0;

	while (base.len || version.len) {
		struct str old = take_whole_line(&base), new = take_whole_line(&version);

		if (!new.len)
			return false;
		if (str_eq(old, new))
			continue;
		explained += old.len ? 2 : 1;
		counts_of(&lines, new, &arena)->later++;
		if (old.len)
			counts_of(&lines, old, &arena)->base++;
	}
	map_each (slot, &lines) {
		const struct line_counts *n = slot->value;

		least += labs(n->later - n->base);
	}
	return explained == least;
}

static bool merge_in_place(struct buf *out, struct str base, struct str earlier, struct str later)
{
	bool last_edited = false;

	while (base.len) {
		struct str old = take_whole_line(&base), first = take_whole_line(&earlier);
		struct str second = take_whole_line(&later);

		last_edited = !str_eq(old, second) && !str_eq(first, second);
		if (last_edited && !str_eq(old, first))
			return false;
		buf_add(out, last_edited ? second.data : first.data,
			last_edited ? second.len : first.len);
	}
	/* To rewrite the end may be to do away with what was added there. */
	if (last_edited && earlier.len)
		return false;
	if (!str_take(&later, earlier))
		later = without_overlap(earlier, later);
	buf_add(out, earlier.data, earlier.len);
	buf_add(out, later.data, later.len);
	return true;
}

static bool merge_edits(struct buf *out, struct str base, struct str earlier, struct str later)
{
	struct error ignored;

	if (keeps_lines_in_place(base, earlier) && keeps_lines_in_place(base, later))
		return merge_in_place(out, base, earlier, later);
	return lines_merge(out, base, earlier, later, &ignored) == 0;
}

static bool is_text(struct str bytes)
{
	return !memchr(bytes.data, '\0', bytes.len);
}

static enum combination combine_bytes(struct buf *out, struct str base, struct str earlier,
				      struct str later)
{
	struct str appended = later, beyond_earlier = later;

	if (str_eq(base, earlier) || str_eq(earlier, later) ||
	    (earlier.len > base.len && str_take(&beyond_earlier, earlier))) {
		buf_add(out, later.data, later.len);
		return COMBINED;
	}
	/* Nobody appends the first line of a script. */
	if (has_change_already(base, earlier, later) || (!base.len && str_starts(later, "#!"))) {
		buf_add(out, later.data, later.len);
		return COMBINED;
	}
	if (!str_take(&appended, base))
		return merge_edits(out, base, earlier, later) ? COMBINED : NOT_COMBINED;
	bool guessing = !base.len && appended.len;

	if (guessing && (begins_alike(earlier, later) || !is_text(earlier) || !is_text(later)))
		return NOT_COMBINED;
	appended = without_overlap(earlier, appended);
	buf_add(out, earlier.data, earlier.len);
	buf_add(out, appended.data, appended.len);
	return guessing ? COMBINED_BY_GUESS : COMBINED;
}

static bool is_same(const struct image *a, const struct image *b)
{
	return a->kind == b->kind && a->mode == b->mode && str_eq(a->bytes, b->bytes);
}

enum combination combine_versions(struct image *out, const struct image *base,
				  const struct image *earlier, const struct image *later,
				  struct arena *arena)
{
	scoped(buf_free) struct buf bytes = { 0 };

	*out = is_same(base, later) ? *earlier : *later;
	if (is_same(base, later) || is_same(base, earlier) || is_same(earlier, later))
		return COMBINED;
	if (base->kind > FILE_REGULAR || earlier->kind != FILE_REGULAR ||
	    later->kind != FILE_REGULAR)
		return NOT_COMBINED;
	enum combination result = combine_bytes(&bytes, base->bytes, earlier->bytes, later->bytes);

	if (bytes.len > FORMAT_MAX_BYTES)
		return NOT_COMBINED;
	/* Writing to a file leaves its mode, so only a change from the base's is the later
	 * writer's. */
	if (base->kind == FILE_ABSENT ? !(later->mode & 0111) : later->mode == base->mode)
		out->mode = earlier->mode;
	out->bytes = str_copy(arena, buf_str(&bytes));
	return result;
}
