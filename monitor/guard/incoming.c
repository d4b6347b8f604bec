/*
 * The command line gives a plan, the plan is simulated in memory, and the engine scans the
 * workspace as it would be after each step that touches automation. Every such step counts,
 * not only the last, since git runs hooks between them and may stop at any.
 */
#include "guard/incoming.h"

#include "base/clock.h"
#include "base/path.h"
#include "guard/stage.h"
#include "store/window.h"
#include "workspace/folder.h"

/* An entry that is to be approved. */
struct find {
	struct stage *stage;
	const struct entry *entry;
	bool asked;	/* Otherwise it is a clean merge of approved versions. */
	bool dependent; /* It was found after something that has to be asked. */
};

struct incoming_private {
	/* Takes what has been found so far for approved, as it will be by the next step. */
	struct approvals approvals;
	struct map accepted;

	struct incoming *out;
	struct workspace *workspace;
	struct repo *repo;
	bool everything; /* Not only what would be held is wanted. */
	struct git_plan plan;
	struct simulation simulation;
	struct strings known; /* The paths that the workspace's own scan and changes have. */
	struct {
		VEC(struct stage *);
	} stages;
	struct {
		VEC(struct find);
	} finds;
	struct windows windows;
	struct map windowed;
};

static struct digest identity(const struct entry *entry)
{
	return digest_of(str_of(entry->path), str_of(entry->key), digest_str(&entry->digest));
}

static enum approval_status verdict(struct approvals *approvals, const struct entry *entry)
{
	struct incoming_private *in = (struct incoming_private *)approvals;
	struct approvals *ledger = workspace_approvals(in->workspace);
	struct digest id = identity(entry);

	if (map_get(&in->accepted, digest_str(&id)))
		return APPROVAL_GIVEN;
	return ledger->lookup(ledger, entry);
}

static bool needs_approval(struct incoming_private *in, const struct entry *entry)
{
	return !entry->harmless && !entry->tree && verdict(&in->approvals, entry) == APPROVAL_NONE;
}

static void accept_entry(struct incoming_private *in, const struct entry *entry)
{
	struct digest id = identity(entry);

	map_put(&in->accepted, str_copy(&in->out->arena, digest_str(&id)), in);
}

/* Whether one side of a merge has an approved entry with this key. */
static bool side_is_approved(struct incoming_private *in, struct stage *stage,
			     const struct git_arrival *side, const char *key)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct entries entries = { 0 };
	struct image image;
	struct error ignored;
	bool found = false;

	if (side->conflicts || arrival_image(&image, &in->simulation, side, &ignored) < 0)
		return false;
	scan_suppose(&entries, stage->scan, side->path, NULL, &image, &arena);
	vec_each (entry, &entries) {
		if (streq((*entry)->key, key) && needs_approval(in, *entry))
			return false;
		found |= streq((*entry)->key, key);
	}
	return found;
}

static bool is_approved_merge(struct incoming_private *in, struct stage *stage,
			      const struct entry *entry)
{
	const struct git_arrival *arrival = stage_arrival(stage, entry->path);

	return arrival && arrival->ours && !arrival->conflicts && needs_approval(in, entry) &&
	       side_is_approved(in, stage, arrival->ours, entry->key) &&
	       side_is_approved(in, stage, arrival->theirs, entry->key);
}

/* What such a merge calls counts only once the merge itself does, so the scan goes again. */
static void accept_merges(struct incoming_private *in, struct stage *stage)
{
	struct arena *arena = &in->out->arena;
	struct strings paths = { 0 }, keys = { 0 };

	vec_each (entry, stage->entries) {
		if (!is_approved_merge(in, stage, *entry))
			continue;
		accept_entry(in, *entry);
		vec_push(arena, &paths, arena_strdup(arena, (*entry)->path));
		vec_push(arena, &keys, arena_strdup(arena, (*entry)->key));
	}
	if (!paths.len)
		return;
	scan_reconsider(stage->scan);
	stage->entries = scan_update(stage->scan);
	for (size_t i = 0; i < paths.len; i++) {
		const struct entry *entry = scan_find(stage->scan, paths.at[i], keys.at[i]);

		if (entry)
			vec_push(arena, &in->finds,
				 (struct find){ stage, entry, .dependent = in->out->changes.len });
	}
}

