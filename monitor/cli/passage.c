#include "cli/passage.h"

#include "base/io.h"
#include "base/path.h"
#include "guard/committed.h"
#include "guard/confine.h"
#include "guard/judge.h"
#include "guard/lineage.h"
#include "guard/program.h"
#include "guard/stub.h"
#include "guard/trampolines.h"
#include "ipc/message.h"
#include "store/window.h"

#include <unistd.h>

enum {
	/* Looking for ourselves is as right as waiting for a daemon that is busy. */
	DAEMON_WAIT_MS = 500
};

int passage_start(struct passage *passage, struct context *cx, int argc, char **argv)
{
	struct dirs unused;

	passage->cx = cx;
	passage->program = argv[0];
	vec_push(&cx->arena, &passage->argv, path_base(argv[0]));
	for (int i = 1; i < argc; i++)
		vec_push(&cx->arena, &passage->argv, argv[i]);
	if (strchr(argv[0], '/') && !stub_read(&unused, argv[0], &cx->arena))
		return 0;
	return program_find(&passage->program, &passage->argv, NULL, &cx->arena, &cx->err);
}

int passage_roots(struct passage *passage)
{
	struct context *cx = passage->cx;
	struct registrations all = { 0 };
	int status = dirs_find(&cx->dirs, &cx->arena, &cx->err);

	if (status < 0 || is_sandboxed(cx->dirs.state))
		return status;
	if (roots_read(&passage->roots, cx->dirs.state, &cx->arena, &cx->err) == 0)
		return passage->roots.len > 0;
	status = cli_ledger(cx, false);
	if (status < 0)
		return status == -ENOENT ? 0 : status;
	registry_list(&all, cx->ledger, &cx->arena);
	vec_each (registration, &all)
		if (registration->active)
			vec_push(&cx->arena, &passage->roots, registration->root);
	status = ledger_check(cx->ledger, &cx->err);
	return status < 0 ? status : passage->roots.len > 0;
}

/* Has the daemon, if there is one, catch up. Returns whether it covers the whole workspace. */
static bool is_watched(struct context *cx, const char *root)
{
	struct strings answer = { 0 };
	int status = ipc_sync(&answer, cx->dirs.state, root, DAEMON_WAIT_MS, &cx->arena);

	return status == 0 && streq(answer.at[0], "watching");
}

static void stop_close(struct stop *stop)
{
	incoming_free(&stop->incoming);
	stop->incoming = (struct incoming){ 0 };
	if (stop->workspace)
		workspace_close(stop->workspace);
	stop->workspace = NULL;
}

int stop_look(struct passage *passage, struct stop *stop)
{
	struct context *cx = passage->cx;
	bool watching = is_watched(cx, stop->registration.root);

	stop_close(stop);
	int status = workspace_open(&stop->workspace, cx->ledger, cx->policy, &stop->registration,
				    &cx->err);

	if (status < 0)
		return status;
	if (watching)
		workspace_recall(stop->workspace, workspace_scan(stop->workspace));
	else
		scan_walk(workspace_scan(stop->workspace), "");
	return 0;
}

static int lost_ledger(struct context *cx, const char *how)
{
	return error_say(&cx->err, EIO,
			 "%s/ledger.db %s. Put it back from a backup, or delete %s/" REGISTRY_ROOTS
			 " and run hostgate init again",
			 cx->dirs.state, how, cx->dirs.state);
}

static int add_stop(struct passage *passage, const struct registration *registration)
{
	struct arena *arena = &passage->cx->arena;
	struct stop stop = { .registration = *registration };

	if (!registration->active || !launch_reads(&stop.reads, &passage->launch,
						   &passage->invocation, registration->root, arena))
		return 0;
	int status = stop_look(passage, &stop);

	if (status == 0)
		vec_push(arena, &passage->stops, stop);
	/* An argument may name a workspace that has gone, to make it again. */
	return status == -ENOENT ? 0 : status;
}

int passage_enter(struct passage *passage)
{
	struct context *cx = passage->cx;
	struct registrations all = { 0 };
	int status = cli_policy(cx);

	if (status < 0)
		return status;
	passage->agent = cli_agent_at_work(cx);
	status = cli_ledger(cx, false);
	if (status < 0)
		return status == -ENOENT ? lost_ledger(cx, "is missing") : status;
	registry_list(&all, cx->ledger, &cx->arena);
	status = ledger_check(cx->ledger, &cx->err);
	if (status == 0 && !all.len)
		return lost_ledger(cx, "has lost its workspaces");
	for (size_t i = 0; status == 0 && i < all.len; i++)
		status = add_stop(passage, &all.at[i]);
	return status;
}

