/* run.c: from the options to a plan, through the sandbox, to the work's promotion. */
#include "cli/run.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "cli/commands.h"
#include "cli/place.h"
#include "git/discover.h"
#include "report/screen.h"
#include "sandbox/credential.h"
#include "sandbox/launch.h"
#include "sandbox/view.h"

static void add_folder(struct context *cx, struct plan *plan, struct run *run, const char *path,
		       const char *why)
{
	vec_push(&cx->arena, &plan->mounts,
		 (struct mount){ .kind = plan->direct ? MOUNT_WRITE : MOUNT_OVERLAY,
				 .path = path,
				 .why = why });
	if (!plan->direct)
		vec_push(&cx->arena, &run->folders, path);
}

/*
 * A linked worktree needs its repository's git folder too. The writer can point ".git" anywhere,
 * so it is believed only if the repository, which lies outside, points back.
 */
static int add_repository(struct context *cx, struct plan *plan, struct run *run)
{
	const char *dot_git = path_join(&cx->arena, plan->root, ".git");
	struct git_location found;
	bool points_back = git_linked_worktree(&found, plan->root, &cx->arena);
	const char *git_dir = found.git_dir, *common = found.common;
	struct registration owner;

	run->git_dir = git_dir ? git_dir : dot_git;
	if (!git_dir || path_within(git_dir, plan->root))
		return 0;
	if (!points_back || streq(git_dir, common) || !path_within(git_dir, common)) {
		complain("%s leads to %s, which does not have this folder as a worktree. It stays "
			 "outside the sandbox",
			 dot_git, git_dir);
		run->git_dir = "";
		return 0;
	}
	if (!registry_around(&owner, cx->ledger, common, &cx->arena) || !owner.active)
		return error_say(&cx->err, ESRCH,
				 "this worktree's commits go to %s, which is in no registered "
				 "workspace. First run in that repository: hostgate init",
				 common);
	add_folder(cx, plan, run, common, "git folder");
	return 0;
}

static int add_options(struct context *cx, struct plan *plan)
{
	vec_each (name, cli_values(cx, "env")) {
		if (!**name || strchr(*name, '='))
			return cli_misuse(cx, "--env takes the name of a variable, with no value");
		strings_add(&cx->arena, &plan->passed, *name);
	}
	vec_each (path, cli_values(cx, "read")) {
		struct mount mount = { .kind = MOUNT_READ, .why = "--read" };
		int status = cli_resolve(cx, *path, &mount.path);

		if (status < 0)
			return status;
		if (access(mount.path, R_OK) < 0)
			return error_set(&cx->err, errno, "cannot read %s", *path);
		if (streq(mount.path, "/") || path_within(mount.path, "/proc") ||
		    path_within(mount.path, cx->dirs.state))
			return cli_misuse(cx, "--read cannot show %s", mount.path);
		vec_push(&cx->arena, &plan->mounts, mount);
		vec_push(&cx->arena, &plan->aliases,
			 path_clean(&cx->arena, path_join(&cx->arena, plan->cwd, *path)));
	}
	return 0;
}

static int make_plan(struct context *cx, struct plan *plan, struct run *run)
{
	struct registration registration;
	int status = cli_registration(cx, NULL, &registration);

	if (status == 0)
		status = cli_resolve(cx, ".", &plan->cwd);
	if (status == 0)
		status = place_home(cx, &plan->home);
	if (status != 0)
		return status;
	plan->root = run->root = registration.root;
	plan->direct = cli_flag(cx, "direct");
	add_folder(cx, plan, run, plan->root, "workspace");
	status = add_repository(cx, plan, run);
	if (status == 0)
		status = run_equip(cx, plan);
	if (status == 0)
		status = add_options(cx, plan);
	return status < 0 ? status : view_complete(plan, &cx->dirs, &cx->arena, &cx->err);
}

/* Finishes any promotion that was cut short here, so that the command finds all of that work. */
static int resume_others(struct context *cx, struct run *run)
{
	struct runs all = { 0 };

	run_sweep(cx->dirs.state, &cx->arena);
	run_list(&all, cx->dirs.state, &cx->arena);
	vec_each (other, &all) {
		if (!streq(other->root, run->root) || run_has_mark(other, RUN_MARK_DROPPED))
			continue;
		enum run_state state = run_state(other);

		if (state == RUN_INTERRUPTED)
			complain("run %s was interrupted, and its work is not here. "
				 "See: hostgate runs",
				 other->id);
		if (state != RUN_PROMOTING)
			continue;
		complain("finishing the promotion of run %s", other->id);
		int status = run_promote(cx, other);

		if (status < 0)
			return status;
		run->started = clock_wall();
	}
	return 0;
}

