#include "quarantine/staged.h"

#include "git/lines.h"
#include "quarantine/private.h"

/* The entries of image that have no approval, and that the work tree does not have. */
static struct entries unreviewed_in(struct workspace *workspace, const char *path,
				    const struct image *image, struct arena *arena)
{
	struct entries all = { 0 }, unreviewed = { 0 };

	scan_suppose(&all, workspace->scan, path, NULL, image, arena);
	vec_each (it, &all) {
		const struct entry *entry = *it,
				   *now = scan_find(workspace->scan, path, entry->key);

		if (now && digest_eq(&now->digest, &entry->digest))
			continue;
		if (!entry_is_approved(workspace, entry))
			vec_push(arena, &unreviewed, entry);
	}
	return unreviewed;
}

static bool is_part_of_approved_work(struct workspace *workspace, const struct staged_file *file,
				     struct arena *arena)
{
	const struct scanned_file *scanned = scan_file(workspace->scan, file->path);
	scoped(buf_free) struct buf merged = { 0 };
	struct error ignored;
	struct image work;

	vec_each (entry, &scanned->entries)
		if (!entry_is_approved(workspace, *entry))
			return false;
	if (file->head.kind != FILE_REGULAR ||
	    unreviewed_in(workspace, file->path, &file->head, arena).len)
		return false;
	if (scan_image(workspace->scan, file->path, &work) < 0 || work.kind != FILE_REGULAR)
		return false;
	/* The index adds nothing of its own if a merge with it leaves the work tree as it is. */
	return lines_merge(&merged, file->head.bytes, file->index.bytes, work.bytes, &ignored) ==
		       0 &&
	       str_eq(buf_str(&merged), work.bytes);
}

static int approve_part(struct workspace *workspace, const struct staged_file *file,
			const struct entries *entries, struct arena *arena, struct error *err)
{
	struct decision decision = {
		.by = { .evidence = EVIDENCE_MERGE, .detail = "the staged part of approved work" },
		.arena = arena,
	};
	struct changes changes = { 0 };

	ledger_begin(workspace->ledger);
	content_put(workspace->ledger, &file->index);
	int status = ledger_end(workspace->ledger, err);

	vec_each (entry, entries) {
		struct change change = change_of_entry(workspace, *entry, NULL, arena);

		change.state = CHANGE_INCOMING;
		vec_push(arena, &changes, change);
	}
	return status < 0 ? status : decision_trust(workspace, &changes, &decision, err);
}

int staged_judge(struct workspace *workspace, const struct staged_file *file, struct arena *arena,
		 struct error *err)
{
	struct entries unreviewed = unreviewed_in(workspace, file->path, &file->index, arena);

	if (!unreviewed.len)
		return STAGED_REVIEWED;
	if (is_part_of_approved_work(workspace, file, arena)) {
		int status = approve_part(workspace, file, &unreviewed, arena, err);

		return status < 0 ? status : STAGED_REVIEWED;
	}
	vec_each (it, &unreviewed) {
		const struct entry *now = scan_find(workspace->scan, file->path, (*it)->key);

		/* A called file has its action from its callers. */
		if ((*it)->action == ACTION_HOLD || (now && now->action == ACTION_HOLD))
			return STAGED_UNSAFE;
	}
	return STAGED_UNREVIEWED;
}
