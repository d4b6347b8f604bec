#include "quarantine/write.h"

#include "base/clock.h"
#include "base/path.h"
#include "os/attributes.h"
#include "os/fs.h"
#include "workspace/folder.h"

#include <stdio.h>

#define FOR_GITS_LOCK (2 * SECOND)
#define FOR_GITS_LOCK_UNSEEN (50 * MILLISECOND)

/* A name in an open folder. */
struct write_place {
	int dir_fd;
	const char *name, *lock;
	const char *temp;     /* Depends only on the name, so that a later process can find it. */
	int temp_fd;	      /* The folder for that. */
	struct stat *written; /* If not NULL, is set to describe the new file. */
};

static struct write_place place_in(int dir_fd, const char *path, struct arena *arena)
{
	const char *name = path_base(path);
	struct digest digest = digest_of(str_of("land"), str_of(name));

	return (struct write_place){
		.dir_fd = dir_fd,
		.temp_fd = dir_fd,
		.name = name,
		.lock = arena_printf(arena, "%s.lock", name),
		.temp = arena_printf(arena, FOLDER_OWN_PREFIX "%.16s", digest_hex(&digest).text),
	};
}

int write_temp(int dir_fd, const char *temp, const struct file_write *file)
{
	const struct image *image = &file->image;

	if (image->kind == FILE_LINK)
		return symlinkat(image->bytes.data, dir_fd, temp) < 0 ? -errno : 0;
	scoped(drop_fd) int fd =
		openat(dir_fd, temp, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_ISVTX | 0600);

	if (fd < 0)
		return -errno;
	int status = file->from_fd ? fs_copy(fd, file->fd) : io_write(fd, image->bytes);

	attributes_apply(fd, file->attributes);
	if (status == 0 && fchmod(fd, image->mode & 0777) < 0)
		status = -errno;
	if (status < 0)
		unlinkat(dir_fd, temp, 0);
	return status;
}

enum direction {
	TO_TEMP,
	FROM_TEMP,
};

static int move(const struct write_place *place, enum direction direction, unsigned flags)
{
	int dir_fd = place->dir_fd, temp_fd = place->temp_fd;
	int moved = direction == TO_TEMP
			    ? renameat2(dir_fd, place->name, temp_fd, place->temp, flags)
			    : renameat2(temp_fd, place->temp, dir_fd, place->name, flags);

	if (moved == 0)
		return 0;
	return errno == EEXIST || errno == ENOENT ? -ESTALE : -errno;
}

