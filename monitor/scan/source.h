/*
 * source.h: where a scan gets its files: a folder, a commit, or one over another.
 *
 * Paths are clean and relative. No call follows a link in any step; the scan
 * resolves links itself, so that it knows every file on the way. Failures return a
 * negative errno.
 */
#ifndef SCAN_SOURCE_H
#define SCAN_SOURCE_H

#include "base/digest.h"

#include <errno.h>

/* Ledgers store these numbers. */
enum file_kind {
	FILE_ABSENT = 0,
	FILE_REGULAR = 1,
	FILE_LINK = 2,
	FILE_FOLDER = 3,
	FILE_SPECIAL = 4, /* A FIFO, socket or device. */
};

/* One version of a file. A link's bytes are its target. */
struct image {
	enum file_kind kind;
	unsigned mode; /* Permission bits. */
	struct str bytes;
};

/* Names an image by its kind, mode and bytes. Zero for an absent file. */
struct digest image_digest(const struct image *image);

struct file_info {
	enum file_kind kind;
	unsigned mode;
	/* All 0 in a source that has no such thing. */
	uint64_t inode, size;
	int64_t ctime;
	bool foreign; /* It belongs to another user, so the writer cannot change its mode. */
	bool stamped; /* From a read: the bytes are the same for as long as all of the above is. */
};

/* Where an absolute path leads. */
enum whereabouts {
	PLACE_INSIDE,
	PLACE_OUTSIDE,
	PLACE_EXPOSED, /* Outside, but the writer can write there too. */
};

/* Whether a failure only means that nothing is at the path, or that a step of it is no folder. */
static inline bool source_says_absent(int status)
{
	return status == -ENOENT || status == -ENOTDIR || status == -ELOOP;
}

typedef void source_visit(void *context, const char *name, enum file_kind kind);

struct source {
	const char *root; /* The absolute path at which the files appear. */

	/* A missing file, or one below something that is no folder, is FILE_ABSENT. */
	int (*stat)(struct source *source, const char *path, struct file_info *info);
	/*
	 * As stat, and appends the bytes of a regular file or link. *info is filled in even
	 * when the bytes cannot be had: -EFBIG past FORMAT_MAX_BYTES, -EACCES and so on.
	 */
	int (*read)(struct source *source, const char *path, struct file_info *info,
		    struct buf *bytes);
	/* Calls visit, which must not use the source, for each name in a folder. */
	int (*list)(struct source *source, const char *path, source_visit *visit, void *context);
	/* Sets *inside, in arena, to the relative path if the answer is PLACE_INSIDE. */
	enum whereabouts (*locate)(struct source *source, const char *absolute, const char **inside,
				   struct arena *arena);
};

#endif
