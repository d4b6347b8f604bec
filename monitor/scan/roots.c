/*
 * Where an update starts: the roots, which are the files that rules match, found by a walk or
 * as they are touched; and the held entries, which are not in the source but may lead into it.
 */
#include "scan/private.h"

#include "base/clock.h"
#include "base/path.h"

static size_t root_size(const struct role *role)
{
	return sizeof(struct root) + role->id.len;
}

void root_free(struct scan *scan, struct root *root)
{
	scan->roots_size -= root_size(&root->role);
	budget_count(-(ptrdiff_t)root_size(&root->role));
	free(root);
}

void roots_free(struct scan *scan)
{
	map_each (slot, &scan->roots)
		root_free(scan, slot->value);
	map_free(&scan->roots);
}

static void add_root(struct scan *scan, const char *path, const struct matches *matches)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct role role = role_make((struct role){ .path = path, .seen_as = path }, &arena);

	if (map_get(&scan->roots, role.id))
		return;
	scan_outdate(scan, path);
	/* A root's unit takes several times as much, so these could never all be read. */
	if (scan->roots_size > scan->budget.limit / 4) {
		scan->roots_lost = true;
		return;
	}
	struct root *root = xcalloc(1, root_size(&role));

	root->role = role_make_in(role, root->id);
	vec_each (match, matches)
		if (match->rule->tree)
			root->tree = true;
	scan->roots_size += root_size(&role);
	budget_count((ptrdiff_t)root_size(&role));
	map_put(&scan->roots, root->role.id, root);
}

/* A link may stand in for a folder that rules lead through, such as ".git/hooks". */
static void match_name(struct matches *out, const struct cursor *cursor, const char *name,
		       bool link, struct arena *arena)
{
	cursor_match(out, cursor, name, arena);
	if (link && !out->len)
		cursor_pending(out, cursor_enter(cursor, name, arena), arena);
}

struct level {
	struct scan *scan;
	const char *dir;
	const struct cursor *cursor;
	struct strings folders;
	struct strings unsure; /* Names that count only with certain text in the file. */
	struct arena arena;
};

static void visit(void *context, const char *name, enum file_kind kind)
{
	struct level *level = context;
	struct matches matches = { 0 };
	bool counts = false, may_count = false;

	match_name(&matches, level->cursor, name, kind == FILE_LINK, &level->arena);
	vec_each (match, &matches) {
		if (!scan_wants_rule(level->scan, match->rule))
			continue;
		if (kind == FILE_REGULAR && match->rule->contains.len)
			may_count = true;
		else if (kind != FILE_FOLDER || match->rule->tree)
			counts = true;
	}
	if (counts)
		add_root(level->scan, path_join(&level->arena, level->dir, name), &matches);
	else if (may_count)
		vec_push(&level->arena, &level->unsure, arena_strdup(&level->arena, name));
	if (kind == FILE_FOLDER)
		vec_push(&level->arena, &level->folders, arena_strdup(&level->arena, name));
}

/* Such a rule matches all of a project's source, of which nearly none is worth a unit. */
static void visit_unsure(struct level *level, const char *name)
{
	struct source *source = level->scan->files.source;
	const char *path = path_join(&level->arena, level->dir, name);
	scoped(buf_free) struct buf text = { 0 };
	struct matches matches = { 0 };
	struct file_info info;
	bool counts = source->read(source, path, &info, &text) < 0 || info.kind != FILE_REGULAR;

	cursor_match(&matches, level->cursor, name, &level->arena);
	vec_each (match, &matches)
		counts = counts || rule_accepts_text(match->rule, buf_str(&text));
	if (counts)
		add_root(level->scan, path, &matches);
}

struct walker {
	struct scan *scan;
	bool skips_trees;
	struct walk_slice *slice; /* Or NULL. */
};

static void walk(const struct walker *walker, const char *dir, const struct cursor *cursor)
{
	if (walker->skips_trees && cursor_in_tree(cursor))
		return;
	struct scan *scan = walker->scan;
	struct walk_slice *slice = walker->slice;
	struct level level = { .scan = scan, .dir = dir, .cursor = cursor };
	struct source *source = scan->files.source;
	int status = source->list(source, dir, visit, &level);

	/* A folder that cannot be listed becomes an entry. One that has just gone does not. */
	if (status < 0 && !source_says_absent(status))
		add_root(scan, dir, &(struct matches){ 0 });
	vec_each (name, &level.unsure)
		visit_unsure(&level, *name);
	vec_each (name, &level.folders) {
		scoped(arena_free) struct arena arena = { 0 };

		if (slice && (slice->left.len || clock_steady() > slice->deadline))
			vec_push(slice->arena, &slice->left, path_join(slice->arena, dir, *name));
		else
			walk(walker, path_join(&arena, dir, *name),
			     cursor_enter(cursor, *name, &arena));
	}
	arena_free(&level.arena);
}

