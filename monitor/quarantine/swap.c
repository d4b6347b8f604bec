/*
 * A swap puts one file in the place of another, atomically and without destroying either.
 *
 * The replacement is written beside the file, under a temporary name, and the two are exchanged.
 * The swapped-out file is then moved to the state folder if it can be, so that git does not pick it
 * up. A writer may still have it open, or may have replaced it between the read and the swap. So it
 * is kept until nobody can write to it, and if it then is not what was stored, that is a late
 * write, which is judged like any other.
 *
 * The ledger has an intent for each swapped-out file until then. An urgent swap comes before the
 * commit, and notes its intent in the journal first. That file has its blocks beforehand, so that
 * it works on a full disk. For each swap it has the path and the temporary name, each followed by
 * a NUL, and the digest of the replacement. A NUL ends it.
 */
#include "quarantine/private.h"

#include "base/clock.h"
#include "base/path.h"
#include "os/fs.h"
#include "quarantine/write.h"

#include <assert.h>
#include <sys/param.h>
#include <sys/random.h>

#define FOR_TOOLS_LOCK (50 * MILLISECOND)
/* A writer's open may have found the file by name and not yet have been granted. */
#define LINGER (5 * MILLISECOND)
/* Where leases are not to be had, this is how long a writer gets. */
#define BLIND_WAIT (10 * SECOND)

/* The name is the one that a daemon of 0.1.0 reads. */
#define JOURNAL "spare"

enum {
	JOURNAL_SIZE = 16384
};

static int journal_open(const struct workspace *workspace, int flags)
{
	scoped(arena_free) struct arena arena = { 0 };

	return open(workspace_run_file(workspace, JOURNAL, &arena), flags | O_CLOEXEC, 0600);
}

void journal_create(struct workspace *workspace)
{
	scoped(drop_fd) int fd = journal_open(workspace, O_RDWR | O_CREAT);

	workspace->has_journal = fd >= 0 && posix_fallocate(fd, 0, JOURNAL_SIZE) == 0;
}

/* Returns the number of bytes in use, or -1. */
static ssize_t journal_read(struct intents *out, int fd, struct arena *arena)
{
	char first = '\0';

	if (pread(fd, &first, 1, 0) < 0)
		return -1;
	if (!first)
		return 0;
	/* The zeros after the end stop a damaged record. */
	char *all = arena_alloc(arena, JOURNAL_SIZE + 2 + sizeof(struct digest)), *at = all;

	if (pread(fd, all, JOURNAL_SIZE, 0) < 0)
		return -1;
	while (at < all + JOURNAL_SIZE && *at) {
		struct intent intent = { .path = at, .temp = at + strlen(at) + 1 };

		at += strlen(intent.path) + strlen(intent.temp) + 2;
		memcpy(&intent.placed, at, sizeof(intent.placed));
		at += sizeof(intent.placed);
		vec_push(arena, out, intent);
	}
	return at - all;
}

bool journal_add(struct workspace *workspace, const struct intent *intent)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(buf_free) struct buf record = { 0 };
	scoped(drop_fd) int fd = journal_open(workspace, O_RDWR);
	ssize_t used = journal_read(&(struct intents){ 0 }, fd, &arena);

	buf_add(&record, intent->path, strlen(intent->path) + 1);
	buf_add(&record, intent->temp, strlen(intent->temp) + 1);
	buf_add(&record, &intent->placed, sizeof(intent->placed));
	buf_addc(&record, '\0');
	if (used < 0 || (size_t)used + record.len > JOURNAL_SIZE)
		return false;
	return pwrite(fd, record.data, record.len, used) == (ssize_t)record.len;
}

void journal_clear(struct workspace *workspace)
{
	scoped(drop_fd) int fd = journal_open(workspace, O_WRONLY);

	(void)!pwrite(fd, "", 1, 0);
}

static const char *shelter_of(const struct workspace *workspace, const struct intent *intent,
			      struct arena *arena)
{
	return arena_printf(arena, "%s/run/%s", ledger_state(workspace->ledger),
			    path_base(intent->temp));
}

