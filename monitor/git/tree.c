#include "git/tree.h"

#include "base/path.h"
#include "formats/format.h"
#include "git/private.h"

#include <assert.h>
#include <limits.h>
#include <strings.h>

static bool is_safe_name(const char *name)
{
	if (!*name || strchr(name, '/'))
		return false;
	return *name != '.' ||
	       (!streq(name, ".") && !streq(name, "..") && strcasecmp(name, ".git") != 0);
}

static bool is_well_formed(const git_tree *tree)
{
	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);

		if (is_safe_name(git_tree_entry_name(entry)) &&
		    git_tree_entry_byname(tree, git_tree_entry_name(entry)) != entry)
			return false;
	}
	return true;
}

static int load_oid(git_tree **out, struct repo *repo, const git_oid *id, struct error *err)
{
	scoped(drop_object) git_object *named = NULL;
	struct str key = { (const char *)id->id, sizeof(id->id) };
	git_object *tree = NULL;

	*out = map_get(&repo->trees, key);
	if (*out)
		return 0;
	WITHOUT_HANGING;
	int status = git_object_lookup(&named, repo->git, id, GIT_OBJECT_ANY);

	if (status == 0)
		status = git_object_peel(&tree, named, GIT_OBJECT_TREE);
	if (status < 0)
		return library_error(err, GIT_ERROR, "read the tree %s", repo_id(repo, id));
	if (!is_well_formed((git_tree *)tree)) {
		git_object_free(tree);
		return error_say(err, EINVAL, "the tree %s has a name twice or out of order",
				 repo_id(repo, id));
	}
	*out = (git_tree *)tree;
	map_put(&repo->trees, str_copy(&repo->arena, key), tree);
	return 0;
}

/* Sets *out, which the repository keeps, to NULL for an empty tree. */
static int load_tree(git_tree **out, struct repo *repo, const char *id, struct error *err)
{
	git_oid oid;

	*out = NULL;
	if (id && git_oid_fromstrp(&oid, id) < 0)
		return error_say(err, EIO, "'%s' is not the id of a tree", id);
	return id ? load_oid(out, repo, &oid, err) : 0;
}

static enum file_kind kind_of(const git_tree_entry *entry)
{
	if (!entry || !is_safe_name(git_tree_entry_name(entry)))
		return FILE_ABSENT;
	if (git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK)
		return FILE_LINK;
	return git_tree_entry_type(entry) == GIT_OBJECT_BLOB ? FILE_REGULAR : FILE_FOLDER;
}

static struct version version_of(struct repo *repo, const git_tree_entry *entry)
{
	struct version version = { .kind = kind_of(entry) };

	if (version.kind == FILE_ABSENT)
		return version;
	git_filemode_t mode = git_tree_entry_filemode(entry);

	version.mode = mode == GIT_FILEMODE_BLOB ? 0644 : 0755;
	if (mode == GIT_FILEMODE_LINK)
		version.mode = 0777;
	if (mode != GIT_FILEMODE_COMMIT)
		version.id = repo_id(repo, git_tree_entry_id(entry));
	return version;
}

bool version_eq(const struct version *a, const struct version *b)
{
	return a->kind == b->kind && a->mode == b->mode &&
	       (a->id && b->id ? streq(a->id, b->id) : a->id == b->id);
}

struct file_info version_info(const struct version *version)
{
	struct file_info info = { .kind = version->kind, .mode = version->mode };

	if (version_is_file(version) && version->id)
		info.inode = strtoull(version->id + strlen(version->id) - 16, NULL, 16);
	return info;
}

/* Git fetches what such a repository lacks when it needs it. */
static bool is_partial_clone(const struct repo *repo)
{
	vec_each (setting, &repo->config)
		if (glob_name("remote.*.promisor", setting->key))
			return true;
	return repo_config(repo, "extensions.partialclone");
}

int version_read(struct buf *out, struct repo *repo, const struct version *version,
		 struct error *err)
{
	git_odb_object *blob = NULL;
	git_object_t type;
	size_t size = 0;
	git_oid id;

	if (!version_is_file(version))
		return 0;
	WITHOUT_HANGING;
	int status = git_oid_fromstrp(&id, version->id);

