/*
 * Approving what the person has written: through hostgate edit, or by a save in their editor.
 *
 * Only the difference between their two texts is theirs. A change counts as such if their text has
 * its very content and the text that they started from has not.
 */
#include "quarantine/private.h"

#include "git/lines.h"
#include "store/authored.h"

/* The person has not seen what their edit newly calls, but did not ask to lose it either. */
static int approve_own(struct workspace *workspace, const struct changes *own,
		       struct decision *decision, struct error *err)
{
	struct entries callees = { 0 };
	struct round round;

	decision_begin(&round, workspace, decision);
	vec_each (change, own)
		scan_callees(&callees, workspace->scan, change->path, change->key, &round.arena);
	vec_each (entry, &callees) {
		struct digest id = entry_change_id(workspace, *entry);
		struct change callee;

		if (!change_get(&callee, round.ledger, round.id, &id, &round.arena) ||
		    !change_is_pending(&callee))
			continue;
		callee.history.preexisting = true;
		change_save(round.ledger, &callee);
	}
	int status = decision_end(&round, decision, 0, err);

	if (status < 0 || !own->len)
		return status;
	return approve_locked(workspace, own, false, decision, err);
}

int decision_approve_own(struct workspace *workspace, const struct changes *own,
			 struct decision *decision, struct error *err)
{
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	status = approve_own(workspace, own, decision, err);
	workspace_unlock(workspace);
	return status;
}

/* The entries of a file's two texts, for one way of reading it. */
struct two_texts {
	struct entries before, after;
};

static struct two_texts read_texts(struct workspace *workspace, const struct change *change,
				   const struct image *before, const struct image *after,
				   struct arena *arena)
{
	struct two_texts texts = { 0 };

	scan_suppose(&texts.before, workspace->scan, change->path, change->seen_as, before, arena);
	scan_suppose(&texts.after, workspace->scan, change->path, change->seen_as, after, arena);
	return texts;
}

static bool is_written_by(const struct two_texts *texts, const struct change *change)
{
	struct digest before = entries_digest(&texts->before, change->key);
	struct digest after = entries_digest(&texts->after, change->key);

	return !digest_eq(&before, &after) && digest_eq(&after, &change->digest);
}

int edit_begin(struct file_edit *out, struct workspace *workspace, const char *path,
	       const struct change *change, struct arena *arena, struct error *err)
{
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info = { 0 };
	int status = folder_read_at(workspace->folder.fd, path, &info, &bytes);

	if (status < 0 && info.kind != FILE_FOLDER && info.kind != FILE_SPECIAL)
		return error_set(err, -status, "cannot read %s", path);
	struct image current = { info.kind, info.mode, str_copy(arena, buf_str(&bytes)) };
	bool in_place = !change || (change_is_pending(change) && !change_is_held(change));

	*out = (struct file_edit){ path, current, current, change };
	if (!in_place && (change->tree || change->renamed_to ||
			  !content_get(&out->start, workspace->ledger, &change->content, arena)))
		return error_say(err, ENOENT, "that version of %s is not stored", path);
	/* What was written beside the held change since then is merged in, not overwritten. */
	if (!in_place && change_is_pending(change))
		content_get(&out->original, workspace->ledger, &change->stand_in, arena);
	if (out->start.kind != FILE_REGULAR && out->start.kind != FILE_ABSENT)
		return error_say(err, EINVAL, "%s is not a regular file", path);
	return ledger_check(workspace->ledger, err);
}

/* Returns false if the file has changed in a way that the edit cannot be merged with. */
static bool merge_edit(struct image *result, const struct image *original,
		       const struct image *current, struct arena *arena)
{
	scoped(buf_free) struct buf merged = { 0 };
	struct error ignored;

	if (current->kind == original->kind && str_eq(current->bytes, original->bytes))
		return current->kind <= FILE_LINK;
	if (current->kind != FILE_REGULAR ||
	    lines_merge(&merged, original->bytes, current->bytes, result->bytes, &ignored) < 0)
		return false;
	result->bytes = str_copy(arena, buf_str(&merged));
	return true;
}

