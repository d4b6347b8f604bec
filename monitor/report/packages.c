/*
 * packages.c: telling an installer's work from what was done to it afterwards.
 *
 * The ledger has each file's digest and ctime, and none of its bytes. A package is a folder with a
 * manifest, and has been installed anew if that differs. A file counts as edited if it is newer
 * than the installer's receipt, or if it differs while its package's manifest does not.
 */
#include "report/packages.h"

#include "base/map.h"
#include "base/path.h"

#include <ctype.h>
#include <sys/param.h>

enum {
	LARGEST_MANIFEST = 1 << 20
};

struct sorting {
	struct tree_summary tree;
	const struct package_rule *rule;
	bool brief; /* The packages that differ are not listed. */
	struct sealed_files files;
	struct map owners; /* From a folder, or a listed file, to its package. */
	struct map locked; /* By lock_key. */
	int64_t installed; /* The ctime of the latest receipt, or 0. */
};

static void drop_sorting(struct sorting *sorting)
{
	map_free(&sorting->owners);
	map_free(&sorting->locked);
}

static bool read_image(struct image *out, struct workspace *workspace, const char *path,
		       struct arena *arena)
{
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info;

	if (folder_read_at(workspace_folder(workspace)->fd, path, &info, &bytes) < 0)
		return false;
	*out = (struct image){ info.kind, info.mode, str_copy(arena, buf_str(&bytes)) };
	return info.kind == FILE_REGULAR || info.kind == FILE_LINK;
}

bool tree_read(struct image *out, const struct tree_summary *tree, const struct sealed_file *file,
	       struct arena *arena)
{
	return read_image(out, tree->workspace, path_join(arena, tree->path, file->path), arena) &&
	       seal_matches(file, out);
}

static int64_t ctime_of(const struct tree_summary *tree, const struct sealed_file *file)
{
	struct file_info info = { 0 };

	if (file->ctime)
		return file->ctime;
	folder_read_at(workspace_folder(tree->workspace)->fd,
		       path_join(tree->arena, tree->path, file->path), &info, NULL);
	return info.ctime;
}

static void read_manifest(struct package *package, const struct sorting *sorting,
			  const struct sealed_file *file)
{
	scoped(arena_free) struct arena scratch = { 0 };
	const struct package_rule *rule = sorting->rule;
	struct arena *arena = sorting->tree.arena;
	struct image image;
	struct node *root;
	struct error ignored;

	if (!tree_read(&image, &sorting->tree, file, &scratch) ||
	    image.bytes.len > LARGEST_MANIFEST ||
	    rule->format->read(&root, image.bytes, &scratch, &ignored) < 0) {
		package->unread = true;
		return;
	}
	const struct node *version =
		rule->version ? node_find(root, rule->version, &scratch) : NULL;

	if (version && node_is_scalar(version))
		package->version = str_copy(arena, version->text).data;
	vec_each (pointer, &rule->scripts) {
		const struct node *script = node_find(root, *pointer, &scratch);

		if (script && node_is_scalar(script))
			vec_push(arena, &package->scripts,
				 (struct install_script){ path_base(*pointer),
							  str_copy(arena, script->text).data });
	}
}

/* Each line starts with a path from the folder above the package's, which a comma may end. */
static void read_file_list(struct sorting *sorting, struct package *package, const char *folder)
{
	struct arena *arena = sorting->tree.arena;
	const char *list = path_join(arena, folder, sorting->rule->file_list);
	const char *above = path_dir(arena, folder);
	struct image image;

	if (!read_image(&image, sorting->tree.workspace, path_join(arena, sorting->tree.path, list),
			arena))
		return;
	for (const char *line = image.bytes.data; *line; line += strspn(line, "\n")) {
		const char *name = arena_copy(arena, line, strcspn(line, ",\r\n"));

		map_put(&sorting->owners, str_of(path_clean(arena, path_join(arena, above, name))),
			package);
		line += strcspn(line, "\n");
	}
}

static void add_package(struct sorting *sorting, const struct sealed_file *manifest)
{
	struct arena *arena = sorting->tree.arena;
	const char *folder = path_dir(arena, manifest->path);
	struct str groups[PATTERN_GROUPS];

	if (!pattern_matches(sorting->rule->folder, str_of(folder), groups) || !groups[1].data)
		return;
	struct package *package = arena_new(arena, struct package);

	package->name = str_copy(arena, groups[1]).data;
	package->version = groups[2].data ? str_copy(arena, groups[2]).data : NULL;
	package->state = manifest->state;
	map_put(&sorting->owners, str_of(folder), package);
	if (sorting->rule->file_list && package->state != SEALED_REMOVED)
		read_file_list(sorting, package, folder);
	if (package->state == SEALED_SAME || sorting->brief)
		return;
	if (sorting->rule->format && package->state != SEALED_REMOVED)
		read_manifest(package, sorting, manifest);
	vec_push(arena, &sorting->tree.packages, package);
}

static const struct package *owner_of(const struct sorting *sorting, const char *path)
{
	for (struct str at = str_of(path); at.len; at = path_parent(at)) {
		const struct package *package = map_get(&sorting->owners, at);

		if (package)
			return package;
	}
	return NULL;
}

