/*
 * A reconcile makes the ledger, and with it the workspace, agree with the scan.
 *
 * The costly part comes first and takes no lock: the scan reads and parses what was touched. Then,
 * under the workspace's lock, come rounds. A round settles each path whose file, approvals or
 * verdicts may have changed, which queues writes to the ledger and plans swaps. Things happen in
 * this order:
 *
 *   1. If the workspace's revision has moved meanwhile, the round is dropped, and another follows.
 *   2. What must not run is noted in the journal and swapped out, as soon as it is met.
 *   3. The ledger commits.
 *   4. The other swaps are made, and the events announced.
 *
 * Whoever swaps a file raises the revision before giving up the lock. So a revision that is as it
 * was says that what has been read still holds, and any other has the files read again.
 *
 * Step 2 needs no lock on the ledger. If step 3 cannot get it in time, the daemon goes on holding
 * and records nothing. The journal then leads a later round to each swapped-out file, as it does
 * after a crash.
 */
#include "quarantine/private.h"

#include "os/lock.h"

#include <assert.h>

enum {
	/* Putting one caller back can bring another callee into play, down the whole chain. */
	MAX_ROUNDS = 2 * SCAN_MAX_CALLS + 4,
	/* The daemon comes back to a writer that keeps going. */
	MAX_DAEMON_ROUNDS = 8,
};

#define WINDOW_POLL (200 * MILLISECOND)
/* Long enough for another workspace's commit, and all that a stalled ledger costs a hold. */
#define BRIEF_PATIENCE (10 * MILLISECOND)

void round_begin(struct round *round, struct workspace *workspace, struct reconcile *how)
{
	assert(workspace->lock_depth > 0);
	*round = (struct round){
		.workspace = workspace,
		.ledger = workspace->ledger,
		.id = workspace->registration.id,
		.how = how,
		.view = { workspace, workspace->scan, &workspace->overlay.source,
			  .now = clock_wall() },
	};
	ledger_begin(round->ledger);
	assert(ledger_queued(round->ledger) == 0);
}

void round_tell(struct round *round, const char *what, const struct change *change,
		const struct decision *decision)
{
	struct event event = { .workspace = change->workspace,
			       .what = what,
			       .change = change->id,
			       .path = change->path,
			       .key = change->key };

	if (decision) {
		event.decision = decision->serial;
		event.detail = decision->by.detail;
		event.by = decision->by;
	}
	history_add(round->ledger, &event);
	vec_push(&round->arena, &round->announcements, (struct announcement){ event, *change });
}

void round_note(struct round *round, const char *what, const struct change *change)
{
	round_tell(round, what, change, NULL);
	round->announcements.len--;
}

/* A window may have opened, or another worktree approved something, since the round began. */
static void drop_if_outdated(struct round *round)
{
	struct error err;

	if (round->checked || !round->how || !round->swaps.len)
		return;
	round->checked = true;
	ledger_refresh(round->ledger);
	int64_t revision = registry_revision(round->ledger, round->id);

	if (ledger_failed(round->ledger) || revision == round->workspace->revision)
		return;
	ledger_abandon(round->ledger, error_say(&err, ERESTART, "the ledger has changed"), &err);
	round->outdated = true;
}

void round_swap_now(struct round *round, struct swap *swap)
{
	drop_if_outdated(round);
	if (round->outdated || !journal_add(round->workspace, &swap->intent))
		return;
	round->journal_used = true;
	swap_perform(round->workspace, swap, &round->swap_error);
	/* Only the ledger can say that a file with no bytes to store is a held change. */
	if (swap->intent.renames)
		ledger_set_patience(round->ledger, LOCK_PATIENCE);
	if (!swap->left_empty)
		return;
	/* This makes the swapped-out file a late write, to be held once there is room. */
	struct intent intent = swap->intent;

	intent.expected = intent.placed = (struct digest){ { 0 } };
	intent_save(round->ledger, round->id, &intent);
	journal_add(round->workspace, &intent);
}

/* A decision whose files cannot be written is not made. */
static void prepare_swaps(struct round *round, struct error *err)
{
	vec_each (swap, &round->swaps) {
		int status = ledger_failed(round->ledger)
				     ? 0
				     : swap_prepare(round->workspace, swap, err);

		round->journal_used = true;
		if (status < 0)
			ledger_abandon(round->ledger, status, err);
	}
}

