/*
 * The command line gives a plan, and the plan is simulated in memory. After each step that touches
 * automation, the workspace is scanned as it would be then. Every such step counts, not only the
 * last, since git runs hooks between them and may stop at any.
 *
 * No verdict is worked out here. findings_at, which the watcher uses on the real files, is given
 * the simulated ones.
 */
#include "guard/incoming.h"

#include "base/clock.h"
#include "base/path.h"
#include "git/simulation.h"
#include "quarantine/findings.h"
#include "scan/overlay.h"
#include "store/content.h"

struct forecast {
	/* Takes what has been found so far for approved, as it will be by the next step. */
	struct approvals approvals;
	struct map accepted; /* The ids of those changes. */

	struct incoming *out;
	struct arena *arena;
	struct workspace *workspace;
	bool everything; /* Not only what would be held is wanted. */
	struct repo *repo;
	struct git_plan plan;
	struct simulation simulation;
	struct strings known; /* The paths that the workspace's own scan and changes have. */
	struct map windowed;  /* Paths to the incoming files that their windows were noted for. */

	/* The workspace after the latest step that mattered. view.scan is NULL before that. */
	struct source arrived;
	struct overlay overlay;
	struct view view;
	int read_status; /* Of the first object that could not be read. */
	struct error read_error;
};

static void forecast_free(struct forecast *forecast)
{
	scan_free(forecast->view.scan);
	overlay_clear(&forecast->overlay);
	map_free(&forecast->accepted);
	map_free(&forecast->windowed);
	map_free(&forecast->simulation.files);
	repo_close(forecast->repo);
}

static const struct incoming_file *incoming_at(const struct forecast *forecast, const char *path)
{
	return map_get(&forecast->simulation.files, str_of(path));
}

static void note_unread(struct forecast *forecast, int status, const struct error *err)
{
	if (status >= 0 || status == -EFBIG || forecast->read_status < 0)
		return;
	forecast->read_status = status;
	forecast->read_error = *err;
}

static int arrived_read(struct source *source, const char *path, struct file_info *info,
			struct buf *bytes)
{
	struct forecast *forecast = (void *)((char *)source - offsetof(struct forecast, arrived));
	const struct incoming_file *file = incoming_at(forecast, path);
	struct error err;

	if (file->bytes) {
		*info = (struct file_info){ file->version.kind, .mode = file->version.mode };
		if (bytes)
			buf_add(bytes, file->bytes->data, file->bytes->len);
		return 0;
	}
	*info = version_info(&file->version);
	int status = bytes ? version_read(bytes, forecast->repo, &file->version, &err) : 0;

	note_unread(forecast, status, &err);
	return status;
}

static int arrived_stat(struct source *source, const char *path, struct file_info *info)
{
	return arrived_read(source, path, info, NULL);
}

static enum approval_status look_up(struct approvals *approvals, const struct entry *entry)
{
	struct forecast *forecast = (struct forecast *)approvals;
	struct approvals *ledger = workspace_approvals(forecast->workspace);
	struct digest id = change_id(workspace_registration(forecast->workspace)->project,
				     entry->path, entry->key, &entry->digest);

	if (map_get(&forecast->accepted, digest_str(&id)))
		return APPROVAL_GIVEN;
	return ledger->lookup(ledger, entry);
}

static int update_scan(struct forecast *forecast, struct error *err)
{
	scan_update(forecast->view.scan);
	if (forecast->read_status == 0)
		return scan_check(forecast->view.scan, err);
	*err = forecast->read_error;
	return forecast->read_status;
}

