/*
 * watched.h: one workspace in the daemon's care.
 *
 * Hearing an event only notes what is to be done. The work is done in turns, and each ends
 * with at most one step of a reconcile, so that the daemon can share its time among the wards.
 */
#ifndef DAEMON_WATCHED_H
#define DAEMON_WATCHED_H

#include "daemon/ancestors.h"
#include "daemon/notify.h"
#include "daemon/path_queue.h"
#include "quarantine/workspace.h"

#define POLL_EVERY (2 * SECOND)

/* What all wards share. Close their workspaces before replacing the policy. */
struct commons {
	struct ledger *ledger;
	struct policy *policy;
	struct watches watches;
	struct log log;
	struct notifier *notifier; /* NULL for no notifications. */
};

/* The signs that git is at work. */
struct bustle {
	unsigned marks; /* Busy marks that were created and have not been seen to go. */
	int64_t until;	/* It counts as at work until then, even with no mark. */
	int64_t since;	/* The first of the patient reconciles in a row, or 0. */
};

struct ward {
	struct listener listener;
	struct commons *commons;
	int64_t id;
	char *root;
	struct workspace *workspace; /* NULL while the folder is gone or cannot be opened. */
	struct watch *top;
	struct ancestor_watch ancestors;

	struct path_queue writes;   /* Files that are waited for to be closed. */
	struct path_queue removals; /* Paths that may come straight back. */
	struct path_queue chores;   /* Paths of mild concern. When one is due, all are. */
	struct path_queue walks;
	struct path_queue polls; /* The topmost of the folders that could not be watched. */
	int watch_error;	 /* Why not; 0 once they all are. */
	bool lost;		 /* Events have been missed, so everything has to be looked at. */
	bool scanning;		 /* The walks that are left are such a look. */
	bool reconciled;	 /* The workspace has been, in full, since it was opened. */
	bool gone;
	struct bustle bustle;

	int64_t due;	 /* Of the next reconcile, or try at opening the workspace. */
	int64_t rested;	 /* No turn reconciles before this. */
	int64_t served;	 /* When its last turn began. */
	int64_t backoff; /* How long it waited after the last failure, or 0. */
	int status;	 /* Of the last reconcile, or try at opening the workspace. */
	char *trouble;	 /* The failure that was last logged, until it is over. */
};

struct ward *ward_new(struct commons *commons, const struct registration *registration);
void ward_free(struct ward *ward);

/* When it wants its next turn. */
int64_t ward_due(const struct ward *ward);
void ward_turn(struct ward *ward);

/* Does at once all that was put off, up to the reconcile. poll includes the unwatched folders. */
void ward_catch_up(struct ward *ward, bool poll);
/* Reconciles, if there is a workspace, for someone who is waiting. */
void ward_reconcile(struct ward *ward);
/* Whether a reconcile for someone who is waiting is to be patient. */
bool ward_is_patient(struct ward *ward);
void ward_announce(struct ward *ward, const struct event *event, const struct change *change);

/* Has its next turn reconcile. */
void ward_nudge(struct ward *ward, int64_t when);
/* Has its next turn look at everything. */
void ward_lose_track(struct ward *ward);
/* Its next turn opens the workspace again. */
void ward_close_workspace(struct ward *ward);

/* Whether it has had its first look and reconcile, or has failed at them. */
bool ward_is_ready(const struct ward *ward);
/* Whether events cover all of it, and its last reconcile did not fail. */
bool ward_is_whole(const struct ward *ward);
/* Appends a sentence for each reason why not. */
void ward_holes(struct strings *out, const struct ward *ward, struct arena *arena);

/* In walking.c: has a newly opened workspace's folders watched as they are listed, and asks for a
 * scan.
 */
void ward_begin_walking(struct ward *ward);
/* Walks what is waiting to be: one folder at least, and none after the deadline. */
void ward_walk(struct ward *ward, int64_t deadline);
/* Says why some folders are polled. */
const char *ward_watch_hole(const struct ward *ward, struct arena *arena);

/* In hearing.c, the listener that turns a ward's events into its work. */
void ward_hear(struct listener *listener, const char *path, uint32_t mask);
/* Tells the scan of a path now. */
void ward_touch(struct ward *ward, const char *path);

#endif
