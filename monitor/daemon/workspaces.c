/*
 * Who does what in the daemon.
 *
 * The main thread reads events and requests, and puts them into the inboxes of their workspaces. It
 * follows the registry and the packs, and never reads a workspace's files. Workers do that: each
 * takes the workspace that is due and has waited longest, and gives it one turn. A workspace has at
 * most one worker at a time, so its scan needs no lock.
 *
 * Usually there is one worker. When a workspace is due and every worker has been busy for a
 * millisecond, another is started. So however long a turn takes, no other workspace waits for it.
 */
#include "daemon/workspaces.h"

#include "base/io.h"
#include "daemon/routing.h"
#include "guard/consult.h"
#include "guard/shims.h"
#include "os/poller.h"
#include "policy/typed.h"

#include <assert.h>
#include <sys/param.h>
#include <sys/resource.h>

#define RETRY (2 * SECOND)
#define FOR_LOCK (50 * MILLISECOND)
#define FOR_A_WORKER MILLISECOND
/* At the start all are due and none is in a hurry, and a worker for each would only take memory. */
#define FOR_A_WORKER_AT_FIRST (50 * MILLISECOND)
#define SPARE_WORKER_LIFE (10 * SECOND)

enum {
	MAX_WORKERS = 16,
	WORKER_STACK = 2 << 20,
	MAX_REQUESTS = 64, /* For one workspace. Any more are closed, and look for themselves. */
	SHED_AT_ONCE = 256,
	/* Descriptors: for the daemon with one worker, and for each further worker. */
	OWN_DESCRIPTORS = 28,
	WORKER_DESCRIPTORS = 10,
};

static void release_policy(struct counted_policy *counted)
{
	if (!counted || --counted->users > 0)
		return;
	policy_free(counted->policy);
	free(counted);
}

static struct watched *find_watched(const struct workspace_list *list, const char *root)
{
	vec_each (watched, &list->watched)
		if (streq((*watched)->root, root))
			return *watched;
	return NULL;
}

/* Gives a request to the next workspace on its route. */
static void route_request(struct workspace_list *list, struct request *request)
{
	struct watched *watched = list->stopping ? NULL : find_watched(list, request->route.at[0]);
	size_t waiting = 0;

	if (!watched) {
		request_say(request, request->kind == REQUEST_SYNC ? "unwatched" : "ask");
		request_end(request);
		return;
	}
	struct request **end = &watched->requests;

	for (; *end; end = &(*end)->next)
		waiting++;
	if (waiting >= MAX_REQUESTS) {
		request_end(request);
		return;
	}
	request->next = NULL;
	*end = request;
	/* One that has been put off waits for the workspace's next try. */
	if (!request->put_off)
		watched->asked = true;
}

static void route_all(struct workspace_list *list, struct request *requests)
{
	for (struct request *next; requests; requests = next) {
		next = requests->next;
		route_request(list, requests);
	}
}

/* It is no longer in the list. If it is in a turn, the worker calls this again. */
static void retire(struct workspace_list *list, struct watched *watched)
{
	struct request *requests = watched->requests;

	watched->retired = true;
	watched->requests = NULL;
	route_all(list, requests);
	if (watched->in_turn)
		return;
	struct counted_policy *policy = watched->policy;

	enforcement_stop(watched, &list->watched_roots);
	watched_free(watched);
	release_policy(policy);
}

/* Workers */

static struct watched *next_in_line(const struct workspace_list *list, int64_t now)
{
	struct watched *next = NULL;

	vec_each (it, &list->watched) {
		struct watched *watched = *it;

		if (watched->in_turn || watched_due(watched) > now)
			continue;
		/* Those that are watched already come before those that have yet to be walked. */
		if (!next || watched->ready > next->ready ||
		    (watched->ready == next->ready && watched->served < next->served))
			next = watched;
	}
	return next;
}

static void wake_by(struct workspace_list *list, int64_t when)
{
	if (when >= list->wake_at)
		return;
	list->wake_at = 0;
	waker_wake(list->waker);
}

