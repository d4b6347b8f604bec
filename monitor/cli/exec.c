/* exec.c: hostgate exec, which is also where a shim goes when there is something to decide. */
#include "base/path.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/group.h"
#include "cli/passage.h"
#include "guard/lineage.h"
#include "guard/relay.h"
#include "os/child.h"
#include "report/show.h"
#include "store/window.h"

#include <sys/wait.h>

enum {
	MAX_LISTED = 10
};

static const char *command_line(const struct passage *passage)
{
	scoped(buf_free) struct buf line = { 0 };

	vec_each (word, &passage->argv) {
		buf_adds(&line, line.len ? " " : "");
		text_shell(&line, *word);
	}
	return arena_strdup(&passage->cx->arena, line.data);
}

static int may_adopt(struct passage *passage, const struct stop *stop, const struct changes *found)
{
	if (stop->registration.profile != PROFILE_STRICT)
		return 1;
	if (!passage_may_ask(passage))
		return 0;
	return cli_confirm(
		passage->cx, found,
		arena_printf(&passage->cx->arena, "Approve what %s has written?", passage->title));
}

/* Approving one output can make more of them: a hooks folder's files, and what those call. */
static int adopt_outputs(struct passage *passage, struct stop *stop)
{
	struct context *cx = passage->cx;
	struct decision decision = { .what = "adopted",
				     .detail = command_line(passage),
				     .alone = true,
				     .arena = &cx->arena };
	struct command_reads everything = { 0 };
	struct reconcile how = { .progress = cli_progress };
	int status = 0;

	vec_push(&cx->arena, &everything.tags, "*");
	vec_push(&cx->arena, &everything.dirs, "");
	if (adopt_wants_trees(&stop->adoption, cx->policy))
		how.seal = &everything;
	for (int round = 0; status >= 0 && round <= SCAN_MAX_CALLS; round++) {
		struct changes found = { 0 };

		status = workspace_reconcile(stop->workspace, &how, &cx->err);
		if (status >= 0)
			adopt_find(&found, &stop->adoption, stop->workspace, &cx->arena);
		if (!found.len || (status = may_adopt(passage, stop, &found)) <= 0)
			break;
		status = decision_approve(stop->workspace, &found, &decision, &cx->err);
	}
	return status;
}

/* An installer that reports success must not seem to have done what is about to be undone. */
static int tell_unadopted(struct passage *passage, const struct stop *stop)
{
	struct changes pending = { 0 }, left = { 0 };
	struct screen screen = screen_for(stderr);
	struct context *cx = passage->cx;

	changes_pending(&pending, cx->ledger, stop->registration.id, &cx->arena);
	struct changes fresh = group_without(&pending, &stop->adoption.before, &cx->arena);

	vec_each (change, &fresh)
		if (change->action == ACTION_HOLD)
			vec_push(&cx->arena, &left, *change);
	lineage_excuse(&left, stop->workspace, &cx->arena);
	if (!left.len)
		return 0;
	screen_say(&screen,
		   "hostgate: after %s, %zu new change%s in %s will not run until reviewed.",
		   passage->title, left.len, plural(left.len), stop->registration.root);
	show_list(&screen, &left, MAX_LISTED);
	if (passage_may_ask(passage))
		return cli_review(cx, stop->workspace, &left);
	screen_hint(&screen, "To review", "review");
	return 0;
}

static int settle(struct passage *passage, struct stop *stop, const struct worktrees *worktrees)
{
	struct context *cx = passage->cx;
	int status = stop_look(passage, stop);

	/* The command has removed the workspace. */
	if (status == -ENOENT)
		return 0;
	if (status == 0)
		status = adopt_outputs(passage, stop);
	if (status >= 0 && stop->adoption.outputs.len)
		status = tell_unadopted(passage, stop);
	if (status >= 0 && passage->git && passage->git->common &&
	    path_within(passage->git->common, stop->registration.root))
		status = worktrees_update(worktrees, passage->git, stop->workspace, cx->policy,
					  &cx->arena, &cx->err);
	return status;
}

static int open_windows(struct passage *passage)
{
	int status = passage_admit(passage);

	vec_each (stop, &passage->stops)
		if (status >= 0 && stop->adoption.outputs.len)
			status = adopt_begin(&stop->adoption, stop->workspace, &passage->cx->err);
	return status;
}

