/*
 * From names to objects.
 *
 * The steps at the end of a revision, such as "~2", are taken here, so that they follow the same
 * parents as all else does. What comes before them is left to git wherever that may be asked, since
 * any difference from its answer would be a way round the review. Otherwise libgit2 answers.
 */
#include "base/path.h"
#include "git/private.h"

#include <ctype.h>
#include <strings.h>

const char *repo_upstream(struct repo *repo, const char *branch)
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
		name = repo_upstream(repo, name);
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

	/*
	 * An object that is named but missing is one that git may fetch, unless history ends there.
	 */
	if (status == GIT_ENOTFOUND && last && last->klass == GIT_ERROR_ODB)
		return git_repository_is_shallow(repo->git) == 1;
	return status == GIT_ENOTFOUND || status == GIT_EUNBORNBRANCH ||
	       status == GIT_EINVALIDSPEC || status == GIT_EPEEL;
}

static const char *look_up_by_library(struct repo *repo, const char *name)
{
	scoped(drop_object) git_object *named = NULL;
	struct error err;
	WITHOUT_HANGING;

	name = prepare(repo, name);
	if (!name)
		return NULL;
	int status = git_revparse_single(&named, repo->git, name);

	if (status == 0)
		return repo_id(repo, git_object_id(named));
	library_error(&err, status, "read the revision %.200s", name);
	if (!names_nothing(repo, status))
		repo_note(repo, &err);
	return NULL;
}

static const char *look_up_by_git(struct repo *repo, const char *name)
{
	const char *words[] = {
		"rev-parse", "--verify", "--quiet", "--end-of-options", name, NULL
	};
	scoped(buf_free) struct buf answer = { 0 };
	struct error err;
	int status = git_ask(&answer, &repo->runner, words, &err);
	const char *text = buf_str(&answer).data;
	const char *id = arena_copy(&repo->arena, text, strcspn(text, "\n"));

	if (status == 0)
		return object_is_id(repo, id) ? id : NULL;
	/* Git dies of a branch with no upstream, or of a log that is too short. */
	if (status == 1 || (status == 128 && strstr(name, "@{")))
		return NULL;
	if (status > 0)
		error_say(&err, EIO, "git rev-parse failed with status %d", status);
	error_wrap(&err, -EIO, "read the revision %.200s", name);
	repo_note(repo, &err);
	return NULL;
}

static const char *look_up(struct repo *repo, const char *name)
{
	const char *id = map_get(&repo->names, str_of(name));

	if (id)
		return id;
	if (object_is_id(repo, name))
		return arena_strdup(&repo->arena, name);
	id = repo->git_has_refs ? look_up_by_git(repo, name) : look_up_by_library(repo, name);
	if (id)
		map_put(&repo->names, str_copy(&repo->arena, str_of(name)), (void *)id);
	return id;
}

/* Where the run of "^N" and "~N" starts that a revision ends in, or else its end. */
static const char *steps_in(const char *revision)
{
	const char *steps = revision + strlen(revision);

	/* What follows a colon is a path or a pattern. */
	if (strchr(revision, ':'))
		return steps;
	for (const char *at = steps; at > revision && strchr("0123456789^~", at[-1]); at--)
		if (!isdigit((unsigned char)at[-1]))
			steps = at - 1;
	return steps;
}

static const char *take_steps(struct repo *repo, const char *commit, const char *steps)
{
	while (commit && *steps) {
		char kind = *steps++, *end;
		unsigned long count = strtoul(steps, &end, 10);

		if (end == steps)
			count = 1;
		steps = end;
		if (kind == '^' && count)
			commit = repo_parent(repo, commit, (unsigned)count);
		for (; kind == '~' && commit && count; count--)
			commit = repo_parent(repo, commit, 1);
	}
	return commit;
}

/* Sets *type to that of the object, which is no tag. */
static const char *resolve(git_object_t *type, struct repo *repo, const char *revision)
{
	const char *steps = steps_in(revision);
	const char *name = arena_copy(&repo->arena, revision, (size_t)(steps - revision));
	struct error err;

	/* That is a file in the index, or a pathspec. */
	if (!*name || (name[0] == ':' && name[1] != '/'))
		return NULL;
	const char *id = look_up(repo, name);
	int status = id ? object_peel(&id, type, repo, &err) : 0;

	/* Only a ref promises that its object is there. */
	if (status == -ENOENT && object_is_id(repo, name) && !repo_is_partial(repo))
		return NULL;
	if (status < 0) {
		error_wrap(&err, status, "read the revision %.200s", revision);
		repo_note(repo, &err);
		return NULL;
	}
	if (!id || (*steps && *type != GIT_OBJECT_COMMIT))
		return NULL;
	return take_steps(repo, id, steps);
}

