/* The loop that makes the ledger, and with it the workspace, agree with the scan. */
#include "quarantine/round.h"

#include "base/clock.h"

/* Enough for any honest chain of holds. A writer that keeps going gets its turn again later. */
enum {
	MAX_ROUNDS = 8
};
#define WINDOW_POLL (200 * MILLISECOND)

/* Catches up with what other processes have done to the ledger, and so perhaps to files. */
static bool catch_up(struct workspace *workspace)
{
	int64_t revision = registry_revision(workspace->ledger, workspace->registration.id);
	struct arena record = { 0 };
	struct registration registration;

	if (revision && revision == workspace->revision)
		return false;
	if (!registry_get(&registration, workspace->ledger, workspace->registration.id, &record)) {
		struct error err;

		ledger_abandon(workspace->ledger,
			       error_say(&err, ENOENT, "%s is no longer registered",
					 workspace->registration.root),
			       &err);
		arena_free(&record);
		return false;
	}
	arena_free(&workspace->record);
	workspace->record = record;
	workspace->registration = registration;
	workspace->registration.root = workspace->folder.source.root;
	workspace->revision = revision;
	strcpy(workspace->notice, "?");
	scan_recheck(workspace->scan);
	scan_reconsider(workspace->scan);
	workspace_recall(workspace, workspace->scan);
	return true;
}

/* Tells the scan of the changes that it cannot see. */
static void add_held_entries(struct round *round, const struct changes *pending)
{
	struct scan *scan = round->workspace->scan;
	struct held_entry held = { 0 };

	vec_each (change, pending) {
		bool deletion = change->kind == CHANGE_DELETED;
		const struct digest *content = deletion ? &change->baseline : &change->content;

		if (!(change->held || (deletion && change->action > ACTION_FLAG)) ||
		    scan_has_held(scan, &change->id))
			continue;
		if (digest_is_zero(content) || !digest_eq(content, &held.content)) {
			held.content = *content;
			if (!content_get(&held.image, round->workspace->ledger, content,
					 &round->arena) ||
			    !held.image.kind)
				held.image =
					(struct image){ .kind = FILE_SPECIAL, .bytes = { "", 0 } };
		}
		held.id = change->id;
		held.path = change->path;
		held.key = change->key;
		held.seen_as = change->seen_as;
		scan_add_held(scan, &held);
	}
	scan_prune_held(scan);
}

/* Settles the paths where anything can have changed: the files, the verdicts or the time. */
static void settle_all(struct round *round, bool everything)
{
	struct workspace *workspace = round->workspace;
	struct arena *arena = &round->arena;
	struct changes pending = { 0 };
	struct strings paths = { 0 };

	vec_each (subject, scan_files(workspace->scan))
		if ((*subject)->fresh)
			vec_push(arena, &paths, (*subject)->path);
	vec_each (path, scan_departed(workspace->scan))
		vec_push(arena, &paths, *path);
	map_each (slot, &round->late)
		vec_push(arena, &paths, slot->key.data);
	if (everything)
		baseline_paths(&paths, workspace->ledger, workspace->registration.id, arena);
	else if (workspace->unfinished || round->forced)
		changes_pending(&pending, workspace->ledger, workspace->registration.id, arena);
	vec_each (change, &pending)
		if (!change->held)
			vec_push(arena, &paths, change->path);

	workspace->unfinished = false;
	strings_sort(&paths);
	for (size_t i = 0; i < paths.len; i++)
		if (i == 0 || !streq(paths.at[i], paths.at[i - 1]))
			settle_path(round, arena_strdup(arena, paths.at[i]));
}

/* Brings the held entries and the notice into line with the pending changes. */
static void follow_changes(struct round *round)
{
	struct workspace *workspace = round->workspace;
	struct changes pending = { 0 };

	changes_pending(&pending, workspace->ledger, workspace->registration.id, &round->arena);
	if (ledger_failed(workspace->ledger))
		return;
	add_held_entries(round, &pending);
	workspace_write_notice(workspace, &pending);
	workspace->changed = false;
}

static void plan_reminders(struct round *round)
{
	int64_t pause = round->workspace->registration.paused_until;

	/* Nothing tells when a window's process is killed. */
	vec_each (window, &round->windows)
		if (window->attended)
			workspace_remind(round->workspace, WINDOW_POLL);
	if (pause > round->start && pause != INT64_MAX)
		workspace_remind(round->workspace, pause - round->start);
}

