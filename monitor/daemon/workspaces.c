#include "daemon/workspaces.h"

#include "base/io.h"

#include <malloc.h>

#define LEDGER_FILE "ledger.db"
#define RETRY (2 * SECOND)

enum {
	SHED_AT_ONCE = 256
};

/* Whoever writes the ledger closes it, so this catches the commands that send no request. */
static void hear_state(struct listener *listener, const char *path, uint32_t mask)
{
	struct roster *roster = (struct roster *)listener;

	(void)mask;
	if (!*path || streq(path, LEDGER_FILE) || streq(path, REGISTRY_ROOTS))
		roster->due = 0;
}

static int stat_ledger(const struct roster *roster, struct stat *st)
{
	scoped(drop_mem) char *path = xasprintf("%s/" LEDGER_FILE, roster->dirs->state);

	return stat(path, st);
}

/* Takes a workspace's ward out of the list, or returns NULL. */
static struct ward *claim(struct roster *roster, const struct registration *registration)
{
	vec_each (place, &roster->wards) {
		struct ward *ward = *place;

		if (ward && ward->id == registration->id && streq(ward->root, registration->root)) {
			*place = NULL;
			return ward;
		}
	}
	return NULL;
}

/* Takes over arena, in which the workspaces are. */
static void enrol(struct roster *roster, const struct registrations *all, struct arena *arena)
{
	__typeof__(roster->wards) wards = { 0 };
	struct strings roots = { 0 };

	vec_each (registration, all) {
		vec_push(arena, &roots, registration->root);
		if (!registration->active)
			continue;
		struct ward *ward = claim(roster, registration);

		if (!ward) {
			ward = ward_new(&roster->commons, registration);
			log_say(&roster->commons.log, "watching", ward->root, "Its profile is %s.",
				profile_name(registration->profile));
		}
		/* Any decision may concern it: worktrees share their approvals. */
		ward_nudge(ward, 0);
		vec_push(arena, &wards, ward);
	}
	vec_each (left, &roster->wards) {
		if (!*left)
			continue;
		log_say(&roster->commons.log, "forgotten", (*left)->root, "It is watched no more.");
		ward_free(*left);
	}
	arena_free(&roster->arena);
	roster->arena = *arena;
	*arena = (struct arena){ 0 };
	roster->wards = wards;
	roster->roots = roots;
}

static int read_registry(struct roster *roster, bool anyway, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct ledger *ledger = roster->commons.ledger;
	long generation = ledger_generation(ledger);
	bool changed = anyway || generation != roster->generation;
	struct registrations all = { 0 };

	if (changed)
		registry_list(&all, ledger, &arena);
	int status = ledger_check(ledger, err);

	if (status == 0 && changed) {
		enrol(roster, &all, &arena);
		roster->generation = generation;
	}
	return status;
}

static void follow_ledger(struct roster *roster)
{
	struct log *log = &roster->commons.log;
	struct error err;
	struct stat st;

	roster->due = NEVER;
	if (stat_ledger(roster, &st) < 0 || st.st_ino != roster->ledger_file.st_ino ||
	    st.st_dev != roster->ledger_file.st_dev) {
		roster->orphaned = true;
	} else if (read_registry(roster, roster->ledger_trouble != NULL, &err) < 0) {
		log_trouble(log, NULL, &roster->ledger_trouble, &err);
		roster->due = clock_steady() + RETRY;
	} else {
		log_recovery(log, NULL, &roster->ledger_trouble);
	}
}

static void follow_packs(struct roster *roster)
{
	struct commons *commons = &roster->commons;
	struct policy *policy;
	struct error err;

	if (!roster->policy_trouble && !policy_is_stale(commons->policy))
		return;
	if (policy_load(&policy, roster->dirs, NULL, &err) < 0) {
		log_trouble(&commons->log, NULL, &roster->policy_trouble, &err);
		return;
	}
	vec_each (ward, &roster->wards)
		ward_close_workspace(*ward);
	policy_free(commons->policy);
	commons->policy = policy;
	log_recovery(&commons->log, NULL, &roster->policy_trouble);
	log_say(&commons->log, "reloaded", NULL, "The rule packs have changed.");
}

