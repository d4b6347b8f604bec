/*
 * setup_settings.c: putting settings into a JSONC file of the person's, and taking them out.
 *
 * The record has a digest of each setting that was put in, and last one of the whole file as it
 * was written. A copy of the file without those settings is kept beside the record. A file that
 * is still as it was written goes back to that copy; any other only gets its old values back.
 */
#include "base/io.h"
#include "base/path.h"
#include "cli/setup.h"
#include "formats/format.h"

const char *setup_settings_backup(struct setup *setup, const char *path)
{
	return arena_printf(setup->arena, "%s/setup-%.16s.json", setup->cx->dirs.state,
			    setup_hex(setup, str_of(path)));
}

static int read_object(struct setup *setup, const char *path, struct str text, struct node **out)
{
	struct error cause;

	if (strspn(text.data, " \t\r\n") == text.len)
		text = str_of("{}");
	if (format_find("jsonc")->read(out, text, setup->arena, &cause) < 0)
		return error_say(&setup->cx->err, EINVAL, "%s: %s", path, cause.text);
	if ((*out)->type != NODE_MAP)
		return error_say(&setup->cx->err, EINVAL, "%s does not hold a JSON object", path);
	return 0;
}

const char *setup_member_hex(struct setup *setup, struct str key, const struct node *value)
{
	scoped(buf_free) struct buf text = { 0 };

	pointer_add(&text, key);
	node_canonical(&text, value);
	return setup_hex(setup, buf_str(&text));
}

/* Makes a setting of text read as it does in donor. */
static int copy_setting(struct setup *setup, const char *path, struct buf *text,
			const struct node *setting, struct str donor)
{
	scoped(buf_free) struct buf key = { 0 };
	struct error cause;

	pointer_add(&key, setting->key);
	if (format_splice(text, format_find("jsonc"), NULL, key.data, donor, &cause) < 0)
		return error_say(&setup->cx->err, EINVAL, "%s: %s: %s", path, setting->key.data,
				 cause.text);
	return 0;
}

static struct strings recorded(struct setup *setup, const char *path)
{
	struct strings ours = { 0 };

	vec_each (record, &setup->undo_records)
		if (streq(record->path, path) && record->digest)
			vec_push(setup->arena, &ours, record->digest);
	return ours;
}

static struct strings digests_of(struct setup *setup, enum edit_kind kind, const struct node *root)
{
	struct strings digests = { 0 };

	if (kind == EDIT_HOOKS)
		return hooks_digests(setup, root);
	node_each (setting, root)
		vec_push(setup->arena, &digests, setup_member_hex(setup, setting->key, setting));
	return digests;
}

static int put(struct setup *setup, const struct setup_edit *edit, struct buf *text,
	       const struct node *wanted)
{
	struct error *err = &setup->cx->err;
	struct strings ours = recorded(setup, edit->path);
	int status = 0;

	if (edit->kind == EDIT_HOOKS) {
		status = hooks_put(setup, text, wanted, &ours, err);
		return status < 0 ? error_wrap(err, status, "%s", edit->path) : 0;
	}
	node_each (setting, wanted)
		if (status == 0)
			status = copy_setting(setup, edit->path, text, setting, str_of(edit->text));
	return status;
}

static int take(struct setup *setup, const struct setup_edit *edit, struct buf *text,
		struct buf *backup)
{
	struct error *err = &setup->cx->err;
	struct strings ours = recorded(setup, edit->path);
	struct node *root;
	int status = read_object(setup, edit->path, str_copy(setup->arena, buf_str(text)), &root);

	if (status < 0)
		return status;
	if (edit->kind == EDIT_HOOKS) {
		status = hooks_take(setup, text, backup, &ours, err);
		return status < 0 ? error_wrap(err, status, "%s", edit->path) : 0;
	}
	node_each (setting, root)
		if (status == 0 &&
		    strings_has(&ours, setup_member_hex(setup, setting->key, setting)))
			status = copy_setting(setup, edit->path, text, setting, buf_str(backup));
	return status;
}

static int with_settings(struct setup *setup, const struct setup_edit *edit, struct str now,
			 struct str *out)
{
	scoped(buf_free) struct buf text = { 0 };
	struct node *root;
	int status = read_object(setup, edit->path, now, &root);

	if (status < 0 || (status = read_object(setup, edit->path, str_of(edit->text), &root)) < 0)
		return status;
	buf_add(&text, now.data, now.len);
	status = put(setup, edit, &text, root);
	*out = str_copy(setup->arena, buf_str(&text));
	return status;
}

static int without_settings(struct setup *setup, const struct setup_edit *edit, struct str now,
			    struct str *out)
{
	scoped(buf_free) struct buf backup = { 0 };
	scoped(buf_free) struct buf text = { 0 };
	struct strings ours = recorded(setup, edit->path);

	*out = now;
	if (!ours.len)
		return 0;
	int status = io_load(&backup, setup_settings_backup(setup, edit->path), FORMAT_MAX_BYTES,
			     &setup->cx->err);

	if (status == 0 && streq(ours.at[ours.len - 1], setup_hex(setup, now))) {
		*out = str_copy(setup->arena, buf_str(&backup));
		return 0;
	}
	if (status < 0 && status != -ENOENT)
		return status;
	buf_add(&text, now.data, now.len);
	status = take(setup, edit, &text, &backup);
	*out = str_copy(setup->arena, buf_str(&text));
	return status;
}

int setup_settings_wanted(struct setup *setup, const struct setup_edit *edit, struct str now,
			  struct str *out)
{
	return setup->undo ? without_settings(setup, edit, now, out)
			   : with_settings(setup, edit, now, out);
}

int setup_settings_record(struct setup *setup, const struct setup_edit *edit, struct str now,
			  struct str wanted)
{
	struct undo_record record = { edit->kind, edit->path, edit->need == NEED_CREATE, NULL };
	struct str theirs;
	struct node *root;
	int status = without_settings(setup, edit, now, &theirs);

	if (status < 0 || (status = record_folders(setup, setup->cx->dirs.state)) < 0 ||
	    (status = read_object(setup, edit->path, str_of(edit->text), &root)) < 0)
		return status;
	status = io_save(setup_settings_backup(setup, edit->path), theirs, 0600, &setup->cx->err);
	if (status < 0)
		return status;
	struct strings digests = digests_of(setup, edit->kind, root);

	vec_each (digest, &digests) {
		record.digest = *digest;
		vec_push(setup->arena, &setup->undo_records, record);
	}
	record.digest = setup_hex(setup, wanted);
	return record_add(setup, record);
}
