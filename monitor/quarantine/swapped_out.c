/*
 * A writer may still have a file open when it is swapped out, or may have replaced it between
 * the read and the swap. So a swapped-out file is kept until nobody can write to it, and if it
 * then is not what was stored, that is a write like any other.
 */
#include "quarantine/round.h"

#include "base/clock.h"
#include "base/path.h"
#include "os/fs.h"

#include <signal.h>
#include <stdio.h>

/* A writer's open may have found the file by name and not yet have been granted. */
#define LINGER (5 * MILLISECOND)
/* Where leases are not to be had, this is how long a writer gets. */
#define BLIND_WAIT (10 * SECOND)

static const char *shelter_of(const struct workspace *workspace, const struct intent *intent,
			      struct arena *arena)
{
	return arena_printf(arena, "%s/run/%s", ledger_state(workspace->ledger),
			    path_base(intent->temp));
}

void swapped_out_shelter(struct workspace *workspace, int dir_fd, const struct intent *intent)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *temp = path_base(intent->temp);
	struct stat st;

	if (fstatat(dir_fd, temp, &st, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(st.st_mode))
		renameat2(dir_fd, temp, AT_FDCWD, shelter_of(workspace, intent, &arena),
			  RENAME_NOREPLACE);
}

void swapped_out_return(struct workspace *workspace, const struct intent *intent)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(drop_fd) int dir_fd = fs_open_beneath(
		workspace->folder.fd, path_dir(&arena, intent->temp), O_PATH | O_DIRECTORY);

	if (dir_fd >= 0)
		renameat2(AT_FDCWD, shelter_of(workspace, intent, &arena), dir_fd,
			  path_base(intent->temp), RENAME_NOREPLACE);
}

/* Opens the folder that has the swapped-out file: the state's if it got there, else its own. */
static int open_keeper(struct workspace *workspace, const struct intent *intent, bool *sheltered,
		       struct arena *arena)
{
	const char *shelter = shelter_of(workspace, intent, arena);
	struct stat st;

