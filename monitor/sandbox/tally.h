/*
 * tally.h: what the person is to be told about a run's work, as a file in the run's folder.
 *
 * Work lands in many steps while the command has the terminal, and is reported once, at the end.
 */
#ifndef SANDBOX_TALLY_H
#define SANDBOX_TALLY_H

#include "sandbox/run.h"

enum tally_kind {
	TALLY_CREATED = 'c',
	TALLY_WRITTEN = 'w',
	TALLY_DELETED = 'd',
	TALLY_REF = 'r',
	TALLY_NOTE = 'n',
};

struct tally {
	size_t written, deleted; /* Files outside git's folders. */
	size_t refs;		 /* Branches and tags that were made, moved or deleted. */
	struct strings notes;	 /* Sentences about what did not simply land. */
};

/* Appends a record to a batch. text is a path, the name of a ref, or a sentence. */
void tally_add(struct buf *batch, enum tally_kind kind, const char *text);
/* Moves the batch to the run's file. What cannot be written there stays in it. */
void tally_save(const struct run *run, struct buf *batch);
/* Sums up the run's file and the batch. Each path and sentence counts once. */
struct tally tally_sum(const struct run *run, const struct buf *batch, struct arena *arena);

/* Keeps notes that could not be shown, since the terminal had gone. */
void tally_keep_unread(const struct run *run, const struct strings *notes, const char *state);
/* Appends all such notes, each run's under a heading, and forgets them. */
void tally_take_unread(struct strings *out, const char *state, struct arena *arena);

#endif
