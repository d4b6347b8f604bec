#include "cli/upstream.h"
#include "git/discover.h"
#include "guard/committed.h"
#include "guard/shims.h"
#include "integrate/agents.h"
#include "integrate/setup.h"
#include "ipc/message.h"
#include "report/show.h"

enum {
	MAX_GONE_LISTED = 5
};

/* Another workspace of the same project. */
struct relative {
	struct registration registration;
	struct changes blocking;
};

struct status {
	struct context *cx;
	const struct registration *workspace;
	struct changes changes;
	struct holes holes;
	struct agent_hooks hooks;
	struct strings gone; /* The roots of other workspaces. */
	struct {
		VEC(struct relative);
	} relatives;
	enum enforcing enforcing;
	bool repository_blocks; /* Something is pending in this worktree's bare repository. */
};

static void add_hole(struct status *status, struct hole hole)
{
	vec_push(&status->cx->arena, &status->holes, hole);
}

static bool daemon_is_outdated(struct context *cx)
{
	const char *question = "formats";
	struct strings answer = { 0 };
	struct error ignored; /* A silent daemon is a hole of its own. */
	int status = ipc_ask(&answer, cx->dirs.state, &(struct strings){ &question, 1, 1 },
			     IPC_BRIEF_WAIT_MS, &cx->arena, &ignored);

	return status == 0 && strtol(answer.at[0], NULL, 10) < LEDGER_FORMAT;
}

static void find_watcher_holes(struct status *status)
{
	const struct context *cx = status->cx;

	if (!cx->daemon && cx->sandboxed)
		add_hole(status,
			 (struct hole){ .kind = "sandbox",
					.says = "The watcher cannot be reached from this sandbox, "
						"so this is what hostgate last recorded." });
	else if (!cx->daemon)
		add_hole(status,
			 (struct hole){ "daemon",
					"The watcher is not running, so nothing new is held.",
					"watch", .brief = "the watcher is not running" });
	else if (!cx->watching && !cx->holes.len)
		add_hole(status, (struct hole){ .kind = "coverage",
						.says = "The watcher has not caught up with this "
							"workspace yet." });
	if (cx->daemon && daemon_is_outdated(status->cx))
		add_hole(status,
			 (struct hole){ .kind = "outdated",
					.says = "The watcher is from an older hostgate. Restart "
						"it, as with: systemctl --user restart hostgate",
					.brief = "the watcher needs a restart",
					.other = "systemctl --user restart hostgate" });
	vec_each (says, &cx->holes)
		add_hole(status, (struct hole){ .kind = "coverage", .says = *says });
}

const char *status_of_enforcer(bool on)
{
	if (on)
		return "The enforcer is on, so programs that pass no shim are guarded too.";
	return "The enforcer is off, so an IDE, cron or /usr/bin/make can run a gated change. "
	       "See hostgate-enforcer(8).";
}

/* It is optional, so its absence is a hole only where one is expected. */
static void find_enforcer_hole(struct status *status)
{
	struct context *cx = status->cx;
	const char *why;

	if (cx->daemon)
		status->enforcing =
			ipc_enforcing(&why, cx->dirs.state, status->workspace->root, &cx->arena);
	if (status->enforcing == ENFORCING_BROKEN)
		add_hole(status, (struct hole){ .kind = "enforcer",
						.says = why,
						.brief = "the enforcer is not enforcing" });
}

static void find_repository_holes(struct status *status)
{
	struct context *cx = status->cx;
	struct arena *arena = &cx->arena;
	const char *common = follow_common_folder(status->workspace->root, arena);
	struct uncovered_list left = { 0 };
	struct registration owner;
	struct error err;

	if (!common)
		return;
	if (!registry_around(&owner, cx->ledger, common, arena) || !owner.active) {
		const char *top = git_work_tree_around(common, arena);

		add_hole(status,
			 (struct hole){ .kind = "repository",
					.says = arena_printf(arena,
							     "Git takes its hooks and config from "
							     "%s, which is not covered.",
							     common),
					.command =
						arena_printf(arena, "init %s",
							     cli_quote(cx, top ? top : common)) });
		return;
	}
	if (follow_worktrees(&left, cx->ledger, common, arena, &err) < 0)
		add_hole(status,
			 (struct hole){ .kind = "worktree",
					.says = arena_printf(
						arena, "Its worktrees may not be covered: %s.",
						err.text) });
	vec_each (worktree, &left) {
		const char *removal = arena_printf(arena, "git worktree remove %s",
						   cli_quote(cx, worktree->root));
		const char *says = arena_printf(
			arena, "The worktree %s is not covered, because %s. To take it away: %s",
			worktree->root, worktree->why, removal);

		add_hole(status, (struct hole){ "worktree", says, .other = removal });
	}
}

