/* folder.h: a folder, which others may be changing, as a file source. */
#ifndef WORKSPACE_FOLDER_H
#define WORKSPACE_FOLDER_H

#include "base/error.h"
#include "scan/scan.h"

struct folder {
	struct source source;
	int fd;
	/* If set, called with each folder's descriptor just before the folder is listed. */
	void (*on_list)(void *context, const char *path, int fd);
	/* If set, called with each regular file's handle just before the file is read. */
	void (*on_read)(void *context, const char *path, int fd);
	void *context;
	bool stamps; /* Reads find out whether a file is stamped, which pays if the scan lasts. */
};

/* Opens the folder at root, which is absolute and has no link in it. */
int folder_open(struct folder *folder, const char *root, struct error *err);
/* Also fine for a zeroed folder. */
void folder_close(struct folder *folder);
/* Whether the folder that was opened is still the one at its path. */
bool folder_is_in_place(const struct folder *folder);

/* As a source's read, or its stat if bytes is NULL, below any open folder. */
int folder_read_at(int dir_fd, const char *path, struct file_info *info, struct buf *bytes);
/* As a source's list, for a folder that is open for reading. */
int folder_list_at(int dir_fd, source_visit *visit, void *context);

#define FOLDER_OWN_PREFIX ".hostgate-"

/* Whether a name is one of those under which hostgate keeps a file for a while. */
bool folder_is_own_name(const char *name);

/* Returns state if a scan of the files at root may use the cache in it, and else NULL. */
const char *folder_cache_for(const char *root, const char *state);

/* A scan of a whole folder that needs no ledger, and so knows no approvals. */
struct inspection {
	struct folder folder;
	struct scan *scan;
	const struct entries *entries;
};

/* *out is zeroed, and must not move afterwards. The state folder, for its cache, need not exist. */
must_check int inspection_open(struct inspection *out, const char *root,
			       const struct policy *policy, const char *state, struct error *err);
/* Also fine for a zeroed one. */
void inspection_close(struct inspection *inspection);

#endif
