#include "guard/committed.h"

#include "base/path.h"
#include "git/discover.h"
#include "git/outgoing.h"
#include "store/content.h"

static bool is_flagged(const struct change *change)
{
	return change->action == ACTION_FLAG && change->trigger <= TRIGGER_REMOTE;
}

/* Finds the wanted pending changes in a work tree, and for each its path from the top. */
static void find_pending(struct changes *out, struct strings *paths, struct workspace *workspace,
			 bool (*wanted)(const struct change *), const char *top,
			 struct arena *arena)
{
	const struct registration *registration = workspace_registration(workspace);
	struct changes pending = { 0 };

	changes_pending(&pending, workspace_ledger(workspace), registration->id, arena);
	vec_each (change, &pending) {
		const char *path =
			path_within(path_join(arena, registration->root, change->path), top);

		if (path && wanted(change)) {
			vec_push(arena, out, *change);
			vec_push(arena, paths, path);
		}
	}
}

int records_held(struct changes *out, struct workspace *workspace, const struct git_command *git,
		 const struct strings *words, struct arena *arena, struct error *err)
{
	scoped(map_free) struct map recorded = { 0 };
	struct changes held = { 0 };
	struct strings paths = { 0 };

	if (git->top)
		find_pending(&held, &paths, workspace, change_is_held, git->top, arena);
	if (!held.len)
		return 0;
	int status = outgoing_recorded(&recorded, git, words, arena, err);

	if (status < 0)
		return error_wrap(err, status, "cannot tell whether this would record a held file");
	for (size_t i = 0; i < held.len; i++)
		if (map_get(&recorded, str_of(paths.at[i])))
			vec_push(arena, out, held.at[i]);
	return 0;
}

int committed_in_push(struct changes *out, struct workspace *workspace,
		      const struct git_place *place, const struct strings *args,
		      struct arena *arena, struct error *err)
{
	scoped(drop_repo) struct repo *repo = NULL;
	struct changes flagged = { 0 };
	struct strings paths = { 0 }, pushed = { 0 };

	find_pending(&flagged, &paths, workspace, is_flagged, place->top, arena);
	if (!flagged.len)
		return 0;
	int status = repo_open(&repo, place->git_dir, err);

	if (status == -ENOTSUP)
		return 0;
	if (status == 0)
		status = outgoing_pushed(&pushed, repo, args, &paths, arena, err);
	if (status < 0)
		return error_wrap(err, status,
				  "cannot tell whether this push carries flagged changes");
	for (size_t i = 0; i < flagged.len; i++)
		if (strings_has(&pushed, paths.at[i]))
			vec_push(arena, out, flagged.at[i]);
	return 0;
}

const char *committed_explain(struct workspace *workspace, const struct change *change,
			      struct arena *arena)
{
	const char *path = path_join(arena, workspace_registration(workspace)->root, change->path);
	struct ledger *ledger = workspace_ledger(workspace);
	scoped(drop_repo) struct repo *repo = NULL;
	struct held_file file = { .since = change->time };
	const char *top, *git_dir;
	struct error ignored;

	if (!change_is_held(change) || git_path_is_internal(path))
		return NULL;
	if (!content_get(&file.held, ledger, &change->content, arena) ||
	    !content_get(&file.stand_in, ledger, &change->stand_in, arena))
		return NULL;
	if (repo_discover(&top, &git_dir, path_dir(arena, path), arena, &ignored) < 0 ||
	    repo_open(&repo, git_dir, &ignored) < 0)
		return NULL;
	file.path = path_within(path, top);
	return outgoing_explain(repo, &file, arena);
}