static int scan_step(struct forecast *forecast, struct error *err)
{
	struct workspace *workspace = forecast->workspace;
	struct source *local = &workspace_folder(workspace)->source;

	scan_free(forecast->view.scan);
	overlay_clear(&forecast->overlay);
	forecast->arrived =
		(struct source){ local->root, .stat = arrived_stat, .read = arrived_read };
	overlay_init(&forecast->overlay, local, local->root);
	map_each (slot, &forecast->simulation.files)
		overlay_take(&forecast->overlay, slot->key.data, &forecast->arrived);
	struct source *source = &forecast->overlay.source;
	struct scan *scan = scan_new(source, workspace_policy(workspace), &forecast->approvals);

	/* With no windows, since git's changes are judged for what becomes of them afterwards. */
	forecast->view = (struct view){ workspace, scan, source, .now = clock_wall() };
	workspace_recall(workspace, scan);
	vec_each (path, &forecast->known)
		scan_touch(scan, *path);
	map_each (slot, &forecast->simulation.files)
		scan_touch(scan, slot->key.data);
	return update_scan(forecast, err);
}

/* Whether one side of a merge has an approved entry with this key. */
static bool side_is_approved(struct forecast *forecast, const struct incoming_file *side,
			     const char *key)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct entries entries = { 0 };
	struct image image;
	struct error ignored; /* What cannot be read is not approved. */
	bool found = false;

	if (side->conflicts ||
	    incoming_file_image(&image, &forecast->simulation, side, &ignored) < 0)
		return false;
	scan_suppose(&entries, forecast->view.scan, side->path, NULL, &image, &arena);
	vec_each (entry, &entries) {
		if (!streq((*entry)->key, key))
			continue;
		if (!(*entry)->harmless && look_up(&forecast->approvals, *entry) == APPROVAL_NONE)
			return false;
		found = true;
	}
	return found;
}

static bool is_new(const struct forecast *forecast, const struct finding *finding)
{
	return !finding->change.tree &&
	       !map_get(&forecast->accepted, digest_str(&finding->change.id));
}

static bool is_unapproved_entry(const struct finding *finding)
{
	return finding->entry && finding->entry->approval == APPROVAL_NONE;
}

/* Adds the change to a list, and stores its content for the review and the approval. */
static int accept_change(struct forecast *forecast, struct changes *list,
			 const struct finding *finding, struct error *err)
{
	struct change change = change_copy(&finding->change, forecast->arena);
	struct image image;

	if (!digest_is_zero(&change.content)) {
		if (scan_image(forecast->view.scan, change.path, &image) < 0)
			return error_say(err, ESTALE, "%s changed meanwhile; try again",
					 change.path);
		change.content = content_put(workspace_ledger(forecast->workspace), &image);
	}
	change.state = CHANGE_INCOMING;
	vec_push(forecast->arena, list, change);
	map_put(&forecast->accepted, str_copy(forecast->arena, digest_str(&change.id)), forecast);
	return 0;
}

static int accept_merges(struct forecast *forecast, const struct incoming_file *file,
			 struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct findings findings;
	int status = 0;

	if (!file->ours || file->conflicts)
		return 0;
	findings_at(&findings, &forecast->view, file->path, &arena);
	vec_each (finding, &findings.changes) {
		const struct change *change = &finding->change;

		if (!is_unapproved_entry(finding) || !is_new(forecast, finding) ||
		    change->history.rejected)
			continue;
		if (status == 0 && side_is_approved(forecast, file->ours, change->key) &&
		    side_is_approved(forecast, file->theirs, change->key))
			status = accept_change(forecast, &forecast->out->merges, finding, err);
	}
	return status;
}

static void name_commit(struct forecast *forecast, const struct incoming_file *file)
{
	if (file && file->commit)
		strings_add(forecast->arena, &forecast->out->commits,
			    arena_strdup(forecast->arena, file->commit));
}

static int add_question(struct forecast *forecast, const struct finding *finding, struct error *err)
{
	const struct incoming_file *file = incoming_at(forecast, finding->change.path);

	name_commit(forecast, file);
	if (file && file->ours && !side_is_approved(forecast, file->ours, finding->change.key))
		name_commit(forecast, file->ours);
	return accept_change(forecast, &forecast->out->changes, finding, err);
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
			    is_unapproved_entry(finding) && is_new(forecast, finding))
				status = add_question(forecast, finding, err);
	}
	return status;
}

