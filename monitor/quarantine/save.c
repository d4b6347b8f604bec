/* Telling which changes came from the person's hands, in a file that their editor has saved. */
#include "quarantine/round.h"

/* The entries of a save's two texts, for one way of reading the file. */
struct versions {
	const char *seen_as;
	unsigned mode;
	struct entries original, saved;
	struct entries unreviewed; /* Of the original. */
};

/* An editor has no say in the mode, so that is taken as the change has it. */
static unsigned mode_of(struct workspace *workspace, const struct change *change,
			struct arena *arena)
{
	struct image image;

	if (*change->key)
		return 0644;
	const struct digest *file =
		change->kind == CHANGE_DELETED ? &change->baseline : &change->content;

	return content_get(&image, workspace->ledger, file, arena) ? image.mode : 0644;
}

static void read_versions(struct versions *versions, struct workspace *workspace,
			  const struct save *save, const struct change *change, struct arena *arena)
{
	unsigned mode = mode_of(workspace, change, arena);

	if (versions->seen_as && streq(versions->seen_as, change->seen_as) &&
	    versions->mode == mode)
		return;
	*versions = (struct versions){ .seen_as = change->seen_as, .mode = mode };
	scan_suppose(&versions->original, workspace->scan, save->path, change->seen_as,
		     &(struct image){ FILE_REGULAR, mode, save->original }, arena);
	scan_suppose(&versions->saved, workspace->scan, save->path, change->seen_as,
		     &(struct image){ FILE_REGULAR, mode, save->saved }, arena);
	vec_each (entry, &versions->original)
		if (!(*entry)->harmless &&
		    workspace->approvals.lookup(&workspace->approvals, *entry) == APPROVAL_NONE)
			vec_push(arena, &versions->unreviewed, *entry);
}

static struct digest digest_at(const struct entries *entries, const char *key)
{
	vec_each (entry, entries)
		if (streq((*entry)->key, key))
			return (*entry)->digest;
	return (struct digest){ { 0 } };
}

/*
 * Whether a change may carry something of an unreviewed entry: it is that entry with an edit, or
 * under another key, or one of them is the whole file, as it is while its syntax is broken.
 */
static bool builds_on(const struct change *change, const struct entries *unreviewed)
{
	vec_each (it, unreviewed)
		if (streq((*it)->key, change->key) || digest_eq(&(*it)->digest, &change->digest) ||
		    !*(*it)->key || !*change->key)
			return true;
	return false;
}

static bool is_own(const struct versions *versions, const struct change *change)
{
	struct digest before = digest_at(&versions->original, change->key);
	struct digest after = digest_at(&versions->saved, change->key);
	struct digest whole = digest_at(&versions->saved, "");

	/* A text that cannot be read by key has deleted none. */
	if (*change->key && !digest_is_zero(&whole))
		return false;
	return !digest_eq(&before, &after) && digest_eq(&after, &change->digest) &&
	       !builds_on(change, &versions->unreviewed);
}

/* What was rejected once is held without becoming pending, even if the person types it. */
static void add_rejected(struct changes *out, struct workspace *workspace, const struct save *save,
			 struct arena *arena)
{
	struct entries entries = { 0 };

	scan_suppose(&entries, workspace->scan, save->path, NULL,
		     &(struct image){ FILE_REGULAR,
				      workspace_read(workspace, save->path, arena).mode,
				      save->saved },
		     arena);
	vec_each (entry, &entries) {
		struct digest id = change_id(workspace->registration.project, save->path,
					     (*entry)->key, &(*entry)->digest);
		struct change change;

		if (change_get(&change, workspace->ledger, workspace->registration.id, &id,
			       arena) &&
		    change.state == CHANGE_REJECTED)
			vec_push(arena, out, change);
	}
}

void save_changes(struct changes *out, struct workspace *workspace, const struct save *save,
		  struct arena *arena)
{
	struct changes candidates = { 0 };
	struct versions versions = { 0 };

	changes_pending(&candidates, workspace->ledger, workspace->registration.id, arena);
	add_rejected(&candidates, workspace, save, arena);
	vec_each (change, &candidates) {
		if (change->tree || change->renamed_to || !streq(change->path, save->path))
			continue;
		read_versions(&versions, workspace, save, change, arena);
		if (is_own(&versions, change))
			vec_push(arena, out, *change);
	}
}

int decision_save(struct workspace *workspace, const struct save *save, struct decision *decision,
		  struct error *err)
{
	struct changes own = { 0 };
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	scan_touch(workspace->scan, save->path);
	status = reconcile_decided(workspace, NULL, decision, err);
	if (status == 0) {
		save_changes(&own, workspace, save, decision->arena);
		status = approve_own(workspace, &own, decision, err);
	}
	workspace_unlock(workspace);
	return status;
}
