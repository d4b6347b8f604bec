#include "cli/cli.h"

#include <inttypes.h>

#define USUAL_AGE "90d"

static void print(const struct context *cx, const struct pruned *pruned, const char *age)
{
	struct screen screen = screen_for(stdout);

	if (!cli_flag(cx, "json")) {
		screen_say(&screen,
			   "Removed %" PRId64 " change%s, %" PRId64 " event%s and %" PRId64
			   " bytes of content older than %s.",
			   pruned->changes, plural((size_t)pruned->changes), pruned->events,
			   plural((size_t)pruned->events), pruned->bytes, age);
		return;
	}
	struct json json = json_begin(stdout);

	json_open(&json, "removed", '{');
	json_number(&json, "changes", pruned->changes);
	json_number(&json, "events", pruned->events);
	json_number(&json, "bytes", pruned->bytes);
	json_close(&json, '}');
	json_end(&json);
}

static int run(struct context *cx, int argc, char **argv)
{
	const char *age = cli_flag(cx, "older-than") ? cli_value(cx, "older-than") : USUAL_AGE;
	struct pruned pruned = { 0 };
	int64_t span;
	int status = cli_duration(cx, age, &span);

	(void)argc;
	(void)argv;
	if (status < 0)
		return status;
	status = cli_ledger(cx, false);
	if (status == 0)
		status = registrations_prune(&pruned, cx->ledger, span, &cx->err);
	else if (status == -ENOENT && cx->dirs.state)
		status = 0;
	if (status == 0)
		print(cx, &pruned, age);
	return status;
}

const struct subcommand gc_command = {
	.name = "gc",
	.usage = "[--older-than TIME] [--json]",
	.summary = "Remove old history and stored content",
	.details = "Covers all workspaces. Approvals, baselines and pending changes always stay.",
	.options =
		(const struct cli_option[]){
			{ .name = "older-than",
			  .value = "TIME",
			  .help = "Such as 12h, 7d or 4w; " USUAL_AGE " by default" },
			JSON_OPTION,
			{ 0 },
		},
	.decides = true,
	.run = run,
};
