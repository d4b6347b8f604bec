/*
 * The command line gives a plan, and the plan is simulated in memory. After each step that touches
 * automation, the workspace is scanned as it would be then (forecast.c). Every such step counts,
 * not only the last, since git runs hooks between them and may stop at any.
 *
 * No verdict is worked out here. findings_at, which the watcher uses on the real files, is given
 * the simulated ones.
 *
 * What it finds is of three kinds. Some is as a trusted commit has it, or is a clean merge of
 * approved versions, and needs no review (standing.c). Of the rest, what would be held stops git
 * until it is approved. The others may arrive unreviewed, and are gathered from the last step only.
 *
 * Approvals go by content. So if git ends up writing something else than was forecast, that is not
 * approved, and the watcher holds it.
 */
#include "guard/incoming.h"

#include "base/io.h"
#include "base/path.h"
#include "guard/forecast.h"
#include "store/loan.h"

static void name_commit(struct forecast *forecast, struct strings *commits,
			const struct incoming_file *file)
{
	if (file && file->commit)
		strings_add(forecast->arena, commits, arena_strdup(forecast->arena, file->commit));
}

static int add_question(struct forecast *forecast, const struct finding *finding, struct error *err)
{
	const struct incoming_file *file = forecast_file(forecast, finding->change.path);

	name_commit(forecast, &forecast->out->commits, file);
	if (file && file->ours && !standing_of_side(forecast, file->ours, finding->change.key))
		name_commit(forecast, &forecast->out->commits, file->ours);
	struct finding asked = *finding;

	asked.change.commit = file ? file->commit : NULL;
	return forecast_accept(forecast, &forecast->out->changes, &asked, STANDING_LASTING, err);
}

static int add_callees(struct forecast *forecast, const struct change *caller, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct entries callees = { 0 };
	int status = 0;

	scan_callees(&callees, forecast->view.scan, caller->path, caller->key, &arena);
	vec_each (callee, &callees) {
		struct findings findings;

		findings_at(&findings, &forecast->view, (*callee)->path, &arena);
		vec_each (finding, &findings.changes)
			if (status == 0 && finding->entry == *callee &&
			    finding_is_unapproved(finding) && forecast_is_new(forecast, finding))
				status = add_question(forecast, finding, err);
	}
	return status;
}

static bool is_wanted(struct forecast *forecast, const struct incoming_file *file,
		      const struct finding *finding)
{
	if (!forecast->everything)
		return finding->verdict.take != TAKE_NEVER;
	if (finding_is_unapproved(finding) || finding->verdict.unsafe)
		return true;
	return finding->change.kind == CHANGE_DELETED &&
	       standing_is_deletion(forecast, file->commit, &finding->change);
}

/* What one step adds, the next may take away again. That loses nothing that is here now. */
static void note_passing(struct forecast *forecast, const struct findings *findings)
{
	struct arena *arena = forecast->arena;

	vec_each (it, &findings->file->entries) {
		const struct entry *entry = *it;
		bool is_here = false;

		vec_each (baseline, &findings->baselines)
			is_here |= streq(baseline->key, entry->key);
		if (!is_here && entry->removal != ACTION_NONE)
			vec_push(arena, &forecast->out->passing,
				 (struct change){ .path = arena_strdup(arena, entry->path),
						  .key = arena_strdup(arena, entry->key) });
	}
}

/* Whether there will be nothing to find at the path until the scan shows a difference there. */
static bool is_settled(const struct findings *findings)
{
	if (!findings->file || findings->file->absent || findings->changes.len)
		return false;
	size_t met = 0;

	/* What becomes of a baseline that has no entry depends on other paths too. */
	vec_each (move, &findings->moves)
		met += move->entry && move->old;
	return met == findings->baselines.len;
}

static int judge_file(struct forecast *forecast, const struct incoming_file *file,
		      struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct findings findings;

	findings_at(&findings, &forecast->view, file->path, &arena);
	if (findings.file && forecast->out->passes_through)
		note_passing(forecast, &findings);
	if (is_settled(&findings))
		map_put(&forecast->settled, str_of(file->path), forecast);
	vec_each (finding, &findings.changes) {
		if (!forecast_is_new(forecast, finding) || !is_wanted(forecast, file, finding))
			continue;
		int status = add_question(forecast, finding, err);

		/* Trusting a commit says nothing about files that only the workspace has. */
		if (status == 0 && !forecast->everything)
			status = add_callees(forecast, &finding->change, err);
		if (status < 0)
			return status;
	}
	return 0;
}

