/*
 * workspace.h: a registered workspace, open for reconciling with the ledger.
 *
 * The daemon keeps one open and tells its scan what was touched. A command opens one, has it look,
 * and reconciles once. Either way workspace_reconcile is the one path by which changes are found
 * and held, and running it again changes nothing.
 */
#ifndef QUARANTINE_WORKSPACE_H
#define QUARANTINE_WORKSPACE_H

#include "scan/scan.h"
#include "store/change.h"
#include "store/history.h"
#include "workspace/seal.h"

struct workspace;

/* Borrows the ledger and the policy. Fails with -ENOENT if the folder has gone. */
must_check int workspace_open(struct workspace **out, struct ledger *ledger,
			      const struct policy *policy, const struct registration *registration,
			      struct error *err);
void workspace_close(struct workspace *workspace);

static inline void drop_workspace(struct workspace **workspace)
{
	workspace_close(*workspace);
}

/* For a thread that takes the workspace over from another, and has its own connection. */
void workspace_use_ledger(struct workspace *workspace, struct ledger *ledger);

/* As of the last reconcile. */
const struct registration *workspace_registration(const struct workspace *workspace);
struct ledger *workspace_ledger(const struct workspace *workspace);
const struct policy *workspace_policy(const struct workspace *workspace);
struct folder *workspace_folder(struct workspace *workspace);
/* For scan_walk, scan_touch and reading the entries. Only the workspace updates it. */
struct scan *workspace_scan(struct workspace *workspace);
/* Gives this workspace's approvals to another scan, such as one of a commit. */
struct approvals *workspace_approvals(struct workspace *workspace);

/* Reads the person's own config and links, as opening does. Returns whether they lead elsewhere
 * now. */
bool workspace_follow_home(struct workspace *workspace);
const struct named_paths *workspace_home_leads(const struct workspace *workspace);

/*
 * Tells a scan of every path that the ledger knows in this workspace. Once a daemon has
 * caught up, that finds what a walk would, at a cost that does not grow with the tree.
 */
void workspace_recall(struct workspace *workspace, struct scan *scan);

/* Sets *out to the pending changes, the most dangerous first. */
must_check int workspace_pending(struct changes *out, const struct workspace *workspace,
				 struct arena *arena, struct error *err);
/*
 * Whether the ledger still has the records that agree with the scan, so that the two may be mixed.
 */
bool workspace_is_current(const struct workspace *workspace);
/* The revision of those records. 0 before the first reconcile. */
int64_t workspace_revision(const struct workspace *workspace);
/* Notes that the person has been shown these changes together. */
must_check int workspace_mark_shown(struct workspace *workspace, const struct changes *changes,
				    struct error *err);
/* Says who made these changes, for log, diff and review to show. It decides nothing. */
must_check int workspace_attribute(struct workspace *workspace, const struct changes *changes,
				   const struct provenance *by, struct error *err);
/* Has the blocking changes that are in place stay gated for good, and appends them to out. */
must_check int workspace_leave_in_place(struct changes *out, struct workspace *workspace,
					struct arena *arena, struct error *err);
/* Who approved an entry, and when (or 0). False if it is not approved, or needs no approval. */
bool workspace_approved_by(struct provenance *out, int64_t *time, const struct workspace *workspace,
			   const struct entry *entry, struct arena *arena);
/*
 * Hashes an installed tree, with no need for a scan. Stores the seal if it differs from the
 * ledger's or if renew is set, and returns whether it has.
 */
must_check int workspace_seal_tree(struct workspace *workspace, const char *path,
				   const struct rule *rule, bool renew, seal_progress *progress,
				   struct error *err);
/* The earliest ctime of any file in an installed tree that has been hashed since the open, or 0. */
int64_t workspace_tree_oldest(const struct workspace *workspace, const char *path);

/* What a command reads that may read anything. */
extern const struct command_reads reads_everything;

struct reconcile {
	/* Move what is to be held into quarantine. Otherwise it is only recorded. */
	bool hold;
	bool git_busy; /* As in a situation. */
	bool enforced; /* The enforcer gates opens here, so what it cannot gate is held. */
	/* Fail with -EWOULDBLOCK rather than wait for a lock. What has to be held is, even so. */
	bool no_wait;
	/* Make one round at most, and leave the rest for the next call. */
	bool brief;
	/*
	 * Hash the installed trees that this command reads. A tree that has been touched since it
	 * was last hashed is otherwise left as the ledger has it.
	 */
	const struct command_reads *seal;
	seal_progress *progress;
	/* Hears of each event, once it is committed. */
	void (*announce)(void *context, const struct event *event, const struct change *change);
	void *context;

	/* Set to the clock_steady at which there is more to do without any event, or to 0. */
	int64_t again;
	/* Set if it has held, once more, what the writer keeps putting back. */
	bool fought;
};

/*
 * Brings the ledger, and with hold the workspace, into line with the files that the scan knows
 * of. If one file cannot be dealt with, the others still are, and the call fails. Unless it is
 * brief, it fails with -EINPROGRESS if the files keep changing.
 */
must_check int workspace_reconcile(struct workspace *workspace, struct reconcile *how,
				   struct error *err);
/* After -EWOULDBLOCK, says which lock is being waited for and who has it. This takes a while. */
void workspace_explain_wait(const struct workspace *workspace, struct error *err);
/* Walks, hashes every tree and reconciles without holding: all that a review needs first. */
must_check int workspace_refresh(struct workspace *workspace, seal_progress *progress,
				 struct error *err);
/*
 * Ties each change that could not be stored to its file as that is now, which is what the person is
 * about to see. One whose file has changed since the last call gives way to a new id.
 */
must_check int workspace_stamp_renamed(struct workspace *workspace, struct error *err);

/* Work that was done elsewhere, such as in a sandbox, and is to come into the workspace. */
struct import {
	struct source *from;
	/* Every path that differs. One that from lacks is deleted, with all below it. */
	struct strings paths;
	/*
	 * Called once, with the lock taken, to write each of the paths as safe has it. That is as
	 * from has it, less what has gone to quarantine.
	 */
	int (*land)(struct import *import, struct source *safe, struct error *err);
	/* Set before that, in arena: what was to be held but has no bytes to store, or no room. */
	struct strings unstored;
	struct arena *arena;
};

/*
 * Judges the workspace as it would be with the work in it, and holds what is to be held without
 * its ever touching the folder. The scan has to have looked at the workspace, by a walk or by
 * workspace_recall. After a crash it can be called again with the same work.
 */
must_check int workspace_import(struct workspace *workspace, struct import *import,
				struct reconcile *how, struct error *err);

#endif