	if (status == 0)
		status = git_odb_read_header(&size, &type, repo->objects, &id);
	if (status == 0 && size > FORMAT_MAX_BYTES)
		return error_say(err, EFBIG, "the object %s is over the limit of 32 MiB",
				 version->id);
	if (status == 0)
		status = git_odb_read(&blob, repo->objects, &id);
	if (status == GIT_ENOTFOUND && is_partial_clone(repo))
		return error_say(err, ENOTSUP, "the object %s is missing from this partial clone",
				 version->id);
	if (status == GIT_ENOTFOUND)
		return error_say(err, EIO, "the object %s is missing", version->id);
	if (status < 0)
		return library_error(err, status, "read the object %s", version->id);
	buf_add(out, git_odb_object_data(blob), git_odb_object_size(blob));
	git_odb_object_free(blob);
	return 0;
}

static const char *folder_id(const struct version *version)
{
	return version->kind == FILE_FOLDER ? version->id : NULL;
}

int tree_find(struct version *out, struct repo *repo, const char *tree, const char *path,
	      struct error *err)
{
	scoped(drop_mem) char *steps = xstrdup(path);
	const git_tree_entry *entry = NULL;
	git_tree *folder = NULL;

	*out = (struct version){ FILE_FOLDER, 0755, tree };
	if (!*path)
		return 0;
	int status = load_tree(&folder, repo, tree, err);

	for (char *rest = steps; status == 0 && rest;) {
		const char *name = strsep(&rest, "/");

		entry = folder ? git_tree_entry_byname(folder, name) : NULL;
		folder = NULL;
		if (rest && kind_of(entry) && git_tree_entry_type(entry) == GIT_OBJECT_TREE)
			status = load_oid(&folder, repo, git_tree_entry_id(entry), err);
	}
	*out = version_of(repo, entry);
	return status;
}

struct comparison {
	struct differences *out;
	struct tree_changes *all; /* Or NULL. */
	struct repo *repo;
	size_t names, depth;
	struct arena *arena;
	struct error *err;
};

static int compare_folders(struct comparison *comparison, const char *path, const char *before,
			   const char *after);

static const char *submodule_id(struct repo *repo, const git_tree_entry *entry)
{
	if (kind_of(entry) != FILE_FOLDER || git_tree_entry_filemode(entry) != GIT_FILEMODE_COMMIT)
		return NULL;
	return repo_id(repo, git_tree_entry_id(entry));
}

static void note_folders(struct comparison *comparison, const char *path,
			 const git_tree_entry *older, const git_tree_entry *newer)
{
	struct submodule_move move = { path, submodule_id(comparison->repo, older),
				       submodule_id(comparison->repo, newer) };

	if ((kind_of(older) == FILE_FOLDER) != (kind_of(newer) == FILE_FOLDER))
		vec_push(comparison->arena, &comparison->all->folders, path);
	if (move.before || move.after)
		vec_push(comparison->arena, &comparison->all->submodules, move);
}

static int compare_entries(struct comparison *comparison, const char *dir,
			   const git_tree_entry *older, const git_tree_entry *newer)
{
	if (++comparison->names > TREE_MAX_NAMES)
		return error_say(comparison->err, E2BIG,
				 "a tree has more than the limit of %d names", TREE_MAX_NAMES);
	if (older && newer && git_oid_equal(git_tree_entry_id(older), git_tree_entry_id(newer)) &&
	    git_tree_entry_filemode(older) == git_tree_entry_filemode(newer))
		return 0;
	struct version before = version_of(comparison->repo, older),
		       none = { FILE_ABSENT, 0, NULL };
	struct version after = version_of(comparison->repo, newer);
	const char *path =
		path_join(comparison->arena, dir, git_tree_entry_name(older ? older : newer));

	if (strlen(path) >= PATH_MAX)
		return error_say(comparison->err, ENAMETOOLONG,
				 "a tree has a path that is too long");
	assert(comparison->out);
	if (version_is_file(&before) || version_is_file(&after))
		vec_push(comparison->arena, comparison->out,
			 (struct difference){ path, version_is_file(&before) ? before : none,
					      version_is_file(&after) ? after : none });
	if (comparison->all)
		note_folders(comparison, path, older, newer);
	return compare_folders(comparison, path, folder_id(&before), folder_id(&after));
}

