#include "git/tree.h"

#include "base/path.h"
#include "git/private.h"

#include <assert.h>
#include <limits.h>
#include <strings.h>
#include <sys/stat.h>

enum {
	MAX_KEPT_BYTES = 4 << 20
};

static bool is_safe_name(const char *name)
{
	if (!*name || strchr(name, '/'))
		return false;
	return *name != '.' ||
	       (!streq(name, ".") && !streq(name, "..") && strcasecmp(name, ".git") != 0);
}

struct tree_entry {
	const char *name;
	const void *id; /* Its bytes. */
	unsigned mode;	/* As git reads it: one of GIT_FILEMODE_*. */
	/* A scan asks for the same paths again and again, so these are kept once they are known. */
	const char *hex;
	const struct tree *folder;
};

/* In the order of strcmp, and without the names that git would not check out. */
struct tree {
	VEC(struct tree_entry);
};

static unsigned canonical_mode(unsigned long mode)
{
	if (S_ISREG(mode))
		return mode & 0100 ? GIT_FILEMODE_BLOB_EXECUTABLE : GIT_FILEMODE_BLOB;
	if (S_ISLNK(mode))
		return GIT_FILEMODE_LINK;
	return S_ISDIR(mode) ? GIT_FILEMODE_TREE : GIT_FILEMODE_COMMIT;
}

/* In a tree, a folder sorts as if its name ended in a slash. */
static bool precedes(const struct tree_entry *a, const struct tree_entry *b)
{
	size_t at = 0;

	while (a->name[at] && a->name[at] == b->name[at])
		at++;
	unsigned char left = (unsigned char)a->name[at], right = (unsigned char)b->name[at];

	if (!left && a->mode == GIT_FILEMODE_TREE)
		left = '/';
	if (!right && b->mode == GIT_FILEMODE_TREE)
		right = '/';
	return left < right;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct tree_entry *)a)->name, ((const struct tree_entry *)b)->name);
}

/* Each entry is its mode in octal, a blank, its name, a NUL and its id. */
static int parse_tree(struct tree *tree, struct repo *repo, const char *id, struct str bytes,
		      struct error *err)
{
	scoped(arena_free) struct arena scratch = { 0 };
	bool ordered = true;

	for (const char *at = bytes.data, *end = at + bytes.len; at < end;) {
		size_t digits = strspn(at, "01234567"), len = strlen(at) + 1;

		if (!digits || at[digits] != ' ' || len + repo->id_size > (size_t)(end - at))
			return error_say(err, EIO, "the tree %s is malformed", id);
		struct tree_entry entry = { at + digits + 1, at + len,
					    .mode = canonical_mode(strtoul(at, NULL, 8)) };

		at += len + repo->id_size;
		if (!is_safe_name(entry.name))
			continue;
		if (tree->len && !precedes(&tree->at[tree->len - 1], &entry))
			ordered = false;
		vec_push(&scratch, tree, entry);
	}
	if (!tree->len)
		return 0;
	/* A list that has grown by doubling would keep twice the room. */
	size_t size = tree->len * sizeof(*tree->at);

	tree->at = memcpy(arena_alloc(&repo->tree_arena, size), tree->at, size);
	tree->cap = tree->len;
	qsort(tree->at, tree->len, sizeof(*tree->at), by_name);
	for (size_t i = 1; i < tree->len; i++)
		if (by_name(&tree->at[i - 1], &tree->at[i]) == 0)
			ordered = false;
	if (!ordered)
		return error_say(err, EINVAL, "the tree %s has a name twice or out of order", id);
	return 0;
}

/* Takes the id of a tree or a commit. Sets *out, which the repository keeps, to NULL for NULL. */
static int load_tree(const struct tree **out, struct repo *repo, const char *id, struct error *err)
{
	scoped(buf_free) struct buf bytes = { 0 };
	git_object_t type = GIT_OBJECT_COMMIT;
	struct commit *commit = NULL;

	*out = id ? map_get(&repo->trees, str_of(id)) : NULL;
	if (*out || !id)
		return 0;
	int status = object_read(&bytes, &type, repo, id, err);

	if (status == 0 && type == GIT_OBJECT_COMMIT)
		status = commit_load(&commit, repo, id, err);
	if (commit) {
		if (commit->disguised)
			repo->replaced = commit->id;
		buf_resize(&bytes, 0);
		status = object_read(&bytes, &type, repo, commit->tree, err);
	}
	if (status == 0 && type != GIT_OBJECT_TREE)
		status = error_say(err, EIO, "it is no tree");
	/* Callers take -ENOENT and -EFBIG to be about a file. */
	if (status < 0)
		return error_wrap(err, -EIO, "read the tree %s", id);
	struct tree *tree = arena_new(&repo->tree_arena, struct tree);

	status = parse_tree(tree, repo, id, str_copy(&repo->tree_arena, buf_str(&bytes)), err);
	if (status < 0)
		return status;
	map_put(&repo->trees, str_copy(&repo->tree_arena, str_of(id)), tree);
	*out = tree;
	return 0;
}

void trees_trim(struct repo *repo)
{
	if (repo->tree_arena.size <= MAX_KEPT_BYTES)
		return;
	map_free(&repo->trees);
	arena_free(&repo->tree_arena);
}