static void note_windows(struct forecast *forecast, const struct incoming_file *file)
{
	const struct incoming_file *noted = map_get(&forecast->windowed, str_of(file->path));
	struct window window = window_for_file(file->path, 0, forecast->arena);

	if (!noted)
		vec_push(forecast->arena, &forecast->out->windows, window);
	window.lasting = true;
	if (file->conflicts && noted != file)
		vec_push(forecast->arena, &forecast->out->windows, window);
	map_put(&forecast->windowed, str_of(file->path), (void *)file);
}

static int judge_step(struct forecast *forecast, const char *commit, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };

	if (!forecast_step_matters(forecast))
		return 0;
	int status = forecast_scan_step(forecast, err);

	if (status == 0)
		status = standing_accept_vouched(forecast, commit, err);
	/* What the index really has is judged once it is there, so no question rests on a guess. */
	if (forecast->plan.from_index)
		return status;
	struct strings paths = forecast_arriving(forecast, &arena);

	vec_each (path, &paths) {
		note_windows(forecast, forecast_file(forecast, *path));
		if (status == 0)
			status = judge_file(forecast, forecast_file(forecast, *path), err);
	}
	return status;
}

/* What is pending already is not git's doing, and has its own review. */
static int find_others(struct forecast *forecast, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	int status = 0;

	if (forecast->everything || forecast->plan.from_index || !forecast->view.scan)
		return 0;
	scan_reconsider_unapproved(forecast->view.scan);
	status = forecast_update(forecast, err);
	struct strings paths = forecast_affected(forecast, &arena);

	vec_each (path, &paths) {
		struct findings findings;

		findings_at(&findings, &forecast->view, *path, &arena);
		vec_each (finding, &findings.changes) {
			if (status < 0 || finding->old || !forecast_is_new(forecast, finding))
				continue;
			name_commit(forecast, &forecast->out->other_commits,
				    forecast_file(forecast, *path));
			status = forecast_list(forecast, &forecast->out->others, finding, err);
		}
	}
	return status;
}

static int run_steps(struct forecast *forecast, struct error *err)
{
	if (forecast->plan.discards)
		forecast_find_known(forecast);
	int status = forecast_add_missing(forecast, err);

	vec_each (step, &forecast->plan.steps) {
		if (status == 0)
			status =
				simulation_step(&forecast->simulation, step, &forecast->known, err);
		if (status == 0)
			status = judge_step(forecast, step->commit, err);
	}
	if (status == 0 && forecast->plan.carries)
		status = simulation_carry(&forecast->simulation, err);
	if (status == 0 && forecast->plan.carries)
		status = judge_step(forecast, NULL, err);
	return status < 0 ? status : find_others(forecast, err);
}

static int simulate(struct forecast *forecast, const struct git_place *place, struct error *err)
{
	struct ledger *ledger = workspace_ledger(forecast->workspace);
	const char *prefix = path_within(place->cwd, place->top);

	forecast->simulation = (struct simulation){
		.repo = forecast->repo,
		.plan = &forecast->plan,
		.local = &workspace_folder(forecast->workspace)->source,
		.top = place->top,
		.prefix = prefix ? prefix : "",
		.arena = forecast->arena,
		.tree = forecast->plan.start,
	};
	ledger_begin(ledger);
	int status = run_steps(forecast, err);
	int stored = ledger_end(ledger, err);

	return stored < 0 ? stored : status;
}

/* A new worktree shares the project's approvals, so it was judged in the place of this one. */
static void move_windows(struct forecast *forecast, const struct git_place *place)
{
	struct arena *arena = forecast->arena;
	const char *folder = io_resolve(arena, place->cwd, forecast->plan.worktree);
	const char *inside = path_within(folder, workspace_registration(forecast->workspace)->root);

	forecast->out->root = folder;
	forecast->out->windows.len = 0;
	if (inside && *inside)
		vec_push(arena, &forecast->out->windows,
			 (struct window){
				 .path = path_join(arena, literal_glob(arena, inside), "**") });
}

