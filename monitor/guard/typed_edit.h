/* typed_edit.h: the files that a typed line edits, from its start to its end. For typed.c. */
#ifndef GUARD_TYPED_EDIT_H
#define GUARD_TYPED_EDIT_H

#include "guard/line.h"
#include "guard/request.h"

/* All that one line does to one file. */
struct typed_edit {
	const char *path;    /* Absolute. */
	const char *program; /* The first that edits it. */
	const char *before;
	const char *expected; /* What it will hold if nobody else writes, or NULL if not known. */
	const char *agent;    /* One that was at work at the start, for people. Or NULL. */
	bool writes_text;
	bool replaces; /* The line leaves nothing of the earlier text. */
	bool sets_mode;
	bool unnamed; /* It may edit any file of the workspace, and path is the root. */
};

/* What is kept in a file while the line runs. */
struct typed_record {
	pid_t shell;
	bool mixed; /* Other commands of the line may write the same files. */
	/* Those come after the edits, and the first of them is sure to go through a shim. */
	bool settles_early;
	/* For unnamed edits: the files that had a pending change at the start. Absolute. */
	struct strings unreviewed;
	struct {
		VEC(struct typed_edit);
	} edits;
};

/*
 * Fills in the record's edits from a line's writes, in which an editor's is one that appends
 * an unknown text. Opens the windows that leave the files in place. The ledger has to be open.
 */
must_check int edits_begin(struct typed_record *record, const struct line *line,
			   struct guard_request *request);
/* Approves the person's part of what has changed, or asks, and closes those windows. */
must_check int edits_finish(const struct typed_record *record, struct guard_request *request);

must_check int record_save(const struct typed_record *record, struct guard_request *request);
/* Returns false, with no edits, if the shell has no record that can be used. */
bool record_load(struct typed_record *out, pid_t shell, const struct guard_request *request);

#endif
