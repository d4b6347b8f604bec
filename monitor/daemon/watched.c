/*
 * One workspace's turns.
 *
 * A turn starts by hearing the events in the inbox. Hearing only notes what is to be done and how
 * soon: a path is touched in the scan at once, or waits in a queue. Then comes what is due: the
 * queued paths, a slice of any walks, and one round of a reconcile. Turns are kept short in that
 * way so that a write which has to be held does not wait behind an install in the same workspace.
 *
 * A turn ends with the requests, which answers.c answers.
 */
#include "daemon/watched.h"

#include "base/path.h"
#include "daemon/answers.h"
#include "os/fs.h"
#include "quarantine/follow.h"

#include <assert.h>
#include <sys/param.h>

/* A file is judged when it is closed, so seldom half written. But a writer may never close it. */
#define FOR_CLOSE (10 * MILLISECOND)
/* Editors and git replace a file by deleting it first. */
#define FOR_RETURN (100 * MILLISECOND)
/*
 * A build keeps writing what its makefiles depend on, so all but the first of such writes gather.
 * Requests do not wait for this.
 */
#define FOR_MORE (500 * MILLISECOND)
/* Git takes and drops its locks many times in one command. */
#define BETWEEN_MARKS (50 * MILLISECOND)
#define LONGEST_DEFERRAL SECOND
/* Speed cannot win a fight, and would keep the workspace's lock from a review. */
#define AFTER_A_FIGHT (25 * MILLISECOND)
/* Git writes the two ends of a worktree's link one after the other. */
#define FOR_OTHER_END (5 * MILLISECOND)
#define WALK_SLICE (2 * MILLISECOND)
#define POLL_EVERY (2 * SECOND)
#define FIRST_BACKOFF (50 * MILLISECOND)
#define LONGEST_BACKOFF (30 * SECOND)
/* How long another process's lock is waited for before that is logged. */
#define TO_COMPLAIN (2 * SECOND)

enum {
	CAME = IN_CREATE | IN_MOVED_TO,
	WENT = IN_DELETE | IN_MOVED_FROM,
	FOLDER_EVENTS = CAME | WENT | EVENTS_OF_A_FILE,
	MAX_INBOX = 4 << 20,
};

static void lock(struct watched *watched)
{
	pthread_mutex_lock(&watched->shared->lock);
}

static void unlock(struct watched *watched)
{
	pthread_mutex_unlock(&watched->shared->lock);
}

static void reconcile_by(struct watched *watched, int64_t when)
{
	watched->due = sooner(watched->due, when);
}

/* Hearing events */

static void put_in_inbox(struct listener *listener, const char *path, uint32_t mask)
{
	struct watched *watched = (struct watched *)listener;

	if (watched->inbox.len > MAX_INBOX) {
		watched->overflowed = true;
		return;
	}
	buf_add(&watched->inbox, &mask, sizeof(mask));
	buf_add(&watched->inbox, path, strlen(path) + 1);
}

static void touch(struct watched *watched, const char *path)
{
	path_queue_remove(&watched->writes, path);
	path_queue_remove(&watched->removals, path);
	path_queue_remove(&watched->low_priority, path);
	if (!scan_touch(workspace_scan(watched->workspace), path))
		return;
	writers_on_touch(&watched->enforcement.writers, path);
	reconcile_by(watched, 0);
}

static bool look(struct watched *watched, const char *path, struct stat *st)
{
	int root = workspace_folder(watched->workspace)->fd;
	scoped(drop_fd) int fd = fs_open_beneath(root, path, O_PATH | O_NOFOLLOW);

	return fd >= 0 && fstat(fd, st) == 0;
}

/* Making a link of either kind, or a FIFO, opens nothing, so no close will follow. */
static bool may_be_open(struct watched *watched, const char *path, uint32_t mask)
{
	int root = workspace_folder(watched->workspace)->fd;
	struct stat st;

	if (writers_are_saving_at(&watched->enforcement.writers, root, path))
		return true;
	if (!(mask & IN_CREATE))
		return mask & IN_MODIFY;
	return !look(watched, path, &st) || (S_ISREG(st.st_mode) && st.st_nlink == 1);
}

