#include "cli/commands.h"
#include "cli/decision.h"
#include "cli/group.h"
#include "cli/place.h"
#include "cli/settings.h"
#include "report/show.h"
#include "report/terminal.h"

/* A file that is held whole comes back only with all the changes in it. */
static int find_held(struct context *cx, const struct registration *registration,
		     struct changes *out)
{
	struct changes pending = { 0 }, held = { 0 };

	changes_pending(&pending, cx->ledger, registration->id, &cx->arena);
	vec_each (change, &pending)
		if (change_is_held(change))
			vec_push(&cx->arena, &held, *change);
	*out = group_family(&pending, &held, &cx->arena);
	return ledger_check(cx->ledger, &cx->err);
}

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
	screen_say(&screen, "These are in quarantine, or belong with what is:");
	show_list(&screen, held, 0);
	if (gone && (cli_flag(cx, "restore") || !cli_interactive()))
		return error_say(
			&cx->err, ENOENT,
			"%s has gone, so nothing can be put back. To save one: hostgate show "
			"ID. To lose them: hostgate forget --discard",
			registration->root);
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

/* The workspace is inactive by now, so nothing more is being held. */
static int empty_quarantine(struct context *cx, const struct registration *registration,
			    struct changes *held, bool restore)
{
	struct decision decision = { .detail = "forget", .arena = &cx->arena };
	struct changes shown = *held;
	int status = find_held(cx, registration, held);

	if (status == 0 && group_without(held, &shown, &cx->arena).len)
		status = error_say(&cx->err, ESTALE,
				   "more was held meanwhile, so nothing was done. Run it again");
	if (status < 0 || !restore)
		return status;
	status = cli_policy(cx);
	if (status == 0)
		status = workspace_open(&cx->workspace, cx->ledger, cx->policy, registration,
					&cx->err);
	if (status == 0)
		status = cli_refresh(cx);
	return status < 0 ? status : decision_approve(cx->workspace, held, &decision, &cx->err);
}

static void print(struct context *cx, const char *root, const struct changes *group, bool restored)
{
	struct screen screen = screen_for(stdout);
	struct changes held = { 0 };

	vec_each (change, group)
		if (change_is_held(change))
			vec_push(&cx->arena, &held, *change);
	if (cli_flag(cx, "json")) {
		struct json json = json_begin(stdout);

		json_string(&json, "root", root);
		json_bool(&json, "restored", restored);
		json_changes(&json, "changes", &held);
		json_end(&json);
		return;
	}
	if (held.len)
		screen_say(&screen, "%s %zu held change%s.", restored ? "Put back" : "Discarded",
			   held.len, plural(held.len));
	vec_each (change, &held)
		if (change->renamed_to && !restored)
			screen_say(&screen, "What was %s still lies at %s.", change->path,
				   change->renamed_to);
	screen_say(&screen, "%s is no longer registered.", root);
}

static int forget(struct context *cx, struct registration *registration, struct changes *held,
		  bool restore)
{
	int status = settings_activate(cx, registration, false);

	if (status < 0)
		return status;
	cli_sync(cx);
	status = empty_quarantine(cx, registration, held, restore);
	if (status == 0)
		status = registry_remove(cx->ledger, registration, &cx->err);
	if (status < 0) {
		struct error failure = cx->err;

		settings_activate(cx, registration, true);
		cx->err = failure;
	}
	cli_sync(cx);
	return status;
}

static int run(struct context *cx, int argc, char **argv)
{
	struct registration registration = { 0 };
	struct changes held = { 0 };
	int status = cli_exclusive(cx, (const char *[]){ "restore", "discard", NULL });

	(void)argc;
	if (status == 0)
		status = cli_registration(cx, argv[1], &registration);
	if (status < 0)
		return status;
	cli_sync(cx);
	status = find_held(cx, &registration, &held);
	int restore = status < 0 ? status : decide(cx, &registration, &held);

	status = restore < 0 ? restore : forget(cx, &registration, &held, restore);
	if (status == 0)
		print(cx, registration.root, &held, restore);
	return status;
}

const struct subcommand forget_command = {
	.name = "forget",
	.usage = "[--restore|--discard] [--json] [DIR]",
	.summary = "Unregister a workspace, and offer back what is held",
	.details =
		"Its history and approvals go too, unless a linked worktree shares them. DIR may\n"
		"have gone. If anything is held, it asks or needs one of the two options.",
	.options =
		(const struct cli_option[]){
			{ .name = "restore", .help = "Approve what is held and put it back" },
			{ .name = "discard", .help = "Lose what is held" },
			JSON_OPTION,
			{ 0 },
		},
	.most = 1,
	.run = run,
};
