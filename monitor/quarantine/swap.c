/* Puts one file in the place of another, atomically and without destroying either. */
#include "quarantine/round.h"

#include "base/clock.h"
#include "base/path.h"
#include "os/fs.h"

#include <stdio.h>
#include <sys/random.h>

#define LOCK_PATIENCE (50 * MILLISECOND)

struct swap *swap_plan(struct round *round, const char *path, const struct image *current,
		       const struct image *replacement, bool parks)
{
	struct workspace *workspace = round->workspace;
	struct arena *arena = &round->arena;
	const struct scanned_file *subject = scan_file(workspace->scan, path);
	unsigned long long name = (unsigned long long)clock_steady();

	/* Only uniqueness matters: the name is never opened unless it was made exclusively. */
	(void)!getrandom(&name, sizeof(name), GRND_NONBLOCK);
	struct swap swap = {
		.intent = {
			.path = arena_strdup(arena, path),
			.temp = path_join(arena, path_dir(arena, path), arena_printf(arena, FOLDER_OWN_PREFIX "%016llx", name)),
			.expected = image_digest(current),
			.placed = image_digest(replacement),
			.parks = parks,
			.time = clock_wall(),
		},
		.replacement = *replacement,
		.present = current->kind != FILE_ABSENT,
		.lock = subject && subject->rule && subject->rule->lock,
	};

	swap.replacement.bytes = str_copy(arena, replacement->bytes);
	intent_save(workspace->ledger, workspace->registration.id, &swap.intent);
	vec_push(arena, &round->swaps, swap);
	return &round->swaps.at[round->swaps.len - 1];
}

/* Opens a folder of the workspace, making it and those above if need be. */
static int open_folder(int root_fd, const char *dir, bool make, struct arena *arena)
{
	int fd = fs_open_beneath(root_fd, dir, O_RDONLY | O_DIRECTORY);

	if (fd != -ENOENT || !make || !*dir)
		return fd;
	scoped(drop_fd) int parent = open_folder(root_fd, path_dir(arena, dir), true, arena);

	if (parent < 0)
		return parent;
	if (mkdirat(parent, path_base(dir), 0777) < 0 && errno != EEXIST)
		return -errno;
	return fs_open_beneath(root_fd, dir, O_RDONLY | O_DIRECTORY);
}

static int write_temp(int dir_fd, const char *temp, const struct image *image)
{
	if (image->kind == FILE_LINK)
		return symlinkat(image->bytes.data, dir_fd, temp) < 0 ? -errno : 0;
	scoped(drop_fd) int fd =
		openat(dir_fd, temp, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return -errno;
	int status = io_write(fd, image->bytes);

	if (status == 0 && fchmod(fd, image->mode) < 0)
		status = -errno;
	if (status < 0)
		unlinkat(dir_fd, temp, 0);
	return status;
}

/* The lock is a link to the temporary name, which shows whose it is should we die holding it. */
static bool take_lock(int dir_fd, const char *lock, const char *temp, bool *forced)
{
	int64_t deadline = clock_steady() + LOCK_PATIENCE;

	while (symlinkat(temp, dir_fd, lock) < 0) {
		if (errno != EEXIST)
			return false;
		if (clock_steady() > deadline) {
			*forced = true;
			return false;
		}
		usleep(200);
	}
	return true;
}

static int exchange(int dir_fd, const char *temp, const char *name, bool present, bool replaced)
{
	int result;

	if (!replaced)
		result = renameat2(dir_fd, name, dir_fd, temp, RENAME_NOREPLACE);
	else
		result = renameat2(dir_fd, temp, dir_fd, name,
				   present ? RENAME_EXCHANGE : RENAME_NOREPLACE);
	if (result == 0)
		return 0;
	return errno == ENOENT || errno == EEXIST ? -ESTALE : -errno;
}

static int swap_in(struct workspace *workspace, int dir_fd, struct swap *swap)
{
	const char *name = path_base(swap->intent.path), *temp = path_base(swap->intent.temp);
	scoped(drop_mem) char *lock = xasprintf("%s.lock", name);
	bool replaced = swap->from || swap->replacement.kind != FILE_ABSENT;
	int status = 0;

	if (swap->from)
		temp = path_base(swap->from);
	else if (replaced && (status = write_temp(dir_fd, temp, &swap->replacement)) < 0)
		replaced = false;
	/* With no room for the replacement, what must not run still has to go. */
	swap->bare = swap->urgent && (status == -ENOSPC || status == -EDQUOT);
	if (status < 0 && !swap->bare)
		return status;
	bool locked = swap->lock && take_lock(dir_fd, lock, temp, &swap->forced);

	status = replaced || swap->present ? exchange(dir_fd, temp, name, swap->present, replaced)
					   : 0;
	if (locked)
		unlinkat(dir_fd, lock, 0);
	if (status < 0 && replaced && !swap->from)
		unlinkat(dir_fd, temp, 0);
	if (status == 0 && swap->present && !swap->intent.parks)
		swapped_out_shelter(workspace, dir_fd, &swap->intent);
	return status;
}

int swap_perform(struct workspace *workspace, struct swap *swap, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *path = swap->intent.path;
	scoped(drop_fd) int dir_fd =
		open_folder(workspace->folder.fd, path_dir(&arena, path), !swap->present, &arena);
	int status = dir_fd;
	struct stat st;

	if (dir_fd >= 0)
		status = swap_in(workspace, dir_fd, swap);
	/* A writer cannot keep its file by making the folder read-only. */
	if (status == -EACCES && dir_fd >= 0 && fstat(dir_fd, &st) == 0 &&
	    !(st.st_mode & S_IWUSR) && fchmod(dir_fd, (st.st_mode & 07777) | S_IWUSR) == 0) {
		status = swap_in(workspace, dir_fd, swap);
		fchmod(dir_fd, st.st_mode & 07777);
	}
	if (status == -ESTALE ||
	    (swap->present && (dir_fd == -ENOENT || dir_fd == -ELOOP || dir_fd == -ENOTDIR)))
		return error_say(err, ESTALE, "%s changed meanwhile; try again", path);
	if (status == -EINVAL)
		return error_say(
			err, EINVAL,
			"cannot replace %s: its file system cannot exchange two files atomically",
			path);
	return status < 0 ? error_set(err, -status, "cannot replace %s", path) : 0;
}

void swap_sync(struct workspace *workspace, const struct swap *swap)
{
	if (swap->status < 0 || swap->replacement.kind != FILE_REGULAR)
		return;
	scoped(drop_fd) int fd = fs_open_beneath(workspace->folder.fd, swap->intent.path, O_RDONLY);

	if (fd >= 0)
		fdatasync(fd);
}
