/* clone.h: making a workspace of a repository, with nothing in it approved. */
#ifndef QUARANTINE_CLONE_H
#define QUARANTINE_CLONE_H

#include "git/clone.h"
#include "quarantine/workspace.h"

struct clone_request {
	struct clone *clone; /* Its root_fd is -1. */
	const char *state;   /* The state folder. */
	const struct policy *policy;
	enum profile profile;

	seal_progress *hashing;
	void (*writing)(void *context, size_t done, size_t total);
	/* Called once the workspace is registered, and can no longer be taken back. */
	int (*finished)(void *context, struct workspace *workspace);
	void *context;
};

/*
 * Claims the folder, fetches, holds what is to be held and writes the rest. A failure or a signal
 * leaves nothing behind. This forks, so no ledger may be open, and it returns in both processes:
 * in the child with an error or what finished gave, and in the parent with the child's exit status.
 */
int clone_workspace(const struct clone_request *request);

#endif
