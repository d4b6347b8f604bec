#include "os/fs.h"

#include "base/clock.h"
#include "base/path.h"

#include <linux/magic.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

enum {
	MAX_OPEN_FOLDERS = 64
};

int fs_open_beneath(int dir_fd, const char *path, int flags)
{
	struct open_how how = {
		.flags = (unsigned)(flags | O_CLOEXEC |
				    (flags & O_PATH ? 0 : O_NOCTTY | O_NONBLOCK)),
		.resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS,
	};
	long fd = syscall(SYS_openat2, dir_fd, *path ? path : ".", &how, sizeof(how));

	return fd < 0 ? -errno : (int)fd;
}

int fs_mkdirs_beneath(int dir_fd, const char *path, mode_t mode)
{
	scoped(arena_free) struct arena arena = { 0 };
	int fd = fs_open_beneath(dir_fd, path, O_PATH | O_DIRECTORY);

	if (fd != -ENOENT || !*path)
		return fd;
	scoped(drop_fd) int parent = fs_mkdirs_beneath(dir_fd, path_dir(&arena, path), mode);

	if (parent < 0)
		return parent;
	if (mkdirat(parent, path_base(path), mode) < 0 && errno != EEXIST)
		return -errno;
	return fs_open_beneath(parent, path_base(path), O_PATH | O_DIRECTORY);
}

/* A folder that lies too deep is moved to the top, where the caller comes to it later. */
static int remove_at(int top_fd, int dir_fd, const char *name, unsigned depth)
{
	struct stat st;

	if (unlinkat(dir_fd, name, 0) == 0 || errno == ENOENT)
		return 0;
	if (errno != EISDIR || fstatat(dir_fd, name, &st, AT_SYMLINK_NOFOLLOW) < 0 ||
	    ((st.st_mode & S_IRWXU) != S_IRWXU &&
	     fchmodat(dir_fd, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) < 0))
		return -errno;
	if (depth == MAX_OPEN_FOLDERS) {
		scoped(drop_mem) char *lifted = xasprintf("deep-%ju", (uintmax_t)st.st_ino);

		return renameat(dir_fd, name, top_fd, lifted) < 0 ? -errno : 0;
	}
	int fd = fs_open_beneath(dir_fd, name, O_RDONLY | O_DIRECTORY), status = fd < 0 ? fd : 0;
	scoped(drop_listing) DIR *listing = fd < 0 ? NULL : fdopendir(fd);

	while (status == 0 && listing) {
		for (const struct dirent *entry; status == 0 && (entry = readdir(listing));)
			if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
				status = remove_at(depth ? top_fd : fd, fd, entry->d_name,
						   depth + 1);
		if (status < 0 || unlinkat(dir_fd, name, AT_REMOVEDIR) == 0)
			break;
		status = errno == ENOTEMPTY ? 0 : -errno;
		rewinddir(listing);
	}
	return status;
}

int fs_remove_tree(int dir_fd, const char *name)
{
	return remove_at(-1, dir_fd, name, 0);
}

void fs_listing_start(struct fs_listing *listing, int dir_fd)
{
	listing->fd = dir_fd;
	listing->at = listing->len = 0;
}

int fs_listing_next(struct fs_listing *listing, const char **name, mode_t *type)
{
	const struct dirent64 *entry;
	struct stat st;

	do {
		if (listing->at == listing->len) {
			ssize_t len =
				getdents64(listing->fd, listing->block, sizeof(listing->block));

			if (len <= 0)
				return len < 0 ? -errno : 0;
			listing->at = 0;
			listing->len = (size_t)len;
		}
		entry = (const struct dirent64 *)(listing->block + listing->at);
		listing->at += entry->d_reclen;
	} while (streq(entry->d_name, ".") || streq(entry->d_name, ".."));
	*name = entry->d_name;
	*type = DTTOIF(entry->d_type);
	if (!*type && fstatat(listing->fd, *name, &st, AT_SYMLINK_NOFOLLOW) == 0)
		*type = st.st_mode & S_IFMT;
	return 1;
}

int fs_sync_all(int fd)
{
	return syncfs(fd) < 0 ? -errno : 0;
}

int fs_exchange(int dir_fd, const char *name, const char *other)
{
	return renameat2(dir_fd, name, dir_fd, other, RENAME_EXCHANGE) < 0 ? -errno : 0;
}

int fs_rename_new(int from_fd, const char *from, int to_fd, const char *to)
{
	return renameat2(from_fd, from, to_fd, to, RENAME_NOREPLACE) < 0 ? -errno : 0;
}

int fs_has_writer(int fd)
{
	/* A broken lease raises SIGIO, which kills. SIGURG is ignored. */
	if (fcntl(fd, F_SETSIG, SIGURG) < 0)
		return -errno;
	if (fcntl(fd, F_SETLEASE, F_RDLCK) == 0)
		return 0;
	return errno == EAGAIN ? 1 : -errno;
}

bool fs_stamps_writes(int fd)
{
	struct statfs fs;

	if (fstatfs(fd, &fs) < 0)
		return false;
	if (fs.f_type != EXT4_SUPER_MAGIC && fs.f_type != XFS_SUPER_MAGIC &&
	    fs.f_type != BTRFS_SUPER_MAGIC)
		return false;
	/* A mapping that can write keeps its file open for writing. */
	return fs_has_writer(fd) == 0 && fcntl(fd, F_SETLEASE, F_UNLCK) == 0;
}

const char *fs_identity(const char *path, struct arena *arena)
{
	const unsigned wanted = STATX_TYPE | STATX_INO | STATX_BTIME;
	struct statx st;

	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC,
		  wanted, &st) < 0 ||
	    (st.stx_mask & wanted) != wanted || !S_ISDIR(st.stx_mode) || !st.stx_btime.tv_sec)
		return "";
	return arena_printf(arena, "%u:%u:%llu:%lld.%09u", st.stx_dev_major, st.stx_dev_minor,
			    (unsigned long long)st.stx_ino, (long long)st.stx_btime.tv_sec,
			    st.stx_btime.tv_nsec);
}

struct file_id fs_file_id(int fd)
{
	struct statx st;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &st) < 0)
		return (struct file_id){ 0 };
	struct file_id id = { makedev(st.stx_dev_major, st.stx_dev_minor), st.stx_ino, 0 };

	if (st.stx_mask & STATX_BTIME)
		id.birth = clock_ns((struct timespec){ st.stx_btime.tv_sec, st.stx_btime.tv_nsec });
	return id;
}

struct fd_path fs_fd_path(int fd)
{
	struct fd_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

int fs_copy(int to, int from)
{
	struct stat st;

	if (fstat(from, &st) < 0)
		return -errno;
	for (off_t at = 0; at < st.st_size;) {
		at = lseek(from, at, SEEK_DATA);
		if (at < 0 && errno == ENXIO)
			break;
		off_t end = at < 0 ? at : lseek(from, at, SEEK_HOLE);

		if (end < 0 || lseek(to, at, SEEK_SET) < 0)
			return -errno;
		ssize_t len = sendfile(to, from, &at, (size_t)(end - at));

		if (len <= 0)
			return len < 0 ? -errno : -ESTALE;
	}
	if (ftruncate(to, st.st_size) < 0 ||
	    futimens(to, (struct timespec[]){ st.st_atim, st.st_mtim }) < 0)
		return -errno;
	return 0;
}
