#include "sandbox/run.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/format.h"
#include "git/refs.h"
#include "os/fs.h"
#include "os/lock.h"
#include "sandbox/tally.h"
#include "sandbox/upper.h"
#include "sandbox/worktrees.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/random.h>

/* The record is these fields and then the folders, each followed by a NUL. */
enum field {
	FIELD_VERSION,
	FIELD_ROOT,
	FIELD_COMMAND,
	FIELD_STARTED,
	FIELD_GIT_DIR,
	FIELD_HEAD,
	FIELDS,
};

#define RECORD_VERSION "1"
/* A younger folder may be one that another process is just making or removing. */
#define SWEEP_AGE (600 * SECOND)

static int open_file(const struct run *run, const char *name, int flags)
{
	scoped(drop_mem) char *path = xasprintf("%s/%s", run->dir, name);
	int fd = open(path, flags | O_CLOEXEC, 0600);

	return fd < 0 ? -errno : fd;
}

/* Not synced: until the run is kept, its work is not either. */
static int write_file(const struct run *run, const char *name, struct str data)
{
	scoped(drop_fd) int fd = open_file(run, name, O_WRONLY | O_CREAT | O_EXCL);

	return fd < 0 ? fd : io_write(fd, data);
}

static int write_record(const struct run *run, struct arena *arena)
{
	const char *fields[FIELDS] = {
		RECORD_VERSION, run->root,
		run->command,	arena_printf(arena, "%" PRId64, run->started),
		run->git_dir,	run->head
	};
	scoped(buf_free) struct buf text = { 0 };

	for (size_t i = 0; i < FIELDS; i++)
		buf_add(&text, fields[i], strlen(fields[i]) + 1);
	vec_each (folder, &run->folders)
		buf_add(&text, *folder, strlen(*folder) + 1);
	return write_file(run, "record", buf_str(&text));
}

static bool read_record(struct run *run, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };
	struct strings fields = { 0 };
	struct error ignored;

	/* Half of a record would leave out a folder's work. */
	if (io_load(&text, path_join(arena, run->dir, "record"), FORMAT_MAX_BYTES, &ignored) < 0)
		return false;
	for (size_t at = 0; at < text.len; at += strlen(text.data + at) + 1)
		vec_push(arena, &fields, arena_strdup(arena, text.data + at));
	if (fields.len < FIELDS || !streq(fields.at[FIELD_VERSION], RECORD_VERSION))
		return false;
	run->root = fields.at[FIELD_ROOT];
	run->command = fields.at[FIELD_COMMAND];
	run->started = strtoll(fields.at[FIELD_STARTED], NULL, 10);
	run->git_dir = fields.at[FIELD_GIT_DIR];
	run->head = fields.at[FIELD_HEAD];
	for (size_t i = FIELDS; i < fields.len; i++)
		vec_push(arena, &run->folders, fields.at[i]);
	return true;
}

const char *run_layer(const struct run *run, size_t index, struct arena *arena)
{
	return arena_printf(arena, "%s/%zu", run->dir, index);
}

bool run_has_work(const struct run *run, struct arena *arena)
{
	for (size_t i = 0; i < run->folders.len; i++)
		if (!upper_is_empty(run_layer(run, i, arena)))
			return true;
	return false;
}

static int make_layer(struct mount *mount, const char *layer, struct arena *arena)
{
	const char *upper = path_join(arena, layer, "upper");
	struct stat st;

	mount->layer = layer;
	/* The top of an overlay shows the upper folder's mode. */
	if (stat(mount->source ? mount->source : mount->path, &st) < 0 || mkdir(layer, 0700) < 0 ||
	    mkdir(path_join(arena, layer, "work"), 0700) < 0 || mkdir(upper, 0700) < 0 ||
	    chmod(upper, st.st_mode & 0777) < 0)
		return -errno;
	return 0;
}

/* On disk rather than in memory, so that a worktree which is made there outlives a crash. */
static int make_outside(struct mount *mount, const struct run *run, struct arena *arena)
{
	struct error ignored;

	mount->layer = arena_printf(arena, "%s/" RUN_OUTSIDE "%s", run->dir, mount->path);
	int status = io_mkdirs(mount->layer, &ignored);

	if (status == 0 && !streq(mount->why, "home") && chmod(mount->layer, 01777) < 0)
		return -errno;
	return status;
}

static int make_layers(const struct run *run, struct plan *plan, struct arena *arena)
{
	size_t next_unpromoted = run->folders.len;
	int status = 0;

	vec_each (mount, &plan->mounts) {
		size_t index = 0;

		if (mount->kind == MOUNT_PRIVATE && status == 0)
			status = make_outside(mount, run, arena);
		if (mount->kind != MOUNT_OVERLAY || status < 0)
			continue;
		while (index < run->folders.len && !streq(run->folders.at[index], mount->path))
			index++;
		index = index < run->folders.len ? index : next_unpromoted++;
		status = make_layer(mount, run_layer(run, index, arena), arena);
	}
	return status;
}

