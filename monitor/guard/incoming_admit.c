/* Records what incoming.c has found: approvals, loans and windows. */
#include "guard/incoming.h"

#include "store/loan.h"

#include <assert.h>

static const char *list_commits(const struct strings *commits, struct arena *arena)
{
	enum {
		MOST_NAMED = 8
	};
	scoped(buf_free) struct buf detail = { 0 };

	for (size_t i = 0; i < commits->len && i < MOST_NAMED; i++)
		buf_printf(&detail, "%s%.12s", i ? " " : "", commits->at[i]);
	if (commits->len > MOST_NAMED)
		buf_printf(&detail, " and %zu more", commits->len - MOST_NAMED);
	return arena_strdup(arena, buf_str(&detail).data);
}

int incoming_trust(const struct incoming *incoming, struct workspace *workspace,
		   struct decision *decision, struct error *err)
{
	if (!incoming->changes.len)
		return 0;
	decision->by.evidence = EVIDENCE_COMMIT;
	decision->by.detail = list_commits(&incoming->commits, decision->arena);
	if (incoming->pulls) {
		decision->by.who = WHO_UPSTREAM;
		decision->by.evidence = EVIDENCE_PULL;
	}
	return decision_trust(workspace, &incoming->changes, decision, err);
}

struct changes incoming_all(struct incoming *incoming)
{
	struct changes all = { 0 };

	vec_each (change, &incoming->changes)
		vec_push(&incoming->arena, &all, *change);
	vec_each (change, &incoming->others)
		vec_push(&incoming->arena, &all, *change);
	return all;
}

/* An approval may release a held change, and that takes the workspace's own scan. */
static int scan_if_held(struct incoming *incoming, struct workspace *workspace, struct error *err)
{
	struct changes pending;

	if (!incoming->changes.len && !incoming->vouched.len)
		return 0;
	int status = workspace_pending(&pending, workspace, &incoming->arena, err);

	if (status < 0 || !group_where(&pending, change_is_held, &incoming->arena).len)
		return status;
	return workspace_reconcile(workspace, &(struct reconcile){ 0 }, err);
}

int incoming_admit(struct incoming *incoming, struct workspace *workspace, struct error *err)
{
	struct decision decision = { .arena = &incoming->arena };
	struct ledger *ledger = workspace_ledger(workspace);

	assert(incoming->agreed || !incoming->changes.len);
	if (incoming->agreed) {
		incoming->changes = incoming_all(incoming);
		vec_each (commit, &incoming->other_commits)
			strings_add(&incoming->arena, &incoming->commits, *commit);
	}
	int status = scan_if_held(incoming, workspace, err);

	if (status == 0)
		status = incoming_trust(incoming, workspace, &decision, err);
	vec_each (group, &incoming->vouched) {
		decision.by = group->by;
		if (status == 0 && group->standing == STANDING_LASTING)
			status = decision_trust(workspace, &group->changes, &decision, err);
		else if (status == 0)
			status = decision_lend(workspace, &group->changes, incoming->root,
					       &decision, err);
	}
	if (status < 0)
		return status;
	const struct registration *registration = workspace_registration(workspace);

	ledger_begin(ledger);
	loans_prune(ledger, registration->project);
	if (incoming->passes_through)
		loans_renew(ledger, registration);
	vec_each (deletion, &incoming->passing)
		loan_grant(ledger, incoming->root,
			   &(struct approval){ registration->project, deletion->path,
					       .key = deletion->key },
			   &(struct provenance){ .evidence = EVIDENCE_IMPLIED });
	vec_each (window, &incoming->windows)
		window_open(ledger, registration->id, window);
	return ledger_end(ledger, err);
}
