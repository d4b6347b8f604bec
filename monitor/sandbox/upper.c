/*
 * The kernel marks a deleted name with a whiteout, a character device 0:0, and a folder that
 * hides the one below with the attribute user.overlay.opaque. With "userxattr" it makes neither
 * redirects nor copies of only the metadata, so every other file here is whole.
 */
#include "sandbox/upper.h"

#include "base/clock.h"
#include "base/path.h"
#include "os/fs.h"
#include "os/isolation.h"
#include "quarantine/write.h"
#include "workspace/folder.h"

#include <assert.h>
#include <limits.h>

enum {
	MAX_PATH = PATH_MAX - 64, /* Leaves room for the name of a second version. */
	MAX_DEPTH = 256,	  /* Judging and landing a path costs as the square of its depth. */
};

int first_error_note(struct first_error *first_error, int status, const char *path)
{
	static const int facts[] = { ENOENT, ENOTDIR, ELOOP,	    EXDEV,
				     EACCES, EFBIG,   ENAMETOOLONG, ESTALE };

	if (status >= 0 || first_error->status)
		return status;
	for (size_t i = 0; i < countof(facts); i++)
		if (status == -facts[i])
			return status;
	first_error->status =
		error_set(&first_error->err, -status, "cannot read %s", *path ? path : ".");
	return status;
}

int first_error_read(struct first_error *first_error, int root_fd, const char *path,
		     struct file_info *info, struct buf *bytes)
{
	return first_error_note(first_error, folder_read_at(root_fd, path, info, bytes), path);
}

int first_error_check(const struct first_error *first_error, struct error *err)
{
	if (first_error->status)
		*err = first_error->err;
	return first_error->status;
}

struct noting_reader {
	struct git_reader git;
	int root_fd;
	struct first_error *first_error;
};

static bool read_noting(void *context, const char *path, struct buf *text)
{
	const struct noting_reader *reader = context;
	struct file_info info;

	return first_error_read(reader->first_error, reader->root_fd, path, &info, text) == 0 &&
	       info.kind == FILE_REGULAR;
}

const struct git_reader *first_error_reader(struct first_error *first_error, int root_fd,
					    struct arena *arena)
{
	struct noting_reader *reader = arena_new(arena, struct noting_reader);

	*reader = (struct noting_reader){ { read_noting, reader }, root_fd, first_error };
	return &reader->git;
}

/*
 * Unlike folder_list_at, this leaves out no name. git writes objects before the refs to them, and
 * packs a ref before it deletes the loose one. A copy that takes those two last lacks nothing.
 */
static int list_names(struct strings *out, int root_fd, const char *dir, struct arena *arena)
{
	scoped(drop_fd) int fd = fs_open_beneath(root_fd, dir, O_RDONLY | O_DIRECTORY);
	scoped(drop_listing) DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	bool packed = false, objects = false;

	if (!listing)
		return fd < 0 ? fd : -errno;
	take_fd(&fd);
	for (const struct dirent *entry; errno = 0, (entry = readdir(listing));) {
		if (streq(entry->d_name, "packed-refs"))
			packed = true;
		else if (streq(entry->d_name, "objects"))
			objects = true;
		else if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
			vec_push(arena, out, arena_strdup(arena, entry->d_name));
	}
	if (errno)
		return -errno;
	strings_sort(out);
	if (packed)
		vec_push(arena, out, "packed-refs");
	if (objects)
		vec_push(arena, out, "objects");
	return 0;
}

void await_later_ctime(int64_t ctime)
{
	while (clock_read(CLOCK_REALTIME_COARSE) <= ctime && clock_wall() >= ctime)
		usleep(200);
}

bool upper_is_empty(const char *layer)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(drop_fd) int fd = open(layer, O_PATH | O_CLOEXEC);
	struct strings names = { 0 };

	return list_names(&names, fd, "upper", &arena) == 0 && !names.len;
}

const struct item *upper_find(const struct upper *upper, const char *path)
{
	return map_get(&upper->index, str_of(path));
}

const char *upper_name(const struct upper *upper, const struct item *item)
{
	return *upper->prefix ? path_within(item->path, upper->prefix) : item->path;
}

bool upper_is_gits(const struct upper *upper, const char *path)
{
	return *upper->prefix || git_path_is_internal(path);
}

bool upper_has_lost(const struct upper *upper, const struct item *item)
{
	struct file_info info;

	return item->info.kind != FILE_ABSENT &&
	       folder_read_at(upper->layer_fd, upper_name(upper, item), &info, NULL) == 0 &&
	       info.kind == FILE_ABSENT;
}

