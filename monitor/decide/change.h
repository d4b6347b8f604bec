/* change.h: an entry that has no approval, and the states that it goes through. */
#ifndef DECIDE_CHANGE_H
#define DECIDE_CHANGE_H

#include "scan/entry.h"

/* docs/architecture.md draws these. The first five are pending: a person has yet to decide. */
enum change_state {
	CHANGE_IN_PLACE,
	CHANGE_HELD,
	CHANGE_CONTESTED_IN_PLACE, /* The writer keeps putting it back, and just has. */
	CHANGE_CONTESTED_HELD,
	CHANGE_INCOMING, /* It is only in a commit so far. Never stored. */

	CHANGE_APPROVED_HELD, /* It waits for the other changes in a file that is held whole. */
	CHANGE_APPROVED,
	CHANGE_REJECTED,
	CHANGE_SUPERSEDED, /* It is no longer in the workspace, and was never decided. */
};

/* All that can happen to a change. */
enum change_event {
	ON_FIND, /* It is seen in its file. */
	ON_HOLD,
	ON_CONTEST,
	ON_APPROVE,
	ON_RELEASE,
	ON_REJECT,
	ON_SUPERSEDE,
	ON_WITHDRAW, /* Its approval is revoked or undone. */
	ON_REOPEN,   /* Its rejection is undone. */
};

/* Ledgers store these numbers. */
enum change_kind {
	CHANGE_ADDED = 0,
	CHANGE_MODIFIED = 1,
	CHANGE_DELETED = 2,
	CHANGE_RETURNED = 3, /* To a value that an approved change replaced. */
};

/* What is remembered of this content at this key, through all its states until it is approved. */
struct change_history {
	bool rejected;
	/* It was there before anything made it count: a newer rule, or the person's own edit. */
	bool preexisting;
	int streak; /* How often in quick succession the key has been held. */
};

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
	struct digest digest;	 /* Zero for a deletion. */
	enum change_state state; /* Only change_advance moves it. */
	struct change_history history;
	enum change_kind kind;
	int64_t time; /* When it was last found. */

	/* As in its entry. Strings that an entry lacks are NULL. */
	const char *rule, *seen_as, *shared, *says, *note, *chain;
	unsigned line;
	enum trigger trigger;
	enum action action; /* As its latest verdict had it. */
	bool tree;

	/* A key's two values. For a whole file both are NULL: see content and baseline. */
	const char *before, *after;
	struct digest
		content; /* The writer's file, a tree's manifest, or a renamed file's stamp. */
	struct digest baseline; /* The stored file, or manifest, that had the approved value. */
	struct digest stand_in; /* The stored file that holding put in its place. */
	const char *renamed_to; /* It could not be stored, and lies under this path. Or NULL. */

	struct digest parent; /* The change without which it would be none, or zero. */
	bool shown;	      /* The person has had the chance to see it with its parent. */

	const char *commit; /* One that would bring it, if it is incoming. Or NULL. */

	/* Who is known to have made it, or NULL. change_save stores it, and never takes it away. */
	const struct provenance *by;

	/* Only read with the change. See store/hint.h. */
	struct hint hint;
	int64_t hint_time;
};

struct changes {
	VEC(struct change);
};

/* The state that an event leads to, or -1 if it cannot happen in this one. */
int change_next_state(enum change_state state, enum change_event event);
/* Applies an event, which has to be possible. */
void change_advance(struct change *change, enum change_event event);

bool change_is_pending(const struct change *change);
bool change_is_approved(const struct change *change);
/* Whether it is in quarantine, rather than in the workspace. */
bool change_is_held(const struct change *change);
bool change_is_contested(const struct change *change);
/* Whether it is held or gated, and not only flagged. */
bool change_is_blocking(const struct change *change);

/* "pending", "approved", "rejected" or "superseded". */
const char *change_state_name(enum change_state state);
const char *change_kind_name(enum change_kind kind);

/* What people type: the start of an id, in hex. */
struct short_id {
	char text[13];
};

/* The id of the change to this content. */
struct digest change_id(int64_t project, const char *path, const char *key,
			const struct digest *digest);
struct short_id change_short_id(const struct digest *id);

/* A copy that borrows nothing. It has no hint and no provenance. */
struct change change_copy(const struct change *change, struct arena *arena);

/* Groups of changes. Each result keeps the order of all. */

bool group_has(const struct changes *group, const struct change *change);
/* Those that are not in group. */
struct changes group_without(const struct changes *all, const struct changes *group,
			     struct arena *arena);
/* Those that are in group or that it calls, however indirectly. */
struct changes group_with_callees(const struct changes *all, const struct changes *group,
				  struct arena *arena);
/* Those that are tied to group by a call in either direction or by sharing a file. */
struct changes group_family(const struct changes *all, const struct changes *group,
			    struct arena *arena);
/* Those that were found with no lull between them and the given time. */
struct changes group_burst(const struct changes *all, int64_t time, struct arena *arena);
/* Those that pass a test, such as change_is_held. */
struct changes group_where(const struct changes *all, bool (*test)(const struct change *),
			   struct arena *arena);

/* A view of one change as a group. */
static inline struct changes group_of(const struct change *change)
{
	return (struct changes){ .at = (struct change *)change, .len = 1 };
}

#endif