/* Runs the command as a child, with its windows open, and sets *ended to its wait status. */
static int run_watched(int *ended, struct passage *passage, const struct strings *argv)
{
	const struct command *command = passage->invocation.command;
	const char *moves = passage->git && command ? command->moves : NULL;
	struct context *cx = passage->cx;
	struct worktrees worktrees = { 0 };
	bool opened = false;

	if (moves && streq(moves, "worktree"))
		worktrees_note(&worktrees, passage->git, &passage->launch.argv, &cx->arena);
	int status = open_windows(passage);

	if (status >= 0)
		status = child_run(ended, passage->program, argv, &cx->err);
	/* The command has run, so its own status stands whatever goes wrong from here on. */
	vec_each (stop, &passage->stops) {
		if (status < 0 || !(moves || stop->adoption.outputs.len))
			continue;
		opened = true;
		if (settle(passage, stop, &worktrees) < 0)
			complain("after %s: %s", passage->title, cx->err.text);
	}
	if (opened) {
		windows_close(cx->ledger);
		cli_sync(cx);
	}
	return status;
}

static bool needs_watching(const struct passage *passage)
{
	const struct command *command = passage->invocation.command;

	vec_each (stop, &passage->stops)
		if (stop->adoption.outputs.len || (passage->git && command && command->moves))
			return true;
	return false;
}

static int launch(struct passage *passage)
{
	struct strings argv = passage->argv;
	const char *relay = NULL;
	int ended = 0;
	int status = passage->git ? passage_git_argv(&argv, &relay, passage) : 0;

	if (status < 0)
		return status;
	if (!relay && !needs_watching(passage))
		return program_exec(passage->program, &argv);
	status = run_watched(&ended, passage, &argv);
	if (relay && relay_close(relay, &passage->cx->arena) && WIFEXITED(ended) && ended != 0)
		return EXIT_REFUSED;
	return status < 0 ? status : child_mirror(ended);
}

/* Returns 1 if the command may run. */
static int clear(struct passage *passage)
{
	int status = passage_open(passage, cli_flag(passage->cx, "adopt"));

	if (status >= 0 && passage->agent && cli_flag(passage->cx, "adopt"))
		complain("nothing will be adopted, since the environment shows an agent");
	if (status >= 0)
		status = passage_clear(passage);
	return status == 1 ? passage_clear_git(passage) : status;
}

static int run_judged(struct passage *passage, struct context *cx, int argc, char **argv)
{
	if (passage_start(passage, cx, argc, argv) < 0) {
		complain("%s", cx->err.text);
		return STATUS_NOT_FOUND;
	}
	int status = clear(passage);

	if (status == 1)
		return launch(passage);
	if (cli_flag(cx, "relay"))
		relay_refuse(cli_value(cx, "relay"), &cx->arena);
	return status < 0 ? status : EXIT_REFUSED;
}

static int run(struct context *cx, int argc, char **argv)
{
	scoped(passage_close) struct passage passage = { 0 };

	cx->dirs.state = cli_value(cx, "state");
	cx->dirs.config = cli_value(cx, "config");
	int status = (cli_flag(cx, "hook") ? passage_hook : run_judged)(&passage, cx, argc - 1,
									argv + 1);

	if (status >= 0)
		return status;
	complain("%s was not run: %s", passage.title, cx->err.text);
	return EXIT_REFUSED;
}

const struct subcommand exec_command = {
	.name = "exec",
	.usage = "[--adopt] -- CMD [ARG...]",
	.summary = "Run a command unless it depends on something unreviewed",
	.details =
		"Does what a shim does, for any command. A program that no pack knows needs a\n"
		"workspace with nothing held or gated. Exits 126 if it refuses, 127 if there is\n"
		"no such program, and otherwise with the command's own status.",
	.options =
		(const struct cli_option[]){
			{ "adopt", NULL, "Approve all the automation that the command writes", 0 },
			/* These are for hostgate-guard. */
			{ "state", "DIR", NULL, 0 },
			{ "config", "DIR", NULL, 0 },
			{ "relay", "DIR", NULL, 0 },
			{ "hook", NULL, NULL, 0 },
			{ 0 },
		},
	.least = 1,
	.most = ANY_NUMBER,
	.runs_another = true,
	.run = run,
};