static void name_commit(struct incoming_private *in, const struct git_arrival *arrival)
{
	if (arrival && arrival->commit)
		strings_add(&in->out->arena, &in->out->commits, arrival->commit);
}

static int ask(struct incoming_private *in, struct stage *stage, const struct entry *entry,
	       struct error *err)
{
	const struct git_arrival *arrival = stage_arrival(stage, entry->path);
	struct incoming *out = in->out;
	struct change change;

	if (!needs_approval(in, entry))
		return 0;
	int status = decision_preview(&change, in->workspace, stage->scan, entry, &out->arena, err);

	if (status < 0)
		return status;
	name_commit(in, arrival);
	if (arrival && arrival->ours && !side_is_approved(in, stage, arrival->ours, entry->key))
		name_commit(in, arrival->ours);
	change.incoming = true;
	vec_push(&out->arena, &out->changes, change);
	vec_push(&out->arena, &in->finds, (struct find){ stage, entry, .asked = true });
	accept_entry(in, entry);
	return 0;
}

static int ask_with_callees(struct incoming_private *in, struct stage *stage,
			    const struct entry *entry, struct error *err)
{
	struct entries callees = { 0 };
	int status = ask(in, stage, entry, err);

	/* Trusting a commit says nothing about files that only the workspace has. */
	if (!in->everything)
		scan_callees(&callees, stage->scan, entry->path, entry->key, &in->out->arena);
	for (size_t i = 0; status == 0 && i < callees.len; i++)
		status = ask(in, stage, callees.at[i], err);
	return status;
}

static bool would_hold(const struct registration *registration, const struct entry *entry)
{
	vec_each (dir, &registration->ignored)
		if (path_within(entry->path, *dir))
			return false;
	if (registration->paused_until > clock_wall() || entry->needs)
		return false;
	return entry->action == ACTION_HOLD ||
	       (entry->action == ACTION_GATE && registration->profile == PROFILE_STRICT);
}

static bool is_wanted(struct incoming_private *in, const struct stage *stage,
		      const struct entry *entry)
{
	return stage_arrival(stage, entry->path) && needs_approval(in, entry) &&
	       (in->everything || would_hold(workspace_registration(in->workspace), entry));
}

static int judge_stage(struct incoming_private *in, struct stage *stage, struct error *err)
{
	struct entries deletions = { 0 };
	int status = 0;

	if (*stage->failure.text) {
		*err = stage->failure;
		return -EIO;
	}
	accept_merges(in, stage);
	vec_each (entry, stage->entries)
		if (status == 0 && is_wanted(in, stage, *entry))
			status = ask_with_callees(in, stage, *entry, err);
	stage_deletions(&deletions, stage, workspace_scan(in->workspace), &in->out->arena);
	vec_each (entry, &deletions)
		if (status == 0 && is_wanted(in, stage, *entry))
			status = ask(in, stage, *entry, err);
	return status;
}

static const char *literal_glob(struct arena *arena, const char *path)
{
	scoped(buf_free) struct buf glob = { 0 };

	for (; *path; path++)
		buf_printf(&glob, "%s%c", strchr("*?[\\", *path) ? "\\" : "", *path);
	return arena_strdup(arena, buf_str(&glob).data);
}

