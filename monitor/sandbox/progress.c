/*
 * The file is pairs of a key and a stamp, each followed by a NUL. A record that a crash cuts
 * off costs only a comparison of contents, or at worst a second copy of a file.
 */
#include "base/io.h"
#include "base/path.h"
#include "quarantine/write.h"
#include "sandbox/work.h"

#include <inttypes.h>

/* The first letter of a key, which a path follows. */
#define ITEM 'i'
#define FILE_LEFT 'f'
#define DELETING 'd'

static const char *stamp(struct work *work, const struct file_info *info)
{
	/* A folder changes with its contents. */
	if (info->kind == FILE_FOLDER)
		return "folder";
	return arena_printf(&work->arena, "%" PRIu64 " %" PRId64, info->inode, info->ctime);
}

static const char *recall(struct work *work, char kind, const char *path)
{
	if (!work->progress.len)
		return NULL;
	return map_get(&work->progress, str_of(arena_printf(&work->arena, "%c%s", kind, path)));
}

static bool has(struct work *work, char kind, const char *path, const struct file_info *info)
{
	const char *known = recall(work, kind, path);

	return known && streq(known, stamp(work, info));
}

bool progress_has_item(struct work *work, const struct item *item)
{
	return has(work, ITEM, item->path, &item->info);
}

bool progress_has_file(struct work *work, const char *path, const struct file_info *info)
{
	return has(work, FILE_LEFT, path, info);
}

int progress_open(struct work *work, const char *layer, struct error *err)
{
	const char *path = path_join(&work->arena, layer, "journal");
	scoped(buf_free) struct buf bytes = { 0 };
	size_t at = 0;

	work->progress_fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	int status = work->progress_fd < 0 ? -errno : io_read(&bytes, work->progress_fd, SIZE_MAX);

	if (status < 0)
		return error_set(err, -status, "cannot read %s", path);
	char *text = arena_copy(&work->arena, buf_str(&bytes).data, bytes.len);

	for (size_t value, end; (value = at + strlen(text + at) + 1) < bytes.len &&
				(end = value + strlen(text + value)) < bytes.len;
	     at = end + 1) {
		map_put(&work->progress, str_of(text + at), text + value);
		/* What the run made, and deleted after it had been promoted, left no whiteout. */
		if (text[at] == ITEM && recall(work, FILE_LEFT, text + at + 1))
			upper_add_deleted(&work->upper, text + at + 1);
		if (text[at] == DELETING)
			write_tidy(work->upper.host_fd, text + at + 1);
	}
	if (at < bytes.len && ftruncate(work->progress_fd, (off_t)at) < 0)
		return error_set(err, errno, "cannot write %s", path);
	return 0;
}

void progress_add_deletion(struct work *work, const char *path)
{
	scoped(buf_free) struct buf record = { 0 };

	buf_printf(&record, "%c%s%c%c", DELETING, path, 0, 0);
	io_write(work->progress_fd, buf_str(&record));
}

void progress_add(struct work *work, const struct task *task, bool wrote)
{
	scoped(buf_free) struct buf record = { 0 };

	if (wrote && !task->merged) {
		struct file_info left = work_look_again(work, task->path);

		buf_printf(&record, "%c%s%c%s%c", FILE_LEFT, task->path, 0, stamp(work, &left), 0);
	}
	if (task->item)
		buf_printf(&record, "%c%s%c%s%c", ITEM, task->item->path, 0,
			   stamp(work, &task->item->info), 0);
	io_write(work->progress_fd, buf_str(&record));
}
