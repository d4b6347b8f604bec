#include "git/range.h"

#include "base/path.h"
#include "git/private.h"

#include <git2/sys/mempack.h>
#include <unistd.h>

enum {
	BEFORE_THE_DISK = 1000 /* A priority among the places where objects are kept. */
};

#define DEEPEN "Run: git fetch --unshallow (in CI, set the fetch depth to 0)"

static int add_remedy(struct error *err, int status, const char *remedy)
{
	const struct error cause = *err;

	return error_say(err, -status, "%.700s. %s", cause.text, remedy);
}

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

/* Returns the git folder, or NULL. A bare one counts if it is nearer than any work tree's top. */
static const char *locate(const char **top, const char *dir, struct arena *arena)
{
	struct git_location nearest = { 0 };
	const char *git_dir;
	struct error ignored;

	if (repo_discover(top, &git_dir, dir, arena, &ignored) < 0)
		*top = NULL;
	if (variable("GIT_DIR"))
		return path_join(arena, dir, variable("GIT_DIR"));
	git_discover(&nearest, dir, NULL, arena);
	return nearest.git_dir;
}

int range_open(struct range *range, const char *dir, const char *program, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *top = NULL, *git_dir = locate(&top, dir, &arena);

	if (!git_dir)
		return error_say(err, ENOENT, "%s is not in a git repository. Run this in one",
				 dir);
	int status = repo_open_with(&range->repo, git_dir,
				    &(struct git_access){ .program = program }, err);

	if (status < 0)
		return add_remedy(err, status,
				  program ? "Compare in a fresh copy made with git clone"
					  : "Install git, or compare in a fresh copy");
	range->top = top ? arena_strdup(&range->repo->arena, top) : NULL;
	return 0;
}

void range_close(struct range *range)
{
	repo_close(range->repo);
	*range = (struct range){ 0 };
}

static bool is_shallow(struct repo *repo)
{
	return access(path_join(&repo->arena, repo->common, "shallow"), F_OK) == 0;
}

static int resolve(const char **out, struct repo *repo, const char *revision, struct error *err)
{
	revision = *revision ? revision : "HEAD";
	*out = repo_resolve(repo, revision);
	if (*out)
		return 0;
	if (repo_check(repo, err) < 0)
		return add_remedy(err, -EIO, is_shallow(repo) ? DEEPEN : "Check it with git fsck");
	if (is_shallow(repo))
		return error_say(err, ENOENT,
				 "there is no revision '%.200s' in this shallow clone. " DEEPEN
				 ", and fetch that branch too",
				 revision);
	return error_say(err, ENOENT,
			 "there is no revision '%.200s' in this repository. Check its spelling, or "
			 "bring it in with git fetch",
			 revision);
}

static int go_back_to_fork(struct range *range, struct error *err)
{
	const char *fork = NULL;
	int status = repo_merge_base(&fork, range->repo, range->base, range->head, err);

	if (!fork && is_shallow(range->repo))
		return error_say(err, ENOENT,
				 "this shallow clone does not reach the merge base. " DEEPEN);
	if (status < 0)
		return add_remedy(err, status, "With three dots, both sides have to be commits");
	if (!fork)
		return error_say(err, ENOENT,
				 "the two revisions have no history in common. To compare them as "
				 "they are, write two dots");
	if (!streq(range->base, fork))
		range->target = range->base;
	range->base = fork;
	return 0;
}

int range_parse(struct range *range, const char *text, struct error *err)
{
	const char *dots = strstr(text, "..");

	/* An empty word is a script's unset variable, which must not pass as "no changes". */
	if (!*text)
		return error_say(err, EINVAL,
				 "'' is no range. Write BASE, BASE...HEAD or BASE..HEAD");
	if (!dots)
		return range_parse(range, arena_printf(&range->repo->arena, "%s...HEAD", text),
				   err);
	const char *left = arena_copy(&range->repo->arena, text, (size_t)(dots - text));
	bool forked = dots[2] == '.', empty = strlen(left) >= 40 && !left[strspn(left, "0")];
	int status = empty ? 0 : resolve(&range->base, range->repo, left, err);

	if (status == 0)
		status = resolve(&range->head, range->repo, dots + 2 + forked, err);
	return status == 0 && forked && !empty ? go_back_to_fork(range, err) : status;
}

static void drop_index(git_index **index)
{
	git_index_free(*index);
}

/* From here on, what libgit2 writes to the repository goes to memory. */
static int keep_writes_in_memory(struct repo *repo)
{
	git_odb_backend *memory = NULL;
	int status = git_mempack_new(&memory);

	return status < 0 ? status : git_odb_add_backend(repo->objects, memory, BEFORE_THE_DISK);
}

static int explain_index(int status, struct error *err)
{
	const char *remedy = "Commit, and give a range";

	/* libgit2 1.1 does not get as far as the extension: it trips on the nameless entries. */
	if (strstr(err->text, "'link'") || strstr(err->text, "invalid entry"))
		remedy = "Run: git update-index --no-split-index";
	else if (strstr(err->text, "'sdir'"))
		remedy = "Run: git sparse-checkout reapply --no-sparse-index";
	else if (strstr(err->text, "checksum"))
		remedy = "Run: git config index.skipHash false; git update-index "
			 "--force-write-index";
	return add_remedy(err, status, remedy);
}

int range_staged(struct range *range, struct error *err)
{
	struct repo *repo = range->repo;
	const char *path = variable("GIT_INDEX_FILE"), *bare = repo_config(repo, "core.bare");
	scoped(drop_index) git_index *index = NULL;
	git_oid id;
	WITHOUT_HANGING;

	if (!path && bare && streq(bare, "true") && streq(repo->git_dir, repo->common))
		return error_say(err, EINVAL, "a bare repository has nothing staged. Give a range");
	if (!repo->git)
		return error_say(
			err, ENOTSUP,
			"the index of a sha256 repository cannot be read. Commit, and give a "
			"range");
	int status = git_index_open(&index,
				    path ? path : path_join(&repo->arena, repo->git_dir, "index"));

	if (status < 0)
		return explain_index(library_error(err, status, "read the index"), err);
	if (git_index_has_conflicts(index))
		return error_say(err, EBUSY, "the index has conflicts. Resolve them first");
	if ((status = keep_writes_in_memory(repo)) < 0 ||
	    (status = git_index_write_tree_to(&id, index, repo->git)) < 0)
		return range_explain(range, library_error(err, status, "read what is staged"), err);
	range->base = repo_commit(repo, "HEAD");
	range->head = repo_id(repo, &id);
	range->staged = true;
	return repo_check(repo, err);
}

int range_explain(const struct range *range, int status, struct error *err)
{
	if (status != -EIO && status != -ENOENT)
		return status;
	if (repo_is_partial(range->repo))
		return add_remedy(
			err, status,
			"Clone without --filter, or run: git fetch --refetch --no-filter");
	return add_remedy(err, status, "Check the repository with git fsck, or clone it again");
}