bool upper_is_done(const struct upper *upper, const struct item *item)
{
	return upper->progress && progress_has(upper->progress, FACT_ITEM, item->path, &item->info);
}

static struct item *add_item(struct upper *upper, const char *path, const struct file_info *info)
{
	struct item *item = arena_new(&upper->arena, struct item);

	*item = (struct item){ .path = path, .info = *info };
	vec_push(&upper->arena, &upper->items, item);
	map_put(&upper->index, str_of(path), item);
	return item;
}

/* Takes back the latest item. It stays in the index, so that it does not pass for deleted. */
static int postpone(struct upper *upper, bool opaque)
{
	upper->covers_more |= opaque;
	upper->items.len--;
	return 0;
}

static void add_deleted(struct upper *upper, const char *path);

/*
 * Lists as deleted what the workspace has in a folder and the layer has not. Unless the folder
 * hides the one below, that is only what the run had there and has removed, with no whiteout.
 */
static void delete_below(struct upper *upper, const char *dir, bool opaque)
{
	struct strings names = { 0 };

	if (!opaque && (!upper->progress || !upper->progress->facts.len))
		return;
	first_error_note(upper->first_error, list_names(&names, upper->host_fd, dir, &upper->arena),
			 dir);
	vec_each (name, &names) {
		const char *path = path_join(&upper->arena, dir, *name);

		if (!folder_is_own_name(*name) &&
		    (opaque || progress_had_item(upper->progress, path)))
			add_deleted(upper, path);
	}
}

static void add_deleted(struct upper *upper, const char *path)
{
	if (upper_find(upper, path))
		return;
	const struct item *item = add_item(upper, path, &(struct file_info){ 0 });

	/* A whiteout deletes only once. */
	if (!upper_is_done(upper, item))
		delete_below(upper, path, true);
}

static void set_mode(const struct upper *upper, const struct item *item, unsigned mode)
{
	scoped(drop_fd) int fd = fs_open_beneath(upper->layer_fd, upper_name(upper, item), O_PATH);

	chmod(fs_fd_path(fd).text, mode);
}

/* The bits that its mode lacks, for it to be read. */
static unsigned missing_bits(const struct file_info *info)
{
	return (info->kind == FILE_FOLDER ? S_IRUSR | S_IXUSR : S_IRUSR) & ~info->mode;
}

static void widen(struct upper *upper, struct item *item)
{
	if (!missing_bits(&item->info))
		return;
	set_mode(upper, item, item->info.mode | missing_bits(&item->info));
	vec_push(&upper->arena, &upper->widened, item);
}

static void narrow(struct upper *upper)
{
	while (upper->widened.len) {
		const struct item *item = upper->widened.at[--upper->widened.len];

		set_mode(upper, item, item->info.mode);
	}
}

static bool is_whiteout(const struct upper *upper, const char *name)
{
	scoped(drop_fd) int fd = fs_open_beneath(upper->layer_fd, name, O_PATH);
	struct stat st;

	if (fd >= 0 && fstat(fd, &st) == 0)
		return S_ISCHR(st.st_mode) && st.st_rdev == 0;
	first_error_note(upper->first_error, fd < 0 ? fd : -errno, name);
	return false;
}

/* An opaque folder deletes only once. What the host puts there later, the run has never seen. */
static bool has_come_to_cover(const struct upper *upper, const struct item *folder)
{
	const char *name = upper_name(upper, folder);

	if (upper->progress &&
	    progress_has(upper->progress, FACT_COVERED, folder->path, &folder->info))
		return false;
	scoped(drop_fd) int fd = fs_open_beneath(upper->layer_fd, name, O_RDONLY | O_DIRECTORY);

	return first_error_note(upper->first_error, fd < 0 ? fd : mount_is_opaque(fd), name) > 0;
}

static int open_regular(const struct upper *upper, int root_fd, const char *path)
{
	scoped(drop_fd) int fd = fs_open_beneath(root_fd, path, O_RDONLY);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return first_error_note(upper->first_error, fd < 0 ? fd : -errno, path);
	return S_ISREG(st.st_mode) ? take_fd(&fd) : -ESTALE;
}

/* Of what has been dealt with, planning reads again only git's refs, logs and the like. */
static bool needs_copy(const struct upper *upper, const struct item *item)
{
	if (upper->fd == upper->layer_fd || item->info.kind == FILE_FOLDER)
		return false;
	if (!upper_is_done(upper, item))
		return true;
	return upper_is_gits(upper, item->path) &&
	       !glob_path("**/objects/[0-9a-f][0-9a-f]/*", item->path) &&
	       !glob_path("**/objects/pack/*", item->path);
}

