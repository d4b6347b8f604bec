/* setup.c: `hostgate setup`: plans, shows, asks, and then carries out or undoes the steps. */
#include "cli/setup.h"

#include "base/path.h"
#include "cli/commands.h"
#include "cli/place.h"
#include "report/terminal.h"

static const struct setup_step *const steps[] = {
	&shims_step, &shell_step,  &session_step, &service_step,
	&vim_step,   &vscode_step, &agents_step,
};

static int find_places(struct setup *setup)
{
	struct context *cx = setup->cx;
	int status = dirs_find(&cx->dirs, &cx->arena, &cx->err);

	if (status != 0 || (status = place_home(cx, &setup->home)) != 0)
		return status;
	setup->config_home = path_dir(&cx->arena, cx->dirs.config);

	const char *const places[] = { cx->dirs.state, cx->dirs.bin, cx->dirs.config, setup->home };

	for (size_t i = 0; i < countof(places); i++)
		if (strpbrk(places[i], ":\n\r"))
			return error_say(&cx->err, EINVAL,
					 "%s has a colon or a line break, which PATH cannot hold",
					 places[i]);
	return 0;
}

static int plan(struct setup *setup)
{
	int status = find_places(setup);

	if (status == 0)
		status = record_load(setup);
	for (size_t i = 0; status == 0 && i < countof(steps); i++)
		status = steps[i]->plan(setup);
	/* An earlier run may have had other shells, variables or steps. */
	vec_each (record, &setup->undo_records)
		if (setup->undo && record->kind != EDIT_FOLDER)
			setup_want(setup, record->kind, record->path, NULL, NULL);
	return status;
}

static const char *verb(const struct setup *setup, const struct setup_edit *edit)
{
	if (edit->need == NEED_REMOVE)
		return "Remove";
	if (edit->kind == EDIT_SETTINGS && edit->need == NEED_UPDATE)
		return setup->undo ? "Take hostgate's settings out of" : "Change settings in";
	if (edit->kind == EDIT_HOOKS && edit->need == NEED_UPDATE)
		return setup->undo ? "Take hostgate's hooks out of" : "Add hooks to";
	if (edit->kind != EDIT_LINE || edit->need == NEED_CREATE)
		return edit->need == NEED_CREATE ? "Create" : "Update";
	return setup->undo ? "Take hostgate's line out of" : "Add a line to";
}

static void show_edit(const struct screen *screen, const struct setup *setup,
		      const struct setup_edit *edit)
{
	const char *relative = path_within(edit->path, setup->home);
	const char *path = relative ? path_join(setup->arena, "~", relative) : edit->path;

	if (edit->need == NEED_SPARE)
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
		changes |= edit->need != NEED_NOTHING && edit->need != NEED_SPARE;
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

/* One failure must not keep the person from the rest, least of all in an undo. */
static size_t count_failure(const struct setup *setup, int status)
{
	fflush(stdout);
	if (status < 0)
		complain("%s", setup->cx->err.text);
	return status < 0;
}

static int carry_out(struct setup *setup)
{
	size_t failures = 0, stuck = 0;

	for (size_t i = 0; i < countof(steps); i++)
		if (steps[i]->before)
			failures += count_failure(setup, steps[i]->before(setup));
	vec_each (edit, &setup->edits)
		stuck += count_failure(setup, setup_apply(setup, edit));
	for (size_t i = 0; i < countof(steps); i++)
		if (steps[i]->after)
			failures += count_failure(setup, steps[i]->after(setup));
	/* The record stays while another try could need it. */
	if (setup->undo && !stuck)
		failures += count_failure(setup, record_remove(setup));
	if (failures + stuck)
		return error_say(
			&setup->cx->err, EIO,
			"all else is done. Mend that and run this again, or do it by hand");
	return 0;
}

static int run(struct context *cx, int argc, char **argv)
{
	struct setup setup = { .cx = cx, .arena = &cx->arena, .undo = cli_flag(cx, "undo") };
	struct screen screen = screen_for(stdout);
	int status = plan(&setup);

	(void)argc, (void)argv;
	if (status < 0)
		return status;
	bool changes = show_plan(&screen, &setup);

	if (cli_flag(cx, "dry-run") ||
	    (changes && !cli_flag(cx, "yes") && cli_interactive() &&
	     terminal_ask("Go ahead?", (const char *[]){ "yes", "no", NULL }) != 'y')) {
		screen_say(&screen, "Nothing was changed.");
		return cli_flag(cx, "dry-run") ? EXIT_FINE : EXIT_PENDING;
	}
	status = carry_out(&setup);
	if (status == 0 && changes)
		screen_say(&screen,
			   setup.undo ? "Done. Approvals and quarantine are kept." : "Done.");
	vec_each (advice, &setup.advice)
		screen_say(&screen, "%s", *advice);
	return status;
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
	.run = run,
};
