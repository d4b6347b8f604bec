/* Finds what a command would read, and what an entry would call. */
#include "scan/private.h"

#include "base/path.h"

struct search {
	struct scan *scan;
	const struct command_reads *reads; /* The command's own, or NULL. */
	/* The top of the linked worktree below the root that git works in, or NULL. */
	const char *worktree;
	struct items found;
	struct map commands_seen; /* Those that have been run, by what they consist of. */
	struct items idle_hooks;  /* Git knows where they are, but no command so far runs them. */
	bool roams; /* A script may start the command in a folder that was not worked out. */
	struct arena arena;
};

static bool reads_tag(const struct command_reads *reads, const char *tag, bool wild)
{
	vec_each (read, &reads->tags)
		if (glob_name(*read, tag) || streq(*read, tag) || (wild && glob_name(tag, *read)))
			return true;
	return false;
}

bool item_has_tag(const struct item *item, const struct command_reads *reads)
{
	vec_each (tag, &item->tags)
		if (reads_tag(reads, *tag, item->wild))
			return true;
	return false;
}

/*
 * Whether the item belongs to a linked worktree that a command in dir does not come to. The writer
 * can make any folder look like a worktree, so that alone is not enough: the tool must also have
 * no way down to it.
 */
static bool is_in_other_worktree(struct search *search, const struct item *item, const char *dir,
				 enum descent descent)
{
	const struct entry *entry = &item->entry;

	/* Git enters whatever the index calls a submodule. */
	if (!entry->shared || strings_has(&item->tags, "git") || descent == DESCENT_ALL)
		return false;
	size_t len = strlen(entry->path) - strlen(entry->shared);
	const char *top = path_clean(&search->arena, arena_copy(&search->arena, entry->path, len));

	if (path_within(dir, top) || !path_within(item->home, top))
		return false;
	if (descent == DESCENT_NONE && !search->roams)
		return true;
	/* Some tools' "*" matches a dot, so the hidden folder has to be above the worktree. */
	while (!path_within(top, dir))
		dir = path_dir(&search->arena, dir);
	const char *way = path_within(top, dir);

	return *way == '.' && strchr(way, '/');
}

/* Whether the item is a task of the outer tree, and dir is in a worktree that has its own copy. */
static bool is_shadowed(struct search *search, const struct item *item, const char *dir)
{
	const char *path = item->entry.path;

	if (item->own_trigger != TRIGGER_EXPLICIT || item->fixed_action || item->entry.shared)
		return false;
	for (; *dir; dir = path_dir(&search->arena, dir)) {
		const struct entry *copy = scan_find(
			search->scan, path_join(&search->arena, dir, path), item->entry.key);

		if (copy && copy->shared && streq(copy->shared, path))
			return true;
	}
	return false;
}

static bool in_scope(struct search *search, const struct item *item,
		     const struct command_reads *reads)
{
	vec_each (dir, &reads->dirs) {
		if (is_in_other_worktree(search, item, *dir, reads->descent))
			continue;
		if (reads->descent == DESCENT_NONE && is_shadowed(search, item, *dir))
			continue;
		if (item->scope == SCOPE_WORKSPACE || path_within(*dir, item->home) ||
		    (item->scope == SCOPE_LINE && path_within(item->home, *dir)))
			return true;
	}
	return false;
}

/*
 * A linked worktree's ".git" leads to all the hooks, as they would run there. Git in another work
 * tree may look into that one, but does not commit in it.
 */
static bool is_hook_of_other_worktree(const struct item *item, const struct command_reads *reads)
{
	const struct entry *entry = &item->entry;

	if (!reads || item->own_trigger != TRIGGER_ROUTINE || item->scope != SCOPE_BELOW ||
	    !*item->home || !glob_path("**/.git/**", entry->seen_as))
		return false;
	/* A submodule, or a repository inside this one, has hooks of its own. */
	bool is_own =
		path_within(entry->path, item->home) || glob_path("**/modules/**", entry->path);

	if (is_own && !entry->shared)
		return false;
	vec_each (dir, &reads->dirs)
		if (path_within(*dir, item->home))
			return false;
	return true;
}

static bool is_run(const struct item *item, const struct command_reads *reads)
{
	vec_each (file, &reads->files)
		if (item->entry.tree && path_within(*file, item->entry.path))
			return true;
	return strings_has(&reads->files, item->entry.path) &&
	       !is_hook_of_other_worktree(item, reads);
}