void scan_walk_some(struct scan *scan, const char *dir, struct walk_slice *slice)
{
	scoped(arena_free) struct arena arena = { 0 };

	walk(&(struct walker){ scan, .slice = slice }, dir, cursor_at(scan->policy, dir, &arena));
}

void scan_walk(struct scan *scan, const char *dir)
{
	scan_walk_some(scan, dir, NULL);
}

void scan_walk_for(struct scan *scan, const struct strings *paths)
{
	scoped(arena_free) struct arena arena = { 0 };
	bool trees = false;

	for (size_t i = 0; !trees && i < paths->len; i++) {
		scoped(arena_free) struct arena scratch = { 0 };

		trees = cursor_in_tree(cursor_at(scan->policy, paths->at[i], &scratch));
	}
	walk(&(struct walker){ scan, .skips_trees = !trees }, "",
	     cursor_at(scan->policy, "", &arena));
}

struct unit *scan_tree_around(const struct scan *scan, const char *path)
{
	const char *slash;

	for (size_t len = strlen(path); scan->trees.len && (slash = memrchr(path, '/', len));) {
		len = (size_t)(slash - path);
		struct unit *tree = map_get(&scan->trees, (struct str){ path, len });

		if (tree)
			return tree;
	}
	return NULL;
}

struct unit *scan_next_tree(const struct scan *scan, const struct unit *tree)
{
	return tree->next_tree ? tree->next_tree : scan_tree_around(scan, tree->tree);
}

/* With a "!" among the caches, a folder that passes for one may bring files that do not. */
static bool has_exceptions(const struct tree_rule *tree)
{
	vec_each (glob, &tree->caches)
		if (**glob == '!')
			return true;
	return false;
}

/* Nothing is hashed here. Whoever next needs the tree's digest does that. */
void scan_touch_trees(struct scan *scan, const char *path)
{
	for (struct unit *tree = scan_tree_around(scan, path); tree;
	     tree = scan_next_tree(scan, tree)) {
		if (!has_exceptions(tree->rule->tree) &&
		    tree_is_cache(tree->rule->tree, path_within(path, tree->tree)))
			continue;
		tree->touched = clock_steady();
		vec_each (item, &tree->items)
			if ((*item)->entry.tree && scan->approvals)
				(*item)->entry.approval = APPROVAL_UNKNOWN;
	}
}

static void match_path(struct matches *out, const struct scan *scan, const char *path, bool link,
		       struct arena *arena)
{
	if (*path)
		match_name(out, cursor_at(scan->policy, path_dir(arena, path), arena),
			   path_base(path), link, arena);
}

/* Whether an update that went past its memory budget may have depended on path. */
static bool overrun_knows(const struct scan *scan, const char *path)
{
	return scan->roots_lost || map_get(&scan->overrun.paths, str_of(path));
}

static bool is_known(const struct scan *scan, const char *path)
{
	return files_know(&scan->files, path) || overrun_knows(scan, path);
}

enum concern scan_concern(const struct scan *scan, const char *path)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct matches matches = { 0 };

	match_path(&matches, scan, path, true, &arena);
	if (!matches.len && !is_known(scan, path))
		return CONCERN_NONE;
	return matches.len || files_urgent(&scan->files, path) ? CONCERN_URGENT : CONCERN_MILD;
}

static bool minds_regular_file(const struct scan *scan, const char *path, unsigned mode)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct matches matches = { 0 };

	match_path(&matches, scan, path, false, &arena);
	if (matches.len || overrun_knows(scan, path))
		return true;
	if (!scan->current)
		return files_know(&scan->files, path);
	return files_know_more(&scan->files, path, mode & 0111);
}

bool scan_minds(const struct scan *scan, const char *path, enum file_kind kind, unsigned mode)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct source *source = scan->files.source;
	bool regular = kind == FILE_REGULAR;
	struct file_info info;

	if (kind == FILE_LINK)
		return true;
	if (regular ? minds_regular_file(scan, path, mode)
		    : scan_concern(scan, path) != CONCERN_NONE)
		return true;
	/* A file that comes may bring its folders, and one that goes may take them along. */
	for (path = path_dir(&arena, path); *path; path = path_dir(&arena, path)) {
		if (regular && source->stat(source, path, &info) == 0 && info.kind == FILE_FOLDER)
			break;
		if (scan_concern(scan, path) != CONCERN_NONE)
			return true;
	}
	return false;
}

