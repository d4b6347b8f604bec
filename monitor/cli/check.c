/* check.c: hostgate check, which gives the guard's verdict and runs nothing. */
#include "cli/cli.h"
#include "report/show.h"

/* With no command, the question is whether one could run that reads everything. */
static int check_workspace(struct changes *found, struct context *cx)
{
	struct screen screen = screen_for(stdout);
	struct encounters encounters = { 0 };
	struct changes pending = { 0 };
	int status = cli_workspace(cx, NULL);

	if (status == 0)
		status = cli_refresh_ledger(cx);
	if (status == 0)
		status = choose_pending(cx, cx->workspace, &pending);
	if (status < 0)
		return status;
	vec_each (change, &pending)
		vec_push(&cx->arena, &encounters, (struct encounter){ change, .read = true });
	*found = decide_command(&encounters, false, PROFILE_DEFAULT, &cx->arena).changes;
	if (found->len && !cli_flag(cx, "json")) {
		show_list(&screen, found, 0);
		screen_hint_in(&screen, "To review", "review", cx->root);
	}
	return found->len > 0;
}

static int run(struct context *cx, int argc, char **argv)
{
	scoped(guard_request_free) struct guard_request request = cli_request(cx, argv + 1);
	FILE *out = cli_flag(cx, "json") ? NULL : stdout;
	struct changes found = { 0 };
	int status = argc > 1 ? guard_check(&found, &request, out) : check_workspace(&found, cx);

	if (status >= 0 && cli_flag(cx, "json")) {
		struct json json = json_begin(stdout);

		json_bool(&json, "clear", status == 0);
		json_changes(&json, "changes", &found);
		json_end(&json);
	}
	return status;
}

const struct subcommand check_command = {
	.name = "check",
	.usage = "[--json] [-- CMD [ARG...]]",
	.summary = "Say whether a command may run here",
	.details =
		"Exits 1, and lists what is in the way, if exec would refuse the command. With no\n"
		"command, does so if anything in the workspace is held or gated.",
	.options = (const struct cli_option[]){ JSON_OPTION, { 0 } },
	.most = ANY_NUMBER,
	.runs_another = true,
	.run = run,
};