static void describe(struct passage *passage)
{
	struct arena *arena = &passage->cx->arena;

	if (!git_command_applies(passage->program)) {
		launch_describe(&passage->launch, passage->program, &passage->argv,
				io_current_folder(arena), &passage->roots, arena);
		return;
	}
	pins_remove(&passage->cx->dirs, arena);
	passage->git = arena_new(arena, struct git_command);
	git_command_parse(passage->git, passage->program, &passage->argv, arena);
	launch_describe_git(&passage->launch, passage->git, &passage->roots, arena);
}

static void understand(struct passage *passage)
{
	struct strings *words = &passage->launch.argv;
	struct context *cx = passage->cx;

	for (int depth = 0;; depth++) {
		invocation_parse(&passage->invocation, cx->policy, words, &cx->arena);
		if (!passage->git || passage->invocation.command || depth == GIT_MAX_ALIASES ||
		    !git_command_expand(words, passage->git, &cx->arena))
			break;
	}
	const struct tool *tool = passage->invocation.tool;

	if (tool && tool->commands.len && words->len > 1 && !strchr("-./", words->at[1][0]))
		passage->title = arena_printf(&cx->arena, "%s %s", words->at[0], words->at[1]);
}

int passage_open(struct passage *passage, bool everything)
{
	struct outputs outputs = { 0 };
	int status = passage_roots(passage);

	passage->title = passage->argv.at[0];
	if (status <= 0)
		return status;
	describe(passage);
	if (!launch_touches(&passage->launch, &passage->roots))
		return 0;
	status = cli_policy(passage->cx);
	if (status < 0)
		return error_wrap(&passage->cx->err, status, "correct or remove this rule pack");
	understand(passage);
	status = passage_enter(passage);
	vec_each (output, &passage->invocation.writes)
		vec_push(&passage->cx->arena, &outputs, *output);
	if (everything)
		vec_push(&passage->cx->arena, &outputs, (struct output){ 0 });
	vec_each (stop, &passage->stops)
		if (!passage->agent)
			stop->adoption = (struct adoption){ .outputs = outputs,
							    .argv = &passage->launch.argv };
	return status;
}

void passage_close(struct passage *passage)
{
	vec_each (stop, &passage->stops)
		stop_close(stop);
}

/* Its own tool will not load a file with conflict markers, and git is needed to resolve it. */
static bool is_conflict(const struct change *change, struct scan *scan)
{
	const struct scanned_file *subject = scan_file(scan, change->path);
	const struct format *format = subject && subject->rule ? subject->rule->format : NULL;
	struct image image;

	return !change_is_held(change) && format && format->strict && subject->broken &&
	       scan_image(scan, change->path, &image) == 0 && format_has_conflict(image.bytes);
}

static bool is_expected(const struct change *change, const struct windows *windows)
{
	vec_each (window, windows)
		if (window->lasting &&
		    window_covers(window, change->rule, change->path, change->key))
			return true;
	return false;
}

/* Moving the tree is the way out of anyone's conflict, and its hooks are judged as they run. */
static void excuse_conflicts(struct changes *changes, struct stop *stop, bool moves,
			     struct arena *arena)
{
	struct windows windows = { 0 };
	size_t kept = 0;

	if (changes->len)
		windows_list(&windows, workspace_ledger(stop->workspace), stop->registration.id,
			     arena);
	vec_each (change, changes)
		if (!(moves || is_expected(change, &windows)) ||
		    !is_conflict(change, workspace_scan(stop->workspace)))
			changes->at[kept++] = *change;
	changes->len = kept;
}

int stop_judge(struct hindrance *out, struct passage *passage, struct stop *stop)
{
	struct reconcile how = { .seal = &stop->reads, .progress = cli_progress };
	const struct command *command = passage->invocation.command;
	struct context *cx = passage->cx;
	struct obstacles found = { 0 };
	int status = workspace_judge(&found, stop->workspace, &stop->reads,
				     passage->invocation.looks, &how, &cx->arena, &cx->err);

	if (status < 0)
		return status;
	if (found.unsealed && !found.changes.len)
		return error_say(
			&cx->err, EAGAIN,
			"an installed tree in %s could not be hashed. See: hostgate status",
			stop->registration.root);
	*out = (struct hindrance){ .changes = found.changes };
	if (found.contested) {
		out->kind = HINDRANCE_CONTESTED;
		return 0;
	}
	if (stop->adoption.outputs.len)
		adopt_screen(&out->changes, &stop->adoption, stop->workspace, &cx->arena);
	lineage_excuse(&out->changes, stop->workspace, &cx->arena);
	if (passage->git)
		excuse_conflicts(&out->changes, stop, command && command->moves, &cx->arena);
	if (!out->changes.len && passage->git && command && command->records) {
		out->kind = HINDRANCE_RECORDED;
		status = records_held(&out->changes, stop->workspace, passage->git,
				      &passage->launch.argv, &cx->arena, &cx->err);
		if (status < 0)
			return status;
	}
	return ledger_check(cx->ledger, &cx->err);
}
