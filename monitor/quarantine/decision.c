/* Approving and rejecting. */
#include "quarantine/round.h"

#include "base/clock.h"
#include "quarantine/renamed.h"

#include <unistd.h>

void decision_begin(struct round *round, struct workspace *workspace, struct decision *decision)
{
	*round = (struct round){ .workspace = workspace, .start = clock_wall() };
	round_begin(round);
	if (!decision->serial)
		decision->serial = history_next_decision(workspace->ledger);
}

int decision_end(struct round *round, int status, struct error *err)
{
	if (status < 0)
		ledger_abandon(round->workspace->ledger, status, err);
	return round_end(round, err);
}

static void save_decided(struct round *round, const struct change *change,
			 struct decision *decision)
{
	struct change *done = arena_new(&round->arena, struct change);

	change_save(round->workspace->ledger, change);
	if (change_get(done, round->workspace->ledger, change->workspace, &change->id,
		       decision->arena))
		vec_push(decision->arena, &decision->done, *done);
}

void decision_add(struct round *round, const char *what, const struct change *change,
		  struct decision *decision)
{
	save_decided(round, change, decision);
	round_tell(round, what, change, decision);
}

int reconcile_decided(struct workspace *workspace, const struct map *forced,
		      struct decision *decision, struct error *err)
{
	struct reconcile how = { 0 };
	int status = reconcile_locked(workspace, &how, forced, err);
	int64_t wait = workspace->again - clock_steady();

	/* Waiting out a swapped-out file's last moments leaves none behind. */
	if (status == 0 && workspace->again && wait < 20 * MILLISECOND) {
		usleep(wait > 0 ? (useconds_t)(wait / 1000) + 1 : 0);
		status = reconcile_locked(workspace, &how, NULL, err);
	}
	vec_each (done, &decision->done) {
		const struct digest id = done->id;

		change_get(done, workspace->ledger, done->workspace, &id, decision->arena);
	}
	return status;
}

/* Changes as the ledger has them now, each once. */
struct batch {
	struct changes changes;
	struct map ids;
	struct map renamed_to; /* From the ids of those that are parked to their files' info. */
	struct arena arena;
};

static void batch_free(struct batch *batch)
{
	map_free(&batch->ids);
	map_free(&batch->renamed_to);
	arena_free(&batch->arena);
}

static void batch_add(struct batch *batch, const struct change *change)
{
	if (map_get(&batch->ids, digest_str(&change->id)))
		return;
	map_put(&batch->ids, str_copy(&batch->arena, digest_str(&change->id)), batch);
	vec_push(&batch->arena, &batch->changes, *change);
}

/* A rejection can be overruled by an approval, or it could never be ended. */
static int batch_load(struct batch *batch, struct workspace *workspace,
		      const struct changes *changes, bool approving, struct error *err)
{
	vec_each (asked, changes) {
		struct change change = { .state = CHANGE_SUPERSEDED };

		change_get(&change, workspace->ledger, workspace->registration.id, &asked->id,
			   &batch->arena);
		if (change.state == CHANGE_PENDING ||
		    (approving && change.state == CHANGE_REJECTED))
			batch_add(batch, &change);
		else if (change.state == CHANGE_SUPERSEDED)
			return error_say(err, ESTALE,
					 "%s is no longer pending: its file has changed since; "
					 "'hostgate status' lists what is",
					 change_short_id(&asked->id).text);
		else
			return error_say(err, ESTALE, "%s is %s already",
					 change_short_id(&asked->id).text,
					 change_state_name(change.state));
	}
	return 0;
}

void callees_pending(struct changes *out, struct workspace *workspace, const struct change *caller,
		     struct arena *arena)
{
	struct entries callees = { 0 };

	scan_callees(&callees, workspace->scan, caller->path, caller->key, arena);
	vec_each (entry, &callees) {
		struct digest id = change_id(workspace->registration.project, (*entry)->path,
					     (*entry)->key, &(*entry)->digest);
		struct change callee;

		if (change_get(&callee, workspace->ledger, workspace->registration.id, &id,
			       arena) &&
		    callee.state == CHANGE_PENDING)
			vec_push(arena, out, callee);
	}
}

