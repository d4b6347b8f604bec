/*
 * The command chose where such a worktree lies, so that place is never made on the host. Nor has
 * anyone reviewed its files. They are kept as plain files: without the ".git" file, which could
 * lead git to any config.
 */
#include "sandbox/worktrees.h"

#include "base/path.h"
#include "git/refs.h"
#include "os/fs.h"
#include "sandbox/tally.h"
#include "workspace/folder.h"

enum {
	MAX_DEPTH = 32,
	MAX_HOME_DEPTH = 5, /* A lasting home may be large, and nothing in it is about to go. */
};

struct search {
	const struct run *run;
	struct buf *tally;
	const char *top; /* The folder that is searched. */
	int top_fd;
	bool lasting;
	struct arena arena;
};

struct subfolders {
	struct arena *arena;
	struct strings names;
	bool has_git_file;
};

static void add_name(void *context, const char *name, enum file_kind kind)
{
	struct subfolders *found = context;

	if (streq(name, ".git"))
		found->has_git_file = kind == FILE_REGULAR;
	else if (kind == FILE_FOLDER)
		vec_push(found->arena, &found->names, arena_strdup(found->arena, name));
}

/* Where a folder's ".git" file leads, if that is into the run's workspace or its repository. */
static const char *find_git_folder(struct search *search, const char *dir)
{
	struct arena *arena = &search->arena;
	scoped(buf_free) struct buf text = { 0 };
	struct file_info info;

	if (folder_read_at(search->top_fd, path_join(arena, dir, ".git"), &info, &text) < 0 ||
	    (search->lasting && info.ctime < search->run->started))
		return NULL;
	const char *named = skip_prefix(buf_str(&text).data, "gitdir: ");

	if (!named)
		return NULL;
	named = arena_copy(arena, named, strcspn(named, "\r\n"));
	named = path_clean(arena, path_join(arena, path_join(arena, "/", dir), named));
	if (path_within(named, search->run->root))
		return named;
	if (*search->run->git_dir && path_within(named, path_dir(arena, search->run->git_dir)))
		return named;
	return NULL;
}

/* Returns the folder's new path. */
static int move_out(const char **out, struct search *search, const char *dir, struct error *err)
{
	struct arena *arena = &search->arena;
	const char *state = path_dir(arena, path_dir(arena, search->run->dir));
	const char *keep = arena_printf(arena, "%s/worktrees/%s", state, search->run->id);
	scoped(drop_fd) int parent =
		fs_open_beneath(search->top_fd, path_dir(arena, dir), O_PATH | O_DIRECTORY);
	int status = io_mkdirs(keep, err);

	if (status < 0)
		return status;
	*out = path_join(arena, keep, path_base(dir));
	status = parent < 0 ? parent : fs_rename_new(parent, path_base(dir), AT_FDCWD, *out);
	for (unsigned number = 2; status == -EEXIST; number++) {
		*out = arena_printf(arena, "%s/%.240s-%u", keep, path_base(dir), number);
		status = fs_rename_new(parent, path_base(dir), AT_FDCWD, *out);
	}
	if (status < 0)
		return error_set(err, -status, "cannot keep the worktree /%s", dir);
	unlink(path_join(arena, *out, ".git"));
	return 0;
}

static int keep(struct search *search, const char *dir, const char *git_dir, struct error *err)
{
	struct arena *arena = &search->arena;
	const char *head = refs_line(&git_disk, git_dir, "HEAD", arena);
	const char *branch = head ? skip_prefix(head, "ref: refs/heads/") : NULL;
	const char *place = path_join(arena, search->top, dir), *commits = "";
	int status = search->lasting ? 0 : move_out(&place, search, dir, err);

	if (status < 0)
		return status;
	if (branch)
		commits = arena_printf(arena, " Its commits are on the branch %.200s.", branch);
	else if (head && refs_is_id(head))
		commits = arena_printf(arena, " Its last commit, on no branch, is %s.", head);
	tally_add(search->tally, TALLY_NOTE,
		  arena_printf(arena,
			       "The worktree %s/%s is outside the workspace.%s Its files, which "
			       "nobody has reviewed, are in %s",
			       search->lasting ? "~" : "", dir, commits, place));
	if (branch && !search->lasting)
		tally_add(search->tally, TALLY_NOTE,
			  "Before you check out such a branch: git worktree prune");
	tally_save(search->run, search->tally);
	return 0;
}

static int search_folder(struct search *search, const char *dir, unsigned depth, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct subfolders found = { .arena = &arena };
	int fd = fs_open_beneath(search->top_fd, dir, O_RDONLY | O_DIRECTORY);
	int status = fd < 0 ? fd : folder_list_at(fd, add_name, &found);

	drop_fd(&fd);
	if (status == -EACCES || status == -ENAMETOOLONG || source_says_absent(status))
		return 0;
	if (status < 0)
		return error_set(err, -status, "cannot read %s/%s", search->top, dir);
	const char *git_dir = found.has_git_file && *dir ? find_git_folder(search, dir) : NULL;

	if (git_dir)
		return keep(search, dir, git_dir, err);
	for (size_t i = 0; status == 0 && depth && i < found.names.len; i++)
		status = search_folder(search, path_join(&arena, dir, found.names.at[i]), depth - 1,
				       err);
	return status;
}

static int search_in(const struct run *run, struct buf *tally, const char *top, bool lasting,
		     struct error *err)
{
	scoped(drop_fd) int fd = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct search search = { run, tally, top, fd, lasting, { 0 } };

	if (fd < 0)
		return errno == ENOENT ? 0 : error_set(err, errno, "cannot read %s", top);
	int status = search_folder(&search, "", lasting ? MAX_HOME_DEPTH : MAX_DEPTH, err);

	arena_free(&search.arena);
	return status;
}

int worktrees_keep(const struct run *run, struct buf *tally, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(buf_free) struct buf home = { 0 };
	int status = search_in(run, tally, path_join(&arena, run->dir, RUN_OUTSIDE), false, err);

	if (status < 0)
		return status;
	status = io_load(&home, path_join(&arena, run->dir, RUN_HOME), SIZE_MAX, err);
	if (status < 0)
		return status == -ENOENT ? 0 : status;
	return search_in(run, tally, buf_str(&home).data, true, err);
}
