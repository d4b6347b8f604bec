/*
 * review.c: going through changes with the person.
 *
 * A question covers a burst if that is large, and otherwise a family: a file's keys, with what
 * they call. Any group can be taken apart into the next smaller kind.
 */
#include "base/path.h"
#include "base/text.h"
#include "cli/cli.h"
#include "report/show.h"
#include "report/terminal.h"

enum {
	/* With more families than this, a burst is one question and is shown as a list. */
	FEW_FAMILIES = 5,
	MOST_CHOICES = 9,
};

enum grain {
	GRAIN_BURST,
	GRAIN_FAMILY,
	GRAIN_SINGLE,
};

struct review {
	struct context *cx;
	struct workspace *workspace;
	struct screen screen;
	bool quit;
	bool *contain; /* If not NULL, the sandbox is one of the choices. */
};

static struct changes first_family(const struct changes *changes, struct arena *arena)
{
	struct changes first = group_of(changes->at);

	return group_family(changes, &first, arena);
}

static bool has_many_families(struct changes rest)
{
	scoped(arena_free) struct arena arena = { 0 };

	for (int i = 0; i < FEW_FAMILIES && rest.len; i++) {
		struct changes family = first_family(&rest, &arena);

		rest = group_without(&rest, &family, &arena);
	}
	return rest.len > 0;
}

/* Folding only what is alike keeps one odd change from hiding among fifty dull ones. */
static void present_list(const struct changes *group)
{
	scoped(page_close) struct page page;

	page_open(&page, stderr);
	show_list(&page.screen, group, 0);
	if (page_fits(&page))
		return;
	page_discard(&page);
	page_open(&page, stderr);
	show_kinds(&page.screen, group);
}

/* Shows the diffs. If they may be spared and do not fit, it shows a list and returns 1. */
static int present(struct context *cx, struct workspace *workspace, const struct changes *group,
		   bool may_list)
{
	scoped(page_close) struct page page;

	page_open(&page, stderr);
	int status = show_diffs(&page.screen, workspace, group, &cx->err);
	bool listed = status == 0 && may_list && (!page.screen.height || !page_fits(&page));

	if (listed) {
		page_discard(&page);
		present_list(group);
	}
	if (status < 0)
		return status;
	status = workspace_mark_shown(workspace, group, &cx->err);
	return status < 0 ? status : listed;
}

int cli_confirm(struct context *cx, struct workspace *workspace, const struct changes *changes,
		const char *question)
{
	static const char *const choices[] = { "diff", "yes", "no", NULL };

	fflush(stdout);
	int listed = present(cx, workspace, changes, has_many_families(*changes));
	int status = listed;

	for (; status >= 0; status = present(cx, workspace, changes, false)) {
		int key = terminal_ask(question, choices + !listed);

		if (key != 'd')
			return key == 'y';
	}
	return status;
}

/* The changes as the ledger has them now, without those that are no longer pending. */
static struct changes still_pending(const struct review *review, const struct changes *changes,
				    struct arena *arena)
{
	struct changes out = { 0 };
	struct change now;

	vec_each (change, changes)
		if (change_get(&now, workspace_ledger(review->workspace), change->workspace,
			       &change->id, arena) &&
		    change_is_pending(&now))
			vec_push(arena, &out, now);
	return out;
}

/* Only the first change's file is edited, so it is named if there are others. Or NULL. */
static const char *edit_choice(const struct changes *group, struct arena *arena)
{
	const struct change *first = group->at;

	if (first->tree || first->renamed_to)
		return NULL;
	vec_each (other, group)
		if (!streq(other->path, first->path))
			return arena_printf(arena, "edit %s",
					    text_safe(arena, path_base(first->path)));
	return "edit";
}

static int ask(const struct review *review, const struct changes *group, bool burst,
	       struct arena *arena)
{
	const char *choices[MOST_CHOICES] = { "approve", "reject" };
	const char *edit = burst ? NULL : edit_choice(group, arena);
	size_t count = 2;

	if (edit)
		choices[count++] = edit;
	if (burst)
		choices[count++] = "diff";
	if (group->len > 1)
		choices[count++] = "one by one";
	if (review->contain)
		choices[count++] = "contain";
	choices[count++] = "skip";
	choices[count] = "quit";
	if (group->len == 1)
		return terminal_ask("This change:", choices);
	return terminal_ask(arena_printf(arena, "These %zu changes (%s):", group->len,
					 changes_tally(group, arena)),
			    choices);
}

/* A decision that fails is reported, and the review goes on. */
static void act(struct review *review, const struct changes *group, int key)
{
	struct context *cx = review->cx;
	struct decision decision = { 0 };
	const char *title = key == 'a' ? "Approved" : "Rejected";
	int status;

	if (key == 'e') {
		title = "Decided";
		status = edit_file(cx, review->workspace, group->at->path, group->at, &decision);
	} else {
		status = decision_make(cx, review->workspace,
				       key == 'a' ? CHANGE_APPROVED : CHANGE_REJECTED, group,
				       &decision);
	}
	if (status < 0)
		complain("%s", cx->err.text);
	if (decision.done.len > FEW_FAMILIES && key != 'e')
		screen_say(&review->screen, "%s %zu changes.", title, decision.done.len);
	else
		decision_show(&review->screen, title, &decision.done);
	decision_show_set_aside(&review->screen, &decision);
	if (decision_settle(cx, review->workspace) < 0)
		complain("%s", cx->err.text);
}