/* Each pass reaches at least one call further, so there are few. */
static void batch_add_callees(struct batch *batch, struct workspace *workspace)
{
	struct changes pending = { 0 };

	changes_pending(&pending, workspace->ledger, workspace->registration.id, &batch->arena);
	for (size_t had = 0; had != batch->changes.len;) {
		had = batch->changes.len;
		vec_each (callee, &pending)
			if (callee->shown && map_get(&batch->ids, digest_str(&callee->parent)))
				batch_add(batch, callee);
	}
}

static int batch_check_parked(struct batch *batch, struct workspace *workspace, struct error *err)
{
	vec_each (change, &batch->changes) {
		if (!change->renamed_to)
			continue;
		struct file_info *info = arena_new(&batch->arena, struct file_info);
		int status = renamed_check(info, workspace, change, err);

		if (status < 0)
			return status;
		map_put(&batch->renamed_to, digest_str(&change->id), info);
	}
	return 0;
}

static void grant(struct workspace *workspace, struct change *change, bool reviewed)
{
	struct approval approval = change_approval(workspace, change);

	approval_grant(workspace->ledger, &approval,
		       change->tree ? &(struct digest){ { 0 } } : &change->content);
	if (reviewed && change->kind == CHANGE_MODIFIED && !change->tree && !change->shared) {
		approval.digest = baseline_digest(workspace->ledger, workspace->registration.id,
						  change->path, change->key);
		if (!digest_eq(&approval.digest, &change->digest))
			approval_set_replaced(workspace->ledger, &approval, true);
	}
	change->state = CHANGE_APPROVED;
	change->rejected = change->contested = change->standing = false;
	change->streak = 0;
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp((*(struct change *const *)a)->path, (*(struct change *const *)b)->path);
}

static int release_held(struct round *round, const struct changes *changes, bool overwrite,
			struct error *err)
{
	struct offenders held = { 0 };
	struct changes undecided = { 0 };
	int status = 0;

	vec_each (change, changes) {
		if (!change->held)
			continue;
		vec_push(&round->arena, &held, change);
		change_save(round->workspace->ledger, change);
	}
	if (!held.len)
		return 0;
	qsort(held.at, held.len, sizeof(struct change *), compare_paths);
	changes_pending(&undecided, round->workspace->ledger, round->workspace->registration.id,
			&round->arena);
	const struct offenders waiting = held;

	for (size_t start = 0, end; start < held.len && status == 0; start = end) {
		for (end = start;
		     end < held.len && streq(held.at[end]->path, held.at[start]->path);)
			end++;
		status = release_plan(round, &(struct offenders){ held.at + start, end - start, 0 },
				      &undecided, overwrite, err);
	}
	/* They stay pending until they are back, so that a crash in between hides nothing. */
	vec_each (it, &waiting) {
		struct change pending = **it;

		pending.state = CHANGE_PENDING;
		pending.held = true;
		change_save(round->workspace->ledger, &pending);
	}
	return status;
}

/* Renaming changed the ctime by which a file without bytes is known. */
static int approve_unparked(struct workspace *workspace, const struct batch *batch,
			    struct decision *decision, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct changes back = { 0 };

	vec_each (change, &batch->changes) {
		const struct file_info *checked =
			map_get(&batch->renamed_to, digest_str(&change->id));
		const struct entry *entry =
			checked ? scan_find(workspace->scan, change->path, change->key) : NULL;

		if (entry && entry->unstorable && entry->approval == APPROVAL_NONE &&
		    renamed_is_back(workspace, entry, checked))
			vec_push(&arena, &back, change_of_entry(workspace, entry, NULL, &arena));
	}
	struct decision same = *decision;

	same.done = (struct changes){ 0 };
	return back.len ? approve_locked(workspace, &back, false, &same, err) : 0;
}

