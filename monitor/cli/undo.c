#include "cli/cli.h"

static int run(struct context *cx, int argc, char **argv)
{
	struct decision decision = { .arena = &cx->arena };
	struct change change = { 0 };
	int status = argc > 1 ? choose_only_id(cx, argv[1], &change) : 0;

	if (status == 0)
		status = choose_fresh_workspace(cx, argv[1]);
	if (status == 0)
		status = decision_undo(cx->workspace, argc > 1 ? &change.id : NULL, &decision,
				       &cx->err);
	return status < 0 ? status : decision_finish(cx, "Took back the decision on", &decision);
}

const struct subcommand undo_command = {
	.name = "undo",
	.usage = "[--json] [ID]",
	.summary = "Take back the last decision",
	.details = "Run it again to take back the decision before that. With an ID, it fails\n"
		   "unless the last decision was about that change.",
	.options = (const struct cli_option[]){ JSON_OPTION, { 0 } },
	.most = 1,
	.decides = true,
	.run = run,
};
