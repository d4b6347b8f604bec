/*
 * A swap puts one file in the place of another, atomically and without destroying either.
 *
 * The replacement is written beside the file, under a temporary name, and the two are exchanged.
 * The swapped-out file is then moved to the state folder if it can be, so that git does not pick it
 * up. swapped_out.c takes it from there.
 *
 * The replacement gets the owner and extended attributes of the file whose place it takes. If it is
 * a version that has been there before, it gets its own back on top of those, with its times.
 */
#include "quarantine/private.h"

#include "base/clock.h"
#include "base/path.h"
#include "os/attributes.h"
#include "os/fs.h"
#include "quarantine/write.h"

#include <assert.h>
#include <sys/random.h>

#define FOR_TOOLS_LOCK (50 * MILLISECOND)

const char *shelter_of(const struct workspace *workspace, const struct intent *intent,
		       struct arena *arena)
{
	return arena_printf(arena, "%s/run/%s", ledger_state(workspace->ledger),
			    path_base(intent->temp));
}

static void read_attributes(struct buf *out, struct workspace *workspace, const char *path,
			    bool with_times)
{
	scoped(drop_fd) int fd = fs_open_beneath(workspace->folder.fd, path, O_RDONLY);

	if (fd >= 0)
		attributes_read(out, fd, with_times);
}

void save_attributes(struct round *round, const char *path, const struct digest *content)
{
	scoped(buf_free) struct buf attributes = { 0 };

	read_attributes(&attributes, round->workspace, path, true);
	content_save_attributes(round->ledger, round->id, path, content, buf_str(&attributes));
}

/* A held file that has other names keeps one here, so that it is the same file when it is back. */
static const char *link_of(const struct workspace *workspace, const struct digest *content,
			   struct arena *arena)
{
	return path_join(arena, workspace_run_file(workspace, "links", arena),
			 digest_hex(content).text);
}

static bool has_content(int dir_fd, const char *name, const struct digest *content)
{
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info;

	if (folder_read_at(dir_fd, name, &info, &bytes) < 0)
		return false;
	struct digest found =
		image_digest(&(struct image){ info.kind, info.mode, buf_str(&bytes) });

	return digest_eq(&found, content);
}

static bool link_back(struct workspace *workspace, int dir_fd, const struct swap *swap,
		      struct arena *arena)
{
	const char *link = link_of(workspace, &swap->intent.placed, arena);

	if (swap->holds)
		return false;
	scoped(drop_fd) int links = open(path_dir(arena, link), O_PATH | O_DIRECTORY | O_CLOEXEC);

	return links >= 0 && has_content(links, path_base(link), &swap->intent.placed) &&
	       linkat(links, path_base(link), dir_fd, path_base(swap->intent.temp), 0) == 0;
}

void links_sweep(struct workspace *workspace, const struct change_list *held)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *folder = workspace_run_file(workspace, "links", &arena);
	scoped(drop_listing) DIR *listing = opendir(folder);

	if (!listing)
		return;
	for (const struct dirent *item; (item = readdir(listing));) {
		bool wanted = false;

		vec_each (change, held)
			wanted |= streq(digest_hex(&(*change)->content).text, item->d_name);
		if (!wanted)
			unlinkat(dirfd(listing), item->d_name, 0);
	}
	rmdir(folder);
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

	scoped(buf_free) struct buf attributes = { 0 };
	struct str own =
		content_attributes(round->ledger, round->id, path, &swap.intent.placed, arena);

	if (current->kind == FILE_REGULAR)
		read_attributes(&attributes, round->workspace, path, false);
	buf_add(&attributes, own.data, own.len);
	swap.attributes = str_copy(arena, buf_str(&attributes));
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

static bool has_replacement_to_write(const struct swap *swap)
{
	return !swap->from && swap->replacement.kind != FILE_ABSENT;
}

static bool is_full(int status)
{
	return status == -ENOSPC || status == -EDQUOT;
}

static int write_replacement(struct workspace *workspace, int dir_fd, struct swap *swap,
			     struct arena *arena)
{
	const struct file_write file = { .image = swap->replacement,
					 .attributes = swap->attributes };
	const char *temp = path_base(swap->intent.temp);
	int status = 0;

	if (swap->prepared || !has_replacement_to_write(swap))
		return 0;
	if (!link_back(workspace, dir_fd, swap, arena))
		status = write_temp(dir_fd, temp, &file);
	if (is_full(status) && ledger_spend_reserve(workspace->ledger))
		status = write_temp(dir_fd, temp, &file);
	swap->prepared = status == 0;
	return status;
}

/* Git fails at once where it finds its lock taken, so that is only waited for. */
static bool lock_goes(int dir_fd, const char *lock)
{
	int64_t deadline = clock_steady() + FOR_TOOLS_LOCK;

	while (faccessat(dir_fd, lock, F_OK, AT_SYMLINK_NOFOLLOW) == 0) {
		if (clock_steady() > deadline)
			return false;
		usleep(100);
	}
	return true;
}

static void shelter(struct workspace *workspace, int dir_fd, const struct swap *swap,
		    struct arena *arena)
{
	const char *temp = path_base(swap->intent.temp);
	struct stat st;

