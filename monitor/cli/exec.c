/* exec.c: hostgate exec, which is also where a shim goes when there is something to decide. */
#include "cli/cli.h"

static int review(void *cx, struct workspace *workspace, const struct changes *changes)
{
	return cli_review(cx, workspace, changes);
}

static int confirm(void *cx, struct workspace *workspace, const struct changes *changes,
		   const char *question)
{
	return cli_confirm(cx, workspace, changes, question);
}

static int review_or_contain(bool *contain, void *cx, struct workspace *workspace,
			     const struct changes *changes)
{
	return cli_review_or_contain(contain, cx, workspace, changes);
}

struct guard_prompts cli_prompts(struct context *cx)
{
	return (struct guard_prompts){ review, confirm, review_or_contain, cx };
}

static int run(struct context *cx, int argc, char **argv)
{
	scoped(guard_request_free) struct guard_request request = cli_request(cx, argv + 1);
	const struct guard_prompts prompts = cli_prompts(cx);

	(void)argc;
	cx->dirs.state = cli_value(cx, "state");
	cx->dirs.config = cli_value(cx, "config");
	request.prompts = cli_interactive() ? &prompts : NULL;
	request.adopt_all = cli_flag(cx, "adopt");
	request.uncontained = request.adopt_all || cli_flag(cx, "no-contain");
	request.starts_agent = cli_flag(cx, "agent");
	request.relay = cli_value(cx, "relay");
	int status = cli_flag(cx, "hook") ? guard_run_hook(&request) : guard_run(&request);

	if (status >= 0)
		return status;
	complain("%s was not run: %s", request.title, cx->err.text);
	return EXIT_REFUSED;
}

const struct subcommand exec_command = {
	.name = "exec",
	.usage = "[--adopt] [--no-contain] -- CMD [ARG...]",
	.summary = "Run a command unless it depends on something unreviewed",
	.details =
		"Does what a shim does, for any command. A program that no pack knows needs a\n"
		"workspace with nothing held or gated. Exits 126 if it refuses, 127 if there is\n"
		"no such program, and otherwise with the command's own status.",
	.options =
		(const struct cli_option[]){
			{ "adopt", NULL, "Approve all the automation that the command writes", 0 },
			{ "no-contain", NULL, "Run it on the host, even in the contain profile",
			  0 },
			/* These are for hostgate-guard. */
			{ "state", "DIR", NULL, 0 },
			{ "config", "DIR", NULL, 0 },
			{ "relay", "DIR", NULL, 0 },
			{ "agent", NULL, NULL, 0 },
			{ "hook", NULL, NULL, 0 },
			{ 0 },
		},
	.least = 1,
	.most = ANY_NUMBER,
	.runs_another = true,
	.decides_with = (const char *const[]){ "--adopt", NULL },
	.heeds_mark = true,
	.run = run,
};
