/*
 * Plans ordinary files: what the host has left alone is replaced, and the rest merged or kept.
 *
 * Copying the workspace at the start would cost too much, so the base of a merge is the file in
 * the commit that was checked out then, or the copy of git's config.
 */
#include "sandbox/work.h"

#include "base/clock.h"
#include "base/path.h"
#include "formats/format.h"
#include "git/lines.h"
#include "git/tree.h"
#include "os/fs.h"
#include "workspace/folder.h"

#include <assert.h>
#include <limits.h>
#include <stdio.h>

int work_read(const struct work *work, const char *path, struct file_info *info, struct buf *bytes)
{
	return first_error_read(work->upper.first_error, work->upper.host_fd, path, info, bytes);
}

struct file_info work_look_again(const struct work *work, const char *path)
{
	struct file_info info;

	work_read(work, path, &info, NULL);
	return info;
}

struct file_info work_look(struct work *work, const char *path)
{
	struct file_info *info = map_get(&work->looks, str_of(path));

	if (!info) {
		info = arena_new(&work->arena, struct file_info);
		*info = work_look_again(work, path);
		map_put(&work->looks, str_of(path), info);
	}
	return *info;
}

/*
 * Files keep their ctime when the folder above them is moved into place. That folder then has a
 * ctime that is not its mtime, as it never has from a change to its contents.
 */
static bool is_suspect(struct work *work, const char *dir)
{
	static bool answers[] = { false, true };
	const bool *known = *dir ? map_get(&work->suspect, str_of(dir)) : &answers[false];

	if (known)
		return *known;
	scoped(drop_fd) int fd = fs_open_beneath(work->upper.host_fd, dir, O_PATH | O_DIRECTORY);
	struct stat st = { 0 };
	int status = fd;

	if (fd >= 0)
		status = fstat(fd, &st) < 0 ? -errno : 0;
	first_error_note(work->upper.first_error, status, dir);
	int64_t ctime = clock_ns(st.st_ctim);
	bool moved = ctime > work->run->started && ctime != clock_ns(st.st_mtim) &&
		     !progress_has(work->progress, FACT_LEFT, dir,
				   &(struct file_info){ FILE_FOLDER, .inode = st.st_ino });

	if (!moved)
		moved = progress_knows(work->progress, FACT_FOREIGN, dir) ||
			is_suspect(work, path_dir(&work->arena, dir));
	map_put(&work->suspect, str_of(dir), &answers[moved]);
	return moved;
}

bool work_host_changed(struct work *work, const char *path)
{
	struct file_info info = work_look(work, path);

	if (info.kind == FILE_ABSENT || progress_has(work->progress, FACT_LEFT, path, &info))
		return false;
	if (info.kind != FILE_FOLDER && progress_knows(work->progress, FACT_LEFT, path))
		return true;
	return info.ctime > work->run->started || is_suspect(work, path_dir(&work->arena, path));
}

void work_note(struct work *work, const char *fmt, ...)
{
	char text[2 * PATH_MAX];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	tally_add(work->tally, TALLY_NOTE, text);
}

/* Whether a file is to take the place of a folder above path, or a folder that of path. */
static bool is_in_the_way(struct work *work, const char *path)
{
	const struct item *own = upper_find(&work->upper, path), *item = own;

	while (item && item->info.kind == FILE_ABSENT)
		item = upper_find(&work->upper, path_dir(&work->arena, item->path));
	if (!item)
		return false;
	if (item == own)
		return item->info.kind == FILE_FOLDER;
	return item->info.kind != FILE_FOLDER;
}

