/* refusal.c: telling why a command is stopped, and offering the review there and then. */
#include "cli/passage.h"
#include "report/show.h"

#include <unistd.h>

enum {
	MAX_LISTED = 10
};

bool passage_may_ask(const struct passage *passage)
{
	return !passage->agent && cli_interactive() && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

static const char *verdict(const struct passage *passage, const struct stop *stop)
{
	const char *verb = passage->supposing ? "would stop" : "stopped";

	return arena_printf(&passage->cx->arena, "hostgate %s %s",
			    stop_enforces(stop) ? verb : "only observes, or it would stop",
			    passage->title);
}

static void say_cause(const struct screen *screen, const struct passage *passage,
		      const struct stop *stop, const struct hindrance *hindrance)
{
	const char *start = verdict(passage, stop), *root = stop->registration.root;
	size_t count = hindrance->changes.len;

	if (hindrance->kind == HINDRANCE_CONTESTED)
		screen_say(screen,
			   "%s: something keeps rewriting automation in %s. End it, then review:",
			   start, root);
	else if (hindrance->kind == HINDRANCE_RECORDED)
		screen_say(screen,
			   "%s: it would leave out %zu held change%s to tracked files in %s.",
			   start, count, plural(count), root);
	else
		screen_say(screen, "%s: it depends on %zu unreviewed change%s in %s.", start, count,
			   plural(count), root);
	show_list(screen, &hindrance->changes, MAX_LISTED);
}

static void tell_agent(const struct screen *screen, const struct passage *passage)
{
	if (passage->agent)
		screen_say(screen,
			   "A person will review this. Do not approve it yourself or work round "
			   "it: tell them what is waiting, and go on with other work.");
}

static void say_way_on(const struct screen *screen, const struct passage *passage,
		       const struct changes *changes)
{
	scoped(buf_free) struct buf ids = { 0 };

	for (size_t i = 0; i < changes->len && i < MAX_LISTED; i++)
		buf_printf(&ids, " %s", change_short_id(&changes->at[i].id).text);
	screen_hint(screen, "To review", "diff%s", buf_str(&ids).data);
	if (!passage->agent)
		screen_hint(screen, "To let it run", "approve%s", buf_str(&ids).data);
	tell_agent(screen, passage);
}

void passage_explain(const struct passage *passage, const struct stop *stop,
		     const struct hindrance *hindrance, FILE *out)
{
	struct screen screen = screen_for(out);

	say_cause(&screen, passage, stop, hindrance);
	say_way_on(&screen, passage, &hindrance->changes);
}

void passage_explain_incoming(const struct passage *passage, const struct stop *stop, FILE *out)
{
	const struct incoming *incoming = &stop->incoming;
	struct screen screen = screen_for(out);

	screen_say(&screen, "%s: it would bring %zu unreviewed change%s into %s.",
		   verdict(passage, stop), incoming->changes.len, plural(incoming->changes.len),
		   stop->registration.root);
	show_list(&screen, &incoming->changes, MAX_LISTED);
	vec_each (commit, &incoming->commits)
		screen_hint(&screen, "To review and approve", "trust %s", *commit);
	if (!incoming->commits.len)
		screen_say(&screen, "To review them, run the command again on a terminal.");
	tell_agent(&screen, passage);
}

static int clear_stop(struct passage *passage, struct stop *stop)
{
	struct screen screen = screen_for(stderr);

	for (bool ask = passage_may_ask(passage) && stop_enforces(stop), asked = false;;
	     asked = true) {
		struct hindrance hindrance;
		int status = stop_judge(&hindrance, passage, stop);

		if (status < 0 || (!hindrance.changes.len && hindrance.kind != HINDRANCE_CONTESTED))
			return status < 0 ? status : 1;
		if (!ask || !hindrance.changes.len) {
			passage_explain(passage, stop, &hindrance, stderr);
			stop->adoption.outputs.len = 0;
			return !stop_enforces(stop);
		}
		if (!asked)
			say_cause(&screen, passage, stop, &hindrance);
		int left = cli_review(passage->cx, stop->workspace, &hindrance.changes);

		ask = left == 0;
		/* The person has taken their time, and the writer may have used it. */
		status = left < 0 ? left : stop_look(passage, stop);
		if (status < 0)
			return status;
	}
}

int passage_clear(struct passage *passage)
{
	int status = 1;

	for (size_t i = 0; status == 1 && i < passage->stops.len; i++)
		status = clear_stop(passage, &passage->stops.at[i]);
	return status;
}
