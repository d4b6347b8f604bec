#include "integrate/hook.h"
#include "cli/cli.h"

#include <unistd.h>

/* It prints its own errors: main would exit with 2, which blocks the agent's tool. */
static int run(struct context *cx, int argc, char **argv)
{
	struct protocol protocol;
	const char *reply = NULL;

	(void)argc;
	if (isatty(STDIN_FILENO))
		return cli_misuse(cx, "an agent runs this, with an event on standard input");
	cx->dirs.state = cli_value(cx, "state");
	if (dirs_find_packs(&cx->dirs, &cx->arena, &cx->err) < 0 ||
	    protocol_find(&protocol, argv[1], &cx->dirs, &cx->arena, &cx->err) < 0) {
		complain("%s", cx->err.text);
		return HOOK_FAILED;
	}
	int status =
		hook_answer(&reply, &protocol, STDIN_FILENO, cli_decision_in, &cx->dirs, &cx->err);

	if (status < 0) {
		complain("%s", cx->err.text);
		return hook_abstain(&protocol);
	}
	if (reply)
		fputs(reply, stdout);
	return status;
}

const struct subcommand hook_command = {
	.name = "hook",
	.usage = "[--state DIR] AGENT",
	.summary = "For coding agents: tell the model what was held",
	.details = "Answers one event from claude, codex, copilot, cursor, gemini or opencode,\n"
		   "on standard input. `hostgate setup` has each agent call it. After a tool\n"
		   "call it tells the model what the watcher has held. Before one, it denies\n"
		   "commands such as `hostgate approve`: a courtesy, not a boundary.",
	.options =
		(const struct cli_option[]){
			{ .name = "state", .value = "DIR", .help = "Use this state folder" },
			{ 0 },
		},
	.least = 1,
	.most = 1,
	.run = run,
};
