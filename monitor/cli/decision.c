#include "cli/cli.h"
#include "report/show.h"

#include <sys/param.h>

enum {
	PENDING_LISTED = 5
};

static int reconcile(struct context *cx, struct workspace *workspace)
{
	return workspace_reconcile(workspace, &(struct reconcile){ 0 }, &cx->err);
}

int decision_make(struct context *cx, struct workspace *workspace, enum change_state outcome,
		  const struct changes *changes, struct decision *decision)
{
	vec_each (change, changes)
		if (!change->tree)
			scan_touch(workspace_scan(workspace), change->path);
	if (reconcile(cx, workspace) < 0)
		complain("%s", cx->err.text);
	decision->arena = &cx->arena;
	if (outcome == CHANGE_APPROVED)
		return decision_approve(workspace, changes, decision, &cx->err);
	size_t told = decision->reverted.len;
	int status = decision_reject(workspace, changes, decision, &cx->err);

	while (told < decision->reverted.len)
		complain("%s has gone back too, since its lines cannot be told "
			 "apart from the rejected ones. To have both again: hostgate undo",
			 decision->reverted.at[told++]);
	return status;
}

int decision_settle(struct context *cx, struct workspace *workspace)
{
	int status = reconcile(cx, workspace);

	cli_sync(cx);
	return status;
}

void decision_show(const struct screen *screen, const char *title, const struct changes *done)
{
	const char *noted = "";
	size_t held = 0;

	if (!done->len)
		return;
	screen_say(screen, "%s %zu change%s:", title, done->len, plural(done->len));
	show_list(screen, done, 0);
	vec_each (change, done) {
		held += change_is_approved(change) && change_is_held(change);
		if (change_is_approved(change) && change_is_guessed(change) &&
		    !streq(change->path, noted)) {
			screen_say(screen, "Check %s: %s.", change->path, change->note);
			noted = change->path;
		}
	}
	if (held)
		screen_say(
			screen,
			"Still held: %zu of these. A file that is held whole comes back once all "
			"the changes in it are approved.",
			held);
}

void decision_show_set_aside(const struct screen *screen, const struct decision *decision)
{
	if (!decision->set_aside.len)
		return;
	screen_say(screen, "These versions give way to that. They stay stored, for hostgate show:");
	show_list(screen, &decision->set_aside, 0);
}

static void show_pending(const struct screen *screen, const struct changes *pending,
			 const char *root)
{
	if (!pending->len)
		return;
	screen_say(screen, "%zu change%s pending:", pending->len,
		   pending->len == 1 ? " is" : "s are");
	show_list(screen, pending, PENDING_LISTED);
	screen_hint_in(screen, "To decide", "review", root);
}

int decision_finish(struct context *cx, const char *title, const struct decision *decision)
{
	struct screen screen = screen_for(stdout);
	struct changes pending = { 0 };
	int status = decision_settle(cx, cx->workspace);
	int listed = choose_pending(cx, cx->workspace, &pending);

	if (cli_flag(cx, "json")) {
		struct json json = json_begin(stdout);

		json_changes(&json, "changes", &decision->done);
		json_changes(&json, "set_aside", &decision->set_aside);
		json_changes(&json, "pending", &pending);
		json_end(&json);
	} else {
		decision_show(&screen, title, &decision->done);
		decision_show_set_aside(&screen, decision);
		if (!decision->done.len && !pending.len)
			screen_say(&screen, "Nothing is pending.");
		show_pending(&screen, &pending, workspace_registration(cx->workspace)->root);
	}
	return listed < 0 ? listed : status;
}

static int not_pending(struct context *cx, const struct change *change,
		       const struct changes *pending)
{
	struct short_id id = change_short_id(&change->id);

	if (change_is_approved(change))
		return error_say(&cx->err, ESTALE,
				 "%s is approved. To end that: hostgate revoke %s", id.text,
				 id.text);
	vec_each (newer, pending) {
		struct short_id newer_id = change_short_id(&newer->id);

		if (streq(newer->path, change->path) && streq(newer->key, change->key))
			return error_say(&cx->err, ESTALE,
					 "%s has been replaced since it was shown, so nothing was "
					 "decided. See: hostgate diff %s",
					 id.text, newer_id.text);
	}
	return error_say(&cx->err, ESTALE,
			 "%s is no longer in the workspace, so nothing was decided. To see what it "
			 "was: hostgate show %s",
			 id.text, id.text);
}

