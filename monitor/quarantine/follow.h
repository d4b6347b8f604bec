/*
 * follow.h: keeping the registry in step with the folders, as they move and as worktrees come and
 * go. Commands and the daemon make the same calls, so it does not matter who comes first.
 *
 * Those that change the registry return 1 if they have, 0 if not, or a negative errno.
 */
#ifndef QUARANTINE_FOLLOW_H
#define QUARANTINE_FOLLOW_H

#include "scan/entry.h"
#include "store/registry.h"

enum {
	/* The writer can make any number, and each costs the daemon a descriptor and a scan. */
	FOLLOW_MAX_WORKTREES = 256
};

/* Whether the folder is missing, or a link or a file has taken its place. */
bool place_has_gone(const char *root);

/*
 * Looks at an absolute path without links, and at the folders above it. One of those may be a
 * workspace that has moved there, or a worktree of a workspace's repository.
 */
must_check int follow_path(struct ledger *ledger, const char *path, struct error *err);
/* Notes which folder is at a workspace's root now, and drops a worktree that has been removed. */
must_check int follow_workspace(struct ledger *ledger, int64_t id, struct error *err);
must_check int follow_all(struct ledger *ledger, struct error *err);

/* A worktree that its repository lists, and that cannot be covered. */
struct uncovered {
	const char *root;
	const char *why; /* To follow "because". */
};

struct uncovered_list {
	VEC(struct uncovered);
};

/*
 * Covers the worktrees that a common git folder lists, if that lies in a workspace. Appends those
 * that it cannot to left, in arena.
 */
must_check int follow_worktrees(struct uncovered_list *left, struct ledger *ledger,
				const char *common, struct arena *arena, struct error *err);
/* The common git folder of the repository at a workspace's root, or NULL. */
const char *follow_common_folder(const char *root, struct arena *arena);

/* Whether an entry is a linked worktree's ".git" file that leads to a folder which is covered. */
bool follow_vouches_for(const struct entry *entry, struct source *source, struct ledger *ledger,
			const struct registration *registration);
/*
 * Whether an entry's value is the very worktree to which the git folder with its file belongs, and
 * one that can be covered. Git then works where it would without the entry.
 */
bool follow_is_own_worktree(const struct entry *entry, struct ledger *ledger,
			    const struct registration *registration);

#endif
