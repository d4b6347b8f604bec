/*
 * The file has pairs of a key and a stamp, each followed by a NUL. A key is a fact's letter and a
 * path, and its last stamp counts. A record that a crash cuts off costs only a comparison of
 * contents, or at worst a second copy of a file.
 */
#include "sandbox/progress.h"

#include "base/io.h"
#include "quarantine/write.h"

#include <inttypes.h>
#include <stdio.h>

#define STAMP_OF_ABSENT "0 0"

struct stamp {
	char text[48];
};

static struct stamp stamp_of(enum fact fact, const struct file_info *version)
{
	struct stamp stamp = { "" };

	if (!version)
		return stamp;
	/* A folder changes with its contents. Of the host's, it matters whether it is replaced. */
	if (version->kind == FILE_FOLDER)
		snprintf(stamp.text, sizeof(stamp.text), "folder %" PRIu64,
			 fact == FACT_LEFT ? version->inode : 0);
	else
		snprintf(stamp.text, sizeof(stamp.text), "%" PRIu64 " %" PRId64, version->inode,
			 version->ctime);
	return stamp;
}

int progress_read(struct progress *progress, const char *layer, struct error *err)
{
	scoped(drop_mem) char *path = xasprintf("%s/journal", layer);
	scoped(buf_free) struct buf bytes = { 0 };
	size_t at = 0;

	if (progress->fd < 0)
		progress->fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	if (progress->fd < 0 || lseek(progress->fd, progress->known, SEEK_SET) < 0)
		return error_set(err, errno, "cannot read %s", path);
	int status = io_read(&bytes, progress->fd, SIZE_MAX);

	if (status < 0)
		return error_set(err, -status, "cannot read %s", path);
	char *text = arena_copy(&progress->arena, buf_str(&bytes).data, bytes.len);

	for (;;) {
		size_t stamp = at + strlen(text + at) + 1;

		if (stamp >= bytes.len || stamp + strlen(text + stamp) == bytes.len)
			break;
		map_put(&progress->facts, str_of(text + at), text + stamp);
		at = stamp + strlen(text + stamp) + 1;
	}
	progress->known += (off_t)at;
	if (at < bytes.len && ftruncate(progress->fd, progress->known) < 0)
		return error_set(err, errno, "cannot write %s", path);
	return 0;
}

void progress_close(struct progress *progress)
{
	drop_fd(&progress->fd);
	map_free(&progress->facts);
	arena_free(&progress->arena);
	*progress = (struct progress){ .fd = -1 };
}

void progress_add(struct progress *progress, enum fact fact, const char *path,
		  const struct file_info *version)
{
	scoped(buf_free) struct buf record = { 0 };

	buf_printf(&record, "%c%s%c%s%c", fact, path, 0, stamp_of(fact, version).text, 0);
	io_write(progress->fd, buf_str(&record));
}

void progress_add_shared(struct progress *progress, const char *path, const struct file_info *item,
			 const struct file_info *host)
{
	if (host)
		progress_add(progress, FACT_LEFT, path, host);
	progress_add(progress, FACT_SHARED, path, item);
	progress_add(progress, FACT_ITEM, path, item);
}

static const char *recall(const struct progress *progress, enum fact fact, const char *path)
{
	if (!progress->facts.len)
		return NULL;
	scoped(drop_mem) char *key = xasprintf("%c%s", fact, path);

	return map_get(&progress->facts, str_of(key));
}

bool progress_has(const struct progress *progress, enum fact fact, const char *path,
		  const struct file_info *version)
{
	const char *stamp = recall(progress, fact, path);

	return stamp && streq(stamp, stamp_of(fact, version).text);
}

bool progress_knows(const struct progress *progress, enum fact fact, const char *path)
{
	return recall(progress, fact, path) != NULL;
}

bool progress_had_item(const struct progress *progress, const char *path)
{
	const char *item = recall(progress, FACT_ITEM, path);

	return item && *item && !streq(item, STAMP_OF_ABSENT);
}

void progress_tidy(const struct progress *progress, int host_fd)
{
	map_each (slot, &progress->facts)
		if (*slot->key.data == FACT_DELETING)
			write_tidy(host_fd, slot->key.data + 1);
}
