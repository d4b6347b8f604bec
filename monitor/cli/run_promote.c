/* run_promote.c: promoting a run, and telling the person what became of its work. */
#include "cli/run.h"

#include "base/io.h"
#include "report/show.h"
#include "sandbox/promote.h"
#include "sandbox/upper.h"

enum {
	LINES_LISTED = 20
};

struct run_outcome {
	struct context *cx;
	struct promotion promotion;
	struct changes pending;
};

static int open_workspace(struct context *cx, const char *dir)
{
	workspace_close(cx->workspace);
	cx->workspace = NULL;
	return cli_workspace(cx, dir);
}

/* Notes what is held or gated in the open workspace. */
static void note_pending(struct run_outcome *outcome)
{
	struct context *cx = outcome->cx;
	struct changes all = { 0 };

	changes_pending(&all, cx->ledger, workspace_registration(cx->workspace)->id, &cx->arena);
	vec_each (change, &all)
		if (change->action != ACTION_FLAG)
			vec_push(&cx->arena, &outcome->pending, *change);
}

static void print(const struct run_outcome *outcome, const char *id)
{
	const struct promotion *done = &outcome->promotion;
	struct screen screen = screen_for(stderr);

	if (done->written || done->deleted || done->refs)
		screen_say(&screen,
			   "Promoted run %s: %zu file%s written, %zu deleted, %zu ref%s changed.",
			   id, done->written, plural(done->written), done->deleted, done->refs,
			   plural(done->refs));
	vec_each (note, &done->notes)
		screen_say(&screen, "  %s", *note);
	if (!outcome->pending.len)
		return;
	show_list(&screen, &outcome->pending, LINES_LISTED);
	screen_hint(&screen, "To go through them", "review");
}

static int promote_layers(struct run_outcome *outcome, const struct run *run)
{
	struct context *cx = outcome->cx;
	int status = 0;

	for (size_t i = 0; status == 0 && i < run->folders.len; i++) {
		struct reconcile how = { .hold = true, .progress = cli_progress };

		if (upper_is_empty(run_layer(run, i, &cx->arena)) && !run_has_mark(run, RUN_COPY))
			continue;
		status = open_workspace(cx, run->folders.at[i]);
		if (status == 0)
			status =
				promote(&outcome->promotion, run, i, cx->workspace, &how, &cx->err);
		if (status == 0)
			note_pending(outcome);
	}
	return status;
}

int run_promote(struct context *cx, const struct run *run)
{
	struct run_outcome outcome = { cx, .promotion.arena = &cx->arena };
	scoped(drop_fd) int claim = run_claim(run, &cx->err);
	bool live = run_is_live(run);

	if (claim < 0)
		return claim;
	int status = promote_layers(&outcome, run);

	print(&outcome, run->id);
	if (status == 0 && outcome.promotion.incomplete)
		status = error_say(&cx->err, EFBIG, "some of the work could not land");
	if (status == 0 && !live)
		return run_drop(run, &cx->err);
	run_mark(run, RUN_MARK_PROMOTING, false);
	if (status == 0)
		return 0;
	run_keep(run);
	struct error cause = cx->err;

	return error_say(
		&cx->err, -status,
		"%.600s. All of the work is kept in %s. To try again: hostgate runs promote %s",
		cause.text, run->dir, run->id);
}

int run_settle(struct context *cx, const char *dir)
{
	struct run_outcome outcome = { .cx = cx };
	int status = open_workspace(cx, dir);

	if (status < 0)
		return status;
	cli_sync(cx);
	if (!cx->watching) {
		scan_walk(workspace_scan(cx->workspace), "");
		status = workspace_reconcile(cx->workspace, &(struct reconcile){ .hold = true },
					     &cx->err);
	}
	note_pending(&outcome);
	print(&outcome, "");
	return status;
}
