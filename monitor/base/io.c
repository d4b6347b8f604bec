#include "base/io.h"

#include "base/clock.h"
#include "base/path.h"

#include <limits.h>
#include <paths.h>
#include <stdio.h>
#include <sys/param.h>

int io_read(struct buf *out, int fd, size_t limit)
{
	for (size_t start = out->len;;) {
		char *end = buf_reserve(out, out->cap - out->len > 1 ? 1 : 4096);
		ssize_t len = TEMP_FAILURE_RETRY(read(fd, end, out->cap - out->len - 1));

		if (len <= 0)
			return len < 0 ? -errno : 0;
		out->len += (size_t)len;
		out->data[out->len] = '\0';
		if (out->len - start > limit)
			return -EFBIG;
	}
}

int io_write(int fd, struct str data)
{
	for (size_t done = 0; done < data.len;) {
		ssize_t len = TEMP_FAILURE_RETRY(write(fd, data.data + done, data.len - done));

		if (len < 0)
			return -errno;
		done += (size_t)len;
	}
	return 0;
}

int io_load(struct buf *out, const char *path, size_t limit, struct error *err)
{
	scoped(drop_fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return error_set(err, errno, "cannot read %s", path);
	if (!S_ISREG(st.st_mode))
		return error_say(err, EINVAL, "%s is not a regular file", path);
	if ((size_t)st.st_size <= limit)
		buf_reserve(out, (size_t)st.st_size + 2);
	int status = io_read(out, fd, limit);

	return status < 0 ? error_set(err, -status, "cannot read %s", path) : 0;
}

int io_save(const char *path, struct str data, mode_t mode, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	char *temp = arena_printf(&arena, "%s.XXXXXX", path);
	scoped(drop_fd) int fd = mkostemp(temp, O_CLOEXEC);

	if (fd < 0)
		return error_set(err, errno, "cannot write %s", path);
	int status = io_write(fd, data);

	if (status == 0 && (fchmod(fd, mode) < 0 || fsync(fd) < 0 || rename(temp, path) < 0))
		status = -errno;
	if (status < 0) {
		unlink(temp);
		return error_set(err, -status, "cannot write %s", path);
	}
	const char *parent = path_dir(&arena, path);
	scoped(drop_fd) int dir = open(*parent ? parent : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (dir < 0 || fsync(dir) < 0)
		return error_set(err, errno, "cannot write %s", path);
	return 0;
}

int io_mkdirs(const char *path, struct error *err)
{
	scoped(drop_mem) char *copy = xasprintf("%s/", path);

	for (char *slash = copy; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (access(copy, F_OK) < 0 && mkdir(copy, 0700) < 0 && errno != EEXIST)
			return error_set(err, errno, "cannot make %s", copy);
		*slash = '/';
	}
	return 0;
}

const char *io_resolve(struct arena *arena, const char *dir, const char *path)
{
	const char *whole = path_join(arena, dir, path);
	char *start = arena_strdup(arena, whole), real[PATH_MAX];

	for (char *slash; !realpath(start, real); *slash = '\0') {
		slash = strrchr(start, '/');
		if (!slash || slash == start)
			return path_clean(arena, whole);
	}
	return path_clean(arena, arena_printf(arena, "%s%s", real, whole + strlen(start)));
}

const char *io_resolve_folder(struct arena *arena, const char *dir, const char *path)
{
	const char *whole = path_join(arena, dir, path);
	const char *folder = io_resolve(arena, "", path_dir(arena, whole));

	return path_clean(arena, path_join(arena, folder, path_base(whole)));
}

const char *io_current_folder(struct arena *arena)
{
	scoped(drop_mem) char *here = getcwd(NULL, 0);

	return arena_strdup(arena, here ? here : "/");
}

void io_search_path(struct strings *out, struct arena *arena)
{
	const char *path = getenv("PATH");
	char *rest = arena_strdup(arena, path ? path : _PATH_DEFPATH);

	for (const char *folder; (folder = strsep(&rest, ":"));)
		vec_push(arena, out, *folder ? folder : ".");
}

int64_t io_changed_at(const char *path)
{
	struct stat link, file;

	if (lstat(path, &link) < 0 || stat(path, &file) < 0)
		return 0;
	return MAX(clock_ns(link.st_ctim), clock_ns(file.st_ctim));
}
