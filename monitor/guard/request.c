#include "guard/request.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "git/discover.h"
#include "guard/committed.h"
#include "guard/contain.h"
#include "guard/editor.h"
#include "guard/focus.h"
#include "guard/program.h"
#include "guard/stub.h"
#include "guard/trampolines.h"
#include "ipc/message.h"
#include "quarantine/follow.h"
#include "report/show.h"

enum {
	MAX_LISTED = 10,
	MAX_PUSHED_LISTED = 20,
};

int request_find_program(struct guard_request *request)
{
	const char *typed = request->argv.at[0];
	struct dirs unused;

	request->program = typed;
	request->title = request->argv.at[0] = path_base(typed);
	if (strchr(typed, '/') && !stub_read(&unused, typed, request->arena))
		return 0;
	return program_find(&request->program, &request->argv, NULL, request->arena, request->err);
}

static int open_ledger(struct guard_request *request)
{
	if (request->ledger)
		return 0;
	return ledger_open(&request->ledger, request->dirs->state, false, request->err);
}

static int lost_ledger(struct guard_request *request, const char *how)
{
	const char *state = request->dirs->state;

	return error_say(request->err, EIO,
			 "%s/" LEDGER_FILE
			 " %s. Put it back from a backup, or delete %s/" REGISTRY_ROOTS
			 " and run hostgate init again",
			 state, how, state);
}

int request_read_roots(struct guard_request *request)
{
	struct strings *roots = &request->roots;
	int status = dirs_find(request->dirs, request->arena, request->err);

	if (status < 0 || is_sandboxed(request->dirs->state))
		return status;
	int listed = roots_read(roots, request->dirs->state, request->arena, request->err);

	if (listed == 0)
		return roots->len > 0;
	status = open_ledger(request);
	if (status == -ENOENT)
		return listed == -ENOENT ? 0 : lost_ledger(request, "is missing");
	if (status == 0)
		status = registry_repair_roots(request->ledger, request->err);
	*roots = (struct strings){ 0 };
	if (status == 0)
		status = roots_read(roots, request->dirs->state, request->arena, request->err);
	return status < 0 ? status : roots->len > 0;
}

static void target_close(struct guard_target *target)
{
	incoming_free(&target->incoming);
	workspace_close(target->workspace);
	target->workspace = NULL;
}

void guard_request_free(struct guard_request *request)
{
	vec_each (target, &request->targets)
		target_close(target);
	ledger_close(request->ledger);
	policy_free(request->policy);
}

int target_open(struct guard_request *request, struct guard_target *target, int timeout_ms)
{
	struct strings answer = { 0 };
	int asked = ipc_sync(&answer, request->dirs->state, target->registration.root, timeout_ms,
			     request->arena);

	target_close(target);
	int status = workspace_open(&target->workspace, request->ledger, request->policy,
				    &target->registration, request->err);

	if (status < 0)
		return status;
	/* Should it be reconciled after all, that starts from the paths that the ledger knows. */
	target->warm = asked == 0 && streq(answer.at[0], "watching");
	target->focused = !target->warm && request->git &&
			  focus_suits(&request->invocation, target->workspace);
	scan_use_helper(workspace_scan(target->workspace));
	if (!target->warm && !target->focused)
		scan_walk(workspace_scan(target->workspace), "");
	return ledger_check(request->ledger, request->err);
}

int target_look(struct guard_request *request, struct guard_target *target)
{
	int status = target_open(request, target, IPC_BRIEF_WAIT_MS);

	if (status < 0 || !target->warm)
		return status;
	target->warm = false;
	workspace_recall(target->workspace, workspace_scan(target->workspace));
	return ledger_check(request->ledger, request->err);
}

bool target_consult(struct reach *out, struct guard_request *request, struct guard_target *target,
		    const struct command_reads *reads)
{
	const struct consultation consultation = { reads, target->claims,
						   .progress = request->progress };

	return target->warm && consult_reach(out, target->workspace, &consultation, request->arena);
}

