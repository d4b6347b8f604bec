/*
 * edit.c: making one edit of setup's plan, or taking it back.
 *
 * An edit is compared with what is on the disk, which gives its need. A file or link that is all
 * ours is replaced only if its digest is one that we recorded. In a shared file only our part is
 * touched. Before any write, an undo record goes durably to a file in the state folder, so that
 * an undo takes away that and no more, even after a crash. That file has a line for each record:
 * "KIND created|changed DIGEST PATH", with "-" for no digest.
 */
#include "integrate/edit.h"

#include "base/digest.h"
#include "base/io.h"
#include "base/path.h"

#include <assert.h>
#include <limits.h>

enum {
	MAX_RECORDS = 1 << 20,
	MAX_FILE = 16 << 20,
};

static const char *const kinds[] = { "line", "file", "link", "settings", "hooks", "folder" };

static bool is_jsonc(enum edit_kind kind)
{
	return kind == EDIT_SETTINGS || kind == EDIT_HOOKS;
}

/* Whether the file is the person's, with only a part of it ours. */
static bool is_shared(const struct setup_edit *edit)
{
	return edit->kind == EDIT_LINE || is_jsonc(edit->kind);
}

const char *record_digest(struct setup *setup, struct str text)
{
	struct digest digest = digest_of(text);

	return arena_strdup(setup->arena, digest_hex(&digest).text);
}

static const char *records_path(const struct setup *setup)
{
	return path_join(setup->arena, setup->dirs->state, "setup");
}

static bool parse_record(struct undo_record *record, char *line)
{
	const char *kind = strsep(&line, " "), *how = strsep(&line, " ");

	record->digest = strsep(&line, " ");
	record->path = line;
	if (!line || *line != '/')
		return false;
	record->created = streq(how, "created");
	for (record->kind = 0; record->kind < countof(kinds); record->kind++)
		if (streq(kinds[record->kind], kind))
			return true;
	return false;
}

int records_load(struct setup *setup)
{
	scoped(buf_free) struct buf text = { 0 };
	int status = io_load(&text, records_path(setup), MAX_RECORDS, setup->err);

	if (status < 0)
		return status == -ENOENT ? 0 : status;
	char *rest = arena_strdup(setup->arena, buf_str(&text).data);

	for (unsigned number = 1; rest && *rest; number++) {
		struct undo_record record;

		if (!parse_record(&record, strsep(&rest, "\n")))
			return error_say(setup->err, EINVAL,
					 "%s:%u: this line is damaged. Remove it, and try again",
					 records_path(setup), number);
		vec_push(setup->arena, &setup->undo_records, record);
	}
	return 0;
}

/* Notes the folders on the way to path that are missing, the outermost first. */
static void note_missing(struct setup *setup, const char *path)
{
	struct stat st;

	if (lstat(path, &st) == 0 || errno != ENOENT || records_created(setup, path))
		return;
	note_missing(setup, path_dir(setup->arena, path));
	vec_push(setup->arena, &setup->undo_records,
		 (struct undo_record){ EDIT_FOLDER, path, true, NULL });
}

static int records_save(struct setup *setup)
{
	scoped(buf_free) struct buf text = { 0 };

	note_missing(setup, setup->dirs->state);
	int status = io_mkdirs(setup->dirs->state, setup->err);

	if (status < 0)
		return status;
	vec_each (record, &setup->undo_records)
		buf_printf(&text, "%s %s %s %s\n", kinds[record->kind],
			   record->created ? "created" : "changed",
			   record->digest ? record->digest : "-", record->path);
	return io_save(records_path(setup), buf_str(&text), 0600, setup->err);
}

int records_mkdirs(struct setup *setup, const char *path)
{
	size_t known = setup->undo_records.len;

	note_missing(setup, path);
	int status = setup->undo_records.len > known ? records_save(setup) : 0;

	return status < 0 ? status : io_mkdirs(path, setup->err);
}

bool records_created(const struct setup *setup, const char *path)
{
	vec_each (record, &setup->undo_records)
		if (record->created && streq(record->path, path))
			return true;
	return false;
}

struct strings records_digests(struct setup *setup, const char *path)
{
	struct strings digests = { 0 };

	vec_each (record, &setup->undo_records)
		if (record->digest && streq(record->path, path))
			vec_push(setup->arena, &digests, record->digest);
	return digests;
}

int records_remove(struct setup *setup)
{
	if (unlink(records_path(setup)) < 0 && errno != ENOENT)
		return error_set(setup->err, errno, "cannot remove %s", records_path(setup));
	vec_each (record, &setup->undo_records)
		if (is_jsonc(record->kind))
			unlink(jsonc_backup_path(setup, record->path));
	/* One that is not empty has something of the person's in it, or the ledger. */
	for (size_t i = setup->undo_records.len; i-- > 0;)
		if (setup->undo_records.at[i].kind == EDIT_FOLDER)
			rmdir(setup->undo_records.at[i].path);
	return 0;
}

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
		} else if (out.len) {
			bool after_blank = out.len == 1 || out.data[out.len - 2] == '\n';

			if (after_blank || at + len == text.len)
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
	struct stat st;
	char target[PATH_MAX];

	*out = str_of("");
	if (lstat(edit->path, &st) < 0)
		return error_set(setup->err, errno, "cannot read %s", edit->path);
	if (edit->kind == EDIT_LINK) {
		ssize_t len = readlink(edit->path, target, sizeof(target));

		*out = str_copy(setup->arena, (struct str){ target, len < 0 ? 0 : (size_t)len });
		return 0;
	}
	int status = io_load(&text, edit->path, MAX_FILE, setup->err);

	*out = str_copy(setup->arena, buf_str(&text));
	if (status == -ENOENT)
		return error_say(setup->err, EINVAL, "%s is a link to nothing", edit->path);
	return status;
}

