/* watched.h: one workspace in the daemon's care. workspaces.c says which thread does what. */
#ifndef DAEMON_WATCHED_H
#define DAEMON_WATCHED_H

#include "daemon/notify.h"
#include "daemon/path_queue.h"
#include "daemon/questions.h"
#include "daemon/server.h"
#include "daemon/watches.h"
#include "quarantine/workspace.h"

#include <pthread.h>

/* Nothing watches the home, so it is read again after writes here, but only so often. */
#define BETWEEN_HOME_READS (250 * MILLISECOND)

/* What the daemon's threads share. */
struct shared_state {
	pthread_mutex_t lock; /* For all that is below. Nothing costly is done under it. */
	struct watches watches;
	struct notifier *notifier; /* NULL for no notifications. */
	struct link link;
	struct log log; /* Has a lock of its own, which comes after that one. */
};

/* A policy, which lasts for as long as a workspace is open with it. */
struct counted_policy {
	struct policy *policy;
	unsigned users;
};

/* The signs that git is at work. */
struct git_busy {
	unsigned marks; /* Busy marks that were created and have not been seen to go. */
	int64_t until;	/* It counts as at work until then, even with no mark. */
	int64_t since;	/* The first of the reconciles in a row that have deferred to it, or 0. */
};

/* All times are clock_steady's, and 0 is at once. */
struct watched {
	struct listener listener;
	struct shared_state *shared;
	int64_t id;
	char *root;
	bool expected; /* There should have been a folder at the root when it was added. */

	struct enforcement enforcement;

	/* Under the shared lock. */
	struct watch *top;
	struct ancestor_watch ancestors;
	struct buf inbox; /* Events for the next turn: each is a mask, a path and a NUL. */
	struct request *requests;
	bool overflowed;    /* Events have been lost. */
	bool nudged;	    /* The next turn is to reconcile. */
	bool asked;	    /* A request is new. */
	bool no_descriptor; /* The limit on open files leaves none for it. */
	bool in_turn, retired;
	bool ready, covered; /* As of its last turn: it has had its first look; and that worked. */
	int64_t timer;	     /* When it wants a turn, even if nothing happens. */
	int64_t served;	     /* When its last turn began. */
	bool followed;	     /* Its turn has changed the registry. */
	int64_t revision;    /* As the list last saw it in the ledger. */

	/* Only for the worker whose turn it is. */
	struct ledger *ledger;
	struct counted_policy *policy;
	struct workspace *workspace;	/* NULL while the folder is gone or cannot be opened. */
	struct path_queue writes;	/* Files that are waited for to be closed. */
	struct path_queue removals;	/* Paths that may come straight back. */
	struct path_queue low_priority; /* When one of these is due, all are. */
	struct path_queue walks;
	struct path_queue repositories; /* Git folders whose list of worktrees has changed. */
	struct path_queue polls;	/* The topmost of the folders that could not be watched. */
	int watch_error;		/* Why not; 0 once they all are. */
	bool may_have_moved;
	bool lost;	 /* Events have been missed, so everything has to be looked at. */
	bool rescanning; /* The walks that are left are such a look. */
	bool reconciled; /* The workspace has been, in full, since it was opened. */
	bool unsettled;	 /* The last reconcile ended while files were still changing. */
	bool gone;
	char *moved_to; /* Where its folder has gone, until the registry has been told. */
	struct git_busy git;
	int64_t due;	   /* Of the next reconcile, or try at opening the workspace. */
	int64_t home_due;  /* When to read the person's own config and links again. */
	int64_t home_read; /* When that was last done. */
	int64_t last_mild; /* When a path of low priority was last heard of. */
	int64_t rested;	   /* No turn reconciles before this. */
	int64_t backoff;   /* How long it waited after the last failure, or 0. */
	int64_t blocked;   /* Since when another process has had a lock that it needs, or 0. */
	int status;	   /* Of the last reconcile, or try at opening the workspace. */
	char *trouble;	   /* The failure that was last logged, until it is over. */
};

/* For answers.c, during a turn. */

/* Does all that is queued, due or not. That includes the folders that are polled, if wanted. */
void watched_catch_up(struct watched *watched, bool polls);
/* A reconcile that is awaited is thorough, and does not give way to a git that has just ended. */
struct reconcile watched_plan_reconcile(struct watched *watched, bool awaited);
void watched_reconcile(struct watched *watched, bool awaited);
const char *watched_why_polled(const struct watched *watched, struct arena *arena);

/* For questions.c, during a turn: whether the scan may have yet to see a write, and having it. */
bool watched_is_behind_at(const struct watched *watched, const char *path);
void watched_catch_up_at(struct watched *watched, const char *path);

/* All of the rest are called with the shared lock taken. */

struct watched *watched_new(struct shared_state *shared, const struct registration *registration);
/* Its requests have to be ended first, and its policy is for the caller to release. */
void watched_free(struct watched *watched);

/* When it wants its next turn. */
int64_t watched_due(const struct watched *watched);
/*
 * Hears its events, does what is due and answers its requests, giving up the lock meanwhile. Then
 * watched->policy is the given one. Returns the requests that it has not ended: each has been put
 * off, or has more workspaces on its route.
 */
struct request *watched_turn(struct watched *watched, struct ledger *ledger,
			     struct counted_policy *policy);

#endif
