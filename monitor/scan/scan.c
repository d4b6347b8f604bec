/*
 * The life of a scan: updates within the memory budget, and their results by file.
 *
 * A walk or a touch finds the roots (roots.c). An update follows them through units to items
 * (trace.c), and reads only the units whose files have been touched (unit.c). The items that
 * are entries are then gathered here. private.h defines these words.
 */
#include "scan/private.h"

#include "base/path.h"

#include <assert.h>

/* A scanned file, and the units that it was read as. */
struct file_units {
	struct scanned_file file;
	struct units units;
};

struct scan *scan_new(struct source *source, const struct policy *policy,
		      struct approvals *approvals)
{
	struct scan *scan = xcalloc(1, sizeof(*scan));

	scan->files.source = source;
	scan->files.named = &scan->named;
	scan->policy = policy;
	scan->approvals = approvals;
	scan->epoch = 1;
	scan->budget = budget_make(SCAN_MAX_MEMORY);
	return scan;
}

void scan_use_cache(struct scan *scan, const char *state)
{
	scan->files.memo.cache.state = state;
}

static void clear_results(struct scan *scan)
{
	map_free(&scan->by_path);
	map_free(&scan->by_tag);
	map_free(&scan->trees);
	arena_free(&scan->arena);
	scan->items = scan->wild = (struct items){ 0 };
	scan->entries = (struct entries){ 0 };
	scan->scanned_files = (struct scanned_files){ 0 };
	scan->departed = (struct strings){ 0 };
}

static void free_units(struct scan *scan)
{
	clear_results(scan);
	map_each (slot, &scan->units)
		unit_free(slot->value);
	assert(scan->files.by_path.len == 0 && scan->files.size == 0);
	map_free(&scan->units);
	map_free(&scan->files.by_path);
}

static void overrun_free(struct overrun *overrun)
{
	free(overrun->message);
	map_free(&overrun->paths);
	arena_free(&overrun->arena);
	*overrun = (struct overrun){ 0 };
}

void scan_free(struct scan *scan)
{
	if (!scan)
		return;
	/* The first call only finds them all wanted. */
	scan_prune_held(scan);
	scan_prune_held(scan);
	free_units(scan);
	roots_free(scan);
	overrun_free(&scan->overrun);
	map_free(&scan->rules_in_focus);
	map_free(&scan->held_keys);
	map_free(&scan->held_files);
	arena_free(&scan->named_arena);
	free(scan->only_touched);
	free(scan);
}

void scan_outdate(struct scan *scan, const char *path)
{
	if (!path || !scan->only_touched || !streq(path, scan->only_touched)) {
		free(scan->only_touched);
		scan->only_touched = scan->current && path ? xstrdup(path) : NULL;
	}
	scan->current = false;
}

void scan_distrust(struct scan *scan)
{
	files_touch(&scan->files, "");
	scan_outdate(scan, NULL);
}

bool scan_recheck(struct scan *scan)
{
	/* After an overrun there is nothing to compare with. */
	bool changed = scan->overrun.message != NULL;

	map_each (slot, &scan->files.by_path)
		changed |= file_recheck(&scan->files, slot->value);
	if (changed)
		scan_outdate(scan, NULL);
	return changed;
}

void scan_reconsider(struct scan *scan)
{
	scan->epoch++;
	if (!scan->overrun.message)
		scan_outdate(scan, NULL);
}

void scan_reconsider_unapproved(struct scan *scan)
{
	vec_each (item, &scan->items) {
		if ((*item)->entry.approval == APPROVAL_GIVEN || scan->overrun.message)
			continue;
		(*item)->epoch = 0;
		scan_outdate(scan, NULL);
	}
}

static struct file_units *scanned_for(struct scan *scan, const char *path)
{
	struct file_units *scanned = map_get(&scan->by_path, str_of(path));

	if (!scanned) {
		scanned = arena_new(&scan->arena, struct file_units);
		scanned->file = (struct scanned_file){ .path = path, .absent = true };
		map_put(&scan->by_path, str_of(path), scanned);
		vec_push(&scan->arena, &scan->scanned_files, &scanned->file);
	}
	return scanned;
}