/* The enforcer would see no open through it, so it may have to be held. */
static bool is_new_link(struct watched *watched, const char *path, uint32_t mask)
{
	struct stat st;

	return watched->enforcement.marks.connection && (mask & CAME) && look(watched, path, &st) &&
	       S_ISLNK(st.st_mode);
}

static void put_off(struct watched *watched, const char *path)
{
	int64_t now = clock_steady(), due = path_queue_due(&watched->low_priority);
	bool alone = now - watched->last_mild > FOR_MORE && !watched->git.marks;

	if (due == NEVER)
		due = now + (alone ? FOR_CLOSE : FOR_MORE);
	watched->last_mild = now;
	path_queue_add(&watched->low_priority, path, due);
}

static void hear_path(struct watched *watched, const char *path, uint32_t mask)
{
	struct scan *scan = workspace_scan(watched->workspace);
	enum concern concern = scan_concern(scan, path);
	bool strict = workspace_registration(watched->workspace)->profile == PROFILE_STRICT;

	if (concern == CONCERN_NONE)
		scan_touch_trees(scan, path);
	else if (concern == CONCERN_MILD && !strict && !is_new_link(watched, path, mask))
		put_off(watched, path);
	else if (mask & WENT)
		path_queue_add(&watched->removals, path, clock_steady() + FOR_RETURN);
	else if (may_be_open(watched, path, mask))
		path_queue_add(&watched->writes, path, clock_steady() + FOR_CLOSE);
	else
		touch(watched, path);
}

/* A change of mode or owner counts as a coming: it may open what could not be listed before. */
static void hear_folder(struct watched *watched, const char *path, uint32_t mask)
{
	bool there = !(mask & WENT);
	struct stat st;

	if (!there) {
		lock(watched);
		watch_drop(&watched->shared->watches, watched->top, path);
		unlock(watched);
	}
	/* When two folders are exchanged, one is said to come before the other has gone. */
	if (mask & IN_MOVED_FROM)
		there = look(watched, path, &st) && S_ISDIR(st.st_mode);
	if (there)
		path_queue_add_folder(&watched->walks, path, 0);
	else
		hear_path(watched, path, mask);
}

static void hear_busy_mark(struct git_busy *git, uint32_t mask)
{
	if (mask & CAME)
		git->marks++;
	else if ((mask & WENT) && git->marks)
		git->marks--;
	git->until = clock_steady() + BETWEEN_MARKS;
}

/* Queues the git folder, if path is a worktree's folder in one or a file that links the two. */
static void hear_of_worktree(struct watched *watched, const char *path)
{
	if (!strstr(path, "worktrees/"))
		return;
	scoped(arena_free) struct arena arena = { 0 };

	if (streq(path_base(path), "gitdir") || streq(path_base(path), "commondir"))
		path = path_dir(&arena, path);
	path = path_dir(&arena, path);
	if (streq(path_base(path), "worktrees"))
		path_queue_add(&watched->repositories, path_dir(&arena, path),
			       clock_steady() + FOR_OTHER_END);
}

static void hear(struct watched *watched, const char *path, uint32_t mask)
{
	hear_of_worktree(watched, path);
	if (mask & (IN_IGNORED | IN_MOVE_SELF | IN_DELETE_SELF)) {
		/* Of any other folder, its parent tells. */
		if (!*path)
			watched->may_have_moved = true;
	} else if (mask & (IN_ISDIR | IN_UNMOUNT)) {
		hear_folder(watched, path, mask);
	} else if (!folder_is_own_name(path_base(path))) {
		if (strings_has(&watched->policy->policy->busy_marks, path_base(path)))
			hear_busy_mark(&watched->git, mask);
		hear_path(watched, path, mask);
	}
}

static void hear_inbox(struct watched *watched, const struct buf *inbox)
{
	for (size_t at = 0; at < inbox->len;) {
		uint32_t mask;
		const char *path = inbox->data + at + sizeof(mask);

		memcpy(&mask, inbox->data + at, sizeof(mask));
		hear(watched, path, mask);
		at += sizeof(mask) + strlen(path) + 1;
	}
}

/* Walking, and watching or else polling each folder on the way */