/* Notes the two things that a merge needs and that cannot be found afterwards. */
static int note_base(struct run *run, struct arena *arena)
{
	scoped(drop_fd) int top = open("/", O_PATH | O_CLOEXEC);
	struct first_error first_error = { .status = top < 0 ? -errno : 0 };
	const struct git_reader *in = first_error_reader(&first_error, top, arena);
	scoped(buf_free) struct buf config = { 0 };

	run->head = "";
	if (!*run->git_dir || !run->folders.len)
		return 0;
	const char *common = refs_common(in, run->git_dir + 1, arena);
	const char *head = refs_head(in, run->git_dir + 1, arena);
	bool has_config = in->read(in->context, path_join(arena, common, "config"), &config);

	if (first_error.status)
		return first_error.status;
	run->head = head ? head : "";
	return has_config ? write_file(run, RUN_BASE_CONFIG, buf_str(&config)) : 0;
}

static const char *spell(char *const *argv, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };

	for (; *argv; argv++) {
		buf_adds(&text, text.len ? " " : "");
		text_shell(&text, *argv);
	}
	return arena_strdup(arena, buf_str(&text).data);
}

static int fill(struct run *run, struct plan *plan, struct arena *arena)
{
	int status = make_layers(run, plan, arena);

	if (status == 0)
		status = note_base(run, arena);
	if (status == 0)
		status = write_record(run, arena);
	if (status == 0 && plan->private_home)
		status = write_file(run, RUN_HOME, str_of(plan->private_home));
	if (status == 0 && mkdir(path_join(arena, run->dir, "stage"), 0700) < 0)
		status = -errno;
	/* No write from now on may look earlier than the run. */
	await_later_ctime(run->started);
	return status;
}

static int take_lock(int *fd, const struct run *run, const char *name, int flags, struct error *err)
{
	*fd = open_file(run, name, O_RDONLY | flags);
	if (*fd < 0)
		return error_set(err, -*fd, "cannot open run %s", run->id);
	scoped(drop_mem) char *what = xasprintf("run %s", run->id);

	return lock_take(*fd, fs_fd_path(*fd).text, what, LOCK_PATIENCE, err);
}

int run_create(struct run *run, struct plan *plan, const char *state, struct arena *arena,
	       struct error *err)
{
	const char *runs = path_join(arena, state, "runs");
	int status = io_mkdirs(runs, err);
	struct error ignored;
	uint32_t number;

	assert(run->lock_fd < 0 && run->started);
	if (status < 0)
		return status;
	if (getrandom(&number, sizeof(number), 0) < 0)
		return error_set(err, errno, "cannot name the run");
	run->id = arena_printf(arena, "%08" PRIx32, number);
	run->dir = path_join(arena, runs, run->id);
	run->command = spell(plan->argv, arena);
	if (mkdir(run->dir, 0700) < 0)
		return error_set(err, errno, "cannot make %s", run->dir);
	status = take_lock(&run->lock_fd, run, "lock", O_CREAT, err);
	if (status == 0) {
		status = fill(run, plan, arena);
		if (status < 0)
			error_set(err, -status, "cannot prepare %s", run->dir);
	}
	if (status < 0)
		run_drop(run, &ignored);
	return status;
}

void run_close(const struct run *run)
{
	drop_fd(&run->lock_fd);
}

static int by_start(const void *a, const void *b)
{
	const struct run *first = a, *second = b;

	return (first->started > second->started) - (first->started < second->started);
}

static void list_folders(struct runs *out, const char *state, struct arena *arena)
{
	const char *runs = path_join(arena, state, "runs");
	scoped(drop_listing) DIR *listing = opendir(runs);

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		struct run run = { .id = arena_strdup(arena, entry->d_name), .lock_fd = -1 };

		run.dir = path_join(arena, runs, run.id);
		if (*run.id != '.')
			vec_push(arena, out, run);
	}
}

void run_list(struct runs *out, const char *state, struct arena *arena)
{
	struct runs all = { 0 };

	list_folders(&all, state, arena);
	vec_each (run, &all)
		if (read_record(run, arena))
			vec_push(arena, out, *run);
	if (out->len)
		qsort(out->at, out->len, sizeof(*out->at), by_start);
}

/* Returns 0 if the run has the file, -ENOENT if not, or why that cannot be told. */
static int find_file(const struct run *run, const char *name)
{
	scoped(drop_fd) int fd = open_file(run, name, O_PATH);

	return fd < 0 ? fd : 0;
}

/*
 * A direct run has no overlay to promote, but may have made a worktree. False if that is at risk.
 */
static bool save_worktrees(struct run *run, const char *state, struct arena *arena)
{
	scoped(buf_free) struct buf batch = { 0 };
	struct error ignored;

	if (!read_record(run, arena) || run->folders.len)
		return true;
	int status = worktrees_keep(run, &batch, &ignored);
	struct tally tally = tally_sum(run, &batch, arena);

	if (tally.notes.len)
		tally_keep_unread(run, &tally.notes, state);
	return status == 0;
}

