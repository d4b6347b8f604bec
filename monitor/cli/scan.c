#include "cli/cli.h"
#include "report/show.h"

static int by_name(const void *a, const void *b)
{
	const struct entry *left = *(const struct entry *const *)a;
	const struct entry *right = *(const struct entry *const *)b;
	int order = strcmp(left->path, right->path);

	return order ? order : strcmp(left->key, right->key);
}

static void print_json(struct context *cx, const char *root, const struct entries *entries)
{
	struct json json = json_begin(stdout);

	json_string(&json, "root", root);
	json_open(&json, "entries", '[');
	vec_each (it, entries) {
		const struct entry *entry = *it;

		json_open(&json, NULL, '{');
		json_string(&json, "path", entry->path);
		json_string(&json, "key", entry->key);
		json_string(&json, "rule", entry->rule ? entry->rule->id : NULL);
		json_string(&json, "trigger", trigger_name(entry->trigger));
		json_string(&json, "action", action_name(entry->action));
		json_bool(&json, "tree", entry->tree);
		json_string(&json, "says", entry->says);
		json_number(&json, "line", entry->line);
		json_string(&json, "note", entry->note);
		json_string(&json, "chain", entry_chain(entry, &cx->arena));
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_end(&json);
}

static void print_entry(const struct screen *screen, const struct entry *entry)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct pen pen = pen_begin(screen, action_style(entry->action), "", "      ");

	pen_word(&pen, "", action_name(entry->action));
	pen_word(&pen, "  ", arena_printf(&arena, "%-9s", trigger_name(entry->trigger)));
	show_name(&pen, entry->path, entry->key);
	pen_style(&pen, STYLE_FAINT);
	if (entry->says)
		pen_prose(&pen, " ",
			  arena_printf(&arena, "(%s%s%s)", entry->says, entry->note ? "; " : "",
				       entry->note ? entry->note : ""));
	pen_end(&pen);
}

static void print_text(const char *root, const struct entries *entries)
{
	struct screen screen = screen_for(stdout);

	vec_each (entry, entries)
		print_entry(&screen, *entry);
	screen_say(&screen, "%zu %s in %s", entries->len, entries->len == 1 ? "entry" : "entries",
		   root);
}

static int run(struct context *cx, int argc, char **argv)
{
	scoped(inspection_close) struct inspection inspection = { 0 };
	struct entries entries = { 0 };
	const char *root = "";
	int status = place_find(cx, argv[1], &root);

	(void)argc;
	if (status == 0)
		status = cli_policy(cx);
	if (status == 0)
		status = inspection_open(&inspection, root, cx->policy, cx->dirs.state, &cx->err);
	if (status != 0)
		return status;
	vec_each (entry, inspection.entries)
		if (!(*entry)->harmless)
			vec_push(&cx->arena, &entries, *entry);
	if (entries.len)
		qsort(entries.at, entries.len, sizeof(const struct entry *), by_name);
	if (cli_flag(cx, "json"))
		print_json(cx, root, &entries);
	else
		print_text(root, &entries);
	return EXIT_FINE;
}

const struct subcommand scan_command = {
	.name = "scan",
	.usage = "[--json] [DIR]",
	.summary = "List the automation in a folder, changing nothing",
	.details =
		"Each entry comes with what would happen to a change in it, and when it runs.\n"
		"DIR is by default the workspace around the current folder, else the top of its\n"
		"git work tree, else that folder.",
	.options = (const struct cli_option[]){ JSON_OPTION, { 0 } },
	.most = 1,
	.run = run,
};