const char *watched_why_polled(const struct watched *watched, struct arena *arena)
{
	if (watched->watch_error != ENOSPC)
		return arena_printf(arena, "Some folders cannot be watched (%s), and are polled.",
				    strerror(watched->watch_error));
	return "The limit on inotify watches has been reached, so some folders are only polled "
	       "every 2 seconds. To raise it: sudo sysctl fs.inotify.max_user_watches=1048576";
}

static void poll_instead(struct watched *watched, const char *path, int code)
{
	scoped(arena_free) struct arena arena = { 0 };

	path_queue_add_folder(&watched->polls, path, clock_steady() + POLL_EVERY);
	if (watched->watch_error)
		return;
	watched->watch_error = code;
	log_say(&watched->shared->log, "polling", watched->root, "%s",
		watched_why_polled(watched, &arena));
}

static int add_watch(struct watched *watched, const char *path, int fd, uint32_t mask)
{
	lock(watched);
	int status =
		watch_add(&watched->shared->watches, watched->top, path, fs_fd_path(fd).text, mask);

	unlock(watched);
	return status;
}

/* The watch comes before the listing, so whatever the listing misses raises an event. */
static void on_list(void *context, const char *path, int fd)
{
	struct watched *watched = context;

	marks_on_list(&watched->enforcement.marks, watched->policy->policy, path, fd);
	int status =
		add_watch(context, path, fd, *path ? FOLDER_EVENTS : FOLDER_EVENTS | IN_MOVE_SELF);

	if (status < 0)
		poll_instead(context, path, -status);
	hear_of_worktree(context, path);
}

/* A write through a hard link is told only to that link's folder, and to the file itself. */
static void on_read(void *context, const char *path, int fd)
{
	struct watched *watched = context;

	marks_on_read(&watched->enforcement.marks, path, fd);
	writers_on_read(&watched->enforcement.writers, path, fd);
	/* Folders need the watches more. */
	if (!watched->watch_error)
		add_watch(watched, path, fd, EVENTS_OF_A_FILE);
}

static void review_polling(struct watched *watched)
{
	if (watched->walks.first || watched->polls.first)
		return;
	lock(watched);
	bool has_top = watch_is_set(watched->top);

	unlock(watched);
	if (!has_top) {
		/* It could not be listed, and has no parent to tell when it can. */
		poll_instead(watched, "", EACCES);
	} else if (watched->watch_error) {
		log_say(&watched->shared->log, "watching", watched->root,
			"No folder is polled now.");
		watched->watch_error = 0;
	}
}

static void begin_rescan(struct watched *watched)
{
	path_queue_clear(&watched->walks);
	path_queue_clear(&watched->polls);
	path_queue_add(&watched->walks, "", 0);
	watched->git = (struct git_busy){ 0 };
	watched->lost = false;
	watched->rescanning = true;
	lock(watched);
	watch_doubt(watched->top);
	unlock(watched);
}

static void end_rescan(struct watched *watched)
{
	struct scan *scan = workspace_scan(watched->workspace);

	watched->rescanning = false;
	lock(watched);
	watch_sweep(&watched->shared->watches, watched->top);
	unlock(watched);
	scan_distrust(scan);
	workspace_recall(watched->workspace, scan);
	reconcile_by(watched, 0);
}

static void walk_from(struct watched *watched, const char *path, int64_t deadline)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct scan *scan = workspace_scan(watched->workspace);
	struct walk_slice slice = { deadline, .arena = &arena };

	scan_walk_some(scan, path, &slice);
	vec_each (left, &slice.left)
		path_queue_add(&watched->walks, *left, 0);
	if (watched->rescanning)
		return;
	/* Until now a write down there raised no event, so no earlier reading holds. */
	touch(watched, path);
	if (!scan_is_current(scan))
		reconcile_by(watched, 0);
}

/* Walks one folder at least, and none after the deadline. */
static void walk(struct watched *watched, int64_t deadline)
{
	do {
		/* One is finished before the next begins, or a flood could starve some folders. */
		if (watched->lost && !watched->rescanning)
			begin_rescan(watched);
		scoped(drop_mem) char *path = path_queue_take(&watched->walks, 0);

		if (path)
			walk_from(watched, path, deadline);
		if (watched->rescanning && !watched->walks.first) {
			end_rescan(watched);
			/* What it has found is judged first, unless someone waits for all. */
			if (deadline != NEVER)
				break;
		}
	} while ((watched->walks.first || watched->lost) && clock_steady() < deadline);
	review_polling(watched);
}

