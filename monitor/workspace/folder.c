#include "workspace/folder.h"

#include "base/clock.h"
#include "base/path.h"
#include "formats/format.h"
#include "os/fs.h"

#include <limits.h>

static enum file_kind folder_kind(mode_t mode)
{
	if (S_ISREG(mode))
		return FILE_REGULAR;
	if (S_ISDIR(mode))
		return FILE_FOLDER;
	if (S_ISLNK(mode))
		return FILE_LINK;
	return mode ? FILE_SPECIAL : FILE_ABSENT;
}

static struct file_info info_of(const struct stat *st)
{
	return (struct file_info){
		.kind = folder_kind(st->st_mode),
		.mode = S_ISLNK(st->st_mode) ? 0777 : st->st_mode & 0777,
		.inode = st->st_ino,
		.size = (uint64_t)st->st_size,
		.ctime = clock_ns(st->st_ctim),
		.foreign = S_ISDIR(st->st_mode) && st->st_uid != geteuid(),
	};
}

static int read_bytes(int handle, struct file_info *info, struct buf *bytes, bool stamps)
{
	if (info->kind == FILE_LINK) {
		char target[PATH_MAX];
		ssize_t len = readlinkat(handle, "", target, sizeof(target));

		if (len < 0)
			return -errno;
		buf_add(bytes, target, (size_t)len);
		return 0;
	}
	if (info->kind != FILE_REGULAR)
		return 0;
	if (info->size > FORMAT_MAX_BYTES)
		return -EFBIG;
	if (!budget_allows(info->size))
		return -ENOMEM;
	scoped(drop_fd) int fd = open(fs_fd_path(handle).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return -errno;
	/*
	 * A write within the same tick of the file system's clock would leave the ctime as it is.
	 */
	if (stamps && info->ctime < clock_wall() - 2 * SECOND)
		info->stamped = fs_stamps_writes(fd);
	buf_reserve(bytes, info->size + 2);
	return io_read(bytes, fd, FORMAT_MAX_BYTES);
}

static int read_at(const struct folder *folder, const char *path, struct file_info *info,
		   struct buf *bytes)
{
	/* A handle first: merely opening a device or a FIFO can have effects. */
	scoped(drop_fd) int handle = fs_open_beneath(folder->fd, path, O_PATH | O_NOFOLLOW);
	struct stat st;

	*info = (struct file_info){ .kind = FILE_ABSENT };
	if (source_says_absent(handle) || (handle == -ENAMETOOLONG && strlen(path) < PATH_MAX))
		return 0;
	if (handle < 0)
		return handle;
	if (fstat(handle, &st) < 0)
		return -errno;
	*info = info_of(&st);
	if (bytes && info->kind == FILE_REGULAR && folder->on_read)
		folder->on_read(folder->context, path, handle);
	return bytes ? read_bytes(handle, info, bytes, folder->stamps) : 0;
}

int folder_read_at(int dir_fd, const char *path, struct file_info *info, struct buf *bytes)
{
	return read_at(&(struct folder){ .fd = dir_fd }, path, info, bytes);
}

static int folder_read(struct source *source, const char *path, struct file_info *info,
		       struct buf *bytes)
{
	return read_at((struct folder *)source, path, info, bytes);
}

static int folder_stat(struct source *source, const char *path, struct file_info *info)
{
	return folder_read(source, path, info, NULL);
}

int folder_list_at(int dir_fd, source_visit *visit, void *context)
{
	struct fs_listing listing;
	const char *name;
	mode_t type;
	int status;

	fs_listing_start(&listing, dir_fd);
	while ((status = fs_listing_next(&listing, &name, &type)) > 0)
		if (*name != '.' || S_ISDIR(type) || !folder_is_own_name(name))
			visit(context, name, folder_kind(type));
	return status;
}

static int folder_list(struct source *source, const char *path, source_visit *visit, void *context)
{
	struct folder *folder = (struct folder *)source;
	scoped(drop_fd) int fd = fs_open_beneath(folder->fd, path, O_RDONLY | O_DIRECTORY);

	if (fd < 0)
		return fd;
	if (folder->on_list)
		folder->on_list(folder->context, path, fd);
	return folder_list_at(fd, visit, context);
}

/* Whether a confined process of this user can be expected to write there. */
static bool is_open_to_all(const char *path)
{
	const char *temporary = getenv("TMPDIR");
	struct stat st;

	/* What /proc/self and /dev/fd lead to depends on who asks. */
	if (streq(path, "/proc") || streq(path, "/dev/fd") || (temporary && streq(path, temporary)))
		return true;
	return stat(path, &st) == 0 && (S_ISDIR(st.st_mode) || S_ISREG(st.st_mode)) &&
	       (st.st_mode & S_IWOTH);
}

static bool passes_open_folder(const char *path, struct arena *arena)
{
	for (; !streq(path, "/"); path = path_dir(arena, path))
		if (is_open_to_all(path))
			return true;
	return false;
}

static enum whereabouts folder_locate(struct source *source, const char *absolute,
				      const char **inside, struct arena *arena)
{
	if (strlen(absolute) >= PATH_MAX)
		return PLACE_EXPOSED;
	const char *real = io_resolve(arena, "", absolute);

	*inside = path_within(real, source->root);
	if (*inside && !skip_prefix(absolute, "/proc/"))
		return PLACE_INSIDE;
	if (passes_open_folder(real, arena) ||
	    passes_open_folder(path_clean(arena, absolute), arena))
		return PLACE_EXPOSED;
	return PLACE_OUTSIDE;
}

/* A folder above may have been swapped for a link, by a writer if workspaces are nested. */
static int open_root(const char *root)
{
	scoped(drop_fd) int top = open("/", O_PATH | O_CLOEXEC);
	int fd = top < 0 ? -errno : fs_open_beneath(top, root + 1, O_PATH | O_DIRECTORY);

	return source_says_absent(fd) ? -ENOENT : fd;
}

int folder_open(struct folder *folder, const char *root, struct error *err)
{
	scoped(drop_fd) int fd = open_root(root);

	if (fd == -ENOSYS)
		return error_say(err, ENOSYS, "hostgate needs openat2, which came with Linux 5.6");
	if (fd < 0)
		return error_set(err, -fd, "cannot open %s", root);
	*folder = (struct folder){
		.source = { xstrdup(root), folder_stat, folder_read, folder_list, folder_locate },
		.fd = take_fd(&fd),
	};
	return 0;
}

void folder_close(struct folder *folder)
{
	if (!folder->source.root)
		return;
	close(folder->fd);
	free((char *)folder->source.root);
	*folder = (struct folder){ 0 };
}

bool folder_is_in_place(const struct folder *folder)
{
	scoped(drop_fd) int fd = open_root(folder->source.root);
	struct stat ours, named;

	return fd >= 0 && fstat(folder->fd, &ours) == 0 && fstat(fd, &named) == 0 &&
	       ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

bool folder_is_own_name(const char *name)
{
	const char *digits = skip_prefix(name, FOLDER_OWN_PREFIX);

	return digits && strspn(digits, "0123456789abcdef") == 16 && !digits[16];
}

/* Some CI jobs put HOME in the checkout, where a commit could bring a cache of its own. */
const char *folder_cache_for(const char *root, const char *state)
{
	scoped(drop_mem) char *real = state ? realpath(state, NULL) : NULL;

	return real && !path_within(state, root) && !path_within(real, root) ? state : NULL;
}

int inspection_open(struct inspection *out, const char *root, const struct policy *policy,
		    const char *state, struct error *err)
{
	int status = folder_open(&out->folder, root, err);

	if (status < 0)
		return status;
	out->scan = scan_new(&out->folder.source, policy, NULL);
	scan_use_cache(out->scan, folder_cache_for(root, state));
	scan_use_helper(out->scan);
	scan_walk(out->scan, "");
	out->entries = scan_update(out->scan);
	return scan_check(out->scan, err);
}

void inspection_close(struct inspection *inspection)
{
	drop_scan(&inspection->scan);
	folder_close(&inspection->folder);
}
