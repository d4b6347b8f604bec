#include "daemon/watched.h"

#define WALKING_TURN (2 * MILLISECOND)
#define LONGEST_PATIENCE SECOND
/* Speed cannot win a fight, and would keep the ledger from review and other workspaces. */
#define AFTER_A_FIGHT (25 * MILLISECOND)
#define FOR_LOCK MILLISECOND
#define FIRST_BACKOFF (50 * MILLISECOND)
#define LONGEST_BACKOFF (30 * SECOND)

struct ward *ward_new(struct commons *commons, const struct registration *registration)
{
	struct ward *ward = xcalloc(1, sizeof(*ward));

	ward->listener.hear = ward_hear;
	ward->commons = commons;
	ward->id = registration->id;
	ward->root = xstrdup(registration->root);
	ward->top = watch_new(&ward->listener);
	ward->ancestors.alarmed = true;
	return ward;
}

static void forget_work(struct ward *ward)
{
	path_queue_clear(&ward->writes);
	path_queue_clear(&ward->removals);
	path_queue_clear(&ward->chores);
	path_queue_clear(&ward->walks);
	path_queue_clear(&ward->polls);
	ward->bustle = (struct bustle){ 0 };
	ward->lost = ward->scanning = false;
}

/* The watches stay: dropping each one queues an event, which in a big tree is an overflow. */
void ward_close_workspace(struct ward *ward)
{
	if (ward->workspace)
		workspace_close(ward->workspace);
	ward->workspace = NULL;
	ward->reconciled = false;
	forget_work(ward);
	ward_nudge(ward, 0);
}

void ward_free(struct ward *ward)
{
	ward_close_workspace(ward);
	watch_free(&ward->commons->watches, ward->top);
	ancestor_watch_stop(&ward->ancestors, &ward->commons->watches);
	free(ward->trouble);
	free(ward->root);
	free(ward);
}

void ward_nudge(struct ward *ward, int64_t when)
{
	ward->due = sooner(ward->due, when);
}

void ward_lose_track(struct ward *ward)
{
	ward->ancestors.alarmed = true;
	ward->lost = ward->workspace != NULL;
}

static void note_outcome(struct ward *ward, int status, const struct error *err)
{
	ward->status = status;
	if (status == -EWOULDBLOCK) {
		ward_nudge(ward, clock_steady() + FOR_LOCK);
	} else if (status < 0) {
		log_trouble(&ward->commons->log, ward->root, &ward->trouble, err);
		ward->backoff =
			ward->backoff ? sooner(ward->backoff * 2, LONGEST_BACKOFF) : FIRST_BACKOFF;
		ward_nudge(ward, clock_steady() + ward->backoff);
	} else {
		log_recovery(&ward->commons->log, ward->root, &ward->trouble);
		ward->backoff = 0;
	}
}

static int open_workspace(struct ward *ward, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct commons *commons = ward->commons;
	struct registration registration;

	if (!registry_get(&registration, commons->ledger, ward->id, &arena)) {
		int status = ledger_check(commons->ledger, err);

		return status < 0 ? status : error_say(err, ESRCH, "it is no longer registered");
	}
	int status = workspace_open(&ward->workspace, commons->ledger, commons->policy,
				    &registration, err);

	if (status < 0)
		return status;
	ward_begin_walking(ward);
	return 0;
}

static void mourn(struct ward *ward)
{
	if (!ward->gone)
		log_say(&ward->commons->log, "gone", ward->root,
			"It will be watched again when it is back. If it has moved, run in its "
			"new place: hostgate init --from OLD-PATH");
	ward->gone = true;
	watch_free(&ward->commons->watches, ward->top);
	ward->top = watch_new(&ward->listener);
}

/* Has the workspace stand for the folder that is at the root now, if there is one. */
static void find_folder(struct ward *ward)
{
	bool posted = ancestor_watch_start(&ward->ancestors, &ward->commons->watches, ward->root);
	struct error err;

	if (ward->workspace && folder_is_in_place(workspace_folder(ward->workspace)))
		return;
	ward_close_workspace(ward);
	ward->due = NEVER;
	int status = open_workspace(ward, &err);

	if (status == -ENOENT || status == -ENOTDIR || status == -ELOOP) {
		mourn(ward);
		ward_nudge(ward, posted ? NEVER : clock_steady() + POLL_EVERY);
	} else if (status < 0) {
		note_outcome(ward, status, &err);
	} else if (ward->gone) {
		log_say(&ward->commons->log, "back", ward->root, "It is watched again.");
		ward->gone = false;
	}
}

static void touch_due(struct ward *ward, struct path_queue *queue, int64_t now)
{
	for (char *path; (path = path_queue_take(queue, now)); free(path)) {
		if (queue == &ward->polls)
			path_queue_add_folder(&ward->walks, path, 0);
		else
			ward_touch(ward, path);
	}
}