static int write_edit(struct workspace *workspace, const struct file_edit *edit,
		      const struct image *edited, struct decision *decision, struct error *err)
{
	struct round round;

	decision_begin(&round, workspace, decision);
	struct image current = source_image(&workspace->folder.source, edit->path, &round.arena);
	struct image result = *edited;

	if (merge_edit(&result, &edit->original, &current, &round.arena)) {
		content_put(round.ledger, &current);
		content_put(round.ledger, &result);
		swap_plan(&round, edit->path, &current, &result, false);
		return decision_end(&round, decision, 0, err);
	}
	struct change kept = keep_version(&round, edit->path, edited, NULL);
	int status = decision_end(&round, decision, 0, err);

	if (status < 0)
		return status;
	return error_say(err, ESTALE,
			 "%s changed while you edited it; 'hostgate show %s' prints your version",
			 edit->path, change_short_id(&kept.id).text);
}

static int approve_edit(struct workspace *workspace, const struct file_edit *edit,
			const struct image *edited, struct decision *decision, struct error *err)
{
	struct arena *arena = decision->arena;
	struct changes pending = { 0 }, own = { 0 };

	changes_pending_at(&pending, workspace->ledger, workspace->registration.id, edit->path,
			   arena);
	vec_each (change, &pending) {
		struct two_texts texts =
			read_texts(workspace, change, &edit->original, edited, arena);

		if (!change_is_held(change) && is_written_by(&texts, change))
			vec_push(arena, &own, *change);
	}
	return approve_own(workspace, &own, decision, err);
}

/* Their version has taken the place of the writer's, so what they took out of that is refused. */
static int reject_rest(struct workspace *workspace, const struct change *from,
		       struct decision *decision, struct error *err)
{
	struct changes pending = { 0 }, rest = { 0 };

	changes_pending_at(&pending, workspace->ledger, from->workspace, from->path,
			   decision->arena);
	vec_each (change, &pending)
		if (change_is_held(change) && digest_eq(&change->content, &from->content))
			vec_push(decision->arena, &rest, *change);
	if (!rest.len)
		return ledger_check(workspace->ledger, err);
	return decision_reject(workspace, &rest, decision, err);
}

int decision_edit(struct workspace *workspace, const struct file_edit *edit, struct str text,
		  struct decision *decision, struct error *err)
{
	struct image edited = { FILE_REGULAR, edit->start.mode, text };
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	/* A new script is no use, and a new hook no entry, until it is executable. */
	if (edit->start.kind == FILE_ABSENT)
		edited.mode = skip_prefix(text.data, "#!") ? 0755 : 0644;
	decision->by = (struct provenance){ .evidence = EVIDENCE_EDIT, .detail = "edit" };
	status = write_edit(workspace, edit, &edited, decision, err);
	if (status == 0)
		status = decision_reconcile(workspace, NULL, decision, err);
	if (status == 0)
		status = approve_edit(workspace, edit, &edited, decision, err);
	if (status == 0 && edit->from)
		status = reject_rest(workspace, edit->from, decision, err);
	workspace_unlock(workspace);
	return status;
}

/* An editor has no say in the mode, so that is taken as the change has it. */
static unsigned mode_of(struct workspace *workspace, const struct change *change,
			struct arena *arena)
{
	bool deletion = change->kind == CHANGE_DELETED;
	const struct digest *file = deletion ? &change->baseline : &change->content;
	struct image image;

	if (*change->key || !content_get(&image, workspace->ledger, file, arena))
		return 0644;
	return image.mode;
}

