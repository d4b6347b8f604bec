/* requests.c: the answers to "sync" and "check". Anyone may be asking; see ipc/message.h. */
#include "daemon/workspaces.h"
#include "guard/judge.h"

static void say(struct request *request, const char *word)
{
	vec_push(&request->arena, &request->answer, word);
}

static void say_trouble(struct request *request, const char *lead, const char *trouble)
{
	if (trouble)
		say(request, arena_printf(&request->arena, "%s: %s", lead, trouble));
}

static bool is_sound(const struct roster *roster)
{
	return !roster->orphaned && !roster->ledger_trouble && !roster->policy_trouble;
}

/* Returns false if a command has the workspace's lock. */
static bool settle(struct ward *ward, const struct request *request)
{
	ward_catch_up(ward, !request->again);
	ward_reconcile(ward);
	return !ward->workspace || ward->status != -EWOULDBLOCK;
}

static void answer_sync(struct roster *roster, struct request *request, const char *root)
{
	struct ward *found = NULL;

	vec_each (ward, &roster->wards)
		if (streq((*ward)->root, root))
			found = *ward;
	if (!found || roster->orphaned) {
		say(request, "unwatched");
		return;
	}
	bool settled = settle(found, request);

	if (!settled && !request->last)
		return;
	say(request, settled && is_sound(roster) && ward_is_whole(found) ? "watching" : "behind");
	if (!settled)
		say(request, "The daemon is waiting for another hostgate command to finish.");
	ward_holes(&request->answer, found, &request->arena);
	say_trouble(request, "The daemon cannot read the ledger", roster->ledger_trouble);
	say_trouble(request, "The daemon still has the earlier rules", roster->policy_trouble);
}

/* The words are: check CWD N PLACE... ARG... */
static bool parse_launch(struct launch *out, struct request *request)
{
	const struct strings *words = &request->words;
	char *end;

	if (words->len < 4 || *words->at[1] != '/')
		return false;
	unsigned long places = strtoul(words->at[2], &end, 10);

	if (end == words->at[2] || *end || places > words->len - 4)
		return false;
	out->cwd = words->at[1];
	for (size_t i = 3; i < words->len; i++)
		vec_push(&request->arena, i - 3 < places ? &out->places : &out->argv, words->at[i]);
	vec_each (place, &out->places)
		if (**place != '/')
			return false;
	return true;
}

static void announce(void *context, const struct event *event, const struct change *change)
{
	struct roster *roster = context;

	vec_each (ward, &roster->wards)
		if ((*ward)->id == event->workspace)
			ward_announce(*ward, event, change);
}

static void answer_check(struct roster *roster, struct request *request,
			 const struct launch *launch)
{
	const struct policy *policy = roster->commons.policy;
	struct arena *arena = &request->arena;
	__typeof__(roster->wards) concerned = { 0 };
	struct invocation invocation = { 0 };
	struct workspaces workspaces = { 0 };
	struct command_reads reads;

	invocation_parse(&invocation, policy, &launch->argv, arena);
	vec_each (ward, &roster->wards) {
		if (!launch_reads(&reads, launch, &invocation, (*ward)->root, arena))
			continue;
		ward_catch_up(*ward, false);
		if (!ward_is_whole(*ward)) {
			say(request, "ask");
			return;
		}
		vec_push(arena, &concerned, *ward);
		vec_push(arena, &workspaces, (*ward)->workspace);
	}
	struct reconcile how = { .hold = true, .no_wait = true };

	how.announce = announce;
	how.context = roster;
	vec_each (ward, &concerned)
		how.patient |= ward_is_patient(*ward);
	judge_quickly(&request->answer, launch, &workspaces, policy, &how, arena);
	/* It may have read a changed file and then failed to act on it, or have left work. */
	vec_each (ward, &concerned)
		if (how.again || concerned.len > 1 || !streq(request->answer.at[0], "clear"))
			ward_nudge(*ward, 0);
}

void roster_answer(void *context, struct request *request)
{
	struct roster *roster = context;
	const struct strings *words = &request->words;
	struct launch launch = { 0 };

	roster_refresh(roster);
	if (streq(words->at[0], "sync") && words->len == 2)
		answer_sync(roster, request, words->at[1]);
	else if (streq(words->at[0], "check") && parse_launch(&launch, request) && is_sound(roster))
		answer_check(roster, request, &launch);
	else
		say(request, "ask");
}
