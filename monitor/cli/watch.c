/* watch.c: runs the daemon in the foreground. */
#include "base/io.h"
#include "base/path.h"
#include "cli/cli.h"
#include "daemon/daemon.h"

static int enrol(struct context *cx, const char *dir)
{
	struct registration registration;
	int status = cli_registration(cx, dir, &registration);

	return status == -ESRCH ? cli_init(cx, dir) : status;
}

static int run(struct context *cx, int argc, char **argv)
{
	const char *format = cli_value(cx, "log");
	struct daemon_options options = {
		.json = cli_flag(cx, "json") || (format && streq(format, "json")),
		.notify = !cli_flag(cx, "no-notify"),
	};

	if (format && !streq(format, "json") && !streq(format, "text"))
		return cli_misuse(cx, "the log's format is text or json, not '%s'", format);
	if (format && streq(format, "text") && options.json)
		return cli_misuse(cx, "--json and --log text do not go together");
	const char *enforcer = cli_value(cx, "enforcer");

	if (enforcer && !*enforcer)
		return cli_misuse(cx, "--enforcer needs the path of a socket");
	if (enforcer)
		options.enforcer = path_join(&cx->arena, io_current_folder(&cx->arena), enforcer);
	int status = dirs_find(&cx->dirs, &cx->arena, &cx->err);

	for (int i = 1; status >= 0 && i < argc; i++)
		status = enrol(cx, argv[i]);
	if (status < 0)
		return status;
	/* The daemon loads its own, and replaces them as it goes. */
	ledger_close(cx->ledger);
	policy_free(cx->policy);
	cx->ledger = NULL;
	cx->policy = NULL;
	fflush(stdout);
	return daemon_run(&cx->dirs, &options, &cx->err);
}

static const struct cli_option options[] = {
	{ .name = "log", .value = "FORMAT", .help = "Write the log as text, or as json lines" },
	{ .name = "json", .help = "The same as --log json" },
	{ .name = "no-notify", .help = "Send no desktop notifications" },
	{ .name = "enforcer", .value = "SOCKET", .help = "Use the enforcer that listens there" },
	{ 0 },
};

const struct subcommand watch_command = {
	.name = "watch",
	.usage = "[--log text|json] [--json] [--no-notify] [--enforcer SOCKET] [DIR...]",
	.summary = "Run the daemon, which holds changes as they are written",
	.details = "It stays in the foreground and watches every registered workspace, including\n"
		   "those registered later. A DIR that is not registered goes through init first.",
	.options = options,
	.most = ANY_NUMBER,
	.run = run,
};
