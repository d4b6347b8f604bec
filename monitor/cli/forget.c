#include "cli/cli.h"
#include "report/show.h"
#include "report/terminal.h"

/* Returns 1 to restore what is held, 0 to discard it, or a negative errno. */
static int decide(struct context *cx, const struct registration *registration,
		  const struct changes *held)
{
	static const char *const choices[] = { "restore", "discard", "quit", NULL };
	struct screen screen = screen_for(stderr);
	bool gone = place_has_gone(registration->root);

	if (!held->len || cli_flag(cx, "discard"))
		return 0;
	if (cli_flag(cx, "restore") && !gone)
		return 1;
	screen_say(&screen,
		   "These are in quarantine from %s, or belong with what is:", registration->root);
	show_list(&screen, held, 0);
	if (gone && (cli_flag(cx, "restore") || !cli_interactive()))
		return error_say(
			&cx->err, ENOENT,
			"%s has gone, so nothing can be put back. To save one, as for the first: "
			"hostgate show %s. To lose them: hostgate forget --discard %s",
			registration->root, change_short_id(&held->at[0].id).text,
			cli_quote(cx, registration->root));
	if (!cli_interactive())
		return cli_misuse(cx, "give --restore to put them back, where they can run, or "
				      "--discard to lose them");
	int key = terminal_ask(gone ? "The folder has gone. Lose them for good?"
				    : "Put them back, where they can run, or lose them for good?",
			       choices + gone);

	if (key != 'r' && key != 'd')
		return error_say(&cx->err, ECANCELED, "the workspace is still registered");
	return key == 'r';
}

static void print(struct context *cx, const struct registration *forgotten,
		  const struct changes *group, const struct changes *blocking, bool restored)
{
	const char *root = forgotten->root;
	struct registrations all = { 0 };
	struct screen screen = screen_for(stdout);
	struct changes held = group_where(group, change_is_held, &cx->arena);
	struct changes left = group_without(blocking, restored ? group : &held, &cx->arena);

	if (cli_flag(cx, "json")) {
		struct json json = many_json_begin(cx);

		json_string(&json, "root", root);
		json_bool(&json, "restored", restored);
		json_changes(&json, "changes", &held);
		json_changes(&json, "left", &left);
		many_json_end(cx, &json);
		return;
	}
	if (held.len)
		screen_say(&screen, "%s %zu held change%s.", restored ? "Put back" : "Discarded",
			   held.len, plural(held.len));
	show_list(&screen, &held, 0);
	vec_each (change, &held)
		if (change->renamed_to && !restored)
			screen_say(&screen, "What was %s still lies at %s.", change->path,
				   change->renamed_to);
	if (left.len && !place_has_gone(root)) {
		screen_say(&screen, "These stay in place unreviewed, and nothing stops them now:");
		show_list(&screen, &left, 0);
	}
	screen_say(&screen, "%s is no longer registered.", root);
	registry_list(&all, cx->ledger, &cx->arena);
	vec_each (other, &all)
		if (other->project == forgotten->project && other->active &&
		    other->kind != WORKSPACE_VACANT)
			screen_say(&screen, "%s, of the same project, still is.", other->root);
}

static void sync_daemon(void *cx)
{
	cli_sync(cx);
}

static int forget_one(struct context *cx, const char *dir)
{
	struct registration registration = { 0 };
	struct forgetting forgetting = { .sync = sync_daemon, .context = cx };
	struct changes blocking = { 0 };
	int status = cli_registration(cx, dir, &registration);

	if (status < 0)
		return status;
	cli_sync(cx);
	status = registration_held(&forgetting.held, cx->ledger, registration.id, &cx->arena,
				   &cx->err);
	if (status == 0)
		status = settings_pending(&blocking, cx, &registration, change_is_blocking);
	int restore = status < 0 ? status : decide(cx, &registration, &forgetting.held);

	status = restore > 0 ? cli_policy(cx) : restore;
	if (status < 0)
		return status;
	forgetting.policy = restore ? cx->policy : NULL;
	status = registration_forget(cx->ledger, &registration, &forgetting, &cx->arena, &cx->err);
	cli_sync(cx);
	if (status == 0)
		print(cx, &registration, &forgetting.held, &blocking, restore);
	return status;
}

/* The person has not named these, and their approvals cannot be brought back. */
static bool is_confirmed(const struct strings *roots)
{
	static const char *const choices[] = { "yes", "no", NULL };
	struct screen screen = screen_for(stderr);

	vec_each (root, roots)
		screen_say(&screen, "  %s", *root);
	return terminal_ask("Forget these workspaces, with their approvals?", choices) == 'y';
}

static int run(struct context *cx, int argc, char **argv)
{
	struct strings roots = { 0 };
	int status = cli_exclusive(cx, (const char *[]){ "restore", "discard", NULL });

	if (status < 0)
		return status;
	if (!many_asked(cx, argc))
		return forget_one(cx, argv[1]);
	status = many_workspaces(cx, argv + 1, &roots);
	if (status < 0)
		return status;
	bool found = cli_flag(cx, "all") || cli_flag(cx, "recursive");

	if (found && cli_interactive() && !is_confirmed(&roots))
		return error_say(&cx->err, ECANCELED, "nothing was forgotten");
	return many_run(cx, &roots, forget_one);
}

const struct subcommand forget_command = {
	.name = "forget",
	.usage = "[--restore|--discard] [--json] [--all|--recursive] [DIR...]",
	.summary = "Unregister a workspace, and offer back what is held",
	.details =
		"Its history and approvals go too, unless a linked worktree shares them. DIR may\n"
		"have gone. If anything is held, it asks or needs one of the two options.",
	.options =
		(const struct cli_option[]){
			{ .name = "restore", .help = "Approve what is held and put it back" },
			{ .name = "discard", .help = "Lose what is held" },
			ALL_OPTION,
			RECURSIVE_OPTION,
			JSON_OPTION,
			{ 0 },
		},
	.most = ANY_NUMBER,
	.decides = true,
	.run = run,
};