/* Sees to it that the main thread is awake for whatever is due next, apart from the given one. */
static void wake_for_others(struct workspace_list *list, const struct watched *taken, int64_t now)
{
	vec_each (watched, &list->watched)
		if (*watched != taken && !(*watched)->in_turn)
			wake_by(list, MAX(watched_due(*watched), now + 2 * FOR_A_WORKER));
}

static void give_turn(struct workspace_list *list, struct watched *watched, struct ledger *ledger)
{
	struct counted_policy *former = watched->policy;
	struct shared_state *shared = &list->shared;
	int64_t began = list->last_start = clock_steady();
	bool was_ready = watched->ready;

	list->policy->users++;
	route_all(list, watched_turn(watched, ledger, list->policy));
	release_policy(former);
	list->worked += clock_steady() - began;

	bool undelivered = log_flush(&shared->log);

	if (undelivered || watched->ready != was_ready || shared->watches.unwanted.len)
		wake_by(list, 0);
	if (watched->followed) {
		watched->followed = false;
		list->ledger_due = 0;
		wake_by(list, 0);
	}
	if (list->worked > WORK_BEFORE_TRIM)
		wake_by(list, clock_steady() + 2 * SECOND);
	if (shared->notifier)
		wake_by(list, notify_due(shared->notifier));
	if (watched->retired)
		retire(list, watched);
}

/* Returns false if this worker is one too many. */
static bool wait_for_work(struct workspace_list *list)
{
	int64_t until = clock_steady() + SPARE_WORKER_LIFE;
	struct timespec deadline = { until / SECOND, until % SECOND };
	int result;

	list->idle_workers++;
	if (list->workers > 1)
		result = pthread_cond_clockwait(&list->work, &list->shared.lock, CLOCK_MONOTONIC,
						&deadline);
	else
		result = pthread_cond_wait(&list->work, &list->shared.lock);
	list->idle_workers--;
	return result != ETIMEDOUT || list->workers == 1 || next_in_line(list, clock_steady());
}

struct worker {
	struct workspace_list *list;
	struct ledger *ledger;
};

static void *work(void *context)
{
	struct worker worker = *(struct worker *)context;
	struct workspace_list *list = worker.list;

	free(context);
	pthread_mutex_lock(&list->shared.lock);
	while (!list->stopping) {
		int64_t now = clock_steady();
		struct watched *next = next_in_line(list, now);

		wake_for_others(list, next, now);
		if (next)
			give_turn(list, next, worker.ledger);
		else if (!wait_for_work(list))
			break;
	}
	ledger_close(worker.ledger);
	if (--list->workers == 0)
		pthread_cond_signal(&list->no_workers);
	pthread_mutex_unlock(&list->shared.lock);
	return NULL;
}

static int start_worker(struct workspace_list *list, struct error *err)
{
	struct worker *worker = xcalloc(1, sizeof(*worker));
	pthread_attr_t attributes;
	pthread_t thread;
	int status = ledger_open(&worker->ledger, list->dirs->state, false, err);

	worker->list = list;
	if (status == 0) {
		pthread_attr_init(&attributes);
		pthread_attr_setstacksize(&attributes, WORKER_STACK);
		pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
		int code = pthread_create(&thread, &attributes, work, worker);

		pthread_attr_destroy(&attributes);
		if (code)
			status = error_set(err, code, "cannot start a thread");
	}
	if (status < 0) {
		ledger_close(worker->ledger);
		free(worker);
		return status;
	}
	list->workers++;
	list->last_start = clock_steady();
	return 0;
}

/* Returns when to look again for a worker for next. */
static int64_t find_worker(struct workspace_list *list, const struct watched *next, int64_t now)
{
	int64_t wait = next->ready ? FOR_A_WORKER : FOR_A_WORKER_AT_FIRST;
	struct error err;

	if (list->idle_workers) {
		pthread_cond_signal(&list->work);
		return NEVER;
	}
	if (list->workers >= list->max_workers)
		return NEVER;
	if (now < list->last_start + wait)
		return list->last_start + wait;
	if (start_worker(list, &err) == 0)
		return NEVER;
	log_say(&list->shared.log, "note", NULL, "Workspaces may wait for each other: %s",
		err.text);
	list->max_workers = list->workers;
	return NEVER;
}

/* Following the ledger and the packs */