static int commit(struct round *round, struct error *err)
{
	struct workspace *workspace = round->workspace;
	bool writes = ledger_queued(round->ledger) > 0;

	if (writes)
		registry_revise(round->ledger, round->id);
	if (round->holds_only) {
		error_say(err, EWOULDBLOCK, "another process has the ledger locked");
		ledger_abandon(round->ledger, -EWOULDBLOCK, err);
	}
	int status = ledger_end(round->ledger, err);

	workspace->stalled = status == -EWOULDBLOCK;
	/* A decision changes approvals, which the scan has to look up again. */
	if (writes && !round->how)
		workspace->revision = 0;
	/* After a failure, too, nothing that was looked up can be relied on. */
	if (status < 0 && status != -EWOULDBLOCK && status != -ENOMEM && status != -ERESTART)
		workspace->revision = 0;
	if (status < 0 || !writes)
		return status;
	workspace->records_changed = round->moved = true;
	if (workspace->revision)
		workspace->revision++;
	return 0;
}

/* With no ledger to store it in, what was taken away goes back beside its place. */
static void leave_unrecorded(struct round *round, int status, struct error *err)
{
	vec_each (swap, &round->swaps) {
		if (swap->prepared)
			swapped_out_discard(round->workspace, &swap->intent);
		if (!swap->done || swap->status < 0)
			continue;
		swapped_out_return(round->workspace, &swap->intent);
		error_wrap(err, status, "%s was renamed to %s", swap->intent.path,
			   swap->intent.temp);
	}
}

static bool has_failed(const struct round *round, const char *path)
{
	vec_each (swap, &round->swaps)
		if (swap->status < 0 && streq(swap->intent.path, path))
			return true;
	return false;
}

/* The guard has to refuse where holding cannot be relied on. */
static int contest(struct round *round, const char *path, struct error *err)
{
	struct changes pending = { 0 };

	ledger_set_patience(round->ledger, LOCK_PATIENCE);
	ledger_begin(round->ledger);
	changes_pending_at(&pending, round->ledger, round->id, path, &round->arena);
	vec_each (change, &pending) {
		if (change->state != CHANGE_HELD)
			continue;
		change_advance(change, ON_CONTEST);
		change_save(round->ledger, change);
		round_tell(round, "contested", change, NULL);
	}
	return ledger_end(round->ledger, err);
}

static int finish_swaps(struct round *round, struct error *err)
{
	int status = 0;

	if (round->journal_used)
		journal_clear(round->workspace);
	vec_each (swap, &round->swaps) {
		if (!swap->done)
			swap_perform(round->workspace, swap, err);
		if (swap->left_empty && swap->status == 0)
			swap_reuse_room(round->workspace, swap);
		/* A reconcile just looks again at a file that has changed meanwhile. */
		bool failed = swap->status < 0 && !(swap->status == -ESTALE && round->how);

		if (failed)
			status = swap->status;
		if (swap->urgent && (failed || swap->without_lock)) {
			int recorded = contest(round, swap->intent.path, err);

			status = recorded < 0 ? recorded : status;
		}
	}
	vec_each (it, &round->announcements)
		if (round->how && round->how->announce && !has_failed(round, it->change.path))
			round->how->announce(round->how->context, &it->event, &it->change);
	vec_each (swap, &round->swaps)
		swap_sync(round->workspace, swap);
	/* A late write that has not been put in place stays where it is. */
	vec_each (intent, &round->spent)
		if (!has_failed(round, intent->path))
			swapped_out_discard(round->workspace, intent);
	return status;
}

static void divert(struct round *round)
{
	struct workspace *workspace = round->workspace;
	struct import *import = workspace->import;

	vec_each (diversion, &round->diversions) {
		overlay_put(&workspace->arriving, diversion->path, &diversion->stand_in);
		scan_touch(workspace->scan, diversion->path);
		if (diversion->unstored)
			vec_push(import->arena, &import->unstored,
				 arena_strdup(import->arena, diversion->path));
	}
}

int round_end(struct round *round, struct error *err)
{
	struct workspace *workspace = round->workspace;

	drop_if_outdated(round);
	if (*round->swap_error.text)
		*err = round->swap_error;
	if (!round->how)
		prepare_swaps(round, err);
	int status = commit(round, err);

	if (status == 0)
		divert(round);
	if (status == 0)
		status = finish_swaps(round, err);
	else if (!workspace->stalled)
		leave_unrecorded(round, status, err);

	overlay_clear(&workspace->overlay);
	map_each (slot, &round->late)
		scan_touch(workspace->scan, slot->key.data);
	vec_each (swap, &round->swaps)
		scan_touch(workspace->scan, swap->intent.path);
	if (round->swaps.len || round->late.len || round->diversions.len)
		round->moved = true;
	map_free(&round->late);
	arena_free(&round->arena);
	return status;
}