/* Of two entries with one path and key, the one that asks more of the person stands for both. */
static bool outweighs(const struct entry *a, const struct entry *b)
{
	if (a->approval != b->approval)
		return a->approval > b->approval;
	if (a->harmless != b->harmless)
		return b->harmless;
	if (!a->needs != !b->needs)
		return !a->needs;
	if (a->action != b->action)
		return a->action > b->action;
	if (a->trigger != b->trigger)
		return a->trigger > b->trigger;
	return *a->seen_as && !*b->seen_as;
}

static void add_entry(struct scan *scan, struct file_units *scanned, const struct entry *entry,
		      bool alone)
{
	struct entries *entries = &scanned->file.entries;

	for (size_t i = 0; !alone && i < entries->len; i++) {
		if (streq(entries->at[i]->key, entry->key)) {
			if (outweighs(entry, entries->at[i]))
				entries->at[i] = entry;
			return;
		}
	}
	vec_push(&scan->arena, entries, entry);
}

static void add_unit(struct scan *scan, struct file_units *scanned, struct unit *unit)
{
	struct scanned_file *file = &scanned->file;

	vec_each (other, &scanned->units)
		if (*other == unit)
			return;
	vec_push(&scan->arena, &scanned->units, unit);
	file->content = unit->file->content;
	file->absent &= unit->absent;
	file->broken |= unit->broken;
	file->fresh |= unit->fresh;
	if (unit->rule && (!file->rule || unit->rule->format))
		file->rule = unit->rule;
}

static void add_item(struct scan *scan, struct item *item)
{
	struct unit *unit = item->unit;
	const struct entry *entry = &item->entry;
	struct file_units *scanned = scanned_for(scan, entry->path);
	unsigned outcome = (unsigned)item->rank * 2 + item->dependent;

	if (entry->tree) {
		scanned->file.absent = false;
		scanned->file.fresh |= unit->fresh;
		scanned->file.rule = entry->rule;
	} else {
		add_unit(scan, scanned, unit);
	}
	scanned->file.fresh |= outcome != item->outcome;
	item->outcome = outcome;
	if (!item->silent)
		add_entry(scan, scanned, entry,
			  !entry->tree && scanned->units.len == 1 && !unit->repeats_key);
}

static void collect(struct scan *scan)
{
	vec_each (item, &scan->items) {
		const struct unit *unit = (*item)->unit;
		enum role_kind kind = unit->role.kind;

		if (!unit->held_file && kind != ROLE_SEARCHED && kind != ROLE_NAMED &&
		    !role_is_elsewhere(&unit->role))
			add_item(scan, *item);
	}
	vec_each (file, &scan->scanned_files)
		vec_each (entry, &(*file)->entries)
			vec_push(&scan->arena, &scan->entries, *entry);
	/* A file that has lost one of its roles may have lost entries with it. */
	vec_each (path, &scan->departed) {
		struct file_units *scanned = map_get(&scan->by_path, str_of(*path));

		if (scanned)
			scanned->file.fresh = true;
	}
}

static size_t retained_size(const struct scan *scan)
{
	size_t size = scan->roots_size + map_size(&scan->roots) + map_size(&scan->units) +
		      scan->files.size + scan->files.loaded + map_size(&scan->files.by_path);

	map_each (slot, &scan->units)
		size += sizeof(struct unit) + ((const struct unit *)slot->value)->arena.size;
	map_each (slot, &scan->held_files)
		for (const struct held_file *held = slot->value; held; held = held->next)
			size += held->arena.size;
	return size;
}

/* Notes a path that was read, and its folders. */
static void overrun_note(struct overrun *overrun, const char *path)
{
	if (map_get(&overrun->paths, str_of(path)))
		return;
	struct str name = str_copy(&overrun->arena, str_of(path));

	for (; name.len && !map_get(&overrun->paths, name); name = path_parent(name))
		map_put(&overrun->paths, name, overrun);
}

