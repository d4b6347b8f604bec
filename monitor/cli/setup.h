/*
 * setup.h: the plan that `hostgate setup` shows, carries out and undoes.
 *
 * An integration is a step, listed in setup.c. It only describes the files that it wants.
 * Comparing them with what is there, writing them, and taking them away again are common to
 * all steps, and go by a record in the state folder.
 */
#ifndef CLI_SETUP_H
#define CLI_SETUP_H

#include "cli/cli.h"
#include "formats/node.h"

enum edit_kind {
	EDIT_LINE,     /* One line, which ends in SETUP_MARK, in a file of the person's. */
	EDIT_FILE,     /* A file that is all ours. */
	EDIT_LINK,     /* A symbolic link that is ours. */
	EDIT_SETTINGS, /* Members of the top object, in a JSONC file of the person's. */
	EDIT_HOOKS,    /* Items of the lists below "hooks", in such a file. */
	EDIT_FOLDER,   /* Only in the record. */
};

static inline bool edits_json(enum edit_kind kind)
{
	return kind == EDIT_SETTINGS || kind == EDIT_HOOKS;
}

#define SETUP_MARK "# Added by `hostgate setup`."
#define SETUP_HEADING "# Made by `hostgate setup`, and removed by `hostgate setup --undo`.\n"

enum edit_need {
	NEED_NOTHING,
	NEED_CREATE,
	NEED_UPDATE,
	NEED_REMOVE,
	NEED_SPARE,   /* The person has changed it, or it was theirs, so it stays as it is. */
	NEED_BLOCKED, /* It cannot be read or written. */
};

struct setup_edit {
	enum edit_kind kind;
	const char *path;
	const char *text;    /* The line, contents, target or JSON object. NULL if only recorded. */
	const char *purpose; /* A few words for the plan. */
	enum edit_need need;
	const char *cause; /* Why it is blocked. */
};

/* Something that an earlier run did. */
struct undo_record {
	enum edit_kind kind;
	const char *path;
	bool created;	    /* There was nothing at the path before. */
	const char *digest; /* In hex: of what a file, link or setting was given. */
};

struct setup {
	struct context *cx;
	struct arena *arena;
	const char *home, *config_home;
	bool undo;

	struct {
		VEC(struct setup_edit);
	} edits;
	struct strings actions; /* For the plan: what steps will do besides their edits. */
	struct strings advice;	/* To be said at the end. */
	struct {
		VEC(struct undo_record);
	} undo_records;
};

/* Each returns 0, or a negative errno with the context's error filled in. */
struct setup_step {
	/* Adds edits, the same ones for an undo, and actions. Changes nothing. */
	int (*plan)(struct setup *setup);
	/* These run before and after all the edits. Either may be NULL. */
	int (*before)(struct setup *setup);
	int (*after)(struct setup *setup);
};

extern const struct setup_step shims_step, shell_step, session_step, service_step;
extern const struct setup_step vim_step, vscode_step, agents_step;

void setup_want(struct setup *setup, enum edit_kind kind, const char *path, const char *text,
		const char *purpose);
/* What the plan has for a path. */
enum edit_need setup_need(const struct setup *setup, const char *path);
/* Whether a program is on PATH, other than as a shim. */
bool setup_is_installed(struct setup *setup, const char *program);
/* A digest for a undo record. */
const char *setup_hex(struct setup *setup, struct str text);
/* That of a JSON value under a key, whatever its layout. */
const char *setup_member_hex(struct setup *setup, struct str key, const struct node *value);

/* Looks at the file again, since the person may have taken their time to answer, and edits it. */
int setup_apply(struct setup *setup, struct setup_edit *edit);

/* What a file of settings is to hold, given what it holds now. Fails if that is not JSONC. */
int setup_settings_wanted(struct setup *setup, const struct setup_edit *edit, struct str now,
			  struct str *out);
/* Records what an undo will need to know, before the file goes from now to wanted. */
int setup_settings_record(struct setup *setup, const struct setup_edit *edit, struct str now,
			  struct str wanted);
/* Where the file is kept as it was without the settings. */
const char *setup_settings_backup(struct setup *setup, const char *path);

/* A digest of each hook in a file's tree. ours, below, has such digests from the record. */
struct strings hooks_digests(struct setup *setup, const struct node *root);
/* Adds the hooks and other members of wanted that text lacks, and cuts the rest of ours. */
int hooks_put(struct setup *setup, struct buf *text, const struct node *wanted,
	      const struct strings *ours, struct error *err);
/* Cuts all of ours, and what only held them and is not in the backup. */
int hooks_take(struct setup *setup, struct buf *text, struct buf *backup,
	       const struct strings *ours, struct error *err);

int record_load(struct setup *setup);
/* Stores a undo record durably. Do that before the undo record, so that no crash leaves one
 * unrecorded. */
int record_add(struct setup *setup, struct undo_record record);
/* Makes a folder and its missing parents, and records those. */
int record_folders(struct setup *setup, const char *path);
bool record_created(const struct setup *setup, const char *path);
/* Removes the record, and the folders in it that are empty. */
int record_remove(struct setup *setup);

#endif