/* What can be mended is, but whatever has run unguarded meanwhile is still news. */
static void find_shim_holes(struct status *status)
{
	struct context *cx = status->cx;
	struct arena *arena = &cx->arena;
	bool broken = shims_are_broken(&cx->dirs);
	const char *former = setup_missing_program(&cx->dirs, arena);
	struct dirs dirs = cx->dirs;
	struct error err;

	if (shims_sample(&dirs, &cx->dirs, arena) && shims_are_stale(&dirs, cx->policy) &&
	    shims_refresh(&dirs, cx->policy, &err) < 0)
		add_hole(status,
			 (struct hole){
				 "shims",
				 arena_printf(arena, "The shims are out of date: %s.", err.text),
				 "shims", .brief = "the shims are out of date" });
	else if (broken)
		add_hole(status, (struct hole){ "shims",
						"The shims led to a hostgate that has been moved, "
						"so until now they guarded nothing.",
						"setup", .brief = "the shims were broken" });
	if (former)
		add_hole(status, (struct hole){ "setup",
						arena_printf(arena,
							     "Your shells, editors and agents "
							     "still look for hostgate in %s.",
							     former),
						"setup", .brief = "hostgate has been moved" });
	if (!shims_are_first(&cx->dirs))
		add_hole(status,
			 (struct hole){ .kind = "shims",
					.says = "The shims are not first on PATH, so commands from "
						"this shell are not guarded.",
					.command = "setup" });
}

static void find_holes(struct status *status)
{
	struct arena *arena = &status->cx->arena;
	const char *until = settings_pause(status->workspace, arena);

	find_watcher_holes(status);
	/* These mend what they can, and are about the person's shell. */
	if (!status->cx->sandboxed) {
		find_enforcer_hole(status);
		find_repository_holes(status);
		find_shim_holes(status);
	}
	if (until)
		add_hole(status, (struct hole){ "paused",
						arena_printf(arena, "Holding is paused %s.", until),
						"resume", "paused", .local = true });
	if (status->workspace->profile == PROFILE_OBSERVE)
		add_hole(status,
			 (struct hole){ .kind = "observe",
					.says = "The observe profile holds and refuses nothing.",
					.command = "init --profile default",
					.local = true });
	vec_each (change, &status->changes) {
		struct short_id id = change_short_id(&change->id);

		if (!change_is_contested(change))
			continue;
		add_hole(status,
			 (struct hole){
				 .kind = "contested",
				 .says = arena_printf(arena,
						      "Something keeps rewriting %s, so it may "
						      "run. Stop that writer first.",
						      change->path),
				 .command = arena_printf(arena, "diff %s", id.text) });
	}
}

int status_holes(struct context *cx, struct holes *out)
{
	struct status status = { .cx = cx, .workspace = workspace_registration(cx->workspace) };
	int result = choose_pending(cx, cx->workspace, &status.changes);

	if (result < 0)
		return result;
	find_holes(&status);
	*out = status.holes;
	return 0;
}

static struct changes blocking_in(struct context *cx, const struct registration *registration)
{
	struct changes pending = { 0 };

	changes_pending(&pending, cx->ledger, registration->id, &cx->arena);
	return group_where(&pending, change_is_blocking, &cx->arena);
}

