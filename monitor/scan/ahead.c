/*
 * Reads many units on two processors, just before a trace comes to them.
 *
 * Both threads run unit_read on the same scan, under one lock. The memo gives that lock up while
 * it resolves a text, which is the costly part and touches nothing that is shared. The trace itself
 * stays in its one order, and finds the units as it would those of an earlier update.
 */
#include "scan/private.h"

#include "base/clock.h"

#include <signal.h>
#include <unistd.h>

struct batch {
	struct scan *scan;
	const struct roles *roles;
	size_t next;
	pthread_mutex_t lock;
};

struct unit *scan_read_unit(struct scan *scan, const struct role *role, const struct image *image)
{
	int64_t now = clock_steady();
	bool exceeded = scan->budget.exceeded;
	ptrdiff_t before = scan->budget.peak = scan->budget.used;
	struct unit *unit = unit_read(&scan->files, scan->policy, role, image);

	unit->touched = now;
	if (!exceeded && scan->budget.peak - before > scan->highest_cost) {
		scan->highest_cost = scan->budget.peak - before;
		scan->costliest = unit;
	}
	return unit;
}

static void *read_batch(void *context)
{
	struct batch *batch = context;
	struct scan *scan = batch->scan;

	budget_current = &scan->budget;
	pthread_mutex_lock(&batch->lock);
	while (batch->next < batch->roles->len && !budget_exceeded()) {
		struct unit *unit = scan_read_unit(scan, &batch->roles->at[batch->next++], NULL);

		map_put(&scan->units, unit->role.id, unit);
	}
	pthread_mutex_unlock(&batch->lock);
	return NULL;
}

void scan_use_helper(struct scan *scan)
{
	/*
	 * A thread's stack and heap take more addresses than a budget under an rlimit allows for.
	 */
	scan->has_helper = scan->budget.limit == SCAN_MAX_MEMORY &&
			   scan->budget.process_limit > (size_t)4 * SCAN_MAX_MEMORY &&
			   sysconf(_SC_NPROCESSORS_ONLN) > 1;
}

void scan_read_ahead(struct scan *scan, const struct roles *roles)
{
	struct batch batch = { scan, roles, .lock = PTHREAD_MUTEX_INITIALIZER };
	sigset_t all, former;
	pthread_t helper;

	if (roles->len < AHEAD_MIN_ROLES)
		return;
	scan->files.memo.lock = &batch.lock;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &former);
	bool started = pthread_create(&helper, NULL, read_batch, &batch) == 0;

	pthread_sigmask(SIG_SETMASK, &former, NULL);
	if (started) {
		read_batch(&batch);
		pthread_join(helper, NULL);
	}
	scan->files.memo.lock = NULL;
}
