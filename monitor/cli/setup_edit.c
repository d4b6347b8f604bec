/* setup_edit.c: making one edit of the plan, or taking it back. */
#include "base/io.h"
#include "base/path.h"
#include "cli/setup.h"

#include <limits.h>

enum {
	MAX_FILE = 16 << 20
};

/*
 * The line is always appended with a newline before it. That ends a last line that had no
 * end, and otherwise leaves a blank one; so taking both away restores either file exactly.
 * Returns text with line as its one marked line, or with none if line is NULL.
 */
static struct str marked_text(struct str text, const char *line, struct arena *arena)
{
	scoped(buf_free) struct buf out = { 0 };

	for (size_t at = 0, len; at < text.len; at += len) {
		const char *start = text.data + at, *end = memchr(start, '\n', text.len - at);

		len = end ? (size_t)(end - start) + 1 : text.len - at;
		if (!memmem(start, len, SETUP_MARK, strlen(SETUP_MARK))) {
			buf_add(&out, start, len);
		} else if (line) {
			buf_printf(&out, "%s\n", line);
			line = NULL;
		} else if (out.len && (at + len == text.len || out.len == 1 ||
				       out.data[out.len - 2] == '\n')) {
			buf_resize(&out, out.len - 1);
		}
	}
	if (line)
		buf_printf(&out, "\n%s\n", line);
	return str_copy(arena, buf_str(&out));
}

/* Reads what is at the edit's path. Fails with -ENOENT only if there is nothing at all. */
static int load(struct setup *setup, const struct setup_edit *edit, struct str *out)
{
	scoped(buf_free) struct buf text = { 0 };
	struct error *err = &setup->cx->err;
	struct stat st;
	char target[PATH_MAX];

	*out = str_of("");
	if (lstat(edit->path, &st) < 0)
		return error_set(err, errno, "cannot read %s", edit->path);
	if (edit->kind == EDIT_LINK) {
		ssize_t len = readlink(edit->path, target, sizeof(target));

		*out = str_copy(setup->arena, (struct str){ target, len < 0 ? 0 : (size_t)len });
		return 0;
	}
	int status = io_load(&text, edit->path, MAX_FILE, err);

	*out = str_copy(setup->arena, buf_str(&text));
	if (status == -ENOENT)
		return error_say(err, EINVAL, "%s is a link to nothing", edit->path);
	return status;
}

const char *setup_hex(struct setup *setup, struct str text)
{
	struct digest digest = digest_of(text);

	return arena_strdup(setup->arena, digest_hex(&digest).text);
}

/* Whether a file or link is as this run would make it, or as an earlier one did. */
static bool is_ours(struct setup *setup, const struct setup_edit *edit, struct str now)
{
	const char *hex = setup_hex(setup, now);

	vec_each (record, &setup->undo_records)
		if (record->digest && streq(record->path, edit->path) && streq(record->digest, hex))
			return true;
	return edit->text && str_eq(now, str_of(edit->text));
}

static bool is_recorded(const struct setup *setup, const struct setup_edit *edit)
{
	vec_each (record, &setup->undo_records)
		if (streq(record->path, edit->path))
			return true;
	return false;
}

static bool is_link(const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0 && S_ISLNK(st.st_mode);
}

static enum edit_need whole_need(struct setup *setup, const struct setup_edit *edit, struct str now)
{
	if (!setup->undo && str_eq(now, str_of(edit->text)))
		return NEED_NOTHING;
	/* A link in place of our file is a dotfile manager's, which has taken the file over. */
	if (is_ours(setup, edit, now) && is_link(edit->path) == (edit->kind == EDIT_LINK))
		return setup->undo ? NEED_REMOVE : NEED_UPDATE;
	return setup->undo && !is_recorded(setup, edit) ? NEED_NOTHING : NEED_SPARE;
}

/* Whether the file is the person's, with only a part of it ours. */
static bool is_shared(const struct setup_edit *edit)
{
	return edit->kind == EDIT_LINE || edits_json(edit->kind);
}

static int shared_text(struct setup *setup, const struct setup_edit *edit, struct str now,
		       struct str *out)
{
	if (edits_json(edit->kind))
		return setup_settings_wanted(setup, edit, now, out);
	*out = marked_text(now, setup->undo ? NULL : edit->text, setup->arena);
	return 0;
}

static enum edit_need shared_need(struct setup *setup, const struct setup_edit *edit,
				  struct str now)
{
	struct str wanted;

