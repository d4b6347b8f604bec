/* Commits what a round has worked out, and carries out its swaps. */
#include "quarantine/round.h"

void round_begin(struct round *round)
{
	ledger_begin(round->workspace->ledger);
	ledger_has_written(round->workspace->ledger, &round->written);
}

void round_tell(struct round *round, const char *what, const struct change *change,
		const struct decision *decision)
{
	struct event event = {
		.workspace = change->workspace,
		.what = what,
		.decision = decision ? decision->serial : 0,
		.change = change->id,
		.path = change->path,
		.key = change->key,
		.detail = decision ? decision->detail : NULL,
	};

	history_add(round->workspace->ledger, &event);
	vec_push(&round->arena, &round->news, (struct news){ event, *change });
}

static bool has_failed(const struct round *round, const char *path)
{
	vec_each (swap, &round->swaps)
		if (swap->status < 0 && streq(swap->intent.path, path))
			return true;
	return false;
}

static void announce(struct round *round)
{
	if (!round->how || !round->how->announce)
		return;
	vec_each (news, &round->news)
		if (!has_failed(round, news->change.path))
			round->how->announce(round->how->context, &news->event, &news->change);
}

/* The guard has to refuse where holding cannot be relied on. */
static void contest(struct round *round, const char *path)
{
	struct workspace *workspace = round->workspace;
	struct changes pending = { 0 };
	struct error ignored;

	ledger_begin(workspace->ledger);
	changes_pending(&pending, workspace->ledger, workspace->registration.id, &round->arena);
	vec_each (change, &pending) {
		if (!streq(change->path, path) || !change->held || change->contested)
			continue;
		change->contested = true;
		change_save(workspace->ledger, change);
		round_tell(round, "contested", change, NULL);
	}
	ledger_end(workspace->ledger, &ignored);
}

static void perform(struct round *round, struct swap *swap, struct error *err)
{
	swap->status = swap_perform(round->workspace, swap, err);
	swap->done = true;
}

/*
 * A commit waits for the disk, and what must not run should not. Its swap destroys nothing, and
 * after a crash the journal leads to the swapped-out file, which is then judged afresh.
 */
static void swap_early(struct round *round, struct error *err)
{
	vec_each (swap, &round->swaps) {
		if (!swap->urgent || !journal_add(round->workspace, &swap->intent))
			continue;
		round->journal_used = true;
		perform(round, swap, err);
		if (!swap->bare)
			continue;
		/* Likewise once there is room for the replacement. */
		swap->intent.expected = (struct digest){ { 0 } };
		intent_save(round->workspace->ledger, round->workspace->registration.id,
			    &swap->intent);
	}
}

/* With no ledger to store it in, what was taken away stays beside its place. */
static void park_unrecorded(struct round *round, int status, struct error *err)
{
	vec_each (swap, &round->swaps) {
		if (!swap->done || swap->status < 0)
			continue;
		swapped_out_return(round->workspace, &swap->intent);
		error_wrap(err, status, "%s was renamed to %s", swap->intent.path,
			   swap->intent.temp);
	}
}

static int finish_swaps(struct round *round, struct error *err)
{
	int status = 0;

	if (round->journal_used)
		journal_clear(round->workspace);
	vec_each (swap, &round->swaps) {
		if (!swap->done)
			perform(round, swap, err);
		/* A reconcile just looks again at a file that has changed meanwhile. */
		if (swap->status < 0 && (swap->status != -ESTALE || !round->how))
			status = swap->status;
		if (swap->urgent && (swap->forced || (swap->status < 0 && swap->status != -ESTALE)))
			contest(round, swap->intent.path);
	}
	announce(round);
	vec_each (swap, &round->swaps)
		swap_sync(round->workspace, swap);
	/* A late write that has not been put in place stays where it is. */
	vec_each (intent, &round->spent)
		if (!has_failed(round, intent->path))
			swapped_out_discard(round->workspace, intent);
	return status;
}

int round_end(struct round *round, struct error *err)
{
	struct workspace *workspace = round->workspace;

	swap_early(round, err);
	bool agreed = workspace->revision ==
		      registry_revision(workspace->ledger, workspace->registration.id);

	if (ledger_has_written(workspace->ledger, &round->written))
		registry_revise(workspace->ledger, workspace->registration.id);
	/* A decision changes verdicts, which the next reconcile has to ask for again. */
	workspace->revision = agreed && round->how ? registry_revision(workspace->ledger,
								       workspace->registration.id)
						   : 0;
	int status = ledger_end(workspace->ledger, err);

	if (status < 0) {
		workspace->revision = 0;
		park_unrecorded(round, status, err);
	} else {
		status = finish_swaps(round, err);
	}
	overlay_clear(&workspace->overlay);
	map_each (slot, &round->late)
		scan_touch(workspace->scan, slot->key.data);
	vec_each (swap, &round->swaps)
		scan_touch(workspace->scan, swap->intent.path);
	vec_each (path, &round->diverted)
		scan_touch(workspace->scan, *path);
	if (round->swaps.len)
		workspace_remind(workspace, 0);
	round->moved |= round->swaps.len || round->late.len || round->diverted.len;
	map_free(&round->late);
	map_free(&round->debuts);
	arena_free(&round->arena);
	return status;
}
