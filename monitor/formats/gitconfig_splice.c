/*
 * Editing one key of a git config, which is all its values in order.
 *
 * Values that the two sides share at either end stay. The rest are replaced, removed or
 * added one at a time, and the text is listed again after each. A "block" is one
 * section header and the settings under it.
 */
#include "formats/bytes.h"
#include "formats/gitconfig.h"
#include "formats/splice.h"

/* How many of a setting's neighbours in the donor are tried as a place to put it. */
enum {
	NEIGHBOURS = 64
};

struct side {
	struct str text;
	struct git_settings all;
	struct {
		VEC(const struct git_setting *);
	} values; /* Of the key. */
};

static int list_side(struct side *side, struct splice *splice, struct str text, struct arena *arena)
{
	*side = (struct side){ .text = text };
	int status = gitconfig_list(&side->all, text, arena, splice->err);

	vec_each (setting, &side->all)
		if (streq(setting->key, splice->steps.at[0].data))
			vec_push(arena, &side->values, setting);
	return status;
}

static bool same_value(const struct git_setting *a, const struct git_setting *b)
{
	return a->value && b->value ? streq(a->value, b->value) : a->value == b->value;
}

static struct str header_of(const struct side *side, const struct git_setting *setting)
{
	return str_slice(side->text, setting->header_start, setting->header_end);
}

static size_t next_line(struct str text, size_t at)
{
	at = str_find(text, at, "\n");
	return at + (at < text.len);
}

/* The start of the blank lines that come right before the line of an offset. */
static size_t blank_lines_before(struct str text, size_t at)
{
	size_t end = str_skip_back(text, at, SPACES);

	return end == bom_length(text) ? end : next_line(text, end);
}

static bool block_is_empty(struct str text, size_t header_end)
{
	size_t at = str_skip(text, header_end, SPACES);

	return at == text.len || text.data[at] == '[';
}

/* Returns the end of a header like this one that has nothing under it, or 0. */
static size_t find_empty_block(struct str text, struct str header)
{
	const char *found;

	for (size_t at = 0; header.len && (found = memmem(text.data + at, text.len - at,
							  header.data, header.len));) {
		at = (size_t)(found - text.data) + header.len;
		if (line_begins(text, at - header.len) && block_is_empty(text, at))
			return at;
	}
	return 0;
}

static void remove_empty_block(struct splice *splice, const struct git_setting *setting)
{
	struct str text = buf_str(&splice->text), donor = splice->donor;
	size_t start = setting->header_start, end = setting->header_end;

	if (!end || !block_is_empty(text, end) ||
	    find_empty_block(donor, str_slice(text, start, end)))
		return;
	if (line_begins(text, start) && str_at(text, str_skip(text, end, " \t\r")) != '[') {
		end = next_line(text, end);
		/* The blank lines before it go too, unless they ended the donor. */
		if (end == text.len && blank_lines_before(donor, donor.len) < donor.len)
			start = line_start(text, start);
		else
			start = blank_lines_before(text, start);
	}
	splice_cut(splice, start, end);
}

static void remove_value(struct splice *splice, const struct git_setting *setting)
{
	struct str text = buf_str(&splice->text);

	splice_cut(splice, str_skip_back(text, setting->start, BLANKS),
		   line_begins(text, setting->start) ? next_line(text, setting->end)
						     : setting->end);
	remove_empty_block(splice, setting);
}

static void add_setting(struct buf *out, struct splice *splice, const struct git_setting *setting)
{
	struct str rest = str_slice(splice->donor, setting->start, setting->end);

	for (size_t end; (end = str_find(rest, 0, "\n")) < rest.len;
	     rest = str_from(rest, end + 1)) {
		buf_add(out, rest.data, end - (str_at(rest, end - 1) == '\r'));
		buf_adds(out, splice_newline(splice));
	}
	buf_add(out, rest.data, rest.len);
}

static void replace_value(struct splice *splice, const struct git_setting *old,
			  const struct git_setting *wanted)
{
	scoped(buf_free) struct buf added = { 0 };

	add_setting(&added, splice, wanted);
	buf_replace(&splice->text, old->start, old->end, buf_str(&added));
}

/* Where a new setting goes, and what comes before it there. */
struct place {
	size_t at;
	struct str indent;
	bool needs_header;
};

static struct place after(const struct side *side, const struct git_setting *setting)
{
	return (struct place){ .at = next_line(side->text, setting->end),
			       .indent = line_indent(side->text, setting->start) };
}

static struct place before(const struct side *side, const struct git_setting *setting)
{
	bool alone = line_begins(side->text, setting->start);

	return (struct place){ .at = alone ? line_start(side->text, setting->start)
					   : setting->start,
			       .indent = line_indent(side->text, setting->start) };
}

