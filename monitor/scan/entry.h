/* entry.h: one reviewable piece of automation. */
#ifndef SCAN_ENTRY_H
#define SCAN_ENTRY_H

#include "policy/rule.h"
#include "scan/source.h"

/* How each part of a note starts that tells of such a call. "; " separates the parts. */
#define NOTE_UNRESOLVED "it runs something that cannot be resolved: "

enum approval_status {
	APPROVAL_UNKNOWN, /* Not asked yet; or, for a tree, not hashed since it last changed. */
	APPROVAL_GIVEN,
	APPROVAL_REPLACED, /* Approved once, and then replaced by an approved change. */
	APPROVAL_NONE,
};

struct entry {
	const char *path;
	const char *key; /* "" for a whole file or tree. */
	struct digest digest;
	struct digest
		relative;  /* What that would be if its absolute path were relative. Or zero. */
	const char *value; /* A key's value, for people. NULL for a whole file. */
	unsigned line;	   /* 0 for a whole file. */

	const struct rule *rule;     /* For a called file, that of the entry its calls start at. */
	const char *seen_as;	     /* The path that the rule matched; "" for a called file. */
	const char *home;	     /* The folder that the rule's glob starts at. */
	const char *shared;	     /* In a linked worktree: its path from there. Else NULL. */
	const char *says;	     /* When it runs, to follow "This": "runs on npm install". */
	const char *note;	     /* What is odd about it or could not be resolved, or NULL. */
	const struct clause *clause; /* The one that it is judged by, or NULL. */
	bool sets_aside;	     /* It runs a tool that takes unstaged work out of the files. */
	enum action removal;	     /* What happens when it is deleted. */
	bool tree;		     /* It is an installed tree. */
	bool harmless;		     /* It needs no approval, but its removal may. */
	bool unstorable;	     /* There are no bytes: it is special, unreadable or too big. */
	struct digest content;	     /* The image_digest of its file. */
	int64_t ctime;

	/* These depend on its callers, and every update of the scan works them out anew. */
	enum approval_status approval;
	enum trigger trigger;
	enum action action;
	const struct entry *caller; /* The entry through which it gets its trigger, or NULL. */
	/* The unapproved entry without which it would be no entry, or NULL. */
	const struct entry *needs;
};

/* That of an entry for what could not be read or followed. Every command reads it. */
extern const struct rule unjudged_rule;

struct entries {
	VEC(const struct entry *);
};

/* Describes the chain of calls to an entry, "a -> b (key)", or returns NULL if there is none. */
const char *entry_chain(const struct entry *entry, struct arena *arena);

#endif
