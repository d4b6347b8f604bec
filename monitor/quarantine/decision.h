/*
 * decision.h: the person's decisions, and what they do to the workspace.
 *
 * Each call takes the workspace's lock and needs a workspace that has been reconciled. Each
 * appends to decision->done the changes that it decided, as they are afterwards.
 */
#ifndef QUARANTINE_DECISION_H
#define QUARANTINE_DECISION_H

#include "quarantine/workspace.h"

struct decision {
	const char *what;   /* For the history: "approved" if NULL, "adopted" or "trusted". */
	const char *detail; /* Likewise, or NULL. */
	bool overwrite;	    /* Where a release conflicts, store the file as it is and replace it. */
	bool alone;	    /* Approve nothing that the changes call, since nobody is looking. */
	int64_t serial;	    /* 0 at first. Calls that share it are undone together. */

	struct arena *arena;
	struct changes done;
};

/*
 * Approves exactly these changes, with those that they call if these have been shown, and
 * merges the held ones into the files as they are now. Fails with -ESTALE, deciding nothing,
 * if one is no longer pending, and with -EBUSY for a release that conflicts.
 *
 * A file that is held whole comes back only once all the changes in it are approved. Until
 * then those that are approved stay held.
 */
int decision_approve(struct workspace *workspace, const struct changes *changes,
		     struct decision *decision, struct error *err);

/* Puts the baseline back. The rejected content stays stored. */
int decision_reject(struct workspace *workspace, const struct changes *changes,
		    struct decision *decision, struct error *err);

/* Ends the approval that a change got. Where its content is in place, it is a change again. */
int decision_revoke(struct workspace *workspace, const struct change *change,
		    struct decision *decision, struct error *err);

/* Takes back the latest decision. Fails with -ENOENT if there is none. */
int decision_undo(struct workspace *workspace, struct decision *decision, struct error *err);

/*
 * Approves entries of another scan, such as one of a commit, for when they arrive.
 * Those that are approved already are left out. One with a zero digest stands for a deletion.
 */
int decision_trust(struct workspace *workspace, struct scan *scan, const struct entries *entries,
		   struct decision *decision, struct error *err);

/*
 * Describes an entry of any scan as the change that it would be here, to show it. Stores
 * its file, so that content_get finds it, but records no change.
 */
int decision_preview(struct change *out, struct workspace *workspace, struct scan *scan,
		     const struct entry *entry, struct arena *arena, struct error *err);

/*
 * Writes the person's own version of a file, and approves the entries in which it differs
 * from original, the version that they started from. Fails with -ESTALE, having stored their
 * version and named its id, if the file has changed since and the two cannot be merged.
 */
int decision_edit(struct workspace *workspace, const char *path, const struct image *original,
		  const struct image *edited, struct decision *decision, struct error *err);

/* What an editor says of a file that it has written itself. */
struct save {
	const char *path;
	struct str original; /* The buffer before the person changed it. */
	struct str saved;
};

/*
 * Appends the changes, held or not, that a save made: those whose content is that of the saved
 * text and not of the original. The file itself is no evidence, since a writer may have replaced
 * it. A change to an entry that was itself unreviewed is left out.
 */
void save_changes(struct changes *out, struct workspace *workspace, const struct save *save,
		  struct arena *arena);
/* Approves those changes, and releases the ones that are held. */
int decision_save(struct workspace *workspace, const struct save *save, struct decision *decision,
		  struct error *err);

/* The earliest ctime of any file in an installed tree that this workspace has hashed, or 0. */
int64_t workspace_tree_oldest(const struct workspace *workspace, const char *path);

#endif
