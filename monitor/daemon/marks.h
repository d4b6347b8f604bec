/*
 * marks.h: what the enforcer has been told of one workspace.
 *
 * Marked are the files that the scan has read, and the folders in which a new file would count:
 * the root, those that a rule's path leads through, and those that the scan has looked in.
 */
#ifndef DAEMON_MARKS_H
#define DAEMON_MARKS_H

#include "base/map.h"
#include "daemon/link.h"
#include "os/fs.h"
#include "quarantine/workspace.h"

/* Set the first four members and zero the rest. It is for the worker whose turn it is. */
struct marks {
	struct link *link;
	pthread_mutex_t *lock; /* The shared one. For changing by_path, and for the ids in it. */
	const char *root;
	int64_t id;

	unsigned connection; /* 0 while nothing is to be marked. */
	struct map by_path;
	size_t swept;  /* How many there were when those that have gone were last dropped. */
	bool outdated; /* The scan may have come to depend on other folders. */
	struct buf unreviewed; /* Those, each a struct inode_id. */
};

/* For a folder's hooks. */
void marks_on_list(struct marks *marks, const struct policy *policy, const char *path, int fd);
void marks_on_read(struct marks *marks, const char *path, int fd);
/* Marks the folders that the scan depends on, and lists the files that are unreviewed. */
void marks_update(struct marks *marks, struct workspace *workspace);
/* Marks a file that was opened at path, unless it is marked already. Returns whether it did. */
bool marks_add_opened(struct marks *marks, const char *path, int fd);
/* Lists one more as unreviewed, until the next update. */
void marks_suspect(struct marks *marks, struct file_id file);

/* The file that was at the path when it was marked, or a zeroed id. */
struct file_id marks_file_at(const struct marks *marks, const char *path);
/* Whether the file has been marked, at any path. */
bool marks_include(const struct marks *marks, struct file_id file);

/* The rest is called with the shared lock. The first two are also for the main thread. */

/* The path at which a file or folder was marked and still is, in arena. Or NULL. */
const char *marks_find(const struct marks *marks, struct file_id file, struct arena *arena);
/* Notes that a file or folder has lost its mark. */
void marks_forget(struct marks *marks, struct file_id file);
/* Takes back all that the enforcer has been told, except of what lies in one of the roots. */
void marks_clear(struct marks *marks, const struct strings *roots);

#endif