	if (shared_text(setup, edit, now, &wanted) < 0)
		return NEED_BLOCKED;
	if (setup->undo && !wanted.len && record_created(setup, edit->path) && !is_link(edit->path))
		return NEED_REMOVE;
	if (str_eq(now, wanted))
		return NEED_NOTHING;
	if (access(edit->path, W_OK) == 0)
		return NEED_UPDATE;
	error_set(&setup->cx->err, errno, "cannot write %s", edit->path);
	return NEED_BLOCKED;
}

/* Sets the need from what is on the disk now, and returns that. */
static struct str examine(struct setup *setup, struct setup_edit *edit)
{
	struct str now;
	int status = load(setup, edit, &now);

	if (status == -ENOENT)
		edit->need = setup->undo ? NEED_NOTHING : NEED_CREATE;
	else if (status < 0)
		edit->need = setup->undo && !is_recorded(setup, edit) ? NEED_NOTHING : NEED_BLOCKED;
	else if (is_shared(edit))
		edit->need = shared_need(setup, edit, now);
	else
		edit->need = whole_need(setup, edit, now);
	if (edit->need == NEED_BLOCKED)
		edit->cause = arena_strdup(setup->arena, setup->cx->err.text);
	return now;
}

void setup_want(struct setup *setup, enum edit_kind kind, const char *path, const char *text,
		const char *purpose)
{
	struct setup_edit edit = { .kind = kind, .path = path, .text = text, .purpose = purpose };

	vec_each (other, &setup->edits)
		if (streq(other->path, path))
			return;
	examine(setup, &edit);
	vec_push(setup->arena, &setup->edits, edit);
}

enum edit_need setup_need(const struct setup *setup, const char *path)
{
	vec_each (edit, &setup->edits)
		if (streq(edit->path, path))
			return edit->need;
	return NEED_NOTHING;
}

static int write_from(int fd, size_t offset, struct str text)
{
	if (lseek(fd, (off_t)offset, SEEK_SET) < 0)
		return -errno;
	int status = io_write(fd, (struct str){ text.data + offset, text.len - offset });

	return status == 0 && (ftruncate(fd, (off_t)text.len) < 0 || fsync(fd) < 0) ? -errno
										    : status;
}

/*
 * The person's file is changed where it lies, which keeps its links, mode, owner and
 * attributes. Only the bytes from our line on are written, and put back if that fails.
 */
static int rewrite(const char *path, struct str old, struct str wanted, struct error *err)
{
	scoped(drop_fd) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0644);
	size_t same = 0;

	if (fd < 0)
		return error_set(err, errno, "cannot write %s", path);
	while (same < old.len && same < wanted.len && old.data[same] == wanted.data[same])
		same++;
	int status = write_from(fd, same, wanted);

	if (status == 0)
		return 0;
	write_from(fd, same, old);
	return error_set(err, -status, "cannot write %s", path);
}

static int change_shared(struct setup *setup, const struct setup_edit *edit, struct str now)
{
	struct undo_record record = { edit->kind, edit->path, edit->need == NEED_CREATE, NULL };
	struct str wanted;
	int status = shared_text(setup, edit, now, &wanted);

	if (status == 0 && !setup->undo)
		status = record_folders(setup, path_dir(setup->arena, edit->path));
	if (status == 0 && !setup->undo)
		status = edit->kind == EDIT_LINE ? record_add(setup, record)
						 : setup_settings_record(setup, edit, now, wanted);
	return status < 0 ? status : rewrite(edit->path, now, wanted, &setup->cx->err);
}

static int make(struct setup *setup, const struct setup_edit *edit)
{
	struct error *err = &setup->cx->err;
	struct undo_record record = { edit->kind, edit->path, edit->need == NEED_CREATE,
				      setup_hex(setup, str_of(edit->text)) };
	int status = record_folders(setup, path_dir(setup->arena, edit->path));

	if (status < 0 || (status = record_add(setup, record)) < 0)
		return status;
	if (edit->kind == EDIT_FILE)
		return io_save(edit->path, str_of(edit->text), 0644, err);
	if ((!record.created && unlink(edit->path) < 0) || symlink(edit->text, edit->path) < 0)
		return error_set(err, errno, "cannot make the link %s", edit->path);
	return 0;
}

int setup_apply(struct setup *setup, struct setup_edit *edit)
{
	struct error *err = &setup->cx->err;
	struct str now = examine(setup, edit);

	if (edit->need == NEED_BLOCKED)
		return error_say(err, EACCES, "%s", edit->cause);
	if (edit->need == NEED_REMOVE && unlink(edit->path) < 0)
		return error_set(err, errno, "cannot remove %s", edit->path);
	if (edit->need != NEED_CREATE && edit->need != NEED_UPDATE)
		return 0;
	return is_shared(edit) ? change_shared(setup, edit, now) : make(setup, edit);
}