int approve_locked(struct workspace *workspace, const struct changes *changes, bool with_callees,
		   struct decision *decision, struct error *err)
{
	scoped(batch_free) struct batch batch = { 0 };
	scoped(arena_free) struct arena arena = { 0 };
	struct reseals reseals = { 0 };
	struct round round;

	decision_begin(&round, workspace, decision);
	int status = batch_load(&batch, workspace, changes, true, err);

	if (status == 0 && with_callees && !decision->alone)
		batch_add_callees(&batch, workspace);
	if (status == 0)
		status = batch_check_parked(&batch, workspace, err);
	vec_each (change, &batch.changes) {
		grant(workspace, change, !decision->what);
		round_tell(&round, decision->what ? decision->what : "approved", change, decision);
	}
	reseals_plan(&reseals, workspace, &batch.changes, &arena);
	if (status == 0)
		status = release_held(&round, &batch.changes, decision->overwrite, err);
	if ((status = decision_end(&round, status, err)) < 0)
		return status;

	decision_begin(&round, workspace, decision);
	vec_each (change, &batch.changes)
		save_decided(&round, change, decision);
	if ((status = decision_end(&round, 0, err)) == 0)
		status = reconcile_decided(workspace, NULL, decision, err);
	if (status == 0)
		status = reseals_approve(workspace, &reseals, decision, err);
	return status < 0 ? status : approve_unparked(workspace, &batch, decision, err);
}

int decision_approve(struct workspace *workspace, const struct changes *changes,
		     struct decision *decision, struct error *err)
{
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	status = approve_locked(workspace, changes, true, decision, err);
	workspace_unlock(workspace);
	return status;
}

/* Says why a change cannot be rejected by itself, or returns 0. */
static int refuse_rejection(struct workspace *workspace, const struct change *change,
			    struct error *err)
{
	struct short_id id = change_short_id(&change->id);
	struct file_info info;

	if (!change->held && !digest_is_zero(&change->parent))
		return error_say(err, EINVAL, "%s only counts because %s calls it; reject that",
				 id.text, change_short_id(&change->parent).text);
	if (!change->held && folder_read_at(workspace->folder.fd, change->path, &info, NULL) == 0 &&
	    info.kind == FILE_FOLDER)
		return error_say(err, EISDIR,
				 "%s is a folder, and hostgate keeps no copy to put back; remove "
				 "it, or install it again",
				 id.text);
	return 0;
}

static int reject_locked(struct workspace *workspace, const struct changes *changes,
			 struct decision *decision, struct error *err)
{
	scoped(batch_free) struct batch batch = { 0 };
	size_t first = decision->done.len;
	struct round round;
	int refusal = 0;

	decision_begin(&round, workspace, decision);
	int status = batch_load(&batch, workspace, changes, false, err);

	for (size_t i = 0; status == 0 && i < batch.changes.len; i++) {
		struct change *change = &batch.changes.at[i];
		int why = refuse_rejection(workspace, change, err);

		if (why < 0) {
			refusal = why;
			continue;
		}
		change->state = change->held ? CHANGE_REJECTED : CHANGE_PENDING;
		change->rejected = true;
		change->contested = false;
		change->streak = 0;
		decision_add(&round, "rejected", change, decision);
	}
	if (status == 0 && decision->done.len == first)
		status = refusal;
	if ((status = decision_end(&round, status, err)) == 0)
		status = reconcile_decided(workspace, &batch.ids, decision, err);
	for (size_t i = first; status == 0 && i < decision->done.len; i++)
		if (decision->done.at[i].state == CHANGE_PENDING && !decision->done.at[i].held)
			status = error_say(err, ENOENT,
					   "no earlier version of %s is stored to put back",
					   decision->done.at[i].path);
	return status;
}

int decision_reject(struct workspace *workspace, const struct changes *changes,
		    struct decision *decision, struct error *err)
{
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	status = reject_locked(workspace, changes, decision, err);
	workspace_unlock(workspace);
	return status;
}