/* Whoever writes the ledger closes it, so this catches the commands that send no request. */
static void hear_state(struct listener *listener, const char *path, uint32_t mask)
{
	struct workspace_list *list = (struct workspace_list *)listener;

	(void)mask;
	if (!*path || streq(path, LEDGER_FILE) || streq(path, REGISTRY_ROOTS))
		list->ledger_due = 0;
	if (streq(path, SHIMS_RECORD))
		list->tools.listed = false;
}

static int stat_ledger(const struct workspace_list *list, struct stat *st)
{
	scoped(drop_mem) char *path = xasprintf("%s/" LEDGER_FILE, list->dirs->state);

	return stat(path, st);
}

/* A workspace that would leave too few descriptors for reading any other is not opened at all. */
static void share_descriptors(struct workspace_list *list)
{
	rlim_t needed = OWN_DESCRIPTORS + list->watched.len;
	rlim_t wanted =
		needed + MAX_WORKERS * WORKER_DESCRIPTORS + MAX_REQUESTS + ENFORCER_MAX_WAITING;
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_cur < wanted) {
		limit.rlim_cur = MIN(wanted, limit.rlim_max);
		setrlimit(RLIMIT_NOFILE, &limit);
	}
	rlim_t spare = limit.rlim_cur > needed ? limit.rlim_cur - needed : 0;

	list->max_workers = (unsigned)MIN(1 + spare / WORKER_DESCRIPTORS, MAX_WORKERS);
	for (size_t i = 0; i < list->watched.len; i++)
		list->watched.at[i]->no_descriptor = OWN_DESCRIPTORS + i >= limit.rlim_cur;
}

static struct watched *watched_for(struct workspace_list *list,
				   const struct registration *registration)
{
	struct watched *watched = find_watched(list, registration->root);

	if (!watched || watched->id != registration->id) {
		watched = watched_new(&list->shared, registration);
		if (watched->expected)
			log_say(&list->shared.log, "watching", watched->root, "Its profile is %s.",
				profile_name(registration->profile));
	}
	if (watched->revision != registration->revision)
		watched->nudged = true;
	watched->revision = registration->revision;
	watched->enforcement.wanted = registration->profile != PROFILE_OBSERVE;
	watched->retired = false;
	return watched;
}

static void log_retirement(struct workspace_list *list, const struct watched *retired)
{
	vec_each (watched, &list->watched) {
		if ((*watched)->id == retired->id) {
			log_say(&list->shared.log, "moved", retired->root, "It is now at %s.",
				(*watched)->root);
			return;
		}
	}
	if (retired->expected || retired->covered)
		log_say(&list->shared.log, "forgotten", retired->root, "It is watched no more.");
}

/* Makes the list that of the registry. Takes over arena, in which the registrations are. */
static void replace_list(struct workspace_list *list, const struct registrations *all,
			 struct arena *arena)
{
	scoped(arena_free) __attribute__((unused)) struct arena former_arena = list->arena;
	__typeof__(list->watched) former = list->watched, watched = { 0 };

	vec_each (it, &former)
		(*it)->retired = true;
	list->roots = list->watched_roots = (struct strings){ 0 };
	vec_each (registration, all) {
		vec_push(arena, &list->roots, registration->root);
		if (!registration->active)
			continue;
		vec_push(arena, &list->watched_roots, registration->root);
		vec_push(arena, &watched, watched_for(list, registration));
	}
	list->watched = watched;
	list->arena = *arena;
	*arena = (struct arena){ 0 };
	vec_each (it, &former) {
		if (!(*it)->retired)
			continue;
		log_retirement(list, *it);
		retire(list, *it);
	}
	share_descriptors(list);
}

static int read_registry(struct workspace_list *list, bool anyway, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	long generation = ledger_generation(list->ledger);
	struct registrations all = { 0 };

	if (anyway || generation != list->generation)
		registry_list(&all, list->ledger, &arena);
	int status = ledger_check(list->ledger, err);

	if (status < 0 || (!anyway && generation == list->generation))
		return status;
	replace_list(list, &all, &arena);
	list->generation = generation;
	return anyway ? registry_repair_roots(list->ledger, err) : 0;
}

