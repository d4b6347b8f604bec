/*
 * run.c: running a command that has been cleared, and approving what it is known to write.
 *
 * Most commands take this process's place. One that moves the tree, writes automation or needs a
 * relay runs as a child instead: with windows open, so that the watcher leaves its work in place,
 * and with a reconcile after it.
 */
#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "guard/aside.h"
#include "guard/contain.h"
#include "guard/mark.h"
#include "guard/refill.h"
#include "guard/relay.h"
#include "guard/request.h"
#include "guard/trampolines.h"
#include "guard/typed.h"
#include "ipc/message.h"
#include "os/child.h"
#include "quarantine/follow.h"
#include "report/show.h"
#include "store/adoption.h"

enum {
	MAX_LISTED = 10,
};

static const char *command_line(const struct strings *argv, struct arena *arena)
{
	scoped(buf_free) struct buf line = { 0 };

	vec_each (word, argv) {
		buf_adds(&line, line.len ? " " : "");
		text_shell(&line, *word);
	}
	return arena_strdup(arena, line.data);
}

/* Returns 1 if the person approves what an agent may have written. */
static int ask_beside_agent(struct guard_request *request, const struct guard_target *target,
			    const struct changes *found, const char *agent)
{
	const struct provenance by = { WHO_UNKNOWN, EVIDENCE_OVERLAP,
				       arena_printf(request->arena, "%s; %s", request->title,
						    agent) };
	struct screen screen = screen_for(stderr);
	int status = workspace_attribute(target->workspace, found, &by, request->err);

	if (status < 0)
		return status;
	screen_say(&screen,
		   "hostgate: %s was at work in %s while %s ran, so either may have made %s.",
		   agent, target->registration.root, request->title,
		   found->len == 1 ? "this change" : "these changes");
	if (request_may_ask(request))
		return request->prompts->confirm(
			request->prompts->context, target->workspace, found,
			arena_printf(request->arena, "Approve what %s has written?",
				     request->title));
	show_list(&screen, found, MAX_LISTED);
	screen_hint_in(&screen, "To review", "review", target->registration.root);
	return 0;
}

/* An agent that may have written one of the outputs, or NULL. */
static const char *find_rival(struct guard_request *request, const struct guard_target *target,
			      const struct changes *found)
{
	vec_each (change, found)
		if (!adopt_is_certain(change, &target->adoption, target->workspace, request->arena))
			return adopt_rival(&target->adoption, target->workspace, request->arena);
	return NULL;
}

/* Returns 1 if the outputs are to be approved. */
static int may_adopt(struct guard_request *request, const struct guard_target *target,
		     const struct changes *found, const char *agent)
{
	switch (decide_adoption(target->registration.profile, agent != NULL)) {
	case ADOPT_AT_ONCE:
		return 1;
	case ADOPT_ASK_FOR_AGENT:
		return ask_beside_agent(request, target, found, agent);
	case ADOPT_ASK:
		break;
	}
	if (!request_may_ask(request))
		return 0;
	return request->prompts->confirm(
		request->prompts->context, target->workspace, found,
		arena_printf(request->arena, "Approve what %s has written?", request->title));
}

/*
 * Approving one output can make more of them: a hooks folder's files, and what those call. Those
 * that the person has been asked about in vain join the changes that were there before.
 */
static int adopt_outputs(struct guard_request *request, struct guard_target *target)
{
	enum evidence evidence = target->adoption.builds ? EVIDENCE_BUILD : EVIDENCE_COMMAND;
	struct decision decision = {
		.by = { .detail = command_line(&request->argv, request->arena) },
		.arena = request->arena,
	};
	struct reconcile how = { .progress = request->progress };
	int status = 0;

	if (adopt_wants_trees(&target->adoption, request->policy))
		how.seal = &reads_everything;
	for (int round = 0; status == 0 && round <= SCAN_MAX_CALLS; round++) {
		struct changes found = { 0 };

		status = workspace_reconcile(target->workspace, &how, request->err);
		if (status == 0)
			status = adopt_find(&found, &target->adoption, target->workspace,
					    request->arena, request->err);
		if (status < 0 || !found.len)
			break;
		const char *agent = find_rival(request, target, &found);

		status = may_adopt(request, target, &found, agent);
		if (status == 0)
			vec_each (change, &found)
				vec_push(request->arena, &target->adoption.before, *change);
		if (status <= 0)
			break;
		decision.by.evidence = agent ? EVIDENCE_REVIEW : evidence;
		status = decision_approve(target->workspace, &found, &decision, request->err);
		/* The installer that has started this command may still be writing. */
		if (status == -ESTALE)
			status = 0;
	}
	return status;
}