static bool is_wanted(const struct forecast *forecast, const struct finding *finding)
{
	if (forecast->everything)
		return is_unapproved_entry(finding) || finding->verdict.unsafe;
	return finding->verdict.take != TAKE_NEVER;
}

static int judge_file(struct forecast *forecast, const struct incoming_file *file,
		      struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct findings findings;

	findings_at(&findings, &forecast->view, file->path, &arena);
	vec_each (finding, &findings.changes) {
		if (!is_new(forecast, finding) || !is_wanted(forecast, finding))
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

const char *literal_glob(struct arena *arena, const char *path)
{
	scoped(buf_free) struct buf glob = { 0 };

	for (; *path; path++)
		buf_printf(&glob, "%s%c", strchr("*?[\\", *path) ? "\\" : "", *path);
	return arena_strdup(arena, buf_str(&glob).data);
}

static void note_windows(struct forecast *forecast, const struct incoming_file *file)
{
	const struct incoming_file *noted = map_get(&forecast->windowed, str_of(file->path));
	struct window window = { .path = literal_glob(forecast->arena, file->path) };

	if (!noted)
		vec_push(forecast->arena, &forecast->out->windows, window);
	window.lasting = true;
	if (file->conflicts && noted != file)
		vec_push(forecast->arena, &forecast->out->windows, window);
	map_put(&forecast->windowed, str_of(file->path), (void *)file);
}

/* A folder on the way to a path may be one that the scan found missing. */
static bool cares(const struct scan *scan, const char *path)
{
	scoped(arena_free) struct arena arena = { 0 };

	while (*path && scan_concern(scan, path) == CONCERN_NONE)
		path = path_dir(&arena, path);
	return *path;
}

static bool step_matters(struct forecast *forecast)
{
	const struct scan *latest = forecast->view.scan;

	if (!latest)
		latest = workspace_scan(forecast->workspace);
	vec_each (file, &forecast->simulation.news)
		if (cares(latest, (*file)->path) || (*file)->version.kind == FILE_LINK)
			return true;
	return false;
}

static int judge_step(struct forecast *forecast, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	size_t merges = forecast->out->merges.len;
	struct strings paths = { 0 };

	if (!step_matters(forecast))
		return 0;
	int status = scan_step(forecast, err);

	map_each (slot, &forecast->simulation.files)
		if (status == 0)
			status = accept_merges(forecast, slot->value, err);
	/* What such a merge calls counts only once the merge itself does. */
	if (status == 0 && forecast->out->merges.len > merges) {
		scan_reconsider(forecast->view.scan);
		status = update_scan(forecast, err);
	}
	map_each (slot, &forecast->simulation.files)
		if (scan_file(forecast->view.scan, slot->key.data) ||
		    scan_file(workspace_scan(forecast->workspace), slot->key.data))
			vec_push(&arena, &paths, slot->key.data);
	strings_sort(&paths);
	vec_each (path, &paths) {
		note_windows(forecast, incoming_at(forecast, *path));
		if (status == 0)
			status = judge_file(forecast, incoming_at(forecast, *path), err);
	}
	return status;
}

static int run_steps(struct forecast *forecast, struct error *err)
{
	struct changes pending;
	int status = workspace_pending(&pending, forecast->workspace, forecast->arena, err);

	vec_each (file, scan_files(workspace_scan(forecast->workspace)))
		vec_push(forecast->arena, &forecast->known, (*file)->path);
	vec_each (change, &pending)
		vec_push(forecast->arena, &forecast->known, change->path);
	vec_each (step, &forecast->plan.steps) {
		if (status == 0)
			status =
				simulation_step(&forecast->simulation, step, &forecast->known, err);
		if (status == 0)
			status = judge_step(forecast, err);
	}
	if (status < 0 || !forecast->plan.carries)
		return status;
	status = simulation_carry(&forecast->simulation, err);
	return status < 0 ? status : judge_step(forecast, err);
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
	const char *folder =
		path_clean(arena, path_join(arena, place->cwd, forecast->plan.worktree));
	const char *inside = path_within(folder, workspace_registration(forecast->workspace)->root);

	forecast->out->windows.len = 0;
	if (inside && *inside)
		vec_push(arena, &forecast->out->windows,
			 (struct window){
				 .path = path_join(arena, literal_glob(arena, inside), "**") });
}

int incoming_review(struct incoming *out, struct workspace *workspace,
		    const struct git_place *place, const char *moves, const struct strings *args,
		    struct error *err)
{
	scoped(forecast_free) struct forecast forecast = {
		{ .lookup = look_up }, .out = out, .arena = &out->arena, .workspace = workspace
	};
	int status = repo_open(&forecast.repo, place->git_dir, err);
	bool opened = status == 0;

	if (opened)
		status =
			git_plan_make(&forecast.plan, forecast.repo, moves, args, &out->arena, err);
	if (status == 0 && forecast.plan.steps.len)
		status = simulate(&forecast, place, err);
	if (forecast.plan.worktree)
		move_windows(&forecast, place);
	if (status == 0)
		return 0;
	if (opened && status != -ENOTSUP)
		return error_wrap(err, status, "cannot tell what it would bring in");
	/* Git can do things that hostgate cannot follow. The watcher and the trampolines remain. */
	out->notice = arena_printf(
		&out->arena, "what git brings in is checked only once it is here: %s", err->text);
	return 0;
}

int incoming_commits(struct incoming *out, struct workspace *workspace,
		     const struct git_place *place, const struct strings *revisions,
		     struct error *err)
{
	scoped(forecast_free) struct forecast forecast = { { .lookup = look_up },
							   .out = out,
							   .arena = &out->arena,
							   .workspace = workspace,
							   .everything = true };
	struct strings commits = { 0 };
	int status = repo_open(&forecast.repo, place->git_dir, err);

	/* Each is taken by itself, so that a range does not swallow a commit beside it. */
	for (size_t i = 0; status == 0 && i < revisions->len; i++)
		status = repo_commits(&commits, forecast.repo,
				      &(struct strings){ revisions->at + i, 1, 1 }, err);
	if (status < 0)
		return status;
	git_plan_commits(&forecast.plan, forecast.repo, &commits, &out->arena);
	status = simulate(&forecast, place, err);
	out->commits.len = 0;
	vec_each (commit, &commits)
		vec_push(&out->arena, &out->commits, arena_strdup(&out->arena, *commit));
	return status;
}

int incoming_trust(const struct incoming *incoming, struct workspace *workspace,
		   struct decision *decision, struct error *err)
{
	enum {
		MOST_NAMED = 8
	};
	scoped(buf_free) struct buf detail = { 0 };

	if (!incoming->changes.len)
		return 0;
	for (size_t i = 0; i < incoming->commits.len && i < MOST_NAMED; i++)
		buf_printf(&detail, "%s%.12s", i ? " " : "", incoming->commits.at[i]);
	if (incoming->commits.len > MOST_NAMED)
		buf_printf(&detail, " and %zu more", incoming->commits.len - MOST_NAMED);
	decision->by.evidence = EVIDENCE_COMMIT;
	decision->by.detail = arena_strdup(decision->arena, buf_str(&detail).data);
	return decision_trust(workspace, &incoming->changes, decision, err);
}

int incoming_admit(struct incoming *incoming, struct workspace *workspace, struct error *err)
{
	struct decision decision = { .arena = &incoming->arena };
	struct ledger *ledger = workspace_ledger(workspace);
	int status = incoming_trust(incoming, workspace, &decision, err);

	decision.by.evidence = EVIDENCE_MERGE;
	decision.by.detail = "a clean merge of approved versions";
	if (status == 0 && incoming->merges.len)
		status = decision_trust(workspace, &incoming->merges, &decision, err);
	if (status < 0)
		return status;
	ledger_begin(ledger);
	vec_each (window, &incoming->windows)
		window_open(ledger, workspace_registration(workspace)->id, window);
	return ledger_end(ledger, err);
}

void incoming_free(struct incoming *incoming)
{
	arena_free(&incoming->arena);
	*incoming = (struct incoming){ 0 };
}