/* Leaves out the changes that have this outcome already, and fails for any that cannot have it. */
static int keep_pending(struct context *cx, enum change_state outcome, struct changes *changes,
			const struct changes *pending)
{
	size_t kept = 0;

	vec_each (change, changes) {
		struct short_id id = change_short_id(&change->id);

		if (outcome == CHANGE_APPROVED ? change_is_approved(change)
					       : change->state == outcome)
			complain("%s is %s already", id.text, change_state_name(outcome));
		else if (!change_is_pending(change) && change->state != CHANGE_REJECTED)
			return not_pending(cx, change, pending);
		else
			changes->at[kept++] = *change;
	}
	changes->len = kept;
	return 0;
}

static struct changes latest_burst(struct context *cx, const struct changes *pending)
{
	struct digest last =
		history_latest_pending(cx->ledger, workspace_registration(cx->workspace)->id);
	int64_t latest = 0;

	vec_each (change, pending) {
		if (digest_eq(&change->id, &last))
			return group_burst(pending, change->time, &cx->arena);
		latest = MAX(latest, change->time);
	}
	return group_burst(pending, latest, &cx->arena);
}

static int choose(struct context *cx, enum change_state outcome, char **words,
		  struct change_choice *out)
{
	struct changes pending = { 0 };
	int status = choose_pending(cx, cx->workspace, &pending);

	if (status == 0)
		status = choose_changes(cx, words, &pending, out);
	if (status < 0)
		return status;
	if (out->unmatched)
		return error_say(&cx->err, ENOENT, "nothing is pending at %s. See: hostgate status",
				 out->unmatched);
	if (!*words)
		out->changes = cli_flag(cx, "last") ? latest_burst(cx, &pending) : pending;
	status = keep_pending(cx, outcome, &out->changes, &pending);
	/* What the person is about to be shown is what they decide. */
	if (status == 0 && (out->by_path || !*words) && cli_interactive() && !cli_flag(cx, "yes")) {
		out->changes = group_with_callees(&pending, &out->changes, &cx->arena);
		return 1;
	}
	return status;
}

static int confirm(struct context *cx, enum change_state outcome, const struct changes *changes)
{
	const char *verb = outcome == CHANGE_APPROVED ? "Approve" : "Reject";

	return cli_confirm(cx, cx->workspace, changes,
			   changes->len == 1 ? arena_printf(&cx->arena, "%s this change?", verb)
					     : arena_printf(&cx->arena, "%s these %zu changes?",
							    verb, changes->len));
}

int decision_command(struct context *cx, enum change_state outcome, char **words)
{
	struct decision decision = { .overwrite = cli_flag(cx, "overwrite") };
	struct change_choice choice = { 0 };

	if ((*words != NULL) + cli_flag(cx, "last") + cli_flag(cx, "all") != 1)
		return cli_misuse(cx, "give ids or paths, or --last, or --all");
	int status = choose_fresh_workspace(cx, *words);

	if (status == 0)
		status = choose(cx, outcome, words, &choice);
	if (status < 0)
		return status;
	if (status > 0 && choice.changes.len) {
		if (outcome == CHANGE_APPROVED)
			status = decision_check_rivals(cx->workspace, &choice.changes, &decision,
						       &cx->err);
		if (status < 0)
			return status;
		status = confirm(cx, outcome, &choice.changes);
		if (status == 0)
			complain("nothing was decided");
		if (status <= 0)
			return status < 0 ? status : EXIT_PENDING;
	}
	status = choice.changes.len
			 ? decision_make(cx, cx->workspace, outcome, &choice.changes, &decision)
			 : 0;
	if (status < 0 && !decision.done.len)
		return status;
	struct error failure = cx->err;
	int finished = decision_finish(cx, outcome == CHANGE_APPROVED ? "Approved" : "Rejected",
				       &decision);

	if (status < 0)
		cx->err = failure;
	return status < 0 ? status : finished;
}
