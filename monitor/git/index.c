#include "git/index.h"

#include "base/io.h"
#include "git/private.h"

static void drop_index(git_index **index)
{
	git_index_free(*index);
}

static int load(git_index **out, struct str bytes, const char *scratch, struct error *err)
{
	int status = io_save(scratch, bytes, 0600, err);

	if (status == 0 && (status = git_index_open(out, scratch)) < 0)
		return library_error(err, status, "read the index");
	return status;
}

static int load_commit(git_index **out, struct repo *repo, const char *commit, struct error *err)
{
	scoped(drop_object) git_object *object = NULL;
	scoped(drop_object) git_object *tree = NULL;
	int status = git_index_new(out);

	if (status == 0 && commit)
		status = git_revparse_single(&object, repo->git, commit);
	if (status == 0 && commit)
		status = git_object_peel(&tree, object, GIT_OBJECT_TREE);
	if (status == 0 && commit)
		status = git_index_read_tree(*out, (git_tree *)tree);
	return status < 0 ? library_error(err, status, "read the commit") : 0;
}

enum {
	STAGES = 4 /* One for a merged path, and three for a conflict. */
};

static bool agree(git_index *a, git_index *b, const char *path)
{
	for (int stage = 0; stage < STAGES; stage++) {
		const git_index_entry *first = git_index_get_bypath(a, path, stage);
		const git_index_entry *second = git_index_get_bypath(b, path, stage);

		if (first && second
			    ? first->mode != second->mode || !git_oid_equal(&first->id, &second->id)
			    : first != second)
			return false;
	}
	return true;
}

static int take(git_index *ours, git_index *theirs, const char *path)
{
	int status = 0;

	for (int stage = 0; status == 0 && stage < STAGES; stage++) {
		const git_index_entry *entry = git_index_get_bypath(theirs, path, stage);

		if (entry)
			status = git_index_add(ours, entry);
		else if (git_index_get_bypath(ours, path, stage))
			status = git_index_remove(ours, path, stage);
	}
	return status;
}

static int combine(git_index *ours, git_index *theirs, git_index *base, bool ours_wins)
{
	git_index *listed[] = { base, theirs };
	int status = 0;

	for (size_t side = 0; side < countof(listed); side++)
		for (size_t i = 0; status == 0 && i < git_index_entrycount(listed[side]); i++) {
			const char *path = git_index_get_byindex(listed[side], i)->path;

			if (!agree(theirs, base, path) && !agree(theirs, ours, path) &&
			    (!ours_wins || agree(ours, base, path)))
				status = take(ours, theirs, path);
		}
	return status < 0 ? status : git_index_write(ours);
}

int index_merge(struct buf *out, struct repo *repo, const struct index_merge *merge,
		struct error *err)
{
	scoped(drop_index) git_index *ours = NULL;
	scoped(drop_index) git_index *theirs = NULL;
	scoped(drop_index) git_index *base = NULL;
	WITHOUT_HANGING;
	int status = load(&theirs, merge->theirs, merge->scratch, err);

	if (status == 0)
		status = load(&ours, merge->ours, merge->scratch, err);
	if (status == 0)
		status = load_commit(&base, repo, merge->base, err);
	if (status == 0 && (status = combine(ours, theirs, base, merge->ours_wins)) < 0)
		return library_error(err, status, "merge the index");
	return status < 0 ? status : io_load(out, merge->scratch, SIZE_MAX, err);
}

static int stamp(git_index *index, int dir_fd, const char *path)
{
	const git_index_entry *old = git_index_get_bypath(index, path, 0);
	struct stat st;

	if (!old || fstatat(dir_fd, path, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return 0;
	git_index_entry entry = *old;

	/* The format keeps 32 bits of each. */
	entry.ctime = (git_index_time){ (int32_t)st.st_ctim.tv_sec, (uint32_t)st.st_ctim.tv_nsec };
	entry.mtime = (git_index_time){ (int32_t)st.st_mtim.tv_sec, (uint32_t)st.st_mtim.tv_nsec };
	entry.dev = (uint32_t)st.st_dev;
	entry.ino = (uint32_t)st.st_ino;
	entry.uid = st.st_uid;
	entry.gid = st.st_gid;
	entry.file_size = (uint32_t)st.st_size;
	return git_index_add(index, &entry);
}

int index_stamp(const char *file, int dir_fd, const struct strings *paths, struct error *err)
{
	scoped(drop_index) git_index *index = NULL;
	int status = library_start(err);

	if (status < 0)
		return status;
	status = git_index_open(&index, file);
	for (size_t i = 0; status == 0 && i < paths->len; i++)
		status = stamp(index, dir_fd, paths->at[i]);
	if (status == 0)
		status = git_index_write(index);
	return status < 0 ? library_error(err, status, "write %s", file) : 0;
}