/* Git in a linked worktree has only that, and folders of git's own, among its places. */
static const char *find_worktree(const struct command_reads *reads)
{
	const char *top = NULL;
	bool is_linked = false;

	vec_each (dir, &reads->dirs) {
		if (path_within(*dir, ".git"))
			is_linked |= glob_path(".git/worktrees/*", *dir);
		else if (!top || path_within(top, *dir))
			top = *dir;
		else if (!path_within(*dir, top))
			return NULL;
	}
	return is_linked && top && *top && !strings_has(&reads->tags, "*") ? top : NULL;
}

/* Whether it is a hook as it runs in the main tree, and the scan has it as it runs in git's. */
static bool is_hook_of_main_tree(struct search *search, const struct item *item)
{
	if (!search->worktree || *item->home || item->own_trigger != TRIGGER_ROUTINE ||
	    item->unit->held_file || !path_within(item->entry.seen_as, ".git/hooks"))
		return false;
	const char *there = path_join(&search->arena, search->worktree, item->entry.seen_as);

	vec_each (other, &search->scan->items) {
		if (!streq((*other)->entry.seen_as, there) || (*other)->silent)
			continue;
		/* It has to be read in this one's place. */
		if (item_has_tag(*other, search->reads) && in_scope(search, *other, search->reads))
			return true;
	}
	return false;
}

static void add(struct search *search, struct item *item)
{
	/* A tree's item may be linked to without having been met. */
	if (item->visit == search->scan->visit || item->pass != search->scan->pass)
		return;
	if (is_hook_of_main_tree(search, item))
		return;
	item->visit = search->scan->visit;
	vec_push(&search->arena, &search->found, item);
}

static bool is_repeated(struct search *search, const struct command_reads *reads)
{
	scoped(buf_free) struct buf id = { 0 };

	buf_addc(&id, (char)reads->descent);
	vec_each (dir, &reads->dirs)
		buf_add(&id, *dir, strlen(*dir) + 1);
	vec_each (tag, &reads->tags)
		buf_add(&id, *tag, strlen(*tag) + 1);
	if (map_get(&search->commands_seen, buf_str(&id)))
		return true;
	map_put(&search->commands_seen, str_copy(&search->arena, buf_str(&id)), (void *)reads);
	return false;
}

/* Spares each shimmed command a look at every entry of the workspace. */
static void index_tags(struct scan *scan)
{
	if (scan->by_tag.len || scan->wild.len)
		return;
	vec_each (item, &scan->items) {
		if ((*item)->wild)
			vec_push(&scan->arena, &scan->wild, *item);
		else
			vec_each (tag, &(*item)->tags)
				items_add(&scan->by_tag, *tag, *item, &scan->arena);
	}
}

static void add_reads(struct search *search, const struct command_reads *reads)
{
	struct scan *scan = search->scan;
	bool all = strings_has(&reads->tags, "*");

	/* A script may start git in the main tree after all. */
	if (search->worktree && reads != search->reads &&
	    !path_within(reads->dirs.at[0], search->worktree))
		search->worktree = NULL;
	if (all || reads->files.len)
		vec_each (item, &scan->items)
			if (all || is_run(*item, reads))
				add(search, *item);
	if (all)
		return;
	vec_each (hook, &search->idle_hooks)
		if (item_has_tag(*hook, reads))
			add(search, *hook);
	index_tags(scan);
	map_each (slot, &scan->by_tag)
		if (reads_tag(reads, slot->key.data, false))
			vec_each (item, (struct items *)slot->value)
				if (in_scope(search, *item, reads))
					add(search, *item);
	vec_each (item, &scan->wild)
		if (item_has_tag(*item, reads) && in_scope(search, *item, reads))
			add(search, *item);
}

/*
 * Every git command reads core.hooksPath or a worktree's ".git", and those lead to all the hooks.
 * As in their usual folder, only some commands run each of them.
 */
static bool is_idle_hook(const struct search *search, const struct item *item)
{
	if (!search->reads || item->own_trigger != TRIGGER_ROUTINE || !item->tags.len ||
	    !glob_path("**/.git/**", item->entry.seen_as))
		return false;
	map_each (slot, &search->commands_seen)
		if (item_has_tag(item, slot->value))
			return false;
	return !item_has_tag(item, search->reads);
}

