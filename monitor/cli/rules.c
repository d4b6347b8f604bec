/* rules.c: `hostgate rules`: the policy in force, and checking a pack. */
#include "base/text.h"
#include "cli/cli.h"
#include "scan/lint.h"

enum {
	MOST_PATHS = 4
};

static const char *const tiers[] = { "shipped", "administrator", "person" };

static enum action clause_action(const struct clause *clause)
{
	if (clause->harmless)
		return ACTION_NONE;
	return clause->action ? clause->action : trigger_action(clause->trigger);
}

/* What can happen to a change that the rule finds, the strongest first. */
static struct strings actions_of(const struct rule *rule, struct arena *arena)
{
	struct strings names = { 0 };
	unsigned seen = 1U << clause_action(&rule->base);

	vec_each (clause, rule_clauses(rule))
		seen |= 1U << clause_action(clause);
	for (enum action action = ACTION_HOLD; action > ACTION_NONE; action--)
		if (seen & 1U << action)
			vec_push(arena, &names, action_name(action));
	return names;
}

static void json_rule(struct json *json, const struct rule *rule, struct arena *arena)
{
	struct strings actions = actions_of(rule, arena);

	json_open(json, NULL, '{');
	json_string(json, "id", rule->id);
	json_string(json, "pack", rule->pack);
	json_string(json, "from", tiers[rule->tier]);
	json_string(json, "file", rule->file);
	json_number(json, "line", rule->line);
	json_strings(json, "paths", &rule->paths);
	json_string(json, "format", rule->format ? rule->format->name : NULL);
	json_bool(json, "tree", rule->tree != NULL);
	json_string(json, "trigger", trigger_name(rule->base.trigger));
	json_strings(json, "actions", &actions);
	json_string(json, "says", rule->base.says);
	json_string(json, "source", rule->source);
	json_string(json, "why", rule->why);
	json_close(json, '}');
}

static void json_tool(struct json *json, const struct tool *tool)
{
	json_open(json, NULL, '{');
	json_strings(json, "names", &tool->names);
	json_bool(json, "shim", tool->shim);
	json_string(json, "from", tiers[tool->origin.tier]);
	json_string(json, "file", tool->origin.file);
	json_number(json, "line", tool->origin.line);
	json_close(json, '}');
}

static void list_json(struct context *cx)
{
	struct json json = json_begin(stdout);

	json_strings(&json, "packs", &cx->policy->files);
	json_open(&json, "rules", '[');
	vec_each (rule, &cx->policy->rules)
		json_rule(&json, *rule, &cx->arena);
	json_close(&json, ']');
	json_open(&json, "tools", '[');
	vec_each (tool, &cx->policy->tools)
		json_tool(&json, *tool);
	json_close(&json, ']');
	json_end(&json);
}

static void show_rule(const struct screen *screen, const struct rule *rule, struct arena *arena)
{
	struct pen pen = pen_begin(screen, STYLE_PLAIN, "  ", "      ");

	pen_word(&pen, "",
		 arena_printf(arena, "%-26s %-9s", rule->id, trigger_name(rule->base.trigger)));
	for (size_t i = 0; i < rule->paths.len && i < MOST_PATHS; i++)
		pen_word(&pen, " ", rule->paths.at[i]);
	if (rule->paths.len > MOST_PATHS)
		pen_word(&pen, " ",
			 arena_printf(arena, "and %zu more", rule->paths.len - MOST_PATHS));
	pen_end(&pen);
}

static void show_tools(const struct screen *screen, const struct policy *policy, const char *file)
{
	struct pen pen = { 0 };

	vec_each (tool, &policy->tools) {
		if (!streq((*tool)->origin.file, file))
			continue;
		if (!pen.screen)
			pen = pen_begin(screen, STYLE_FAINT, "  Tools:", "      ");
		vec_each (name, &(*tool)->names)
			pen_word(&pen, " ", *name);
	}
	if (pen.screen)
		pen_end(&pen);
}

static void list_text(struct context *cx)
{
	struct screen screen = screen_for(stdout);

	vec_each (file, &cx->policy->files) {
		struct pen pen = pen_begin(&screen, STYLE_BOLD, "", "  ");

		pen_word(&pen, "", *file);
		pen_end(&pen);
		vec_each (rule, &cx->policy->rules)
			if (streq((*rule)->file, *file))
				show_rule(&screen, *rule, &cx->arena);
		show_tools(&screen, cx->policy, *file);
	}
}

static void report_json(const struct lint *lint)
{
	struct json json = json_begin(stdout);

	json_number(&json, "packs", (int64_t)lint->packs);
	json_number(&json, "rules", (int64_t)lint->rules);
	json_number(&json, "examples", (int64_t)lint->examples);
	json_strings(&json, "errors", &lint->errors);
	json_strings(&json, "warnings", &lint->warnings);
	json_end(&json);
}

static void report_text(const struct lint *lint)
{
	size_t errors = lint->errors.len, warnings = lint->warnings.len;

	vec_each (text, &lint->errors)
		fprintf(stderr, "error: %s\n", text_safe(lint->arena, *text));
	vec_each (text, &lint->warnings)
		fprintf(stderr, "warning: %s\n", text_safe(lint->arena, *text));
	printf("Checked %zu rule%s and %zu example%s in %zu pack%s: %zu error%s, %zu warning%s.\n",
	       lint->rules, plural(lint->rules), lint->examples, plural(lint->examples),
	       lint->packs, plural(lint->packs), errors, plural(errors), warnings,
	       plural(warnings));
}

static int lint_files(struct context *cx, int count, char **files)
{
	struct lint lint = { .arena = &cx->arena };
	int status = dirs_find(&cx->dirs, &cx->arena, &cx->err);

	if (status < 0)
		return status;
	if (count == 0)
		lint_pack(&lint, &cx->dirs, NULL);
	for (int i = 0; i < count; i++)
		lint_pack(&lint, &cx->dirs, files[i]);
	if (cli_flag(cx, "json"))
		report_json(&lint);
	else
		report_text(&lint);
	return lint.errors.len ? EXIT_ERROR : EXIT_FINE;
}

static int run(struct context *cx, int argc, char **argv)
{
	if (argc > 1 && streq(argv[1], "lint"))
		return lint_files(cx, argc - 2, argv + 2);
	if (argc > 1 && !streq(argv[1], "list"))
		return cli_misuse(cx, "expected list or lint, not '%s'", argv[1]);
	if (argc > 2)
		return cli_misuse(cx, "list takes no file");
	int status = cli_policy(cx);

	if (status == 0 && cli_flag(cx, "json"))
		list_json(cx);
	else if (status == 0)
		list_text(cx);
	return status;
}

const struct subcommand rules_command = {
	.name = "rules",
	.usage = "[--json] [list | lint [FILE...]]",
	.summary = "List the rules in force, or check a rule pack",
	.details = "lint loads each FILE with the packs in force, in place of any of the same\n"
		   "name, and runs its examples. With no FILE it checks all that is in force.\n"
		   "It exits with 2 if it finds an error. hostgate-rules(5) has the format.",
	.options = (const struct cli_option[]){ JSON_OPTION, { 0 } },
	.most = ANY_NUMBER,
	.run = run,
};