static const char *overrun_message(const struct scan *scan, struct arena *arena)
{
	size_t limit = scan->budget.limit >> 20;
	const char *cause =
		arena_printf(arena, "the scan is past its memory budget of %zu MiB", limit);

	if (scan->budget.crowded)
		cause = arena_printf(
			arena, "too little memory is left for the scan's budget of %zu MiB", limit);
	if (scan->roots_lost || !scan->costliest)
		return arena_printf(arena, "%s: remove some of the files that rules match", cause);
	return arena_printf(arena, "%s: remove or shrink the costliest file, %s", cause,
			    scan->costliest->role.path);
}

/* Frees all that an update past the budget has made, but for the paths. */
static void abandon(struct scan *scan)
{
	struct overrun *overrun = &scan->overrun;
	struct strings paths = scan->departed;

	map_each (slot, &scan->units) {
		const struct unit *unit = slot->value;

		if (unit->held_file || !*unit->role.path)
			continue;
		vec_push(&scan->arena, &paths, unit->role.path);
		if (unit->tree)
			vec_push(&scan->arena, &paths, unit->tree);
	}
	/* Only the first overrun has the files of a whole update, which may since have gone. */
	vec_each (path, &paths) {
		if (!overrun->message)
			vec_push(&overrun->arena, &overrun->departed,
				 arena_strdup(&overrun->arena, *path));
		overrun_note(overrun, *path);
	}
	free(overrun->message);
	overrun->message = xstrdup(overrun_message(scan, &scan->arena));
	free_units(scan);
}

/* Returns false, with no unit left, if the budget is exceeded. */
static bool trace_within_budget(struct scan *scan)
{
	clear_results(scan);
	scan->files.shifted = false;
	scan->costliest = NULL;
	scan->highest_cost = 0;
	scan->budget = budget_make(SCAN_MAX_MEMORY);
	scan->budget.used = (ptrdiff_t)retained_size(scan);
	scan->budget.exceeded = scan->roots_lost;

	assert(!budget_current);
	budget_current = &scan->budget;
	scan_trace(scan);
	memo_rest(&scan->files.memo);
	budget_current = NULL;
	if (scan->budget.exceeded)
		abandon(scan);
	return !scan->budget.exceeded;
}

const struct entries *scan_update(struct scan *scan)
{
	if (scan->current) {
		map_each (slot, &scan->by_path)
			((struct file_units *)slot->value)->file.fresh = false;
		scan->departed.len = 0;
		return &scan->entries;
	}
	if (scan->overrun.message)
		free_units(scan);
	if (scan->roots_lost) {
		roots_free(scan);
		scan->roots_lost = false;
		scan_walk(scan, "");
	}
	scan_outdate(scan, NULL);
	bool had_units = scan->units.len > 0;
	bool fits = trace_within_budget(scan);

	/* Old versions of files count until the end of an update, so it may fit without them. */
	if (!fits && had_units)
		fits = trace_within_budget(scan);
	if (fits) {
		vec_each (path, &scan->overrun.departed)
			vec_push(&scan->arena, &scan->departed, arena_strdup(&scan->arena, *path));
		overrun_free(&scan->overrun);
	} else {
		scan_trace_overrun(scan);
	}
	collect(scan);
	scan->current = !fits || !scan->files.shifted;
	return &scan->entries;
}

int scan_check(const struct scan *scan, struct error *err)
{
	return scan->overrun.message ? error_say(err, ENOMEM, "%s", scan->overrun.message) : 0;
}

/* Whether the last update knew of path only as a file that rules match under its own name. */
static bool stands_alone(const struct scan *scan, const char *path)
{
	const struct file_units *scanned = map_get(&scan->by_path, str_of(path));

	if (scan_tree_around(scan, path))
		return false;
	if (!scanned)
		return !files_know_closely(&scan->files, path);
	vec_each (unit, &scanned->units)
		if ((*unit)->role.kind != ROLE_RULES || !streq((*unit)->role.seen_as, path))
			return false;
	vec_each (entry, &scanned->file.entries)
		if ((*entry)->caller)
			return false;
	return true;
}

bool scanned_may_be_held(const struct scanned_file *file)
{
	if (file->rule && (file->rule->format || !file->entries.len))
		return true;
	vec_each (entry, &file->entries)
		if ((*entry)->action == ACTION_HOLD || (*entry)->removal == ACTION_HOLD)
			return true;
	return false;
}

