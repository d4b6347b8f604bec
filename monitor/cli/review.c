/*
 * review.c: going through changes with the person.
 *
 * A few changes are asked about by family: a file's keys, with what they call. Many are first cut
 * into at most six parts: held, gated and flagged, each with and without signals. Installed trees
 * are kept apart. Any group can be taken apart into smaller ones.
 */
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/cli.h"
#include "report/show.h"
#include "report/terminal.h"

enum {
	/* With more families than this, changes are asked about in parts, and shown as a list. */
	FEW_FAMILIES = 5,
	MOST_CHOICES = 11,
	MOST_DIFFS_TRIED = 40, /* More fit on no screen. */
	MARKS_LISTED = 20,
};

enum grain {
	GRAIN_PART,
	GRAIN_RULE,
	GRAIN_FAMILY,
	GRAIN_SINGLE,
};

/* How much of a group has to be shown. More is, if it fits on the screen. */
enum detail {
	DETAIL_OVERVIEW,
	DETAIL_LIST,
	DETAIL_DIFFS,
};

struct review {
	struct context *cx;
	struct workspace *workspace;
	struct screen screen;
	struct map marked; /* The ids of the changes that have a signal, or call one that has. */
	size_t passed, total;
	bool quit;
	bool *contain; /* If not NULL, the sandbox is one of the choices. */
};

static void drop_review(struct review *review)
{
	map_free(&review->marked);
}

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
static void present_list(struct workspace *workspace, const struct changes *group,
			 enum detail detail)
{
	scoped(page_close) struct page page;

	page_open(&page, stderr);
	show_list(&page.screen, group, 0);
	if (!page_fits(&page)) {
		page_discard(&page);
		page_open(&page, stderr);
		show_kinds(&page.screen, group);
	}
	if (!page_fits(&page) && detail == DETAIL_OVERVIEW) {
		page_discard(&page);
		page_open(&page, stderr);
		show_overview(&page.screen, group, OVERVIEW_BRIEF);
	}
	show_marked(&page.screen, workspace, group,
		    detail == DETAIL_OVERVIEW ? MARKS_LISTED : SIZE_MAX);
}

/* Returns 1 if it has shown less than the diffs. */
static int present(struct context *cx, struct workspace *workspace, const struct changes *group,
		   enum detail detail)
{
	scoped(page_close) struct page page;
	bool listed = detail != DETAIL_DIFFS && group->len > MOST_DIFFS_TRIED;

	page_open(&page, stderr);
	int status = listed ? 0 : show_diffs(&page.screen, workspace, group, &cx->err);

	if (status < 0)
		return status;
	if (detail != DETAIL_DIFFS && (!page.screen.height || !page_fits(&page)))
		listed = true;
	if (listed) {
		page_discard(&page);
		present_list(workspace, group, detail);
	}
	status = workspace_mark_shown(workspace, group, &cx->err);
	return status < 0 ? status : listed;
}

