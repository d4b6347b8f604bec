/* hearing.c: what each event in a workspace calls for, and how soon. */
#include "daemon/watched.h"

#include "base/path.h"
#include "os/fs.h"

/* A file is judged when it is closed, so seldom half written. But a writer may never close it. */
#define FOR_CLOSE (10 * MILLISECOND)
/* Editors and git replace a file by deleting it first. */
#define FOR_RETURN (100 * MILLISECOND)
/* A build keeps writing what its makefiles depend on. The guard's requests do not wait for this. */
#define FOR_MORE (500 * MILLISECOND)
/* Git takes and drops its locks many times in one command. */
#define BETWEEN_MARKS (50 * MILLISECOND)

enum {
	CAME = IN_CREATE | IN_MOVED_TO,
	WENT = IN_DELETE | IN_MOVED_FROM,
};

void ward_touch(struct ward *ward, const char *path)
{
	path_queue_remove(&ward->writes, path);
	path_queue_remove(&ward->removals, path);
	path_queue_remove(&ward->chores, path);
	if (scan_touch(workspace_scan(ward->workspace), path))
		ward_nudge(ward, 0);
}

static bool look(struct ward *ward, const char *path, struct stat *st)
{
	scoped(drop_fd) int fd =
		fs_open_beneath(workspace_folder(ward->workspace)->fd, path, O_PATH | O_NOFOLLOW);

	return fd >= 0 && fstat(fd, st) == 0;
}

/* Making a link of either kind, or a FIFO, opens nothing, so no close will follow. */
static bool is_complete(struct ward *ward, const char *path)
{
	struct stat st;

	return look(ward, path, &st) && (!S_ISREG(st.st_mode) || st.st_nlink > 1);
}

static void hear_path(struct ward *ward, const char *path, uint32_t mask)
{
	struct scan *scan = workspace_scan(ward->workspace);
	enum concern concern = scan_concern(scan, path);
	bool may_wait = mask & (WENT | IN_CREATE | IN_MODIFY);

	if (concern == CONCERN_NONE)
		scan_touch_trees(scan, path);
	else if (concern == CONCERN_MILD &&
		 workspace_registration(ward->workspace)->profile != PROFILE_STRICT)
		path_queue_add(&ward->chores, path, clock_steady() + FOR_MORE);
	else if (!may_wait || (mask & IN_CREATE && is_complete(ward, path)))
		ward_touch(ward, path);
	else if (mask & WENT)
		path_queue_add(&ward->removals, path, clock_steady() + FOR_RETURN);
	else
		path_queue_add(&ward->writes, path, clock_steady() + FOR_CLOSE);
}

/* A change of mode or owner counts as a coming: it may open what could not be listed before. */
static void hear_folder(struct ward *ward, const char *path, uint32_t mask)
{
	struct stat st;

	if (mask & WENT)
		watch_drop(&ward->commons->watches, ward->top, path);
	/* When two folders are exchanged, one is said to come before the other has gone. */
	if (!(mask & WENT) ||
	    (mask & IN_MOVED_FROM && look(ward, path, &st) && S_ISDIR(st.st_mode)))
		path_queue_add_folder(&ward->walks, path, 0);
	else
		hear_path(ward, path, mask);
}

static void note_bustle(struct ward *ward, uint32_t mask)
{
	struct bustle *bustle = &ward->bustle;

	if (mask & CAME)
		bustle->marks++;
	else if (mask & WENT && bustle->marks)
		bustle->marks--;
	bustle->until = clock_steady() + BETWEEN_MARKS;
}

void ward_hear(struct listener *listener, const char *path, uint32_t mask)
{
	struct ward *ward = (struct ward *)listener;

	if (!ward->workspace)
		return;
	if (mask & (IN_IGNORED | IN_MOVE_SELF | IN_DELETE_SELF)) {
		/* Of any other folder, its parent tells. */
		ward->ancestors.alarmed |= !*path;
	} else if (mask & (IN_ISDIR | IN_UNMOUNT)) {
		hear_folder(ward, path, mask);
	} else if (!folder_is_own_name(path_base(path))) {
		if (strings_has(&ward->commons->policy->busy_marks, path_base(path)))
			note_bustle(ward, mask);
		hear_path(ward, path, mask);
	}
}