int roster_open(struct roster *roster, const struct dirs *dirs, struct error *err)
{
	struct commons *commons = &roster->commons;

	roster->listener.hear = hear_state;
	roster->dirs = dirs;
	roster->due = NEVER;
	bool fresh = stat_ledger(roster, &roster->ledger_file) < 0;
	int status = policy_load(&commons->policy, dirs, NULL, err);

	if (status == 0)
		status = ledger_open(&commons->ledger, dirs->state, true, err);
	if (status < 0)
		return status;
	if (stat_ledger(roster, &roster->ledger_file) < 0)
		return error_set(err, errno, "cannot find the ledger in %s", dirs->state);
	if (fresh)
		log_say(&commons->log, "note", NULL, "There was no ledger in %s, so one was made.",
			dirs->state);
	/* Should this fail, requests still bring the news. */
	roster->state = watch_new(&roster->listener);
	watch_add(&commons->watches, roster->state, "", dirs->state,
		  IN_CLOSE_WRITE | IN_MOVED_FROM | IN_MOVED_TO | IN_DELETE | IN_MOVE_SELF);
	return read_registry(roster, true, err);
}

void roster_close(struct roster *roster)
{
	struct commons *commons = &roster->commons;

	vec_each (ward, &roster->wards)
		ward_free(*ward);
	watch_free(&commons->watches, roster->state);
	watches_free(&commons->watches);
	if (commons->ledger)
		ledger_close(commons->ledger);
	if (commons->policy)
		policy_free(commons->policy);
	arena_free(&roster->arena);
	free(roster->ledger_trouble);
	free(roster->policy_trouble);
}

/* There is one queue, so nothing tells whose events were lost. */
static void overflow(struct roster *roster)
{
	log_say(&roster->commons.log, "overflow", NULL,
		"Events were lost, so every workspace is scanned again. If this happens often, "
		"raise fs.inotify.max_queued_events with sysctl.");
	vec_each (ward, &roster->wards)
		ward_lose_track(*ward);
	roster->due = 0;
}

void roster_drain(struct roster *roster, size_t limit)
{
	const struct inotify_event *event;

	for (; limit > 0 && (event = events_next()); limit--) {
		if (event->mask & IN_Q_OVERFLOW)
			overflow(roster);
		else
			watches_deliver(&roster->commons.watches, event);
	}
	roster->draining = limit == 0;
}

void roster_refresh(struct roster *roster)
{
	/* An event is queued before the write returns, so this hears all that a client has seen. */
	roster_drain(roster, events_capacity());
	follow_ledger(roster);
	follow_packs(roster);
}

void roster_turn(struct roster *roster)
{
	int64_t now = clock_steady();
	struct ward *next = NULL;

	if (roster->due <= now)
		follow_ledger(roster);
	vec_each (ward, &roster->wards)
		if (ward_due(*ward) <= now && (!next || (*ward)->served < next->served))
			next = *ward;
	if (next && !roster->orphaned)
		ward_turn(next);
	watches_shed(&roster->commons.watches, SHED_AT_ONCE);
}

int64_t roster_due(const struct roster *roster)
{
	int64_t due = roster->draining || roster->commons.watches.unwanted.len ? 0 : roster->due;

	vec_each (ward, &roster->wards)
		due = sooner(due, ward_due(*ward));
	return due;
}

bool roster_is_ready(const struct roster *roster)
{
	vec_each (ward, &roster->wards)
		if (!ward_is_ready(*ward))
			return false;
	return true;
}

void roster_trim(struct roster *roster)
{
	vec_each (ward, &roster->wards)
		if ((*ward)->workspace)
			scan_trim(workspace_scan((*ward)->workspace));
	malloc_trim(0);
}