void run_sweep(const char *state, struct arena *arena)
{
	struct runs all = { 0 };
	struct error ignored;
	struct stat st;

	list_folders(&all, state, arena);
	vec_each (run, &all) {
		bool unwanted =
			run_has_mark(run, RUN_MARK_DROPPED) || find_file(run, "record") == -ENOENT;

		if (!unwanted || run_is_live(run) || stat(run->dir, &st) < 0)
			continue;
		if (clock_ns(st.st_mtim) < clock_wall() - SWEEP_AGE &&
		    save_worktrees(run, state, arena))
			run_drop(run, &ignored);
	}
}

bool run_is_live(const struct run *run)
{
	if (run->lock_fd >= 0)
		return false;
	scoped(drop_fd) int fd = open_file(run, "lock", O_RDONLY);

	return fd < 0 ? fd != -ENOENT : flock(fd, LOCK_SH | LOCK_NB) < 0;
}

bool run_has_mark(const struct run *run, const char *mark)
{
	return find_file(run, mark) == 0;
}

void run_mark(const struct run *run, const char *mark, bool set)
{
	struct error ignored;

	if (set)
		write_file(run, mark, str_of(""));
	else
		run_remove(run, mark, &ignored);
}

enum run_state run_state(const struct run *run)
{
	if (run_is_live(run))
		return RUN_RUNNING;
	if (run_has_mark(run, RUN_MARK_PROMOTING))
		return RUN_PROMOTING;
	return run_has_mark(run, RUN_MARK_KEPT) ? RUN_KEPT : RUN_INTERRUPTED;
}

int run_claim(const struct run *run, struct error *err)
{
	scoped(drop_fd) int fd = -1;
	int status = take_lock(&fd, run, "record", 0, err);
	struct stat st = { 0 };

	if (status == 0 && fstat(fd, &st) < 0)
		return error_set(err, errno, "cannot open run %s", run->id);
	if (status < 0 && status != -ENOENT)
		return status;
	if (st.st_nlink == 0)
		return error_say(err, ENOENT, "run %s has been promoted or dropped", run->id);
	return take_fd(&fd);
}

void run_keep(const struct run *run)
{
	scoped(drop_fd) int fd = open_file(run, "record", O_RDONLY);

	if (fd >= 0)
		fs_sync_all(fd);
	run_mark(run, RUN_MARK_KEPT, true);
}

int run_remove(const struct run *run, const char *name, struct error *err)
{
	scoped(drop_fd) int fd = open_file(run, ".", O_PATH);
	int status = fd < 0 ? fd : fs_remove_tree(fd, name);

	return status < 0 ? error_set(err, -status, "cannot remove %s/%s", run->dir, name) : 0;
}

int run_drop(const struct run *run, struct error *err)
{
	scoped(drop_fd) int runs = open_file(run, "..", O_PATH);
	/* Without its record, half of a layer is never taken for the work. */
	int status = run_remove(run, "record", err);

	if (status < 0)
		return status;
	status = fs_remove_tree(runs, run->id);
	return status < 0 ? error_set(err, -status, "cannot remove %s", run->dir) : 0;
}

int run_discard(const struct run *run, struct error *err)
{
	scoped(drop_fd) int claim = run_claim(run, err);

	if (claim < 0)
		return claim;
	if (!run_is_live(run))
		return run_drop(run, err);
	run_mark(run, RUN_MARK_DROPPED, true);
	return 1;
}

static int diff_item(const struct upper *upper, const struct item *item, const char *name,
		     const struct run_diff *how, struct error *err)
{
	struct run_difference found = { .path = name, .run = item->info };
	scoped(buf_free) struct buf before = { 0 };
	scoped(buf_free) struct buf after = { 0 };
	struct file_info info;

	first_error_read(upper->first_error, upper->host_fd, item->path, &found.host, NULL);
	if (upper_matches(upper, item, item->path, &found.host) &&
	    found.host.mode == item->info.mode)
		return 0;
	if (how->bytes && upper_read(upper, item, &after) == 0)
		found.has_bytes = first_error_read(upper->first_error, upper->host_fd, item->path,
						   &info, &before) == 0;
	found.before = buf_str(&before);
	found.after = buf_str(&after);
	int status = first_error_check(upper->first_error, err);

	return status < 0 ? status : how->visit(how->context, &found, err);
}

int run_diff(const struct run *run, size_t index, const struct run_diff *how, struct error *err)
{
	const char *folder = run->folders.at[index];
	scoped(drop_fd) int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	scoped(arena_free) struct arena arena = { 0 };
	scoped(upper_close) struct upper upper = { 0 };

	if (fd < 0)
		return error_set(err, errno, "cannot open %s", folder);
	const struct upper_request request = { run_layer(run, index, &arena), fd, .prefix = "" };
	int status = upper_open(&upper, &request, err);

	for (size_t i = 0; status == 0 && i < upper.items.len; i++) {
		const struct item *item = upper.items.at[i];
		const char *name = index ? path_join(&arena, folder, item->path) : item->path;

		if (!refs_is_bookkeeping(name + (*name == '/')))
			status = diff_item(&upper, item, name, how, err);
	}
	return status;
}