static void mark_unsettled(struct workspace *workspace, const char *path)
{
	if (!map_get(&workspace->unsettled, str_of(path)))
		map_put(&workspace->unsettled, str_copy(&workspace->unsettled_arena, str_of(path)),
			workspace);
}

/* Takes in what other processes have done to the ledger, and so perhaps to the files. */
static void follow_ledger(struct workspace *workspace)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct ledger *ledger = workspace->ledger;
	int64_t id = workspace->registration.id;
	struct registration registration;
	struct arena kept = { 0 };
	struct strings paths = { 0 };
	struct error err;

	if (workspace_is_current(workspace))
		return;
	if (!registry_get(&registration, ledger, id, &kept)) {
		error_say(&err, ENOENT, "%s is no longer registered", workspace->registration.root);
		ledger_abandon(ledger, -ENOENT, &err);
		return;
	}
	arena_free(&workspace->registration_arena);
	workspace->registration_arena = kept;
	workspace->registration = registration;
	workspace->registration.root = workspace->folder.source.root;
	workspace->revision = registration.revision;
	workspace->records_changed = workspace->must_recheck = workspace->may_join = true;
	strcpy(workspace->notice_written, "?");
	map_free(&workspace->put_backs);
	scan_reconsider(workspace->scan);
	baseline_paths(&paths, ledger, id, &arena);
	vec_each (path, &paths) {
		scan_visit(workspace->scan, *path);
		mark_unsettled(workspace, *path);
	}
}

/* Tells the scan of the changes that it cannot see, since commands may still depend on them. */
static void add_held_entries(struct workspace *workspace, const struct changes *pending,
			     struct arena *arena)
{
	struct held_entry held = { 0 };

	vec_each (change, pending) {
		bool deletion = change->kind == CHANGE_DELETED;
		const struct digest *content = deletion ? &change->baseline : &change->content;
		bool unseen = deletion ? change_is_blocking(change) : change_is_held(change);

		if (!unseen || scan_has_held(workspace->scan, &change->id))
			continue;
		/* The keys of one file come in a row, and share its image. */
		if (digest_is_zero(content) || !digest_eq(content, &held.content)) {
			bool stored = content_get(&held.image, workspace->ledger, content, arena);

			if (!stored || held.image.kind == FILE_ABSENT)
				held.image =
					(struct image){ .kind = FILE_SPECIAL, .bytes = { "", 0 } };
			held.content = *content;
		}
		held.id = change->id;
		held.path = change->path;
		held.key = change->key;
		held.seen_as = change->seen_as;
		scan_add_held(workspace->scan, &held);
	}
	scan_prune_held(workspace->scan);
}

/* Brings the scan up to date, in the open batch, and notes the paths that have to be settled. */
static void update_scan(struct workspace *workspace)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct scan *scan = workspace->scan;
	struct changes pending = { 0 };
	struct error err;

	if (workspace->records_changed) {
		changes_pending(&pending, workspace->ledger, workspace->registration.id, &arena);
		add_held_entries(workspace, &pending, &arena);
		workspace_summarise(workspace, &pending);
	}
	if (workspace->must_recheck)
		scan_recheck(scan);
	workspace->records_changed = workspace->must_recheck = false;
	if (!scan_is_current(scan) && !ledger_failed(workspace->ledger)) {
		scan_update(scan);
		vec_each (file, scan_files(scan))
			if ((*file)->fresh)
				mark_unsettled(workspace, (*file)->path);
		vec_each (path, scan_departed(scan))
			mark_unsettled(workspace, *path);
	}
	/* Without the ledger everything has looked unapproved, and has to be looked up again. */
	if (ledger_failed(workspace->ledger))
		workspace->revision = 0;
	int status = scan_check(scan, &err);

	if (status < 0)
		ledger_abandon(workspace->ledger, status, &err);
}

/* Does the reading and parsing that a round would otherwise do under the lock. */
static int scan_ahead(struct workspace *workspace, bool wait, struct error *err)
{
	struct ledger *ledger = workspace->ledger;
	int64_t id = workspace->registration.id;
	/* Whoever has raised the revision may still be swapping, so the snapshot waits for them. */
	bool behind = !workspace_is_current(workspace);
	int status = behind ? workspace_lock(workspace, wait, err) : 0;

	if (status < 0)
		return status;
	ledger_begin(ledger);
	if (behind) {
		registry_revision(ledger, id);
		workspace_unlock(workspace);
		follow_ledger(workspace);
	}
	update_scan(workspace);
	return ledger_end(ledger, err);
}