/* Opening and reconciling */

/* The watches stay: dropping each one queues an event, which in a big tree is an overflow. */
static void close_workspace(struct watched *watched)
{
	workspace_close(watched->workspace);
	watched->workspace = NULL;
	path_queue_clear(&watched->writes);
	path_queue_clear(&watched->removals);
	path_queue_clear(&watched->low_priority);
	path_queue_clear(&watched->repositories);
	path_queue_clear(&watched->walks);
	path_queue_clear(&watched->polls);
	watched->git = (struct git_busy){ 0 };
	watched->home_due = NEVER;
	watched->lost = watched->rescanning = watched->reconciled = false;
	reconcile_by(watched, 0);
}

static void note_blocked(struct watched *watched)
{
	int64_t now = clock_steady();
	struct error err;

	if (!watched->blocked)
		watched->blocked = now;
	int64_t waited = now - watched->blocked;

	reconcile_by(watched, now + MIN(MILLISECOND + waited / 8, FIRST_BACKOFF));
	if (waited < TO_COMPLAIN || watched->trouble)
		return;
	workspace_explain_wait(watched->workspace, &err);
	log_trouble(&watched->shared->log, watched->root, &watched->trouble, &err);
}

static void note_outcome(struct watched *watched, int status, const struct error *err)
{
	struct log *log = &watched->shared->log;

	watched->status = status;
	if (status == -EWOULDBLOCK && watched->workspace) {
		note_blocked(watched);
		return;
	}
	watched->blocked = 0;
	if (status == 0) {
		log_recovery(log, watched->root, &watched->trouble);
		watched->backoff = 0;
		return;
	}
	log_trouble(log, watched->root, &watched->trouble, err);
	watched->backoff = MIN(MAX(2 * watched->backoff, FIRST_BACKOFF), LONGEST_BACKOFF);
	reconcile_by(watched, clock_steady() + watched->backoff);
}

/* Notes what a call of follow.h has returned, for the main thread to read the registry again. */
static int note_following(struct watched *watched, int status)
{
	lock(watched);
	watched->followed |= status > 0;
	unlock(watched);
	return status < 0 ? status : 0;
}

static int follow_folder(struct watched *watched, struct error *err)
{
	struct ledger *ledger = watched->ledger;
	int status = 0;

	if (watched->moved_to && place_has_gone(watched->root))
		status = note_following(watched, follow_path(ledger, watched->moved_to, err));
	if (status < 0)
		return status;
	free(watched->moved_to);
	watched->moved_to = NULL;
	return note_following(watched, follow_workspace(ledger, watched->id, err));
}

static void cover_worktrees(struct watched *watched, int64_t by)
{
	for (char *path; (path = path_queue_take(&watched->repositories, by)); free(path)) {
		scoped(arena_free) struct arena arena = { 0 };
		const char *common = path_join(&arena, watched->root, path);
		struct error err;
		int status = follow_worktrees(&(struct uncovered_list){ 0 }, watched->ledger,
					      common, &arena, &err);

		if (note_following(watched, status) == 0)
			status = follow_all(watched->ledger, &err);
		if (note_following(watched, status) == 0)
			continue;
		if (status != -EWOULDBLOCK) {
			log_say(&watched->shared->log, "error", watched->root,
				"Its worktrees may not be covered: %s", err.text);
			continue;
		}
		path_queue_add(&watched->repositories, path, clock_steady() + FIRST_BACKOFF);
		free(path);
		return;
	}
}

