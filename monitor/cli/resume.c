#include "cli/cli.h"

static int run(struct context *cx, int argc, char **argv)
{
	struct screen screen = screen_for(stdout);
	struct registration registration = { 0 };
	int status = cli_registration(cx, NULL, &registration);

	(void)argc;
	(void)argv;
	if (status < 0)
		return status;
	bool paused = settings_pause(&registration, &cx->arena) != NULL;

	registration.paused_until = 0;
	status = paused ? settings_save(cx, &registration, "resumed", NULL) : 0;
	if (status < 0)
		return status;
	if (cli_flag(cx, "json"))
		settings_print_json(&registration);
	else if (paused)
		screen_hint(&screen, "Resumed. To see what changed meanwhile", "status");
	else
		screen_say(&screen, "This workspace is not paused.");
	return EXIT_FINE;
}

const struct subcommand resume_command = {
	.name = "resume",
	.usage = "[--json]",
	.summary = "End a pause",
	.options = (const struct cli_option[]){ JSON_OPTION, { 0 } },
	.run = run,
};
