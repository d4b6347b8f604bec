/* helper.h: the processes that serve a sandbox from outside for as long as it runs. */
#ifndef SANDBOX_HELPER_H
#define SANDBOX_HELPER_H

#include "sandbox/run.h"

#include <sys/types.h>

struct forward {
	int listener;
	size_t host; /* Its index among the plan's hosts. */
};

/* What a helper has of the sandbox. A descriptor is -1 if the sandbox has no use for it. */
struct inside {
	const struct plan *plan;
	const struct run *run;
	const char *state;

	int tree;    /* The top of its files. */
	int renames; /* As in os/renames.h. */
	/* For each of the run's folders: its overlay, as mount_refresh takes it. */
	struct {
		VEC(int);
	} overlays;
	/* These listen in its network. */
	int proxy, ssh;
	struct {
		VEC(struct forward);
	} forwards;
	int user_namespace, network_namespace;
};

typedef void helper_main(struct inside *inside, void *context);

/*
 * Calls serve in a process of its own, which dies with the caller and gets none of the terminal's
 * signals. Returns its id, or a negative errno.
 */
pid_t helper_start(helper_main *serve, struct inside *inside, void *context);
/* Ends those whose id is above 0, each after any step that it has begun, and waits for that. */
void helpers_stop(const pid_t *helpers, size_t count);

/* In a helper: claims the run, and puts off being stopped. Returns a descriptor for the end. */
int helper_begin_step(const struct inside *inside);
void helper_end_step(int claim);

#endif