static int walk(struct review *review, const struct changes *changes, enum grain grain);

static int ask_about(struct review *review, struct changes group, enum grain grain)
{
	scoped(arena_free) struct arena arena = { 0 };
	bool burst = grain == GRAIN_BURST;

	if (grain != GRAIN_SINGLE && choose_rival(review->workspace, &group)) {
		if (!burst)
			screen_say(&review->screen,
				   "%s has versions that conflict. To approve one is to choose it.",
				   choose_rival(review->workspace, &group)->path);
		return walk(review, &group, grain + 1);
	}
	for (int key = 0; group.len; group = still_pending(review, &group, &arena)) {
		fputc('\n', stderr);
		if (burst && key != 'd')
			screen_say(&review->screen, "%zu changes arrived together:", group.len);
		int status = present(review->cx, review->workspace, &group, burst && key != 'd');

		if (status < 0)
			return status;
		key = ask(review, &group, burst, &arena);
		if (key == 'o')
			return walk(review, &group, grain + 1);
		if (key == 'a' || key == 'r' || key == 'e')
			act(review, &group, key);
		if (key == 'c' && review->contain)
			*review->contain = true;
		review->quit = key == 'q' || key == 'c' || key == 0;
		if (key != 'e' && key != 'd')
			break;
	}
	return 0;
}

/* Takes the group that the first, and so most dangerous, change is in. It may lower *grain. */
static struct changes next_group(const struct changes *rest, enum grain *grain, struct arena *arena)
{
	if (*grain == GRAIN_SINGLE)
		return group_of(rest->at);
	if (*grain == GRAIN_BURST) {
		struct changes burst = group_burst(rest, rest->at[0].time, arena);

		if (has_many_families(burst))
			return group_family(rest, &burst, arena);
	}
	*grain = GRAIN_FAMILY;
	return first_family(rest, arena);
}

static int walk(struct review *review, const struct changes *changes, enum grain grain)
{
	scoped(arena_free) struct arena kept = { 0 };
	struct changes rest = *changes;
	int status = 0;

	while (rest.len && !review->quit && status == 0) {
		scoped(arena_free) struct arena arena = { 0 };
		enum grain own = grain;
		struct changes group = next_group(&rest, &own, &arena);

		status = ask_about(review, still_pending(review, &group, &arena), own);
		rest = group_without(&rest, &group, &kept);
	}
	return status;
}

int cli_review_or_contain(bool *contain, struct context *cx, struct workspace *workspace,
			  const struct changes *changes)
{
	struct review review = { cx, workspace, screen_for(stderr), .contain = contain };
	struct changes pending;
	int status = workspace_stamp_renamed(workspace, &cx->err);

	if (status == 0)
		status = choose_pending(cx, workspace, &pending);
	if (status != 0)
		return status;
	/* Nobody can judge a change without what it calls. */
	struct changes all = group_with_callees(&pending, changes, &cx->arena);

	fflush(stdout);
	status = walk(&review, &all, GRAIN_BURST);
	size_t left = still_pending(&review, changes, &cx->arena).len;

	if (status == 0)
		status = ledger_check(workspace_ledger(workspace), &cx->err);
	return status < 0 ? status : (int)left;
}

int cli_review(struct context *cx, struct workspace *workspace, const struct changes *changes)
{
	return cli_review_or_contain(NULL, cx, workspace, changes);
}

static int run(struct context *cx, int argc, char **argv)
{
	struct screen screen = screen_for(stderr);
	struct changes pending;

	(void)argc;
	if (!cli_interactive())
		return error_say(
			&cx->err, ENOTTY,
			"review needs a terminal. Use: hostgate diff, then hostgate approve ID");
	int status = choose_fresh_workspace(cx, argv[1]);

	if (status == 0)
		status = choose_pending(cx, cx->workspace, &pending);
	if (status == 0 && pending.len) {
		screen_say(&screen, "%s: %s", workspace_registration(cx->workspace)->root,
			   changes_tally(&pending, &cx->arena));
		status = cli_review(cx, cx->workspace, &pending);
		fputc('\n', stderr);
	}
	if (status >= 0)
		status = choose_pending(cx, cx->workspace, &pending);
	if (status < 0)
		return status;
	if (pending.len)
		screen_say(&screen, "Still pending: %s.", changes_tally(&pending, &cx->arena));
	else
		screen_say(&screen, "Nothing is pending.");
	return group_where(&pending, change_is_blocking, &cx->arena).len ? EXIT_PENDING : EXIT_FINE;
}

const struct subcommand review_command = {
	.name = "review",
	.usage = "[DIR]",
	.summary = "Go through the pending changes, most dangerous first",
	.details =
		"One key answers each question: approve, reject, edit, skip or quit. Changes that\n"
		"belong together are one question, and \"one by one\" takes them apart. Exits 1\n"
		"if anything is left held or gated.",
	.most = 1,
	.decides = true,
	.run = run,
};
