/* mount_calls.h: <sys/mount.h>, with the system calls that glibc has wrapped only since 2.36. */
#ifndef OS_MOUNT_CALLS_H
#define OS_MOUNT_CALLS_H

#include <sys/mount.h>

#ifndef FSPICK_CLOEXEC
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline int open_tree(int dir, const char *path, unsigned flags)
{
	return (int)syscall(SYS_open_tree, dir, path, flags);
}

static inline int mount_setattr(int dir, const char *path, unsigned flags, struct mount_attr *attr,
				size_t size)
{
	return (int)syscall(SYS_mount_setattr, dir, path, flags, attr, size);
}

static inline int move_mount(int from_dir, const char *from, int to_dir, const char *to,
			     unsigned flags)
{
	return (int)syscall(SYS_move_mount, from_dir, from, to_dir, to, flags);
}

static inline int fspick(int dir, const char *path, unsigned flags)
{
	return (int)syscall(SYS_fspick, dir, path, flags);
}

static inline int fsconfig(int fd, unsigned command, const char *key, const void *value, int more)
{
	return (int)syscall(SYS_fsconfig, fd, command, key, value, more);
}
#endif

#endif
