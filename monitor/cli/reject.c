#include "cli/cli.h"

static int run(struct context *cx, int argc, char **argv)
{
	(void)argc;
	return decision_command(cx, CHANGE_REJECTED, argv + 1);
}

const struct subcommand reject_command = {
	.name = "reject",
	.usage = "[OPTION...] ID...|PATH...|--last|--all",
	.summary = "Refuse changes, and restore what was approved",
	.details = "The rejected content stays stored: see hostgate show and hostgate undo. On a\n"
		   "terminal, anything but an ID shows the changes and asks first.",
	.options =
		(const struct cli_option[]){
			{ .name = "last", .help = "The latest burst of changes" },
			{ .name = "all", .help = "Every pending change" },
			{ .name = "yes", .letter = 'y', .help = "Do not ask" },
			JSON_OPTION,
			{ 0 },
		},
	.most = ANY_NUMBER,
	.decides = true,
	.run = run,
};