static void follow_ledger(struct workspace_list *list)
{
	struct log *log = &list->shared.log;
	bool anyway = list->ledger_due != NEVER;
	struct error err;
	struct stat st;

	list->ledger_due = NEVER;
	if (stat_ledger(list, &st) < 0 || st.st_ino != list->ledger_file.st_ino ||
	    st.st_dev != list->ledger_file.st_dev) {
		list->orphaned = list->stopping = true;
		return;
	}
	int status = read_registry(list, anyway, &err);

	if (status == -EWOULDBLOCK) {
		list->ledger_due = clock_steady() + FOR_LOCK;
	} else if (status < 0) {
		log_trouble(log, NULL, &list->ledger_trouble, &err);
		list->ledger_due = clock_steady() + RETRY;
	} else {
		log_recovery(log, NULL, &list->ledger_trouble);
	}
}

static int load_policy(struct workspace_list *list, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct dirs dirs = *list->dirs;
	struct policy *policy;

	/* The shipped packs go along when hostgate is moved. */
	if (list->tools.bin && !streq(list->tools.bin, dirs.bin)) {
		dirs.bin = list->tools.bin;
		dirs.data = NULL;
	}
	int status = dirs_find_packs(&dirs, &arena, err);

	if (status == 0)
		status = policy_load(&policy, &dirs, NULL, err);
	if (status < 0)
		return status;
	release_policy(list->policy);
	list->policy = xcalloc(1, sizeof(*list->policy));
	*list->policy = (struct counted_policy){ policy, 1 };
	vec_each (watched, &list->watched)
		(*watched)->nudged = true;
	return 0;
}

static void follow_packs(struct workspace_list *list)
{
	struct log *log = &list->shared.log;
	struct error err;

	if (!list->policy_trouble && !policy_is_stale(list->policy->policy))
		return;
	if (load_policy(list, &err) < 0) {
		log_trouble(log, NULL, &list->policy_trouble, &err);
		return;
	}
	log_recovery(log, NULL, &list->policy_trouble);
	if (list->tools.program.top)
		list->tools.due = clock_steady();
	log_say(log, "reloaded", NULL, "The rule packs have changed.");
}

/* The main thread's calls */

int workspaces_open(struct workspace_list *list, const struct dirs *dirs, struct error *err)
{
	list->listener.hear = hear_state;
	list->dirs = dirs;
	list->ledger_due = NEVER;
	pthread_cond_init(&list->work, NULL);
	pthread_cond_init(&list->no_workers, NULL);
	bool fresh = stat_ledger(list, &list->ledger_file) < 0;
	int status = load_policy(list, err);

	if (status == 0)
		status = ledger_open(&list->ledger, dirs->state, true, err);
	if (status < 0)
		return status;
	if (stat_ledger(list, &list->ledger_file) < 0)
		return error_set(err, errno, "cannot find the ledger in %s", dirs->state);
	if (fresh)
		log_say(&list->shared.log, "note", NULL,
			"There was no ledger in %s, so one was made.", dirs->state);
	/* Should this fail, requests still bring the news. */
	list->state = watch_new(&list->listener);
	watch_add(&list->shared.watches, list->state, "", dirs->state,
		  IN_CLOSE_WRITE | IN_MOVED_FROM | IN_MOVED_TO | IN_DELETE | IN_MOVE_SELF);
	ledger_set_patience(list->ledger, 0);
	status = read_registry(list, true, err);
	return status < 0 && status != -EWOULDBLOCK ? status : start_worker(list, err);
}

void workspaces_stop(struct workspace_list *list)
{
	list->stopping = true;
	if (list->workers)
		pthread_cond_broadcast(&list->work);
	while (list->workers)
		pthread_cond_wait(&list->no_workers, &list->shared.lock);
}

void workspaces_close(struct workspace_list *list)
{
	assert(list->stopping && !list->workers);
	vec_each (watched, &list->watched)
		retire(list, *watched);
	watch_free(&list->shared.watches, list->state);
	tool_watch_stop(&list->tools, &list->shared.watches);
	watches_free(&list->shared.watches);
	ledger_close(list->ledger);
	release_policy(list->policy);
	arena_free(&list->arena);
	free(list->ledger_trouble);
	free(list->policy_trouble);
}

