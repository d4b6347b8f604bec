/*
 * The command line gives a plan, and the plan is simulated in memory. After each step that touches
 * automation, the workspace is scanned as it would be then. Every such step counts, not only the
 * last, since git runs hooks between them and may stop at any. One scan serves them all, and reads
 * again only what a step has changed.
 *
 * No verdict is worked out here. findings_at, which the watcher uses on the real files, is given
 * the simulated ones.
 *
 * What it finds is of three kinds. Some is as a trusted commit has it, or is a clean merge of
 * approved versions, and needs no review. Of the rest, what would be held stops git until it is
 * approved. The others may arrive unreviewed, and are gathered from the last step only.
 *
 * Approvals go by content. So if git ends up writing something else than was forecast, that is not
 * approved, and the watcher holds it.
 */
#include "guard/incoming.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "git/simulation.h"
#include "guard/consult.h"
#include "guard/vouch.h"
#include "quarantine/findings.h"
#include "scan/overlay.h"
#include "store/content.h"
#include "store/loan.h"

#include <assert.h>

struct forecast {
	/* Takes what has been found so far for approved, as it will be by the next step. */
	struct approvals approvals;
	struct map accepted; /* The ids of those changes, to their standing. */

	struct incoming *out;
	struct arena *arena;
	struct workspace *workspace;
	bool everything; /* Not only what would be held is wanted. */
	bool by_person;
	bool warm;	    /* As in a git_move. */
	bool without_loans; /* Those that are in force will not help where this is going. */
	struct repo *repo;
	struct voucher voucher;
	struct git_plan plan;
	struct simulation simulation;
	struct strings known; /* The paths that the workspace's scan and records have. */
	struct map judged;    /* Those among them that are files with a say in what runs. */
	struct map shown;     /* Paths to the incoming files that the scan has been told of. */
	struct map settled;   /* Paths that had nothing to find, and have not changed since. */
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
	voucher_free(&forecast->voucher);
	map_free(&forecast->judged);
	map_free(&forecast->shown);
	map_free(&forecast->settled);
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
		*info = (struct file_info){ file->version.kind, file->version.mode,
					    .size = file->bytes->len };
		if (bytes)
			buf_add(bytes, file->bytes->data, file->bytes->len);
		return 0;
	}
	*info = version_info(&file->version);
	int status = bytes ? version_read(bytes, forecast->repo, &file->version, &err) : 0;

	/* By this the scan knows that there are bytes to be read again. */
	if (bytes)
		info->size = bytes->len;
	note_unread(forecast, status, &err);
	return status;
}

static int arrived_stat(struct source *source, const char *path, struct file_info *info)
{
	return arrived_read(source, path, info, NULL);
}

static struct approval approval_of(const struct forecast *forecast, const struct change *change)
{
	return (struct approval){ workspace_registration(forecast->workspace)->project,
				  change->path, change->shared, change->key, change->digest };
}

/* Sets *lasting to what the lasting approvals alone say. */
static enum standing standing_of(struct forecast *forecast, const struct entry *entry,
				 enum approval_status *lasting)
{
	const struct registration *registration = workspace_registration(forecast->workspace);
	struct ledger *ledger = workspace_ledger(forecast->workspace);
	const struct approval approval = { registration->project, entry->path, entry->shared,
					   entry->key, entry->digest };
	struct digest id = change_id(approval.project, entry->path, entry->key, &entry->digest);
	const enum standing *accepted = map_get(&forecast->accepted, digest_str(&id));
	struct approvals *in_force = workspace_approvals(forecast->workspace);
	bool lent = loan_covers(ledger, registration, &approval);

	*lasting = lent ? approval_lookup(ledger, &approval) : in_force->lookup(in_force, entry);
	if (*lasting == APPROVAL_GIVEN)
		return STANDING_LASTING;
	if (accepted)
		return *accepted;
	return lent && !forecast->without_loans ? STANDING_LENT : STANDING_NONE;
}

static enum approval_status look_up(struct approvals *approvals, const struct entry *entry)
{
	enum approval_status lasting;

	if (standing_of((struct forecast *)approvals, entry, &lasting) != STANDING_NONE)
		return APPROVAL_GIVEN;
	return lasting;
}

