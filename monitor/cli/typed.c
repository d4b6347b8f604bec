/* typed.c: hostgate typed, which is for the shell's hook. shim/line.h has the protocol. */
#include "guard/typed.h"

#include "cli/cli.h"

#include <limits.h>

static int read_pid(struct context *cx, const char *text, pid_t *out)
{
	char *end;
	long number = strtol(text, &end, 10);

	if (*end || number <= 0 || number > INT_MAX)
		return cli_misuse(cx, "'%s' is not a process id", text);
	*out = (pid_t)number;
	return 0;
}

static int run(struct context *cx, int argc, char **argv)
{
	scoped(guard_request_free) struct guard_request request = cli_request(cx, argv + argc);
	const struct guard_prompts prompts = cli_prompts(cx);
	const char *text = getenv(LINE_VARIABLE), *ended = cli_value(cx, "end");
	struct line_shell shell = { .name = argv[1] };

	if (!ended && (argc < 3 || !text))
		return cli_misuse(cx,
				  "it needs a shell, its process id, and a line in " LINE_VARIABLE);
	int status = read_pid(cx, ended ? ended : argv[2], &shell.pid);

	if (status < 0)
		return status;
	cx->dirs.state = cli_value(cx, "state");
	request.prompts = cli_interactive() ? &prompts : NULL;
	if (ended)
		return typed_end(&request, shell.pid);
	for (int i = 3; i < argc; i++)
		vec_push(&cx->arena, &shell.aliases, argv[i]);
	status = typed_begin(&request, text, &shell);
	if (status < 0)
		return status;
	return status ? EXIT_FINE : LINE_REFUSED;
}

const struct subcommand typed_command = {
	.name = "typed",
	.usage = "SHELL PID [ALIAS=TEXT...] | --end PID",
	.options =
		(const struct cli_option[]){
			{ "state", "DIR", NULL, 0 },
			{ "end", "PID", NULL, 0 },
			{ 0 },
		},
	.most = ANY_NUMBER,
	.decides = true,
	.heeds_mark = true,
	.run = run,
};
