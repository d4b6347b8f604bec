/*
 * complete.c: `hostgate complete WORD...`, for the shells' completions.
 *
 * Prints what the last word could be, one "word<TAB>description" a line, and ":files" if it
 * could be a file's name. The shell picks those that fit. All comes from the commands' own
 * tables and from the ledger as it stands, so that a key press never waits for a walk.
 */
#include "base/text.h"
#include "cli/cli.h"
#include "integrate/protocol.h"
#include "report/forms.h"
#include "report/show.h"
#include "sandbox/loadout.h"

#include <ctype.h>

enum {
	RECENT_EVENTS = 100
};

#define COMMAND_ADDRESS(name) &name##_command,
static const struct subcommand *const commands[] = { COMMANDS(NO_SECTION, COMMAND_ADDRESS) };

static void offer(struct context *cx, const char *word, const char *description)
{
	printf("%s\t%s\n", word, text_safe(&cx->arena, description));
}

static void offer_commands(struct context *cx)
{
	for (size_t i = 0; i < countof(commands); i++)
		if (commands[i]->summary)
			offer(cx, commands[i]->name, commands[i]->summary);
}

static void offer_options(struct context *cx, const struct subcommand *command)
{
	for (const struct cli_option *option = command->options; option && option->name; option++)
		if (option->help)
			offer(cx, arena_printf(&cx->arena, "--%s", option->name), option->help);
	offer(cx, "--help", "Show the help");
}

static void offer_id(struct context *cx, struct strings *seen, const struct change *change)
{
	const char *word = arena_strdup(&cx->arena, change_short_id(&change->id).text);

	if (strings_has(seen, word))
		return;
	vec_push(&cx->arena, seen, word);
	offer(cx, word, change_name(change, &cx->arena));
}

static void offer_ids(struct context *cx, const struct subcommand *command)
{
	struct registration registration;
	struct changes changes = { 0 };
	struct events events = { 0 };
	struct strings seen = { 0 };
	bool revokes = command == &revoke_command;

	if (cli_registration(cx, NULL, &registration) < 0)
		return;
	if (!revokes && command != &undo_command)
		changes_pending(&changes, cx->ledger, registration.id, &cx->arena);
	if (revokes || command == &show_command || command == &undo_command)
		history_list(&events, cx->ledger, registration.id, RECENT_EVENTS, &cx->arena);
	vec_each (change, &changes)
		offer_id(cx, &seen, change);
	vec_each (event, &events) {
		struct change change;

		if (!change_get(&change, cx->ledger, registration.id, &event->change, &cx->arena))
			continue;
		if (!revokes || change_is_approved(&change))
			offer_id(cx, &seen, &change);
	}
}

static void offer_actions(struct context *cx)
{
	for (enum action action = ACTION_HOLD; action > ACTION_NONE; action--)
		offer(cx, action_name(action), "action");
	offer(cx, "never", "action");
}

static void offer_loadouts(struct context *cx)
{
	struct strings names = { 0 };

	if (dirs_find(&cx->dirs, &cx->arena, &cx->err) == 0)
		loadout_list(&names, &cx->dirs, &cx->arena);
	vec_each (name, &names)
		offer(cx, *name, "loadout");
}

static void offer_agents(struct context *cx)
{
	struct protocols all = { 0 };

	if (dirs_find_packs(&cx->dirs, &cx->arena, &cx->err) == 0)
		protocols_load(&all, &cx->dirs, &cx->arena, &cx->err);
	vec_each (protocol, &all)
		offer(cx, protocol->name, protocol_text(protocol, "/title"));
}

static bool names_file(const char *placeholder)
{
	static const char *const names[] = { "PATH", "FILE", "DIR", "OLD", "ARG" };

	for (size_t i = 0; i < countof(names); i++)
		if (streq(placeholder, names[i]))
			return true;
	return false;
}

/* Offers what the alternatives in a piece of a usage line, such as "[ID|PATH...]", stand for. */
static void offer_piece(struct context *cx, const struct subcommand *command, char *piece,
			bool literals)
{
	for (const char *word; (word = strsep(&piece, "[]|."));) {
		if (streq(word, "ID"))
			offer_ids(cx, command);
		else if (streq(word, "AGENT"))
			offer_agents(cx);
		else if (names_file(word))
			puts(":files");
		else if (streq(word, "PROFILE"))
			for (enum profile profile = 0; profile <= PROFILE_CONTAIN; profile++)
				offer(cx, profile_name(profile), "profile");
		else if (streq(word, "FORMAT"))
			for (const struct form *form = forms; form->name; form++)
				offer(cx, form->name, "format");
		else if (streq(word, "ACTION"))
			offer_actions(cx);
		else if (literals && islower((unsigned char)*word))
			offer(cx, word, command->name);
	}
}

/* Returns the option that word spells, if that takes a value. */
static const struct cli_option *valued_option(const struct subcommand *command, const char *word)
{
	const char *name = skip_prefix(word, "--");

	for (const struct cli_option *option = command->options; option && option->name; option++) {
		const char letter[] = { '-', option->letter, '\0' };
		bool is_long = name && streq(name, option->name);
		bool is_short = option->letter && streq(word, letter);

		if (is_long || is_short)
			return option->value ? option : NULL;
	}
	return NULL;
}

/* Offers the pieces of the usage line that are option's value, or with NULL the operands. */
static void offer_usage(struct context *cx, const struct subcommand *command,
			const struct cli_option *option, bool first)
{
	char *rest = arena_strdup(&cx->arena, command->usage);
	const struct cli_option *before = NULL;

	for (char *piece; (piece = strsep(&rest, " "));) {
		const struct cli_option *owner = before;

		before = valued_option(command, piece + strspn(piece, "["));
		if (owner == option)
			offer_piece(cx, command, piece, option || first);
	}
}

static int run(struct context *cx, int argc, char **argv)
{
	const struct subcommand *command = NULL;

	for (size_t i = 0; i < countof(commands); i++)
		if (streq(commands[i]->name, argv[1]))
			command = commands[i];
	if (argc == 2 || (argc == 3 && streq(argv[1], "help")))
		offer_commands(cx);
	else if (command && argv[argc - 1][0] == '-')
		offer_options(cx, command);
	else if (command == &run_command && streq(argv[argc - 2], "--loadout"))
		offer_loadouts(cx);
	else if (command)
		offer_usage(cx, command, valued_option(command, argv[argc - 2]), argc == 3);
	return EXIT_FINE;
}

const struct subcommand complete_command = {
	.name = "complete",
	.usage = "-- WORD...",
	.least = 1,
	.most = ANY_NUMBER,
	.run = run,
};
