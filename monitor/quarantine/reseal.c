/*
 * Releasing a file that was held out of an installed tree changes that tree. The person has
 * approved both, so the result is approved too, as long as nothing else in it has changed.
 */
#include "quarantine/round.h"

#include "base/path.h"
#include "workspace/seal.h"

static const struct entry *tree_around(const struct workspace *workspace, const char *path,
				       struct arena *arena)
{
	while (*(path = path_dir(arena, path))) {
		const struct entry *entry = scan_find(workspace->scan, path, "");

		if (entry && entry->tree)
			return entry;
	}
	return NULL;
}

/* Goes by the last seal, however old: whatever has changed since shows in the next. */
static bool is_approved(struct workspace *workspace, const struct entry *tree)
{
	struct entry sealed = *tree;

	workspace->approvals.seal(&workspace->approvals, tree, 0, &sealed.digest);
	return workspace->approvals.lookup(&workspace->approvals, &sealed) != APPROVAL_NONE;
}

static bool read_manifest(struct str *out, struct workspace *workspace, const struct entry *tree,
			  struct arena *arena)
{
	struct digest content = content_of_entry(workspace, tree);
	struct image image = { 0 };
	bool found = content_get(&image, workspace->ledger, &content, arena);

	*out = image.bytes;
	return found;
}

static struct reseal *reseal_find(const struct reseals *reseals, const char *tree)
{
	vec_each (reseal, reseals)
		if (streq(reseal->tree, tree))
			return reseal;
	return NULL;
}

void reseals_plan(struct reseals *out, struct workspace *workspace, const struct changes *approved,
		  struct arena *arena)
{
	vec_each (change, approved) {
		const struct entry *tree =
			change->held ? tree_around(workspace, change->path, arena) : NULL;
		struct reseal fresh = { 0 };

		if (!tree || !is_approved(workspace, tree))
			continue;
		if (!reseal_find(out, tree->path) &&
		    read_manifest(&fresh.manifest, workspace, tree, arena)) {
			fresh.tree = arena_strdup(arena, tree->path);
			vec_push(arena, out, fresh);
		}
		struct reseal *reseal = reseal_find(out, tree->path);

		if (reseal)
			vec_push(arena, &reseal->released, path_within(change->path, tree->path));
	}
}

int reseals_approve(struct workspace *workspace, const struct reseals *reseals,
		    const struct decision *decision, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct command_reads reads = { 0 };
	struct reconcile how = { .seal = &reads };
	struct changes trees = { 0 };
	struct decision same = *decision;

	if (!reseals->len)
		return 0;
	vec_each (reseal, reseals)
		vec_push(&arena, &reads.files, reseal->tree);
	int status = workspace_seal(workspace, &how, err);

	if (status < 0 || (status = reconcile_locked(workspace, &how, NULL, err)) < 0)
		return status;
	vec_each (reseal, reseals) {
		const struct entry *tree = scan_find(workspace->scan, reseal->tree, "");
		struct str manifest;

		if (tree && tree->tree && tree->approval == APPROVAL_NONE &&
		    read_manifest(&manifest, workspace, tree, &arena) &&
		    seal_same_but_for(reseal->manifest, manifest, &reseal->released))
			vec_push(&arena, &trees, change_of_entry(workspace, tree, NULL, &arena));
	}
	same.done = (struct changes){ 0 };
	return trees.len ? approve_locked(workspace, &trees, false, &same, err) : 0;
}