/* This also orders a repository that the run has made. */
static enum phase phase_of(struct work *work, const struct task *task)
{
	static const struct {
		const char *pattern;
		enum phase phase;
	} phases[] = {
		{ "*/objects/*.idx", PHASE_FILES },
		{ "*/objects/*-index", PHASE_REFS },
		{ "*/objects/info/*", PHASE_REFS },
		{ "*/objects/*", PHASE_OBJECTS },
		{ "*/logs/*", PHASE_INDEX },
		{ "*/refs/*", PHASE_REFS },
		{ "*/packed-refs", PHASE_REFS },
		{ "*/tables.list", PHASE_REFS },
		{ "*HEAD", PHASE_HEAD },
		{ "*/index", PHASE_INDEX },
	};
	const char *full = path_join(&work->arena, work->root, task->path);

	if (task->image.kind == FILE_ABSENT)
		return is_in_the_way(work, task->path) ? PHASE_CLEAR : PHASE_DELETE;
	if (task->image.kind == FILE_FOLDER)
		return PHASE_FOLDERS;
	full = strstr(full, ".git/");
	for (size_t i = 0; full && i < countof(phases); i++)
		if (glob_name(phases[i].pattern, full))
			return phases[i].phase;
	return PHASE_FILES;
}

struct task *work_add(struct work *work, const char *path, const struct item *item,
		      const struct image *image)
{
	struct task *task = arena_new(&work->arena, struct task);

	assert(item || image);
	*task = (struct task){ .path = path, .item = item, .host = work_look(work, path) };
	if (image)
		task->image = (struct image){ image->kind, image->mode,
					      str_copy(&work->arena, image->bytes) };
	else
		task->image = (struct image){ .kind = item->info.kind, .mode = item->info.mode };
	task->phase = phase_of(work, task);
	task->lock = glob_path("**/.git/config", path);
	vec_push(&work->arena, &work->tasks, task);
	map_put(&work->planned, str_of(path), task);
	return task;
}

void work_keep(struct work *work, const char *path)
{
	for (; *path && !map_get(&work->staying, str_of(path)); path = path_dir(&work->arena, path))
		map_put(&work->staying, str_of(path), work);
}

const char *work_beside(struct work *work, const struct item *item, const char *path)
{
	struct arena *arena = &work->arena;

	for (unsigned number = 1;; number++) {
		const char *name =
			arena_printf(arena, "%.220s.run-%s%s", path_base(path), work->run->id,
				     number > 1 ? arena_printf(arena, "-%u", number) : "");
		const char *other = path_join(arena, path_dir(arena, path), name);
		struct file_info host = work_look(work, other);
		bool is_there = upper_matches(&work->upper, item, other, &host);

		if (upper_find(&work->upper, other) || map_get(&work->planned, str_of(other)))
			continue;
		if (!is_there && host.kind != FILE_ABSENT &&
		    !progress_has(work->progress, FACT_LEFT, other, &host))
			continue;
		if (!is_there)
			work_add(work, other, item, NULL);
		if (item->info.kind == FILE_FOLDER)
			map_put(&work->moved, str_of(item->path), (void *)other);
		return other;
	}
}

struct sides {
	struct buf base, host, run;
	unsigned base_mode;
};

static void drop_sides(struct sides *sides)
{
	buf_free(&sides->base);
	buf_free(&sides->host);
	buf_free(&sides->run);
}

static bool find_committed(struct version *out, struct work *work, const char *path)
{
	const struct run *run = work->run;
	struct error ignored;

	if (!*run->head || !streq(work->root, run->root) || git_path_is_internal(path))
		return false;
	if (!work->repo && repo_open(&work->repo, run->git_dir, &ignored) < 0)
		return false;
	return tree_find(out, work->repo, run->head, path, &ignored) == 0 &&
	       out->kind == FILE_REGULAR;
}

static bool read_committed(struct sides *sides, struct work *work, const char *path)
{
	struct version version;
	struct error ignored;

	if (!find_committed(&version, work, path))
		return false;
	sides->base_mode = version.mode;
	return version_read(&sides->base, work->repo, &version, &ignored) == 0;
}

