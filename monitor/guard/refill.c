#include "guard/refill.h"

#include "base/clock.h"
#include "ipc/message.h"
#include "report/show.h"

#include <dirent.h>

enum {
	MAX_LISTED = 10,
};

/* Git clones into nothing else. */
static bool is_empty_or_gone(const char *path)
{
	DIR *dir = opendir(path);
	size_t names = 0;

	if (!dir)
		return errno == ENOENT;
	while (names <= 2 && readdir(dir))
		names++;
	closedir(dir);
	return names <= 2;
}

static struct guard_target *target_for(struct guard_request *request,
				       const struct registration *registration)
{
	struct guard_target added = {
		.registration = *registration,
		.adoption = { .outputs = request->invocation.writes,
			      .argv = &request->launch.argv,
			      .start = clock_read(CLOCK_REALTIME_COARSE) },
	};

	vec_each (target, &request->targets)
		if (target->registration.id == registration->id)
			return target;
	vec_push(request->arena, &request->targets, added);
	return &request->targets.at[request->targets.len - 1];
}

int refill_begin(struct guard_request *request)
{
	struct registrations all = { 0 };

	if (!request_git_rule(request)->clones || request->agent || !request->ledger)
		return 0;
	/* If the folder was moved away, its record has to follow it before it can get a window. */
	vec_each (place, &request->launch.places)
		if (strings_has(&request->roots, *place))
			ipc_sync(&(struct strings){ 0 }, request->dirs->state, *place,
				 IPC_LONG_WAIT_MS, request->arena);
	ledger_begin(request->ledger);
	registry_list(&all, request->ledger, request->arena);
	vec_each (registration, &all) {
		const char *root = registration->root;

		if (!registration->active || !strings_has(&request->launch.places, root) ||
		    !is_empty_or_gone(root))
			continue;
		target_for(request, registration)->refilled = true;
		window_open(request->ledger, registration->id, &(struct window){ .path = "**" });
	}
	return ledger_end(request->ledger, request->err);
}

int refill_end(struct guard_request *request, struct guard_target *target)
{
	struct screen screen = screen_for(stderr);
	struct changes left = { 0 };
	int status =
		workspace_leave_in_place(&left, target->workspace, request->arena, request->err);

	if (status < 0 || !left.len)
		return status;
	target->adoption.before = left;
	screen_say(&screen,
		   "hostgate: %s is a registered workspace. %zu change%s from what was approved "
		   "there stay in place, and guarded commands wait for them.",
		   target->registration.root, left.len, plural(left.len));
	show_list(&screen, &left, MAX_LISTED);
	screen_hint_in(&screen, "To review", "review", target->registration.root);
	return 0;
}
