#include "guard/committed.h"

#include "base/path.h"
#include "git/discover.h"
#include "git/outgoing.h"
#include "store/content.h"

static bool is_flagged(const struct change *change)
{
	return change->action == ACTION_FLAG && change->trigger <= TRIGGER_REMOTE;
}

/* A change's path from the top of a work tree, or NULL if it lies outside. */
static const char *path_from(const char *top, const struct change *change,
			     const struct workspace *workspace, struct arena *arena)
{
	return path_within(path_join(arena, workspace_registration(workspace)->root, change->path),
			   top);
}

int committed_mark_recorded(struct encounters *encounters, struct workspace *workspace,
			    const struct git_command *git, const struct strings *words,
			    struct arena *arena, struct error *err)
{
	scoped(map_free) struct map recorded = { 0 };
	bool asked = false;

	vec_each (encounter, encounters) {
		const char *path = NULL;

		if (git->top && change_is_held(encounter->change))
			path = path_from(git->top, encounter->change, workspace, arena);
		if (!path)
			continue;
		int status = asked ? 0 : outgoing_recorded(&recorded, git, words, arena, err);

		if (status < 0)
			return error_wrap(err, status,
					  "cannot tell whether this would record a held file");
		asked = true;
		encounter->recorded = map_get(&recorded, str_of(path)) != NULL;
	}
	return 0;
}

int committed_in_push(struct changes *out, struct workspace *workspace,
		      const struct git_place *place, const struct strings *args,
		      struct arena *arena, struct error *err)
{
	scoped(drop_repo) struct repo *repo = NULL;
	struct changes pending, flagged = { 0 };
	struct strings paths = { 0 }, pushed = { 0 };
	int status = workspace_pending(&pending, workspace, arena, err);

	vec_each (change, &pending) {
		const char *path = path_from(place->top, change, workspace, arena);

		if (path && is_flagged(change)) {
			vec_push(arena, &flagged, *change);
			vec_push(arena, &paths, path);
		}
	}
	if (status < 0 || !flagged.len)
		return status;
	status = repo_open(&repo, place->git_dir, err);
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
