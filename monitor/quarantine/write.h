/*
 * write.h: writing ordinary files, links, folders and deletions into a workspace.
 *
 * No call follows a link or leaves the folder, and each change appears at once. Nothing is
 * judged here, and nothing is synced: the caller does both.
 */
#ifndef QUARANTINE_WRITE_H
#define QUARANTINE_WRITE_H

#include "base/error.h"
#include "scan/source.h"

struct file_write {
	const char *path;
	/* What the caller saw there, by kind, inode and ctime. Zeroed if it saw nothing. */
	struct file_info expected;
	struct image image;    /* FILE_ABSENT deletes. A link's bytes end in a NUL. */
	struct str attributes; /* As in os/attributes.h, for a regular file. */
	bool from_fd;	       /* A regular file's bytes and times are those of fd. */
	int fd;
	bool lock; /* Hold PATH.lock meanwhile, as git does. */
	/*
	 * The old file is not moved aside for a second look. That is for one in an overlay's lower
	 * layer, which any move copies.
	 */
	bool outright;
	/*
	 * For a folder that a running command reads, where a temporary file or a lock would upset
	 * it. If not NULL, the former lies in this other folder where the file system allows that.
	 * The latter is not taken: the write fails with -EBUSY, perhaps having been made, if a git
	 * that holds it may be about to undo the write.
	 */
	const int *unseen;
};

/*
 * Puts the file in place, making the folders above it if need be. Fails with -ESTALE, changing
 * nothing, if something other than what was expected is there, or a folder that has to go is not
 * empty; and with -EBUSY if another program keeps the lock. A folder that exists only gets its
 * mode.
 */
int write_file(int root_fd, const struct file_write *file, struct error *err);

/* Removes the temporary file and the lock that a killed write of this path may have left. */
void write_tidy(int root_fd, const char *path);

/* Makes a new file or link with the name temp. Until it is whole, a file has the sticky bit. */
int write_temp(int dir_fd, const char *temp, const struct file_write *file);
/* Removes a lock such as git's NAME.lock, if it was left by a process that was writing temp. */
void write_drop_own_lock(int dir_fd, const char *lock, const char *temp);

#endif
