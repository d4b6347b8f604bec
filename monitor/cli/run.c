/* run.c: from the options to a plan, through the sandbox, to the work's promotion. */
#include "sandbox/run.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "cli/cli.h"
#include "report/show.h"
#include "sandbox/git_ssh.h"
#include "sandbox/hide.h"
#include "sandbox/launch.h"
#include "sandbox/mounts.h"
#include "sandbox/netlog.h"
#include "sandbox/proxy.h"
#include "sandbox/publish.h"
#include "sandbox/view.h"
#include "sandbox/worktrees.h"

#include <signal.h>

enum {
	REFUSALS_SHOWN = 5,
	CHANGES_SHOWN = 20,
};

static void show_walls(const struct screen *screen, const struct plan *plan)
{
	const char *program = sandbox_program();

	screen_say(screen, "What enforces the walls");
	screen_say(screen,
		   "  The kernel: user, mount, process, network, IPC and host name namespaces, "
		   "entered through %s. No privilege can be gained inside.",
		   program ? program : "bubblewrap, which is not installed");
	screen_say(screen, "  A seccomp filter: no typing into the terminal, no kernel keyring, no "
			   "sockets to a hypervisor, no io_uring.");
	if (plan->direct)
		screen_say(screen, "  The watcher: it holds a change after it has been written.");
	else
		screen_say(screen, "  An overlay: the real folder changes only by promotion.");
}

static void show_files(const struct screen *screen, const struct plan *plan, struct arena *arena)
{
	static const char *const kinds[] = {
		[MOUNT_READ] = "read-only", [MOUNT_WRITE] = "writable", [MOUNT_OVERLAY] = "overlay",
		[MOUNT_PRIVATE] = "empty",  [MOUNT_LINK] = "link",	[MOUNT_HIDDEN] = "hidden",
	};

	screen_say(screen, "Files inside");
	for (const struct mount *mount = mounts_sorted(plan, arena); mount->path; mount++) {
		struct pen pen =
			pen_begin(screen, STYLE_PLAIN,
				  arena_printf(arena, "  %-10s", kinds[mount->kind]), "    ");

		pen_word(&pen, "", mount->path);
		if (mount->source)
			pen_word(&pen, " ", arena_printf(arena, "= %s", mount->source));
		pen_style(&pen, STYLE_FAINT);
		if (mount->why)
			pen_word(&pen, " ", arena_printf(arena, "(%s)", mount->why));
		pen_end(&pen);
	}
}

static void show_variables(const struct screen *screen, const struct plan *plan,
			   struct arena *arena)
{
	screen_say(screen, "Variables inside");
	struct pen pen = pen_begin(screen, STYLE_PLAIN, "  ", "  ");

	vec_each (setting, &plan->environment)
		pen_word(&pen, setting == plan->environment.at ? "" : " ",
			 arena_copy(arena, *setting, strcspn(*setting, "=")));
	pen_end(&pen);
}

static void show_credentials(const struct screen *screen, const struct plan *plan)
{
	screen_say(screen, "Credentials");
	if (!plan->credentials.len)
		screen_say(screen, "  None is minted.");
	vec_each (credential, &plan->credentials)
		screen_say(screen, "  %s, from your command, which runs on the host first",
			   credential->name);
	if (plan->private_home)
		screen_say(screen, "  Any login that earlier runs left in %s", plan->private_home);
}

static void show_network(const struct screen *screen, const struct plan *plan, const char *logs)
{
	const struct upstream *upstream = &plan->upstreams.https;

	screen_say(screen, "Network");
	if (!plan->hosts.len && !plan->ssh_hosts.len)
		screen_say(screen, "  None but a loopback of its own.");
	vec_each (host, &plan->hosts)
		screen_say(screen, "  %s, through the proxy", *host);
	if (plan->hosts.len)
		screen_say(
			screen,
			"  The proxy runs outside. It refuses other hosts, and loopback, private "
			"and link-local addresses that are not named above. It logs to %s.",
			logs);
	if (plan->hosts.len && upstream->at.port)
		screen_say(screen, "  It passes through your proxy at %s, port %u.",
			   upstream->at.host, upstream->at.port);
	vec_each (host, &plan->ssh_hosts)
		screen_say(screen, "  %s, for git alone, through your own ssh and keys", *host);
	vec_each (port, &plan->published)
		screen_say(screen, "  Port %u inside is published at localhost:%u.", port->inside,
			   port->outside);
}

