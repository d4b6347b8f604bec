#include "report/place.h"

#include "base/path.h"
#include "git/lines.h"

/* The two versions of a file. Its changes come one after another, and share this. */
struct file_pair {
	const char *path;
	struct image before, after;
	struct {
		VEC(unsigned);
	} edits; /* Lines of the head that were added, or that follow removed ones. */
	struct {
		VEC(unsigned);
	} widths; /* Of each line of the head, in characters. */
	unsigned line;
	struct arena *arena;
};

static int load(struct image *out, const struct report *report, const char *tree, const char *path,
		struct error *err)
{
	scoped(buf_free) struct buf bytes = { 0 };
	struct version version;
	int status = tree_find(&version, report->range->repo, tree, path, err);

	*out = (struct image){ .bytes = str_of("") };
	if (status == 0)
		status = version_read(&bytes, report->range->repo, &version, err);
	if (status == 0 && version_is_file(&version))
		*out = (struct image){ version.kind, version.mode,
				       str_copy(report->arena, buf_str(&bytes)) };
	return status == -EFBIG ? 0 : status;
}

static void note_edit(void *context, char origin, struct str line)
{
	struct file_pair *pair = context;
	const char *start = origin == '@' ? memchr(line.data, '+', line.len) : NULL;

	if (start)
		pair->line = (unsigned)strtoul(start + 1, NULL, 10);
	if (origin == '+' || origin == '-')
		vec_push(pair->arena, &pair->edits, pair->line);
	pair->line += origin == '+' || origin == ' ';
}

static void measure_lines(struct file_pair *pair)
{
	struct str text = pair->after.bytes;
	unsigned width = 0;

	for (size_t i = 0; i < text.len; i++) {
		if (text.data[i] == '\n') {
			vec_push(pair->arena, &pair->widths, width);
			width = 0;
		} else if (text.data[i] != '\r' && (text.data[i] & 0xc0) != 0x80) {
			width++;
		}
	}
	if (width || !pair->widths.len)
		vec_push(pair->arena, &pair->widths, width);
}

static int load_pair(struct file_pair *pair, const struct report *report, const char *path,
		     struct error *err)
{
	*pair = (struct file_pair){ .path = path, .arena = report->arena };
	int status = load(&pair->before, report, report->range->base, path, err);

	if (status < 0 || (status = load(&pair->after, report, report->range->head, path, err)) < 0)
		return status;
	measure_lines(pair);
	return lines_diff(pair->before.bytes, pair->after.bytes, note_edit, pair, err);
}

/* A pull request shows a remark only on a line of its diff, which a long value may not start on. */
static unsigned line_for(const struct change *change, const struct file_pair *pair)
{
	if (change->line && change->kind == CHANGE_ADDED)
		return change->line;
	vec_each (edit, &pair->edits)
		if (*edit >= change->line)
			return *edit;
	return change->line;
}

static void place_in_file(struct delta *delta, const struct file_pair *pair)
{
	unsigned line = line_for(&delta->change, pair);

	if (!delta->unchanged)
		delta->before = pair->before;
	delta->after = pair->after;
	delta->line = line > pair->widths.len ? (unsigned)pair->widths.len : line ? line : 1;
	delta->columns = pair->widths.at ? pair->widths.at[delta->line - 1] : 0;
}

static int place_in_tree(struct delta *delta, const struct report *report, struct error *err)
{
	const struct range *range = report->range;
	struct version before, after;
	int status = tree_find(&before, range->repo, range->base, delta->file, err);

	if (status < 0 ||
	    (status = tree_find(&after, range->repo, range->head, delta->file, err)) < 0)
		return status;
	status = tree_compare(&delta->files, range->repo,
			      before.kind == FILE_FOLDER ? before.id : NULL,
			      after.kind == FILE_FOLDER ? after.id : NULL, report->arena, err);
	if (delta->files.len)
		delta->file = path_join(report->arena, delta->file, delta->files.at[0].path);
	return status;
}

int deltas_place(struct report *report, struct error *err)
{
	struct file_pair pair = { 0 };

	vec_each (delta, &report->deltas) {
		int status = 0;

		delta->file = delta->change.path;
		delta->before.bytes = delta->after.bytes = str_of("");
		delta->line = 1;
		if (delta->change.tree)
			status = place_in_tree(delta, report, err);
		else if (!pair.path || !streq(pair.path, delta->file))
			status = load_pair(&pair, report, delta->file, err);
		if (status < 0)
			return status;
		if (!delta->change.tree)
			place_in_file(delta, &pair);
	}
	return 0;
}
