/*
 * adoption.h: the person's commands whose outputs are to be approved when they end.
 *
 * Other processes need to know of one: those that the command starts, and for a typed command the
 * one that finishes it. Like a window, a record ends with its owner.
 */
#ifndef STORE_ADOPTION_H
#define STORE_ADOPTION_H

#include "base/buf.h"
#include "store/ledger.h"

#include <sys/types.h>

struct adoption_record {
	pid_t owner;
	int64_t start;
	const char *head;  /* The commit that was checked out then, or NULL. */
	const char *agent; /* One that has been at work meanwhile, for people. Or NULL. */
	bool typed;	   /* The owner is the person's shell. */
	bool builds;
	struct str words, scripts, pending; /* guard/adopt.c packs these. */
};

struct adoption_records {
	VEC(struct adoption_record);
};

void adoption_save(struct ledger *ledger, int64_t workspace, const struct adoption_record *record);
/* Appends the records whose owners are running, oldest first. */
void adoptions_list(struct adoption_records *out, struct ledger *ledger, int64_t workspace,
		    struct arena *arena);
/* Notes in every record that an agent has been at work. */
void adoptions_disturb(struct ledger *ledger, int64_t workspace, const char *agent);

#endif