const char *repo_commit(struct repo *repo, const char *revision)
{
	git_object_t type = GIT_OBJECT_INVALID;
	const char *id = resolve(&type, repo, revision);

	return type == GIT_OBJECT_COMMIT ? id : NULL;
}

const char *repo_resolve(struct repo *repo, const char *revision)
{
	git_object_t type = GIT_OBJECT_INVALID;
	const char *id = resolve(&type, repo, revision);

	return type == GIT_OBJECT_BLOB ? NULL : id;
}

static int list_by_git(struct map *out, struct repo *repo, const char *glob, struct error *err)
{
	struct arena *arena = &repo->arena;
	const char *folder = path_dir(arena, arena_copy(arena, glob, strcspn(glob, "*") + 1));
	const char *words[] = { "for-each-ref", "--format=%(objectname) %(refname)", "--", folder,
				NULL };
	scoped(buf_free) struct buf answer = { 0 };
	int status = git_ask(&answer, &repo->runner, words, err);
	char *lines = arena_strdup(arena, buf_str(&answer).data);

	if (status > 0)
		return error_say(err, EIO, "git for-each-ref failed with status %d", status);
	for (char *name; (name = strsep(&lines, "\n"));) {
		char *id = strsep(&name, " ");

		if (name && glob_name(glob, name))
			map_put(out, str_of(name), id);
	}
	return status;
}

int repo_refs(struct map *out, struct repo *repo, const char *glob, struct error *err)
{
	git_reference_iterator *refs = NULL;
	const char *name;
	git_oid id;

	if (repo->git_has_refs)
		return list_by_git(out, repo, glob, err);
	WITHOUT_HANGING;
	int status = git_reference_iterator_glob_new(&refs, repo->git, glob);

	while (status == 0 && (status = git_reference_next_name(&name, refs)) == 0)
		if (git_reference_name_to_id(&id, repo->git, name) == 0)
			map_put(out, str_copy(&repo->arena, str_of(name)),
				(void *)repo_id(repo, &id));
	git_reference_iterator_free(refs);
	return status == GIT_ITEROVER ? 0 : library_error(err, GIT_ERROR, "list %s", glob);
}

static int need_commit(const char **out, struct repo *repo, const char *word, struct error *err)
{
	*out = repo_commit(repo, *word ? word : "HEAD");
	if (*out)
		return 0;
	int status = repo_check(repo, err);

	return status ? status
		      : error_say(err, ENOENT, "'%s' is no commit in this repository", word);
}

static int add_word(struct strings *out, struct repo *repo, const char *word, struct error *err)
{
	scoped(map_free) struct map refs = { 0 };
	const char *commit;

	if (!skip_prefix(word, "refs/") || !strchr(word, '*')) {
		int status = need_commit(&commit, repo, word, err);

		if (status == 0)
			vec_push(&repo->arena, out, commit);
		return status;
	}
	int status = repo_refs(&refs, repo, word, err);

	map_each (slot, &refs)
		if ((commit = repo_commit(repo, slot->value)))
			vec_push(&repo->arena, out, commit);
	return status;
}

static int add_range(struct strings *tips, struct strings *hidden, struct repo *repo,
		     const char *word, struct error *err)
{
	const char *dots = strstr(word, ".."), *base = NULL;

	if (!dots)
		return add_word(*word == '^' ? hidden : tips, repo, word + (*word == '^'), err);
	const char *left = arena_copy(&repo->arena, word, (size_t)(dots - word)), *right = NULL;
	bool symmetric = dots[2] == '.';
	int status = need_commit(&left, repo, left, err);

	if (status == 0)
		status = need_commit(&right, repo, dots + 2 + symmetric, err);
	if (status == 0 && symmetric)
		status = repo_merge_base(&base, repo, left, right, err);
	if (status < 0)
		return status;
	vec_push(&repo->arena, symmetric ? tips : hidden, left);
	vec_push(&repo->arena, tips, right);
	if (base)
		vec_push(&repo->arena, hidden, base);
	return 0;
}

static int walk_range(struct strings *out, struct repo *repo, const struct strings *words,
		      struct error *err)
{
	struct strings tips = { 0 }, hidden = { 0 };

	vec_each (word, words) {
		int status = add_range(&tips, &hidden, repo, *word, err);

		if (status < 0)
			return status;
	}
	return history_range(out, repo, &tips, &hidden, err);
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
