#include "cli/cli.h"

static int run(struct context *cx, int argc, char **argv)
{
	(void)argc;
	return decision_command(cx, CHANGE_APPROVED, argv + 1);
}

const struct subcommand approve_command = {
	.name = "approve",
	.usage = "[OPTION...] ID...|PATH...|--last|--all",
	.summary = "Allow changes, and put back those that are held",
	.details =
		"An ID approves exactly what was shown, and fails if the writer has replaced it.\n"
		"A PATH stands for all that is pending at or below it. On a terminal, anything\n"
		"but an ID shows the changes and asks first.",
	.options =
		(const struct cli_option[]){
			{ .name = "last", .help = "The latest burst of changes" },
			{ .name = "all", .help = "Every pending change" },
			{ .name = "yes", .letter = 'y', .help = "Do not ask" },
			{ .name = "overwrite",
			  .help = "Where versions conflict, take the latest held one" },
			JSON_OPTION,
			{ 0 },
		},
	.most = ANY_NUMBER,
	.decides = true,
	.run = run,
};