static int plan_move(struct forecast *forecast, const struct git_move *move, struct error *err)
{
	struct git_plan *plan = &forecast->plan;
	int status =
		git_plan_make(plan, forecast->repo, move->moves, &move->args, forecast->arena, err);

	/*
	 * The person has typed a form that hostgate cannot follow. No writer can bring that about.
	 */
	if (status == -ENOTSUP) {
		forecast->out->notice = arena_printf(
			forecast->arena, "what git brings in is checked only once it is here: %s",
			err->text);
		return 0;
	}
	/* A new worktree gets every file, and needs its own loan even for one that is lent here. */
	if (plan->worktree && loans_exist(workspace_ledger(forecast->workspace),
					  workspace_registration(forecast->workspace))) {
		forecast->without_loans = true;
		plan->start = NULL;
	}
	forecast->out->pulls = plan->pulls;
	forecast->out->passes_through = plan->steps.len > 1 || plan->carries;
	return status;
}

static bool goes_back(struct forecast *forecast)
{
	const struct strings *commits = &forecast->out->commits;
	const char *head = forecast->plan.start;
	struct error ignored; /* This is only for a hint. */

	if (!forecast->voucher.loaded || forecast->voucher.upstreams.pasts.len)
		return false;
	return head && commits->len &&
	       repo_descends(forecast->repo, head, commits->at[0], false, &ignored) > 0;
}

int incoming_review(struct incoming *out, struct workspace *workspace, const struct git_move *move,
		    struct error *err)
{
	scoped(forecast_free) struct forecast forecast = {
		{ .lookup = forecast_look_up }, .out = out,
		.arena = &out->arena,		.workspace = workspace,
		.by_person = move->by_person,	.warm = move->warm
	};
	const struct git_place *place = &move->place;
	int status = repo_open_with(&forecast.repo, place->git_dir, &place->access, err);

	out->root = arena_strdup(&out->arena, workspace_registration(workspace)->root);
	forecast.voucher =
		(struct voucher){ workspace, forecast.repo, &place->access, .arena = &out->arena };
	if (status == 0)
		status = repo_see_as_git(forecast.repo, err);
	if (status == 0)
		status = plan_move(&forecast, move, err);
	if (status == 0 && forecast.plan.steps.len)
		status = simulate(&forecast, place, err);
	if (status == 0)
		status = repo_check_replaced(forecast.repo, err);
	/* This could only have spared a flag, and git may not need what could not be read. */
	if (status < 0 && forecast.plan.from_index) {
		out->vouched.len = 0;
		return 0;
	}
	if (status < 0)
		return error_wrap(err, status, "cannot tell what it would bring in");
	if (forecast.plan.worktree)
		move_windows(&forecast, place);
	out->uneventful = !forecast.view.scan && !streq(move->moves, "worktree") && !out->notice;
	if (forecast.voucher.notice)
		out->notice = forecast.voucher.notice;
	out->goes_back = goes_back(&forecast);
	return 0;
}

int incoming_commits(struct incoming *out, struct workspace *workspace,
		     const struct git_place *place, const struct strings *revisions,
		     struct error *err)
{
	scoped(forecast_free) struct forecast forecast = {
		{ .lookup = forecast_look_up }, .out = out,	    .arena = &out->arena,
		.workspace = workspace,		.everything = true, .without_loans = true
	};
	struct strings commits = { 0 };
	int status = repo_open_with(&forecast.repo, place->git_dir, &place->access, err);

	/* Each is taken by itself, so that a range does not swallow a commit beside it. */
	for (size_t i = 0; status == 0 && i < revisions->len; i++)
		status = repo_commits(&commits, forecast.repo,
				      &(struct strings){ revisions->at + i, 1, 1 }, err);
	if (status < 0)
		return status;
	git_plan_commits(&forecast.plan, forecast.repo, &commits, &out->arena);
	status = simulate(&forecast, place, err);
	out->commits = strings_copy(&out->arena, &commits);
	return status;
}

void incoming_free(struct incoming *incoming)
{
	arena_free(&incoming->arena);
	*incoming = (struct incoming){ 0 };
}
