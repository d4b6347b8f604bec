#include "quarantine/write.h"

#include "base/clock.h"
#include "base/path.h"
#include "os/fs.h"
#include "workspace/folder.h"

#include <stdio.h>
#include <sys/sendfile.h>

#define LOCK_PATIENCE (2 * SECOND)

/* A name in an open folder. */
struct spot {
	int dir_fd;
	const char *name, *lock;
	const char *temp; /* Depends only on the name, so that a later process can find it. */
};

static struct spot spot_in(int dir_fd, const char *path, struct arena *arena)
{
	const char *name = path_base(path);
	struct digest digest = digest_of(str_of("land"), str_of(name));

	return (struct spot){
		.dir_fd = dir_fd,
		.name = name,
		.lock = arena_printf(arena, "%s.lock", name),
		.temp = arena_printf(arena, FOLDER_OWN_PREFIX "%.16s", digest_hex(&digest).text),
	};
}

/* Copies only the stretches that have data, so that a sparse file stays small. */
static int copy_file(int to, int from)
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

static int write_temp(const struct spot *spot, const struct file_write *file)
{
	const struct image *image = &file->image;

	if (image->kind == FILE_LINK)
		return symlinkat(image->bytes.data, spot->dir_fd, spot->temp) < 0 ? -errno : 0;
	scoped(drop_fd) int fd =
		openat(spot->dir_fd, spot->temp, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return -errno;
	int status = file->from_fd ? copy_file(fd, file->fd) : io_write(fd, image->bytes);

	if (status == 0 && fchmod(fd, image->mode & 0777) < 0)
		status = -errno;
	if (status < 0)
		unlinkat(spot->dir_fd, spot->temp, 0);
	return status;
}

static int move(const struct spot *spot, const char *from, const char *to, unsigned flags)
{
	if (renameat2(spot->dir_fd, from, spot->dir_fd, to, flags) == 0)
		return 0;
	return errno == EEXIST || errno == ENOENT ? -ESTALE : -errno;
}

/* Moves the expected file to the temporary name: in exchange for what is there, or for nothing. */
static int displace(const struct spot *spot, const struct file_info *expected, unsigned how)
{
	struct stat before, after;

	if (fstatat(spot->dir_fd, spot->name, &before, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? -ESTALE : -errno;
	if (before.st_ino != expected->inode || clock_ns(before.st_ctim) != expected->ctime)
		return -ESTALE;
	int status = move(spot, spot->name, spot->temp, how);

	if (status < 0)
		return status;
	/* Someone may have saved between the look and the move, which itself changes the ctime. */
	if (fstatat(spot->dir_fd, spot->temp, &after, AT_SYMLINK_NOFOLLOW) == 0 &&
	    after.st_ino == before.st_ino && after.st_size == before.st_size &&
	    clock_ns(after.st_mtim) == clock_ns(before.st_mtim))
		return 0;
	move(spot, spot->temp, spot->name, how);
	return -ESTALE;
}

static int remove_expected(const struct spot *spot, const struct file_info *expected)
{
	if (expected->kind == FILE_ABSENT)
		return 0;
	if (expected->kind == FILE_FOLDER) {
		if (unlinkat(spot->dir_fd, spot->name, AT_REMOVEDIR) == 0 || errno == ENOENT)
			return 0;
		return errno == ENOTEMPTY || errno == ENOTDIR ? -ESTALE : -errno;
	}
	int status = displace(spot, expected, RENAME_NOREPLACE);

	if (status == 0)
		unlinkat(spot->dir_fd, spot->temp, 0);
	return status;
}

/* Keeps the set-group-id and sticky bits, which the folder has from the host. */
static int set_folder_mode(int handle, unsigned mode)
{
	char path[32];
	struct stat st;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
	if (fstat(handle, &st) < 0)
		return -errno;
	if ((st.st_mode & 0777) != (mode & 0777) &&
	    chmod(path, (st.st_mode & 07000) | (mode & 0777)) < 0)
		return -errno;
	return 0;
}

static int put_folder(const struct spot *spot, const struct file_write *file)
{
	int status =
		file->expected.kind == FILE_FOLDER ? 0 : remove_expected(spot, &file->expected);

	if (status < 0)
		return status;
	if (mkdirat(spot->dir_fd, spot->name, 0700) < 0 && errno != EEXIST)
		return -errno;
	scoped(drop_fd) int fd = fs_open_beneath(spot->dir_fd, spot->name, O_PATH | O_DIRECTORY);

	if (fd == -ENOENT || fd == -ENOTDIR || fd == -ELOOP)
		return -ESTALE;
	return fd < 0 ? fd : set_folder_mode(fd, file->image.mode);
}

static int put_file(const struct spot *spot, const struct file_write *file)
{
	const struct file_info *expected = &file->expected;
	int status = write_temp(spot, file);

	if (status < 0)
		return status;
	if (expected->kind != FILE_ABSENT && expected->kind != FILE_FOLDER)
		status = displace(spot, expected, RENAME_EXCHANGE);
	else if ((status = remove_expected(spot, expected)) == 0)
		status = move(spot, spot->temp, spot->name, RENAME_NOREPLACE);
	unlinkat(spot->dir_fd, spot->temp, 0);
	return status;
}

/* The lock is a link to the temporary name, which shows whose it is should we die holding it. */
static int take_lock(const struct spot *spot)
{
	int64_t deadline = clock_steady() + LOCK_PATIENCE;

	while (symlinkat(spot->temp, spot->dir_fd, spot->lock) < 0) {
		if (errno != EEXIST)
			return -errno;
		if (clock_steady() > deadline)
			return -EBUSY;
		usleep(1000);
	}
	return 0;
}

static int put(const struct spot *spot, const struct file_write *file)
{
	int status = file->lock ? take_lock(spot) : 0;

	if (status < 0)
		return status;
	if (file->image.kind == FILE_ABSENT)
		status = remove_expected(spot, &file->expected);
	else if (file->image.kind == FILE_FOLDER)
		status = put_folder(spot, file);
	else
		status = put_file(spot, file);
	if (file->lock)
		unlinkat(spot->dir_fd, spot->lock, 0);
	return status;
}

/* A folder that its owner has made read-only is opened up for the moment. */
static int put_anyway(const struct spot *spot, const struct file_write *file)
{
	int status = put(spot, file);
	struct stat st;

	if (status == -EACCES && fstat(spot->dir_fd, &st) == 0 &&
	    set_folder_mode(spot->dir_fd, st.st_mode | S_IRWXU) == 0) {
		status = put(spot, file);
		set_folder_mode(spot->dir_fd, st.st_mode);
	}
	return status;
}

int write_file(int root_fd, const struct file_write *file, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *path = file->path, *dir = path_dir(&arena, path);
	bool deletes = file->image.kind == FILE_ABSENT;

	if (!*path || file->image.kind == FILE_SPECIAL)
		return error_say(err, EINVAL, "cannot write '%s': it is no ordinary file", path);
	scoped(drop_fd) int dir_fd = deletes ? fs_open_beneath(root_fd, dir, O_PATH | O_DIRECTORY)
					     : fs_mkdirs_beneath(root_fd, dir, 0777);
	struct spot spot = spot_in(dir_fd, path, &arena);

	if (deletes && dir_fd == -ENOENT)
		return 0;
	int status = dir_fd < 0 ? dir_fd : put_anyway(&spot, file);

	if (status == -ESTALE || dir_fd == -ELOOP || dir_fd == -ENOTDIR)
		return error_say(err, ESTALE, "%s changed meanwhile", path);
	if (status == -EBUSY && file->lock)
		return error_say(err, EBUSY, "cannot write %s: git holds %s.lock", path, path);
	return status < 0 ? error_set(err, -status, "cannot write %s", path) : 0;
}

void write_tidy(int root_fd, const char *path)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(drop_fd) int dir_fd =
		fs_open_beneath(root_fd, path_dir(&arena, path), O_PATH | O_DIRECTORY);
	struct spot spot = spot_in(dir_fd, path, &arena);
	char target[64] = "";

	if (dir_fd < 0)
		return;
	unlinkat(dir_fd, spot.temp, 0);
	if (readlinkat(dir_fd, spot.lock, target, sizeof(target) - 1) > 0 &&
	    streq(target, spot.temp))
		unlinkat(dir_fd, spot.lock, 0);
}
