/* workspaces.h: the daemon's list of workspaces, and the workers that give them their turns. */
#ifndef DAEMON_WORKSPACES_H
#define DAEMON_WORKSPACES_H

#include "daemon/tools.h"
#include "daemon/watched.h"

#include <sys/stat.h>

/* After this much work, memory is given back. */
#define WORK_BEFORE_TRIM (20 * MILLISECOND)

/* Zero it, and do not move it while it is open. All of it is under the shared lock. */
struct workspace_list {
	struct listener listener; /* Of the state folder. */
	struct shared_state shared;
	const struct dirs *dirs;
	struct watch *state;
	struct tool_watch tools;

	struct arena arena; /* Of the three lists. */
	struct {
		VEC(struct watched *);
	} watched;
	struct strings roots, watched_roots;
	struct counted_policy *policy;
	char *policy_trouble;

	struct ledger *ledger; /* The main thread's connection. */
	struct stat ledger_file;
	long generation;    /* The ledger's, when the registry was last read. */
	int64_t ledger_due; /* When to read it again. */
	char *ledger_trouble;
	bool orphaned; /* The ledger that is open is no longer the one in the state folder. */
	bool draining; /* Events may be waiting that the descriptor does not show. */

	pthread_cond_t work, no_workers;
	unsigned workers, idle_workers, max_workers;
	int64_t last_start; /* Of any turn, or of a worker. */
	int64_t worked;	    /* For how long turns have run. The main thread takes from it. */
	bool stopping;

	/* The main thread sleeps until wake_at, unless a worker wakes it. */
	int waker;
	int64_t wake_at;
};

/*
 * Loads the packs, opens the ledger, which it creates if need be, and starts a worker. Events have
 * to be open. The calls here are for the main thread, which has the shared lock for all of them.
 */
int workspaces_open(struct workspace_list *list, const struct dirs *dirs, struct error *err);
/* Waits for the turns that are under way. Call it before the events are closed. */
void workspaces_stop(struct workspace_list *list);
void workspaces_close(struct workspace_list *list);

/* Puts up to limit events into their workspaces' inboxes. */
void workspaces_drain(struct workspace_list *list, size_t limit);
/* Finds a worker for what is due, and returns when to call again. */
int64_t workspaces_dispatch(struct workspace_list *list);
/* Whether each has had its first look. If so, counts those for which that worked, and all. */
bool workspaces_are_ready(const struct workspace_list *list, size_t *covered, size_t *count);

/* A server_handler, whose context is the list. */
void workspaces_handle(void *context, struct request *request);

#endif