static bool read_base_config(struct sides *sides, struct work *work, const char *path)
{
	struct arena *arena = &work->arena;
	const char *git_dir = path_within(work->run->git_dir, work->root);
	const char *copy = path_join(arena, work->run->dir, RUN_BASE_CONFIG);
	struct error ignored;

	if (!git_dir ||
	    !streq(path, path_join(arena, refs_common(work->host, git_dir, arena), "config")))
		return false;
	int status = io_load(&sides->base, copy, FORMAT_MAX_BYTES, &ignored);

	return first_error_note(work->upper.first_error, status, copy) == 0;
}

/* By key, since two new sections at the end of the file are a conflict by lines. */
static bool merge_config(struct buf *out, const struct sides *sides, struct arena *arena)
{
	const struct format *format = format_find("gitconfig");
	struct node *base, *host, *run;
	struct error ignored;

	if (format->read(&base, buf_str(&sides->base), arena, &ignored) < 0 ||
	    format->read(&host, buf_str(&sides->host), arena, &ignored) < 0 ||
	    format->read(&run, buf_str(&sides->run), arena, &ignored) < 0)
		return false;
	buf_add(out, sides->host.data, sides->host.len);
	for (const struct node *tree = base; tree; tree = tree == base ? run : NULL)
		node_each (key, tree) {
			const struct node *was = node_child(base, key->key);
			const struct node *ours = node_child(host, key->key);
			const struct node *theirs = node_child(run, key->key);

			if (node_equal(was, theirs) || node_equal(ours, theirs))
				continue;
			if (!node_equal(was, ours) ||
			    format_splice(out, format, NULL, key->key.data, buf_str(&sides->run),
					  &ignored) < 0)
				return false;
		}
	return true;
}

static bool merge_bytes(struct buf *out, struct sides *sides, struct work *work, const char *path)
{
	struct error ignored;

	if (read_base_config(sides, work, path))
		return merge_config(out, sides, &work->arena);
	return read_committed(sides, work, path) &&
	       lines_merge(out, buf_str(&sides->base), buf_str(&sides->host), buf_str(&sides->run),
			   &ignored) == 0;
}

/* Plans a merge of the item with the host's version, if there is a clean one. */
static bool merge_plan(struct work *work, const struct item *item)
{
	scoped(drop_sides) struct sides sides = { 0 };
	scoped(buf_free) struct buf merged = { 0 };
	struct file_info host;

	if (item->info.kind != FILE_REGULAR || upper_read(&work->upper, item, &sides.run) < 0 ||
	    work_read(work, item->path, &host, &sides.host) < 0 || host.kind != FILE_REGULAR ||
	    !merge_bytes(&merged, &sides, work, item->path))
		return false;
	/* Of a mode, git knows only whether the file is executable. */
	bool run_set_mode = (item->info.mode ^ sides.base_mode) & S_IXUSR;
	struct image image = { FILE_REGULAR, run_set_mode ? item->info.mode : host.mode,
			       buf_str(&merged) };

	if (image.mode == host.mode && str_eq(image.bytes, buf_str(&sides.host)))
		return true;
	struct task *task = work_add(work, item->path, item, &image);

	task->host = host;
	task->merged = true;
	if (!str_eq(image.bytes, buf_str(&sides.run)))
		work_note(work, "%s was changed here too. The two were merged.", item->path);
	return true;
}

static void plan_deletion(struct work *work, const struct item *item)
{
	struct file_info host = work_look(work, item->path);

	if (host.kind == FILE_ABSENT || map_get(&work->staying, str_of(item->path)))
		return;
	/* The host has made it again, or has kept it. */
	if (upper_is_done(&work->upper, item)) {
		work_keep(work, item->path);
		return;
	}
	if (host.kind == FILE_FOLDER || !work_host_changed(work, item->path)) {
		work_add(work, item->path, item, NULL);
		return;
	}
	work_keep(work, item->path);
	work_note(work, "%s stays: the run does not have it, but it was written here meanwhile.",
		  item->path);
}

