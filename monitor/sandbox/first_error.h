/*
 * first_error.h: the first read that failed, among many whose callers cannot stop.
 *
 * To a promotion, a file that cannot be read looks like one that is not there, or that the run
 * has deleted. So each failure is noted here, and nothing lands once there is one.
 */
#ifndef SANDBOX_FIRST_ERROR_H
#define SANDBOX_FIRST_ERROR_H

#include "base/error.h"
#include "scan/source.h"

/* A zeroed one has none. */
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

#endif
