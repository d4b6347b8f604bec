/* Revisions and history. */
#include "base/clock.h"
#include "git/private.h"

#include <strings.h>

/* The ref that a branch follows; that of the current branch for "" or "HEAD". Or NULL. */
static const char *upstream_of(struct repo *repo, const char *branch)
{
	struct arena *arena = &repo->arena;

	if (!*branch || streq(branch, "HEAD") || streq(branch, "@")) {
		const char *head = repo_file(repo, "HEAD");

		branch = head ? skip_prefix(head, "ref: refs/heads/") : NULL;
	}
	if (!branch)
		return NULL;
	const char *remote = repo_config(repo, arena_printf(arena, "branch.%s.remote", branch));
	const char *merge = repo_config(repo, arena_printf(arena, "branch.%s.merge", branch));

	if (!remote || !merge || streq(remote, "."))
		return merge;
	const char *name = skip_prefix(merge, "refs/heads/");

	return arena_printf(arena, "refs/remotes/%s/%s", remote, name ? name : merge);
}

/* libgit2 would create a missing log in order to read it. */
static bool has_log(struct repo *repo, const char *name)
{
	git_reference *ref = NULL;
	bool found = git_reference_dwim(&ref, repo->git, name) == 0 &&
		     git_reference_has_log(repo->git, git_reference_name(ref)) == 1;

	git_reference_free(ref);
	return found;
}

/* Deals with "@{...}", since libgit2 has no configuration here. NULL if it names nothing. */
static const char *prepare(struct repo *repo, const char *revision)
{
	const char *mark = strstr(revision, "@{"), *end = mark ? strchr(mark, '}') : NULL;

	if (!end)
		return revision;
	const char *name = arena_copy(&repo->arena, revision, (size_t)(mark - revision));

	if (strncasecmp(mark, "@{u}", 4) == 0 || strncasecmp(mark, "@{upstream}", 11) == 0) {
		name = upstream_of(repo, name);
		return name ? arena_printf(&repo->arena, "%s%s", name, end + 1) : NULL;
	}
	if (!*name || streq(name, "HEAD"))
		return repo_file_time(repo, "logs/HEAD") ? revision : NULL;
	return has_log(repo, name) ? revision : NULL;
}

/* Whether libgit2's failure means that git would find no such revision either. */
static bool names_nothing(struct repo *repo, int status)
{
	const git_error *last = git_error_last();

	/* An object that is named but missing is one that git may fetch, unless history ends there.
	 */
	if (status == GIT_ENOTFOUND && last && last->klass == GIT_ERROR_ODB)
		return git_repository_is_shallow(repo->git) == 1;
	return status == GIT_ENOTFOUND || status == GIT_EUNBORNBRANCH ||
	       status == GIT_EINVALIDSPEC || status == GIT_EPEEL;
}

static const char *resolve_as(struct repo *repo, const char *revision, git_object_t type)
{
	scoped(drop_object) git_object *named = NULL;
	scoped(drop_object) git_object *peeled = NULL;
	struct error err;
	WITHOUT_HANGING;

	/* That is a file in the index, or a pathspec. */
	if (revision[0] == ':' && revision[1] != '/')
		return NULL;
	revision = prepare(repo, revision);
	if (!revision)
		return NULL;
	int status = git_revparse_single(&named, repo->git, revision);

	if (status == 0)
		status = git_object_peel(&peeled, named, type);
	if (status == 0)
		return repo_id(repo, git_object_id(peeled));
	library_error(&err, status, "read the revision %.200s", revision);
	if (!names_nothing(repo, status))
		repo_note(repo, &err);
	return NULL;
}

const char *repo_commit(struct repo *repo, const char *revision)
{
	return resolve_as(repo, revision, GIT_OBJECT_COMMIT);
}

const char *repo_resolve(struct repo *repo, const char *revision)
{
	const char *commit = repo_commit(repo, revision);

	return commit ? commit : resolve_as(repo, revision, GIT_OBJECT_TREE);
}

const char *repo_parent(struct repo *repo, const char *commit, unsigned number)
{
	return repo_commit(repo, arena_printf(&repo->arena, "%s^%u", commit, number));
}

int64_t repo_commit_time(struct repo *repo, const char *commit)
{
	scoped(drop_object) git_object *object = NULL;
	int64_t time;
	WITHOUT_HANGING;

	if (git_revparse_single(&object, repo->git, commit) < 0 ||
	    git_object_type(object) != GIT_OBJECT_COMMIT ||
	    __builtin_mul_overflow(git_commit_time((git_commit *)object), SECOND, &time))
		return 0;
	return time;
}

/* Adds a commit and its ancestors to seen, nearest first, until it meets one that is in wanted. */
static const char *search_history(struct repo *repo, const char *commit, struct map *seen,
				  const struct map *wanted)
{
	struct strings queue = { 0 };

	vec_push(&repo->arena, &queue, commit);
	for (size_t i = 0; i < queue.len && i < REPO_MAX_COMMITS; i++) {
		const char *next = queue.at[i], *parent;

		if (map_get(wanted, str_of(next)))
			return next;
		if (map_get(seen, str_of(next)))
			continue;
		map_put(seen, str_of(next), repo);
		for (unsigned n = 1;
		     queue.len < REPO_MAX_COMMITS && (parent = repo_parent(repo, next, n)); n++)
			vec_push(&repo->arena, &queue, parent);
	}
	return NULL;
}