static void keep_both(struct work *work, const struct item *item, const char *path)
{
	work_note(work, "%s was changed here too, and stays. The run's version is %s.", path,
		  work_beside(work, item, path));
}

/* For a missing file. Only the commit tells that it was ever there. */
static bool host_deleted(struct work *work, const char *path)
{
	const char *dir = path;

	if (progress_has(work->progress, FACT_LEFT, path, &(struct file_info){ 0 }))
		return false;
	while (*dir && work_look(work, dir).kind == FILE_ABSENT)
		dir = path_dir(&work->arena, dir);
	return work_look(work, dir).ctime > work->run->started &&
	       find_committed(&(struct version){ 0 }, work, path);
}

static void plan_item(struct work *work, const struct item *item, const char *path)
{
	struct file_info host = work_look(work, path);
	bool same = upper_matches(&work->upper, item, path, &host);

	if (same && host.mode == item->info.mode)
		return;
	if (host.kind == FILE_FOLDER && same) {
		if (!is_suspect(work, path))
			work_add(work, path, item, NULL);
	} else if (host.kind == FILE_FOLDER) {
		if (map_get(&work->staying, str_of(path)))
			keep_both(work, item, path);
		else
			work_add(work, path, item, NULL);
	} else if (!work_host_changed(work, path)) {
		work_add(work, path, item, NULL);
		if (host.kind == FILE_ABSENT && item->info.kind == FILE_REGULAR &&
		    host_deleted(work, path))
			work_note(work, "%s had been deleted here. The run's version is back.",
				  path);
	} else if (path != item->path || !merge_plan(work, item)) {
		keep_both(work, item, path);
	}
}

/* For an item that has been dealt with. Only a folder has the same stamp after a change. */
static bool needs_second_look(struct work *work, const struct item *item, const char *path)
{
	if (item->info.kind != FILE_FOLDER)
		return false;
	enum file_kind host = work_look(work, path).kind;

	/* Its mode may have changed. If the host has deleted it, it comes back with a new file. */
	if (host == FILE_FOLDER || host == FILE_ABSENT)
		return host == FILE_FOLDER;
	/* The host has put a file in its place, so anything new in it has to land beside that. */
	vec_each (other, &work->upper.items)
		if ((*other)->info.kind != FILE_ABSENT && path_within((*other)->path, item->path) &&
		    !upper_is_done(&work->upper, *other))
			return true;
	return false;
}

static void plan_presence(struct work *work, const struct item *item)
{
	const char *dir = map_get(&work->moved, str_of(path_dir(&work->arena, item->path)));
	const char *path = dir ? path_join(&work->arena, dir, path_base(item->path)) : item->path;

	if (item->info.kind == FILE_FOLDER && dir)
		map_put(&work->moved, str_of(item->path), (void *)path);
	if (upper_is_done(&work->upper, item) && !needs_second_look(work, item, path))
		return;
	if (item->info.kind == FILE_SPECIAL)
		work_note(work, "%s is a socket or FIFO, and was left out.", item->path);
	else if (folder_is_own_name(path_base(path)))
		work_note(work, "%s has a name that hostgate keeps for itself. It is now %s.", path,
			  work_beside(work, item, path));
	else
		plan_item(work, item, path);
}

void work_plan_files(struct work *work)
{
	const struct upper *upper = &work->upper;

	/* Deletions come first and from the inside, to learn which folders stay. */
	for (size_t i = upper->items.len; i--;) {
		const struct item *item = upper->items.at[i];

		if (item->info.kind == FILE_ABSENT && !map_get(&work->taken, str_of(item->path)))
			plan_deletion(work, item);
	}
	vec_each (item, &upper->items)
		if ((*item)->info.kind != FILE_ABSENT &&
		    !map_get(&work->taken, str_of((*item)->path)))
			plan_presence(work, *item);
}
