/* mount_table.h: a process's mounts, and where they let it write. */
#ifndef OS_MOUNT_TABLE_H
#define OS_MOUNT_TABLE_H

#include "base/buf.h"

#include <sys/types.h>

struct mounted {
	const char *device;
	const char *source; /* The folder that it shows, from the top of its file system. */
	const char *point;
	bool writable;
	const char *type; /* Of the file system, such as "ext4". */
};

/* In the order in which the kernel lists them. */
struct mount_table {
	VEC(struct mounted);
};

/* The file that lists a process's mounts, or for 0 this one's. The caller frees it. */
char *mount_table_path(pid_t pid);
/* Fills an empty table. Returns a negative errno, such as -ENOENT if the process has ended. */
must_check int mount_table_read(struct mount_table *out, pid_t pid, struct arena *arena);
void mount_table_parse(struct mount_table *out, const char *text, struct arena *arena);

/* The mount that an absolute path without links lies on, or NULL. */
const struct mounted *mount_table_find(const struct mount_table *table, const char *path);
/* Whether all below such a path is on one file system, which only this kernel writes. */
bool mount_table_is_local(const struct mount_table *table, const char *path);

#endif
