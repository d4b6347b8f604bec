#include "git/lines.h"

#include "git/private.h"

struct reader {
	lines_visit *visit;
	void *context;
};

static struct str without_newline(const char *data, size_t len)
{
	return (struct str){ data, len - (len && data[len - 1] == '\n') };
}

static int on_hunk(const git_diff_delta *delta, const git_diff_hunk *hunk, void *payload)
{
	const struct reader *reader = payload;

	(void)delta;
	reader->visit(reader->context, '@', without_newline(hunk->header, hunk->header_len));
	return 0;
}

static int on_line(const git_diff_delta *delta, const git_diff_hunk *hunk,
		   const git_diff_line *line, void *payload)
{
	const struct reader *reader = payload;

	(void)delta;
	(void)hunk;
	if (strchr(" +-", line->origin))
		reader->visit(reader->context, line->origin,
			      without_newline(line->content, line->content_len));
	else
		reader->visit(reader->context, '\\', str_of(" No newline at end of file"));
	return 0;
}

int lines_diff(struct str before, struct str after, lines_visit *visit, void *context,
	       struct error *err)
{
	struct reader reader = { visit, context };
	git_diff_options options = { .version = GIT_DIFF_OPTIONS_VERSION, .context_lines = 3 };
	int status = library_start(err);

	if (status < 0)
		return status;
	/* Otherwise one NUL byte would hide the whole diff. */
	options.flags = GIT_DIFF_FORCE_TEXT;
	status = git_diff_buffers(before.data, before.len, NULL, after.data, after.len, NULL,
				  &options, NULL, NULL, on_hunk, on_line, &reader);
	return status < 0 ? library_error(err, status, "compare") : 0;
}

/* What is left of a text, for taking lines from its front. */
struct rest {
	struct str text;
	int line; /* The number of its first. */
};

static struct str take_lines(struct rest *rest, int count)
{
	struct str taken = { rest->text.data, 0 };

	for (; count > 0 && taken.len < rest->text.len; count--, rest->line++) {
		const char *end = memchr(taken.data + taken.len, '\n', rest->text.len - taken.len);

		taken.len = end ? (size_t)(end + 1 - taken.data) : rest->text.len;
	}
	rest->text = (struct str){ taken.data + taken.len, rest->text.len - taken.len };
	return taken;
}

/* A hunk's side that has no lines gives the number of the line before it. */
static struct str take_side(struct rest *rest, int start, int count)
{
	take_lines(rest, start + (count == 0) - rest->line);
	return take_lines(rest, count);
}

struct collector {
	struct line_edits *out;
	struct rest before, after;
	struct arena *arena;
};

static int collect_edit(const git_diff_delta *delta, const git_diff_hunk *hunk, void *payload)
{
	struct collector *collector = payload;
	struct line_edit edit = { take_side(&collector->before, hunk->old_start, hunk->old_lines),
				  take_side(&collector->after, hunk->new_start, hunk->new_lines) };

	(void)delta;
	vec_push(collector->arena, collector->out, edit);
	return 0;
}

int lines_edits(struct line_edits *out, struct str before, struct str after, struct arena *arena,
		struct error *err)
{
	struct collector collector = { out, { before, 1 }, { after, 1 }, arena };
	git_diff_options options = { GIT_DIFF_OPTIONS_VERSION, .flags = GIT_DIFF_FORCE_TEXT };
	int status = library_start(err);

	if (status < 0)
		return status;
	status = git_diff_buffers(before.data, before.len, NULL, after.data, after.len, NULL,
				  &options, NULL, NULL, collect_edit, NULL, &collector);
	return status < 0 ? library_error(err, status, "compare") : 0;
}

static git_merge_file_input merge_input(struct str text)
{
	return (git_merge_file_input){ .version = GIT_MERGE_FILE_INPUT_VERSION,
				       .ptr = text.data ? text.data : "",
				       .size = text.len };
}

static int merge_texts(struct buf *out, struct str base, struct str ours, struct str theirs,
		       struct error *err)
{
	git_merge_file_input inputs[] = { merge_input(base), merge_input(ours),
					  merge_input(theirs) };
	scoped(git_merge_file_result_free) git_merge_file_result result = { 0 };
	int status = library_start(err);

	if (status < 0)
		return status;
	status = git_merge_file(&result, &inputs[0], &inputs[1], &inputs[2], NULL);
	if (status < 0)
		return library_error(err, status, "merge");
	if (!result.automergeable)
		return error_say(err, EBUSY, "both versions change the same lines");
	buf_add(out, result.ptr, result.len);
	return 0;
}

int lines_merge(struct buf *out, struct str base, struct str ours, struct str theirs,
		struct error *err)
{
	if (str_eq(base, ours))
		buf_add(out, theirs.data, theirs.len);
	else if (str_eq(base, theirs) || str_eq(ours, theirs))
		buf_add(out, ours.data, ours.len);
	else
		return merge_texts(out, base, ours, theirs, err);
	return 0;
}