static void spread(struct search *search, bool through_commands)
{
	for (size_t i = 0; i < search->found.len; i++) {
		const struct item *item = search->found.at[i];

		vec_each (callee, &item->callees) {
			if (is_hook_of_other_worktree(*callee, search->reads))
				continue;
			if (is_idle_hook(search, *callee))
				vec_push(&search->arena, &search->idle_hooks, *callee);
			else
				add(search, *callee);
		}
		vec_each (edge, &item->edges)
			if (through_commands && edge->reads &&
			    item->entry.trigger >= TRIGGER_EXPLICIT &&
			    !is_repeated(search, edge->reads))
				add_reads(search, edge->reads);
	}
}

static void search_free(struct search *search)
{
	map_free(&search->commands_seen);
	arena_free(&search->arena);
}

static bool recheck_files(struct search *search)
{
	scoped(map_free) struct map done = { 0 };
	bool changed = false;

	vec_each (item, &search->found) {
		struct file *file = (*item)->unit->file;

		if (!file || map_get(&done, str_of(file->path)))
			continue;
		map_put(&done, str_of(file->path), file);
		changed |= file_recheck(&search->scan->files, file);
	}
	if (changed)
		scan_outdate(search->scan, NULL);
	return changed;
}

static bool has_unresolved(const struct items *items)
{
	vec_each (item, items)
		if ((*item)->own_note)
			return true;
	return false;
}

static void search_reads(struct search *search, const struct command_reads *reads)
{
	search->scan->visit++;
	search->reads = reads;
	search->worktree = find_worktree(reads);
	add_reads(search, reads);
	search->roams = true;
	if (has_unresolved(&search->found))
		add_reads(search, reads);
	spread(search, !strings_has(&reads->tags, "*"));
}

bool scan_reach(struct entries *out, struct scan *scan, const struct command_reads *reads,
		bool recheck, struct arena *arena)
{
	scoped(search_free) struct search search = { .scan = scan };

	search_reads(&search, reads);
	vec_each (item, &search.found)
		if (!(*item)->silent)
			vec_push(arena, out, &(*item)->entry);
	return recheck && recheck_files(&search);
}

void scan_named_calls(struct named_calls *out, const struct scan *scan, struct arena *arena)
{
	vec_each (item, &scan->items) {
		if ((*item)->silent)
			continue;
		vec_each (edge, &(*item)->edges)
			if (!edge->reads && !edge->computed)
				vec_push(arena, out,
					 (struct named_call){ &(*item)->entry, edge->role.path });
	}
}

bool scan_reaches_file(struct scan *scan, const struct command_reads *reads, const char *path)
{
	scoped(search_free) struct search search = { .scan = scan };

	search_reads(&search, reads);
	vec_each (item, &search.found)
		if (streq((*item)->unit->role.path, path))
			return true;
	return false;
}

void scan_each_folder(const struct scan *scan, void (*visit)(void *context, const char *path),
		      void *context)
{
	map_each (slot, &scan->files.by_path) {
		const struct file *file = slot->value;

		if (file->info.kind == FILE_FOLDER) {
			if (file->listed)
				visit(context, file->path);
		} else if (file->info.kind == FILE_REGULAR && !file->read) {
			continue;
		} else if (file->parent && file->parent->info.kind == FILE_FOLDER) {
			visit(context, file->parent->path);
		}
	}
}

void scan_callers(struct entries *out, const struct scan *scan, const char *path,
		  struct arena *arena)
{
	vec_each (item, &scan->items) {
		if ((*item)->silent)
			continue;
		vec_each (edge, &(*item)->edges)
			if (!edge->reads && !edge->computed && streq(edge->role.path, path))
				vec_push(arena, out, &(*item)->entry);
	}
}

void scan_callees(struct entries *out, struct scan *scan, const char *path, const char *key,
		  struct arena *arena)
{
	scoped(search_free) struct search search = { .scan = scan };

	scan->visit++;
	vec_each (item, &scan->items)
		if (!(*item)->silent && streq((*item)->entry.path, path) &&
		    streq((*item)->entry.key, key))
			add(&search, *item);
	size_t callers = search.found.len;

	spread(&search, false);
	for (size_t i = callers; i < search.found.len; i++)
		if (search.found.at[i]->dependent && !search.found.at[i]->silent)
			vec_push(arena, out, &search.found.at[i]->entry);
}