	*sheltered = lstat(shelter, &st) == 0;
	if (!*sheltered)
		return fs_open_beneath(workspace->folder.fd, path_dir(arena, intent->temp),
				       O_PATH | O_DIRECTORY);
	int fd = open(path_dir(arena, shelter), O_PATH | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

void swapped_out_discard(struct workspace *workspace, const struct intent *intent)
{
	scoped(arena_free) struct arena arena = { 0 };
	bool sheltered;
	scoped(drop_fd) int dir_fd = open_keeper(workspace, intent, &sheltered, &arena);

	if (dir_fd >= 0)
		unlinkat(dir_fd, path_base(intent->temp), 0);
}

static void remove_own_lock(struct workspace *workspace, const struct intent *intent,
			    struct arena *arena)
{
	const char *lock = arena_printf(arena, "%s.lock", intent->path);
	struct file_info info;

	if (folder_read_at(workspace->folder.fd, lock, &info, NULL) < 0 || info.kind != FILE_LINK ||
	    !str_eq(workspace_read(workspace, lock, arena).bytes, str_of(path_base(intent->temp))))
		return;
	scoped(drop_fd) int dir_fd =
		fs_open_beneath(workspace->folder.fd, path_dir(arena, lock), O_PATH | O_DIRECTORY);

	if (dir_fd >= 0)
		unlinkat(dir_fd, path_base(lock), 0);
}

static bool may_be_written(int dir_fd, const char *name, int64_t age)
{
	scoped(drop_fd) int fd = fs_open_beneath(dir_fd, name, O_RDONLY);

	/* A broken lease raises SIGIO, which kills. SIGURG is ignored. */
	if (fd >= 0 && fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) == 0)
		return false;
	return (fd >= 0 && errno == EAGAIN) || age < BLIND_WAIT;
}

struct change swapped_out_keep(struct round *round, const char *path, const struct image *image,
			       const char *parked)
{
	struct workspace *workspace = round->workspace;
	struct change change = {
		.workspace = workspace->registration.id,
		.path = path,
		.key = "",
		.digest = parked ? digest_of(str_of(parked)) : image_digest(image),
		.state = CHANGE_SUPERSEDED,
		.kind = CHANGE_MODIFIED,
		.time = clock_wall(),
		.rule = "",
		.seen_as = "",
		.says = "is a version that another took the place of",
		.trigger = TRIGGER_EXPLICIT,
		.action = ACTION_FLAG,
		.renamed_to = parked,
	};

	change.id = change_id(workspace->registration.project, path, "", &change.digest);
	if (!parked)
		change.content = content_put(workspace->ledger, image);
	change_save(workspace->ledger, &change);
	round_tell(round, "kept", &change, NULL);
	return change;
}

/* Deals with a swapped-out file that is not what was stored. */
static void absorb(struct round *round, const struct intent *intent, const struct image *image)
{
	struct workspace *workspace = round->workspace;
	struct late_write *late = arena_new(&round->arena, struct late_write);

	*late = (struct late_write){ workspace_read(workspace, intent->path, &round->arena),
				     intent->expected };
	struct digest there = image_digest(&late->on_disk);
	/* On a full disk there may have been no room for the replacement. */
	bool untouched = digest_eq(&there, &intent->placed) ||
			 (digest_is_zero(&there) && digest_is_zero(&intent->expected));

	/* It is stored whatever comes next, and is the latest write unless another has followed. */
	if (!untouched || map_get(&round->late, str_of(intent->path))) {
		swapped_out_keep(round, intent->path, image, NULL);
	} else {
		content_put(workspace->ledger, image);
		map_put(&round->late, str_of(intent->path), late);
		overlay_put(&workspace->overlay, intent->path, image);
		scan_touch(workspace->scan, intent->path);
	}
	vec_push(&round->arena, &round->spent, *intent);
}

/* Returns whether the intent has served its purpose. */
static bool collect(struct round *round, const struct intent *intent)
{
	struct workspace *workspace = round->workspace;
	const char *name = path_base(intent->temp);
	int64_t age = llabs(clock_wall() - intent->time);
	bool sheltered;
	scoped(drop_fd) int dir_fd = open_keeper(workspace, intent, &sheltered, &round->arena);
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info = { 0 };

	if (dir_fd < 0)
		return dir_fd == -ENOENT || dir_fd == -ENOTDIR || dir_fd == -ELOOP;
	remove_own_lock(workspace, intent, &round->arena);
	if (folder_read_at(dir_fd, name, &info, NULL) < 0 || info.kind == FILE_ABSENT)
		return info.kind == FILE_ABSENT;
	if (info.kind == FILE_REGULAR && !intent->parks &&
	    (age < LINGER || may_be_written(dir_fd, name, age))) {
		workspace_remind(workspace, age < LINGER       ? LINGER - age
					    : age < 4 * SECOND ? age / 2
							       : 2 * SECOND);
		return false;
	}
	int status = folder_read_at(dir_fd, name, &info, &bytes);
	struct image image = { info.kind, info.mode, buf_str(&bytes) };
	struct digest found = image_digest(&image);
	bool readable = status == 0 && (info.kind == FILE_REGULAR || info.kind == FILE_LINK);

	/* A sheltered file was the writer's, even if it has come to equal its replacement. */
	if (readable && ((!sheltered && digest_eq(&found, &intent->placed)) ||
			 (!intent->parks && digest_eq(&found, &intent->expected))))
		return unlinkat(dir_fd, name, 0) == 0 || errno == EACCES;
	if (intent->parks)
		return true;
	if (readable && content_fits(workspace->ledger, bytes.len)) {
		/* The intent stays until the file has gone, which is after the commit. */
		absorb(round, intent, &image);
		return false;
	}
	if (status < 0 && status != -EFBIG && status != -EACCES)
		return false;
	swapped_out_keep(round, intent->path, &image,
			 sheltered ? shelter_of(workspace, intent, &round->arena) : intent->temp);
	return true;
}

void swapped_out_collect(struct round *round)
{
	struct workspace *workspace = round->workspace;
	struct intents intents = { 0 };

	round->journal_used = journal_transfer(workspace, &round->arena);
	intents_list(&intents, workspace->ledger, workspace->registration.id, &round->arena);
	vec_each (intent, &intents)
		if (collect(round, intent))
			intent_drop(workspace->ledger, workspace->registration.id, intent);
	round->moved |= round->spent.len > 0;
}
