/*
 * setup_record.c: what setup has done, so that an undo takes away that and no more.
 *
 * The file has a line for each undo record: "KIND created|changed DIGEST PATH", with "-" for no
 * digest.
 */
#include "base/io.h"
#include "base/path.h"
#include "cli/setup.h"

enum {
	MAX_RECORD = 1 << 20
};

static const char *const kinds[] = { "line", "file", "link", "settings", "hooks", "folder" };

static const char *record_path(const struct setup *setup)
{
	return path_join(setup->arena, setup->cx->dirs.state, "setup");
}

static bool parse_deed(struct undo_record *record, char *line)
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

int record_load(struct setup *setup)
{
	scoped(buf_free) struct buf text = { 0 };
	int status = io_load(&text, record_path(setup), MAX_RECORD, &setup->cx->err);

	if (status < 0)
		return status == -ENOENT ? 0 : status;
	char *rest = arena_strdup(setup->arena, buf_str(&text).data);

	for (unsigned number = 1; rest && *rest; number++) {
		struct undo_record record;

		if (!parse_deed(&record, strsep(&rest, "\n")))
			return error_say(&setup->cx->err, EINVAL,
					 "%s:%u: this line is damaged. Remove it, and try again",
					 record_path(setup), number);
		vec_push(setup->arena, &setup->undo_records, record);
	}
	return 0;
}

static int record_save(const struct setup *setup)
{
	scoped(buf_free) struct buf text = { 0 };

	vec_each (record, &setup->undo_records)
		buf_printf(&text, "%s %s %s %s\n", kinds[record->kind],
			   record->created ? "created" : "changed",
			   record->digest ? record->digest : "-", record->path);
	return io_save(record_path(setup), buf_str(&text), 0600, &setup->cx->err);
}

/* Notes the folders on the way to path that are missing, the outermost first. */
static void note_missing(struct setup *setup, const char *path)
{
	struct stat st;

	if (lstat(path, &st) == 0 || errno != ENOENT || record_created(setup, path))
		return;
	note_missing(setup, path_dir(setup->arena, path));
	vec_push(setup->arena, &setup->undo_records,
		 (struct undo_record){ EDIT_FOLDER, path, true, NULL });
}

static int record_write(struct setup *setup)
{
	note_missing(setup, setup->cx->dirs.state);
	int status = io_mkdirs(setup->cx->dirs.state, &setup->cx->err);

	return status < 0 ? status : record_save(setup);
}

int record_add(struct setup *setup, struct undo_record record)
{
	vec_push(setup->arena, &setup->undo_records, record);
	return record_write(setup);
}

int record_folders(struct setup *setup, const char *path)
{
	size_t known = setup->undo_records.len;

	note_missing(setup, path);
	int status = setup->undo_records.len > known ? record_write(setup) : 0;

	return status < 0 ? status : io_mkdirs(path, &setup->cx->err);
}

bool record_created(const struct setup *setup, const char *path)
{
	vec_each (record, &setup->undo_records)
		if (record->created && streq(record->path, path))
			return true;
	return false;
}

int record_remove(struct setup *setup)
{
	if (unlink(record_path(setup)) < 0 && errno != ENOENT)
		return error_set(&setup->cx->err, errno, "cannot remove %s", record_path(setup));
	vec_each (record, &setup->undo_records)
		if (edits_json(record->kind))
			unlink(setup_settings_backup(setup, record->path));
	/* One that is not empty has something of the person's in it, or the ledger. */
	for (size_t i = setup->undo_records.len; i-- > 0;)
		if (setup->undo_records.at[i].kind == EDIT_FOLDER)
			rmdir(setup->undo_records.at[i].path);
	return 0;
}
