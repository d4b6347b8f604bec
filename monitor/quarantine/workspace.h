/*
 * workspace.h: a registered workspace, open for reconciling with the ledger.
 *
 * The daemon keeps a workspace open and tells it what was touched. A command opens one, lets
 * it look, and reconciles once. Either way workspace_reconcile is the one path by which
 * changes are found and held, and running it again changes nothing.
 */
#ifndef QUARANTINE_WORKSPACE_H
#define QUARANTINE_WORKSPACE_H

#include "scan/scan.h"
#include "store/change.h"
#include "store/history.h"
#include "workspace/seal.h"

struct workspace;

/* Borrows the ledger and the policy. Fails with -ENOENT if the folder has gone. */
int workspace_open(struct workspace **out, struct ledger *ledger, const struct policy *policy,
		   const struct registration *workspace, struct error *err);
void workspace_close(struct workspace *workspace);

static inline void drop_workspace(struct workspace **workspace)
{
	workspace_close(*workspace);
}

/* The workspace's record, as of the last reconcile. */
const struct registration *workspace_registration(const struct workspace *workspace);
struct ledger *workspace_ledger(const struct workspace *workspace);
const struct policy *workspace_policy(const struct workspace *workspace);
struct folder *workspace_folder(struct workspace *workspace);
/* For scan_walk, scan_touch and reading the entries. Only the workspace updates it. */
struct scan *workspace_scan(struct workspace *workspace);
/* Gives this workspace's verdicts to another scan, such as one of a commit. */
struct approvals *workspace_approvals(struct workspace *workspace);

/*
 * Tells a scan of every path that the ledger knows in this workspace. Once a daemon has
 * caught up, that finds what a walk would, at a cost that does not grow with the tree.
 */
void workspace_recall(struct workspace *workspace, struct scan *scan);

struct reconcile {
	/* Move what is to be held into quarantine. Otherwise it is only recorded. */
	bool hold;
	/* Git is at work: leave routine changes to its tracked files for the next time. */
	bool patient;
	/* Fail with -EWOULDBLOCK rather than wait for the workspace's lock. */
	bool no_wait;
	/* Commit once at most, and leave the rest for the next call. */
	bool brief;
	/*
	 * Hash the installed trees that this command reads; "*" for all of them. A tree that
	 * has been touched since it was last hashed is otherwise left as the ledger has it.
	 */
	const struct command_reads *seal;
	seal_progress *progress;
	/* Hears of each event, once it is committed. change is NULL if it has none. */
	void (*announce)(void *context, const struct event *event, const struct change *change);
	void *context;

	/* Set to the clock_steady at which there is more to do without any event, or to 0. */
	int64_t again;
	/* Set if it has held, once more, what the writer keeps putting back. */
	bool fought;
};

/*
 * Brings the ledger, and with hold the workspace, into line with the files that the scan
 * knows of. If one file cannot be dealt with, the others still are, and the call fails.
 */
int workspace_reconcile(struct workspace *workspace, struct reconcile *how, struct error *err);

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
 * its ever touching the folder. The workspace has to have looked at the workspace, by a walk or by
 * workspace_recall. After a crash it can be called again with the same work.
 */
int workspace_import(struct workspace *workspace, struct import *import, struct reconcile *how,
		     struct error *err);

/* What stands in the way of a command. */
struct obstacles {
	struct changes changes;
	bool contested; /* The workspace is; changes has the contested ones. */
	bool unsealed;	/* It reads a tree that has not been hashed since it changed. */
};

/*
 * Reconciles, having read again the files that the command reads, and finds the held and
 * gated changes that it would meet. One that only looks may pass those in quarantine.
 * The profile is for the caller to heed.
 */
int workspace_judge(struct obstacles *out, struct workspace *workspace,
		    const struct command_reads *reads, bool looks, struct reconcile *how,
		    struct arena *arena, struct error *err);

/*
 * The file in the state folder's "notices" folder, named by a workspace's id, that sums up
 * what is pending there for the shell's prompt. It exists only while something is held or
 * gated, and holds the root, a NUL, then "HELD GATED ID\n": two counts and the latest short id.
 */
#define WORKSPACE_NOTICES REGISTRY_NOTICES

#endif