static void settle_all(struct round *round)
{
	struct workspace *workspace = round->workspace;
	struct changes pending = { 0 };
	struct strings paths = { 0 };

	if (workspace->may_lapse || round->view.ordered)
		changes_pending(&pending, round->ledger, round->id, &round->arena);
	vec_each (change, &pending)
		if (!change_is_held(change))
			mark_unsettled(workspace, change->path);
	map_each (slot, &round->late)
		mark_unsettled(workspace, slot->key.data);
	map_each (slot, &workspace->unsettled)
		vec_push(&round->arena, &paths, slot->key.data);
	strings_sort(&paths);
	workspace->may_lapse = false;
	vec_each (path, &paths)
		settle_path(round, *path);
}

/* Opens a round of a reconcile, with all that depends on the moment. */
static void open_round(struct round *round, struct workspace *workspace, struct reconcile *how)
{
	struct view *view = &round->view;

	ledger_set_patience(workspace->ledger, how->no_wait ? BRIEF_PATIENCE : LOCK_PATIENCE);
	bool stalled = how->no_wait && workspace->stalled && !ledger_is_free(workspace->ledger);

	round_begin(round, workspace, how);
	workspace->again = 0;
	view->git_busy = how->git_busy;
	view->enforced = how->enforced;
	follow_ledger(workspace);
	windows_list(&view->windows, round->ledger, round->id, true, &round->arena);
	/* Nothing tells when a window's process is killed. */
	vec_each (window, &view->windows)
		if (window->owner)
			workspace_remind(workspace, WINDOW_POLL);
	int64_t pause = workspace->registration.paused_until;

	if (pause > view->now && pause != INT64_MAX)
		workspace_remind(workspace, pause - view->now);
	round->holds_only = stalled;
	if (!stalled)
		swapped_out_collect(round);
}

static int full_round(struct round *round, struct error *err)
{
	struct workspace *workspace = round->workspace;

	update_scan(workspace);
	if (!ledger_failed(round->ledger)) {
		workspace_write_notice(workspace);
		settle_all(round);
	}
	if (!scan_is_current(workspace->scan))
		round->moved = true;
	int status = round_end(round, err);

	workspace->previewed = false;
	if (status == 0) {
		map_free(&workspace->unsettled);
		arena_free(&workspace->unsettled_arena);
	}
	return status == -ERESTART ? 0 : status;
}

/* It has a round of its own, since a batch cannot read what it has written. */
static int join_round(struct workspace *workspace, struct reconcile *how, bool *moved,
		      struct error *err)
{
	struct round round;

	round_begin(&round, workspace, how);
	versions_join(&round);
	int status = round_end(&round, err);

	workspace->may_join = status < 0 || round.moved;
	*moved |= round.moved;
	return status;
}

/* An unapproved callee has to be recorded with its caller, which takes the whole scan. */
static bool is_plain_hold(struct scan *preview, const char *path)
{
	bool holds = false;

	vec_each (file, scan_files(preview)) {
		vec_each (it, &(*file)->entries) {
			const struct entry *entry = *it;

			if (entry->approval != APPROVAL_NONE)
				continue;
			if (!streq(entry->path, path))
				return false;
			if (entry->action == ACTION_HOLD)
				holds = true;
		}
	}
	return holds;
}

/*
 * An update of the scan costs as much as the workspace has entries. So a lone write is first judged
 * by a scan of that file alone. Returns 1 if that has led to a swap, and the rest is for next time.
 */
static int preview_round(struct workspace *workspace, struct reconcile *how, struct error *err)
{
	scoped(drop_scan) struct scan *preview = NULL;
	const char *path = NULL;
	struct round round;

	if (workspace->previewed || workspace->records_changed || workspace->put_backs.len)
		return 0;
	ledger_begin(workspace->ledger);
	preview = scan_preview(workspace->scan, &path);
	int status = ledger_end(workspace->ledger, err);

	if (status < 0 || !preview || !is_plain_hold(preview, path))
		return status;
	status = workspace_lock(workspace, !how->no_wait, err);
	if (status < 0)
		return status;
	open_round(&round, workspace, how);
	round.view.scan = preview;
	/* If the ledger has moved or a late write has come, path is no longer to be relied on. */
	if (!workspace->must_recheck && !round.late.len)
		settle_path(&round, path);
	if (round.late.len)
		ledger_abandon(round.ledger, error_say(err, ERESTART, "a write came late"), err);
	workspace->previewed = round.swaps.len > 0;
	status = round_end(&round, err);
	workspace_unlock(workspace);
	if (status < 0)
		return status == -ERESTART ? 0 : status;
	return workspace->previewed;
}