static void note_windows(struct incoming_private *in, const struct stage *stage)
{
	struct arena *arena = &in->out->arena;

	map_each (slot, &stage->files) {
		const struct git_arrival *arrival = slot->value;

		if (map_get(&in->windowed, slot->key) == arrival ||
		    (!scan_file(stage->scan, arrival->path) &&
		     !scan_file(workspace_scan(in->workspace), arrival->path)))
			continue;
		const char *glob = literal_glob(arena, arrival->path);

		if (!map_get(&in->windowed, slot->key))
			vec_push(arena, &in->windows, (struct window){ .path = glob });
		if (arrival->conflicts)
			vec_push(arena, &in->windows,
				 (struct window){ .path = glob, .lasting = true });
		map_put(&in->windowed, slot->key, (void *)arrival);
	}
}

/* A folder on the way to a path may be one that the scan found missing. */
static bool cares(const struct scan *scan, const char *path)
{
	scoped(arena_free) struct arena arena = { 0 };

	while (*path && scan_concern(scan, path) == CONCERN_NONE)
		path = path_dir(&arena, path);
	return *path;
}

static bool news_matter(struct incoming_private *in)
{
	const struct scan *latest = in->stages.len ? in->stages.at[in->stages.len - 1]->scan
						   : workspace_scan(in->workspace);

	vec_each (arrival, &in->simulation.news)
		if (cares(latest, (*arrival)->path) || (*arrival)->version.kind == FILE_LINK)
			return true;
	return false;
}

static int judge_news(struct incoming_private *in, struct error *err)
{
	if (!news_matter(in))
		return 0;
	struct stage *stage = stage_new(&in->simulation, in->workspace, &in->known, &in->approvals);

	vec_push(&in->out->arena, &in->stages, stage);
	int status = judge_stage(in, stage, err);

	note_windows(in, stage);
	return status;
}

static void find_known(struct incoming_private *in)
{
	struct arena *arena = &in->out->arena;
	struct changes pending = { 0 };

	vec_each (subject, scan_files(workspace_scan(in->workspace)))
		vec_push(arena, &in->known, arena_strdup(arena, (*subject)->path));
	changes_pending(&pending, workspace_ledger(in->workspace),
			workspace_registration(in->workspace)->id, arena);
	vec_each (change, &pending)
		vec_push(arena, &in->known, change->path);
}

static int simulate(struct incoming_private *in, const struct git_place *place, struct error *err)
{
	const char *prefix = path_within(place->cwd, place->top);
	int status = 0;

	in->simulation = (struct simulation){ .repo = in->repo,
					      .plan = &in->plan,
					      .local = &workspace_folder(in->workspace)->source,
					      .top = place->top,
					      .prefix = prefix ? prefix : "",
					      .arena = &in->out->arena,
					      .tree = in->plan.start };
	find_known(in);
	for (size_t i = 0; status == 0 && i < in->plan.steps.len; i++) {
		status = simulation_step(&in->simulation, &in->plan.steps.at[i], &in->known, err);
		if (status == 0)
			status = judge_news(in, err);
	}
	if (status == 0 && in->plan.carries &&
	    (status = simulation_carry(&in->simulation, err)) == 0)
		status = judge_news(in, err);
	return status;
}

static int start(struct incoming *out, struct workspace *workspace, const struct git_place *place,
		 struct error *err)
{
	out->private = arena_new(&out->arena, struct incoming_private);
	*out->private = (struct incoming_private){ { .lookup = verdict },
						   .out = out,
						   .workspace = workspace };
	return repo_open(&out->private->repo, place->git_dir, err);
}

/* A new worktree shares the project's approvals, so it was judged in the place of this one. */
static void move_windows(struct incoming_private *in, const struct git_place *place)
{
	struct arena *arena = &in->out->arena;
	const char *folder = path_clean(arena, path_join(arena, place->cwd, in->plan.worktree));
	const char *inside = path_within(folder, workspace_registration(in->workspace)->root);

	in->windows.len = 0;
	if (inside && *inside)
		vec_push(arena, &in->windows,
			 (struct window){
				 .path = path_join(arena, literal_glob(arena, inside), "**") });
}