static void show_owners(const struct screen *screen, const struct plan *plan,
			const struct dirs *dirs)
{
	screen_say(screen, "Who can change the walls");
	screen_say(screen, "  You, on the command line and in %s.", dirs->config);
	screen_say(screen, "  An administrator, in %s and %s.", dirs->admin, dirs->data);
	if (plan->loadout)
		screen_say(screen, "  In each of those, rules/loadouts/%s.yaml is the loadout.",
			   plan->loadout);
	screen_say(screen, "  Nothing in the workspace, and nothing inside the sandbox.");
}

static void explain(const struct plan *plan, const struct dirs *dirs, struct arena *arena)
{
	struct screen screen = screen_for(stdout);

	show_walls(&screen, plan);
	show_files(&screen, plan, arena);
	show_variables(&screen, plan, arena);
	show_credentials(&screen, plan);
	show_network(&screen, plan, netlog_folder(dirs->state, arena));
	show_owners(&screen, plan, dirs);
}

static int add_access(struct context *cx, struct plan *plan)
{
	int status = cli_choose_loadout(cx, plan);

	if (status < 0)
		return status;
	vec_each (host, cli_values(cx, "allow-host")) {
		if (allowance_check(*host, &cx->err) < 0)
			return -EINVAL;
		strings_add(&cx->arena, &plan->hosts, *host);
	}
	vec_each (host, cli_values(cx, "allow-ssh")) {
		if (git_ssh_check(*host, &cx->err) < 0)
			return -EINVAL;
		strings_add(&cx->arena, &plan->ssh_hosts, *host);
	}
	vec_each (given, cli_values(cx, "publish")) {
		struct published port;

		if (!publish_parse(&port, *given))
			return cli_misuse(cx, "--publish takes PORT, or PORT-OUTSIDE:PORT-INSIDE");
		vec_push(&cx->arena, &plan->published, port);
	}
	vec_each (given, cli_values(cx, "credential")) {
		char *command = arena_strdup(&cx->arena, *given);
		const char *name = strsep(&command, "=");

		if (!command || !*command || !is_variable_name(name))
			return cli_misuse(cx, "--credential takes NAME=COMMAND");
		credential_add(plan, name, command, &cx->arena);
	}
	proxy_announce(plan, &cx->arena);
	return 0;
}

/* A mistyped name must not leave a secret in view. */
static int add_hidden(struct context *cx, struct plan *plan, const char *given)
{
	const char *path = path_clean(&cx->arena, path_join(&cx->arena, plan->cwd, given));
	const char *pattern = path_within(path, plan->root);
	struct strings found = { 0 };

	if (!pattern || !*pattern)
		return cli_misuse(cx, "--hide takes a path within the workspace, not %s", path);
	int status = hide_find(&found, plan, pattern, &cx->arena, &cx->err);

	if (status == 0 && !found.len)
		return error_say(&cx->err, ENOENT, "there is no %s to hide", path);
	strings_add(&cx->arena, &plan->hidden, pattern);
	return status;
}