static int update_scan(struct forecast *forecast, struct error *err)
{
	scan_update(forecast->view.scan);
	vec_each (file, scan_files(forecast->view.scan))
		if ((*file)->fresh)
			map_remove(&forecast->settled, str_of((*file)->path));
	if (forecast->read_status == 0)
		return scan_check(forecast->view.scan, err);
	*err = forecast->read_error;
	return forecast->read_status;
}

/* The ledger has every file that the daemon's scan has judged, and every pending change. */
static void find_known(struct forecast *forecast)
{
	struct workspace *workspace = forecast->workspace;

	if (forecast->judged.len)
		return;
	baseline_paths(&forecast->known, workspace_ledger(workspace),
		       workspace_registration(workspace)->id, forecast->arena);
	vec_each (path, &forecast->known)
		map_put(&forecast->judged, str_of(*path), forecast);
	vec_each (file, scan_files(workspace_scan(workspace))) {
		const char *path = (*file)->path;

		if (map_get(&forecast->judged, str_of(path)))
			continue;
		vec_push(forecast->arena, &forecast->known, path);
		map_put(&forecast->judged, str_of(path), forecast);
	}
}

static void begin_scan(struct forecast *forecast)
{
	struct workspace *workspace = forecast->workspace;
	struct source *local = &workspace_folder(workspace)->source;
	struct source *source = &forecast->overlay.source;

	forecast->arrived =
		(struct source){ local->root, .stat = arrived_stat, .read = arrived_read };
	overlay_init(&forecast->overlay, local, local->root);
	struct scan *scan = scan_new(source, workspace_policy(workspace), &forecast->approvals);

	/* With no windows, since git's changes are judged for what becomes of them afterwards. */
	forecast->view = (struct view){ workspace, scan, source, .now = clock_wall() };
	scan_use_cache(scan, ledger_state(workspace_ledger(workspace)));
	find_known(forecast);
	scan_set_named(scan, workspace_home_leads(workspace));
	vec_each (path, &forecast->known)
		scan_visit(scan, *path);
}

/* Adds what is in the place of a folder above path, or is missing there. */
static void add_non_folders(struct strings *out, struct source *source, const char *path,
			    struct arena *arena)
{
	struct file_info info;

	for (path = path_dir(arena, path); *path; path = path_dir(arena, path)) {
		if (source->stat(source, path, &info) == 0 && info.kind == FILE_FOLDER)
			break;
		vec_push(arena, out, path);
	}
}

/* A file that goes may take its folder along, and one that comes may have a folder's place. */
static bool leaves_folders_alone(struct forecast *forecast, const struct incoming_file *file)
{
	struct source *source = forecast->view.source;
	struct file_info info;

	return file->version.kind == FILE_REGULAR && source->stat(source, file->path, &info) == 0 &&
	       info.kind != FILE_FOLDER;
}

static int scan_step(struct forecast *forecast, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct strings changed = { 0 }, folders = { 0 };
	bool first = !forecast->view.scan, only_edits = !first;

	if (first)
		begin_scan(forecast);
	map_each (slot, &forecast->simulation.files) {
		if (map_get(&forecast->shown, slot->key) == slot->value)
			continue;
		map_put(&forecast->shown, slot->key, slot->value);
		map_remove(&forecast->settled, slot->key);
		vec_push(&arena, &changed, slot->key.data);
		if (!first)
			add_non_folders(&folders, forecast->view.source, slot->key.data, &arena);
		only_edits = only_edits && leaves_folders_alone(forecast, slot->value);
	}
	if (only_edits && !folders.len) {
		vec_each (path, &changed)
			overlay_take(&forecast->overlay, *path, &forecast->arrived);
	} else {
		overlay_clear(&forecast->overlay);
		map_each (slot, &forecast->simulation.files)
			overlay_take(&forecast->overlay, slot->key.data, &forecast->arrived);
	}
	vec_each (path, &changed)
		scan_touch(forecast->view.scan, *path);
	vec_each (path, &folders)
		scan_touch(forecast->view.scan, *path);
	scan_reconsider_unapproved(forecast->view.scan);
	return update_scan(forecast, err);
}