/* Nobody misses a path that was left by a move, or a worktree that has taken nothing along. */
static void find_gone(struct context *cx, struct strings *out)
{
	struct registrations all = { 0 };

	registry_list(&all, cx->ledger, &cx->arena);
	vec_each (registration, &all) {
		if (!registration->active || registration->kind == WORKSPACE_VACANT ||
		    !place_has_gone(registration->root))
			continue;
		struct changes blocking = blocking_in(cx, registration);

		if (registration->kind != WORKSPACE_WORKTREE ||
		    group_where(&blocking, change_is_held, &cx->arena).len)
			vec_push(&cx->arena, out, registration->root);
	}
}

/* Its hooks run for this worktree, so it is looked at as closely. */
static int refresh_repository(struct context *cx, const struct registration *repository)
{
	scoped(drop_workspace) struct workspace *workspace = NULL;

	if (cx->sandboxed)
		return 0;
	int status = workspace_open(&workspace, cx->ledger, cx->policy, repository, &cx->err);

	ipc_sync(&(struct strings){ 0 }, cx->dirs.state, repository->root, IPC_BRIEF_WAIT_MS,
		 &cx->arena);
	return status < 0 ? status : workspace_refresh(workspace, cli_progress, &cx->err);
}

static int find_relatives(struct status *status)
{
	struct context *cx = status->cx;
	struct registrations all = { 0 };

	registry_list(&all, cx->ledger, &cx->arena);
	vec_each (other, &all) {
		if (other->project != status->workspace->project ||
		    other->id == status->workspace->id)
			continue;
		if (!other->active || place_has_gone(other->root))
			continue;
		bool repository = other->kind == WORKSPACE_GIT_FOLDER;
		int result = repository ? refresh_repository(cx, other) : 0;

		if (result < 0)
			return result;
		struct relative relative = { *other, blocking_in(cx, other) };

		if (repository && relative.blocking.len)
			status->repository_blocks = true;
		vec_push(&cx->arena, &status->relatives, relative);
	}
	return 0;
}

static void print_relatives(const struct status *status, const struct screen *screen)
{
	struct context *cx = status->cx;

	vec_each (relative, &status->relatives) {
		const char *root = relative->registration.root;

		if (relative->blocking.len)
			screen_hint(screen,
				    arena_printf(&cx->arena, "In %s: %s. To list them", root,
						 changes_tally(&relative->blocking, &cx->arena)),
				    "status %s", cli_quote(cx, root));
	}
}

static void print_gone(struct context *cx, const struct screen *screen, const struct strings *gone)
{
	vec_each (root, gone) {
		struct registration registration;

		screen_say(screen, "The workspace %s has gone.", *root);
		if (registry_around(&registration, cx->ledger, *root, &cx->arena)) {
			struct changes blocking = blocking_in(cx, &registration);
			struct changes held = group_where(&blocking, change_is_held, &cx->arena);

			show_list(screen, &held, MAX_GONE_LISTED);
			if (held.len)
				screen_hint(screen, "To get one back, as for the first", "show %s",
					    change_short_id(&held.at[0].id).text);
		}
		screen_hint(screen, "If it was moved, run in its new place", "init --from %s",
			    cli_quote(cx, *root));
		screen_hint(screen, "Otherwise", "forget %s", cli_quote(cx, *root));
	}
}

static const char *explain(const struct status *status, const struct change *change)
{
	return change_is_held(change)
		       ? committed_explain(status->cx->workspace, change, &status->cx->arena)
		       : NULL;
}

static void print_changes(const struct status *status, const struct screen *screen)
{
	const struct changes *changes = &status->changes;
	const char *explained = "";

	screen_say(screen, "%s: %s", status->workspace->root,
		   changes->len ? changes_tally(changes, &status->cx->arena)
				: "nothing is pending");
	vec_each (change, changes) {
		const char *git = streq(change->path, explained) ? NULL : explain(status, change);

		show_line(screen, change);
		if (git) {
			screen_say(screen, "      %s", git);
			explained = change->path;
		}
	}
	if (!changes->len)
		return;
	const struct change *rival = choose_rival(status->cx->workspace, changes);
	struct short_id id = change_short_id(&changes->at[0].id);

	show_marked(screen, status->cx->workspace, changes, OVERVIEW_BRIEF);
	if (rival)
		screen_say(screen, "%s has versions that conflict. To approve one is to choose it.",
			   rival->path);

	if (changes->len == 1)
		screen_hint(screen, "To see what changed", "diff %s", id.text);
	else
		screen_hint_in(screen, "To see what changed", "diff", status->workspace->root);
	screen_hint_in(screen, "To decide", "review", status->workspace->root);
}

