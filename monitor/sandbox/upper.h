/* upper.h: what a run wrote and deleted, read from an overlay's upper layer. */
#ifndef SANDBOX_UPPER_H
#define SANDBOX_UPPER_H

#include "base/error.h"
#include "base/map.h"
#include "git/discover.h"
#include "sandbox/progress.h"

/*
 * The first read that failed, among many whose callers cannot stop. To a promotion, a file that
 * cannot be read looks like one that is not there, or that the run has deleted. So each failure
 * is noted here, and nothing lands once there is one. A zeroed one has none.
 */
struct first_error {
	int status;
	struct error err;
};

/*
 * Returns status, the result of opening or reading path. A failure is noted unless it is a fact
 * about the file that the caller has to allow for: it is missing, shut, too big or of another kind.
 */
int first_error_note(struct first_error *first_error, int status, const char *path);
/* folder_read_at, with its result noted. */
int first_error_read(struct first_error *first_error, int root_fd, const char *path,
		     struct file_info *info, struct buf *bytes);
/* Returns 0, or the failure that was noted. */
int first_error_check(const struct first_error *first_error, struct error *err);

/* The regular files below a folder, through no link, for git/ to read. */
const struct git_reader *first_error_reader(struct first_error *first_error, int root_fd,
					    struct arena *arena);

/* One name of the workspace, as the sandbox has it. */
struct item {
	const char *path;
	struct file_info info; /* FILE_ABSENT for what was deleted. */
	bool unfinished;       /* The command still has it open for writing. */
	bool covers;	       /* It is a folder that has come to hide the workspace's. */
};

/* How to read a layer. */
struct upper_request {
	const char *layer;
	int host_fd;	    /* The workspace. Borrowed. */
	const char *prefix; /* Where in the workspace the overlay lay. */
	/*
	 * If the command is still writing there, a new folder. The items' bytes are then those of a
	 * copy, which cannot change between their being judged and their landing.
	 */
	const char *copy;
	const struct progress *progress; /* Or NULL. */
	/*
	 * If not NULL, only these names of the layer are read, with all below them. A file that is
	 * not ready, such as one that is being written, is then left for another time.
	 */
	const struct strings *only;
};

struct upper {
	int fd;		    /* Has the items' bytes, at their paths less the prefix. */
	int host_fd;	    /* The workspace. Borrowed. */
	const char *prefix; /* Where in the workspace the overlay lay. */
	/* Each folder comes before its contents. All that was in a deleted one is listed. */
	struct {
		VEC(struct item *);
	} items;
	struct map index;      /* From a path to its item. */
	struct strings unread; /* What lies past the limit on a path's length, or cannot be read. */
	struct first_error *first_error; /* Of every read of the layer or the workspace. */

	int layer_fd;
	const struct progress *progress;
	bool partial;
	bool covers_more; /* A file that was not ready lies in a folder that covers. */
	struct {
		VEC(struct item *);
	} widened;
	struct arena arena;
};

/* Files are stamped by a clock that lags. Waits until no write can get this ctime any more. */
void await_later_ctime(int64_t ctime);

/* Whether nothing was written in the layer at all. */
bool upper_is_empty(const char *layer);

/* Reads the layer, opening up until upper_close what its modes would keep from being read. */
int upper_open(struct upper *upper, const struct upper_request *request, struct error *err);
/* Also fine for a zeroed one. */
void upper_close(struct upper *upper);

const struct item *upper_find(const struct upper *upper, const char *path);
/* Whether an item is one of the files in a git folder. */
bool upper_is_gits(const struct upper *upper, const char *path);

/* Whether an earlier promotion has dealt with an item as it is now. */
bool upper_is_done(const struct upper *upper, const struct item *item);
/* Whether the running command has removed an item since it was read, leaving no whiteout. */
bool upper_has_lost(const struct upper *upper, const struct item *item);

/* The name of an item below upper->fd. */
const char *upper_name(const struct upper *upper, const struct item *item);
/* Returns a descriptor of a regular file, or a negative errno. */
int upper_open_item(const struct upper *upper, const struct item *item);
/* Appends the bytes of a file or link. Fails with -EFBIG past FORMAT_MAX_BYTES. */
int upper_read(const struct upper *upper, const struct item *item, struct buf *bytes);
/* Whether the workspace's file at path, which host describes, has the item's kind and bytes. */
bool upper_matches(const struct upper *upper, const struct item *item, const char *path,
		   const struct file_info *host);

#endif