/* Returns the setting that stands for one of the donor's, or NULL. */
static const struct git_setting *find_twin(const struct side *side, const struct git_setting *model)
{
	const struct git_setting *twin = NULL;

	vec_each (setting, &side->all)
		if (streq(setting->key, model->key) && (!twin || !same_value(twin, model)))
			twin = setting;
	return twin;
}

static struct place place_block(const struct side *side, const struct side *donor,
				const struct git_setting *wanted)
{
	size_t empty = find_empty_block(side->text, header_of(donor, wanted));
	struct place place = {
		.at = empty ? next_line(side->text, empty) : side->text.len,
		.indent = line_indent(donor->text, wanted->start),
		.needs_header = !empty,
	};
	const struct git_setting *end = donor->all.at + donor->all.len;

	/* It goes before the block that follows it in the donor. */
	for (const struct git_setting *next = wanted + 1;
	     !empty && next < end && next - wanted <= NEIGHBOURS; next++) {
		const struct git_setting *twin = find_twin(side, next);

		if (twin && twin->header_end && line_begins(side->text, twin->header_start)) {
			place.at = blank_lines_before(side->text, twin->header_start);
			break;
		}
	}
	return place;
}

/* Beside the nearest setting of its block that the text has too: after one, or else before. */
static struct place place_as_in_donor(const struct side *side, const struct side *donor,
				      const struct git_setting *wanted)
{
	ptrdiff_t index = wanted - donor->all.at;

	for (ptrdiff_t way = -1; way <= 1; way += 2) {
		for (ptrdiff_t distance = 1; distance <= NEIGHBOURS; distance++) {
			size_t i = (size_t)(index + way * distance);

			if (i >= donor->all.len ||
			    donor->all.at[i].header_end != wanted->header_end)
				break;
			const struct git_setting *twin = find_twin(side, &donor->all.at[i]);

			if (twin)
				return way < 0 ? after(side, twin) : before(side, twin);
		}
	}
	return place_block(side, donor, wanted);
}

/* Adds the donor's value of this index, which the text is to have at the same index. */
static void add_value(struct splice *splice, const struct side *side, const struct side *donor,
		      size_t index)
{
	scoped(buf_free) struct buf added = { 0 };
	const struct git_setting *wanted = donor->values.at[index];
	struct place place = place_as_in_donor(side, donor, wanted);
	const char *newline = splice_newline(splice);

	if (index > 0 && place.at < side->values.at[index - 1]->end)
		place = after(side, side->values.at[index - 1]);
	else if (index < side->values.len && place.at > side->values.at[index]->start)
		place = before(side, side->values.at[index]);
	if (!line_begins(side->text, place.at))
		buf_adds(&added, newline);
	if (place.needs_header) {
		struct str header = header_of(donor, wanted);
		size_t start = line_start(donor->text, wanted->header_start);

		if (blank_lines_before(donor->text, start) < start && place.at > 0 &&
		    blank_lines_before(side->text, place.at) == place.at)
			buf_adds(&added, newline);
		buf_add(&added, header.data, header.len);
		if (line_begins(donor->text, wanted->start))
			buf_adds(&added, newline);
		else
			place.indent = str_slice(donor->text, wanted->header_end,
						 str_skip(donor->text, wanted->header_end, BLANKS));
	}
	buf_add(&added, place.indent.data, place.indent.len);
	add_setting(&added, splice, wanted);
	buf_adds(&added, newline);
	splice_insert(splice, place.at, buf_str(&added));
}

/* Makes one edit. Returns false if none is needed. */
static bool edit_once(struct splice *splice, const struct side *side, const struct side *donor)
{
	size_t have = side->values.len, want = donor->values.len, head = 0;

	while (head < have && head < want &&
	       same_value(side->values.at[head], donor->values.at[head]))
		head++;
	while (have > head && want > head &&
	       same_value(side->values.at[have - 1], donor->values.at[want - 1])) {
		have--;
		want--;
	}
	if (have > head && want > head)
		replace_value(splice, side->values.at[head], donor->values.at[head]);
	else if (have > head)
		remove_value(splice, side->values.at[head]);
	else if (want > head)
		add_value(splice, side, donor, head);
	return have > head || want > head;
}

int gitconfig_splice(struct splice *splice)
{
	struct side side, donor;
	int status = list_side(&donor, splice, splice->donor, splice->arena);

	for (size_t edits = 0, listed = 0; status == 0; edits++) {
		scoped(arena_free) struct arena arena = { 0 };

		status = list_side(&side, splice, buf_str(&splice->text), &arena);
		if (status < 0 || !edit_once(splice, &side, &donor))
			break;
		listed += side.text.len;
		if (edits == SPLICE_MAX_EDITS || listed > FORMAT_MAX_BYTES)
			return splice_too_many(splice);
	}
	return status;
}
