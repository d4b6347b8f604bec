/* change.h: entries that have no approval, and what became of them. */
#ifndef STORE_CHANGE_H
#define STORE_CHANGE_H

#include "scan/entry.h"
#include "store/registry.h"

/* Ledgers store the numbers of both. */
enum change_state {
	CHANGE_PENDING = 0,
	CHANGE_SUPERSEDED = 1,
	CHANGE_APPROVED = 2,
	CHANGE_REJECTED = 3,
};

enum change_kind {
	CHANGE_ADDED = 0,
	CHANGE_MODIFIED = 1,
	CHANGE_DELETED = 2,
	CHANGE_RETURNED = 3,
};

const char *change_state_name(enum change_state state);
const char *change_kind_name(enum change_kind kind);

/* The tool call during which a change appeared, in an agent's own words. Any may be NULL. */
struct hint {
	const char *agent; /* NULL if there is no hint at all. */
	const char *session, *tool, *call;
	const char *subject; /* The start of its command, or its file. */
};

struct change {
	struct digest id; /* Of the project, path, key and digest. */
	int64_t workspace;
	const char *path, *key;
	struct digest digest; /* Zero for a deletion. */
	enum change_state state;
	enum change_kind kind;
	int64_t time; /* When it was last found. */

	/* As in its entry. Strings that an entry lacks are NULL. */
	const char *rule, *seen_as, *shared, *says, *note, *chain;
	unsigned line;
	enum trigger trigger;
	enum action action;
	bool tree;

	/* A key's two values. For a whole file both are NULL: see content and baseline. */
	const char *before, *after;
	struct digest content; /* The writer's file, a tree's manifest, or a parked file's stamp. */
	struct digest baseline; /* The stored file, or manifest, that had the approved value. */
	struct digest stand_in; /* The stored file that holding put in its place. */

	bool held;		/* It is in quarantine, not in the workspace. */
	bool incoming;		/* It is only in a commit so far. Never stored. */
	const char *renamed_to; /* It could not be stored, and lies under this path. Or NULL. */
	bool contested;		/* The writer keeps putting it back. */
	bool standing;		/* It was there before its rule was, and is never held. */
	bool rejected;		/* The person has rejected it before. */
	int streak;		/* How often in quick succession this key has been held. */

	struct digest parent; /* The change without which it would be none, or zero. */
	bool shown;	      /* The person has had the chance to see it with its parent. */

	/* Only read with the change. See hint.h. */
	struct hint hint;
	int64_t hint_time;
};

struct changes {
	VEC(struct change);
};

/* What people type: the start of an id, in hex. */
struct short_id {
	char text[13];
};

/* The id of the change to this content. */
struct digest change_id(int64_t project, const char *path, const char *key,
			const struct digest *digest);
struct short_id change_short_id(const struct digest *id);

/* Appends a workspace's pending changes, the most dangerous first, then by path and key. */
void changes_pending(struct changes *out, struct ledger *ledger, int64_t workspace,
		     struct arena *arena);
/* Appends those at one path, in no order. */
void changes_pending_at(struct changes *out, struct ledger *ledger, int64_t workspace,
			const char *path, struct arena *arena);
/* Appends those that the person has rejected, in no particular order. */
void changes_rejected(struct changes *out, struct ledger *ledger, int64_t workspace,
		      struct arena *arena);
bool change_get(struct change *out, struct ledger *ledger, int64_t workspace,
		const struct digest *id, struct arena *arena);
/*
 * Finds a change in any state by at least six hex digits of its id, in the given
 * workspace or else in any. Fails with -ENOENT, or -ENOTUNIQ if several ids start so.
 */
int change_lookup(struct change *out, struct ledger *ledger, int64_t workspace, const char *hex,
		  struct arena *arena, struct error *err);
void change_save(struct ledger *ledger, const struct change *change);
/* Notes that the person has been shown these changes. */
void changes_mark_shown(struct ledger *ledger, const struct changes *changes);

static inline bool change_is_pending(const struct change *change)
{
	return change->state == CHANGE_PENDING;
}

static inline bool change_is_approved(const struct change *change)
{
	return change->state == CHANGE_APPROVED;
}

static inline bool change_is_held(const struct change *change)
{
	return change->held;
}

static inline bool change_is_contested(const struct change *change)
{
	return change->contested;
}

#endif