/* Fails with -ESRCH if the registry no longer has it at this root. */
static int open_workspace(struct watched *watched, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct registration registration;
	int followed = follow_folder(watched, err);

	/* Whatever is at the root is watched, even while the ledger is locked. */
	if (followed < 0 && place_has_gone(watched->root))
		return followed;
	bool registered = registry_get(&registration, watched->ledger, watched->id, &arena);
	int status = ledger_check(watched->ledger, err);

	if (status < 0)
		return status;
	if (!registered || !streq(registration.root, watched->root))
		return error_say(err, ESRCH, "it is no longer registered");
	if (followed < 0 && registration.kind == WORKSPACE_VACANT)
		return followed;
	status = workspace_open(&watched->workspace, watched->ledger, watched->policy->policy,
				&registration, err);
	if (status < 0)
		return status;
	struct folder *folder = workspace_folder(watched->workspace);

	folder->on_list = on_list;
	folder->on_read = on_read;
	folder->context = watched;
	folder->stamps = true;
	watched->lost = true;
	return 0;
}

static void note_gone(struct watched *watched)
{
	if (!watched->gone)
		log_say(&watched->shared->log, "gone", watched->root,
			"A folder that comes there will be watched. If it has moved to another "
			"file system, run there: hostgate init --from OLD-PATH");
	watched->gone = true;
	lock(watched);
	watch_free(&watched->shared->watches, watched->top);
	watched->top = watch_new(&watched->listener);
	unlock(watched);
}

static bool is_in_place(struct watched *watched)
{
	return watched->workspace && folder_is_in_place(workspace_folder(watched->workspace));
}

/* Has the workspace stand for the folder that is at the root now, if there is one. */
static void find_folder(struct watched *watched)
{
	struct error err;

	lock(watched);
	bool would_hear =
		ancestor_watch_start(&watched->ancestors, &watched->shared->watches, watched->root);
	bool no_descriptor = watched->no_descriptor;

	unlock(watched);
	watched->may_have_moved = false;
	if (is_in_place(watched))
		return;
	if (watched->workspace) {
		free(watched->moved_to);
		watched->moved_to =
			realpath(fs_fd_path(workspace_folder(watched->workspace)->fd).text, NULL);
	}
	close_workspace(watched);
	watched->due = NEVER;
	int status = no_descriptor ? error_say(&err, EMFILE,
					       "its limit on open files leaves none for this "
					       "workspace. Raise that (ulimit -n), and restart it")
				   : open_workspace(watched, &err);

	if (status == -ENOENT || status == -ENOTDIR || status == -ELOOP) {
		note_gone(watched);
		if (!would_hear)
			reconcile_by(watched, clock_steady() + POLL_EVERY);
	} else if (status == -ESRCH) {
		/* The list is about to drop it. */
		note_following(watched, 1);
		reconcile_by(watched, clock_steady() + POLL_EVERY);
	} else if (status < 0) {
		note_outcome(watched, status, &err);
	} else if (watched->gone) {
		log_say(&watched->shared->log, "back", watched->root, "It is watched again.");
		watched->gone = false;
	}
}

static void touch_due(struct watched *watched, struct path_queue *queue, int64_t by)
{
	for (char *path; (path = path_queue_take(queue, by)); free(path)) {
		if (queue == &watched->polls)
			path_queue_add_folder(&watched->walks, path, 0);
		else
			touch(watched, path);
	}
}

static void approve_saves(struct watched *watched)
{
	if (!writers_approve_saves(&watched->enforcement.writers, watched->workspace,
				   &watched->shared->log))
		reconcile_by(watched, clock_steady() + FOR_CLOSE);
}

/* Does what is due by now, and the polls that are due by poll_by. Walks stop at the deadline. */
static void catch_up(struct watched *watched, int64_t now, int64_t poll_by, int64_t deadline)
{
	if (watched->may_have_moved || !is_in_place(watched))
		find_folder(watched);
	if (!watched->workspace)
		return;
	if (watched->home_due != NEVER && watched->home_due <= now) {
		watched->home_due = NEVER;
		watched->home_read = clock_steady();
		if (workspace_follow_home(watched->workspace))
			reconcile_by(watched, 0);
	}
	/* The person's save is not to be held half way. The enforcer guards the files meanwhile. */
	if (now != NEVER && writers_are_saving(&watched->enforcement.writers))
		path_queue_put_off(&watched->writes, now + FOR_CLOSE);
	touch_due(watched, &watched->writes, now);
	touch_due(watched, &watched->removals, now);
	if (path_queue_due(&watched->low_priority) <= now)
		touch_due(watched, &watched->low_priority, NEVER);
	touch_due(watched, &watched->polls, poll_by);
	walk(watched, deadline);
	cover_worktrees(watched, now);
	approve_saves(watched);
}

