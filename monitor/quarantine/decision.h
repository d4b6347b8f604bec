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
	/* Set the evidence, unless it is a review, and any detail. Who is filled in, but for
	 * upstream. */
	struct provenance by;
	/* Of rivals, take the latest. Where a release conflicts, store the file and replace it. */
	bool overwrite;
	int64_t serial; /* 0 at first. Calls that share it are undone together. */
	bool undoing;	/* Set by decision_undo. */

	struct arena *arena;
	struct changes done;
	struct changes set_aside; /* The rivals of what was approved. They stay stored. */
	struct strings reverted;  /* What else a rejection has taken along, for people. */
};

/* The variable by which this process's environment shows a coding agent, or NULL. */
const char *agent_mark(const struct policy *policy);
/* Whether there is one. */
bool agent_is_marked(const struct policy *policy);

/* Whether its version is a guess at how two writes go together. Its note then says so. */
bool change_is_guessed(const struct change *change);
/* Whether two pending changes come from versions of a file that cannot both be in it. */
bool changes_are_rivals(const struct workspace *workspace, const struct change *a,
			const struct change *b);

/* Fails as decision_approve would for rivals, so that nobody is asked in vain. */
must_check int decision_check_rivals(struct workspace *workspace, const struct changes *changes,
				     const struct decision *decision, struct error *err);

/*
 * Approves exactly these changes, and merges the held ones into the files as they are now. Fails
 * with -ESTALE, deciding nothing, if one is no longer pending, and with -EBUSY for rivals or a
 * release that conflicts. In a review, what they call is approved with them if it has been shown.
 *
 * A file that is held whole comes back only once all the changes in it are approved. Until
 * then those that are approved stay held.
 */
must_check int decision_approve(struct workspace *workspace, const struct changes *changes,
				struct decision *decision, struct error *err);
/* Reconciles, and approves the pending changes that pass a test. */
must_check int decision_approve_where(struct workspace *workspace,
				      bool (*test)(const struct change *),
				      struct decision *decision, struct error *err);
/* Approves incoming changes, for when they arrive. Their content has to be stored. */
must_check int decision_trust(struct workspace *workspace, const struct changes *changes,
			      struct decision *decision, struct error *err);
/* Likewise, but only for as long as they stay in place below root. See store/loan.h. */
must_check int decision_lend(struct workspace *workspace, const struct changes *changes,
			     const char *root, struct decision *decision, struct error *err);

/* Puts the baseline back. The rejected content stays stored. */
must_check int decision_reject(struct workspace *workspace, const struct changes *changes,
			       struct decision *decision, struct error *err);
/* Ends the approval that a change got. Where its content is in place, it is a change again. */
must_check int decision_revoke(struct workspace *workspace, const struct change *change,
			       struct decision *decision, struct error *err);
/*
 * Takes back the latest decision. Fails with -ENOENT if there is none, and with -ESTALE if about is
 * not NULL and is not the id of one of its changes.
 */
must_check int decision_undo(struct workspace *workspace, const struct digest *about,
			     struct decision *decision, struct error *err);

/* The rest is in edit.c. */

/* The person's edit of a private copy of one file. */
struct file_edit {
	const char *path;
	struct image original;	   /* What the workspace has. */
	struct image start;	   /* What the editor opens. */
	const struct change *from; /* The change whose version that is, or NULL. */
};

/* Fills in an edit of the file at path or, if change is not NULL, of that change's version. */
must_check int edit_begin(struct file_edit *out, struct workspace *workspace, const char *path,
			  const struct change *change, struct arena *arena, struct error *err);
/*
 * Writes the person's text, and approves the entries in which it differs from the original. What
 * they have taken out of a held version is rejected. Fails with -ESTALE, having stored their
 * text and named its id, if the file has changed since and the two cannot be merged.
 */
must_check int decision_edit(struct workspace *workspace, const struct file_edit *edit,
			     struct str text, struct decision *decision, struct error *err);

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
must_check int save_changes(struct changes *out, struct workspace *workspace,
			    const struct save *save, struct arena *arena, struct error *err);
/* Approves changes that the person has written. What they newly call is gated, not held. */
must_check int decision_approve_own(struct workspace *workspace, const struct changes *own,
				    struct decision *decision, struct error *err);
/* Approves those changes, and releases the ones that are held. */
must_check int decision_save(struct workspace *workspace, const struct save *save,
			     struct decision *decision, struct error *err);
/* Likewise for the daemon, which gives the evidence. Fails with -EWOULDBLOCK rather than wait. */
must_check int decision_witnessed_save(struct workspace *workspace, const struct save *save,
				       struct decision *decision, struct error *err);

#endif