void scan_visit(struct scan *scan, const char *path)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct matches matches = { 0 };

	match_path(&matches, scan, path, true, &arena);
	if (matches.len)
		add_root(scan, path, &matches);
}

static bool may_be_link(struct source *source, const char *path)
{
	struct file_info info;

	return source->stat(source, path, &info) < 0 || info.kind == FILE_LINK;
}

bool scan_touch(struct scan *scan, const char *path)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct matches matches = { 0 };

	scan_touch_trees(scan, path);
	match_path(&matches, scan, path, true, &arena);
	/* Any name in .git would count as a link, and git writes there with every command. */
	if (matches.len && !may_be_link(scan->files.source, path)) {
		matches.len = 0;
		match_path(&matches, scan, path, false, &arena);
	}
	if (matches.len)
		add_root(scan, path, &matches);
	bool known = files_touch(&scan->files, path) || overrun_knows(scan, path);

	if (known)
		scan_outdate(scan, path);
	return known || matches.len;
}

struct held_key {
	struct digest id;
	struct held_file *held_file;
	bool wanted;
	char key[];
};

static struct held_file *held_file_for(struct scan *scan, const struct held_entry *held)
{
	struct held_file *first = map_get(&scan->held_files, str_of(held->path)), *held_file;

	for (held_file = first; held_file; held_file = held_file->next)
		if (digest_eq(&held_file->content, &held->content) &&
		    streq(held_file->role.seen_as, held->seen_as))
			return held_file;
	held_file = xcalloc(1, sizeof(*held_file));
	held_file->role =
		role_make((struct role){ .kind = *held->seen_as ? ROLE_RULES : ROLE_INCLUDED,
					 .path = held->path,
					 .seen_as = held->seen_as },
			  &held_file->arena);
	held_file->image = held->image;
	held_file->image.bytes = str_copy(&held_file->arena, held->image.bytes);
	held_file->content = held->content;
	held_file->next = first;
	map_put(&scan->held_files, str_of(held_file->role.path), held_file);
	return held_file;
}

static void held_file_free(struct scan *scan, struct held_file *held_file)
{
	struct held_file *first = map_remove(&scan->held_files, str_of(held_file->role.path));

	for (struct held_file **link = &first; *link; link = &(*link)->next) {
		if (*link == held_file) {
			*link = held_file->next;
			break;
		}
	}
	if (first)
		map_put(&scan->held_files, str_of(first->role.path), first);
	map_free(&held_file->keys);
	arena_free(&held_file->arena);
	free(held_file);
}

bool scan_has_held(struct scan *scan, const struct digest *id)
{
	struct held_key *held_key = map_get(&scan->held_keys, digest_str(id));

	if (held_key)
		held_key->wanted = true;
	return held_key != NULL;
}

void scan_add_held(struct scan *scan, const struct held_entry *held)
{
	if (scan_has_held(scan, &held->id))
		return;
	size_t len = strlen(held->key);
	struct held_key *held_key = xcalloc(1, sizeof(*held_key) + len + 1);

	held_key->id = held->id;
	held_key->held_file = held_file_for(scan, held);
	held_key->wanted = true;
	memcpy(held_key->key, held->key, len + 1);
	map_put(&scan->held_keys, digest_str(&held_key->id), held_key);
	map_put(&held_key->held_file->keys, str_of(held_key->key), held_key);
	held_key->held_file->held_keys++;
	scan_outdate(scan, NULL);
}

size_t scan_prune_held(struct scan *scan)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct {
		VEC(struct held_key *);
	} gone = { 0 };

	map_each (slot, &scan->held_keys) {
		struct held_key *held_key = slot->value;

		if (!held_key->wanted)
			vec_push(&arena, &gone, held_key);
		held_key->wanted = false;
	}
	vec_each (it, &gone) {
		struct held_file *held_file = (*it)->held_file;

		map_remove(&scan->held_keys, digest_str(&(*it)->id));
		if (map_get(&held_file->keys, str_of((*it)->key)) == *it)
			map_remove(&held_file->keys, str_of((*it)->key));
		if (!--held_file->held_keys)
			held_file_free(scan, held_file);
		free(*it);
		scan_outdate(scan, NULL);
	}
	return gone.len;
}
