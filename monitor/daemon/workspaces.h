/* workspaces.h: a ward for each registered workspace, kept in step with the ledger and the packs.
 */
#ifndef DAEMON_WORKSPACES_H
#define DAEMON_WORKSPACES_H

#include "daemon/server.h"
#include "daemon/watched.h"

#include <sys/stat.h>

/* Zero it, and do not move it while it is open. */
struct roster {
	struct listener listener; /* Of the state folder. */
	struct commons commons;
	const struct dirs *dirs;
	struct watch *state;

	struct arena arena; /* Of the two lists. */
	struct {
		VEC(struct ward *);
	} wards;
	struct strings roots;

	struct stat ledger_file;
	long generation; /* The ledger's, when the registry was last read. */
	int64_t due;	 /* When to read it again. */
	bool orphaned;	 /* The ledger that is open is no longer the one in the state folder. */
	bool draining;	 /* Events may be waiting that the descriptor does not show. */
	char *ledger_trouble, *policy_trouble;
};

/* Loads the packs and opens the ledger, which it creates if need be. Events have to be open. */
int roster_open(struct roster *roster, const struct dirs *dirs, struct error *err);
void roster_close(struct roster *roster);

/* Hears up to limit events. */
void roster_drain(struct roster *roster, size_t limit);
/* Gives a turn to the ward that has waited longest, if any wants one. */
void roster_turn(struct roster *roster);
int64_t roster_due(const struct roster *roster);
bool roster_is_ready(const struct roster *roster);
/* Gives back the memory that work has left in use. */
void roster_trim(struct roster *roster);

/* Hears every event so far, and picks up changes to the registry and the packs. */
void roster_refresh(struct roster *roster);
/* In requests.c, a server_answer whose context is the roster. */
void roster_answer(void *context, struct request *request);

#endif
