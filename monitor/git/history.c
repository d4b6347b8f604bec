/*
 * Commits and their ancestry.
 *
 * A commit has two lists of parents. Its own follows from its id, so nobody can forge it. Git's
 * may differ, through a replace ref, a graft or the shallow file. Trust goes by the first, and only
 * a forecast of what git will do goes by the second.
 *
 * All questions about ancestry are answered by painting, as in git: two colours spread from
 * commits to their parents, the newest first. Dates only set the order of the work.
 */
#include "base/clock.h"
#include "git/private.h"

#include <assert.h>

enum paint {
	PAINT_OURS = 1,
	PAINT_THEIRS = 2,
	PAINT_BOTH = PAINT_OURS | PAINT_THEIRS,
	PAINT_BEHIND = 4, /* It is an ancestor of a commit that has both colours. */
	PAINT_LISTED = 8,
};

enum {
	MAX_REPLACEMENTS = 5, /* Of one object, each by the next. As in git. */
};

struct commits {
	VEC(struct commit *);
};

struct walk {
	struct repo *repo;
	bool as_git;
	bool until_reached;   /* It may end as soon as the first commit has both colours. */
	struct commits queue; /* The newest comes last. */
	struct commits painted;
	bool cut; /* It has come to where a shallow history ends. */
	struct arena arena;
	struct error *err;
};

static int parse_commit(struct commit *out, struct repo *repo, const char *id, struct error *err)
{
	scoped(buf_free) struct buf bytes = { 0 };
	git_object_t type;
	int status = object_read(&bytes, &type, repo, id, err);
	const char *text = buf_str(&bytes).data;

	if (status < 0)
		return status == -EFBIG ? -E2BIG : status;
	*out = (struct commit){ .id = arena_strdup(&repo->arena, id) };
	out->tree = type == GIT_OBJECT_COMMIT ? object_header(repo, &text, "tree ") : NULL;
	if (!out->tree)
		return error_say(err, EIO, "the object %s is no commit", id);
	for (const char *parent; (parent = object_header(repo, &text, "parent "));)
		vec_push(&repo->arena, &out->parents, parent);
	const char *committer = strstr(text, "\ncommitter ");
	const char *date = committer ? strchr(committer, '>') : NULL;

	out->seconds = date ? strtoll(date + 1, NULL, 10) : 0;
	return 0;
}

/* Works out what git takes the commit for. */
static int apply_overrides(struct commit *commit, struct repo *repo, struct error *err)
{
	const struct strings *graft = map_get(&repo->grafts, str_of(commit->id));
	struct commit shown = *commit;
	const char *other;
	int status = 0;

	for (int i = 0; status == 0 && (other = map_get(&repo->replacements, str_of(shown.id)));
	     i++)
		status = i < MAX_REPLACEMENTS ? parse_commit(&shown, repo, other, err) : -ELOOP;
	assert(status != 0 || (shown.tree && commit->tree));
	commit->disguised = status != 0 || !streq(shown.tree, commit->tree);
	commit->git_parents = graft ? *graft : shown.parents;
	if (map_get(&repo->shallow, str_of(commit->id)))
		commit->git_parents.len = 0;
	return graphs_check(repo, commit, err);
}

int commit_load(struct commit **out, struct repo *repo, const char *id, struct error *err)
{
	*out = map_get(&repo->commits, str_of(id));
	if (*out)
		return 0;
	struct commit *commit = arena_new(&repo->arena, struct commit);
	int status = parse_commit(commit, repo, id, err);

	if (status == 0)
		status = apply_overrides(commit, repo, err);
	if (status < 0)
		return status;
	map_put(&repo->commits, str_of(commit->id), commit);
	*out = commit;
	return 0;
}

/* Sets *out to NULL if there is no such parent, or a shallow history ends before it. */
static int load_parent(struct commit **out, struct repo *repo, const struct commit *commit,
		       size_t index, bool as_git, struct error *err)
{
	const struct strings *parents = as_git ? &commit->git_parents : &commit->parents;
	int status = 0;

	*out = NULL;
	if (index < parents->len)
		status = commit_load(out, repo, parents->at[index], err);
	if (status == -ENOENT && map_get(&repo->shallow, str_of(commit->id)))
		return 0;
	return status == -ENOENT ? -EIO : status;
}

const char *repo_parent(struct repo *repo, const char *commit, unsigned number)
{
	struct commit *child, *parent = NULL;
	struct error err;

	if (commit_load(&child, repo, commit, &err) < 0 ||
	    load_parent(&parent, repo, child, number - 1, repo->as_git, &err) < 0)
		repo_note(repo, &err);
	return parent ? parent->id : NULL;
}