/* The lease lasts only a moment, since the command has to wait for it. */
static bool is_being_written(const struct upper *upper, const char *name)
{
	scoped(drop_fd) int fd = fs_open_beneath(upper->layer_fd, name, O_RDONLY);

	return fd >= 0 && fs_has_writer(fd) > 0;
}

/* Fails with -ESTALE if the item is not ready. */
static int copy_item(struct upper *upper, struct item *item, struct error *err)
{
	const char *name = upper_name(upper, item);
	bool regular = item->info.kind == FILE_REGULAR;
	scoped(drop_fd) int fd = regular ? open_regular(upper, upper->layer_fd, name) : -1;
	scoped(buf_free) struct buf target = { 0 };
	struct file_info info = item->info;

	if (!regular)
		first_error_read(upper->first_error, upper->layer_fd, name, &info, &target);
	if ((regular && fd < 0) || info.kind != item->info.kind)
		return error_say(err, ESTALE, "%s changed meanwhile", item->path);
	/* A write that the copy misses then shows in the item's ctime. */
	await_later_ctime(item->info.ctime);
	item->unfinished = regular && is_being_written(upper, name);
	if (item->unfinished && upper->partial)
		return error_say(err, ESTALE, "%s is being written", item->path);
	return write_file(upper->fd,
			  &(struct file_write){ .path = name,
						.image = { info.kind, 0700, buf_str(&target) },
						.from_fd = regular,
						.fd = fd },
			  err);
}

static bool is_past_limits(const char *path)
{
	size_t depth = 1;

	for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
		depth++;
	return depth > MAX_DEPTH || strlen(path) > MAX_PATH;
}

static int read_folder(struct upper *upper, const char *dir, bool opaque, struct error *err);

static int read_item(struct upper *upper, const char *name, bool opaque, struct error *err)
{
	const char *path = path_join(&upper->arena, upper->prefix, name);
	struct file_info info;

	if (is_past_limits(path) ||
	    first_error_read(upper->first_error, upper->layer_fd, name, &info, NULL) < 0) {
		vec_push(&upper->arena, &upper->unread, path);
		add_item(upper, path, &(struct file_info){ .kind = FILE_SPECIAL });
		return postpone(upper, opaque);
	}
	if (info.kind == FILE_ABSENT && !upper->partial)
		return error_say(err, ESTALE, "%s changed meanwhile", path);
	if (info.kind == FILE_ABSENT && !opaque && !progress_had_item(upper->progress, path))
		return 0;
	if (info.kind == FILE_ABSENT || (info.kind == FILE_SPECIAL && is_whiteout(upper, name))) {
		add_deleted(upper, path);
		return 0;
	}
	struct item *item = add_item(upper, path, &info);
	int status = 0;

	/* Opening a file up would itself count as more work. */
	if (upper->partial && (info.kind == FILE_SPECIAL || missing_bits(&info)))
		return postpone(upper, opaque);
	if (info.kind != FILE_SPECIAL) {
		widen(upper, item);
		status = needs_copy(upper, item) ? copy_item(upper, item, err) : 0;
	}
	if (status == -ESTALE && upper->partial)
		return postpone(upper, opaque);
	if (status == 0 && info.kind == FILE_FOLDER) {
		item->covers = has_come_to_cover(upper, item);
		return read_folder(upper, name, opaque || item->covers, err);
	}
	if (!upper_is_done(upper, item))
		delete_below(upper, path, true);
	return status;
}

static int read_folder(struct upper *upper, const char *dir, bool opaque, struct error *err)
{
	struct arena *arena = &upper->arena;
	struct strings names = { 0 };
	int status = list_names(&names, upper->layer_fd, dir, arena);

	/* Its going is more work, and that is read next. */
	if (upper->partial && source_says_absent(status))
		return 0;
	if (status < 0)
		return error_set(err, status == -ENOENT ? ESTALE : -status,
				 "cannot read the run's folder '%s'", dir);
	for (size_t i = 0; status == 0 && i < names.len; i++)
		status = read_item(upper, path_join(arena, dir, names.at[i]), opaque, err);
	if (status == 0)
		delete_below(upper, *dir ? path_join(arena, upper->prefix, dir) : upper->prefix,
			     opaque);
	return status;
}

/*
 * Reads one name, after listing the folders above it. A git folder, or a new opaque one, is planned
 * as a whole, and so read. whole has the names that have been read with all below them.
 */