static int compare_folders(struct comparison *comparison, const char *path, const char *before,
			   const char *after)
{
	git_tree *older = NULL, *newer = NULL;
	int status = load_tree(&older, comparison->repo, before, comparison->err);

	if (status == 0)
		status = load_tree(&newer, comparison->repo, after, comparison->err);
	if (status < 0)
		return status;
	if (++comparison->depth > TREE_MAX_DEPTH)
		return error_say(comparison->err, E2BIG, "a tree is deeper than the limit of %d",
				 TREE_MAX_DEPTH);
	for (size_t i = 0; older && status == 0 && i < git_tree_entrycount(older); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(older, i);

		if (!newer || !git_tree_entry_byname(newer, git_tree_entry_name(entry)))
			status = compare_entries(comparison, path, entry, NULL);
	}
	for (size_t i = 0; newer && status == 0 && i < git_tree_entrycount(newer); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(newer, i);

		status = compare_entries(
			comparison, path,
			older ? git_tree_entry_byname(older, git_tree_entry_name(entry)) : NULL,
			entry);
	}
	comparison->depth--;
	return status;
}

int tree_compare(struct differences *out, struct repo *repo, const char *before, const char *after,
		 struct arena *arena, struct error *err)
{
	struct comparison comparison = { .out = out, .repo = repo, .arena = arena, .err = err };
	WITHOUT_HANGING;

	return compare_folders(&comparison, "", before, after);
}

int tree_compare_all(struct tree_changes *out, struct repo *repo, const char *before,
		     const char *after, struct arena *arena, struct error *err)
{
	struct comparison comparison = {
		.out = &out->files, .all = out, .repo = repo, .arena = arena, .err = err
	};
	WITHOUT_HANGING;

	return compare_folders(&comparison, "", before, after);
}

static int source_read(struct source *source, const char *path, struct file_info *info,
		       struct buf *bytes)
{
	struct tree_source *self = (struct tree_source *)source;
	struct version version = { FILE_ABSENT, 0, NULL };
	struct error err;
	int status = tree_find(&version, self->repo, self->tree, path, &err);

	*info = version_info(&version);
	if (status == 0 && bytes)
		status = version_read(bytes, self->repo, &version, &err);
	if (status < 0 && status != -EFBIG)
		self->failure = err;
	return status;
}

static int source_stat(struct source *source, const char *path, struct file_info *info)
{
	return source_read(source, path, info, NULL);
}

static int source_list(struct source *source, const char *path, source_visit *visit, void *context)
{
	struct tree_source *self = (struct tree_source *)source;
	struct version version;
	git_tree *folder = NULL;

	if (strlen(path) >= PATH_MAX)
		return error_say(&self->failure, ENAMETOOLONG,
				 "a tree has a path that is too long");
	int status = tree_find(&version, self->repo, self->tree, path, &self->failure);

	if (status == 0)
		status = load_tree(&folder, self->repo, folder_id(&version), &self->failure);
	if (status < 0)
		return status;
	if (version.kind != FILE_FOLDER)
		return version.kind == FILE_ABSENT ? -ENOENT : -ENOTDIR;
	for (size_t i = 0; folder && i < git_tree_entrycount(folder); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(folder, i);

		if (++self->listed > TREE_MAX_NAMES)
			return error_say(&self->failure, E2BIG,
					 "a tree has more than the limit of %d names",
					 TREE_MAX_NAMES);
		if (kind_of(entry) != FILE_ABSENT)
			visit(context, git_tree_entry_name(entry), kind_of(entry));
	}
	return 0;
}

static enum whereabouts source_locate(struct source *source, const char *absolute,
				      const char **inside, struct arena *arena)
{
	*inside = path_within(path_clean(arena, absolute), source->root);
	return *inside ? PLACE_INSIDE : PLACE_OUTSIDE;
}

void tree_source_init(struct tree_source *source, struct repo *repo, const char *tree,
		      const char *root)
{
	*source = (struct tree_source){
		.source = { root, source_stat, source_read, source_list, source_locate },
		.repo = repo,
		.tree = tree,
	};
}