/* An installer that reports success must not seem to have done what is about to be undone. */
static int tell_unadopted(struct guard_request *request, const struct guard_target *target)
{
	struct changes adopting = adopt_under_way(target->workspace, request->arena);
	struct screen screen = screen_for(stderr);
	struct changes pending, left = { 0 };
	int status = workspace_pending(&pending, target->workspace, request->arena, request->err);
	struct changes fresh = group_without(&pending, &target->adoption.before, request->arena);

	vec_each (change, &fresh)
		if ((change->action == ACTION_HOLD || change->history.preexisting) &&
		    !group_has(&adopting, change))
			vec_push(request->arena, &left, *change);
	if (status < 0 || !left.len)
		return status;
	screen_say(&screen,
		   "hostgate: after %s, %zu new change%s in %s will not run until reviewed.",
		   request->title, left.len, plural(left.len), target->registration.root);
	show_list(&screen, &left, MAX_LISTED);
	if (request_may_ask(request))
		return request->prompts->review(request->prompts->context, target->workspace,
						&left);
	screen_hint_in(&screen, "To review", "review", target->registration.root);
	screen_hint(&screen, "To approve all that it writes, next time", "exec --adopt -- %s",
		    command_line(&request->argv, request->arena));
	return 0;
}

/* Whether the daemon's reconcile is all that is needed after the command. */
static bool has_left_nothing(struct guard_request *request, struct guard_target *target)
{
	const struct adoption *adoption = &target->adoption;
	struct reach reach;

	if (!target->warm || target->refilled)
		return false;
	if (!adopt_is_planned(adoption))
		return true;
	return target_consult(&reach, request, target, &reads_everything) &&
	       !adopt_may_find(adoption, &reach.encounters);
}

static int finish_target(struct guard_request *request, struct guard_target *target)
{
	/* The daemon has the command's writes to read, and a scan here would only compete. */
	int status =
		target_open(request, target, target->warm ? IPC_LONG_WAIT_MS : IPC_BRIEF_WAIT_MS);

	/* The command has removed the workspace. */
	if (status == -ENOENT)
		return 0;
	if (status == 0 && has_left_nothing(request, target))
		return 0;
	if (status == 0)
		status = adopt_outputs(request, target);
	if (status == 0 && target->refilled)
		status = refill_end(request, target);
	if (status == 0 && adopt_is_planned(&target->adoption))
		status = tell_unadopted(request, target);
	return status;
}

static int cover_worktrees(struct guard_request *request)
{
	const char *moves = request_git_rule(request)->moves;

	if (!moves || !streq(moves, "worktree") || !request->git->common || !request->ledger)
		return 0;
	int status = follow_worktrees(&(struct uncovered_list){ 0 }, request->ledger,
				      request->git->common, request->arena, request->err);

	return status < 0 ? status : follow_all(request->ledger, request->err);
}

/* The folder of a new worktree to which something has been lent, or NULL. */
static const char *borrowing_worktree(const struct guard_request *request)
{
	vec_each (target, &request->targets) {
		const struct incoming *incoming = &target->incoming;

		if (incoming->vouched.len &&
		    !path_within(incoming->root, target->registration.root))
			return arena_strdup(request->arena, incoming->root);
	}
	return NULL;
}

/* A loan outlasts this process only once it has become a baseline. */
static int take_up_loans(struct guard_request *request, const char *root)
{
	struct guard_target target = { 0 };

	if (!root || !registry_around(&target.registration, request->ledger, root, request->arena))
		return 0;
	int status = target_open(request, &target, IPC_LONG_WAIT_MS);

	if (status == 0 && !target.warm)
		status = workspace_reconcile(target.workspace, &(struct reconcile){ 0 },
					     request->err);
	workspace_close(target.workspace);
	return status;
}