static int add_options(struct context *cx, struct plan *plan)
{
	vec_each (name, cli_values(cx, "env")) {
		if (!**name || strchr(*name, '='))
			return cli_misuse(cx, "--env takes the name of a variable, with no value");
		strings_add(&cx->arena, &plan->passed, *name);
	}
	vec_each (path, cli_values(cx, "hide")) {
		int status = add_hidden(cx, plan, *path);

		if (status < 0)
			return status;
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
	plan->root = registration.root;
	plan->direct = cli_flag(cx, "direct");
	status = view_add_workspace(plan, run, cx->ledger, &cx->arena, &cx->err);
	if (status == 0)
		status = add_access(cx, plan);
	if (status == 0)
		status = add_options(cx, plan);
	return status < 0 ? status : view_complete(plan, &cx->dirs, &cx->arena, &cx->err);
}

static int open_workspace(struct workspace **out, void *context, const char *dir, struct error *err)
{
	struct context *cx = context;

	workspace_close(cx->workspace);
	cx->workspace = NULL;
	int status = cli_workspace(cx, dir);

	*out = cx->workspace;
	*err = cx->err;
	return status;
}

/* One that is indented further is a command, which has to stay on one line to be pasted. */
static void print_note(const struct screen *screen, const char *note)
{
	struct screen unwrapped = *screen;

	unwrapped.width = 0;
	screen_say(skip_prefix(note, "    ") ? &unwrapped : screen, "%s", note);
}

static void print_promotion(struct context *cx, const struct promotion *done, const struct run *run)
{
	const struct tally *tally = &done->tally;
	struct screen screen = screen_for(stderr);

	if (tally->written || tally->deleted || tally->refs)
		screen_say(&screen,
			   "Promoted run %s: %zu file%s written, %zu deleted, %zu ref%s changed.",
			   run->id, tally->written, plural(tally->written), tally->deleted,
			   tally->refs, plural(tally->refs));
	vec_each (note, &tally->notes)
		print_note(&screen, arena_printf(&cx->arena, "  %s", *note));
	if (tally->notes.len && ferror(stderr))
		tally_keep_unread(run, &tally->notes, cx->dirs.state);
	if (!done->pending.len)
		return;
	show_list(&screen, &done->pending, CHANGES_SHOWN);
	screen_hint_in(&screen, "To go through them", "review", run->root);
}

void run_print_unread(struct context *cx)
{
	struct screen screen = screen_for(stderr);
	struct strings lines = { 0 };

	tally_take_unread(&lines, cx->dirs.state, &cx->arena);
	vec_each (line, &lines)
		print_note(&screen, *line);
}

int run_promote(struct context *cx, const struct run *run)
{
	struct promotion promotion = {
		.open = open_workspace, .context = cx, .progress = cli_progress, .arena = &cx->arena
	};
	int status = promote(&promotion, run, &cx->err);

	/* Not having to hear of gated changes is why a command is contained. */
	if (cx->command == &run_command && cli_flag(cx, "contained"))
		promotion.pending = group_where(&promotion.pending, change_is_held, &cx->arena);
	print_promotion(cx, &promotion, run);
	return status;
}

/* Holds what a run with --direct has left to be held, and says what is pending. */
static int settle(struct context *cx, const struct run *run, const char *dir)
{
	struct promotion nothing = { .arena = &cx->arena };
	struct workspace *workspace;
	int status = open_workspace(&workspace, cx, dir, &cx->err);

	if (status < 0)
		return status;
	cli_sync(cx);
	if (!cx->watching) {
		scan_walk(workspace_scan(workspace), "");
		status = workspace_reconcile(workspace, &(struct reconcile){ .hold = true },
					     &cx->err);
	}
	int listed = promotion_note_pending(&nothing, workspace, &cx->err);

	print_promotion(cx, &nothing, run);
	return status < 0 ? status : listed;
}

/* Finishes any promotion that was cut short here, so that the command finds all of that work. */
static int resume_others(struct context *cx, struct run *run)
{
	struct runs all = { 0 };

	run_sweep(cx->dirs.state, &cx->arena);
	run_print_unread(cx);
	run_list(&all, cx->dirs.state, &cx->arena);
	vec_each (other, &all) {
		if (!streq(other->root, run->root) || run_has_mark(other, RUN_MARK_DROPPED))
			continue;
		enum run_state state = run_state(other);

		if (state == RUN_INTERRUPTED)
			complain("run %s was interrupted, and some of its work may not be here. "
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

const char *run_refusals(struct context *cx, const struct run *run)
{
	struct strings refused = { 0 };
	const char *list = "";

	netlog_refused(&refused, netlog_path(cx->dirs.state, run->id, &cx->arena),
		       REFUSALS_SHOWN + 1, &cx->arena);
	for (size_t i = 0; i < refused.len; i++)
		list = arena_printf(&cx->arena, "%s%s%s", list, i ? ", " : "",
				    i < REFUSALS_SHOWN ? refused.at[i] : "and more");
	return list;
}

static void tell_refusals(struct context *cx, const struct run *run)
{
	struct screen screen = screen_for(stderr);
	const char *list = run_refusals(cx, run);

	if (*list)
		screen_say(&screen, "The proxy refused %s. The reasons are in %s", list,
			   netlog_path(cx->dirs.state, run->id, &cx->arena));
}

/* The workspace has all of a direct run's work, but for the worktrees that it made elsewhere. */
static int conclude_direct(struct context *cx, const struct plan *plan, const struct run *run)
{
	scoped(buf_free) struct buf batch = { 0 };
	int status = worktrees_keep(run, &batch, &cx->err);

	print_promotion(cx, &(struct promotion){ .tally = tally_sum(run, &batch, &cx->arena) },
			run);
	if (status == 0)
		status = run_discard(run, &cx->err);
	else
		run_mark(run, RUN_MARK_DROPPED, false);
	for (size_t i = 0; status == 0 && i < plan->direct_folders.len; i++)
		status = settle(cx, run, plan->direct_folders.at[i]);
	return status;
}

static int conclude(struct context *cx, const struct plan *plan, const struct run *run)
{
	struct screen screen = screen_for(stderr);

	if (plan->direct)
		return conclude_direct(cx, plan, run);
	if (run_has_mark(run, RUN_MARK_DROPPED))
		return run_discard(run, &cx->err);
	if (!cli_flag(cx, "keep"))
		return run_promote(cx, run);
	run_keep(run);
	screen_say(&screen, "The work is kept as run %s.", run->id);
	screen_hint(&screen, "To see it", "runs diff %s", run->id);
	screen_hint(&screen, "To take it", "runs promote %s", run->id);
	return 0;
}

static int carry_out(struct context *cx, struct plan *plan, struct run *run)
{
	struct promotion live = { .open = open_workspace, .context = cx };
	struct launch_options options = { cx->dirs.state, .discard = cli_flag(cx, "discard") };
	int status = cli_furnish_home(cx, plan);

	/* The person may have taken their time to answer. */
	run->started = clock_wall();
	if (status == 0)
		status = resume_others(cx, run);
	if (status == 0 && plan->direct)
		status = warn_unwatched(cx);
	if (status == 0)
		status = ledger_check(cx->ledger, &cx->err);
	if (status < 0)
		return status;
	if (!options.discard && !cli_flag(cx, "keep"))
		options.live = &live;
	/* SQLite's connections do not survive a fork. */
	workspace_close(cx->workspace);
	ledger_close(cx->ledger);
	cx->workspace = NULL;
	cx->ledger = NULL;
	int ended = sandbox_run(plan, run, &options, &cx->arena, &cx->err);

	/* The terminal may have gone, and the work has to land all the same. */
	signal(SIGHUP, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	if (run->id)
		tell_refusals(cx, run);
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

	cx->dirs.state = cli_value(cx, "state");
	cx->dirs.config = cli_value(cx, "config");
	if (status == 0 && (argc > 1 || cli_flag(cx, "explain") || cli_flag(cx, "loadout")))
		status = make_plan(cx, &plan, &run);
	if (status == 0 && !*plan.argv && !cli_flag(cx, "explain"))
		status = cli_misuse(cx, "usage: hostgate run %s", cx->command->usage);
	if (status != 0)
		return status;
	if (!cli_flag(cx, "explain"))
		return carry_out(cx, &plan, &run);
	explain(&plan, &cx->dirs, &cx->arena);
	return EXIT_FINE;
}

const struct subcommand run_command = {
	.name = "run",
	.usage = "[OPTION...] -- CMD [ARG...]",
	.summary = "Run a command in a sandbox, and promote its work",
	.details = "The command works on a private copy of the workspace, with no network, no\n"
		   "credentials and none of the host's sockets. Its work lands in the real\n"
		   "folder as it is done, except for what has to be reviewed first. A known agent\n"
		   "also gets its loadout: its own hosts and key, and the project's registries.",
	.options =
		(const struct cli_option[]){
			{ .name = "keep", .help = "Hold all of the work back, for hostgate runs" },
			{ .name = "discard", .help = "Throw the work away" },
			{ .name = "direct", .help = "Work in the real folder, under the watcher" },
			{ .name = "loadout",
			  .value = "LOADOUT",
			  .help = "Use this agent's hosts, keys and home, or none" },
			{ .name = "bring",
			  .help = "Copy your instructions, skills and login there" },
			{ .name = "allow-host",
			  .value = "HOST",
			  .help = "Let it reach this host, through a proxy" },
			{ .name = "allow-ssh",
			  .value = "HOST",
			  .help = "Let git fetch and push there, through your ssh" },
			{ .name = "publish",
			  .value = "PORT",
			  .help = "Let your browser reach this port inside" },
			{ .name = "credential",
			  .value = "NAME=CMD",
			  .help = "Set a variable to what CMD prints on the host" },
			{ .name = "env", .value = "NAME", .help = "Pass this variable" },
			{ .name = "read", .value = "PATH", .help = "Also show this, read-only" },
			{ .name = "hide", .value = "PATH", .help = "Hide this in the workspace" },
			{ .name = "explain", .help = "Describe the sandbox, and run nothing" },
			/* These are for the guard. */
			{ .name = "contained" },
			{ .name = "state", .value = "DIR" },
			{ .name = "config", .value = "DIR" },
			{ 0 },
		},
	.most = ANY_NUMBER,
	.runs_another = true,
	.decides_with = (const char *const[]){ "--bring", NULL },
	.run = start,
};