bool builds_on_unreviewed(struct workspace *workspace, const struct change *change,
			  const struct entries *before)
{
	vec_each (it, before) {
		const struct entry *entry = *it;
		bool related = streq(entry->key, change->key) || !*entry->key || !*change->key ||
			       digest_eq(&entry->digest, &change->digest);

		if (related && !entry_is_approved(workspace, entry))
			return true;
	}
	return false;
}

/* What was rejected once is held without becoming pending, even if the person types it. */
static void add_rejected(struct changes *out, struct workspace *workspace, const struct save *save,
			 struct arena *arena)
{
	unsigned mode = source_image(&workspace->folder.source, save->path, arena).mode;
	struct entries entries = { 0 };

	scan_suppose(&entries, workspace->scan, save->path, NULL,
		     &(struct image){ FILE_REGULAR, mode, save->saved }, arena);
	vec_each (entry, &entries) {
		struct digest id = entry_change_id(workspace, *entry);
		struct change change = { 0 };

		change_get(&change, workspace->ledger, workspace->registration.id, &id, arena);
		if (change.state == CHANGE_REJECTED)
			vec_push(arena, out, change);
	}
}

int save_changes(struct changes *out, struct workspace *workspace, const struct save *save,
		 struct arena *arena, struct error *err)
{
	struct image before = { FILE_REGULAR, 0, save->original };
	struct image after = { FILE_REGULAR, 0, save->saved };
	struct two_texts texts = { 0 };
	struct changes candidates = { 0 };
	const char *read_as = NULL;

	changes_pending_at(&candidates, workspace->ledger, workspace->registration.id, save->path,
			   arena);
	add_rejected(&candidates, workspace, save, arena);
	vec_each (change, &candidates) {
		if (change->tree || change->renamed_to)
			continue;
		unsigned mode = mode_of(workspace, change, arena);

		if (!read_as || !streq(read_as, change->seen_as) || mode != after.mode) {
			read_as = change->seen_as;
			before.mode = after.mode = mode;
			texts = read_texts(workspace, change, &before, &after, arena);
		}
		struct digest whole = entries_digest(&texts.after, "");

		/* A text that cannot be read by key has deleted none. */
		if (*change->key && !digest_is_zero(&whole))
			continue;
		if (is_written_by(&texts, change) &&
		    !builds_on_unreviewed(workspace, change, &texts.before))
			vec_push(arena, out, *change);
	}
	return ledger_check(workspace->ledger, err);
}

static int approve_save(struct workspace *workspace, const struct save *save, bool wait,
			struct decision *decision, struct error *err)
{
	struct changes own = { 0 };
	int status = workspace_lock(workspace, wait, err);

	if (status < 0)
		return status;
	scan_touch(workspace->scan, save->path);
	status = decision_reconcile(workspace, NULL, decision, err);
	if (status == 0)
		status = save_changes(&own, workspace, save, decision->arena, err);
	if (status == 0)
		status = approve_own(workspace, &own, decision, err);
	workspace_unlock(workspace);
	return status;
}

int decision_save(struct workspace *workspace, const struct save *save, struct decision *decision,
		  struct error *err)
{
	decision->by =
		(struct provenance){ .evidence = EVIDENCE_EDITOR, .detail = "saved in an editor" };
	return approve_save(workspace, save, true, decision, err);
}

int decision_witnessed_save(struct workspace *workspace, const struct save *save,
			    struct decision *decision, struct error *err)
{
	struct ledger *ledger = workspace->ledger;
	int64_t id = workspace->registration.id;

	if (!ledger_is_free(ledger))
		return error_say(err, EWOULDBLOCK, "another process has the ledger locked");
	int status = approve_save(workspace, save, false, decision, err);

	if (status < 0 ||
	    (save->original.len && !authored_has(ledger, id, save->path, save->original)))
		return status;
	/*
	 * A new hook is no entry until a later chmod, which approves what the person has written.
	 */
	ledger_begin(ledger);
	authored_note(ledger, id, save->path, save->saved);
	return ledger_end(ledger, err);
}