/* Before version 1.7, libgit2 gives up where a shallow history ends. */
static int shallow_merge_base(const char **out, struct repo *repo, const char *a, const char *b,
			      struct error *err)
{
	scoped(map_free) struct map from_a = { 0 };
	scoped(map_free) struct map from_b = { 0 };

	search_history(repo, a, &from_a, &from_b);
	*out = search_history(repo, b, &from_b, &from_a);
	return *out ? 0 : error_say(err, EIO, "the shallow history does not join %s and %s", a, b);
}

int repo_merge_base(const char **out, struct repo *repo, const char *a, const char *b,
		    struct error *err)
{
	git_oid one, two, base;
	WITHOUT_HANGING;

	if (git_repository_is_shallow(repo->git) == 1)
		return shallow_merge_base(out, repo, a, b, err);
	int status = git_oid_fromstrp(&one, a);

	if (status == 0)
		status = git_oid_fromstrp(&two, b);
	if (status == 0)
		status = git_merge_base(&base, repo->git, &one, &two);
	*out = status == 0 ? repo_id(repo, &base) : NULL;
	/* A missing commit gives the same status. */
	if (status == GIT_ENOTFOUND && git_error_last() &&
	    git_error_last()->klass == GIT_ERROR_MERGE)
		return 0;
	return status < 0 ? library_error(err, status, "find the merge base of %s and %s", a, b)
			  : 0;
}

static int need_commit(const char **out, struct repo *repo, const char *word, struct error *err)
{
	*out = repo_commit(repo, *word ? word : "HEAD");
	return *out ? 0 : error_say(err, ENOENT, "'%s' is no commit in this repository", word);
}

static int mark(git_revwalk *walk, struct repo *repo, const char *word, bool hide,
		struct error *err)
{
	const char *commit;
	git_oid id;
	int status;

	if (skip_prefix(word, "refs/") && strchr(word, '*')) {
		status = hide ? git_revwalk_hide_glob(walk, word)
			      : git_revwalk_push_glob(walk, word);
	} else {
		status = need_commit(&commit, repo, word, err);
		if (status < 0)
			return status;
		git_oid_fromstrp(&id, commit);
		status = hide ? git_revwalk_hide(walk, &id) : git_revwalk_push(walk, &id);
	}
	/* Not -ENOENT, which is for a word that names nothing. */
	return status < 0 ? library_error(err, GIT_ERROR, "read the history of %s", word) : 0;
}

static int mark_symmetric(git_revwalk *walk, struct repo *repo, const char *left, const char *right,
			  struct error *err)
{
	const char *base = NULL;
	int status = need_commit(&left, repo, left, err);

	if (status == 0)
		status = need_commit(&right, repo, right, err);
	if (status == 0)
		status = repo_merge_base(&base, repo, left, right, err);
	if (status == 0 && base)
		status = mark(walk, repo, base, true, err);
	if (status == 0)
		status = mark(walk, repo, left, false, err);
	return status < 0 ? status : mark(walk, repo, right, false, err);
}

static int mark_word(git_revwalk *walk, struct repo *repo, const char *word, struct error *err)
{
	const char *dots = strstr(word, "..");

	if (!dots)
		return mark(walk, repo, word + (*word == '^'), *word == '^', err);
	const char *left = arena_copy(&repo->arena, word, (size_t)(dots - word));

	if (dots[2] == '.')
		return mark_symmetric(walk, repo, left, dots + 3, err);
	int status = mark(walk, repo, left, true, err);

	return status < 0 ? status : mark(walk, repo, dots + 2, false, err);
}

static void drop_walk(git_revwalk **walk)
{
	git_revwalk_free(*walk);
}

static int walk_range(struct strings *out, struct repo *repo, const struct strings *words,
		      struct error *err)
{
	scoped(drop_walk) git_revwalk *walk = NULL;
	git_oid id;
	WITHOUT_HANGING;
	int status = git_revwalk_new(&walk, repo->git);

	if (status < 0)
		return library_error(err, status, "read the history");
	git_revwalk_sorting(walk, GIT_SORT_TOPOLOGICAL | GIT_SORT_REVERSE);
	vec_each (word, words) {
		status = mark_word(walk, repo, *word, err);
		if (status < 0)
			return status;
	}
	while ((status = git_revwalk_next(&id, walk)) == 0) {
		if (out->len == REPO_MAX_COMMITS)
			return error_say(err, E2BIG,
					 "the range has more than the limit of %d commits",
					 REPO_MAX_COMMITS);
		vec_push(&repo->arena, out, repo_id(repo, &id));
	}
	if (status == GIT_ITEROVER)
		return 0;
	return library_error(err, GIT_ERROR, "read the history");
}

int repo_commits(struct strings *out, struct repo *repo, const struct strings *words,
		 struct error *err)
{
	vec_each (word, words)
		if (**word == '^' || strstr(*word, ".."))
			return walk_range(out, repo, words, err);
	vec_each (word, words) {
		const char *commit;
		int status = need_commit(&commit, repo, *word, err);

		if (status < 0)
			return status;
		vec_push(&repo->arena, out, commit);
	}
	return 0;
}