static struct tree_entry *entry_named(const struct tree *tree, const char *name)
{
	if (!tree || !tree->len)
		return NULL;
	return bsearch(&(struct tree_entry){ .name = name }, tree->at, tree->len, sizeof(*tree->at),
		       by_name);
}

static enum file_kind kind_of(const struct tree_entry *entry)
{
	if (!entry)
		return FILE_ABSENT;
	if (entry->mode == GIT_FILEMODE_LINK)
		return FILE_LINK;
	return S_ISREG(entry->mode) ? FILE_REGULAR : FILE_FOLDER;
}

static const char *entry_id(struct repo *repo, const struct tree_entry *entry)
{
	if (!entry->hex)
		((struct tree_entry *)entry)->hex = object_id(repo, entry->id);
	return entry->hex;
}

static struct version version_of(struct repo *repo, const struct tree_entry *entry)
{
	struct version version = { .kind = kind_of(entry) };

	if (!entry)
		return version;
	version.mode = entry->mode == GIT_FILEMODE_BLOB ? 0644 : 0755;
	if (entry->mode == GIT_FILEMODE_LINK)
		version.mode = 0777;
	if (entry->mode != GIT_FILEMODE_COMMIT)
		version.id = entry_id(repo, entry);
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

int version_read(struct buf *out, struct repo *repo, const struct version *version,
		 struct error *err)
{
	git_object_t type;
	int status = version_is_file(version) ? object_read(out, &type, repo, version->id, err) : 0;

	/* To a scan, -ENOENT would say that there is no such file. */
	return status == -ENOENT ? -EIO : status;
}

static const char *folder_id(const struct version *version)
{
	return version->kind == FILE_FOLDER ? version->id : NULL;
}

int tree_find(struct version *out, struct repo *repo, const char *tree, const char *path,
	      struct error *err)
{
	scoped(drop_mem) char *steps = xstrdup(path);
	struct tree_entry *entry = NULL;
	const struct tree *folder = NULL;

	*out = (struct version){ FILE_FOLDER, 0755, tree };
	if (!*path)
		return 0;
	int status = load_tree(&folder, repo, tree, err);

	for (char *rest = steps; status == 0 && rest;) {
		const char *name = strsep(&rest, "/");

		entry = entry_named(folder, name);
		folder = NULL;
		if (!rest || !entry || entry->mode != GIT_FILEMODE_TREE)
			continue;
		if (!entry->folder)
			status = load_tree(&entry->folder, repo, entry_id(repo, entry), err);
		folder = entry->folder;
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

static const char *submodule_id(struct repo *repo, const struct tree_entry *entry)
{
	return entry && entry->mode == GIT_FILEMODE_COMMIT ? object_id(repo, entry->id) : NULL;
}

static void note_folders(struct comparison *comparison, const char *path,
			 const struct tree_entry *older, const struct tree_entry *newer)
{
	struct submodule_move move = { path, submodule_id(comparison->repo, older),
				       submodule_id(comparison->repo, newer) };

	if ((kind_of(older) == FILE_FOLDER) != (kind_of(newer) == FILE_FOLDER))
		vec_push(comparison->arena, &comparison->all->folders, path);
	if (move.before || move.after)
		vec_push(comparison->arena, &comparison->all->submodules, move);
}

static int compare_entries(struct comparison *comparison, const char *dir,
			   const struct tree_entry *older, const struct tree_entry *newer)
{
	if (++comparison->names > TREE_MAX_NAMES)
		return error_say(comparison->err, E2BIG,
				 "a tree has more than the limit of %d names", TREE_MAX_NAMES);
	if (older && newer && older->mode == newer->mode &&
	    memcmp(older->id, newer->id, comparison->repo->id_size) == 0)
		return 0;
	struct version before = version_of(comparison->repo, older),
		       none = { FILE_ABSENT, 0, NULL };
	struct version after = version_of(comparison->repo, newer);
	const char *path = path_join(comparison->arena, dir, (older ? older : newer)->name);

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
	const struct tree *older = NULL, *newer = NULL;
	int status = load_tree(&older, comparison->repo, before, comparison->err);

	if (status == 0)
		status = load_tree(&newer, comparison->repo, after, comparison->err);
	if (status < 0)
		return status;
	if (++comparison->depth > TREE_MAX_DEPTH)
		return error_say(comparison->err, E2BIG, "a tree is deeper than the limit of %d",
				 TREE_MAX_DEPTH);
	for (size_t i = 0; older && status == 0 && i < older->len; i++)
		if (!entry_named(newer, older->at[i].name))
			status = compare_entries(comparison, path, &older->at[i], NULL);
	for (size_t i = 0; newer && status == 0 && i < newer->len; i++)
		status = compare_entries(comparison, path, entry_named(older, newer->at[i].name),
					 &newer->at[i]);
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
	const struct tree *folder = NULL;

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
	for (size_t i = 0; folder && i < folder->len; i++) {
		if (++self->listed > TREE_MAX_NAMES)
			return error_say(&self->failure, E2BIG,
					 "a tree has more than the limit of %d names",
					 TREE_MAX_NAMES);
		visit(context, folder->at[i].name, kind_of(&folder->at[i]));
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