	if (fstatat(dir_fd, temp, &st, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(st.st_mode))
		return;
	if (swap->holds && st.st_nlink > 1) {
		const char *link = link_of(workspace, &swap->intent.expected, arena);

		mkdir(path_dir(arena, link), 0700);
		(void)!linkat(dir_fd, temp, AT_FDCWD, link, 0);
	}
	fs_rename_new(dir_fd, temp, AT_FDCWD, shelter_of(workspace, &swap->intent, arena));
}

static int swap_in(struct workspace *workspace, int dir_fd, struct swap *swap, struct arena *arena)
{
	const char *name = path_base(swap->intent.path), *temp = path_base(swap->intent.temp);
	int status = write_replacement(workspace, dir_fd, swap, arena);

	/* With no room for the replacement, what must not run still has to go. */
	swap->left_empty = swap->urgent && is_full(status);
	if (status < 0 && !swap->left_empty)
		return status;
	if (swap->takes_lock)
		swap->without_lock = !lock_goes(dir_fd, arena_printf(arena, "%s.lock", name));
	if (swap->yields && !has_content(dir_fd, name, &swap->intent.expected))
		status = -ESTALE;
	else
		status = exchange(dir_fd, temp, name, swap->present, swap->prepared || swap->from);
	if (status < 0)
		swap->left_empty = false;
	if (status < 0 && swap->prepared)
		unlinkat(dir_fd, temp, 0);
	swap->prepared = false;
	if (status == 0 && swap->present && !swap->intent.renames)
		shelter(workspace, dir_fd, swap, arena);
	return status;
}

typedef int swap_step(struct workspace *workspace, int dir_fd, struct swap *swap,
		      struct arena *arena);

static int in_its_folder(swap_step *step, struct workspace *workspace, struct swap *swap,
			 struct arena *arena)
{
	const char *dir = path_dir(arena, swap->intent.path);
	scoped(drop_fd) int made =
		swap->present ? -1 : fs_mkdirs_beneath(workspace->folder.fd, dir, 0777);

	if (!swap->present && made < 0)
		return made;
	scoped(drop_fd) int fd = fs_open_beneath(workspace->folder.fd, dir, O_RDONLY | O_DIRECTORY);
	struct stat st;

	if (fd < 0)
		return source_says_absent(fd) ? -ESTALE : fd;
	int status = step(workspace, fd, swap, arena);

	if (status != -EACCES || fstat(fd, &st) < 0 || (st.st_mode & S_IWUSR))
		return status;
	/* A writer cannot keep its file by making the folder read-only. */
	if (fchmod(fd, (st.st_mode & 07777) | S_IWUSR) == 0) {
		status = step(workspace, fd, swap, arena);
		fchmod(fd, st.st_mode & 07777);
	}
	return status;
}

static int take_step(swap_step *step, struct workspace *workspace, struct swap *swap,
		     struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *path = swap->intent.path;

	assert(workspace->lock_depth > 0 && !swap->done);
	int status = in_its_folder(step, workspace, swap, &arena);

	if (status == -ESTALE)
		return error_say(err, ESTALE, "%s changed meanwhile; try again", path);
	if (status == -EINVAL)
		return error_say(
			err, EINVAL,
			"cannot replace %s: its file system cannot exchange two files atomically",
			path);
	return status < 0 ? error_set(err, -status, "cannot replace %s", path) : 0;
}

int swap_prepare(struct workspace *workspace, struct swap *swap, struct error *err)
{
	if (!has_replacement_to_write(swap))
		return 0;
	if (!journal_add(workspace, &swap->intent))
		return error_set(err, errno, "cannot write the journal of swaps");
	return take_step(write_replacement, workspace, swap, err);
}

void swap_perform(struct workspace *workspace, struct swap *swap, struct error *err)
{
	swap->status = take_step(swap_in, workspace, swap, err);
	swap->done = true;
}

void swap_reuse_room(struct workspace *workspace, const struct swap *swap)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *temp = path_base(swap->intent.temp);
	struct str bytes = swap->replacement.bytes;
	struct stat st;

	if (swap->intent.renames || swap->replacement.kind != FILE_REGULAR)
		return;
	swapped_out_return(workspace, &swap->intent);
	scoped(drop_fd) int dir_fd = fs_open_beneath(
		workspace->folder.fd, path_dir(&arena, swap->intent.path), O_PATH | O_DIRECTORY);
	int reader = fs_open_beneath(dir_fd, temp, O_RDONLY);
	bool unshared = reader >= 0 && fs_has_writer(reader) == 0 && fstat(reader, &st) == 0 &&
			st.st_nlink == 1;

	drop_fd(&reader);
	if (!unshared || !has_content(dir_fd, temp, &swap->intent.expected))
		return;
	scoped(drop_fd) int fd = fs_open_beneath(dir_fd, temp, O_WRONLY);

	if (fd < 0 || posix_fallocate(fd, 0, (off_t)bytes.len) != 0 ||
	    fchmod(fd, S_ISVTX | 0600) < 0)
		return;
	if (io_write(fd, bytes) == 0 && ftruncate(fd, (off_t)bytes.len) == 0 &&
	    fchmod(fd, swap->replacement.mode & 0777) == 0)
		fs_rename_new(dir_fd, temp, dir_fd, path_base(swap->intent.path));
}

void swap_sync(struct workspace *workspace, const struct swap *swap)
{
	if (swap->status < 0 || swap->replacement.kind != FILE_REGULAR)
		return;
	scoped(drop_fd) int fd = fs_open_beneath(workspace->folder.fd, swap->intent.path, O_RDONLY);

	if (fd >= 0)
		fdatasync(fd);
}