static int note_policy(struct workspace *workspace, struct error *err)
{
	int64_t since = workspace->policy->since;

	if (workspace->registration.policy_seen == since)
		return 0;
	ledger_begin(workspace->ledger);
	registry_set_policy_seen(workspace->ledger, workspace->registration.id, since);
	int status = ledger_end(workspace->ledger, err);

	if (status == 0)
		workspace->registration.policy_seen = since;
	return status;
}

int reconcile_locked(struct workspace *workspace, struct reconcile *how, const struct map *ordered,
		     struct error *err)
{
	int rounds = how->no_wait ? MAX_DAEMON_ROUNDS : MAX_ROUNDS, status = 0;
	struct round round = { .moved = true };

	if (how->brief)
		rounds = 1;
	while (status == 0 && round.moved && rounds-- > 0) {
		open_round(&round, workspace, how);
		round.view.ordered = ordered;
		status = full_round(&round, err);
		if (status == 0 && workspace->may_join)
			status = join_round(workspace, how, &round.moved, err);
	}
	scan_trim(workspace->scan);
	if (round.moved)
		workspace_remind(workspace, 0);
	if (status < 0 || how->brief)
		return status;
	status = note_policy(workspace, err);
	if (status == 0 && round.moved)
		return error_say(err, EINPROGRESS,
				 "automation in %s keeps changing while it is being read. End "
				 "whatever writes it, and try again",
				 workspace->registration.root);
	return status;
}

static bool is_settled(struct workspace *workspace, const struct reconcile *how)
{
	if (workspace->failed || workspace->records_changed || workspace->unsettled.len)
		return false;
	if (!scan_is_current(workspace->scan) || (workspace->may_lapse && how->hold))
		return false;
	if (workspace->again && workspace->again <= clock_steady())
		return false;
	return workspace_is_current(workspace);
}

static int reconcile(struct workspace *workspace, struct reconcile *how, struct error *err)
{
	int status = how->brief ? preview_round(workspace, how, err) : 0;

	if (status > 0)
		workspace_remind(workspace, 0);
	if (status != 0)
		return status < 0 ? status : 0;
	status = scan_ahead(workspace, !how->no_wait, err);
	if (status == 0 && how->seal)
		status = workspace_seal(workspace, how, err);
	/* A new seal raises the revision. */
	if (status == 0 && how->seal)
		status = scan_ahead(workspace, !how->no_wait, err);
	if (status == 0)
		status = workspace_lock(workspace, !how->no_wait, err);
	if (status < 0)
		return status;
	status = reconcile_locked(workspace, how, NULL, err);
	workspace_unlock(workspace);
	return status;
}

int workspace_reconcile(struct workspace *workspace, struct reconcile *how, struct error *err)
{
	int status = 0;

	if (how->seal && is_settled(workspace, how))
		status = workspace_seal(workspace, how, err);
	if (status == 0 && !is_settled(workspace, how))
		status = reconcile(workspace, how, err);
	workspace->failed = status < 0;
	how->again = workspace->again;
	return status;
}

int workspace_refresh(struct workspace *workspace, seal_progress *progress, struct error *err)
{
	struct reconcile how = { .seal = &reads_everything, .progress = progress };

	scan_use_helper(workspace->scan);
	scan_walk(workspace->scan, "");
	int status = registry_repair_roots(workspace->ledger, err);

	if (status == 0)
		status = workspace_reconcile(workspace, &how, err);
	/* What was held a moment ago may be about to be joined, and get another id. */
	if (status == 0 && workspace_wait_briefly(workspace))
		status = workspace_reconcile(workspace, &how, err);
	return status < 0 ? status : workspace_stamp_renamed(workspace, err);
}

int workspace_import(struct workspace *workspace, struct import *import, struct reconcile *how,
		     struct error *err)
{
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	workspace->import = import;
	vec_each (path, &import->paths) {
		overlay_take(&workspace->arriving, *path, import->from);
		map_put(&workspace->imported, str_of(*path), workspace);
		scan_touch(workspace->scan, *path);
	}
	scan_distrust(workspace->scan);
	status = reconcile_locked(workspace, how, NULL, err);
	if (status == 0)
		status = import->land(import, &workspace->arriving.source, err);

	workspace->import = NULL;
	map_free(&workspace->imported);
	overlay_clear(&workspace->arriving);
	scan_distrust(workspace->scan);
	if (status == 0)
		status = reconcile_locked(workspace, how, NULL, err);
	workspace_unlock(workspace);
	return status;
}
