/* fs.h: files in a folder that others may be changing. Failures return a negative errno. */
#ifndef OS_FS_H
#define OS_FS_H

#include "base/io.h"

#include <stdint.h>

/*
 * Opens path below dir_fd ("" is the folder itself) without following any link
 * or waiting on a FIFO. Fails with -EXDEV for a path that leaves the folder and
 * -ELOOP for a link, unless flags are O_PATH | O_NOFOLLOW and the link comes last.
 */
int fs_open_beneath(int dir_fd, const char *path, int flags);
/* Likewise gives an O_PATH handle of a folder, making it and those above if need be. */
int fs_mkdirs_beneath(int dir_fd, const char *path, mode_t mode);
/* Removes a name and all below it, however deep and whatever the modes. Follows no link. */
int fs_remove_tree(int dir_fd, const char *name);

/* Reads a folder that is open for reading, with no allocation and no further descriptor. */
struct fs_listing {
	int fd;
	size_t at, len;
	_Alignas(max_align_t) char block[16384];
};

void fs_listing_start(struct fs_listing *listing, int dir_fd);
/* Returns 1 and a name other than "." and "..", or 0 at the end. *type is 0 if it has gone. */
int fs_listing_next(struct fs_listing *listing, const char **name, mode_t *type);

/* Copies a file's bytes and times. A sparse one stays small. */
int fs_copy(int to, int from);
/* Makes all that has been written to the file system of fd durable. */
int fs_sync_all(int fd);
/* Makes two names trade their files, atomically. */
int fs_exchange(int dir_fd, const char *name, const char *other);
/* Renames a file, but fails with -EEXIST rather than replace another. */
int fs_rename_new(int from_fd, const char *from, int to_fd, const char *to);
/*
 * Returns 1 if some process has the file open for writing. On 0 none has, and one that tries
 * waits until fd is closed.
 */
int fs_has_writer(int fd);
/*
 * Whether every further write to an open file will change its ctime. A write through a mapping only
 * does if it is the mapping's first to that page, and only on some file systems.
 */
bool fs_stamps_writes(int fd);

/*
 * Names the folder at path by its device, inode and birth time, which stay the same when it is
 * renamed. Returns "" if there is no folder, or its file system keeps no birth times: an inode's
 * number alone soon passes to another folder.
 */
const char *fs_identity(const char *path, struct arena *arena);

/* One file, for good: an inode's number soon passes to another, but not with its birth time. */
struct file_id {
	uint64_t device, inode;
	int64_t birth; /* 0 where the file system keeps none. */
};

/* Zeroed after a failure. */
struct file_id fs_file_id(int fd);

static inline bool file_id_eq(struct file_id a, struct file_id b)
{
	return a.device == b.device && a.inode == b.inode && a.birth == b.birth;
}

/* A path that leads to an open file, whatever has become of its name. */
struct fd_path {
	char text[32];
};

struct fd_path fs_fd_path(int fd);

#endif
