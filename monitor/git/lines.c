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