/* Finds a file's entry with a key, or NULL. Returns false if the file cannot be read. */
static bool find_entry(const struct entry **out, struct forecast *forecast,
		       const struct incoming_file *file, const char *key, struct arena *arena)
{
	struct entries entries = { 0 };
	struct image image;
	struct error ignored; /* What cannot be read is not approved. */

	*out = NULL;
	if (incoming_file_image(&image, &forecast->simulation, file, &ignored) < 0)
		return false;
	if (image.kind != FILE_ABSENT)
		scan_suppose(&entries, forecast->view.scan, file->path, NULL, &image, arena);
	vec_each (entry, &entries)
		if (streq((*entry)->key, key))
			*out = *entry;
	return true;
}

/* Whether a commit has the very value of a change, or for a deletion none. */
static bool commit_agrees(struct forecast *forecast, const char *commit,
			  const struct change *change)
{
	scoped(arena_free) struct arena arena = { 0 };
	const struct incoming_file *file;
	const struct entry *entry;
	struct error ignored;

	if (simulation_committed(&file, &forecast->simulation, commit, change->path, &ignored) <
		    0 ||
	    !find_entry(&entry, forecast, file, change->key, &arena))
		return false;
	if (change->kind == CHANGE_DELETED)
		return !entry;
	return entry && digest_eq(&entry->digest, &change->digest);
}

/* The version that the person's git goes back to in discarding their edits is the past too. */
static bool returns_to_head(struct forecast *forecast, const char *commit,
			    const struct change *change)
{
	const struct git_plan *plan = &forecast->plan;

	if (change->kind != CHANGE_RETURNED || !plan->discards || !plan->start)
		return false;
	return streq(commit, plan->start) && vouch_end_of_past(&forecast->voucher);
}

/* How far a commit, which may be NULL, speaks for a change. Sets *by unless it does not. */
static enum standing ask_commit(struct provenance *by, struct forecast *forecast,
				const char *commit, const struct change *change)
{
	struct approval approval = approval_of(forecast, change);

	if (!commit || forecast->everything || !forecast->by_person)
		return STANDING_NONE;
	const struct commit_origin *origin = vouch_commit(&forecast->voucher, commit);
	bool returns = returns_to_head(forecast, commit, change);
	bool in_past = origin->in_past || returns;

	if ((!in_past && !origin->followed) || !commit_agrees(forecast, commit, change))
		return STANDING_NONE;
	bool revoked = approval_was_revoked(workspace_ledger(forecast->workspace), &approval);

	*by = (struct provenance){ WHO_UPSTREAM, EVIDENCE_PAST,
				   arena_printf(forecast->arena, "%.12s", commit) };
	if (origin->followed) {
		by->evidence = EVIDENCE_FOLLOWED;
		by->detail =
			arena_printf(forecast->arena, "%s %.12s", origin->followed->name, commit);
	}
	return decide_arrival(&(struct arrival){
		.by_person = forecast->by_person,
		.in_past = in_past,
		.copied = forecast->plan.copies && !returns,
		.followed = origin->followed != NULL,
		.forward = origin->is_tip || forecast->plan.joins,
		.refused = change->history.rejected || revoked,
		.kind = change->kind,
	});
}

