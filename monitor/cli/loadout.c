/* loadout.c: choosing a run's loadout, and offering to bring the person's things into its home. */
#include "sandbox/loadout.h"
#include "cli/cli.h"
#include "report/terminal.h"
#include "sandbox/briefing.h"

static bool is_login(const struct belonging *belonging)
{
	return streq(belonging->kind, "login");
}

static void list_belongings(struct context *cx, const struct belongings *belongings)
{
	struct screen screen = screen_for(stderr);

	vec_each (it, belongings) {
		bool repeats = it > belongings->at && streq(it[-1].path, it->path) &&
			       streq(it[-1].kind, it->kind);

		if (!repeats)
			screen_say(&screen, "  %s: %s", it->kind,
				   it->key ? arena_printf(&cx->arena, "part of %s", it->path)
					   : it->path);
	}
}

/* Leaves those that the person wants. Returns false if they gave no answer. */
static bool ask(struct context *cx, const struct plan *plan, struct belongings *belongings)
{
	static const char *const plain[] = { "yes", "no", NULL };
	static const char *const with_login[] = { "yes", "without the login", "no", NULL };
	struct screen screen = screen_for(stderr);
	struct belongings others = { 0 };

	vec_each (it, belongings)
		if (!is_login(it))
			vec_push(&cx->arena, &others, *it);
	screen_say(&screen,
		   "In the sandbox, %s has a home of its own. It can have a copy of yours:",
		   plan->loadout);
	list_belongings(cx, belongings);
	screen_say(&screen, "Whatever runs there can read the copy. Nothing is copied back.");
	bool is_mixed = others.len && others.len < belongings->len;
	int answer = terminal_ask("Bring them?", is_mixed ? with_login : plain);

	if (answer == 'w')
		*belongings = others;
	else if (answer != 'y')
		belongings->len = 0;
	return answer != 0;
}

static int offer(struct context *cx, const struct plan *plan, const struct loadout *loadout)
{
	struct screen screen = screen_for(stderr);
	struct bringing how = { &loadout->files, plan->private_home, cli_flag(cx, "bring") };

	if (!how.replaces && bring_was_offered(&how))
		return 0;
	struct belongings chosen = bring_choose(&how, &loadout->belongings);

	if (how.replaces) {
		screen_say(&screen,
			   chosen.len ? "Copying into %s:" : "You have nothing to copy into %s.",
			   how.home);
		list_belongings(cx, &chosen);
	} else if (!chosen.len || cli_withholds(cx, "run --bring")) {
		return 0;
	} else if (!cli_interactive()) {
		screen_hint(&screen,
			    "Your own instructions, skills and login stay outside. To bring a copy",
			    "run --bring --loadout %s -- true", plan->loadout);
		return 0;
	} else if (!ask(cx, plan, &chosen)) {
		return error_say(&cx->err, ECANCELED, "there was no answer, so nothing has run");
	}
	int status = bring_copy(&how, &chosen, &cx->err);

	return status < 0 ? status : bring_note_offer(&how, &cx->err);
}

int cli_choose_loadout(struct context *cx, struct plan *plan)
{
	const char *name = cli_value(cx, "loadout");

	if (cli_values(cx, "loadout")->len > 1)
		return cli_misuse(cx, "a run takes one --loadout");
	if (!name && *plan->argv)
		name = loadout_for(*plan->argv, &cx->dirs, &cx->arena);
	if (name && !streq(name, LOADOUT_NONE)) {
		cx->loadout = arena_new(&cx->arena, struct loadout);
		int status =
			loadout_apply(cx->loadout, plan, name, &cx->dirs, &cx->arena, &cx->err);

		if (status < 0)
			return status;
	}
	if (cli_flag(cx, "bring") && !plan->private_home)
		return cli_misuse(cx, "--bring needs a loadout that keeps its home");
	return 0;
}

int cli_furnish_home(struct context *cx, struct plan *plan)
{
	struct screen screen = screen_for(stderr);

	if (!cx->loadout)
		return 0;
	if (!cli_flag(cx, "loadout"))
		screen_hint(&screen, "This agent gets its loadout. To see what that lets in",
			    "run --explain --loadout %s", plan->loadout);
	int status = plan->private_home ? offer(cx, plan, cx->loadout) : 0;

	if (status == 0)
		briefing_compose(plan, &cx->arena);
	return status;
}
