/* Taking decisions back. */
#include "quarantine/round.h"

/* Makes the value that an approved change replaced the baseline again. */
static void restore_baseline(struct round *round, const struct change *change)
{
	struct workspace *workspace = round->workspace;
	struct digest present = baseline_digest(workspace->ledger, workspace->registration.id,
						change->path, change->key);
	struct entries entries = { 0 };
	struct known known;
	struct image image;

	if (!digest_is_zero(&present) || change->tree)
		return;
	if (!digest_is_zero(&change->stand_in) &&
	    known_get(&known, workspace->ledger, workspace->registration.id, change->path)) {
		known.clean = change->stand_in;
		known_save(workspace->ledger, workspace->registration.id, change->path, &known);
	}
	if (!content_get(&image, workspace->ledger, &change->baseline, &round->arena))
		return;
	scan_suppose(&entries, workspace->scan, change->path, change->seen_as, &image,
		     &round->arena);
	vec_each (it, &entries) {
		struct entry entry = **it;
		struct approval approval = workspace_approval(workspace, &entry);

		if (!streq(entry.key, change->key))
			continue;
		entry.rule = policy_rule(workspace->policy, change->rule);
		entry.says = change->says;
		entry.trigger = change->trigger;
		entry.action = change->action;
		struct baseline baseline = baseline_of_entry(&entry, &change->baseline);

		approval_set_replaced(workspace->ledger, &approval, false);
		baseline_save(workspace->ledger, workspace->registration.id, &baseline);
	}
}

/* The next reconcile makes it pending again if its content is in place. */
static void withdraw(struct round *round, struct change *change)
{
	struct approval approval = change_approval(round->workspace, change);

	if (change->kind == CHANGE_RETURNED) {
		approval_set_replaced(round->workspace->ledger, &approval, true);
		baseline_drop(round->workspace->ledger, change->workspace, change->path,
			      change->key);
	} else {
		approval_revoke(round->workspace->ledger, &approval);
	}
	restore_baseline(round, change);
	change->state = change->held ? CHANGE_PENDING : CHANGE_SUPERSEDED;
}

int decision_revoke(struct workspace *workspace, const struct change *change,
		    struct decision *decision, struct error *err)
{
	struct approval approval = change_approval(workspace, change);
	struct change revoked = *change;
	struct round round;
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	decision_begin(&round, workspace, decision);
	if (approval_lookup(workspace->ledger, &approval) == APPROVAL_NONE) {
		status = error_say(err, ENOENT, "%s is not approved",
				   change_short_id(&change->id).text);
	} else {
		if (revoked.kind == CHANGE_RETURNED)
			revoked.kind = CHANGE_MODIFIED;
		withdraw(&round, &revoked);
		decision_add(&round, "revoked", &revoked, decision);
	}
	if ((status = decision_end(&round, status, err)) == 0)
		status = reconcile_decided(workspace, NULL, decision, err);
	workspace_unlock(workspace);
	return status;
}

/* What was only gated or flagged goes back where it was, if nothing has come there since. */
static void reopen(struct round *round, struct change *change)
{
	struct workspace *workspace = round->workspace;
	struct image current = workspace_read(workspace, change->path, &round->arena), rejected;
	struct digest there = image_digest(&current);

	change->state = CHANGE_PENDING;
	change->rejected = false;
	vec_each (swap, &round->swaps)
		if (streq(swap->intent.path, change->path))
			return;
	if (change->action < ACTION_HOLD && !change->renamed_to &&
	    digest_eq(&there, &change->stand_in) &&
	    content_get(&rejected, workspace->ledger, &change->content, &round->arena))
		swap_plan(round, change->path, &current, &rejected, false);
}

/* What undoing has left to do once its transaction is over. */
struct leftovers {
	struct map to_hold;
	struct changes to_approve;
};

static void undo_event(struct round *round, const struct event *event, struct leftovers *left,
		       struct decision *decision)
{
	struct workspace *workspace = round->workspace;
	struct change *change = arena_new(decision->arena, struct change);

	if (!change_get(change, workspace->ledger, workspace->registration.id, &event->change,
			decision->arena))
		return;
	if (streq(event->what, "rejected")) {
		if (change->state == CHANGE_REJECTED)
			reopen(round, change);
	} else if (!streq(event->what, "revoked")) {
		withdraw(round, change);
		if (change->action == ACTION_HOLD && streq(event->what, "approved") &&
		    workspace->registration.profile != PROFILE_OBSERVE)
			map_put(&left->to_hold, digest_str(&change->id), change);
	} else if (change->state == CHANGE_PENDING) {
		vec_push(decision->arena, &left->to_approve, *change);
		return;
	} else {
		struct approval approval = change_approval(workspace, change);

		approval_grant(workspace->ledger, &approval, &change->content);
		change->state = CHANGE_APPROVED;
	}
	decision_add(round, "undone", change, decision);
}

int decision_undo(struct workspace *workspace, struct decision *decision, struct error *err)
{
	struct leftovers left = { 0 };
	struct events events = { 0 };
	struct round round;
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	decision_begin(&round, workspace, decision);
	history_last_decision(&events, workspace->ledger, workspace->registration.id,
			      decision->arena);
	if (!events.len)
		status = error_say(err, ENOENT, "there is no decision to undo");
	vec_each (event, &events)
		undo_event(&round, event, &left, decision);
	/* This one is marked too, so that the next undo goes further back. */
	if (events.len)
		history_mark_undone(workspace->ledger, events.at[0].decision);
	history_mark_undone(workspace->ledger, decision->serial);
	if ((status = decision_end(&round, status, err)) == 0)
		status = reconcile_decided(workspace, &left.to_hold, decision, err);
	if (status == 0 && left.to_approve.len) {
		decision->what = "undone";
		status = approve_locked(workspace, &left.to_approve, false, decision, err);
		history_mark_undone(workspace->ledger, decision->serial);
	}
	map_free(&left.to_hold);
	workspace_unlock(workspace);
	return status < 0 ? status : ledger_check(workspace->ledger, err);
}
