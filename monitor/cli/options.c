#include "base/clock.h"
#include "cli/cli.h"

#include <getopt.h>

enum {
	FIRST_LONG = 256, /* getopt's number for a command's first option. */
};

static size_t count_options(const struct subcommand *command)
{
	size_t count = 0;

	while (command->options && command->options[count].name)
		count++;
	return count;
}

const struct strings *cli_values(const struct context *cx, const char *name)
{
	static const struct strings none;

	for (size_t i = 0; i < count_options(cx->command); i++)
		if (streq(cx->command->options[i].name, name))
			return &cx->given[i];
	return &none;
}

const char *cli_value(const struct context *cx, const char *name)
{
	const struct strings *values = cli_values(cx, name);

	return values->len ? values->at[values->len - 1] : NULL;
}

bool cli_flag(const struct context *cx, const char *name)
{
	return cli_value(cx, name) != NULL;
}

int cli_misuse(struct context *cx, const char *fmt, ...)
{
	char cause[512];
	va_list args;

	va_start(args, fmt);
	vsnprintf(cause, sizeof(cause), fmt, args);
	va_end(args);
	return error_say(&cx->err, EINVAL, "%s. See: hostgate help %s", cause, cx->command->name);
}

int cli_exclusive(struct context *cx, const char *const *names)
{
	for (const char *first = NULL; *names; names++) {
		if (!cli_flag(cx, *names))
			continue;
		if (first)
			return cli_misuse(cx, "--%s and --%s exclude each other", first, *names);
		first = *names;
	}
	return 0;
}

int cli_duration(struct context *cx, const char *text, int64_t *out)
{
	static const char units[] = "smhdw";
	static const int64_t seconds[] = { 1, 60, 3600, 86400, 604800 };
	size_t digits = strspn(text, "0123456789");
	const char *unit = text[digits] ? strchr(units, text[digits]) : NULL;

	if (!digits || !unit || text[digits + 1])
		return cli_misuse(cx, "'%s' is not a time such as 90s, 30m, 2h, 7d or 4w", text);
	/* Half the range is left for the date that it is added to. */
	if (__builtin_mul_overflow(strtoll(text, NULL, 10), seconds[unit - units] * SECOND, out) ||
	    *out > INT64_MAX / 2)
		return cli_misuse(cx, "'%s' is too long a time", text);
	return 0;
}

/* Fills in getopt's two descriptions of the options. */
static struct option *describe(struct context *cx, struct buf *letters)
{
	size_t count = count_options(cx->command);
	struct option *longs = arena_alloc(&cx->arena, (count + 2) * sizeof(*longs));

	/* "-" hands over each operand in its turn, whatever POSIXLY_CORRECT says. */
	buf_adds(letters, cx->command->runs_another ? "+:h" : "-:h");
	for (size_t i = 0; i < count; i++) {
		const struct cli_option *option = &cx->command->options[i];

		longs[i].name = option->name;
		longs[i].has_arg = option->value ? required_argument : no_argument;
		longs[i].val = option->letter ? option->letter : FIRST_LONG + (int)i;
		if (option->letter)
			buf_printf(letters, "%c%s", option->letter, option->value ? ":" : "");
	}
	longs[count] = (struct option){ "help", no_argument, NULL, 'h' };
	return longs;
}

static int bad_option(struct context *cx, int code, const char *word)
{
	if (code == ':')
		return cli_misuse(cx, "%s needs a value", word);
	if (optopt && skip_prefix(word, "--"))
		return cli_misuse(cx, "%.*s takes no value", (int)strcspn(word, "="), word);
	return cli_misuse(cx, "%s has no option %s", cx->command->name, word);
}

static int check_operands(struct context *cx, const struct strings *operands)
{
	const struct subcommand *command = cx->command;

	if (operands->len < (size_t)command->least)
		return cli_misuse(cx, "usage: hostgate %s %s", command->name, command->usage);
	if (command->most != ANY_NUMBER && operands->at && operands->len > (size_t)command->most)
		return cli_misuse(cx, "unexpected argument '%s'", operands->at[command->most]);
	return 0;
}

int options_parse(struct context *cx, int argc, char **argv)
{
	scoped(buf_free) struct buf letters = { 0 };
	const struct option *longs = describe(cx, &letters);
	struct strings operands = { 0 };

	cx->given = arena_alloc(&cx->arena, (count_options(cx->command) + 1) * sizeof(*cx->given));
	for (int code, word = 1; (code = getopt_long(argc, argv, letters.data, longs, NULL)) != -1;
	     word = optind) {
		if (code == 'h')
			return 0;
		if (code == '?' || code == ':')
			return bad_option(cx, code, argv[word]);
		if (code == 1)
			vec_push(&cx->arena, &operands, optarg);
		for (size_t i = 0; longs[i].name; i++)
			if (longs[i].val == code)
				vec_push(&cx->arena, &cx->given[i], longs[i].has_arg ? optarg : "");
	}
	for (int i = optind; i < argc; i++)
		vec_push(&cx->arena, &operands, argv[i]);
	for (size_t i = 0; i < operands.len; i++)
		argv[i + 1] = (char *)operands.at[i];
	argv[operands.len + 1] = NULL;
	int status = check_operands(cx, &operands);

	return status < 0 ? status : (int)operands.len + 1;
}

static void option_help(const struct cli_option *option)
{
	scoped(buf_free) struct buf form = { 0 };

	if (option->letter)
		buf_printf(&form, "-%c, ", option->letter);
	buf_printf(&form, "--%s %s", option->name, option->value ? option->value : "");
	printf("  %-19s %s\n", form.data, option->help);
}

void options_help(const struct subcommand *command)
{
	printf("usage: hostgate %s%s%s\n", command->name, *command->usage ? " " : "",
	       command->usage);
	if (command->summary)
		printf("\n%s.\n", command->summary);
	if (command->details)
		printf("\n%s\n", command->details);
	printf("\nOptions:\n");
	for (size_t i = 0; i < count_options(command); i++)
		if (command->options[i].help)
			option_help(&command->options[i]);
	option_help(&(struct cli_option){ "help", NULL, "Show this help", 'h' });
}