static bool has_windows(const struct guard_request *request, const struct guard_target *target)
{
	if (adopt_is_planned(&target->adoption))
		return true;
	/* Should such a command write automation after all, the daemon sees to that. */
	if (target->warm && target->incoming.uneventful)
		return false;
	return request_git_rule(request)->moves;
}

/* The command has run, so its own status stands whatever goes wrong here. */
static void finish(struct guard_request *request)
{
	const char *worktree = borrowing_worktree(request);

	vec_each (target, &request->targets)
		if (has_windows(request, target) && finish_target(request, target) < 0)
			complain("after %s: %s", request->title, request->err->text);
	if (cover_worktrees(request) < 0 || take_up_loans(request, worktree) < 0)
		complain("after %s: %s", request->title, request->err->text);
	if (windows_close(request->ledger, request->err) < 0)
		complain("after %s: %s", request->title, request->err->text);
	fflush(stdout);
	vec_each (target, &request->targets)
		if (has_windows(request, target))
			ipc_sync(&(struct strings){ 0 }, request->dirs->state,
				 target->registration.root, IPC_LONG_WAIT_MS, request->arena);
}

/* A build that cannot be followed still runs, and what it writes waits for a review. */
static int begin_adoption(struct guard_request *request, struct guard_target *target)
{
	struct adoption *adoption = &target->adoption;

	/* A target stays warm only if it reaches no build script, and its trees are hashed. */
	if (adoption->builds && !request->adopt_all && !target->warm)
		adopt_follow_scripts(adoption, &target->reads, target->workspace, request->arena);
	if (!adopt_is_planned(adoption))
		return 0;
	int status = 0;

	if (adoption->builds && !target->warm)
		status = adopt_hash_trees(target->workspace, request->progress, request->err);
	if (status == 0)
		status = adopt_begin(adoption, target->workspace, request->arena, request->err);
	if (status == 0 || !adoption->builds || request->adopt_all)
		return status;
	complain("what %s generates will not be approved: %s", request->title, request->err->text);
	adopt_nothing(adoption);
	return 0;
}

int adopt_begin_typed(struct guard_request *request, pid_t shell)
{
	bool begun = false;

	vec_each (target, &request->targets) {
		target->adoption.shell = shell;
		int status = begin_adoption(request, target);

		if (status < 0)
			return status;
		begun |= adopt_is_planned(&target->adoption);
	}
	return begun;
}

/* Several commands of one line may have begun one. What none of them adopts is told once. */
static int finish_typed_in(struct guard_request *request, struct guard_target *target, pid_t shell)
{
	struct adoptions adoptions = { 0 };
	struct changes declined = { 0 };
	int status = target_look(request, target);

	if (status < 0)
		return status == -ENOENT ? 0 : status;
	adopt_recall(&adoptions, shell, target->workspace, request->arena);
	vec_each (adoption, &adoptions) {
		size_t earlier = adoption->before.len;

		vec_each (change, &declined)
			vec_push(request->arena, &adoption->before, *change);
		earlier += declined.len;
		target->adoption = *adoption;
		request->argv = *adoption->argv;
		request->title = path_base(request->argv.at[0]);
		status = adopt_outputs(request, target);
		if (status < 0)
			return status;
		for (size_t i = earlier; i < target->adoption.before.len; i++)
			vec_push(request->arena, &declined, target->adoption.before.at[i]);
	}
	return adoptions.len ? tell_unadopted(request, target) : 0;
}

