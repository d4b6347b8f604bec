#include "cli/cli.h"

static int run(struct context *cx, int argc, char **argv)
{
	struct decision decision = { .arena = &cx->arena };
	int status = choose_fresh_workspace(cx, NULL);

	(void)argc;
	(void)argv;
	if (status == 0)
		status = decision_undo(cx->workspace, &decision, &cx->err);
	return status < 0 ? status : decision_finish(cx, "Took back the decision on", &decision);
}

const struct subcommand undo_command = {
	.name = "undo",
	.usage = "[--json]",
	.summary = "Take back the last decision",
	.details = "Run it again to take back the decision before that.",
	.options = (const struct cli_option[]){ JSON_OPTION, { 0 } },
	.decides = true,
	.run = run,
};