static int open_beside(struct workspace *workspace, const char *path, struct arena *arena)
{
	return fs_open_beneath(workspace->folder.fd, path_dir(arena, path), O_PATH | O_DIRECTORY);
}

static bool means_gone(int status)
{
	return status == -ENOENT || status == -ENOTDIR || status == -ELOOP;
}

struct swap *swap_plan(struct round *round, const char *path, const struct image *current,
		       const struct image *replacement, bool renames)
{
	struct arena *arena = &round->arena;
	const struct scanned_file *file = scan_file(round->view.scan, path);
	unsigned long long number = (unsigned long long)clock_steady();

	/* Only uniqueness matters: the name is never opened unless it was made exclusively. */
	(void)!getrandom(&number, sizeof(number), GRND_NONBLOCK);
	const char *temp = arena_printf(arena, FOLDER_OWN_PREFIX "%016llx", number);
	struct swap swap = {
		.intent = { .path = arena_strdup(arena, path),
			    .temp = path_join(arena, path_dir(arena, path), temp),
			    .expected = image_digest(current),
			    .placed = image_digest(replacement),
			    .renames = renames,
			    .time = clock_wall() },
		.replacement = *replacement,
		.present = current->kind != FILE_ABSENT,
		.takes_lock = file && file->rule && file->rule->lock,
	};

	swap.replacement.bytes = str_copy(arena, replacement->bytes);
	intent_save(round->ledger, round->id, &swap.intent);
	vec_push(arena, &round->swaps, swap);
	return &round->swaps.at[round->swaps.len - 1];
}

static int exchange(int dir_fd, const char *temp, const char *name, bool present, bool replaced)
{
	int status = 0;

	if (present && replaced)
		status = fs_exchange(dir_fd, temp, name);
	else if (present)
		status = fs_rename_new(dir_fd, name, dir_fd, temp);
	else if (replaced)
		status = fs_rename_new(dir_fd, temp, dir_fd, name);
	return status == -ENOENT || status == -EEXIST ? -ESTALE : status;
}

