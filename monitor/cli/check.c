/* check.c: hostgate check, which gives the guard's verdict and runs nothing. */
#include "cli/commands.h"
#include "cli/passage.h"
#include "report/json.h"
#include "report/show.h"

static void add_all(struct changes *out, const struct changes *more, struct arena *arena)
{
	vec_each (change, more)
		vec_push(arena, out, *change);
}

/* Returns whether the stop would refuse, or a negative errno. */
static int check_stop(struct changes *found, struct passage *passage, struct stop *stop)
{
	bool quiet = cli_flag(passage->cx, "json");
	struct hindrance hindrance;
	int status = stop_judge(&hindrance, passage, stop);

	if (status < 0)
		return status;
	if (hindrance.changes.len || hindrance.kind == HINDRANCE_CONTESTED) {
		add_all(found, &hindrance.changes, &passage->cx->arena);
		if (!quiet)
			passage_explain(passage, stop, &hindrance, stdout);
		return stop_enforces(stop);
	}
	status = stop_review_incoming(passage, stop);
	if (status < 0 || !stop->incoming.changes.len)
		return status < 0 ? status : 0;
	add_all(found, &stop->incoming.changes, &passage->cx->arena);
	if (!quiet)
		passage_explain_incoming(passage, stop, stdout);
	return 1;
}

static int check_command_line(struct changes *found, struct passage *passage)
{
	int status = passage_open(passage, false);
	bool refused = false;

	passage->supposing = true;
	for (size_t i = 0; status >= 0 && i < passage->stops.len; i++) {
		status = check_stop(found, passage, &passage->stops.at[i]);
		refused |= status > 0;
	}
	return status < 0 ? status : refused;
}

static int check_workspace(struct changes *found, struct context *cx)
{
	struct screen screen = screen_for(stdout);
	struct changes pending = { 0 };
	int status = cli_workspace(cx, NULL);

	if (status >= 0)
		status = cli_refresh(cx);
	if (status < 0)
		return status;
	changes_pending(&pending, cx->ledger, workspace_registration(cx->workspace)->id,
			&cx->arena);
	vec_each (change, &pending)
		if (change->action >= ACTION_GATE)
			vec_push(&cx->arena, found, *change);
	if (found->len && !cli_flag(cx, "json")) {
		show_list(&screen, found, 0);
		screen_hint(&screen, "To review", "review");
	}
	status = ledger_check(cx->ledger, &cx->err);
	return status < 0 ? status : found->len > 0;
}

static int run(struct context *cx, int argc, char **argv)
{
	scoped(passage_close) struct passage passage = { 0 };
	struct changes found = { 0 };

	/* A tool that is not installed here is still judged by its name. */
	if (argc > 1 && passage_start(&passage, cx, argc - 1, argv + 1) < 0)
		passage.program = arena_printf(&cx->arena, "/%s", argv[1]);
	int status = argc > 1 ? check_command_line(&found, &passage) : check_workspace(&found, cx);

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
