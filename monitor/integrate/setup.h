/* setup.h: the plan that `hostgate setup` shows, carries out and undoes. */
#ifndef INTEGRATE_SETUP_H
#define INTEGRATE_SETUP_H

#include "policy/policy.h"

enum edit_kind {
	EDIT_LINE,     /* One line, which ends in SETUP_MARK, in a file of the person's. */
	EDIT_FILE,     /* A file that is all ours. */
	EDIT_LINK,     /* A symbolic link that is ours. */
	EDIT_SETTINGS, /* Members of the top object, in a JSONC file of the person's. */
	EDIT_HOOKS,    /* Items of the lists below "hooks", in such a file. */
	EDIT_FOLDER,   /* Only in the undo records. */
};

enum edit_need {
	NEED_NOTHING,
	NEED_CREATE,
	NEED_UPDATE,
	NEED_REMOVE,
	NEED_LEAVE,   /* The person has changed it, or it was theirs, so it stays as it is. */
	NEED_BLOCKED, /* It cannot be read or written. */
};

struct setup_edit {
	enum edit_kind kind;
	const char *path;
	const char *text; /* The line, contents, target or JSON object. May be NULL in an undo. */
	const char *purpose; /* A few words for the plan. */
	enum edit_need need;
	const char *cause; /* Why it is blocked. */
};

/* The caller fills in the first five members, and zeroes the rest. */
struct setup {
	bool undo;
	const struct dirs *dirs;
	const struct policy *policy; /* An undo needs none. */
	struct arena *arena;
	struct error *err;

	const char *home, *config_home;
	struct {
		VEC(struct setup_edit);
	} edits;
	struct strings actions;	 /* What will be done besides the edits. */
	struct strings advice;	 /* To be said at the end. */
	struct strings failures; /* Of setup_apply. */
	struct {
		VEC(struct undo_record);
	} undo_records;
};

/* Works out the edits, actions and advice. Changes nothing. */
must_check int setup_plan(struct setup *setup);
/* One failure must not keep the person from the rest, least of all in an undo, so it goes on. */
void setup_apply(struct setup *setup);

/* The folder in which setup has told others to find hostgate, if it is no longer there. Or NULL. */
const char *setup_missing_program(const struct dirs *dirs, struct arena *arena);

#endif