static int swap_in(struct workspace *workspace, int dir_fd, struct swap *swap, struct arena *arena)
{
	const char *name = path_base(swap->intent.path), *temp = path_base(swap->intent.temp);
	const char *lock = arena_printf(arena, "%s.lock", name);
	bool writes = !swap->from && swap->replacement.kind != FILE_ABSENT;
	const struct file_write file = { .image = swap->replacement };
	int status = writes ? write_temp(dir_fd, temp, &file) : 0;
	struct stat st;

	/* With no room for the replacement, what must not run still has to go. */
	swap->left_empty = swap->urgent && (status == -ENOSPC || status == -EDQUOT);
	if (swap->left_empty)
		writes = false;
	else if (status < 0)
		return status;

	int locking = swap->takes_lock ? write_take_lock(dir_fd, lock, temp, FOR_TOOLS_LOCK) : -1;

	swap->without_lock = locking == -EBUSY;
	status = exchange(dir_fd, temp, name, swap->present, writes || swap->from);
	if (locking == 0)
		unlinkat(dir_fd, lock, 0);
	if (status < 0 && writes)
		unlinkat(dir_fd, temp, 0);
	if (status < 0 || !swap->present || swap->intent.renames)
		return status;
	if (fstatat(dir_fd, temp, &st, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(st.st_mode))
		fs_rename_new(dir_fd, temp, AT_FDCWD, shelter_of(workspace, &swap->intent, arena));
	return 0;
}

static int swap_in_folder(struct workspace *workspace, struct swap *swap, struct arena *arena)
{
	const char *dir = path_dir(arena, swap->intent.path);
	scoped(drop_fd) int made =
		swap->present ? -1 : fs_mkdirs_beneath(workspace->folder.fd, dir, 0777);

	if (!swap->present && made < 0)
		return made;
	scoped(drop_fd) int fd = fs_open_beneath(workspace->folder.fd, dir, O_RDONLY | O_DIRECTORY);
	struct stat st;

	if (fd < 0)
		return means_gone(fd) ? -ESTALE : fd;
	int status = swap_in(workspace, fd, swap, arena);

	if (status != -EACCES || fstat(fd, &st) < 0 || (st.st_mode & S_IWUSR))
		return status;
	/* A writer cannot keep its file by making the folder read-only. */
	if (fchmod(fd, (st.st_mode & 07777) | S_IWUSR) == 0) {
		status = swap_in(workspace, fd, swap, arena);
		fchmod(fd, st.st_mode & 07777);
	}
	return status;
}

void swap_perform(struct workspace *workspace, struct swap *swap, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *path = swap->intent.path;

	assert(workspace->lock_depth > 0 && !swap->done);
	swap->done = true;
	swap->status = swap_in_folder(workspace, swap, &arena);
	if (swap->status == -ESTALE)
		error_say(err, ESTALE, "%s changed meanwhile; try again", path);
	else if (swap->status == -EINVAL)
		error_say(err, EINVAL,
			  "cannot replace %s: its file system cannot exchange two files atomically",
			  path);
	else if (swap->status < 0)
		error_set(err, -swap->status, "cannot replace %s", path);
}

void swap_sync(struct workspace *workspace, const struct swap *swap)
{
	if (swap->status < 0 || swap->replacement.kind != FILE_REGULAR)
		return;
	scoped(drop_fd) int fd = fs_open_beneath(workspace->folder.fd, swap->intent.path, O_RDONLY);

	if (fd >= 0)
		fdatasync(fd);
}

void swapped_out_return(struct workspace *workspace, const struct intent *intent)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(drop_fd) int dir_fd = open_beside(workspace, intent->temp, &arena);

	if (dir_fd >= 0)
		fs_rename_new(AT_FDCWD, shelter_of(workspace, intent, &arena), dir_fd,
			      path_base(intent->temp));
}

/* Opens the folder that has a swapped-out file: the state's if it got there, else its own. */
static int open_keeper(struct workspace *workspace, const struct intent *intent, bool *sheltered,
		       struct arena *arena)
{
	const char *shelter = shelter_of(workspace, intent, arena);
	struct stat st;