/* There is one queue, so nothing tells whose events were lost. */
static void overflow(struct workspace_list *list)
{
	log_say(&list->shared.log, "overflow", NULL,
		"Events were lost, so every workspace is scanned again. If this happens often, "
		"raise fs.inotify.max_queued_events with sysctl.");
	vec_each (watched, &list->watched)
		(*watched)->overflowed = true;
	list->ledger_due = 0;
}

void workspaces_drain(struct workspace_list *list, size_t limit)
{
	const struct inotify_event *event;

	for (; limit > 0 && (event = events_next()); limit--) {
		if (event->mask & IN_Q_OVERFLOW)
			overflow(list);
		else
			watches_deliver(&list->shared.watches, event);
	}
	list->draining = limit == 0;
}

int64_t workspaces_dispatch(struct workspace_list *list)
{
	int64_t now = clock_steady();

	if (list->ledger_due <= now)
		follow_ledger(list);
	const struct watched *next = list->stopping ? NULL : next_in_line(list, now);
	int64_t due = sooner(list->ledger_due, next ? find_worker(list, next, now) : NEVER);

	vec_each (watched, &list->watched)
		if ((*watched)->timer > now)
			due = sooner(due, (*watched)->timer);
	due = sooner(due, tool_watch_turn(&list->tools, &list->shared.watches, list->dirs,
					  &list->shared.log));
	watches_shed(&list->shared.watches, SHED_AT_ONCE);
	return list->draining || list->shared.watches.unwanted.len ? 0 : due;
}

bool workspaces_are_ready(const struct workspace_list *list, size_t *covered, size_t *count)
{
	*covered = *count = 0;
	vec_each (watched, &list->watched) {
		if (!(*watched)->ready)
			return false;
		*covered += (*watched)->covered;
		*count += (*watched)->covered || (*watched)->expected;
	}
	return true;
}

/* Starts a check's route at a workspace that its words name. Returns false if there is none. */
static bool route_check(const struct workspace_list *list, struct request *request)
{
	struct arena *arena = &request->arena;

	vec_each (watched, &list->watched) {
		const char *root = arena_strdup(arena, (*watched)->root);
		bool first = !request->route.len &&
			     launch_touches(&request->launch, &(struct strings){ &root, 1, 1 });

		vec_push(arena, first ? &request->route : &request->others, root);
	}
	return request->route.len > 0;
}

void workspaces_handle(void *context, struct request *request)
{
	struct workspace_list *list = context;
	const struct strings *words = &request->words;
	struct arena *arena = &request->arena;

	/* An event is queued before the write returns, so this hears all that a client has seen. */
	workspaces_drain(list, events_capacity());
	follow_ledger(list);
	follow_packs(list);
	if (list->policy_trouble)
		request->unsound = arena_printf(arena, "The daemon still has the earlier rules: %s",
						list->policy_trouble);
	if (list->ledger_trouble)
		request->unsound = arena_printf(arena, "The daemon cannot read the ledger: %s",
						list->ledger_trouble);

	if (streq(words->at[0], "sync") && words->len == 2) {
		request->kind = REQUEST_SYNC;
		vec_push(arena, &request->route, words->at[1]);
		route_request(list, request);
	} else if (consult_is_request(words) && !request->unsound) {
		request->kind = REQUEST_CONSULT;
		vec_push(arena, &request->route, words->at[1]);
		route_request(list, request);
	} else if (launch_unpack(&request->launch, words, arena) && !request->unsound &&
		   route_check(list, request)) {
		request->kind = REQUEST_CHECK;
		route_request(list, request);
	} else if (streq(words->at[0], "typed") && words->len > 1 && !request->unsound) {
		const struct strings argv = { words->at + 1, words->len - 1, words->len - 1 };

		request_say(request, typed_role(list->policy->policy, &argv, arena));
		request_end(request);
	} else if (streq(words->at[0], "enforcing") && words->len == 2) {
		routing_report(list, request);
	} else if (streq(words->at[0], "formats")) {
		request_say(request, arena_printf(arena, "%d", LEDGER_FORMAT));
		request_end(request);
	} else {
		request_say(request, "ask");
		request_end(request);
	}
}
