/* walking.c: walks a ward's folders in slices, and watches or else polls each on the way. */
#include "daemon/watched.h"

#include <stdio.h>

enum {
	WATCHED = IN_CREATE | IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_MOVED_FROM | IN_MOVED_TO |
		  IN_DELETE
};

const char *ward_watch_hole(const struct ward *ward, struct arena *arena)
{
	if (ward->watch_error != ENOSPC)
		return arena_printf(arena, "Some folders cannot be watched (%s), and are polled.",
				    strerror(ward->watch_error));
	return "The limit on inotify watches has been reached, so some folders are only polled "
	       "every 2 seconds. To raise it: sudo sysctl fs.inotify.max_user_watches=1048576";
}

static void poll_instead(struct ward *ward, const char *path, int code)
{
	scoped(arena_free) struct arena arena = { 0 };

	path_queue_add_folder(&ward->polls, path, clock_steady() + POLL_EVERY);
	if (ward->watch_error)
		return;
	ward->watch_error = code;
	log_say(&ward->commons->log, "polling", ward->root, "%s", ward_watch_hole(ward, &arena));
}

/* The watch comes before the listing, so whatever the listing misses raises an event. */
static void on_list(void *context, const char *path, int fd)
{
	struct ward *ward = context;
	char real[32];

	snprintf(real, sizeof(real), "/proc/self/fd/%d", fd);
	int status = watch_add(&ward->commons->watches, ward->top, path, real,
			       *path ? WATCHED : WATCHED | IN_MOVE_SELF);

	if (status < 0)
		poll_instead(ward, path, -status);
}

/* A write through a hard link is told only to that link's folder, and to the file itself. */
static void on_read(void *context, const char *path, int fd)
{
	struct ward *ward = context;
	char real[32];

	snprintf(real, sizeof(real), "/proc/self/fd/%d", fd);
	/* Folders need the watches more. */
	if (!ward->watch_error)
		watch_add(&ward->commons->watches, ward->top, path, real, EVENTS_OF_A_FILE);
}

void ward_begin_walking(struct ward *ward)
{
	workspace_folder(ward->workspace)->on_list = on_list;
	workspace_folder(ward->workspace)->on_read = on_read;
	workspace_folder(ward->workspace)->context = ward;
	ward->lost = true;
}

static void review_polling(struct ward *ward)
{
	if (ward->walks.first || ward->polls.first)
		return;
	if (!watch_is_set(ward->top)) {
		/* It could not be listed, and has no parent to tell when it can. */
		poll_instead(ward, "", EACCES);
	} else if (ward->watch_error) {
		log_say(&ward->commons->log, "watching", ward->root, "No folder is polled now.");
		ward->watch_error = 0;
	}
}

static void begin_scan(struct ward *ward)
{
	path_queue_clear(&ward->walks);
	path_queue_clear(&ward->polls);
	ward->bustle = (struct bustle){ 0 };
	ward->lost = false;
	ward->scanning = true;
	watch_doubt(ward->top);
	path_queue_add(&ward->walks, "", 0);
}

static void end_scan(struct ward *ward)
{
	struct scan *scan = workspace_scan(ward->workspace);

	ward->scanning = false;
	scan_distrust(scan);
	watch_sweep(&ward->commons->watches, ward->top);
	workspace_recall(ward->workspace, scan);
	ward_nudge(ward, 0);
}

static void walk_from(struct ward *ward, const char *path, int64_t deadline)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct scan *scan = workspace_scan(ward->workspace);
	struct walk_slice slice = { deadline, .arena = &arena };

	scan_walk_some(scan, path, &slice);
	vec_each (left, &slice.left)
		path_queue_add(&ward->walks, *left, 0);
	if (ward->scanning)
		return;
	/* Until now a write down there raised no event, so no earlier reading holds. */
	ward_touch(ward, path);
	if (!scan_is_current(scan))
		ward_nudge(ward, 0);
}

/* A scan is finished before the next begins, or a flood could keep it from some folders. */
void ward_walk(struct ward *ward, int64_t deadline)
{
	do {
		if (ward->lost && !ward->scanning)
			begin_scan(ward);
		scoped(drop_mem) char *path = path_queue_take(&ward->walks, 0);

		if (path)
			walk_from(ward, path, deadline);
		if (ward->scanning && !ward->walks.first) {
			end_scan(ward);
			/* What it has found is judged first, unless someone waits for all. */
			if (deadline != NEVER)
				break;
		}
	} while ((ward->walks.first || ward->lost) && clock_steady() < deadline);
	review_polling(ward);
}