int adopt_finish_typed(struct guard_request *request, pid_t shell)
{
	struct registrations all = { 0 };
	struct error unclosed;
	int status = request_open_ledger(request);

	if (status <= 0)
		return status;
	registry_list(&all, request->ledger, request->arena);
	vec_each (registration, &all) {
		struct adoption_records records = { 0 };
		bool begun = false;

		adoptions_list(&records, request->ledger, registration->id, request->arena);
		vec_each (record, &records)
			begun |= record->owner == shell;
		if (begun)
			vec_push(request->arena, &request->targets,
				 (struct guard_target){ .registration = *registration });
	}
	status = ledger_check(request->ledger, request->err);
	for (size_t i = 0; status >= 0 && i < request->targets.len; i++)
		status = finish_typed_in(request, &request->targets.at[i], shell);
	/* The shell lives on, so its windows have to be closed whatever has gone wrong. */
	int closed =
		windows_close_of(request->ledger, shell, status < 0 ? &unclosed : request->err);

	vec_each (target, &request->targets)
		ipc_sync(&(struct strings){ 0 }, request->dirs->state, target->registration.root,
			 IPC_LONG_WAIT_MS, request->arena);
	return status < 0 ? status : closed;
}

/* Sets *ended to the command's wait status. */
static int run_as_child(int *ended, struct guard_request *request, const struct strings *argv)
{
	int status = 0;

	vec_each (target, &request->targets) {
		if (status == 0)
			status = incoming_admit(&target->incoming, target->workspace, request->err);
		if (status == 0)
			status = begin_adoption(request, target);
	}
	if (status == 0)
		status = refill_begin(request);
	if (status == 0)
		status = child_run(ended, request->program, argv, request->err);
	if (status == 0)
		finish(request);
	return status;
}

/* Whether git may write a hook that is not there yet, and then run it. */
static bool may_bring_hooks(const struct guard_request *request)
{
	const struct command *rule = request_git_rule(request);

	vec_each (target, &request->targets)
		if (target->incoming.uneventful &&
		    streq(target->registration.root, request->git->top))
			return rule->relays;
	return rule->moves || rule->relays;
}

/* Git's command line, with trampolines and, if *relay is then set, a relay to close afterwards. */
static int guard_git(struct strings *out, const char **relay, struct guard_request *request)
{
	const struct command *rule = request_git_rule(request);
	struct strings options = { 0 };
	bool enforced = false;
	int status = 0;

	vec_each (target, &request->targets)
		enforced |= target_enforces(target);
	if (enforced && rule->hooks)
		status = trampolines_make(&options, request->git, may_bring_hooks(request),
					  request->dirs, request->arena, request->err);
	/* A shell alias, or a program that extends git, may start any git command. */
	if (status == 0 && enforced && (!request->invocation.command || rule->relays))
		status = relay_open(relay, &options, request->git, request->dirs, request->arena,
				    request->err);
	*out = git_command_join(request->git, &options, &request->git->words, request->arena);
	return status;
}

static int launch(struct guard_request *request)
{
	struct strings argv = request->argv;
	const char *relay = NULL;
	int ended = 0;
	int status = request->git ? guard_git(&argv, &relay, request) : 0;
	bool as_child = relay != NULL || (request_git_rule(request)->clones && request->ledger);

	/* No verdict stands on a query that has failed. */
	if (status == 0 && request->ledger)
		status = ledger_check(request->ledger, request->err);
	if (status < 0)
		return status;
	vec_each (target, &request->targets)
		as_child |= has_windows(request, target);
	if (request->starts_agent || (request->invocation.tool && request->invocation.tool->agent))
		mark_as_agent(request->argv.at[0]);
	if (!as_child)
		return program_exec(request->program, &argv);
	status = run_as_child(&ended, request, &argv);
	if (relay && relay_close(relay, ended, request->arena))
		return STATUS_CANNOT_RUN;
	return status < 0 ? status : child_mirror(ended);
}

int guard_run(struct guard_request *request)
{
	if (request_find_program(request) < 0) {
		complain("%s", request->err->text);
		return STATUS_NOT_FOUND;
	}
	typed_settle(request);
	int status = request_open(request);

	if (status == 0 && contain_is_required(request))
		return contain_run(request);
	if (status == 0 && request->agent && request->adopt_all)
		complain("nothing will be adopted, since the environment shows an agent");
	if (status == 0)
		status = request_clear(request);
	if (status == 1)
		status = request_clear_git(request);
	/* Git's own hooks see to this as they start. */
	if (status == 1 && !request->git)
		status = aside_begin(request, getpid());
	if (status == 1)
		return launch(request);
	if (request->relay)
		relay_refuse(request->relay, request->arena);
	return status < 0 ? status : STATUS_CANNOT_RUN;
}