/* That of the entry with this key on one side of a merge. */
static enum standing side_standing(struct forecast *forecast, const struct incoming_file *side,
				   const char *key)
{
	scoped(arena_free) struct arena arena = { 0 };
	enum approval_status lasting;
	const struct entry *entry;
	struct provenance unused;

	if (side->conflicts || !find_entry(&entry, forecast, side, key, &arena) || !entry)
		return STANDING_NONE;
	enum standing standing = standing_of(forecast, entry, &lasting);

	if (entry->harmless || lasting != APPROVAL_NONE)
		return STANDING_LASTING;
	if (standing != STANDING_NONE)
		return standing;
	struct change change = { .path = entry->path, .key = key, .digest = entry->digest };
	const struct registration *registration = workspace_registration(forecast->workspace);

	change.id = change_id(registration->project, entry->path, key, &entry->digest);
	change_get(&change, workspace_ledger(forecast->workspace), registration->id, &change.id,
		   &arena);
	return ask_commit(&unused, forecast, side->commit, &change);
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
static int list_change(struct forecast *forecast, struct changes *list,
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
	return 0;
}

static int accept_change(struct forecast *forecast, struct changes *list,
			 const struct finding *finding, enum standing standing, struct error *err)
{
	enum standing *kept = arena_new(forecast->arena, enum standing);

	*kept = standing;
	map_put(&forecast->accepted, str_copy(forecast->arena, digest_str(&finding->change.id)),
		kept);
	return list_change(forecast, list, finding, err);
}

static struct changes *vouched_list(struct forecast *forecast, const struct provenance *by,
				    enum standing standing)
{
	struct incoming *out = forecast->out;

	vec_each (group, &out->vouched)
		if (group->standing == standing && streq(group->by.detail, by->detail))
			return &group->changes;
	vec_push(forecast->arena, &out->vouched,
		 (struct vouched){ .by = *by, .standing = standing });
	return &out->vouched.at[out->vouched.len - 1].changes;
}

static enum standing ask_merge(struct provenance *by, struct forecast *forecast,
			       const struct incoming_file *file, const struct finding *finding)
{
	if (!file->ours || !is_unapproved_entry(finding) || finding->change.history.rejected)
		return STANDING_NONE;
	enum standing ours = side_standing(forecast, file->ours, finding->change.key);
	enum standing theirs = side_standing(forecast, file->theirs, finding->change.key);

	*by = (struct provenance){ .evidence = EVIDENCE_MERGE,
				   .detail = "a clean merge of approved versions" };
	return ours < theirs ? ours : theirs;
}

/* Whether the project has dropped an entry on its way from where HEAD left it to a later commit. */
static enum standing ask_dropped(struct provenance *by, struct forecast *forecast,
				 const char *later, const struct change *change)
{
	const char *fork = NULL;
	struct error ignored; /* The person is asked instead. */

	if (!later ||
	    repo_merge_base(&fork, forecast->repo, forecast->plan.start, later, &ignored) <= 0 ||
	    commit_agrees(forecast, fork, change))
		return STANDING_NONE;
	return ask_commit(by, forecast, later, change);
}

/* Leaving an old commit, or a branch that starts there, takes away what has since been dropped. */
static enum standing ask_departure(struct provenance *by, struct forecast *forecast,
				   const struct change *change)
{
	struct voucher *voucher = &forecast->voucher;

	if (change->kind != CHANGE_DELETED || !forecast->plan.start || forecast->everything)
		return STANDING_NONE;
	enum standing standing = ask_dropped(by, forecast, vouch_end_of_past(voucher), change);

	vec_each (followed, &voucher->upstreams.followed)
		if (!standing)
			standing = ask_dropped(by, forecast, followed->tip, change);
	return standing;
}

/* A branch that starts in the past still has that commit's version of what it has not changed. */
static enum standing ask_fork(struct provenance *by, struct forecast *forecast, const char *commit,
			      const struct finding *finding)
{
	const char *fork = NULL;
	struct error ignored; /* The person is asked instead. */

	if (!is_unapproved_entry(finding) || !commit || forecast->everything ||
	    forecast->plan.joins)
		return STANDING_NONE;
	const char *latest = vouch_end_of_past(&forecast->voucher);

	if (!latest || repo_merge_base(&fork, forecast->repo, commit, latest, &ignored) <= 0)
		return STANDING_NONE;
	return ask_commit(by, forecast, fork, &finding->change);
}

/* Accepts what needs no review at a path. commit is that of the latest step. */
static int accept_vouched(struct forecast *forecast, const char *path, const char *commit,
			  struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	const struct incoming_file *file = incoming_at(forecast, path);
	struct findings findings;

	findings_at(&findings, &forecast->view, path, &arena);
	vec_each (finding, &findings.changes) {
		const struct change *change = &finding->change;
		struct provenance by = { .detail = "" };

		/* Git does not bring what is pending and stays, however much like the past it is.
		 */
		if (!is_new(forecast, finding) || (!file && finding->old))
			continue;
		enum standing standing =
			ask_commit(&by, forecast, file ? file->commit : commit, change);

		if (!standing && file && !file->conflicts)
			standing = ask_merge(&by, forecast, file, finding);
		if (!standing && file)
			standing = ask_departure(&by, forecast, change);
		if (!standing && file)
			standing = ask_fork(&by, forecast, file->commit, finding);
		if (!standing)
			continue;
		int status = accept_change(forecast, vouched_list(forecast, &by, standing), finding,
					   standing, err);

		if (status < 0)
			return status;
	}
	return 0;
}

static void name_commit(struct forecast *forecast, struct strings *commits,
			const struct incoming_file *file)
{
	if (file && file->commit)
		strings_add(forecast->arena, commits, arena_strdup(forecast->arena, file->commit));
}

static int add_question(struct forecast *forecast, const struct finding *finding, struct error *err)
{
	const struct incoming_file *file = incoming_at(forecast, finding->change.path);

	name_commit(forecast, &forecast->out->commits, file);
	if (file && file->ours && !side_standing(forecast, file->ours, finding->change.key))
		name_commit(forecast, &forecast->out->commits, file->ours);
	struct finding asked = *finding;

	asked.change.commit = file ? file->commit : NULL;
	return accept_change(forecast, &forecast->out->changes, &asked, STANDING_LASTING, err);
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

/* A commit also lacks what the current branch has added since, which it has not deleted. */
static bool is_deleted_by(struct forecast *forecast, const char *commit,
			  const struct change *change)
{
	const char *base = NULL;
	struct error ignored;

	return commit && forecast->plan.start &&
	       repo_merge_base(&base, forecast->repo, forecast->plan.start, commit, &ignored) > 0 &&
	       !commit_agrees(forecast, base, change);
}

static bool is_wanted(struct forecast *forecast, const struct incoming_file *file,
		      const struct finding *finding)
{
	if (!forecast->everything)
		return finding->verdict.take != TAKE_NEVER;
	if (is_unapproved_entry(finding) || finding->verdict.unsafe)
		return true;
	return finding->change.kind == CHANGE_DELETED &&
	       is_deleted_by(forecast, file->commit, &finding->change);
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
		if (!is_new(forecast, finding) || !is_wanted(forecast, file, finding))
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

/* Asks the latest scan: the forecast's, or else the workspace's own or the daemon's. */
static void find_minded(struct prospects *prospects, struct forecast *forecast, struct arena *arena)
{
	const struct scan *latest = forecast->view.scan;

	if (!latest && forecast->warm) {
		consult_minds(prospects, forecast->workspace, arena);
		return;
	}
	if (!latest)
		latest = workspace_scan(forecast->workspace);
	vec_each (it, prospects)
		it->minded = scan_minds(latest, it->path, it->kind, it->mode);
}

static bool step_matters(struct forecast *forecast)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct prospects prospects = { 0 };

	vec_each (it, &forecast->simulation.news) {
		const struct incoming_file *file = *it;

		vec_push(&arena, &prospects,
			 (struct prospect){ file->path, file->version.kind,
					    .mode = file->version.mode });
	}
	find_minded(&prospects, forecast, &arena);
	vec_each (prospect, &prospects)
		if (prospect->minded)
			return true;
	return false;
}

/* The paths that git writes and that matter, before or after, less those that are settled. */
static struct strings arriving_paths(struct forecast *forecast, struct arena *arena)
{
	struct strings paths = { 0 };

	map_each (slot, &forecast->simulation.files) {
		bool scanned = scan_file(forecast->view.scan, slot->key.data);

		if (scanned ? !map_get(&forecast->settled, slot->key)
			    : map_get(&forecast->judged, slot->key) != NULL)
			vec_push(arena, &paths, slot->key.data);
	}
	strings_sort(&paths);
	return paths;
}

/* Those, and the ones that git leaves alone but that have something unapproved by then. */
static struct strings affected_paths(struct forecast *forecast, struct arena *arena)
{
	struct strings paths = arriving_paths(forecast, arena);

	vec_each (file, scan_files(forecast->view.scan)) {
		bool unapproved = false;

		vec_each (entry, &(*file)->entries)
			unapproved |= (*entry)->approval == APPROVAL_NONE;
		if (unapproved && !incoming_at(forecast, (*file)->path))
			vec_push(arena, &paths, (*file)->path);
	}
	strings_sort(&paths);
	return paths;
}

/* What an accepted change calls counts only once that change does, so this takes rounds. */
static int accept_all_vouched(struct forecast *forecast, const char *commit, struct error *err)
{
	int status = 0;

	for (int round = 0; status == 0 && round <= SCAN_MAX_CALLS; round++) {
		scoped(arena_free) struct arena arena = { 0 };
		struct strings paths = affected_paths(forecast, &arena);
		size_t accepted = forecast->accepted.len;

		for (size_t i = 0; status == 0 && i < paths.len; i++)
			status = accept_vouched(forecast, paths.at[i], commit, err);
		if (status < 0 || forecast->accepted.len == accepted)
			break;
		scan_reconsider_unapproved(forecast->view.scan);
		status = update_scan(forecast, err);
	}
	return status;
}

static int judge_step(struct forecast *forecast, const char *commit, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };

	if (!step_matters(forecast))
		return 0;
	int status = scan_step(forecast, err);

	if (status == 0)
		status = accept_all_vouched(forecast, commit, err);
	struct strings paths = arriving_paths(forecast, &arena);

	vec_each (path, &paths) {
		note_windows(forecast, incoming_at(forecast, *path));
		if (status == 0)
			status = judge_file(forecast, incoming_at(forecast, *path), err);
	}
	return status;
}

/* What is pending already is not git's doing, and has its own review. */
static int find_others(struct forecast *forecast, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	int status = 0;

	if (forecast->everything || !forecast->view.scan)
		return 0;
	scan_reconsider_unapproved(forecast->view.scan);
	status = update_scan(forecast, err);
	struct strings paths = affected_paths(forecast, &arena);

	vec_each (path, &paths) {
		struct findings findings;

		findings_at(&findings, &forecast->view, *path, &arena);
		vec_each (finding, &findings.changes) {
			if (status < 0 || finding->old || !is_new(forecast, finding))
				continue;
			name_commit(forecast, &forecast->out->other_commits,
				    incoming_at(forecast, *path));
			status = list_change(forecast, &forecast->out->others, finding, err);
		}
	}
	return status;
}

/*
 * Discarding also writes the files that the work tree lacks although HEAD has them, and the writer
 * can point HEAD at any commit. A sparse checkout lacks files that git will not write.
 */
static int add_missing_files(struct forecast *forecast, struct error *err)
{
	const struct git_plan *plan = &forecast->plan;
	struct source *local = forecast->simulation.local;
	scoped(arena_free) struct arena arena = { 0 };
	struct differences files = { 0 };
	struct prospects missing = { 0 };
	struct file_info info;

	if (!plan->discards || repo_config_is_on(forecast->repo, "core.sparsecheckout"))
		return 0;
	int status = tree_compare(&files, forecast->repo, NULL, plan->start, &arena, err);

	vec_each (file, &files) {
		const char *path = path_within(
			path_join(&arena, forecast->simulation.top, file->path), local->root);

		if (path && local->stat(local, path, &info) == 0 && info.kind == FILE_ABSENT)
			vec_push(&arena, &missing,
				 (struct prospect){ path, file->after.kind,
						    .mode = file->after.mode });
	}
	find_minded(&missing, forecast, &arena);
	vec_each (file, &missing)
		if (file->minded)
			vec_push(forecast->arena, &forecast->known,
				 arena_strdup(forecast->arena, file->path));
	return status;
}

static int run_steps(struct forecast *forecast, struct error *err)
{
	if (forecast->plan.discards)
		find_known(forecast);
	int status = add_missing_files(forecast, err);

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

	/* The person has typed a form that hostgate cannot follow. No writer can bring that about.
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
		{ .lookup = look_up },	      .out = out,
		.arena = &out->arena,	      .workspace = workspace,
		.by_person = move->by_person, .warm = move->warm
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
		{ .lookup = look_up },	.out = out,	    .arena = &out->arena,
		.workspace = workspace, .everything = true, .without_loans = true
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
	out->commits.len = 0;
	vec_each (commit, &commits)
		vec_push(&out->arena, &out->commits, arena_strdup(&out->arena, *commit));
	return status;
}

void incoming_free(struct incoming *incoming)
{
	arena_free(&incoming->arena);
	*incoming = (struct incoming){ 0 };
}
