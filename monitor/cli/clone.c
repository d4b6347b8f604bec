#include "quarantine/clone.h"
#include "base/clock.h"
#include "cli/cli.h"
#include "guard/program.h"
#include "report/show.h"

#include <sys/stat.h>
#include <unistd.h>

struct cloning {
	struct context *cx;
	struct clone clone;
	bool shows_progress;
	int64_t next_progress; /* A clock_steady, or 0 before any has been shown. */
};

static void show_progress(void *context, size_t done, size_t total)
{
	struct cloning *cloning = context;
	int64_t now = clock_steady();

	if (!cloning->shows_progress)
		return;
	if (done == total && cloning->next_progress)
		fprintf(stderr, "Writing files: 100%% (%zu/%zu), done.\n", done, total);
	if (done == total || now < cloning->next_progress)
		return;
	cloning->next_progress = now + 100 * MILLISECOND;
	fprintf(stderr, "Writing files: %3zu%% (%zu/%zu)\r", 100 * done / total, done, total);
}

static void print_leftovers(const struct screen *screen, const struct clone *clone)
{
	vec_each (path, &clone->unstored)
		screen_say(screen, "%s would be held but is too big to store, so only git has it.",
			   *path);
	if (clone->unfetched_submodules)
		screen_say(screen, "Not fetched: %zu submodule%s.", clone->unfetched_submodules,
			   plural(clone->unfetched_submodules));
	if (clone->lfs_files)
		screen_say(screen,
			   "Left as Git LFS pointers: %zu file%s. After review, run: git lfs pull",
			   clone->lfs_files, plural(clone->lfs_files));
	if (clone->filtered_files)
		screen_say(screen, "Written as stored, without running a filter: %zu file%s.",
			   clone->filtered_files, plural(clone->filtered_files));
}

static void print_text(struct context *cx, const struct clone *clone, struct workspace *workspace,
		       const struct changes *pending)
{
	struct screen screen = screen_for(stdout);

	if (!cli_flag(cx, "quiet")) {
		show_overview(&screen, pending, OVERVIEW_BRIEF);
		show_marked(&screen, workspace, pending, OVERVIEW_BRIEF);
	}
	screen_say(&screen, "Cloned into %s, %s.", clone->root,
		   pending->len ? "with nothing in it approved" : "and found no automation");
	print_leftovers(&screen, clone);
	if (pending->len)
		screen_hint_in(&screen,
			       arena_printf(&cx->arena, "Pending: %s. To decide",
					    changes_tally(pending, &cx->arena)),
			       "review", clone->root);
	if (!cx->daemon && !cli_flag(cx, "quiet"))
		screen_hint(&screen, "To start the watcher", "watch");
}

static int report(void *context, struct workspace *workspace)
{
	const struct cloning *cloning = context;
	const struct registration *registration = workspace_registration(workspace);
	struct context *cx = cloning->cx;
	struct changes pending = { 0 };

	cx->root = cloning->clone.root;
	cli_sync(cx);
	changes_pending(&pending, workspace_ledger(workspace), registration->id, &cx->arena);
	int status = ledger_check(workspace_ledger(workspace), &cx->err);

	if (status == 0 && cli_flag(cx, "json")) {
		struct screen screen = screen_for(stderr);
		struct json json = json_begin(stdout);

		settings_json(&json, registration);
		json_changes(&json, "changes", &pending);
		json_end(&json);
		print_leftovers(&screen, &cloning->clone);
	} else if (status == 0) {
		print_text(cx, &cloning->clone, workspace, &pending);
	}
	return status;
}

static void pass_option(struct context *cx, struct strings *words, const char *name)
{
	const char *value = cli_value(cx, name);

	if (value)
		vec_push(&cx->arena, words,
			 arena_printf(&cx->arena, "--%s%s%s", name, *value ? "=" : "", value));
}

static int prepare(struct context *cx, struct clone *clone, const char *dir)
{
	const char *name = "git";
	int status = cli_policy(cx);

	pass_option(cx, &clone->options_for_all, "quiet");
	pass_option(cx, &clone->options_for_all, "progress");
	pass_option(cx, &clone->options_for_top, "branch");
	pass_option(cx, &clone->options_for_top, "depth");
	pass_option(cx, &clone->options_for_top, "single-branch");
	clone->submodules = cli_flag(cx, "recurse-submodules") || cli_flag(cx, "recursive");
	clone->shallow_submodules = cli_flag(cx, "shallow-submodules");
	clone->umask = umask(0);
	umask(clone->umask);
	if (status == 0)
		status = cli_resolve(cx, dir, &clone->root);
	if (status == 0)
		status = place_check(cx, clone->root);
	if (status == 0)
		status = program_find(&clone->git, &(struct strings){ &name, 1, 1 }, NULL,
				      &cx->arena, &cx->err);
	return status;
}

static int run(struct context *cx, int argc, char **argv)
{
	struct cloning cloning = {
		cx,
		{ .url = argv[1], .root_fd = -1, .arena = &cx->arena, .err = &cx->err },
		.shows_progress = isatty(STDERR_FILENO) && !cli_flag(cx, "quiet")
	};
	const char *dir = argc > 2 ? argv[2] : clone_folder_name(argv[1], &cx->arena);
	const char *named = cli_value(cx, "profile");
	int profile = named ? profile_parse(named) : PROFILE_DEFAULT;

	if (profile < 0 || profile == PROFILE_OBSERVE)
		return cli_misuse(cx, "a clone's profile is default, strict or contain, not '%s'",
				  named);
	if (!dir || !*dir)
		return cli_misuse(cx, "name a folder to clone into");
	if (cli_flag(cx, "progress"))
		cloning.shows_progress = true;
	int status = prepare(cx, &cloning.clone, dir);

	if (status < 0)
		return status;
	status = clone_workspace(&(struct clone_request){
		&cloning.clone, cx->dirs.state, cx->policy, profile, .hashing = cli_progress,
		.writing = show_progress, .finished = report, .context = &cloning });
	clone_free(&cloning.clone);
	return status;
}

const struct subcommand clone_command = {
	.name = "clone",
	.usage = "[OPTION...] [--profile PROFILE] URL [DIR]",
	.summary = "Clone a repository with nothing in it approved",
	.details =
		"Your git fetches it, and hostgate writes the files. What would run unasked goes\n"
		"straight to quarantine, and git status shows those files as changed until you\n"
		"approve them. A clone that fails leaves nothing behind.",
	.options =
		(const struct cli_option[]){
			{ "branch", "NAME", "Check out this branch or tag", 'b' },
			{ .name = "depth",
			  .value = "NUMBER",
			  .help = "Fetch only so many commits" },
			{ .name = "single-branch", .help = "Fetch no other branch" },
			{ .name = "recurse-submodules",
			  .help = "Clone the submodules in the same way" },
			{ .name = "recursive" },
			{ .name = "shallow-submodules",
			  .help = "Fetch one commit of each submodule" },
			{ .name = "profile",
			  .value = "PROFILE",
			  .help = "default, strict or contain" },
			{ .name = "progress", .help = "Show progress even without a terminal" },
			{ "quiet", NULL, "Show no progress, and only count what is pending", 'q' },
			JSON_OPTION,
			{ 0 },
		},
	.least = 1,
	.most = 2,
	.run = run,
};