bool repo_has(struct repo *repo, const char *commit)
{
	struct commit *loaded;
	struct error ignored;

	return commit_load(&loaded, repo, commit, &ignored) == 0;
}

int64_t repo_commit_time(struct repo *repo, const char *commit)
{
	struct commit *loaded;
	struct error ignored;
	int64_t time;

	if (commit_load(&loaded, repo, commit, &ignored) < 0 ||
	    __builtin_mul_overflow(loaded->seconds, SECOND, &time))
		return 0;
	return time;
}

bool repo_summary(struct commit_summary *out, struct repo *repo, const char *commit)
{
	scoped(buf_free) struct buf bytes = { 0 };
	struct commit *loaded;
	struct error ignored;
	git_object_t type;

	if (commit_load(&loaded, repo, commit, &ignored) < 0 ||
	    object_read(&bytes, &type, repo, commit, &ignored) < 0)
		return false;
	const char *author = strstr(buf_str(&bytes).data, "\nauthor ");
	const char *message = strstr(buf_str(&bytes).data, "\n\n");

	author = author ? author + strlen("\nauthor ") : "";
	message = message ? message + strspn(message, "\n") : "";
	size_t len = strcspn(author, ">\n");

	*out = (struct commit_summary){
		.id = loaded->id,
		.author = arena_copy(&repo->arena, author, len + (author[len] == '>')),
		.subject = arena_copy(&repo->arena, message, strcspn(message, "\n")),
		.first = !loaded->parents.len,
	};
	return true;
}

static void walk_free(struct walk *walk)
{
	vec_each (commit, &walk->painted)
		(*commit)->paint = 0;
	arena_free(&walk->arena);
}

static void paint(struct walk *walk, struct commit *commit, unsigned colours)
{
	if ((commit->paint & colours) == colours)
		return;
	if (!commit->paint)
		vec_push(&walk->arena, &walk->painted, commit);
	commit->paint |= colours;
	vec_push(&walk->arena, &walk->queue, commit);
	struct commit **at = &walk->queue.at[walk->queue.len - 1];

	for (; at > walk->queue.at && at[-1]->seconds >= commit->seconds; at--)
		*at = at[-1];
	*at = commit;
}

static int paint_id(struct walk *walk, const char *id, unsigned colours)
{
	struct commit *commit;
	int status = commit_load(&commit, walk->repo, id, walk->err);

	if (status == 0)
		paint(walk, commit, colours);
	return status == -ENOENT ? -EIO : status;
}

static int paint_parents(struct walk *walk, const struct commit *commit, unsigned colours)
{
	size_t count = walk->as_git ? commit->git_parents.len : commit->parents.len;

	if (walk->painted.len > REPO_MAX_WALK)
		return error_say(walk->err, E2BIG, "the history is over the limit of %d commits",
				 REPO_MAX_WALK);
	if (map_get(&walk->repo->shallow, str_of(commit->id)))
		walk->cut = true;
	for (size_t i = 0; i < count; i++) {
		struct commit *parent;
		int status = load_parent(&parent, walk->repo, commit, i, walk->as_git, walk->err);

		if (status < 0)
			return status;
		if (parent)
			paint(walk, parent, colours);
	}
	return 0;
}

static bool all_have(const struct commits *commits, unsigned colour)
{
	vec_each (commit, commits)
		if (!((*commit)->paint & colour))
			return false;
	return true;
}

/* Afterwards the latest common ancestors have both colours and are not behind. */
static int paint_to_common(struct walk *walk, const char *ours, const char *theirs)
{
	WITHOUT_HANGING;
	int status = paint_id(walk, ours, PAINT_OURS);

	if (status == 0)
		status = paint_id(walk, theirs, PAINT_THEIRS);
	while (status == 0 && !all_have(&walk->queue, PAINT_BEHIND)) {
		assert(walk->queue.at && walk->painted.at);
		if (walk->until_reached && walk->painted.at[0]->paint & PAINT_THEIRS)
			break;
		const struct commit *commit = walk->queue.at[--walk->queue.len];
		unsigned colours = commit->paint;

		status = paint_parents(walk, commit,
				       colours == PAINT_BOTH ? colours | PAINT_BEHIND : colours);
	}
	return status;
}

static int is_ancestor(struct repo *repo, const char *commit, const char *tip, bool as_git,
		       struct error *err)
{
	/* Branches that were merged since may start thousands of commits further back. */
	scoped(walk_free) struct walk walk = { repo, as_git, .until_reached = true, .err = err };
	int status = paint_to_common(&walk, commit, tip);