	*sheltered = lstat(shelter, &st) == 0;
	if (!*sheltered)
		return open_beside(workspace, intent->temp, arena);
	int fd = open(path_dir(arena, shelter), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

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

/* A swap that was killed may have left the tool's lock taken. */
static void remove_own_lock(struct workspace *workspace, const struct intent *intent,
			    struct arena *arena)
{
	const char *lock = arena_printf(arena, "%s.lock", path_base(intent->path));
	const char *temp = path_base(intent->temp);
	scoped(drop_fd) int dir_fd = open_beside(workspace, intent->path, arena);

	write_drop_own_lock(dir_fd, lock, temp);
}

static bool may_be_written(int dir_fd, const char *name, int64_t age)
{
	if (age < LINGER)
		return true;
	scoped(drop_fd) int fd = fs_open_beneath(dir_fd, name, O_RDONLY);
	int writer = fd < 0 ? fd : fs_has_writer(fd);

	return writer < 0 ? age < BLIND_WAIT : writer;
}

struct change keep_version(struct round *round, const char *path, const struct image *image,
			   const char *renamed_to)
{
	struct change change = {
		.workspace = round->id,
		.path = path,
		.key = "",
		.state = CHANGE_SUPERSEDED,
		.kind = CHANGE_MODIFIED,
		.time = clock_wall(),
		.rule = "",
		.seen_as = "",
		.says = "is a version that another took the place of",
		.trigger = TRIGGER_EXPLICIT,
		.action = ACTION_FLAG,
		.renamed_to = renamed_to,
	};

	if (renamed_to)
		change.digest = digest_of(str_of(renamed_to));
	else
		change.digest = change.content = content_put(round->ledger, image);
	change.id = change_id(round->workspace->registration.project, path, "", &change.digest);
	change_save(round->ledger, &change);
	round_tell(round, "kept", &change, NULL);
	return change;
}

/* It is stored whatever comes next, and is the latest write unless another has followed. */
static void take_late_write(struct round *round, const struct intent *intent,
			    const struct image *image)
{
	struct workspace *workspace = round->workspace;
	struct late_write *late = arena_new(&round->arena, struct late_write);

	late->on_disk = source_image(&workspace->folder.source, intent->path, &round->arena);
	late->replaces = intent->expected;
	struct digest there = image_digest(&late->on_disk);
	/* On a full disk there may have been no room for the replacement. */
	bool left_empty = digest_is_zero(&there) && digest_is_zero(&intent->expected);
	bool untouched = left_empty || digest_eq(&there, &intent->placed);

	vec_push(&round->arena, &round->spent, *intent);
	round->moved = true;
	if (!untouched || map_get(&round->late, str_of(intent->path))) {
		keep_version(round, intent->path, image, NULL);
		return;
	}
	content_put(round->ledger, image);
	map_put(&round->late, str_of(intent->path), late);
	overlay_put(&workspace->overlay, intent->path, image);
	scan_touch(workspace->scan, intent->path);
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
		return means_gone(dir_fd);
	remove_own_lock(workspace, intent, &round->arena);
	if (folder_read_at(dir_fd, name, &info, NULL) < 0)
		return false;
	if (info.kind == FILE_ABSENT)
		return true;
	if (info.kind == FILE_REGULAR && !intent->renames && may_be_written(dir_fd, name, age)) {
		workspace_remind(workspace, age < LINGER ? LINGER - age : MIN(age / 2, 2 * SECOND));
		return false;
	}
	int status = folder_read_at(dir_fd, name, &info, &bytes);
	struct image image = { info.kind, info.mode, buf_str(&bytes) };
	struct digest found = image_digest(&image);
	bool readable = status == 0 && image_has_bytes(&image);
	/* A sheltered file was the writer's, even if it has come to equal its replacement. */
	bool never_swapped = !sheltered && digest_eq(&found, &intent->placed);
	bool as_stored = !intent->renames && digest_eq(&found, &intent->expected);

	if (readable && (never_swapped || as_stored))
		return unlinkat(dir_fd, name, 0) == 0 || errno == EACCES;
	if (intent->renames)
		return true;
	if (readable && content_fits(round->ledger, bytes.len)) {
		/* The intent stays until the file has gone, which is after the commit. */
		take_late_write(round, intent, &image);
		return false;
	}
	if (status < 0 && status != -EFBIG && status != -EACCES)
		return false;
	keep_version(round, intent->path, &image,
		     sheltered ? shelter_of(workspace, intent, &round->arena) : intent->temp);
	return true;
}

static bool is_among(const struct intents *intents, const struct intent *intent)
{
	vec_each (other, intents)
		if (streq(other->temp, intent->temp))
			return true;
	return false;
}

/* The newest come first, since only one late write can count as a path's latest. */
void swapped_out_collect(struct round *round)
{
	scoped(drop_fd) int fd = journal_open(round->workspace, O_RDONLY);
	struct intents journal = { 0 }, recorded = { 0 };
	struct error err;

	if (fd < 0 ? errno != ENOENT : journal_read(&journal, fd, &round->arena) < 0) {
		error_set(&err, errno, "cannot read the journal of swaps");
		ledger_abandon(round->ledger, -EIO, &err);
		return;
	}
	intents_list(&recorded, round->ledger, round->id, &round->arena);
	round->journal_used = journal.len > 0;
	for (size_t i = journal.len; i-- > 0;)
		if (!is_among(&recorded, &journal.at[i]) && !collect(round, &journal.at[i]))
			intent_save(round->ledger, round->id, &journal.at[i]);
	vec_each (intent, &recorded)
		if (collect(round, intent))
			intent_drop(round->ledger, round->id, intent);
}