int cli_confirm(struct context *cx, struct workspace *workspace, const struct changes *changes,
		const char *question)
{
	static const char *const choices[] = { "diff", "yes", "no", NULL };

	fflush(stdout);
	int listed = present(cx, workspace, changes,
			     has_many_families(*changes) ? DETAIL_LIST : DETAIL_DIFFS);
	int status = listed;

	for (; status >= 0; status = present(cx, workspace, changes, DETAIL_DIFFS)) {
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

static bool have_same_rule(const struct change *a, const struct change *b)
{
	return streq(a->rule ? a->rule : "", b->rule ? b->rule : "");
}

static bool has_several_rules(const struct changes *group)
{
	vec_each (change, group)
		if (!have_same_rule(change, group->at))
			return true;
	return false;
}

static int ask(const struct review *review, const struct changes *group, enum grain grain,
	       struct arena *arena)
{
	bool many = grain < GRAIN_FAMILY;
	const char *choices[MOST_CHOICES] = { "approve", "reject" };
	const char *edit = many ? NULL : edit_choice(group, arena);
	size_t count = 2;

	if (edit)
		choices[count++] = edit;
	if (many) {
		choices[count++] = "diff";
		choices[count++] = "list";
	}
	if (grain == GRAIN_PART && has_several_rules(group))
		choices[count++] = "by kind";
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

static bool is_marked(const struct review *review, const struct change *change)
{
	return map_get(&review->marked, digest_str(&change->id));
}

static void show_progress(const struct review *review, const struct changes *group)
{
	size_t first = review->passed + 1, last = review->passed + group->len;

	fputc('\n', stderr);
	if (group->len == review->total)
		return;
	if (first == last)
		screen_say(&review->screen, "Change %zu of %zu:", first, review->total);
	else
		screen_say(&review->screen, "Changes %zu to %zu of %zu:", first, last,
			   review->total);
}

static int ask_about(struct review *review, struct changes group, enum grain grain)
{
	scoped(arena_free) struct arena arena = { 0 };
	enum detail detail = grain < GRAIN_FAMILY ? DETAIL_OVERVIEW : DETAIL_DIFFS;
	const struct change *rival = choose_rival(review->workspace, &group);

	if (rival && grain < GRAIN_FAMILY)
		return walk(review, &group, GRAIN_FAMILY);
	if (rival && grain == GRAIN_FAMILY) {
		screen_say(&review->screen,
			   "%s has versions that conflict. To approve one is to choose it.",
			   rival->path);
		return walk(review, &group, GRAIN_SINGLE);
	}
	for (; group.len; group = still_pending(review, &group, &arena)) {
		show_progress(review, &group);
		int status = present(review->cx, review->workspace, &group, detail);

		if (status < 0)
			return status;
		int key = ask(review, &group, grain, &arena);

		if (key == 'b')
			return walk(review, &group, GRAIN_RULE);
		if (key == 'o')
			return walk(review, &group,
				    grain < GRAIN_FAMILY ? GRAIN_FAMILY : GRAIN_SINGLE);
		if (key == 'a' || key == 'r' || key == 'e')
			act(review, &group, key);
		if (key == 'c' && review->contain)
			*review->contain = true;
		review->quit = key == 'q' || key == 'c' || key == 0;
		if (key == 'd' || key == 'l')
			detail = key == 'd' ? DETAIL_DIFFS : DETAIL_LIST;
		else if (key != 'e')
			break;
	}
	return 0;
}

static bool go_together(const struct review *review, const struct change *a, const struct change *b,
			enum grain grain)
{
	if (grain == GRAIN_RULE)
		return have_same_rule(a, b);
	if (a->tree != b->tree)
		return false;
	return change_rank(a) == change_rank(b) && is_marked(review, a) == is_marked(review, b);
}

/* Takes the group that the first, and so most dangerous, change is in. It may lower *grain. */
static struct changes next_group(const struct review *review, const struct changes *rest,
				 enum grain *grain, struct arena *arena)
{
	struct changes group = { 0 };

	if (*grain == GRAIN_SINGLE)
		return group_of(rest->at);
	if (*grain == GRAIN_FAMILY)
		return first_family(rest, arena);
	vec_each (change, rest)
		if (go_together(review, rest->at, change, *grain))
			vec_push(arena, &group, *change);
	group = group_with_callees(rest, &group, arena);
	/* A list would not show a tree's packages. */
	if (rest->at->tree && !has_many_families(group))
		group = first_family(&group, arena);
	if (first_family(&group, arena).len == group.len)
		*grain = GRAIN_FAMILY;
	return group;
}

static int walk(struct review *review, const struct changes *changes, enum grain grain)
{
	scoped(arena_free) struct arena kept = { 0 };
	struct changes rest = *changes;
	int status = 0;

	while (rest.len && !review->quit && status == 0) {
		scoped(arena_free) struct arena arena = { 0 };
		enum grain own = grain;
		struct changes group = next_group(review, &rest, &own, &arena);
		size_t passed = review->passed;

		status = ask_about(review, still_pending(review, &group, &arena), own);
		review->passed = passed + group.len;
		rest = group_without(&rest, &group, &kept);
	}
	return status;
}

/* A change is decided with its callers, so they share its marks. */
static struct changes mark_and_order(struct review *review, const struct changes *all)
{
	scoped(map_free) struct map by_id = { 0 };
	struct arena *arena = &review->cx->arena;
	struct changes own = changes_marked(review->workspace, all, arena), marked = { 0 };

	vec_each (change, all)
		map_put(&by_id, digest_str(&change->id), change);
	vec_each (first, &own) {
		for (struct change *change = first; change && !is_marked(review, change);
		     change = map_get(&by_id, digest_str(&change->parent))) {
			map_put(&review->marked, digest_str(&change->id), change);
			vec_push(arena, &marked, *change);
		}
	}
	return changes_marked_first(all, &marked, arena);
}

int cli_review_or_contain(bool *contain, struct context *cx, struct workspace *workspace,
			  const struct changes *changes)
{
	scoped(drop_review) struct review review = { cx, workspace, screen_for(stderr),
						     .contain = contain };
	struct changes pending;
	int status = workspace_stamp_renamed(workspace, &cx->err);

	if (status == 0)
		status = choose_pending(cx, workspace, &pending);
	if (status != 0)
		return status;
	/* Nobody can judge a change without what it calls. */
	struct changes all = group_with_callees(&pending, changes, &cx->arena);

	all = mark_and_order(&review, &all);
	review.total = all.len;
	fflush(stdout);
	status = walk(&review, &all, has_many_families(all) ? GRAIN_PART : GRAIN_FAMILY);
	cx->stopped = review.quit;
	size_t left = still_pending(&review, changes, &cx->arena).len;

	if (status == 0)
		status = ledger_check(workspace_ledger(workspace), &cx->err);
	return status < 0 ? status : (int)left;
}

int cli_review(struct context *cx, struct workspace *workspace, const struct changes *changes)
{
	return cli_review_or_contain(NULL, cx, workspace, changes);
}

static int review_one(struct context *cx, const char *dir)
{
	struct screen screen = screen_for(stderr);
	struct changes pending;
	int status = choose_fresh_workspace(cx, dir);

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
	else if (cx->many)
		screen_say(&screen, "%s: nothing is pending", cx->root);
	else
		screen_say(&screen, "Nothing is pending.");
	return group_where(&pending, change_is_blocking, &cx->arena).len ? EXIT_PENDING : EXIT_FINE;
}

static int run(struct context *cx, int argc, char **argv)
{
	struct strings roots = { 0 };

	if (!cli_interactive())
		return error_say(
			&cx->err, ENOTTY,
			"review needs a terminal. Without one, approve and reject take the ids "
			"from: hostgate diff");
	if (!many_asked(cx, argc))
		return review_one(cx, argv[1]);
	int status = many_workspaces(cx, argv + 1, &roots);

	return status < 0 ? status : many_run(cx, &roots, review_one);
}

const struct subcommand review_command = {
	.name = "review",
	.usage = "[--all|--recursive] [DIR...]",
	.summary = "Go through the pending changes, most dangerous first",
	.details =
		"One key answers each question: approve, reject, edit, skip or quit. Changes that\n"
		"belong together are one question, and \"one by one\" takes them apart. Many\n"
		"changes are a few questions, held ones first. Exits 1 if anything is left held\n"
		"or gated.",
	.options = (const struct cli_option[]){ ALL_OPTION, RECURSIVE_OPTION, { 0 } },
	.most = ANY_NUMBER,
	.decides = true,
	.run = run,
};
