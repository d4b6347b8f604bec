/* Has a clone's files judged, and writes what is let through. */
#include "base/clock.h"
#include "base/path.h"
#include "cli/clone.h"
#include "formats/format.h"
#include "git/index.h"
#include "os/fs.h"
#include "quarantine/write.h"

#include <stdio.h>

/* The files as the engine sees them. It is asked only for their own paths. */
struct fetched {
	struct source source;
	struct clone *clone;
	struct error failure; /* Why an object could not be read, or "". */
};

struct clone_delivery {
	struct import import;
	struct fetched *fetched;
	int64_t next_report;
	bool reported;
};

static int fetched_read(struct source *source, const char *path, struct file_info *info,
			struct buf *bytes)
{
	struct fetched *self = (struct fetched *)source;
	const struct tracked *file = map_get(&self->clone->tracked, str_of(path));

	*info = (struct file_info){ 0 };
	if (!file)
		return 0;
	*info = version_info(&file->version);
	/* The engine's own versions have no inode, which is how they are told from these. */
	info->inode |= 1;
	if (info->kind != FILE_LINK)
		info->mode = (info->mode | 0666) & ~self->clone->umask;
	if (!bytes)
		return 0;
	if (!file->bytes.data)
		return version_read(bytes, file->checkout->repo, &file->version, &self->failure);
	if (file->bytes.len > FORMAT_MAX_BYTES)
		return -EFBIG;
	buf_add(bytes, file->bytes.data, file->bytes.len);
	return 0;
}

static int fetched_stat(struct source *source, const char *path, struct file_info *info)
{
	return fetched_read(source, path, info, NULL);
}

static int put(struct clone *clone, const struct file_write *file, struct error *err)
{
	const struct image *image = &file->image;

	if (image->kind == FILE_FOLDER) {
		scoped(drop_fd) int fd = fs_mkdirs_beneath(clone->root_fd, file->path, 0777);

		return fd < 0 ? error_set(err, -fd, "cannot make %s", file->path) : 0;
	}
	/* The kernel would cut it short, to a target that has not been judged. */
	if (image->kind == FILE_LINK && strlen(image->bytes.data) != image->bytes.len)
		return error_say(err, EINVAL, "the link %s has a NUL in its target", file->path);
	int status = write_file(clone->root_fd, file, err);

	if (status == -ESTALE)
		return error_say(err, EEXIST, "cannot write %s: another file has taken its name",
				 file->path);
	return status;
}

static int deliver(struct fetched *fetched, const char *path, struct source *safe,
		   struct error *err)
{
	struct clone *clone = fetched->clone;
	const struct tracked *file = map_get(&clone->tracked, str_of(path));
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info;
	int status = safe->read(safe, path, &info, &bytes);
	struct file_write request = { .path = path,
				      .image = { info.kind, info.mode, buf_str(&bytes) } };

	if (status == -EFBIG && file->bytes.data)
		request.image.bytes = file->bytes;
	else if (status < 0)
		return error_say(err, -status, "cannot read %s: %s", path, fetched->failure.text);
	if (info.kind == FILE_ABSENT)
		return 0;
	if (info.inode && info.kind != FILE_FOLDER)
		vec_push(&clone->cx->arena, &file->checkout->intact,
			 path_within(file->path, file->checkout->dir));
	return put(clone, &request, err);
}

static void report_progress(struct clone_delivery *delivery, size_t done)
{
	const struct context *cx = delivery->fetched->clone->cx;
	size_t total = delivery->import.paths.len;
	int64_t now = clock_steady();

	if (done == total ? !delivery->reported : now < delivery->next_report)
		return;
	delivery->next_report = now + 100 * MILLISECOND;
	delivery->reported =
		cli_flag(cx, "progress") || (isatty(STDERR_FILENO) && !cli_flag(cx, "quiet"));
	if (delivery->reported)
		fprintf(stderr, "Writing files: %3zu%% (%zu/%zu)%s", 100 * done / total, done,
			total, done == total ? ", done.\n" : "\r");
}

static int deliver_all(struct import *import, struct source *safe, struct error *err)
{
	struct clone_delivery *delivery = (struct clone_delivery *)import;
	int status = 0;

	for (size_t i = 0; status == 0 && i < import->paths.len; i++) {
		status = deliver(delivery->fetched, import->paths.at[i], safe, err);
		if (status == 0)
			report_progress(delivery, i + 1);
	}
	return status;
}

static int stamp_index(struct clone *clone, const struct checkout *checkout)
{
	struct context *cx = clone->cx;
	const char *index = clone_path(clone, path_join(&cx->arena, checkout->git_dir, "index"));
	scoped(drop_fd) int fd = fs_open_beneath(clone->root_fd, checkout->dir, O_PATH);

	if (fd < 0)
		return error_set(&cx->err, -fd, "cannot open %s", clone_path(clone, checkout->dir));
	return checkout->intact.len ? index_stamp(index, fd, &checkout->intact, &cx->err) : 0;
}

int clone_write(struct clone *clone)
{
	struct context *cx = clone->cx;
	struct fetched fetched = {
		.source = { clone->root, .stat = fetched_stat, .read = fetched_read },
		.clone = clone,
	};
	struct clone_delivery delivery = {
		.import = { &fetched.source, clone->paths, deliver_all, .arena = &cx->arena },
		.fetched = &fetched,
	};
	int status = workspace_import(cx->workspace, &delivery.import, &(struct reconcile){ 0 },
				      &cx->err);

	clone->unstored = delivery.import.unstored;
	vec_each (checkout, &clone->checkouts)
		if (status == 0)
			status = stamp_index(clone, *checkout);
	return status;
}
