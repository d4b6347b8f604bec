/* dirs.h: where hostgate's own files are. All paths are absolute. */
#ifndef OS_DIRS_H
#define OS_DIRS_H

#include "base/error.h"

struct dirs {
	const char *state;  /* The ledger, the shims, locks and the socket. */
	const char *config; /* The person's; packs are in its rules folder. */
	const char *admin;  /* An administrator's, likewise. */
	const char *data;   /* What is shipped, likewise. */
	const char *bin;    /* Holds hostgate and hostgate-guard. */
};

/*
 * Fills in the members that are still NULL, from the environment and the
 * program's own place. Creates nothing.
 */
int dirs_find(struct dirs *dirs, struct arena *arena, struct error *err);
/* Likewise, but leaves out state, and also config if there is no home. */
int dirs_find_packs(struct dirs *dirs, struct arena *arena, struct error *err);

#endif
