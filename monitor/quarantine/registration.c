#include "quarantine/registration.h"

#include "base/path.h"
#include "store/history.h"

int registration_activate(struct ledger *ledger, struct registration *registration,
			  struct arena *arena, struct error *err)
{
	/* A reconcile may have written the record since it was read. */
	registry_get(registration, ledger, registration->id, arena);
	registration->active = true;
	int status = registry_save(ledger, registration, err);

	if (status < 0)
		return status;
	history_add(ledger, &(struct event){ .workspace = registration->id,
					     .what = "registered",
					     .detail = profile_name(registration->profile) });
	return ledger_check(ledger, err);
}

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
		if (!other->active) {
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