static void print_hooks(const struct status *status, const struct screen *screen)
{
	struct arena *arena = &status->cx->arena;

	vec_each (hook, &status->hooks) {
		const char *start = arena_printf(arena, "%s's hook", hook->title);

		if (hook->state == HOOK_LIVE)
			screen_say(screen, "%s is live, and was last called at %s.", start,
				   local_time(hook->called, arena));
		else if (hook->state == HOOK_UNUSED)
			screen_say(screen, "%s is set up, and has not been called yet.", start);
		else if (hook->state != HOOK_MISSING)
			screen_say(screen, "%s is %s. %s", start, hook_state_name(hook->state),
				   hook->obstacle ? hook->obstacle : "");
		else
			screen_hint(
				screen,
				arena_printf(
					arena,
					"%s is missing, so its model is not told what is held. Run",
					start),
				"setup");
	}
}

static void json_hooks(const struct status *status, struct json *json)
{
	json_open(json, "agents", '[');
	vec_each (hook, &status->hooks) {
		json_open(json, NULL, '{');
		json_string(json, "name", hook->name);
		json_string(json, "hook", hook_state_name(hook->state));
		if (hook->called)
			json_time(json, "called", hook->called);
		else
			json_string(json, "called", NULL);
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* An agent has no use for them, and a prompt no time. */
static int find_hooks(struct status *status)
{
	struct context *cx = status->cx;

	if (cli_flag(cx, "short") || cx->sandboxed || cli_withholds(cx, "setup"))
		return 0;
	return agent_hooks_find(&status->hooks, &cx->dirs, status->workspace->root, &cx->arena,
				&cx->err);
}

static void print_hole(const struct status *status, const struct screen *screen,
		       const struct hole *hole)
{
	struct arena *arena = &status->cx->arena;

	if (hole->other) {
		size_t len = strlen(hole->says) - strlen(": ") - strlen(hole->other);

		screen_suggest(screen, arena_copy(arena, hole->says, len), hole->other);
	} else if (hole->command && !cli_withholds(status->cx, hole->command)) {
		screen_hint_at(screen, arena_printf(arena, "%s Run", hole->says),
			       hole->local ? status->workspace->root : NULL, "%s", hole->command);
	} else {
		screen_say(screen, "%s", hole->says);
	}
}

static void print_text(const struct status *status)
{
	struct screen screen = screen_for(stdout);

	print_changes(status, &screen);
	print_relatives(status, &screen);
	if (status->changes.len)
		putchar('\n');
	if (!status->holes.len)
		screen_say(&screen, "Watched and guarded, with the %s profile.",
			   profile_name(status->workspace->profile));
	vec_each (folder, &status->workspace->ignored)
		screen_say(&screen, "Changes in the ignored folder %s are gated, and not held.",
			   *folder);
	vec_each (hole, &status->holes)
		print_hole(status, &screen, hole);
	print_hooks(status, &screen);
	if (status->cx->daemon && status->workspace->profile != PROFILE_OBSERVE)
		screen_say(&screen, "%s", status_of_enforcer(status->enforcing == ENFORCING_ON));
	upstream_print(status->cx, &screen);
	print_gone(status->cx, &screen, &status->gone);
}

/* One of several workspaces. A hole that they share is told of once. */
static void print_row(const struct status *status)
{
	struct context *cx = status->cx;
	struct screen screen = screen_for(stdout);
	const struct changes *changes = &status->changes;
	const char *root = status->workspace->root;

	screen_say(&screen, "%s: %s", root,
		   changes->len ? changes_tally(changes, &cx->arena) : "nothing is pending");
	show_list(&screen, changes, OVERVIEW_BRIEF);
	if (changes->len)
		screen_hint_in(&screen, "  To decide", "review", root);
	vec_each (hole, &status->holes) {
		bool shared = streq(hole->kind, "daemon") || streq(hole->kind, "outdated") ||
			      streq(hole->kind, "shims") || streq(hole->kind, "setup");

		if (shared)
			strings_add(&cx->arena, &cx->many->closing, hole->says);
		else
			screen_say(&screen, "  %s", hole->says);
	}
}

static void print_short(const struct status *status, const struct changes *blocking)
{
	struct arena *arena = &status->cx->arena;
	const char *line = changes_tally(blocking, arena);

	if (status->repository_blocks)
		line = arena_printf(arena, "%s%schanges wait in the repository", line,
				    *line ? "; " : "");
	vec_each (hole, &status->holes)
		if (hole->brief)
			line = arena_printf(arena, "%s%s%s", line, *line ? "; " : "", hole->brief);
	if (*line)
		printf("hostgate: %s. Run: hostgate %s\n", line,
		       blocking->len ? "review" : "status");
}

static void print_json(const struct status *status)
{
	scoped(callees_free) struct callees callees = callees_among(&status->changes);
	bool has_rivals = choose_rival(status->cx->workspace, &status->changes) != NULL;
	struct json json = many_json_begin(status->cx);
	size_t searched = 0;

	settings_json(&json, status->workspace);
	upstream_json(status->cx, &json);
	json_bool(&json, "daemon", status->cx->daemon);
	json_bool(&json, "watching", status->cx->watching);
	json_bool(&json, "enforcing", status->enforcing == ENFORCING_ON);
	json_open(&json, "holes", '[');
	vec_each (hole, &status->holes) {
		json_open(&json, NULL, '{');
		json_string(&json, "kind", hole->kind);
		json_string(&json, "says", hole->says);
		json_string(&json, "command",
			    hole->command
				    ? arena_printf(&status->cx->arena, "hostgate %s", hole->command)
				    : NULL);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_hooks(status, &json);
	json_open(&json, "related", '[');
	vec_each (relative, &status->relatives) {
		json_open(&json, NULL, '{');
		json_string(&json, "root", relative->registration.root);
		json_changes(&json, "changes", &relative->blocking);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_strings(&json, "gone", &status->gone);
	json_open(&json, "changes", '[');
	vec_each (change, &status->changes) {
		struct marks marks =
			marks_of(status->cx->workspace, change, &searched, &status->cx->arena);

		json_open(&json, NULL, '{');
		json_change(&json, change, &callees);
		json_marks(&json, &marks);
		json_string(&json, "git", explain(status, change));
		json_open(&json, "rivals", '[');
		for (size_t i = 0; has_rivals && i < status->changes.len; i++)
			if (changes_are_rivals(status->cx->workspace, change,
					       &status->changes.at[i]))
				json_id(&json, NULL, &status->changes.at[i].id);
		json_close(&json, ']');
		json_close(&json, '}');
	}
	json_close(&json, ']');
	many_json_end(status->cx, &json);
}

/* unjudged says why the workspace could not be judged, or is NULL. */
static int report(struct context *cx, const char *unjudged)
{
	struct status status = { .cx = cx, .workspace = workspace_registration(cx->workspace) };
	int result = choose_pending(cx, cx->workspace, &status.changes);

	if (result < 0)
		return result;
	struct changes blocking = group_where(&status.changes, change_is_blocking, &cx->arena);

	if (unjudged)
		add_hole(&status,
			 (struct hole){ .kind = "unjudged",
					.says = arena_printf(&cx->arena,
							     "The whole workspace is gated: %s.",
							     unjudged),
					.brief = "the whole workspace is gated" });
	find_holes(&status);
	find_gone(cx, &status.gone);
	result = find_relatives(&status);
	if (result == 0)
		result = find_hooks(&status);
	if (result < 0)
		return result;
	if (cli_flag(cx, "json")) {
		print_json(&status);
	} else if (cli_flag(cx, "short")) {
		print_short(&status, &blocking);
	} else if (cx->many) {
		print_row(&status);
	} else {
		print_text(&status);
	}
	result = ledger_check(cx->ledger, &cx->err);
	if (result < 0)
		return result;
	return blocking.len || unjudged || status.repository_blocks ? EXIT_PENDING : EXIT_FINE;
}

/* There is no workspace to report on, so the next best is where the workspaces are. */
static void list_workspaces(struct context *cx)
{
	struct screen screen = screen_for(stdout);
	struct registrations all = { 0 };
	struct strings present = { 0 }, gone = { 0 };

	if (cx->ledger)
		registry_list(&all, cx->ledger, &cx->arena);
	vec_each (registration, &all)
		if (registration->active && !place_has_gone(registration->root))
			vec_push(&cx->arena, &present, registration->root);
	if (cx->ledger)
		find_gone(cx, &gone);
	if (cli_flag(cx, "json")) {
		struct json json = json_begin(stdout);

		json_strings(&json, "workspaces", &present);
		json_strings(&json, "gone", &gone);
		json_end(&json);
		return;
	}
	if (present.len)
		screen_say(&screen, "Registered workspaces:");
	vec_each (root, &present)
		screen_say(&screen, "  %s", *root);
	if (present.len)
		screen_hint(&screen, "To see what is pending in them", "status --all");
	print_gone(cx, &screen, &gone);
}

static int open_workspace(struct context *cx, const char *dir)
{
	struct registration registration;
	int status = cli_registration(cx, dir, &registration);

	if (status == 0 && place_has_gone(registration.root))
		status = error_say(&cx->err, ESRCH, "the workspace %s has gone", registration.root);
	if (status == -ESRCH && !cli_flag(cx, "short") && !cx->many)
		list_workspaces(cx);
	return status < 0 ? status : cli_workspace(cx, registration.root);
}

static int status_one(struct context *cx, const char *dir)
{
	int status = open_workspace(cx, dir);

	if (status < 0)
		return status == -ESRCH && cli_flag(cx, "short") ? EXIT_ERROR : status;
	/* One file that cannot be dealt with must not hide what is known of the others. */
	int refreshed = cli_refresh_ledger(cx);
	/* These come of what is in the workspace, and have the guard refuse every command. */
	bool gated = refreshed == -ENOMEM || refreshed == -EINPROGRESS;
	bool failed = refreshed < 0 && !gated;

	if (failed)
		complain("%s", cx->err.text);
	status = report(cx, gated ? arena_strdup(&cx->arena, cx->err.text) : NULL);
	return failed && status >= 0 ? EXIT_ERROR : status;
}

static int run(struct context *cx, int argc, char **argv)
{
	struct strings roots = { 0 };
	int status = cli_exclusive(cx, (const char *[]){ "json", "short", NULL });

	cx->dirs.state = cli_value(cx, "state");
	if (status < 0)
		return status;
	if (!many_asked(cx, argc))
		return status_one(cx, argv[1]);
	if (cli_flag(cx, "short"))
		return cli_misuse(cx, "--short is for one workspace");
	status = many_workspaces(cx, argv + 1, &roots);
	return status < 0 ? status : many_run(cx, &roots, status_one);
}

const struct subcommand status_command = {
	.name = "status",
	.usage = "[--json|--short] [--all|--recursive] [DIR...]",
	.summary = "List pending changes, and say whether protection is whole",
	.details = "Exits 1 if anything is held or gated. A change is listed as:\n"
		   "  held      In quarantine; the approved version is in its place\n"
		   "  not held  Due for quarantine, but still in place, as when no watcher runs\n"
		   "  gated     In place; guarded commands that would run it are refused\n"
		   "  flagged   In place; only listed",
	.options =
		(const struct cli_option[]){
			ALL_OPTION,
			RECURSIVE_OPTION,
			JSON_OPTION,
			{ .name = "short", .help = "Print one line, or nothing when all is well" },
			{ "state", "DIR", NULL, 0 }, /* For hostgate-guard. */
			{ 0 },
		},
	.most = ANY_NUMBER,
	.run = run,
};