int incoming_review(struct incoming *out, struct workspace *workspace,
		    const struct git_place *place, const char *moves, const struct strings *args,
		    struct error *err)
{
	int status = start(out, workspace, place, err);
	struct incoming_private *in = out->private;

	if (status == 0)
		status = git_plan_make(&in->plan, in->repo, moves, args, &out->arena, err);
	if (status == 0 && in->plan.steps.len)
		status = simulate(in, place, err);
	if (in->plan.worktree)
		move_windows(in, place);
	/* What was found before the failure would still arrive. */
	if (status < 0 && !out->changes.len)
		out->notice = arena_printf(&out->arena,
					   "what git brings in is checked only once it is here: %s",
					   err->text);
	return 0;
}

int incoming_commits(struct incoming *out, struct workspace *workspace,
		     const struct git_place *place, const struct strings *revisions,
		     struct error *err)
{
	struct strings commits = { 0 };
	int status = start(out, workspace, place, err);
	struct incoming_private *in = out->private;

	in->everything = true;
	/* Each is taken by itself, so that a range does not swallow a commit beside it. */
	for (size_t i = 0; status == 0 && i < revisions->len; i++)
		status = repo_commits(&commits, in->repo,
				      &(struct strings){ revisions->at + i, 1, 1 }, err);
	if (status < 0)
		return status;
	git_plan_commits(&in->plan, in->repo, &commits, &out->arena);
	status = simulate(in, place, err);
	out->commits = commits;
	return status;
}

static int approve_stage(struct incoming_private *in, struct stage *stage, bool asked, bool agreed,
			 struct decision *decision, struct error *err)
{
	struct entries entries = { 0 };

	vec_each (find, &in->finds)
		if (find->stage == stage && find->asked == asked && (agreed || !find->dependent))
			vec_push(decision->arena, &entries, find->entry);
	return entries.len ? decision_trust(in->workspace, stage->scan, &entries, decision, err)
			   : 0;
}

static int approve(struct incoming_private *in, bool asked, bool agreed, struct decision *decision,
		   struct error *err)
{
	int status = 0;

	for (size_t i = 0; status == 0 && i < in->stages.len; i++)
		status = approve_stage(in, in->stages.at[i], asked, agreed, decision, err);
	return status;
}

int incoming_trust(struct incoming *incoming, struct decision *decision, struct error *err)
{
	scoped(buf_free) struct buf detail = { 0 };

	for (size_t i = 0; i < incoming->commits.len && i < 8; i++)
		buf_printf(&detail, "%s%.12s", i ? " " : "", incoming->commits.at[i]);
	if (incoming->commits.len > 8)
		buf_printf(&detail, " and %zu more", incoming->commits.len - 8);
	decision->what = "trusted";
	decision->detail = arena_strdup(decision->arena, buf_str(&detail).data);
	return approve(incoming->private, true, true, decision, err);
}

int incoming_admit(struct incoming *incoming, bool agreed, struct error *err)
{
	struct incoming_private *in = incoming->private;
	struct decision decision = { .arena = &incoming->arena };

	if (!in)
		return 0;
	int status = agreed ? incoming_trust(incoming, &decision, err) : 0;

	decision.what = "adopted";
	decision.detail = "a clean merge of approved versions";
	if (status < 0 || (status = approve(in, false, agreed, &decision, err)) < 0)
		return status;
	vec_each (window, &in->windows)
		window_open(workspace_ledger(in->workspace),
			    workspace_registration(in->workspace)->id, window);
	return 0;
}

void incoming_free(struct incoming *incoming)
{
	struct incoming_private *in = incoming->private;

	if (in) {
		vec_each (stage, &in->stages)
			stage_free(*stage);
		map_free(&in->accepted);
		map_free(&in->windowed);
		map_free(&in->simulation.files);
		repo_close(in->repo);
	}
	arena_free(&incoming->arena);
	*incoming = (struct incoming){ 0 };
}