	if (status < 0)
		return status;
	assert(walk.painted.at);
	return (walk.painted.at[0]->paint & PAINT_THEIRS) != 0;
}

int repo_descends(struct repo *repo, const char *tip, const char *commit, bool by_first_parents,
		  struct error *err)
{
	int status = is_ancestor(repo, commit, tip, false, err);
	struct commit *next = map_get(&repo->commits, str_of(tip));
	WITHOUT_HANGING;

	if (status <= 0 || !by_first_parents)
		return status;
	for (int steps = 0; next && steps < REPO_MAX_WALK; steps++) {
		if (streq(next->id, commit))
			return 1;
		status = load_parent(&next, repo, next, 0, false, err);
		if (status < 0)
			return status;
	}
	return 0;
}

static int find_common(struct strings *out, struct repo *repo, const char *a, const char *b,
		       struct error *err)
{
	scoped(walk_free) struct walk walk = { repo, repo->as_git, .err = err };
	int status = paint_to_common(&walk, a, b);

	vec_each (commit, &walk.painted)
		if ((*commit)->paint == PAINT_BOTH)
			vec_push(&repo->arena, out, (*commit)->id);
	if (status == 0 && !out->len && walk.cut)
		return error_say(err, EIO, "the shallow history does not join %s and %s", a, b);
	return status;
}

int repo_merge_base(const char **out, struct repo *repo, const char *a, const char *b,
		    struct error *err)
{
	struct strings common = { 0 };
	int status = find_common(&common, repo, a, b, err), count = 0;

	*out = NULL;
	if (status < 0)
		return status;
	/* Where dates are out of order, one that was found may be an ancestor of another. */
	vec_each (candidate, &common) {
		int behind = 0;

		vec_each (other, &common)
			if (!behind && other != candidate)
				behind = is_ancestor(repo, *candidate, *other, repo->as_git, err);
		if (behind < 0)
			return behind;
		if (behind)
			continue;
		if (!count++ || repo_commit_time(repo, *candidate) > repo_commit_time(repo, *out))
			*out = *candidate;
	}
	return count;
}

/* Spreads the colours until nothing that is ours can still turn out to be theirs too. */
static int paint_range(struct walk *walk)
{
	int64_t oldest = INT64_MAX;
	int status = 0;

	while (status == 0 && walk->queue.len) {
		const struct commit *commit = walk->queue.at[walk->queue.len - 1];

		if (commit->seconds < oldest && all_have(&walk->queue, PAINT_THEIRS))
			break;
		if (commit->paint == PAINT_OURS && commit->seconds < oldest)
			oldest = commit->seconds;
		walk->queue.len--;
		status = paint_parents(walk, commit, commit->paint);
	}
	return status;
}

static struct commit *unlisted_parent(const struct walk *walk, const struct commit *commit)
{
	vec_each (id, walk->as_git ? &commit->git_parents : &commit->parents) {
		struct commit *parent = map_get(&walk->repo->commits, str_of(*id));

		if (parent && parent->paint == PAINT_OURS)
			return parent;
	}
	return NULL;
}

/* Appends a commit that is only ours, after those of its ancestors that are. */
static void list_in_order(struct strings *out, struct walk *walk, struct commit *commit)
{
	struct commits stack = { 0 };

	while (commit || stack.len) {
		if (commit) {
			commit->paint |= PAINT_LISTED;
			vec_push(&walk->arena, &stack, commit);
		}
		commit = unlisted_parent(walk, stack.at[stack.len - 1]);
		if (!commit)
			vec_push(&walk->repo->arena, out, stack.at[--stack.len]->id);
	}
}

int history_range(struct strings *out, struct repo *repo, const struct strings *tips,
		  const struct strings *hidden, struct error *err)
{
	scoped(walk_free) struct walk walk = { repo, repo->as_git, .err = err };
	int status = 0;
	WITHOUT_HANGING;

	for (size_t i = 0; status == 0 && i < tips->len; i++)
		status = paint_id(&walk, tips->at[i], PAINT_OURS);
	for (size_t i = 0; status == 0 && i < hidden->len; i++)
		status = paint_id(&walk, hidden->at[i], PAINT_THEIRS);
	if (status == 0)
		status = paint_range(&walk);
	if (status < 0)
		return error_wrap(err, status, "read the history");
	vec_each (commit, &walk.painted)
		if ((*commit)->paint == PAINT_OURS)
			list_in_order(out, &walk, *commit);
	if (out->len > REPO_MAX_COMMITS)
		return error_say(err, E2BIG, "the range has more than the limit of %d commits",
				 REPO_MAX_COMMITS);
	return 0;
}
