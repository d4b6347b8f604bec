/* edit.h: making and undoing setup's edits. For this folder only. Failures fill in setup->err. */
#ifndef INTEGRATE_EDIT_H
#define INTEGRATE_EDIT_H

#include "integrate/setup.h"

#define SETUP_MARK "# Added by `hostgate setup`."

/* Something that this run or an earlier one did. */
struct undo_record {
	enum edit_kind kind;
	const char *path;
	bool created;	    /* There was nothing at the path before. */
	const char *digest; /* In hex: of what a file, link or setting was given. */
};

/* The folder in a variable, if there is one and an undo record can hold it. Otherwise usual. */
const char *folder_in(const char *variable, const char *usual);

/* Adds an edit to the plan, unless the path has one, and returns what the path needs. */
enum edit_need edit_plan(struct setup *setup, enum edit_kind kind, const char *path,
			 const char *text, const char *purpose);
enum edit_need edit_need_of(const struct setup *setup, const char *path);
/* Looks at the file again, since the person may have taken their time to answer, and edits it. */
must_check int edit_apply(struct setup *setup, struct setup_edit *edit);

must_check int records_load(struct setup *setup);
/* Makes a folder and its missing parents, and records those. */
must_check int records_mkdirs(struct setup *setup, const char *path);
bool records_created(const struct setup *setup, const char *path);
/* Those recorded for a path, the oldest first. */
struct strings records_digests(struct setup *setup, const char *path);
/* Removes the records, and the recorded folders that are empty. */
must_check int records_remove(struct setup *setup);
/* The digest of text, as a record has it. */
const char *record_digest(struct setup *setup, struct str text);

/* jsonc.c. Given what the edit's file holds now, these set *out to it with and without ours. */
must_check int jsonc_add(struct str *out, struct setup *setup, const struct setup_edit *edit,
			 struct str now);
must_check int jsonc_remove(struct str *out, struct setup *setup, const struct setup_edit *edit,
			    struct str now);
/* Saves the file as it would be without ours, and appends a digest of each part that is ours. */
must_check int jsonc_back_up(struct strings *digests, struct setup *setup,
			     const struct setup_edit *edit, struct str now);
const char *jsonc_backup_path(struct setup *setup, const char *path);

#endif
