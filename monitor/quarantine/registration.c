#include "quarantine/registration.h"

#include "base/clock.h"
#include "base/path.h"
#include "os/fs.h"
#include "quarantine/follow.h"

#include <assert.h>

/* Two registrations of one file would each hold what the other had approved. */
int registration_make_room(struct ledger *ledger, const char *root, int64_t own_id,
			   struct arena *arena, struct error *err)
{
	struct registrations all = { 0 };

	registry_list(&all, ledger, arena);
	vec_each (other, &all) {
		bool inner = path_within(root, other->root), outer = path_within(other->root, root);

		if (other->id == own_id || (!inner && !outer))
			continue;
		if (!other->active || other->kind == WORKSPACE_VACANT) {
			int status = registry_remove(ledger, other, err);

			if (status < 0)
				return status;
		} else if (inner) {
			return error_say(err, EEXIST, "%s is covered already by the workspace %s",
					 root, other->root);
		} else {
			return error_say(
				err, EEXIST,
				"%s contains the workspace %s. First run there: hostgate forget",
				root, other->root);
		}
	}
	return ledger_check(ledger, err);
}

int registration_add(struct ledger *ledger, struct registration *registration, struct arena *arena,
		     struct error *err)
{
	int status =
		registration_make_room(ledger, registration->root, registration->id, arena, err);

	return status < 0 ? status : registry_save(ledger, registration, err);
}

int registration_update(struct ledger *ledger, struct registration *registration, const char *what,
			const char *detail, struct error *err)
{
	int status = registry_save(ledger, registration, err);

	if (status < 0)
		return status;
	ledger_begin(ledger);
	history_add(
		ledger,
		&(struct event){ .workspace = registration->id, .what = what, .detail = detail });
	return ledger_end(ledger, err);
}

static void set_active(struct ledger *ledger, struct registration *registration, bool active,
		       struct arena *arena)
{
	/* Another process may have written the record since it was read. */
	registry_get(registration, ledger, registration->id, arena);
	registration->active = active;
}

int registration_activate(struct ledger *ledger, struct registration *registration,
			  struct arena *arena, struct error *err)
{
	set_active(ledger, registration, true, arena);
	registration->identity = fs_identity(registration->root, arena);
	return registration_update(ledger, registration, "registered",
				   profile_name(registration->profile), err);
}

/* Only the path that a project has left last stays covered. */
static int drop_vacant(struct ledger *ledger, const struct registration *moving,
		       struct arena *arena, struct error *err)
{
	struct registrations all = { 0 };
	int status = 0;

	registry_list(&all, ledger, arena);
	vec_each (other, &all)
		if (status == 0 && other->kind == WORKSPACE_VACANT && other->id != moving->id &&
		    other->project == moving->project && moving->kind != WORKSPACE_WORKTREE)
			status = registry_remove(ledger, other, err);
	return status;
}

int registration_move(struct ledger *ledger, struct registration *registration, const char *root,
		      struct registration *left, struct arena *arena, struct error *err)
{
	const char *old = registration->root;
	int status = registration_make_room(ledger, root, registration->id, arena, err);

	if (status == 0)
		status = drop_vacant(ledger, registration, arena, err);
	if (status < 0)
		return status;
	registration->root = root;
	status = left ? registry_save_both(ledger, registration, left, err) : 0;
	return status < 0 ? status : registration_update(ledger, registration, "moved", old, err);
}

void registration_abandon(struct ledger *ledger, const struct registration *registration)
{
	struct error err;

	assert(!registration->active);
	if (registry_remove(ledger, registration, &err) < 0)
		complain("%s", err.text);
}

int registration_held(struct changes *out, struct ledger *ledger, int64_t id, struct arena *arena,
		      struct error *err)
{
	struct changes pending = { 0 };

	changes_pending(&pending, ledger, id, arena);
	struct changes held = group_where(&pending, change_is_held, arena);

	*out = group_family(&pending, &held, arena);
	return ledger_check(ledger, err);
}

static int empty_quarantine(struct ledger *ledger, const struct registration *registration,
			    struct forgetting *forgetting, struct arena *arena, struct error *err)
{
	scoped(drop_workspace) struct workspace *workspace = NULL;
	struct decision decision = { .by.detail = "forget", .arena = arena };
	struct changes shown = forgetting->held;
	int status = registration_held(&forgetting->held, ledger, registration->id, arena, err);

	if (status < 0)
		return status;
	if (group_without(&forgetting->held, &shown, arena).len)
		return error_say(err, ESTALE,
				 "more was held meanwhile, so nothing was done. Run it again");
	if (!forgetting->policy)
		return 0;
	status = workspace_open(&workspace, ledger, forgetting->policy, registration, err);
	if (status == 0)
		status = workspace_refresh(workspace, NULL, err);
	return status < 0 ? status : decision_approve(workspace, &forgetting->held, &decision, err);
}

/* An inactive record keeps a worktree from being covered again at once. */
static int remove_for_good(struct ledger *ledger, const struct registration *registration,
			   struct arena *arena, struct error *err)
{
	struct registration left_out = *registration, owner;
	bool stays = registration->kind == WORKSPACE_WORKTREE &&
		     !place_has_gone(registration->root) &&
		     registry_around(&owner, ledger, registration->git_dir, arena) &&
		     owner.project == registration->project && owner.id != registration->id;

	left_out.id = 0;
	registry_lock(ledger, registration);
	int status = registry_remove(ledger, registration, err);

	if (status == 0 && stays)
		status = registry_save(ledger, &left_out, err);
	if (status < 0)
		ledger_abandon(ledger, status, err);
	return ledger_end(ledger, err);
}

int registration_forget(struct ledger *ledger, struct registration *registration,
			struct forgetting *forgetting, struct arena *arena, struct error *err)
{
	struct error later;

	set_active(ledger, registration, false, arena);
	int status = registry_save(ledger, registration, err);

	if (status < 0)
		return status;
	forgetting->sync(forgetting->context);
	status = empty_quarantine(ledger, registration, forgetting, arena, err);
	if (status == 0)
		status = remove_for_good(ledger, registration, arena, err);
	if (status == 0)
		return 0;
	set_active(ledger, registration, true, arena);
	if (registry_save(ledger, registration, &later) < 0)
		return error_wrap(err, status, "%s is no longer protected (%s)", registration->root,
				  later.text);
	return status;
}

int registrations_prune(struct pruned *out, struct ledger *ledger, int64_t age, struct error *err)
{
	return content_prune(out, ledger, clock_wall() - age, err);
}
