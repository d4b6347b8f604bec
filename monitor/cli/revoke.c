#include "cli/cli.h"

static int run(struct context *cx, int argc, char **argv)
{
	struct decision decision = { .arena = &cx->arena };
	struct change change = { 0 };
	int status = choose_only_id(cx, argv[1], &change);

	(void)argc;
	if (status < 0)
		return status;
	if (!change_is_approved(&change))
		return error_say(&cx->err, EINVAL, "%s is %s, so it has no approval to revoke",
				 argv[1], change_state_name(change.state));
	status = choose_fresh_workspace(cx, argv[1]);
	if (status == 0)
		status = decision_revoke(cx->workspace, &change, &decision, &cx->err);
	return status < 0 ? status : decision_finish(cx, "Revoked the approval of", &decision);
}

const struct subcommand revoke_command = {
	.name = "revoke",
	.usage = "[--json] ID",
	.summary = "End one approval",
	.details = "Where its content is in place, it is a change again. hostgate log has the ids.",
	.options = (const struct cli_option[]){ JSON_OPTION, { 0 } },
	.least = 1,
	.most = 1,
	.decides = true,
	.run = run,
};
