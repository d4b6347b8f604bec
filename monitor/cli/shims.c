/* shims.c: hostgate shims. */
#include "guard/shims.h"
#include "cli/cli.h"

static int run(struct context *cx, int argc, char **argv)
{
	int status = cli_policy(cx);

	(void)argc;
	(void)argv;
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
		"Run it again after installing a tool. To use the shims in this shell:\n\n"
		"  PATH=$(hostgate shims):$PATH",
	.run = run,
};
