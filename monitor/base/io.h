/* io.h: descriptors and whole files. Calls without an error return a negative errno. */
#ifndef BASE_IO_H
#define BASE_IO_H

#include "base/buf.h"
#include "base/error.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static inline void drop_fd(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static inline void drop_listing(DIR **listing)
{
	if (*listing)
		closedir(*listing);
}

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

/* Appends all that fd has left; -EFBIG if that is more than limit. */
int io_read(struct buf *out, int fd, size_t limit);
int io_write(int fd, struct str data);

/* Appends a regular file that is named by a trusted path. Links are followed. */
int io_load(struct buf *out, const char *path, size_t limit, struct error *err);
/* Replaces a file atomically and durably. */
int io_save(const char *path, struct str data, mode_t mode, struct error *err);
/* Makes a folder and its missing parents, private to the user. */
int io_mkdirs(const char *path, struct error *err);

/* Where a path leads from dir, with links resolved as far as it exists. */
const char *io_resolve(struct arena *arena, const char *dir, const char *path);
/* Likewise, but a link in the last step stays. */
const char *io_resolve_folder(struct arena *arena, const char *dir, const char *path);
/* The current folder, or "/" if that has been deleted. */
const char *io_current_folder(struct arena *arena);
/* Appends the folders on PATH, with "." for an empty one. */
void io_search_path(struct strings *out, struct arena *arena);

/* When a file was last written or the link at its place was made, in nanoseconds. Or 0. */
int64_t io_changed_at(const char *path);

#endif