void watched_catch_up(struct watched *watched, bool polls)
{
	catch_up(watched, NEVER, polls ? NEVER : 0, NEVER);
}

static void announce(void *context, const struct event *event, const struct change *change)
{
	struct watched *watched = context;
	struct notifier *notifier = watched->shared->notifier;

	log_event(&watched->shared->log, watched->root, event, change);
	if (!notifier || change->history.rejected || !streq(event->what, "held"))
		return;
	lock(watched);
	notify_hold(notifier, watched->root, change);
	unlock(watched);
}

/*
 * A writer can fake the signs of git, so deferring ends, and the marks so far then count no more.
 */
static bool defers_to_git(struct git_busy *git, bool awaited)
{
	int64_t now = clock_steady();

	if (git->since && now - git->since >= LONGEST_DEFERRAL)
		*git = (struct git_busy){ 0 };
	bool busy = git->marks || (!awaited && now < git->until);

	if (!busy)
		git->since = 0;
	else if (!git->since)
		git->since = now;
	return busy;
}

struct reconcile watched_plan_reconcile(struct watched *watched, bool awaited)
{
	return (struct reconcile){ .hold = true,
				   .git_busy = defers_to_git(&watched->git, awaited),
				   .enforced = watched->enforcement.marks.connection != 0,
				   .no_wait = true,
				   .brief = !awaited && watched->reconciled,
				   .announce = announce,
				   .context = watched };
}

void watched_reconcile(struct watched *watched, bool awaited)
{
	struct reconcile how = watched_plan_reconcile(watched, awaited);
	struct error err;
	int status = workspace_reconcile(watched->workspace, &how, &err);

	watched->enforcement.marks.outdated = true;
	/* It has asked for another turn, and the guard looks for itself meanwhile. */
	watched->unsettled = status == -EINPROGRESS;
	if (watched->unsettled)
		status = 0;
	if (status == 0)
		watched->reconciled = true;
	if (how.fought)
		watched->rested = clock_steady() + AFTER_A_FIGHT;
	/* A failed swap asks to be tried again at once, which would defeat the backoff. */
	watched->due = status == 0 && how.again ? how.again : NEVER;
	note_outcome(watched, status, &err);
}

static int64_t reconcile_due(const struct watched *watched)
{
	const struct git_busy *git = &watched->git;
	int64_t due = watched->due;

	if (git->since)
		due = sooner(due, git->since + LONGEST_DEFERRAL);
	if (git->since && !git->marks)
		due = sooner(due, git->until);
	return MAX(due, watched->rested);
}

static int64_t work_due(const struct watched *watched)
{
	if (watched->may_have_moved || watched->lost || watched->walks.first)
		return 0;
	int64_t due = reconcile_due(watched);

	due = sooner(due, path_queue_due(&watched->writes));
	due = sooner(due, path_queue_due(&watched->removals));
	due = sooner(due, path_queue_due(&watched->low_priority));
	due = sooner(due, path_queue_due(&watched->repositories));
	due = sooner(due, watched->home_due);
	return sooner(due, path_queue_due(&watched->polls));
}

static void do_what_is_due(struct watched *watched)
{
	int64_t now = clock_steady();

	if (work_due(watched) > now)
		return;
	catch_up(watched, now, now, now + WALK_SLICE);
	/* Only a first reconcile that sees everything can tell which files predate their rules. */
	if (!watched->workspace || (watched->rescanning && !watched->reconciled))
		return;
	if (reconcile_due(watched) <= now)
		watched_reconcile(watched, false);
}

/* A worktree's hooks lie in another workspace, and it has to know them before it judges a write. */
static void plan_home_read(struct watched *watched, bool written, bool nudged)
{
	bool is_worktree = workspace_registration(watched->workspace)->kind == WORKSPACE_WORKTREE;
	int64_t from = is_worktree ? watched->home_read : clock_steady();

	if (is_worktree && nudged)
		watched->home_due = 0;
	else if (written)
		watched->home_due = sooner(watched->home_due, from + BETWEEN_HOME_READS);
}

/* For the enforcer */

