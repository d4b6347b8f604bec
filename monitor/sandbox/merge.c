/*
 * Merges a file that both sides changed. Copying the workspace at the start would cost too much,
 * so the base is the file in the commit that was checked out then, or the copy of git's config.
 */
#include "base/io.h"
#include "base/path.h"
#include "formats/format.h"
#include "git/lines.h"
#include "git/tree.h"
#include "sandbox/work.h"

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

	return *run->head && streq(work->root, run->root) && !git_path_is_internal(path) &&
	       (work->repo || repo_open(&work->repo, run->git_dir, &ignored) == 0) &&
	       tree_find(out, work->repo, run->head, path, &ignored) == 0 &&
	       out->kind == FILE_REGULAR;
}

bool merge_has_base(struct work *work, const char *path)
{
	return find_committed(&(struct version){ 0 }, work, path);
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
	    !streq(path, path_join(arena, refs_common(work_refs(work), git_dir), "config")))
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

bool merge_plan(struct work *work, const struct item *item)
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
