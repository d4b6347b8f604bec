/* Finds the pending changes that stand in the way of a command. */
#include "quarantine/round.h"

static struct str name_of(const char *path, const char *key, struct arena *arena)
{
	size_t len = strlen(path) + 1 + strlen(key);
	char *name = arena_alloc(arena, len + 1);

	stpcpy(stpcpy(name, path) + 1, key);
	return (struct str){ name, len };
}

static bool obstructs(const struct change *change, bool looks)
{
	if (change->held)
		return !looks && change->action > ACTION_FLAG;
	/* What only a held change calls is as far out of reach as that change. */
	return change->action > ACTION_FLAG && !(looks && !digest_is_zero(&change->parent));
}

int workspace_judge(struct obstacles *out, struct workspace *workspace,
		    const struct command_reads *reads, bool looks, struct reconcile *how,
		    struct arena *arena, struct error *err)
{
	scoped(arena_free) struct arena scratch = { 0 };
	scoped(map_free) struct map read = { 0 };
	struct entries reached = { 0 };
	struct changes pending = { 0 };
	int status = workspace_reconcile(workspace, how, err);

	if (status == 0 && scan_reach(&reached, workspace->scan, reads, true, &scratch)) {
		reached.len = 0;
		status = workspace_reconcile(workspace, how, err);
		scan_reach(&reached, workspace->scan, reads, false, &scratch);
	}
	scan_trim(workspace->scan);
	if (status < 0)
		return status;
	changes_pending(&pending, workspace->ledger, workspace->registration.id, arena);
	vec_each (entry, &reached) {
		out->unsealed |= (*entry)->approval == APPROVAL_UNKNOWN;
		if (pending.len)
			map_put(&read, name_of((*entry)->path, (*entry)->key, &scratch), workspace);
	}
	bool all = strings_has(&reads->tags, "*");

	vec_each (change, &pending) {
		bool is_read =
			all || map_get(&read, name_of(change->path, change->key, &scratch)) ||
			/* A file that cannot be told apart by key stands for all of them. */
			(change->held && map_get(&read, name_of(change->path, "", &scratch)));

		out->contested |= change->contested;
		if (change->contested || (is_read && obstructs(change, looks)))
			vec_push(arena, &out->changes, *change);
	}
	return ledger_check(workspace->ledger, err);
}
