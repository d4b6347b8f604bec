/* main.c: finds the command, runs it, and turns its result into an exit status. */
#include "base/text.h"
#include "cli/cli.h"

#include <malloc.h>

struct row {
	const char *section;
	const struct subcommand *command;
};

#define SECTION_ROW(title) { .section = (title) },
#define COMMAND_ROW(name) { .command = &name##_command },
static const struct row table[] = { COMMANDS(SECTION_ROW, COMMAND_ROW) };

static void overview(FILE *out)
{
	fputs("usage: hostgate COMMAND [ARG...]\n\n"
	      "Keeps this machine from running a workspace's automation until you have\n"
	      "reviewed it: git hooks and config, package scripts, editor tasks and the like.\n",
	      out);
	for (const struct row *row = table; row < table + countof(table); row++) {
		if (row->section)
			fprintf(out, "\n%s:\n", row->section);
		else if (row->command->summary)
			fprintf(out, "  %-9s %s\n", row->command->name, row->command->summary);
	}
	fputs("\nOptions:\n"
	      "  -h, --help     Show this help; for one command, hostgate help COMMAND\n"
	      "  -V, --version  Show the version\n",
	      out);
}

static int find_command(struct context *cx, const char *name)
{
	const char *nearest = NULL;
	size_t least = strlen(name) > 4 ? 3 : 2;

	for (const struct row *row = table; row < table + countof(table); row++) {
		if (!row->command)
			continue;
		if (streq(row->command->name, name)) {
			cx->command = row->command;
			return 0;
		}
		bool starts = name[0] && name[1] && skip_prefix(row->command->name, name);
		size_t distance = starts ? 0 : word_distance(name, row->command->name);

		if (distance < least && row->command->summary) {
			least = distance;
			nearest = row->command->name;
		}
	}
	if (nearest && *name != '-')
		return error_say(&cx->err, EINVAL, "there is no command '%s'. Did you mean '%s'?",
				 name, nearest);
	return error_say(&cx->err, EINVAL, "there is no %s '%s'. See: hostgate --help",
			 *name == '-' ? "option" : "command", name);
}

static bool asks_for_help(const char *word)
{
	return streq(word, "help") || streq(word, "--help") || streq(word, "-h");
}

static int help(struct context *cx, const char *name)
{
	if (!name || asks_for_help(name)) {
		overview(stdout);
		return EXIT_FINE;
	}
	int status = find_command(cx, name);

	if (status == 0)
		options_help(cx->command);
	return status;
}

/* It goes by the parsed options, since those may be abbreviated. */
static int keep_agent_out(struct context *cx, int argc, char **argv)
{
	struct strings words = { 0 };

	screen_withhold_hints(cli_withholds, cx);
	if (cx->command->heeds_mark)
		return 0;
	for (int i = 0; i < argc; i++)
		vec_push(&cx->arena, &words, argv[i]);
	for (const struct cli_option *option = cx->command->options; option && option->name;
	     option++)
		if (cli_flag(cx, option->name))
			vec_push(&cx->arena, &words,
				 arena_printf(&cx->arena, "--%s", option->name));
	const char *decision = cli_decision_in(&words, &cx->arena);

	return decision ? cli_refuse_agent(cx, decision) : 0;
}

/* argv starts at the command's name. */
static int dispatch(struct context *cx, int argc, char **argv)
{
	if (asks_for_help(argv[0]))
		return help(cx, argv[1]);
	if (streq(argv[0], "--version") || streq(argv[0], "-V")) {
		puts("hostgate " HOSTGATE_VERSION);
		return EXIT_FINE;
	}
	int status = find_command(cx, argv[0]);

	if (status < 0)
		return status;
	argc = options_parse(cx, argc, argv);
	if (argc == 0)
		options_help(cx->command);
	if (argc <= 0)
		return argc;
	status = keep_agent_out(cx, argc, argv);
	return status < 0 ? status : cx->command->run(cx, argc, argv);
}

int main(int argc, char **argv)
{
	scoped(cli_close) struct context cx = { 0 };

	if (argc < 2) {
		overview(stderr);
		return EXIT_ERROR;
	}
	/*
	 * A scan takes and frees megabytes for each large script. The daemon trims when it idles.
	 */
	mallopt(M_TRIM_THRESHOLD, 8 << 20);
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
	int status = dispatch(&cx, argc - 1, argv + 1);

	/* No command's answer stands on a query that has failed. */
	if (status >= 0 && cx.ledger && ledger_failed(cx.ledger))
		status = ledger_check(cx.ledger, &cx.err);
	errno = EIO; /* In case the write that failed was an earlier one. */
	if ((fflush(stdout) != 0 || ferror(stdout)) && status >= 0)
		status = error_set(&cx.err, errno, "cannot write to standard output");
	if (status < 0)
		complain("%s", cx.err.text);
	return status < 0 ? EXIT_ERROR : status;
}
