#include "cli/cli.h"
#include "report/show.h"
#include "report/terminal.h"

/* The text that a person would see is part of each item. */
static int print_json(struct context *cx, const struct changes *changes)
{
	scoped(callees_free) struct callees callees = callees_among(changes);
	scoped(blame_free) struct blame blame = { 0 };
	struct json json = json_begin(stdout);
	int status = 0;

	json_open(&json, "changes", '[');
	for (size_t i = 0; i < changes->len && status == 0; i++) {
		const struct change *change = &changes->at[i];

		json_open(&json, NULL, '{');
		json_change(&json, change, &callees);
		status = json_diff(&json, cx->workspace, change, &blame, &cx->err);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_end(&json);
	return status;
}

static int print_text(struct context *cx, const struct changes *changes, bool named)
{
	scoped(page_close) struct page page;

	page_open(&page, stdout);
	int status = show_diffs(&page.screen, cx->workspace, changes, &cx->err);

	if (!changes->len)
		screen_say(&page.screen, "Nothing is pending%s.", named ? " there" : "");
	if (status < 0 || !changes->len || !change_is_pending(changes->at))
		return status;
	struct short_id id = change_short_id(&changes->at[0].id);

	fputc('\n', page.screen.out);
	if (changes->len > 1) {
		screen_hint_in(&page.screen, "To decide", "review", cx->root);
		return 0;
	}
	screen_hint(&page.screen, "To allow it", "approve %s", id.text);
	screen_hint(&page.screen, "To refuse it", "reject %s", id.text);
	return 0;
}

static int choose(struct context *cx, char **words, struct changes *out)
{
	struct changes pending = { 0 };
	struct change_choice choice = { 0 };
	int status = choose_pending(cx, cx->workspace, &pending);

	if (status < 0)
		return status;
	if (!*words) {
		struct changes marked = changes_marked(cx->workspace, &pending, &cx->arena);

		*out = changes_marked_first(&pending, &marked, &cx->arena);
		return 0;
	}
	status = choose_changes(cx, words, &pending, &choice);
	if (status < 0)
		return status;
	struct changes family = group_with_callees(&pending, &choice.changes, &cx->arena);
	struct changes callees = group_without(&family, &choice.changes, &cx->arena);

	*out = choice.changes;
	vec_each (callee, &callees)
		vec_push(&cx->arena, out, *callee);
	return 0;
}

static int run(struct context *cx, int argc, char **argv)
{
	struct changes changes = { 0 };
	int status = choose_workspace(cx, argv[1]);

	if (status == 0 && cli_refresh_ledger(cx) < 0)
		complain("%s", cx->err.text);
	if (status == 0)
		status = choose(cx, argv + 1, &changes);
	if (status < 0)
		return status;
	status = cli_flag(cx, "json") ? print_json(cx, &changes)
				      : print_text(cx, &changes, argc > 1);
	if (status < 0 || cx->sandboxed)
		return status;
	return workspace_mark_shown(cx->workspace, &changes, &cx->err);
}

const struct subcommand diff_command = {
	.name = "diff",
	.usage = "[--json] [ID|PATH...]",
	.summary = "Show what changed, when it would run and through what",
	.details = "Shows all that is pending, or the named changes and those that they call.",
	.options = (const struct cli_option[]){ JSON_OPTION, { 0 } },
	.most = ANY_NUMBER,
	.run = run,
};