static int add_target(struct guard_request *request, const struct registration *registration)
{
	struct guard_target target = { .registration = *registration };

	if (!registration->active ||
	    !launch_reads(&target.reads, &request->launch, &request->invocation, registration->root,
			  request->arena))
		return 0;
	int status = target_open(request, &target, IPC_BRIEF_WAIT_MS);

	if (target.workspace)
		vec_push(request->arena, &request->targets, target);
	/* An argument may name a workspace that has gone, to make it again. */
	return status == -ENOENT && !target.workspace ? 0 : status;
}

static int load_policy(struct guard_request *request)
{
	int status = request->policy
			     ? 0
			     : policy_load(&request->policy, request->dirs, NULL, request->err);

	return status < 0 ? error_wrap(request->err, status, "correct or remove this rule pack")
			  : 0;
}

int request_open_ledger(struct guard_request *request)
{
	int status = request_read_roots(request);

	if (status <= 0)
		return status;
	status = load_policy(request);
	if (status == 0)
		status = open_ledger(request);
	return status < 0 ? status : 1;
}

int request_open_targets(struct guard_request *request)
{
	struct registrations all = { 0 };
	int status = load_policy(request);

	if (status < 0)
		return status;
	request->agent = agent_is_marked(request->policy);
	status = open_ledger(request);
	if (status < 0)
		return status == -ENOENT ? lost_ledger(request, "is missing") : status;
	status = follow_all(request->ledger, request->err);
	if (status < 0)
		return status;
	registry_list(&all, request->ledger, request->arena);
	status = ledger_check(request->ledger, request->err);
	if (status == 0 && !all.len)
		return lost_ledger(request, "has lost its workspaces");
	for (size_t i = 0; status == 0 && i < all.len; i++)
		status = add_target(request, &all.at[i]);
	return status;
}

static void describe_launch(struct guard_request *request)
{
	struct arena *arena = request->arena;

	if (!git_command_applies(request->program)) {
		launch_describe(&request->launch, request->program, &request->argv,
				io_current_folder(arena), &request->roots, arena);
		return;
	}
	trampolines_leave(request->dirs, arena);
	request->git = arena_new(arena, struct git_command);
	git_command_parse(request->git, request->program, &request->argv, arena);
	roots_translate_git(&request->roots, request->git, arena);
	launch_describe_git(&request->launch, request->git, &request->roots, arena);
}

/* Has the workspaces that the command would meet in new places registered there. */
static int follow_strays(struct guard_request *request)
{
	int status = open_ledger(request);

	if (status == -ENOENT)
		return lost_ledger(request, "is missing");
	vec_each (stray, &request->launch.strays)
		if (status >= 0)
			status = follow_path(request->ledger, *stray, request->err);
	if (status < 0)
		return status;
	request->roots = (struct strings){ 0 };
	status = roots_read(&request->roots, request->dirs->state, request->arena, request->err);
	if (status == 0)
		describe_launch(request);
	return status;
}

static void parse_invocation(struct guard_request *request)
{
	struct strings *words = &request->launch.argv;

	for (int depth = 0;; depth++) {
		invocation_parse(&request->invocation, request->policy, words, request->arena);
		if (!request->git || request->invocation.command || depth == GIT_MAX_ALIASES)
			break;
		if (!git_command_expand(words, request->git, request->arena))
			break;
	}
	const struct tool *tool = request->invocation.tool;

	if (tool && tool->commands.len && words->len > 1 && !strchr("-./", words->at[1][0]))
		request->title = arena_printf(request->arena, "%s %s", words->at[0], words->at[1]);
}

/*
 * An installer in a worktree writes its hooks into the workspace that has the git folder. It reads
 * nothing there, and so waits for nothing.
 */