struct scan *scan_preview(const struct scan *scan, const char **path)
{
	if (!scan->only_touched || scan->overrun.message || !stands_alone(scan, scan->only_touched))
		return NULL;
	const struct scanned_file *file = scan_file(scan, scan->only_touched);

	/* A makefile is in no hurry, and may lead to the whole workspace. */
	if (file && !file->absent && !scanned_may_be_held(file))
		return NULL;
	struct scan *preview = scan_new(scan->files.source, scan->policy, scan->approvals);

	*path = scan->only_touched;
	scan_use_cache(preview, scan->files.memo.cache.state);
	scan_visit(preview, *path);
	scan_update(preview);
	if (!preview->overrun.message)
		return preview;
	scan_free(preview);
	return NULL;
}

bool scan_is_current(const struct scan *scan)
{
	return scan->current;
}

const struct scanned_file *scan_file(const struct scan *scan, const char *path)
{
	return map_get(&scan->by_path, str_of(path));
}

const struct scanned_files *scan_files(const struct scan *scan)
{
	return &scan->scanned_files;
}

const struct strings *scan_departed(const struct scan *scan)
{
	return &scan->departed;
}

const struct entry *scan_find(const struct scan *scan, const char *path, const char *key)
{
	const struct scanned_file *file = scan_file(scan, path);

	for (size_t i = 0; file && i < file->entries.len; i++)
		if (streq(file->entries.at[i]->key, key))
			return file->entries.at[i];
	return NULL;
}

int scan_image(struct scan *scan, const char *path, struct image *out)
{
	const struct scanned_file *scanned = scan_file(scan, path);
	struct file *file = map_get(&scan->files.by_path, str_of(path));

	if (scanned && file && file_image(out, &scan->files, file) &&
	    digest_eq(&file->content, &scanned->content))
		return 0;
	scan_touch(scan, path);
	return -ESTALE;
}

void scan_trim(struct scan *scan)
{
	files_trim(&scan->files);
}

static void suppose(struct entries *out, struct scan *scan, const struct role *role,
		    const struct image *image, struct arena *arena)
{
	struct unit *unit = unit_read(&scan->files, scan->policy, role, image);

	vec_each (it, &unit->items) {
		const struct item *item = *it;

		if (item->silent || item->entry.tree)
			continue;
		struct entry *entry = arena_new(arena, struct entry);
		const char **strings[] = { &entry->path,    &entry->key,  &entry->value,
					   &entry->seen_as, &entry->home, &entry->shared,
					   &entry->says,    &entry->note };

		*entry = item->entry;
		entry->trigger = item->own_trigger;
		entry->action = item->own_action;
		entry->says = item->own_says;
		entry->note = item->own_note;
		for (size_t i = 0; i < countof(strings); i++)
			*strings[i] = arena_strdup(arena, *strings[i]);
		vec_push(arena, out, entry);
	}
	unit_free(unit);
	memo_rest(&scan->files.memo);
}

void scan_suppose(struct entries *out, struct scan *scan, const char *path, const char *seen_as,
		  const struct image *image, struct arena *arena)
{
	const struct file_units *scanned = map_get(&scan->by_path, str_of(path));

	if (!seen_as && scanned && scanned->units.len) {
		vec_each (unit, &scanned->units)
			suppose(out, scan, &(*unit)->role, image, arena);
		return;
	}
	struct role role = { .path = path, .seen_as = seen_as ? seen_as : path };

	role.kind = *role.seen_as ? ROLE_RULES : ROLE_INCLUDED;
	suppose(out, scan, &role, image, arena);
}

const char *entry_chain(const struct entry *entry, struct arena *arena)
{
	const char *chain = NULL;
	const struct entry *caller = entry->caller;

	/* Callers may form a cycle. */
	for (int i = 0; caller && caller != entry && i <= SCAN_MAX_CALLS; i++) {
		const char *name = caller->path;

		if (*caller->key)
			name = arena_printf(arena, "%s (%s)", caller->path, caller->key);
		chain = chain ? arena_printf(arena, "%s -> %s", name, chain)
			      : arena_strdup(arena, name);
		caller = caller->caller;
	}
	return chain;
}