static bool is_link(const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0 && S_ISLNK(st.st_mode);
}

static enum edit_need whole_need(struct setup *setup, const struct setup_edit *edit, struct str now)
{
	struct strings recorded = records_digests(setup, edit->path);
	bool current = edit->text && str_eq(now, str_of(edit->text));
	bool ours = current || strings_has(&recorded, record_digest(setup, now));

	if (current && !setup->undo)
		return NEED_NOTHING;
	/* A link in place of our file is a dotfile manager's, which has taken the file over. */
	if (ours && is_link(edit->path) == (edit->kind == EDIT_LINK))
		return setup->undo ? NEED_REMOVE : NEED_UPDATE;
	return setup->undo && !recorded.len ? NEED_NOTHING : NEED_LEAVE;
}

/* What the file is to hold, given what it holds now. */
static int wanted_text(struct str *out, struct setup *setup, const struct setup_edit *edit,
		       struct str now)
{
	if (is_jsonc(edit->kind) && setup->undo)
		return jsonc_remove(out, setup, edit, now);
	if (is_jsonc(edit->kind))
		return jsonc_add(out, setup, edit, now);
	if (edit->kind == EDIT_LINE)
		*out = marked_text(now, setup->undo ? NULL : edit->text, setup->arena);
	else
		*out = str_of(edit->text);
	return 0;
}

static enum edit_need shared_need(struct setup *setup, const struct setup_edit *edit,
				  struct str now)
{
	struct str wanted;

	if (wanted_text(&wanted, setup, edit, now) < 0)
		return NEED_BLOCKED;
	bool made_here = records_created(setup, edit->path) && !is_link(edit->path);

	if (setup->undo && made_here && !wanted.len)
		return NEED_REMOVE;
	if (str_eq(now, wanted))
		return NEED_NOTHING;
	if (access(edit->path, W_OK) == 0)
		return NEED_UPDATE;
	error_set(setup->err, errno, "cannot write %s", edit->path);
	return NEED_BLOCKED;
}

/* Sets the need from what is on the disk now, and returns that. */
static struct str examine(struct setup *setup, struct setup_edit *edit)
{
	struct str now;
	int status = load(setup, edit, &now);

	if (status == -ENOENT)
		edit->need = setup->undo ? NEED_NOTHING : NEED_CREATE;
	else if (status < 0 && setup->undo && !records_digests(setup, edit->path).len)
		edit->need = NEED_NOTHING;
	else if (status < 0)
		edit->need = NEED_BLOCKED;
	else if (is_shared(edit))
		edit->need = shared_need(setup, edit, now);
	else
		edit->need = whole_need(setup, edit, now);
	if (edit->need == NEED_BLOCKED)
		edit->cause = arena_strdup(setup->arena, setup->err->text);
	return now;
}

enum edit_need edit_plan(struct setup *setup, enum edit_kind kind, const char *path,
			 const char *text, const char *purpose)
{
	struct setup_edit edit = { .kind = kind, .path = path, .text = text, .purpose = purpose };

	assert(kind != EDIT_FOLDER && (text || setup->undo));
	vec_each (other, &setup->edits)
		if (streq(other->path, path))
			return other->need;
	examine(setup, &edit);
	vec_push(setup->arena, &setup->edits, edit);
	return edit.need;
}

enum edit_need edit_need_of(const struct setup *setup, const char *path)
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

	if (status < 0)
		return status;
	return ftruncate(fd, (off_t)text.len) < 0 || fsync(fd) < 0 ? -errno : 0;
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

/* Records what an undo will need to know, before the file goes from now to wanted. */
static int record_edit(struct setup *setup, const struct setup_edit *edit, struct str now,
		       struct str wanted)
{
	struct undo_record record = { edit->kind, edit->path, edit->need == NEED_CREATE, NULL };
	struct strings digests = { 0 };
	int status = records_mkdirs(setup, path_dir(setup->arena, edit->path));

	if (status == 0 && is_jsonc(edit->kind))
		status = jsonc_back_up(&digests, setup, edit, now);
	if (status < 0)
		return status;
	vec_push(setup->arena, &digests,
		 edit->kind == EDIT_LINE ? NULL : record_digest(setup, wanted));
	vec_each (digest, &digests) {
		record.digest = *digest;
		vec_push(setup->arena, &setup->undo_records, record);
	}
	return records_save(setup);
}

int edit_apply(struct setup *setup, struct setup_edit *edit)
{
	struct error *err = setup->err;
	struct str now = examine(setup, edit), wanted;

	if (edit->need == NEED_BLOCKED)
		return error_say(err, EACCES, "%s", edit->cause);
	if (edit->need == NEED_REMOVE && unlink(edit->path) < 0)
		return error_set(err, errno, "cannot remove %s", edit->path);
	if (edit->need != NEED_CREATE && edit->need != NEED_UPDATE)
		return 0;
	assert(is_shared(edit) || !setup->undo);
	int status = wanted_text(&wanted, setup, edit, now);

	if (status == 0 && !setup->undo)
		status = record_edit(setup, edit, now, wanted);
	if (status != 0)
		return status;
	if (is_shared(edit))
		return rewrite(edit->path, now, wanted, err);
	if (edit->kind == EDIT_FILE)
		return io_save(edit->path, wanted, 0644, err);
	if (edit->need == NEED_UPDATE)
		status = unlink(edit->path);
	if (status < 0 || symlink(edit->text, edit->path) < 0)
		return error_set(err, errno, "cannot make the link %s", edit->path);
	return 0;
}
