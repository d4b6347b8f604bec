#include "integrate/setup.h"
#include "base/path.h"
#include "cli/cli.h"
#include "daemon/link.h"
#include "ipc/message.h"
#include "os/process.h"
#include "report/show.h"
#include "report/terminal.h"

#include <unistd.h>

static const char *verb(const struct setup *setup, const struct setup_edit *edit)
{
	if (edit->need != NEED_UPDATE)
		return edit->need == NEED_REMOVE ? "Remove" : "Create";
	if (edit->kind == EDIT_SETTINGS)
		return setup->undo ? "Take hostgate's settings out of" : "Change settings in";
	if (edit->kind == EDIT_HOOKS)
		return setup->undo ? "Take hostgate's hooks out of" : "Add hooks to";
	if (edit->kind == EDIT_LINE)
		return setup->undo ? "Take hostgate's line out of" : "Add a line to";
	return "Update";
}

static void show_edit(const struct screen *screen, const struct setup *setup,
		      const struct setup_edit *edit)
{
	const char *relative = path_within(edit->path, setup->home);
	const char *path = relative ? path_join(setup->arena, "~", relative) : edit->path;

	if (edit->need == NEED_LEAVE)
		screen_say(screen, "  Leave %s, which has edits of yours", path);
	else if (edit->need == NEED_BLOCKED)
		screen_say(screen, "  Skip %s: %s", path, edit->cause);
	else if (edit->need == NEED_REMOVE && edit->kind == EDIT_LINE)
		screen_say(screen, "  Remove %s, which setup made and has only its line", path);
	else if (setup->undo)
		screen_say(screen, "  %s %s", verb(setup, edit), path);
	else
		screen_say(screen, "  %s %s (%s)", verb(setup, edit), path, edit->purpose);
}

/* Returns whether the plan changes anything. */
static bool show_plan(const struct screen *screen, const struct setup *setup)
{
	struct strings lines = { 0 };
	bool changes = setup->actions.len > 0;

	vec_each (edit, &setup->edits)
		if (edit->need != NEED_NOTHING && edit->need != NEED_LEAVE)
			changes = true;
	if (changes)
		screen_say(screen, "This will:");
	else
		screen_say(screen,
			   setup->undo ? "There is nothing to undo." : "All is set up already.");
	vec_each (edit, &setup->edits) {
		if (edit->need == NEED_NOTHING)
			continue;
		show_edit(screen, setup, edit);
		if (edit->kind == EDIT_LINE && !setup->undo)
			strings_add(setup->arena, &lines, edit->text);
	}
	vec_each (action, &setup->actions)
		screen_say(screen, "  %s", *action);
	vec_each (line, &lines) {
		screen_say(screen, "The line is:");
		screen_say(&(struct screen){ .out = screen->out }, "  %s", *line);
	}
	return changes;
}

static bool is_agreed(const struct context *cx)
{
	if (cli_flag(cx, "yes") || !cli_interactive())
		return true;
	return terminal_ask("Go ahead?", (const char *[]){ "yes", "no", NULL }) == 'y';
}

/* The service has been stopped by now, so a watcher that is left was started in another way. */
static void tell_of_watcher(const struct screen *screen, struct context *cx)
{
	pid_t watcher = ipc_daemon_process(cx->dirs.state);

	if (!watcher)
		return;
	screen_say(screen, "A watcher that setup did not start goes on holding changes: %s.",
		   process_describe(watcher, &cx->arena));
	screen_say(screen, "To end it: kill %d", (int)watcher);
}

static void tell_of_enforcer(const struct screen *screen, struct context *cx)
{
	const char *why;
	bool on = ipc_enforcing(&why, cx->dirs.state, "", &cx->arena) == ENFORCING_ON ||
		  link_finds_enforcer();

	screen_say(screen, "%s", status_of_enforcer(on));
	/* That folder is how systemd says that it runs the machine. */
	if (!on && access("/run/systemd/system", F_OK) == 0)
		screen_say(screen, "It is optional. To turn it on: sudo systemctl enable --now "
				   "hostgate-enforcer");
}

static int tell_of_held(const struct screen *screen, struct context *cx)
{
	struct registrations all = { 0 };
	int status = cli_ledger(cx, false);

	if (status < 0)
		return status == -ENOENT ? 0 : status;
	cli_sync(cx);
	registry_list(&all, cx->ledger, &cx->arena);
	vec_each (registration, &all) {
		struct changes held = { 0 };

		status = settings_pending(&held, cx, registration, change_is_held);
		if (status < 0)
			return status;
		if (!held.len)
			continue;
		screen_say(screen, "Still in quarantine, from %s:", registration->root);
		show_list(screen, &held, 0);
		screen_hint_in(screen, "To put it back", "review", registration->root);
	}
	return ledger_check(cx->ledger, &cx->err);
}

static int run(struct context *cx, int argc, char **argv)
{
	bool undo = cli_flag(cx, "undo"), dry_run = cli_flag(cx, "dry-run");
	int status = undo ? dirs_find(&cx->dirs, &cx->arena, &cx->err) : cli_policy(cx);
	struct setup setup = { .undo = undo,
			       .dirs = &cx->dirs,
			       .policy = cx->policy,
			       .arena = &cx->arena,
			       .err = &cx->err };
	struct screen screen = screen_for(stdout);

	(void)argc, (void)argv;
	if (status == 0)
		status = setup_plan(&setup);
	if (status != 0)
		return status;
	bool changes = show_plan(&screen, &setup);

	if (dry_run || (changes && !is_agreed(cx))) {
		screen_say(&screen, "Nothing was changed.");
		return dry_run ? EXIT_FINE : EXIT_PENDING;
	}
	setup_apply(&setup);
	fflush(stdout);
	vec_each (failure, &setup.failures)
		complain("%s", *failure);
	if (changes && !setup.failures.len)
		screen_say(&screen, undo ? "Done. Approvals and quarantine are kept." : "Done.");
	vec_each (advice, &setup.advice)
		screen_say(&screen, "%s", *advice);
	if (undo)
		tell_of_watcher(&screen, cx);
	else
		tell_of_enforcer(&screen, cx);
	if (undo && tell_of_held(&screen, cx) < 0)
		complain("cannot tell what is still held: %s", cx->err.text);
	if (setup.failures.len)
		return error_say(
			&cx->err, EIO,
			"all else is done. Mend that and run this again, or do it by hand");
	return EXIT_FINE;
}

static const struct cli_option options[] = {
	{ .name = "undo", .help = "Take it all out again" },
	{ .name = "yes", .help = "Do not ask", .letter = 'y' },
	{ .name = "dry-run", .help = "Only show what would change", .letter = 'n' },
	{ 0 },
};

const struct subcommand setup_command = {
	.name = "setup",
	.usage = "[--undo] [--yes] [--dry-run]",
	.summary = "Guard your shells and desktop, and start the watcher at login",
	.details = "Puts the shims first on PATH for bash, zsh, fish and desktop sessions, and\n"
		   "adds a notice at the prompt, completions and a systemd user unit, plugins for\n"
		   "Vim, Neovim and VS Code, and hooks for coding agents. It shows what it will\n"
		   "change, and on a terminal asks first. Running it again is safe.",
	.options = options,
	.decides = true,
	.run = run,
};