static void sort_file(struct sorting *sorting, const struct sealed_file *file)
{
	struct tree_summary *tree = &sorting->tree;
	const struct package *owner = owner_of(sorting, file->path);
	bool left_alone = owner && owner->state == SEALED_SAME;

	if (file->state == SEALED_REMOVED) {
		if (!owner || left_alone)
			vec_push(tree->arena, &tree->others, *file);
		return;
	}
	bool late = sorting->installed && ctime_of(tree, file) > sorting->installed;

	if (late || left_alone)
		vec_push(tree->arena, &tree->edited, *file);
	else if (!owner || owner->state == SEALED_REMOVED)
		vec_push(tree->arena, &tree->others, *file);
}

static int by_name(const void *a, const void *b)
{
	const struct package *left = *(struct package *const *)a;
	const struct package *right = *(struct package *const *)b;
	int order = strcmp(left->name, right->name);

	return order ? order : (int)left->state - (int)right->state;
}

/* Where a folder's name has the version, an upgrade is one folder added and one removed. */
static void pair_upgrades(struct tree_summary *tree)
{
	size_t kept = 0;

	if (tree->packages.len)
		qsort(tree->packages.at, tree->packages.len, sizeof(struct package *), by_name);
	vec_each (it, &tree->packages) {
		struct package *package = *it, *last = kept ? tree->packages.at[kept - 1] : NULL;

		if (last && last->state == SEALED_ADDED && package->state == SEALED_REMOVED &&
		    streq(last->name, package->name)) {
			last->state = SEALED_CHANGED;
			last->old_version = package->version;
		} else {
			tree->packages.at[kept++] = package;
		}
	}
	tree->packages.len = kept;
}

/* Installers spell one name in several ways, as in Foo-Bar and foo_bar. */
static struct str lock_key(struct str name, struct str version, struct arena *arena)
{
	char *key = arena_printf(arena, "%.*s %.*s", (int)name.len, name.data, (int)version.len,
				 version.data);

	for (char *at = key; *at != ' '; at++)
		*at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
	return str_of(key);
}

static void read_lockfile(struct sorting *sorting, const struct lockfile_rule *rule,
			  const char *path)
{
	scoped(arena_free) struct arena scratch = { 0 };
	struct tree_summary *tree = &sorting->tree;
	struct str groups[PATTERN_GROUPS];
	struct image image;
	size_t offset = 0;

	if (!read_image(&image, tree->workspace, path, &scratch) || image.kind != FILE_REGULAR)
		return;
	strings_add(tree->arena, &tree->lockfiles, path);
	while (pattern_find_short(rule->lists, image.bytes, &offset, groups))
		if (groups[1].data && groups[2].data)
			map_put(&sorting->locked, lock_key(groups[1], groups[2], tree->arena),
				tree);
}

/* The nearest folder that has any counts, since a monorepo keeps one lockfile at its top. */
static void check_lockfiles(struct sorting *sorting)
{
	struct tree_summary *tree = &sorting->tree;

	for (const char *dir = tree->path; *dir && !tree->lockfiles.len;) {
		dir = path_dir(tree->arena, dir);
		vec_each (rule, &sorting->rule->lockfiles)
			vec_each (name, &rule->names)
				read_lockfile(sorting, rule, path_join(tree->arena, dir, *name));
	}
	vec_each (it, &tree->packages) {
		struct package *package = *it;

		if (package->version)
			package->locked = map_get(&sorting->locked,
						  lock_key(str_of(package->name),
							   str_of(package->version), tree->arena));
	}
}

static struct tree_summary summarise(bool brief, struct workspace *workspace,
				     const struct change *change, struct str before,
				     struct str after, struct arena *arena)
{
	const struct rule *rule =
		change->rule ? policy_rule(workspace_policy(workspace), change->rule) : NULL;
	scoped(drop_sorting) struct sorting sorting = {
		.tree = { .workspace = workspace, .path = change->path, .arena = arena },
		.rule = rule && rule->tree ? rule->tree->packages : NULL,
		.brief = brief,
		.files = seal_compare(before, after, arena),
	};

	for (size_t i = 0; sorting.rule && i < sorting.files.len; i++) {
		const struct sealed_file *file = &sorting.files.at[i];

		if (streq(path_base(file->path), sorting.rule->manifest))
			add_package(&sorting, file);
		if (file->state != SEALED_REMOVED &&
		    any_glob_path(&sorting.rule->receipts, file->path))
			sorting.installed = MAX(sorting.installed, ctime_of(&sorting.tree, file));
	}
	vec_each (file, &sorting.files)
		if (file->state != SEALED_SAME)
			sort_file(&sorting, file);
	pair_upgrades(&sorting.tree);
	if (sorting.tree.packages.len)
		check_lockfiles(&sorting);
	return sorting.tree;
}

struct tree_summary tree_summarise(struct workspace *workspace, const struct change *change,
				   struct str before, struct str after, struct arena *arena)
{
	return summarise(false, workspace, change, before, after, arena);
}

struct sealed_files tree_edited(struct workspace *workspace, const struct change *change,
				struct str before, struct str after, struct arena *arena)
{
	return summarise(true, workspace, change, before, after, arena).edited;
}
