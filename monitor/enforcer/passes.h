/*
 * passes.h: the readings that the daemon has allowed in advance, for a second.
 *
 * A search opens thousands of files, and a build opens the same headers again and again. The
 * kernel's ignore marks would be faster, but they survive a rename. A file's ctime does not.
 */
#ifndef ENFORCER_PASSES_H
#define ENFORCER_PASSES_H

#include "ipc/enforcer.h"

#include <sys/types.h>

/* Who opens what. One that has been allowed serves as the pass for others. */
struct access {
	pid_t thread;
	struct inode_id program, file;
	int64_t ctime;
	bool is_folder;
	int64_t came; /* A pass counts from then, since the answer may cross a revocation. */
};

/* Zeroed, there are none. A new pass takes the place of any with a like number. */
struct passes {
	struct access viewers[64], data[4096];
	int64_t data_revoked;
};

/* For whatever the thread reads, until it executes another program. */
void passes_add_viewer(struct passes *passes, const struct access *access);
/* For whoever reads the file, until it is changed, renamed or linked. */
void passes_add_data(struct passes *passes, const struct access *access);
void passes_revoke_data(struct passes *passes);

/* Whether a pass covers an open, which is not for execution. fd is the event's. */
bool passes_cover(const struct passes *passes, const struct access *access, int fd);

#endif
