#include "guard/committed.h"

#include "base/clock.h"
#include "base/path.h"
#include "git/args.h"
#include "git/tree.h"
#include "store/content.h"

/* How many commits back to look for one that undid a held change. */
enum {
	MAX_LOOKBACK = 20
};

static bool is_flagged(const struct change *change)
{
	return change->action == ACTION_FLAG && change->trigger <= TRIGGER_REMOTE;
}

static const char *tracked_path(struct workspace *workspace, const char *top, const char *path,
				struct arena *arena)
{
	return path_within(path_join(arena, workspace_registration(workspace)->root, path), top);
}

/* The commits that a push may send: what it names, less what the remote is known to have. */
static struct strings pushed_range(struct repo *repo, const struct strings *words,
				   struct arena *arena)
{
	struct strings range = { 0 }, remotes = repo_remotes(repo);
	struct git_args args;

	git_args_parse(&args,
		       "all branches mirror tags delete/d repo= push-option/o= receive-pack= exec=",
		       words, arena);
	if (git_args_get(&args, "delete"))
		return range;
	bool named = args.operands.len && strings_has(&remotes, args.operands.at[0]);

	vec_push(arena, &range,
		 arena_printf(arena, "^refs/remotes/%s/*", named ? args.operands.at[0] : "*"));
	for (size_t i = 1; i < args.operands.len; i++) {
		const char *spec = args.operands.at[i] + (args.operands.at[i][0] == '+');
		const char *source = arena_copy(arena, spec, strcspn(spec, ":"));

		if (strchr(source, '*') || repo_commit(repo, source))
			vec_push(arena, &range, source);
	}
	if (git_args_get(&args, "tags") || git_args_get(&args, "mirror"))
		vec_push(arena, &range, "refs/tags/*");
	if (git_args_get(&args, "all") || git_args_get(&args, "branches") ||
	    git_args_get(&args, "mirror"))
		vec_push(arena, &range, "refs/heads/*");
	else if (args.operands.len < 2 && !git_args_get(&args, "tags"))
		vec_push(arena, &range, "HEAD");
	return range;
}

static bool changes_path(struct repo *repo, const char *commit, const char *parent,
			 const char *path)
{
	struct version before, after;
	struct error ignored;

	return tree_find(&before, repo, parent, path, &ignored) == 0 &&
	       tree_find(&after, repo, commit, path, &ignored) == 0 && !version_eq(&before, &after);
}

void committed_in_push(struct changes *out, struct workspace *workspace,
		       const struct git_place *place, const struct strings *args,
		       struct arena *arena)
{
	scoped(drop_repo) struct repo *repo = NULL;
	struct changes pending = { 0 }, flagged = { 0 };
	struct strings commits = { 0 }, parents = { 0 };
	struct error ignored;

	changes_pending(&pending, workspace_ledger(workspace),
			workspace_registration(workspace)->id, arena);
	vec_each (change, &pending)
		if (is_flagged(change) && tracked_path(workspace, place->top, change->path, arena))
			vec_push(arena, &flagged, *change);
	if (!flagged.len || repo_open(&repo, place->git_dir, &ignored) < 0)
		return;
	struct strings range = pushed_range(repo, args, arena);

	repo_commits(&commits, repo, &range, &ignored);
	vec_each (commit, &commits)
		vec_push(arena, &parents, repo_parent(repo, *commit, 1));
	vec_each (change, &flagged) {
		const char *path = tracked_path(workspace, place->top, change->path, arena);
		size_t i = 0;

		while (i < parents.len && !changes_path(repo, commits.at[i], parents.at[i], path))
			i++;
		if (i < parents.len)
			vec_push(arena, out, *change);
	}
}

/* A held file, and the repository that it is in. */
struct inquiry {
	struct repo *repo;
	const char *path;
	struct image held, stand_in;
};

static bool commit_has(const struct inquiry *inquiry, const char *commit, const struct image *image)
{
	scoped(buf_free) struct buf bytes = { 0 };
	struct version version;
	struct error ignored;

	return tree_find(&version, inquiry->repo, commit, inquiry->path, &ignored) == 0 &&
	       version.kind == image->kind && (version.mode & 0100) == (image->mode & 0100) &&
	       version_read(&bytes, inquiry->repo, &version, &ignored) == 0 &&
	       str_eq(buf_str(&bytes), image->bytes);
}

/* The commit that put the stand-in in place of the held content, or NULL. */
static const char *find_undoing(const struct inquiry *inquiry, const char *commit)
{
	for (int i = 0; commit && i < MAX_LOOKBACK; i++) {
		const char *parent = repo_parent(inquiry->repo, commit, 1);

		if (parent && commit_has(inquiry, parent, &inquiry->held))
			return commit;
		commit = parent && commit_has(inquiry, parent, &inquiry->stand_in) ? parent : NULL;
	}
	return NULL;
}

/* A commit's own time is in whole seconds, so the log of HEAD tells the order within one. */
static bool made_since(struct repo *repo, const char *commit, int64_t time)
{
	return repo_commit_time(repo, commit) > time - SECOND &&
	       repo_file_time(repo, "logs/HEAD") > time;
}

static const char *explain(const struct inquiry *inquiry, int64_t since, struct arena *arena)
{
	const char *head = repo_commit(inquiry->repo, "HEAD");

	if (head && commit_has(inquiry, head, &inquiry->held) && inquiry->held.kind != FILE_ABSENT)
		return arena_printf(
			arena,
			"git shows the file as changed because commit %.12s has the held "
			"version. Committing the file now would undo that.",
			head);
	if (!head || !commit_has(inquiry, head, &inquiry->stand_in))
		return NULL;
	const char *undoing = find_undoing(inquiry, head);

	if (undoing)
		return arena_printf(arena,
				    "commit %.12s recorded the approved version in place of "
				    "the held one, and so undid it in git's history.",
				    undoing);
	if (inquiry->stand_in.kind != FILE_ABSENT && made_since(inquiry->repo, head, since))
		return arena_printf(
			arena, "commit %.12s was made while this was held, and left it out.", head);
	return NULL;
}

const char *committed_explain(struct workspace *workspace, const struct change *change,
			      struct arena *arena)
{
	const char *file = path_join(arena, workspace_registration(workspace)->root, change->path),
		   *top, *git_dir;
	scoped(drop_repo) struct repo *repo = NULL;
	struct inquiry inquiry;
	struct error ignored;

	if (!change_is_held(change) || strstr(file, "/.git/") ||
	    !content_get(&inquiry.held, workspace_ledger(workspace), &change->content, arena) ||
	    !content_get(&inquiry.stand_in, workspace_ledger(workspace), &change->stand_in,
			 arena) ||
	    repo_discover(&top, &git_dir, path_dir(arena, file), arena, &ignored) < 0 ||
	    repo_open(&repo, git_dir, &ignored) < 0)
		return NULL;
	inquiry.repo = repo;
	inquiry.path = path_within(file, top);
	return explain(&inquiry, change->time, arena);
}