static int warn_unwatched(struct context *cx)
{
	int status = cli_workspace(cx, NULL);

	if (status < 0)
		return status;
	cli_sync(cx);
	if (!cx->watching)
		complain("no watcher covers this workspace, so nothing is held until the command "
			 "ends. Start one with: hostgate watch");
	return 0;
}

/* Returns the command's exit status. */
static int confine(struct context *cx, struct plan *plan, const struct run *run)
{
	struct sandbox sandbox;

	plan_setenv(plan, "HOSTGATE_RUN", run->id, &cx->arena);
	int status =
		sandbox_start(&sandbox, plan, path_join(&cx->arena, run->dir, "stage"), &cx->err);

	return status < 0 ? status : run_attend(cx, plan, run, &sandbox);
}

static int conclude(struct context *cx, const struct plan *plan, const struct run *run)
{
	struct screen screen = screen_for(stderr);
	bool discards = run_has_mark(run, RUN_MARK_DROPPED);

	if (cli_flag(cx, "keep") && !discards) {
		run_keep(run);
		screen_say(&screen, "The work is kept as run %s.", run->id);
		screen_hint(&screen, "To see it", "runs diff %s", run->id);
		screen_hint(&screen, "To take it", "runs promote %s", run->id);
		return 0;
	}
	if (!discards)
		return run_promote(cx, run);
	scoped(drop_fd) int claim = run_claim(run, &cx->err);
	int status = claim < 0 ? claim : run_drop(run, &cx->err);

	vec_each (mount, &plan->mounts)
		if (status == 0 && plan->direct && mount->why &&
		    (streq(mount->why, "workspace") || streq(mount->why, "git folder")))
			status = run_settle(cx, mount->path);
	return status;
}

static int carry_out(struct context *cx, struct plan *plan, struct run *run)
{
	struct error ignored;
	int status = resume_others(cx, run);

	if (status == 0 && plan->direct)
		status = warn_unwatched(cx);
	if (status == 0 && plan->private_home)
		status = io_mkdirs(plan->private_home, &cx->err);
	if (status == 0)
		status = credentials_mint(plan, &cx->arena, &cx->err);
	if (status == 0)
		status = run_create(run, plan, cx->dirs.state, &cx->arena, &cx->err);
	if (status < 0)
		return status;
	run_mark(run, RUN_MARK_DROPPED, plan->direct || cli_flag(cx, "discard"));
	int ended = confine(cx, plan, run);

	if (ended < 0 && !run_has_work(run, &cx->arena))
		run_drop(run, &ignored);
	if (ended < 0)
		return ended;
	status = conclude(cx, plan, run);
	return status < 0 ? status : ended;
}

static int start(struct context *cx, int argc, char **argv)
{
	struct plan plan = { .argv = argv + 1 };
	scoped(run_close) struct run run = { .root = "", .started = clock_wall(), .lock_fd = -1 };
	int status = cli_exclusive(cx, (const char *[]){ "keep", "discard", "direct", NULL });

	if (status == 0 && (argc > 1 || cli_flag(cx, "explain") || cli_flag(cx, "loadout")))
		status = make_plan(cx, &plan, &run);
	if (status == 0 && !*plan.argv && !cli_flag(cx, "explain"))
		status = cli_misuse(cx, "usage: hostgate run %s", cx->command->usage);
	if (status != 0)
		return status;
	if (!cli_flag(cx, "explain"))
		return carry_out(cx, &plan, &run);
	run_explain(&plan, &cx->dirs, &cx->arena);
	return EXIT_FINE;
}

const struct subcommand run_command = {
	.name = "run",
	.usage = "[OPTION...] -- CMD [ARG...]",
	.summary = "Run a command in a sandbox, then promote its work",
	.details = "The command works on a private copy of the workspace, with no network, no\n"
		   "credentials and none of the host's sockets. When it ends, its work lands in\n"
		   "the real folder, except for what has to be reviewed first.",
	.options =
		(const struct cli_option[]){
			{ .name = "keep", .help = "Leave the work for hostgate runs" },
			{ .name = "discard", .help = "Throw the work away" },
			{ .name = "direct", .help = "Work in the real folder, under the watcher" },
			{ .name = "loadout",
			  .value = "LOADOUT",
			  .help = "Give it what this agent needs, and a lasting home" },
			{ .name = "allow-host",
			  .value = "HOST",
			  .help = "Let it reach this host, through a proxy" },
			{ .name = "credential",
			  .value = "NAME=CMD",
			  .help = "Set a variable to what CMD prints on the host" },
			{ .name = "env", .value = "NAME", .help = "Pass this variable" },
			{ .name = "read", .value = "PATH", .help = "Also show this, read-only" },
			{ .name = "explain", .help = "Describe the sandbox, and run nothing" },
			{ 0 },
		},
	.most = ANY_NUMBER,
	.runs_another = true,
	.run = start,
};