static int add_main_worktree(struct guard_request *request, const struct adoption *adoption)
{
	struct arena *arena = request->arena;
	const char *top =
		adoption->outputs.len ? git_nearest_top(request->launch.cwd, arena) : NULL;
	struct guard_target target = { .adoption = { .argv = adoption->argv } };
	struct git_location worktree;

	if (!top || !request->targets.len || !git_listed_worktree(&worktree, top, arena))
		return 0;
	if (!registry_around(&target.registration, request->ledger, worktree.common, arena) ||
	    !target.registration.active)
		return ledger_check(request->ledger, request->err);
	vec_each (other, &request->targets)
		if (other->registration.id == target.registration.id)
			return 0;
	const char *folder = path_within(worktree.common, target.registration.root);

	target.adoption.outputs =
		adopt_shared_outputs(&adoption->outputs, folder, request->policy, arena);
	if (!target.adoption.outputs.len)
		return 0;
	int status = target_open(request, &target, IPC_BRIEF_WAIT_MS);

	if (target.workspace)
		vec_push(arena, &request->targets, target);
	return status;
}

int request_open(struct guard_request *request)
{
	struct adoption adoption = { .argv = &request->launch.argv };
	int status = request_read_roots(request);

	if (status <= 0)
		return status;
	describe_launch(request);
	status = request->launch.strays.len ? follow_strays(request) : 0;
	if (status < 0 || !launch_touches(&request->launch, &request->roots))
		return status;
	status = load_policy(request);
	if (status < 0)
		return status;
	parse_invocation(request);
	status = request_open_targets(request);
	if (status < 0 || request->agent)
		return status;
	vec_each (output, &request->invocation.writes)
		vec_push(request->arena, &adoption.outputs, *output);
	adoption.builds = request->invocation.builds;
	if (request->adopt_all)
		vec_push(request->arena, &adoption.outputs, (struct output){ 0 });
	vec_each (target, &request->targets)
		target->adoption = adoption;
	return add_main_worktree(request, &adoption);
}

const struct command *request_git_rule(const struct guard_request *request)
{
	static const struct command none;

	return request->git && request->invocation.command ? request->invocation.command : &none;
}