bool watched_is_behind_at(const struct watched *watched, const char *path)
{
	return !scan_is_current(workspace_scan(watched->workspace)) ||
	       !workspace_is_current(watched->workspace) ||
	       path_queue_has(&watched->writes, path) || path_queue_has(&watched->removals, path) ||
	       path_queue_has(&watched->low_priority, path);
}

void watched_catch_up_at(struct watched *watched, const char *path)
{
	if (!watched->reconciled)
		return;
	touch(watched, path);
	approve_saves(watched);
	watched_reconcile(watched, false);
}

static void tell_enforcer(struct watched *watched)
{
	if (!watched->workspace || !watched->reconciled)
		return;
	if (!watched->blocked)
		writers_attribute(&watched->enforcement.writers, watched->workspace);
	marks_update(&watched->enforcement.marks, watched->workspace);
}

static struct request *answer_all(struct watched *watched, struct request *requests)
{
	struct request *left = NULL;

	while (requests) {
		struct request *request = requests;

		requests = request->next;
		assert(request->route.len && streq(request->route.at[0], watched->root));
		answer_request(watched, request);
		tell_enforcer(watched);
		log_flush(&watched->shared->log);
		if (request->answer.len) {
			request_end(request);
		} else {
			request->next = left;
			left = request;
		}
	}
	return left;
}

/* The rest runs under the shared lock, but for the middle of a turn. */

struct watched *watched_new(struct shared_state *shared, const struct registration *registration)
{
	struct watched *watched = xcalloc(1, sizeof(*watched));

	watched->listener.hear = put_in_inbox;
	watched->shared = shared;
	watched->id = registration->id;
	watched->root = xstrdup(registration->root);
	watched->expected = registration->kind != WORKSPACE_VACANT;
	watched->top = watch_new(&watched->listener);
	watched->may_have_moved = true;
	watched->home_due = NEVER;
	return watched;
}

void watched_free(struct watched *watched)
{
	assert(!watched->in_turn && !watched->requests);
	close_workspace(watched);
	watch_free(&watched->shared->watches, watched->top);
	ancestor_watch_stop(&watched->ancestors, &watched->shared->watches);
	buf_free(&watched->inbox);
	free(watched->trouble);
	free(watched->moved_to);
	free(watched->root);
	free(watched);
}

int64_t watched_due(const struct watched *watched)
{
	if (watched->inbox.len || watched->overflowed || watched->ancestors.alarmed)
		return 0;
	if (enforcement_is_due(watched))
		return 0;
	return watched->nudged || watched->asked ? 0 : watched->timer;
}

struct request *watched_turn(struct watched *watched, struct ledger *ledger,
			     struct counted_policy *policy)
{
	scoped(buf_free) struct buf inbox = watched->inbox;
	struct request *requests = watched->requests;

	assert(!watched->in_turn && !watched->retired);
	if (watched->overflowed || watched->ancestors.alarmed)
		watched->may_have_moved = true;
	if (watched->overflowed && watched->workspace)
		watched->lost = true;
	if (enforcement_begin_turn(watched) && watched->workspace)
		watched->lost = true;
	bool nudged = watched->nudged;

	if (nudged)
		reconcile_by(watched, 0);
	watched->inbox = (struct buf){ 0 };
	watched->requests = NULL;
	watched->overflowed = watched->ancestors.alarmed = watched->nudged = watched->asked = false;
	watched->in_turn = true;
	watched->served = clock_steady();
	unlock(watched);

	watched->ledger = ledger;
	if (watched->policy != policy)
		close_workspace(watched);
	watched->policy = policy;
	if (watched->workspace) {
		workspace_use_ledger(watched->workspace, ledger);
		hear_inbox(watched, &inbox);
		plan_home_read(watched, inbox.len > 0, nudged);
	}
	questions_judge(watched);
	do_what_is_due(watched);
	tell_enforcer(watched);
	questions_answer(watched);
	requests = answer_all(watched, requests);

	lock(watched);
	enforcement_end_turn(watched);
	watched->in_turn = false;
	watched->timer = work_due(watched);
	watched->ready = !watched->workspace || watched->reconciled || watched->trouble;
	watched->covered = watched->reconciled && !watched->trouble;
	return requests;
}
