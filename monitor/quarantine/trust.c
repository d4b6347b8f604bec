/* Approving what is not in the workspace yet: a commit's entries, or the person's own edit. */
#include "quarantine/round.h"

#include "git/lines.h"

static int describe(struct change *out, struct workspace *workspace, struct scan *scan,
		    const struct entry *entry, struct arena *arena, struct error *err)
{
	struct baselines baselines = { 0 };
	struct image image;

	if (!entry->unstorable) {
		if (scan_image(scan, entry->path, &image) < 0)
			return error_say(err, ESTALE, "%s changed meanwhile; try again",
					 entry->path);
		content_put(workspace->ledger, &image);
	}
	baselines_at(&baselines, workspace->ledger, workspace->registration.id, entry->path, arena);
	*out = change_of_entry(workspace, entry, baseline_find(&baselines, entry->key), arena);
	if (digest_is_zero(&entry->digest))
		out->kind = CHANGE_DELETED;
	return 0;
}

int decision_preview(struct change *out, struct workspace *workspace, struct scan *scan,
		     const struct entry *entry, struct arena *arena, struct error *err)
{
	ledger_begin(workspace->ledger);
	int status = describe(out, workspace, scan, entry, arena, err);

	if (status < 0)
		ledger_abandon(workspace->ledger, status, err);
	return ledger_end(workspace->ledger, err);
}

/* An entry that is pending here already is left to be approved like any other change. */
static int trust_entry(struct round *round, struct scan *scan, const struct entry *entry,
		       struct changes *pending, struct decision *decision, struct error *err)
{
	struct workspace *workspace = round->workspace;
	struct approval approval = workspace_approval(workspace, entry);
	struct change change, past;

	if (entry->harmless || entry->tree ||
	    approval_lookup(workspace->ledger, &approval) == APPROVAL_GIVEN)
		return 0;
	int status = describe(&change, workspace, scan, entry, &round->arena, err);

	if (status < 0)
		return status;
	if (change_get(&past, workspace->ledger, workspace->registration.id, &change.id,
		       decision->arena) &&
	    past.state == CHANGE_PENDING) {
		vec_push(decision->arena, pending, past);
		return 0;
	}
	approval_grant(workspace->ledger, &approval, &change.content);
	change.state = CHANGE_APPROVED;
	decision_add(round, decision->what, &change, decision);
	return 0;
}

int decision_trust(struct workspace *workspace, struct scan *scan, const struct entries *entries,
		   struct decision *decision, struct error *err)
{
	struct changes pending = { 0 };
	struct round round;
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	if (!decision->what)
		decision->what = "trusted";
	decision_begin(&round, workspace, decision);
	for (size_t i = 0; status == 0 && i < entries->len; i++)
		status = trust_entry(&round, scan, entries->at[i], &pending, decision, err);
	if ((status = decision_end(&round, status, err)) == 0 && pending.len)
		status = approve_locked(workspace, &pending, false, decision, err);
	workspace_unlock(workspace);
	return status;
}

struct edit {
	const char *path;
	const struct image *original, *edited;
	struct image current, result;
};

static int write_edit(struct workspace *workspace, struct edit *edit, struct decision *decision,
		      struct error *err)
{
	scoped(buf_free) struct buf merged = { 0 };
	struct round round;
	int status = 0;

	decision_begin(&round, workspace, decision);
	edit->current = workspace_read(workspace, edit->path, decision->arena);
	edit->result = *edit->edited;
	if (edit->current.kind != edit->original->kind ||
	    !str_eq(edit->current.bytes, edit->original->bytes)) {
		status = edit->current.kind != FILE_REGULAR
				 ? -EBUSY
				 : lines_merge(&merged, edit->original->bytes, edit->current.bytes,
					       edit->edited->bytes, err);
		edit->result.bytes = str_copy(decision->arena, buf_str(&merged));
	}
	if (status < 0 || edit->current.kind > FILE_LINK) {
		struct change kept = swapped_out_keep(&round, edit->path, edit->edited, NULL);

		status = decision_end(&round, 0, err);
		return status < 0 ? status
				  : error_say(err, ESTALE,
					      "%s changed while you edited it; 'hostgate show %s' "
					      "prints your version",
					      edit->path, change_short_id(&kept.id).text);
	}
	content_put(workspace->ledger, &edit->current);
	content_put(workspace->ledger, &edit->result);
	swap_plan(&round, edit->path, &edit->current, &edit->result, false);
	return decision_end(&round, 0, err);
}

static struct digest digest_in(struct workspace *workspace, const struct image *image,
			       const struct change *change, struct arena *arena)
{
	struct entries entries = { 0 };

	scan_suppose(&entries, workspace->scan, change->path, change->seen_as, image, arena);
	vec_each (entry, &entries)
		if (streq((*entry)->key, change->key))
			return (*entry)->digest;
	return (struct digest){ { 0 } };
}

/* Whether the person wrote this, and nobody else has had a hand in it since. */
static bool is_own(struct workspace *workspace, const struct edit *edit,
		   const struct change *change, struct arena *arena)
{
	struct digest before = digest_in(workspace, edit->original, change, arena);
	struct digest after = digest_in(workspace, edit->edited, change, arena);

	return !digest_eq(&before, &after) && digest_eq(&after, &change->digest);
}

int approve_own(struct workspace *workspace, const struct changes *own, struct decision *decision,
		struct error *err)
{
	struct changes callees = { 0 };

	ledger_begin(workspace->ledger);
	vec_each (change, own)
		callees_pending(&callees, workspace, change, decision->arena);
	/* The person has not seen what the edit newly calls, but did not ask to lose it either. */
	vec_each (callee, &callees) {
		callee->standing = true;
		change_save(workspace->ledger, callee);
	}
	int status = ledger_end(workspace->ledger, err);

	return status < 0 || !own->len ? status
				       : approve_locked(workspace, own, false, decision, err);
}

static int approve_edit(struct workspace *workspace, const struct edit *edit,
			struct decision *decision, struct error *err)
{
	struct arena *arena = decision->arena;
	struct changes pending = { 0 }, own = { 0 };

	changes_pending(&pending, workspace->ledger, workspace->registration.id, arena);
	vec_each (change, &pending)
		if (!change->held && streq(change->path, edit->path) &&
		    is_own(workspace, edit, change, arena))
			vec_push(arena, &own, *change);
	return approve_own(workspace, &own, decision, err);
}

int decision_edit(struct workspace *workspace, const char *path, const struct image *original,
		  const struct image *edited, struct decision *decision, struct error *err)
{
	struct edit edit = { .path = path, .original = original, .edited = edited };
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	if ((status = write_edit(workspace, &edit, decision, err)) == 0 &&
	    (status = reconcile_decided(workspace, NULL, decision, err)) == 0)
		status = approve_edit(workspace, &edit, decision, err);
	workspace_unlock(workspace);
	return status;
}
