#include "guard/committed.h"

#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "git/discover.h"
#include "git/outgoing.h"
#include "os/child.h"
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

/* What one command does with the files of one work tree. */
struct taking {
	const struct judged_command *judged;
	const struct command *command;
	const char *top;	 /* Or NULL. */
	struct strings selected; /* Absolute. If there are none, it takes every path. */
	struct map recorded;	 /* From the top, once the tool has been asked. */
	bool asked;
	struct arena *arena;
};

static void taking_free(struct taking *taking)
{
	map_free(&taking->recorded);
}

static const char *find_top(const struct repository *repository, const char *dir,
			    struct arena *arena)
{
	for (;; dir = path_dir(arena, dir)) {
		vec_each (folder, &repository->folders)
			if (access(path_join(arena, dir, *folder), F_OK) == 0)
				return dir;
		if (*dir != '/' || !dir[1])
			return NULL;
	}
}

/* An operand that may be an option's value or a pattern could stand for any path. */
static void select_operands(struct taking *taking)
{
	const struct judged_command *judged = taking->judged;
	const struct invocation *invocation = judged->invocation;

	if (!taking->command->selects || invocation->doubtful || *invocation->dir)
		return;
	vec_each (operand, &invocation->operands) {
		const char *path = io_resolve_folder(
			taking->arena, judged->git ? judged->git->cwd : judged->cwd, *operand);

		if (strpbrk(*operand, ":*?[{") || access(path_dir(taking->arena, path), F_OK) < 0) {
			taking->selected.len = 0;
			return;
		}
		vec_push(taking->arena, &taking->selected, path_clean(taking->arena, path));
	}
}

/* The path from the top of a place that the command takes, or NULL. */
static const char *taken_path(const struct taking *taking, const char *place)
{
	bool selected = !taking->selected.len;

	vec_each (path, &taking->selected)
		selected |= path_within(place, *path) != NULL;
	const char *path = selected && taking->top ? path_within(place, taking->top) : NULL;

	if (!path || git_path_is_internal(path))
		return NULL;
	vec_each (folder, &taking->judged->invocation->tool->repository.folders)
		if (path_within(path, *folder))
			return NULL;
	return path;
}

static int list_files(struct taking *taking, const struct strings *words, struct error *err)
{
	scoped(buf_free) struct buf names = { 0 };
	struct strings argv = { 0 };

	vec_push(taking->arena, &argv, taking->judged->program);
	vec_each (word, words)
		vec_push(taking->arena, &argv,
			 text_replace(*word, "{top}", taking->top, taking->arena));
	int status = child_output(&names, argv.at[0], &argv, err);

	for (size_t at = 0; at < names.len; at += strlen(names.data + at) + 1)
		map_put(&taking->recorded, str_copy(taking->arena, str_of(names.data + at)),
			taking);
	return status;
}

static int ask_tool(struct taking *taking, struct error *err)
{
	const struct judged_command *judged = taking->judged;
	const struct repository *repository = &judged->invocation->tool->repository;
	bool adds = taking->command->adds;

	taking->asked = true;
	if (judged->git)
		return outgoing_recorded(&taking->recorded, judged->git, judged->words, adds,
					 taking->arena, err);
	int status = list_files(taking, &repository->tracked, err);

	if (status == 0 && adds && repository->untracked.len)
		status = list_files(taking, &repository->untracked, err);
	return status;
}

/* Returns whether the command would record the file at a place, or a negative errno. */
static int is_recorded(struct taking *taking, const char *place, struct error *err)
{
	const struct judged_command *judged = taking->judged;
	const char *path = taken_path(taking, place);

	if (!path || !taking->command->records)
		return 0;
	/* With no way to list them, every file that is there counts as one that would be added. */
	if (!judged->git && taking->command->adds &&
	    !judged->invocation->tool->repository.untracked.len &&
	    faccessat(AT_FDCWD, place, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
		return 1;
	int status = taking->asked ? 0 : ask_tool(taking, err);

	if (status < 0)
		return error_wrap(err, status, "cannot tell whether this would record a held file");
	return map_get(&taking->recorded, str_of(path)) != NULL;
}

static bool is_cleaned(const struct taking *taking, const char *place)
{
	const struct judged_command *judged = taking->judged;

	if (!taking->command->cleans)
		return false;
	/* What it names may be another work tree. */
	vec_each (selected, &taking->selected)
		if (path_within(place, *selected))
			return true;
	const char *path = taken_path(taking, place);

	if (!path || !judged->git || taking->command->selects)
		return path != NULL;
	return outgoing_cleans(judged->git, judged->words, path, taking->arena);
}

int committed_mark(struct encounters *encounters, const struct judged_command *command,
		   struct arena *arena, struct error *err)
{
	const struct invocation *invocation = command->invocation;
	const char *root = workspace_registration(command->workspace)->root;
	scoped(taking_free) struct taking taking = { command, invocation->command, .arena = arena };

	if (command->git)
		taking.top = command->git->top;
	else
		taking.top = find_top(&invocation->tool->repository,
				      io_resolve(arena, command->cwd, invocation->dir), arena);
	select_operands(&taking);
	vec_each (encounter, encounters) {
		const struct change *change = encounter->change;

		if (!change_is_held(change))
			continue;
		int recorded = is_recorded(&taking, path_join(arena, root, change->path), err);

		if (recorded >= 0 && change->renamed_to) {
			const char *renamed = path_join(arena, root, change->renamed_to);

			encounter->cleaned = is_cleaned(&taking, renamed);
			if (!recorded)
				recorded = is_recorded(&taking, renamed, err);
		}
		if (recorded < 0)
			return recorded;
		encounter->recorded = recorded;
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
	status = repo_open_with(&repo, place->git_dir, &place->access, err);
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