/* An unapproved callee has to be recorded with its caller, which takes the whole scan. */
static bool is_plain_hold(struct scan *preview, const char *path)
{
	bool holds = false;

	vec_each (subject, scan_files(preview))
		vec_each (entry, &(*subject)->entries) {
			if ((*entry)->approval != APPROVAL_NONE)
				continue;
			if (!streq((*entry)->path, path))
				return false;
			holds |= (*entry)->action == ACTION_HOLD;
		}
	return holds;
}

/*
 * Settles a lone write that has to be held without waiting for an update of the whole scan,
 * which the next round makes. Returns the preview, from which the round borrows, or NULL.
 */
static struct scan *settle_ahead(struct round *round)
{
	struct workspace *workspace = round->workspace;
	const char *path = NULL;
	struct scan *whole = workspace->scan, *preview = scan_preview(whole, &path);

	if (preview && !ledger_failed(workspace->ledger) && is_plain_hold(preview, path)) {
		workspace->scan = preview;
		settle_path(round, arena_strdup(&round->arena, path));
		workspace->scan = whole;
	}
	return preview;
}

static int run_round(struct round *round, struct error *err)
{
	struct workspace *workspace = round->workspace;
	scoped(drop_scan) struct scan *preview = NULL;
	int64_t mark = 0;

	round_begin(round);
	workspace->again = 0;
	bool everything = catch_up(workspace);

	windows_list(&round->windows, workspace->ledger, workspace->registration.id, &round->arena);
	plan_reminders(round);
	swapped_out_collect(round);
	if (everything || workspace->changed)
		follow_changes(round);
	ledger_has_written(workspace->ledger, &mark);
	if (round->how->brief && !workspace->previewed && !round->late.len)
		preview = settle_ahead(round);
	workspace->previewed = round->swaps.len > 0;
	if (!workspace->previewed) {
		scan_update(workspace->scan);
		/* Without the ledger everything looks unapproved, and must not be treated so. */
		if (!ledger_failed(workspace->ledger))
			settle_all(round, everything);
	}
	/* That is left to the next round, so that it never delays a swap. */
	workspace->changed |= ledger_has_written(workspace->ledger, &mark);
	round->moved |= workspace->changed || !scan_is_current(workspace->scan);
	return round_end(round, err);
}

int reconcile_locked(struct workspace *workspace, struct reconcile *how, const struct map *forced,
		     struct error *err)
{
	struct round round = { .moved = true };
	int64_t start = clock_wall();
	int status = 0;

	for (int i = 0; i < MAX_ROUNDS && round.moved && status == 0; i++) {
		round = (struct round){
			.workspace = workspace, .how = how, .forced = forced, .start = start
		};
		status = run_round(&round, err);
		if (how->brief)
			break;
	}
	if (round.moved)
		workspace_remind(workspace, 0);
	if (status == 0 && !how->brief &&
	    workspace->registration.policy_seen != workspace->policy->since) {
		workspace->registration.policy_seen = workspace->policy->since;
		registry_set_policy_seen(workspace->ledger, workspace->registration.id,
					 workspace->policy->since);
		status = ledger_check(workspace->ledger, err);
	}
	if (status < 0)
		workspace->revision = 0;
	scan_trim(workspace->scan);
	return status;
}

static bool is_settled(struct workspace *workspace, const struct reconcile *how)
{
	return scan_is_current(workspace->scan) && !workspace->changed &&
	       !(workspace->unfinished && how->hold) &&
	       (!workspace->again || workspace->again > clock_steady()) && workspace->revision &&
	       workspace->revision ==
		       registry_revision(workspace->ledger, workspace->registration.id);
}

int workspace_reconcile(struct workspace *workspace, struct reconcile *how, struct error *err)
{
	int status = how->seal ? workspace_seal(workspace, how, err) : 0;

	if (status == 0 && !is_settled(workspace, how) &&
	    (status = workspace_lock(workspace, !how->no_wait, err)) == 0) {
		status = reconcile_locked(workspace, how, NULL, err);
		workspace_unlock(workspace);
	}
	how->again = workspace->again;
	return status;
}