/* Does what is due by now, and the polls that are due by poll_by. Walks stop at the deadline. */
static void prepare(struct ward *ward, int64_t now, int64_t poll_by, int64_t deadline)
{
	if (!ward->workspace || ward->ancestors.alarmed ||
	    !folder_is_in_place(workspace_folder(ward->workspace)))
		find_folder(ward);
	if (!ward->workspace)
		return;
	touch_due(ward, &ward->writes, now);
	touch_due(ward, &ward->removals, now);
	if (path_queue_due(&ward->chores) <= now)
		touch_due(ward, &ward->chores, NEVER);
	touch_due(ward, &ward->polls, poll_by);
	ward_walk(ward, deadline);
}

void ward_catch_up(struct ward *ward, bool poll)
{
	prepare(ward, NEVER, poll ? NEVER : 0, NEVER);
}

void ward_announce(struct ward *ward, const struct event *event, const struct change *change)
{
	struct commons *commons = ward->commons;

	log_event(&commons->log, ward->root, event, change);
	if (commons->notifier && change && !change->rejected && streq(event->what, "held"))
		notify_hold(commons->notifier, ward->root, change);
}

static void announce(void *context, const struct event *event, const struct change *change)
{
	ward_announce(context, event, change);
}

/* A writer can fake the signs, so patience runs out, and the marks so far then count no more. */
static bool be_patient(struct ward *ward, bool awaited)
{
	struct bustle *bustle = &ward->bustle;
	int64_t now = clock_steady();

	if (bustle->since && now - bustle->since >= LONGEST_PATIENCE)
		*bustle = (struct bustle){ 0 };
	bool patient = bustle->marks || (!awaited && now < bustle->until);

	if (patient && !bustle->since)
		bustle->since = now;
	return patient;
}

bool ward_is_patient(struct ward *ward)
{
	return be_patient(ward, true);
}

/* When what a patient reconcile has left is to be taken up. */
static int64_t end_of_patience(const struct bustle *bustle)
{
	if (!bustle->since)
		return NEVER;
	return sooner(bustle->since + LONGEST_PATIENCE, bustle->marks ? NEVER : bustle->until);
}

static void reconcile(struct ward *ward, bool awaited)
{
	struct reconcile how = { .hold = true,
				 .patient = be_patient(ward, awaited),
				 .no_wait = true,
				 .brief = !awaited && ward->reconciled,
				 .announce = announce,
				 .context = ward };
	struct error err;
	int status = workspace_reconcile(ward->workspace, &how, &err);

	ward->reconciled |= status == 0;
	if (how.fought)
		ward->rested = clock_steady() + AFTER_A_FIGHT;
	if (!how.patient)
		ward->bustle.since = 0;
	/* A failed swap asks to be tried again at once, which would defeat the backoff. */
	ward->due = status == 0 && how.again ? how.again : NEVER;
	note_outcome(ward, status, &err);
}

static bool holds_any(const struct workspace *workspace)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct changes pending = { 0 };

	changes_pending(&pending, workspace_ledger(workspace),
			workspace_registration(workspace)->id, &arena);
	vec_each (change, &pending)
		if (change_is_held(change))
			return true;
	return false;
}

void ward_reconcile(struct ward *ward)
{
	struct notifier *notifier = ward->commons->notifier;

	if (!ward->workspace)
		return;
	reconcile(ward, true);
	/* An editor approves the person's save just after it is held. */
	if (notifier && notify_is_open(notifier, ward->root) && !holds_any(ward->workspace))
		notify_withdraw(notifier, ward->root);
}

static int64_t reconcile_due(const struct ward *ward)
{
	int64_t due = sooner(ward->due, end_of_patience(&ward->bustle));

	return due < ward->rested ? ward->rested : due;
}

int64_t ward_due(const struct ward *ward)
{
	if (ward->ancestors.alarmed || ward->lost || ward->walks.first)
		return 0;
	int64_t due = reconcile_due(ward);

	due = sooner(due, path_queue_due(&ward->writes));
	due = sooner(due, path_queue_due(&ward->removals));
	due = sooner(due, path_queue_due(&ward->chores));
	return sooner(due, path_queue_due(&ward->polls));
}

void ward_turn(struct ward *ward)
{
	int64_t now = ward->served = clock_steady();

	prepare(ward, now, now, now + WALKING_TURN);
	/* Only a first reconcile that sees everything can tell which files predate their rules. */
	if (ward->workspace && (ward->reconciled || !ward->scanning) && reconcile_due(ward) <= now)
		reconcile(ward, false);
}

bool ward_is_ready(const struct ward *ward)
{
	if (!ward->workspace)
		return ward->served != 0;
	return ward->reconciled || (ward->status < 0 && ward->status != -EWOULDBLOCK);
}

bool ward_is_whole(const struct ward *ward)
{
	return ward->workspace && !ward->lost && !ward->scanning && !ward->watch_error &&
	       !ward->trouble;
}

void ward_holes(struct strings *out, const struct ward *ward, struct arena *arena)
{
	if (ward->gone)
		vec_push(arena, out, "The workspace's folder has gone.");
	if (ward->workspace && ward->watch_error)
		vec_push(arena, out, ward_watch_hole(ward, arena));
	if (ward->trouble)
		vec_push(arena, out, arena_printf(arena, "The daemon failed: %s", ward->trouble));
}
