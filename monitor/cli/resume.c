#include "cli/cli.h"
#include "report/show.h"

static bool is_to_be_held(const struct change *change)
{
	return change->action == ACTION_HOLD || change_is_held(change);
}

/* Ends the pause. Sets *taken to what is held because of that, or would be by a watcher. */
static int resume(struct changes *taken, struct context *cx, struct registration *registration)
{
	struct changes before = { 0 }, after = { 0 };
	int status = settings_pending(&before, cx, registration, change_is_held);

	registration->paused_until = 0;
	if (status == 0)
		status = settings_save(cx, registration, "resumed", NULL);
	if (status < 0)
		return status;
	/* The pause has ended, even if the folder or the packs cannot be read. */
	if (!cx->watching && (cli_workspace(cx, NULL) < 0 || cli_refresh(cx) < 0))
		complain("%s", cx->err.text);
	status = settings_pending(&after, cx, registration, is_to_be_held);
	*taken = group_without(&after, &before, &cx->arena);
	return status;
}

static void print(struct context *cx, const struct changes *taken)
{
	struct screen screen = screen_for(stdout);
	struct changes held = group_where(taken, change_is_held, &cx->arena);
	struct changes left = group_without(taken, &held, &cx->arena);

	if (!taken->len) {
		screen_hint(&screen, "Resumed. To see what changed meanwhile", "status");
		return;
	}
	screen_say(&screen, "Resumed.");
	if (held.len) {
		screen_say(&screen, "Took %zu unapproved change%s out of the files, to quarantine:",
			   held.len, plural(held.len));
		show_list(&screen, &held, 0);
	}
	if (left.len) {
		screen_say(&screen, "Still in place, until a watcher holds them:");
		show_list(&screen, &left, 0);
	}
	screen_hint(&screen, "To keep them", "review");
}

static int run(struct context *cx, int argc, char **argv)
{
	struct screen screen = screen_for(stdout);
	struct registration registration = { 0 };
	struct changes taken = { 0 };
	int status = cli_registration(cx, NULL, &registration);

	(void)argc;
	(void)argv;
	if (status < 0)
		return status;
	bool paused = settings_pause(&registration, &cx->arena) != NULL;

	status = paused ? resume(&taken, cx, &registration) : 0;
	if (status < 0)
		return status;
	if (cli_flag(cx, "json"))
		settings_print_changes(&registration, &taken);
	else if (paused)
		print(cx, &taken);
	else
		screen_say(&screen, "This workspace is not paused.");
	return EXIT_FINE;
}

const struct subcommand resume_command = {
	.name = "resume",
	.usage = "[--json]",
	.summary = "End a pause, and list what is held because of that",
	.options = (const struct cli_option[]){ JSON_OPTION, { 0 } },
	.decides = true,
	.run = run,
};
