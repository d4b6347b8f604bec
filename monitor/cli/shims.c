/* shims.c: hostgate shims. */
#include "guard/shims.h"
#include "cli/cli.h"

/* For the shell's prompt and the daemon. The packs are loaded only if there may be work. */
static int refresh(struct context *cx)
{
	struct dirs made_for = { 0 };

	cx->dirs.state = cli_value(cx, "state");
	int status = dirs_find(&cx->dirs, &cx->arena, &cx->err);

	if (status < 0 || !shims_sample(&made_for, &cx->dirs, &cx->arena))
		return status;
	if (!cli_flag(cx, "force") && !shims_are_stale(&cx->dirs, NULL))
		return EXIT_FINE;
	cx->dirs.config = made_for.config;
	status = cli_policy(cx);
	if (status == 0)
		status = shims_refresh(&cx->dirs, cx->policy, &cx->err);
	return status < 0 ? status : EXIT_FINE;
}

static int run(struct context *cx, int argc, char **argv)
{
	(void)argc;
	(void)argv;
	if (cli_flag(cx, "refresh"))
		return refresh(cx);
	int status = cli_policy(cx);

	if (status >= 0)
		status = shims_make(&cx->dirs, cx->policy, &cx->err);
	if (status < 0)
		return status;
	puts(shims_folder(&cx->dirs, &cx->arena));
	return EXIT_FINE;
}

const struct subcommand shims_command = {
	.name = "shims",
	.usage = "",
	.summary = "Make the shims, and print the folder to put first on PATH",
	.details =
		"Makes a shim for each tool on PATH that the packs know, and removes the others.\n"
		"The watcher, the prompt and status then keep them current. To use them here:\n\n"
		"  PATH=$(hostgate shims):$PATH",
	.options =
		(const struct cli_option[]){
			/* These are for the shell's prompt and the daemon. */
			{ "refresh", NULL, NULL, 0 },
			{ "force", NULL, NULL, 0 },
			{ "state", "DIR", NULL, 0 },
			{ 0 },
		},
	.run = run,
};