static int read_name(struct upper *upper, const char *name, struct map *whole, struct error *err)
{
	for (const char *end = name;; end++) {
		end = strchrnul(end, '/');
		const char *step = arena_copy(&upper->arena, name, (size_t)(end - name));
		struct item folder = { .path = step };

		if (map_get(whole, str_of(step)))
			return 0;
		if (*end && upper_find(upper, step))
			continue;
		first_error_read(upper->first_error, upper->layer_fd, step, &folder.info, NULL);
		if (!*end || folder.info.kind != FILE_FOLDER || streq(path_base(step), ".git") ||
		    is_past_limits(step) || has_come_to_cover(upper, &folder)) {
			map_put(whole, str_of(step), whole);
			return read_item(upper, step, false, err);
		}
		add_item(upper, step, &folder.info);
	}
}

static int read_names(struct upper *upper, const struct strings *only, struct error *err)
{
	scoped(map_free) struct map whole = { 0 };
	struct strings names = { 0 };
	int status = 0;

	/* A layer with a prefix is a git folder. */
	if (!only || *upper->prefix || strings_has(only, ""))
		return read_folder(upper, "", false, err);
	vec_each (name, only)
		vec_push(&upper->arena, &names, *name);
	strings_sort(&names);
	for (size_t i = 0; status == 0 && i < names.len; i++)
		status = read_name(upper, names.at[i], &whole, err);
	return status;
}

int upper_open(struct upper *upper, const struct upper_request *request, struct error *err)
{
	*upper = (struct upper){ .fd = -1,
				 .layer_fd = -1,
				 .host_fd = request->host_fd,
				 .prefix = request->prefix,
				 .progress = request->progress,
				 .partial = request->only != NULL };
	const char *top = path_join(&upper->arena, request->layer, "upper"), *copy = request->copy;

	assert(request->progress || !copy);
	assert(copy || !request->only);
	upper->first_error = arena_new(&upper->arena, struct first_error);
	if (access(top, R_OK | X_OK) < 0)
		chmod(top, S_IRWXU);
	upper->fd = upper->layer_fd = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (upper->fd >= 0 && copy)
		upper->fd = mkdir(copy, 0700) < 0 ? -1 : open(copy, O_PATH | O_CLOEXEC);
	if (upper->fd < 0)
		return error_set(err, errno, "cannot read %s", top);
	int status = read_names(upper, request->only, err);

	if (copy)
		narrow(upper);
	return upper->first_error->status ? first_error_check(upper->first_error, err) : status;
}

void upper_close(struct upper *upper)
{
	if (!upper->prefix)
		return;
	narrow(upper);
	if (upper->fd != upper->layer_fd)
		drop_fd(&upper->fd);
	drop_fd(&upper->layer_fd);
	map_free(&upper->index);
	arena_free(&upper->arena);
	*upper = (struct upper){ 0 };
}

int upper_open_item(const struct upper *upper, const struct item *item)
{
	return open_regular(upper, upper->fd, upper_name(upper, item));
}

int upper_read(const struct upper *upper, const struct item *item, struct buf *bytes)
{
	struct file_info info;

	if (item->info.kind != FILE_REGULAR && item->info.kind != FILE_LINK)
		return 0;
	return first_error_read(upper->first_error, upper->fd, upper_name(upper, item), &info,
				bytes);
}

/* Returns 1 if two files have the same bytes, 0 if not, or a negative errno. */
static int same_bytes(int first, int second)
{
	char a[32768], b[sizeof(a)];

	for (;;) {
		ssize_t len = read(first, a, sizeof(a));
		ssize_t other = len < 0 ? len : read(second, b, sizeof(b));

		if (other < 0)
			return -errno;
		if (other != len || memcmp(a, b, (size_t)len) != 0)
			return 0;
		if (len == 0)
			return 1;
	}
}

bool upper_matches(const struct upper *upper, const struct item *item, const char *path,
		   const struct file_info *host)
{
	if (item->info.kind != host->kind || host->kind == FILE_SPECIAL)
		return false;
	if (host->kind == FILE_ABSENT || host->kind == FILE_FOLDER)
		return true;
	if (item->info.size != host->size)
		return false;
	if (host->kind == FILE_REGULAR) {
		scoped(drop_fd) int ours = upper_open_item(upper, item);
		scoped(drop_fd) int theirs = open_regular(upper, upper->host_fd, path);

		return ours >= 0 && theirs >= 0 &&
		       first_error_note(upper->first_error, same_bytes(ours, theirs), path) > 0;
	}
	scoped(buf_free) struct buf ours = { 0 };
	scoped(buf_free) struct buf theirs = { 0 };
	struct file_info info;

	return upper_read(upper, item, &ours) == 0 &&
	       first_error_read(upper->first_error, upper->host_fd, path, &info, &theirs) == 0 &&
	       str_eq(buf_str(&ours), buf_str(&theirs));
}
