/*
 * saved.c: what an editor's plugin runs around a save. The texts come through standard input,
 * since a temporary file would be within the writer's reach.
 */
#include "base/io.h"
#include "cli/cli.h"
#include "quarantine/typing.h"
#include "report/show.h"

#include <assert.h>

/* Cuts standard input into texts by their lengths, which end with NULL, and pairs those. */
static int read_texts(struct context *cx, char **lengths, struct saves *saves)
{
	scoped(buf_free) struct buf input = { 0 };
	size_t count = 0, used = 0;

	for (; lengths[count]; count++)
		if (!*lengths[count] || lengths[count][strspn(lengths[count], "0123456789")])
			return cli_misuse(cx, "'%s' is not a number of bytes", lengths[count]);
	if (count > 1 && !cli_flag(cx, "before"))
		return cli_misuse(cx, "only --before takes more than one length");
	if (count % 2 == 0)
		return cli_misuse(cx, "texts come in pairs, and all but the last need a length");
	int status = io_read(&input, STDIN_FILENO, (size_t)2 * FORMAT_MAX_BYTES);

	if (status == -EFBIG)
		return error_say(&cx->err, EFBIG, "the text is over the limit of 32 MiB");
	if (status < 0)
		return error_set(&cx->err, -status, "cannot read standard input");
	for (size_t i = 0; i <= count; i++) {
		size_t left = input.len - used;
		unsigned long long len = i < count ? strtoull(lengths[i], NULL, 10) : left;

		if (len > left)
			return cli_misuse(cx, "standard input has only %zu bytes, not %s", left,
					  lengths[i]);
		struct str text =
			str_copy(&cx->arena, (struct str){ buf_str(&input).data + used, len });

		if (i % 2 == 0)
			vec_push(&cx->arena, saves, (struct save){ .original = text });
		else
			saves->at[saves->len - 1].saved = text;
		used += len;
	}
	return 0;
}

/* This runs on every save, so it looks at what the ledger knows instead of walking the tree. */
static int look(struct context *cx, const char *path)
{
	/* An editor waits only so long before it writes. */
	if (!cli_flag(cx, "before"))
		cli_sync(cx);
	workspace_recall(cx->workspace, workspace_scan(cx->workspace));
	scan_visit(workspace_scan(cx->workspace), path);
	return workspace_reconcile(cx->workspace, &(struct reconcile){ 0 }, &cx->err);
}

/* Returns 1 if the save has been of any concern, and 0 if not. */
static int decide(struct context *cx, const struct save *save, struct changes *own)
{
	struct decision decision = { .arena = &cx->arena };
	int status = save_changes(own, cx->workspace, save, &cx->arena, &cx->err);

	if (status < 0)
		return status;
	if (own->len && agent_is_marked(cx->policy))
		return error_say(&cx->err, EPERM,
				 "%s is not approved, since the environment shows an agent. See: "
				 "hostgate diff %s",
				 save->path, change_short_id(&own->at[0].id).text);
	if (cli_flag(cx, "dry-run"))
		return own->len > 0;
	int ended = typing_end(cx->workspace, save, &decision, &cx->err);

	if (ended < 0 || (!ended && !own->len))
		return ended;
	if (own->len)
		status = decision_save(cx->workspace, save, &decision, &cx->err);
	*own = decision.done;
	if (status == 0)
		status = decision_settle(cx, cx->workspace);
	/* The daemon may just have held what a writer put there during the save. */
	if (status == 0)
		status = look(cx, save->path);
	return status < 0 ? status : 1;
}

/* What is held or gated in the file, or with callees is called by it, apart from own. */
static int find_left(struct context *cx, const char *path, bool callees, const struct changes *own,
		     struct changes *left)
{
	struct changes pending;
	int status = choose_pending(cx, cx->workspace, &pending);
	struct changes others = group_without(&pending, own, &cx->arena);

	vec_each (change, &others) {
		const struct entry *entry =
			scan_find(workspace_scan(cx->workspace), change->path, change->key);
		bool called = callees && entry && entry->caller && streq(entry->caller->path, path);

		if ((called || streq(change->path, path)) && change->action > ACTION_FLAG)
			vec_push(&cx->arena, left, *change);
	}
	return status;
}

static int report(struct context *cx, const struct changes *own, const struct changes *left,
		  bool automation)
{
	struct screen screen = screen_for(stdout);

	if (cli_flag(cx, "json")) {
		struct json json = json_begin(stdout);

		json_changes(&json, "changes", own);
		json_changes(&json, "pending", left);
		if (cli_flag(cx, "before"))
			json_bool(&json, "automation", automation);
		json_end(&json);
	} else {
		decision_show(&screen, cli_flag(cx, "dry-run") ? "Would approve" : "Approved", own);
		if (left->len)
			screen_say(&screen, "Still to be reviewed:");
		show_list(&screen, left, 0);
	}
	return left->len ? EXIT_PENDING : EXIT_FINE;
}

static int before_write(struct context *cx, const struct saves *saves)
{
	struct decision decision = { .arena = &cx->arena };
	int status = typing_begin(cx->workspace, saves, &decision, &cx->err);

	return status < 0 ? status : report(cx, &decision.done, &(struct changes){ 0 }, status);
}

static int run(struct context *cx, int argc, char **argv)
{
	struct changes own = { 0 }, left = { 0 };
	struct saves saves = { 0 };
	const char *file = "", *path = "";
	int status = cli_exclusive(cx, (const char *[]){ "before", "dry-run", NULL });

	(void)argc;
	if (status == 0)
		status = read_texts(cx, argv + 2, &saves);
	if (status == 0)
		status = choose_absolute(cx, argv[1], &file);
	if (status < 0)
		return status;
	status = choose_workspace(cx, file);
	if (status == -ESRCH || (status == 0 && choose_path(cx, file, &path) < 0))
		return report(cx, &own, &left, false);
	if (status < 0)
		return status;
	assert(saves.at);
	vec_each (save, &saves)
		save->path = path;
	if (look(cx, path) < 0)
		complain("%s", cx->err.text);
	if (cli_flag(cx, "before"))
		return before_write(cx, &saves);
	status = decide(cx, saves.at, &own);
	if (status >= 0)
		status = find_left(cx, path, status > 0, &own, &left);
	return status < 0 ? status : report(cx, &own, &left, true);
}

const struct subcommand saved_command = {
	.name = "saved",
	.usage = "[--before|--dry-run] [--json] FILE LENGTH...",
	.summary = "For editors: approve what you changed in a saved file",
	.details = "Standard input has the text that you started from, which is LENGTH bytes\n"
		   "long, and then the text that was saved. The entries in which they differ are\n"
		   "approved, and put back if the watcher has held them. With --before they are\n"
		   "never held, and each two further lengths add a pair of texts.",
	.options =
		(const struct cli_option[]){
			{ .name = "before", .help = "The file is about to be written" },
			{ .name = "dry-run",
			  .help = "Only list what would be approved",
			  .letter = 'n' },
			JSON_OPTION,
			{ 0 },
		},
	.least = 2,
	.most = ANY_NUMBER,
	.decides = true,
	.heeds_mark = true,
	.run = run,
};
