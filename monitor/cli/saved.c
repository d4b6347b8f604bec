/*
 * saved.c: what an editor's plugin runs after a save. Both texts come through standard input,
 * since a temporary file would be within the writer's reach.
 */
#include "base/io.h"
#include "cli/cli.h"
#include "report/show.h"

static int read_texts(struct context *cx, const char *length, struct buf *input, struct save *save)
{
	if (!*length || length[strspn(length, "0123456789")])
		return cli_misuse(cx, "'%s' is not a number of bytes", length);
	unsigned long long split = strtoull(length, NULL, 10);
	int status = io_read(input, STDIN_FILENO, (size_t)2 * FORMAT_MAX_BYTES);

	if (status == -EFBIG)
		return error_say(&cx->err, EFBIG, "the text is over the limit of 32 MiB");
	if (status < 0)
		return error_set(&cx->err, -status, "cannot read standard input");
	if (split > input->len)
		return cli_misuse(cx, "standard input has only %zu bytes, not %s", input->len,
				  length);
	const char *text = buf_str(input).data;

	save->original = str_copy(&cx->arena, (struct str){ text, split });
	save->saved = (struct str){ text + split, input->len - split };
	return 0;
}

/* This runs on every save, so it looks at what the ledger knows instead of walking the tree. */
static int look(struct context *cx, const char *path)
{
	cli_sync(cx);
	workspace_recall(cx->workspace, workspace_scan(cx->workspace));
	scan_visit(workspace_scan(cx->workspace), path);
	return workspace_reconcile(cx->workspace, &(struct reconcile){ 0 }, &cx->err);
}

static int decide(struct context *cx, const struct save *save, struct changes *own)
{
	struct decision decision = { .arena = &cx->arena };
	int status = save_changes(own, cx->workspace, save, &cx->arena, &cx->err);

	if (status < 0)
		return status;
	if (own->len && agent_is_at_work(cx->policy))
		return error_say(&cx->err, EPERM,
				 "%s is not approved, since the environment shows an agent. See: "
				 "hostgate diff %s",
				 save->path, change_short_id(&own->at[0].id).text);
	if (!own->len || cli_flag(cx, "dry-run"))
		return 0;
	status = decision_save(cx->workspace, save, &decision, &cx->err);
	*own = decision.done;
	return status < 0 ? status : decision_settle(cx, cx->workspace);
}

/* What is held or gated in the file, or is called by the save's own changes, apart from those. */
static int find_left(struct context *cx, const char *path, const struct changes *own,
		     struct changes *left)
{
	struct changes pending;
	int status = choose_pending(cx, cx->workspace, &pending);
	struct changes others = group_without(&pending, own, &cx->arena);

	vec_each (change, &others) {
		const struct entry *entry =
			scan_find(workspace_scan(cx->workspace), change->path, change->key);
		bool called =
			own->len && entry && entry->caller && streq(entry->caller->path, path);

		if ((called || streq(change->path, path)) && change->action > ACTION_FLAG)
			vec_push(&cx->arena, left, *change);
	}
	return status;
}

static int report(struct context *cx, const struct changes *own, const struct changes *left)
{
	struct screen screen = screen_for(stdout);

	if (cli_flag(cx, "json")) {
		struct json json = json_begin(stdout);

		json_changes(&json, "changes", own);
		json_changes(&json, "pending", left);
		json_end(&json);
	} else {
		decision_show(&screen, cli_flag(cx, "dry-run") ? "Would approve" : "Approved", own);
		if (left->len)
			screen_say(&screen, "Still to be reviewed:");
		show_list(&screen, left, 0);
	}
	return left->len ? EXIT_PENDING : EXIT_FINE;
}

static int run(struct context *cx, int argc, char **argv)
{
	scoped(buf_free) struct buf input = { 0 };
	struct changes own = { 0 }, left = { 0 };
	struct save save = { 0 };
	const char *file = "";
	int status = read_texts(cx, argv[2], &input, &save);

	(void)argc;
	if (status == 0)
		status = choose_absolute(cx, argv[1], &file);
	if (status < 0)
		return status;
	status = choose_workspace(cx, file);
	if (status == -ESRCH || (status == 0 && choose_path(cx, file, &save.path) < 0))
		return report(cx, &own, &left);
	if (status == 0 && look(cx, save.path) < 0)
		complain("%s", cx->err.text);
	if (status == 0)
		status = decide(cx, &save, &own);
	if (status == 0)
		status = find_left(cx, save.path, &own, &left);
	return status < 0 ? status : report(cx, &own, &left);
}

const struct subcommand saved_command = {
	.name = "saved",
	.usage = "[--dry-run] [--json] FILE LENGTH",
	.summary = "For editors: approve what you changed in a saved file",
	.details = "Standard input has the text that you started from, which is LENGTH bytes\n"
		   "long, and then the text that was saved. The entries in which they differ are\n"
		   "approved, and put back if the watcher has held them.",
	.options =
		(const struct cli_option[]){
			{ .name = "dry-run",
			  .help = "Only list what would be approved",
			  .letter = 'n' },
			JSON_OPTION,
			{ 0 },
		},
	.least = 2,
	.most = 2,
	.decides = true,
	.heeds_mark = true,
	.run = run,
};
