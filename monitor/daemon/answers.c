/*
 * Before a request is answered, the workspace catches up with everything, however long that takes.
 * Anyone may be asking; see ipc/message.h.
 */
#include "daemon/answers.h"

#include "guard/consult.h"

/* How long a request waits for another process's lock. */
#define TO_ANSWER (400 * MILLISECOND)

/* Whether events cover all of it, and its last reconcile did not fail. */
static bool is_whole(const struct watched *watched)
{
	if (!watched->workspace || watched->lost || watched->rescanning || watched->unsettled)
		return false;
	return !watched->watch_error && !watched->trouble;
}

/* An editor approves the person's save just after it is held. */
static void withdraw_notification(struct watched *watched)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct notifier *notifier = watched->shared->notifier;
	struct changes pending;
	struct error ignored;

	pthread_mutex_lock(&watched->shared->lock);
	bool shown = notifier && notify_is_open(notifier, watched->root);

	pthread_mutex_unlock(&watched->shared->lock);
	if (!shown || workspace_pending(&pending, watched->workspace, &arena, &ignored) < 0 ||
	    group_where(&pending, change_is_held, &arena).len)
		return;
	pthread_mutex_lock(&watched->shared->lock);
	notify_withdraw(notifier, watched->root);
	pthread_mutex_unlock(&watched->shared->lock);
}

static void answer_sync(struct watched *watched, struct request *request)
{
	struct arena *arena = &request->arena;

	watched->home_due = 0;
	watched_catch_up(watched, !request->put_off);
	if (watched->workspace) {
		watched_reconcile(watched, true);
		withdraw_notification(watched);
	}
	bool blocked = watched->workspace && watched->status == -EWOULDBLOCK;

	request->put_off = blocked && clock_steady() - request->came < TO_ANSWER;
	if (request->put_off)
		return;
	request_say(request,
		    !blocked && !request->unsound && is_whole(watched) ? "watching" : "behind");
	if (blocked && !watched->trouble)
		request_say(request,
			    "The daemon is waiting for another hostgate command to finish.");
	if (watched->gone)
		request_say(request, "The workspace's folder has gone.");
	if (watched->workspace && watched->watch_error)
		request_say(request, watched_why_polled(watched, arena));
	if (watched->trouble)
		request_say(request,
			    arena_printf(arena, "The daemon failed: %s", watched->trouble));
	if (request->unsound)
		request_say(request, request->unsound);
}

static bool is_clear(struct watched *watched, struct request *request,
		     const struct invocation *invocation)
{
	struct command_reads reads;

	launch_reads(&reads, &request->launch, invocation, watched->root, &request->arena);
	if (clock_steady() - watched->home_read > BETWEEN_HOME_READS)
		watched->home_due = 0;
	watched_catch_up(watched, false);
	if (!is_whole(watched))
		return false;
	struct reconcile how = watched_plan_reconcile(watched, true);
	bool clear = judge_quickly(watched->workspace, &reads, invocation, &how, &request->arena);

	/* It may have read a changed file and then failed to act on it, or have left work. */
	if (how.again || !clear)
		watched->due = 0;
	/* What a build generates is adopted by the guard. */
	return clear &&
	       !adopt_runs_automation(&request->launch, watched->workspace, &request->arena);
}

static void answer_check(struct watched *watched, struct request *request)
{
	struct arena *arena = &request->arena;
	struct invocation invocation = { 0 };
	struct command_reads unused;

	invocation_parse(&invocation, watched->policy->policy, &request->launch.argv, arena);
	vec_each (root, &request->others)
		if (launch_reads(&unused, &request->launch, &invocation, *root, arena))
			vec_push(arena, &request->route, *root);
	request->others.len = 0;
	if (!is_clear(watched, request, &invocation)) {
		request_say(request, "ask");
		return;
	}
	if (workspace_registration(watched->workspace)->profile != PROFILE_OBSERVE)
		request->enforced = true;
	request->route.at[0] = request->route.at[--request->route.len];
	if (request->route.len)
		return;
	bool relays = request->enforced && invocation.command && invocation.command->relays;

	request_say(request, relays ? "relay" : "clear");
	if (!invocation.command)
		request_say(request, "unmatched");
	else if (request->enforced && invocation.command->hooks)
		request_say(request, "hooks");
}

static void answer_consultation(struct watched *watched, struct request *request)
{
	watched_catch_up(watched, false);
	if (!is_whole(watched)) {
		request_say(request, "ask");
		return;
	}
	struct reconcile how = watched_plan_reconcile(watched, true);

	request->answer =
		consult_answer(&request->words, watched->workspace, &how, &request->arena);
	/* It may have read a changed file and then failed to act on it, or have left work. */
	watched->due = 0;
}

void answer_request(struct watched *watched, struct request *request)
{
	if (request->kind == REQUEST_CHECK)
		answer_check(watched, request);
	else if (request->kind == REQUEST_CONSULT)
		answer_consultation(watched, request);
	else
		answer_sync(watched, request);
}