/* Moves the expected file to the temporary name: in exchange for what is there, or for nothing. */
static int swap_out(const struct write_place *place, const struct file_write *file, bool exchange)
{
	const struct file_info *expected = &file->expected;
	unsigned flags = exchange ? RENAME_EXCHANGE : RENAME_NOREPLACE;
	struct stat before, after;

	if (fstatat(place->dir_fd, place->name, &before, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? -ESTALE : -errno;
	if (before.st_ino != expected->inode || clock_ns(before.st_ctim) != expected->ctime)
		return -ESTALE;
	if (file->outright && exchange)
		return move(place, FROM_TEMP, 0);
	if (file->outright)
		return unlinkat(place->dir_fd, place->name, 0) < 0 ? -errno : 0;
	int status = move(place, TO_TEMP, flags);

	if (status < 0)
		return status;
	/* Someone may have saved between the look and the move, which itself changes the ctime. */
	if (fstatat(place->temp_fd, place->temp, &after, AT_SYMLINK_NOFOLLOW) == 0 &&
	    after.st_ino == before.st_ino && after.st_size == before.st_size &&
	    clock_ns(after.st_mtim) == clock_ns(before.st_mtim))
		return 0;
	move(place, FROM_TEMP, flags);
	return -ESTALE;
}

static int remove_expected(const struct write_place *place, const struct file_write *file)
{
	const struct file_info *expected = &file->expected;

	if (expected->kind == FILE_ABSENT)
		return 0;
	if (expected->kind == FILE_FOLDER) {
		if (unlinkat(place->dir_fd, place->name, AT_REMOVEDIR) == 0 || errno == ENOENT)
			return 0;
		return errno == ENOTEMPTY || errno == ENOTDIR ? -ESTALE : -errno;
	}
	int status = swap_out(place, file, false);

	if (status == 0)
		unlinkat(place->temp_fd, place->temp, 0);
	return status;
}

/* Keeps the set-group-id and sticky bits, which the folder has from the host. */
static int set_folder_mode(int handle, unsigned mode)
{
	struct stat st;

	if (fstat(handle, &st) < 0)
		return -errno;
	if ((st.st_mode & 0777) != (mode & 0777) &&
	    chmod(fs_fd_path(handle).text, (st.st_mode & 07000) | (mode & 0777)) < 0)
		return -errno;
	return 0;
}

static int put_folder(const struct write_place *place, const struct file_write *file)
{
	int status = file->expected.kind == FILE_FOLDER ? 0 : remove_expected(place, file);

	if (status < 0)
		return status;
	if (mkdirat(place->dir_fd, place->name, 0700) < 0 && errno != EEXIST)
		return -errno;
	scoped(drop_fd) int fd = fs_open_beneath(place->dir_fd, place->name, O_PATH | O_DIRECTORY);

	if (fd == -ENOENT || fd == -ENOTDIR || fd == -ELOOP)
		return -ESTALE;
	return fd < 0 ? fd : set_folder_mode(fd, file->image.mode);
}

static int put_file(const struct write_place *place, const struct file_write *file)
{
	const struct file_info *expected = &file->expected;
	int status = write_temp(place->temp_fd, place->temp, file);

	if (status < 0)
		return status;
	if (place->written)
		fstatat(place->temp_fd, place->temp, place->written, AT_SYMLINK_NOFOLLOW);
	if (expected->kind != FILE_ABSENT && expected->kind != FILE_FOLDER)
		status = swap_out(place, file, true);
	else if ((status = remove_expected(place, file)) == 0)
		status = move(place, FROM_TEMP, RENAME_NOREPLACE);
	unlinkat(place->temp_fd, place->temp, 0);
	return status;
}

/* The lock is a link to temp, which shows whose it is should the process die holding it. */
static int take_lock(int dir_fd, const char *lock, const char *temp, int64_t patience)
{
	int64_t deadline = clock_steady() + patience;

	while (symlinkat(temp, dir_fd, lock) < 0) {
		if (errno != EEXIST)
			return -errno;
		if (clock_steady() > deadline)
			return -EBUSY;
		usleep(200);
	}
	return 0;
}

void write_drop_own_lock(int dir_fd, const char *lock, const char *temp)
{
	char target[64] = "";

	if (readlinkat(dir_fd, lock, target, sizeof(target) - 1) > 0 && streq(target, temp))
		unlinkat(dir_fd, lock, 0);
}

static int put_unlocked(const struct write_place *place, const struct file_write *file)
{
	if (file->image.kind == FILE_ABSENT)
		return remove_expected(place, file);
	return file->image.kind == FILE_FOLDER ? put_folder(place, file) : put_file(place, file);
}

static bool is_locked(const struct write_place *place)
{
	return faccessat(place->dir_fd, place->lock, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/*
 * A git that has read the old file holds the lock until it has replaced the new one. So afterwards
 * either the lock is there, or the file is another than was written.
 */
static int put_unseen(const struct write_place *place, const struct file_write *file)
{
	int64_t deadline = clock_steady() + FOR_GITS_LOCK_UNSEEN;
	struct write_place aside = *place;
	struct stat written = { 0 }, now = { 0 };

	while (file->lock && is_locked(place)) {
		if (clock_steady() > deadline)
			return -EBUSY;
		usleep(200);
	}
	if (*file->unseen >= 0) {
		aside.temp_fd = *file->unseen;
		unlinkat(aside.temp_fd, aside.temp, 0);
	}
	aside.written = &written;
	int status = put_unlocked(&aside, file);

	if (status == -EXDEV) {
		aside.temp_fd = place->dir_fd;
		status = put_unlocked(&aside, file);
	}
	if (status < 0 || !file->lock)
		return status;
	bool locked = is_locked(place);

	fstatat(place->dir_fd, place->name, &now, AT_SYMLINK_NOFOLLOW);
	return locked || now.st_ino != written.st_ino ? -EBUSY : 0;
}

static int put(const struct write_place *place, const struct file_write *file)
{
	if (file->unseen)
		return put_unseen(place, file);
	int status =
		file->lock ? take_lock(place->dir_fd, place->lock, place->temp, FOR_GITS_LOCK) : 0;

	if (status < 0)
		return status;
	status = put_unlocked(place, file);
	if (file->lock)
		unlinkat(place->dir_fd, place->lock, 0);
	return status;
}

/* A folder that its owner has made read-only is opened up for the moment. */
static int put_anyway(const struct write_place *place, const struct file_write *file)
{
	int status = put(place, file);
	struct stat st;

	if (status == -EACCES && fstat(place->dir_fd, &st) == 0 &&
	    set_folder_mode(place->dir_fd, st.st_mode | S_IRWXU) == 0) {
		status = put(place, file);
		set_folder_mode(place->dir_fd, st.st_mode);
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
	struct write_place place = place_in(dir_fd, path, &arena);

	if (deletes && dir_fd == -ENOENT)
		return 0;
	int status = dir_fd < 0 ? dir_fd : put_anyway(&place, file);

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
	struct write_place place = place_in(dir_fd, path, &arena);

	if (dir_fd < 0)
		return;
	unlinkat(dir_fd, place.temp, 0);
	write_drop_own_lock(dir_fd, place.lock, place.temp);
}