bool request_may_ask(const struct guard_request *request)
{
	return request->prompts && !request->agent && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

static const char *headline(const struct guard_request *request, const struct guard_target *target)
{
	const char *verb = request->supposing ? "would stop" : "stopped";

	if (!target_enforces(target))
		verb = "only observes, or it would stop";
	return arena_printf(request->arena, "hostgate %s %s", verb, request->title);
}

static void say_cause(const struct screen *screen, const struct guard_request *request,
		      const struct guard_target *target, const struct command_verdict *verdict)
{
	const char *start = headline(request, target), *root = target->registration.root;
	size_t count = verdict->changes.len;

	if (verdict->blocker == BLOCKER_CONTESTED)
		screen_say(screen,
			   "%s: something keeps rewriting automation in %s. End it, then review:",
			   start, root);
	else if (verdict->blocker == BLOCKER_CLEANED)
		screen_say(screen, "%s: it would remove the only copy of a held change in %s.",
			   start, root);
	else if (verdict->blocker == BLOCKER_RECORDED)
		screen_say(screen, "%s: it would leave out %zu held change%s in %s.", start, count,
			   plural(count), root);
	else
		screen_say(screen, "%s: it depends on %zu unreviewed change%s in %s.", start, count,
			   plural(count), root);
	show_list(screen, &verdict->changes, MAX_LISTED);
}

/* Whether it looks like the work of an installer or a generator that nobody has vouched for. */
static bool seems_installed(const struct change *change)
{
	const struct provenance *by = change->by;

	if (change->hint.agent || change->kind == CHANGE_DELETED)
		return false;
	/* The enforcer names every writer, and that alone vouches for none. */
	if (by && (by->evidence != EVIDENCE_KERNEL || by->who != WHO_UNKNOWN))
		return false;
	return change->tree || change->kind == CHANGE_ADDED;
}

void target_explain(const struct guard_request *request, const struct guard_target *target,
		    const struct command_verdict *verdict, FILE *out)
{
	scoped(buf_free) struct buf ids = { 0 };
	struct screen screen = screen_for(out);

	say_cause(&screen, request, target, verdict);
	vec_each (change, &verdict->changes)
		buf_printf(&ids, " %s", change_short_id(&change->id).text);
	if (verdict->changes.len > MAX_LISTED)
		screen_hint_in(&screen, "To review", "diff", target->registration.root);
	else
		screen_hint(&screen, "To review", "diff%s", buf_str(&ids).data);
	screen_hint(&screen, "To let it run", "approve%s", buf_str(&ids).data);
	if (contain_is_offered(request, target, verdict))
		contain_hint(request, out);
	if (group_where(&verdict->changes, seems_installed, request->arena).len)
		screen_hint(&screen, "If your own installer wrote this, next time run it as",
			    "exec --adopt -- COMMAND");
}

static void explain_incoming(const struct guard_request *request, const struct guard_target *target,
			     FILE *out)
{
	const struct incoming *incoming = &target->incoming;
	struct screen screen = screen_for(out);

	screen_say(&screen, "%s: it would bring %zu unreviewed change%s into %s.",
		   headline(request, target), incoming->changes.len, plural(incoming->changes.len),
		   target->registration.root);
	show_list(&screen, &incoming->changes, MAX_LISTED);
	show_marked(&screen, target->workspace, &incoming->changes, OVERVIEW_BRIEF);
	vec_each (commit, &incoming->commits)
		screen_hint_at(&screen, "To review and approve", target->registration.root,
			       "trust %s", *commit);
	if (incoming->goes_back)
		screen_hint_at(&screen, "To accept the project's own past from now on",
			       target->registration.root, "trust --past");
	if (request->agent)
		screen_leave_to_person(&screen);
	else if (!incoming->commits.len)
		screen_say(&screen, "To review them, run the command again on a terminal.");
}

static int judge_reached(struct command_verdict *out, struct guard_request *request,
			 struct guard_target *target, struct reach *reach)
{
	const struct judged_command command = {
		target->workspace,     &request->invocation, &target->reads,
		&request->launch.argv, request->git,	     &target->adoption,
		request->program,      request->launch.cwd,  !target->warm && !target->focused
	};

	target->sets_aside = reach->sets_aside;
	return judge_command(out, &command, reach, request->arena, request->err);
}

/* Whether the program may itself be the build, as ./build.sh is. */
static bool may_be_build(const struct guard_request *request)
{
	return !request->agent && !request->git;
}

/* Whether the daemon's scan is enough to show that nothing is in the way. */
static bool is_clear_while_warm(struct command_verdict *out, struct guard_request *request,
				struct guard_target *target)
{
	const struct adoption *adoption = &target->adoption;
	struct reach reach;

	if (may_be_build(request) &&
	    adopt_may_run_automation(&request->launch, target->workspace, request->arena))
		return false;
	/* What was pending before has to be known, for it not to be taken for an output. */
	if (adopt_wants_trees(adoption, request->policy)) {
		if (!target_consult(&reach, request, target, &reads_everything))
			return false;
		if (adoption->builds && reach.hook_outputs)
			return false;
	}
	if (!target_consult(&reach, request, target, &target->reads))
		return false;
	if (adoption->builds && reach.build_script)
		return false;
	return judge_reached(out, request, target, &reach) == 0 && out->blocker == BLOCKER_NONE;
}

/* Likewise for a scan of only what the command reads. */
static bool is_clear_in_focus(struct command_verdict *out, struct guard_request *request,
			      struct guard_target *target)
{
	struct reach reach;

	return !adopt_is_planned(&target->adoption) &&
	       focus_reach(&reach, target->workspace, &target->reads, request->arena) &&
	       judge_reached(out, request, target, &reach) == 0 && out->blocker == BLOCKER_NONE;
}

static int judge_target(struct command_verdict *out, struct guard_request *request,
			struct guard_target *target)
{
	struct reconcile how = { .seal = &target->reads, .progress = request->progress };
	struct reach reach;

	if (target->warm && is_clear_while_warm(out, request, target))
		return 0;
	if (target->focused && is_clear_in_focus(out, request, target))
		return 0;
	if (target->focused)
		scan_walk(workspace_scan(target->workspace), "");
	target->warm = target->focused = false;
	int status = adopt_prepare(&target->adoption, target->workspace, request->progress,
				   request->err);

	if (status == 0)
		status = judge_reach(&reach, target->workspace, &target->reads, &how,
				     request->arena, request->err);
	if (status == 0)
		status = judge_reached(out, request, target, &reach);
	if (status == 0 && may_be_build(request) &&
	    adopt_runs_automation(&request->launch, target->workspace, request->arena))
		target->adoption.builds = true;

	/* These come of what is in the workspace, and observing never refuses for that. */
	if (target_enforces(target) || (status != -ENOMEM && status != -EINPROGRESS))
		return status;
	complain("%s", request->err->text);
	adopt_nothing(&target->adoption);
	*out = (struct command_verdict){ BLOCKER_NONE, .refused = false };
	return 0;
}

/* Returns how many changes are left undecided, unless the person chooses the sandbox. */
static int offer_review(struct guard_request *request, struct guard_target *target,
			const struct command_verdict *verdict)
{
	const struct guard_prompts *prompts = request->prompts;
	struct screen screen = screen_for(stderr);
	bool contain = false;

	if (!contain_is_offered(request, target, verdict))
		return prompts->review(prompts->context, target->workspace, &verdict->changes);
	screen_say(&screen, "To run it in the sandbox now, with no review, choose contain.");
	int left = prompts->review_or_contain(&contain, prompts->context, target->workspace,
					      &verdict->changes);

	return left >= 0 && contain ? contain_run(request) : left;
}

static int clear_target(struct guard_request *request, struct guard_target *target)
{
	struct screen screen = screen_for(stderr);
	bool may_ask = request_may_ask(request);

	for (bool first = true;; first = false) {
		struct command_verdict verdict = { BLOCKER_PENDING, .refused = true };
		int status = judge_target(&verdict, request, target);

		if (status < 0)
			return status;
		if (verdict.blocker == BLOCKER_NONE)
			return 1;
		const char *editor = verdict.refused ? editor_find(request, target) : NULL;

		status = editor ? editor_review(editor, request, target, &verdict.changes) : 0;
		bool decided = status == 1;

		if (decided)
			status = target_look(request, target);
		if (status < 0)
			return status;
		if (decided)
			continue;
		if (!may_ask || !verdict.refused) {
			target_explain(request, target, &verdict, stderr);
			if (editor)
				editor_say_stopped(request);
			adopt_nothing(&target->adoption);
			return !verdict.refused;
		}
		if (first)
			say_cause(&screen, request, target, &verdict);
		int left = offer_review(request, target, &verdict);

		may_ask = left == 0;
		/* The person has taken their time, and the writer may have used it. */
		status = left < 0 ? left : target_look(request, target);
		if (status < 0)
			return status;
	}
}

int request_clear(struct guard_request *request)
{
	int status = 1;

	for (size_t i = 0; status == 1 && i < request->targets.len; i++)
		status = clear_target(request, &request->targets.at[i]);
	return status;
}

/* Whether git works on a tree that overlaps the target. Gives where, and its subcommand's words. */
static bool find_git_place(struct git_place *place, struct strings *args,
			   const struct guard_request *request, const struct guard_target *target)
{
	const struct strings *words = &request->launch.argv;
	const struct git_command *git = request->git;
	const char *root = target->registration.root;

	if (!git || !git->top || words->len < 2)
		return false;
	*place = (struct git_place){ git->git_dir, git->top, git->cwd, { git->program, git } };
	*args = (struct strings){ words->at + 2, words->len - 2, words->len - 2 };
	return path_within(git->top, root) || path_within(root, git->top);
}

static int review_incoming(struct guard_request *request, struct guard_target *target)
{
	struct git_move move = { .moves = request_git_rule(request)->moves,
				 .by_person = !request->agent,
				 .warm = target->warm };

	if (!move.moves || !target_enforces(target) ||
	    !find_git_place(&move.place, &move.args, request, target))
		return 0;
	int status = incoming_review(&target->incoming, target->workspace, &move, request->err);

	if (status == 0 && target->incoming.notice)
		complain("%s", target->incoming.notice);
	if (status == 0 || request->agent)
		return status;
	/* Git is also what mends a damaged repository. */
	return error_say(request->err, -status, "%s. To go on without this review, run %s itself",
			 arena_strdup(request->arena, request->err->text), request->program);
}

/* One answer covers all that arrives. Returns 1 for a yes. */
static int ask_incoming(struct guard_request *request, struct guard_target *target)
{
	struct incoming *incoming = &target->incoming;
	struct changes all = incoming_all(incoming);
	const char *title = incoming->pulls && request->relay ? "git pull" : request->title;
	const char *question =
		incoming->changes.len
			? arena_printf(request->arena, "Approve what %s brings in, and go on?",
				       title)
			: arena_printf(request->arena,
				       "Approve what %s brings in? Otherwise it arrives gated.",
				       title);
	int status = request->prompts->confirm(request->prompts->context, target->workspace, &all,
					       question);

	incoming->agreed = status == 1;
	return status;
}

static int clear_incoming(struct guard_request *request, struct guard_target *target)
{
	const struct incoming *incoming = &target->incoming;
	int status = review_incoming(request, target);

	if (status < 0)
		return status;
	/* Unless it is asked now, a pull's gated changes would each stop another command later. */
	bool gates = incoming->pulls &&
		     group_where(&incoming->others, change_is_blocking, request->arena).len;
	const char *editor = incoming->changes.len ? editor_find(request, target) : NULL;

	if (editor) {
		struct changes all = incoming_all(&target->incoming);

		status = editor_confirm(editor, request, target, &all);
		target->incoming.agreed = status == 1;
	} else if ((incoming->changes.len || gates) && request_may_ask(request)) {
		status = ask_incoming(request, target);
	}
	if (status != 0)
		return status;
	if (incoming->changes.len)
		explain_incoming(request, target, stderr);
	if (editor)
		editor_say_stopped(request);
	return !incoming->changes.len;
}

static void tell_pushed(struct guard_request *request, struct guard_target *target)
{
	struct screen screen = screen_for(stderr);
	struct changes carried = { 0 };
	struct git_place place;
	struct strings args;
	struct error err;

	if (!request_git_rule(request)->pushes || !find_git_place(&place, &args, request, target))
		return;
	if (committed_in_push(&carried, target->workspace, &place, &args, request->arena, &err) < 0)
		complain("%s", err.text);
	if (!carried.len)
		return;
	screen_say(&screen,
		   "hostgate: this push carries %zu flagged change%s that nobody has reviewed.",
		   carried.len, plural(carried.len));
	show_list(&screen, &carried, MAX_PUSHED_LISTED);
}

int request_clear_git(struct guard_request *request)
{
	vec_each (target, &request->targets) {
		int status = clear_incoming(request, target);

		if (status <= 0)
			return status;
		tell_pushed(request, target);
	}
	return 1;
}

/* Returns whether the target would refuse, or a negative errno. */
static int check_target(struct changes *found, struct guard_request *request,
			struct guard_target *target, FILE *out)
{
	struct command_verdict verdict = { BLOCKER_PENDING, .refused = true };
	int status = judge_target(&verdict, request, target);

	if (status < 0)
		return status;
	if (verdict.blocker != BLOCKER_NONE) {
		vec_each (change, &verdict.changes)
			vec_push(request->arena, found, *change);
		if (out)
			target_explain(request, target, &verdict, out);
		return verdict.refused;
	}
	status = review_incoming(request, target);
	if (status < 0 || !target->incoming.changes.len)
		return status;
	vec_each (change, &target->incoming.changes)
		vec_push(request->arena, found, *change);
	if (out)
		explain_incoming(request, target, out);
	return 1;
}

int guard_check(struct changes *found, struct guard_request *request, FILE *out)
{
	bool refused = false;

	/* A tool that is not installed here is still judged by its name. */
	if (request_find_program(request) < 0)
		request->program = path_join(request->arena, "/", request->argv.at[0]);
	request->supposing = true;
	int status = request_open(request);

	if (status == 0 && contain_is_required(request))
		return 0;
	for (size_t i = 0; status >= 0 && i < request->targets.len; i++) {
		status = check_target(found, request, &request->targets.at[i], out);
		refused |= status > 0;
	}
	return status < 0 ? status : refused;
}
