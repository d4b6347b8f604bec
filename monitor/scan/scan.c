#include "scan/state.h"

#include <errno.h>

struct scan *scan_new(struct source *source, const struct policy *policy,
		      struct approvals *approvals)
{
	struct scan *scan = xcalloc(1, sizeof(*scan));

	scan->files.source = source;
	scan->policy = policy;
	scan->approvals = approvals;
	scan->epoch = 1;
	return scan;
}

void scan_free(struct scan *scan)
{
	if (!scan)
		return;
	/* The first call only finds them all wanted. */
	scan_prune_held(scan);
	scan_prune_held(scan);
	map_each (slot, &scan->units)
		unit_free(slot->value);
	map_each (slot, &scan->roots)
		root_free(slot->value);
	struct map *maps[] = { &scan->units,	     &scan->roots, &scan->held_keys,
			       &scan->held_files,    &scan->trees, &scan->by_path,
			       &scan->files.by_path, &scan->by_tag };

	for (size_t i = 0; i < countof(maps); i++)
		map_free(maps[i]);
	arena_free(&scan->arena);
	free(scan->lone);
	free(scan);
}

void scan_outdate(struct scan *scan, const char *path)
{
	if (!path || !scan->lone || !streq(path, scan->lone)) {
		free(scan->lone);
		scan->lone = scan->current && path ? xstrdup(path) : NULL;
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
	bool changed = false;

	map_each (slot, &scan->files.by_path)
		changed |= file_recheck(&scan->files, slot->value);
	if (changed)
		scan_outdate(scan, NULL);
	return changed;
}

void scan_reconsider(struct scan *scan)
{
	scan->epoch++;
	scan_outdate(scan, NULL);
}

static struct file_units *scanned_for(struct scan *scan, const char *path)
{
	struct file_units *scanned = map_get(&scan->by_path, str_of(path));

	if (!scanned) {
		scanned = arena_new(&scan->arena, struct file_units);
		scanned->subject = (struct scanned_file){ .path = path, .absent = true };
		map_put(&scan->by_path, str_of(path), scanned);
		vec_push(&scan->arena, &scan->subjects, &scanned->subject);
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
	return a->trigger != b->trigger ? a->trigger > b->trigger : *a->seen_as && !*b->seen_as;
}

static void file_entry(struct scan *scan, struct file_units *scanned, const struct entry *entry,
		       bool alone)
{
	struct entries *entries = &scanned->subject.entries;

	for (size_t i = 0; !alone && i < entries->len; i++) {
		if (streq(entries->at[i]->key, entry->key)) {
			if (outweighs(entry, entries->at[i]))
				entries->at[i] = entry;
			return;
		}
	}
	vec_push(&scan->arena, entries, entry);
}

static void file_unit(struct scan *scan, struct file_units *scanned, struct unit *unit)
{
	struct scanned_file *subject = &scanned->subject;

	vec_each (other, &scanned->units)
		if (*other == unit)
			return;
	vec_push(&scan->arena, &scanned->units, unit);
	subject->content = unit->file->content;
	subject->absent &= unit->absent;
	subject->broken |= unit->broken;
	subject->fresh |= unit->fresh;
	if (unit->rule && (!subject->rule || unit->rule->format))
		subject->rule = unit->rule;
}

static void file_item(struct scan *scan, struct item *item)
{
	struct unit *unit = item->unit;
	const struct entry *entry = &item->entry;
	struct file_units *scanned = scanned_for(scan, entry->path);
	unsigned outcome = (unsigned)item->rank * 2 + item->shadowed;

	if (entry->tree) {
		scanned->subject.absent = false;
		scanned->subject.fresh |= unit->fresh;
		scanned->subject.rule = entry->rule;
	} else {
		file_unit(scan, scanned, unit);
	}
	scanned->subject.fresh |= outcome != item->outcome;
	item->outcome = outcome;
	if (!item->silent)
		file_entry(scan, scanned, entry,
			   !entry->tree && scanned->units.len == 1 && !unit->twins);
}

static void collect(struct scan *scan)
{
	vec_each (item, &scan->items)
		if (!(*item)->unit->held_file)
			file_item(scan, *item);
	vec_each (subject, &scan->subjects)
		vec_each (entry, &(*subject)->entries)
			vec_push(&scan->arena, &scan->entries, *entry);
	/* A file that has lost one of its roles may have lost entries with it. */
	vec_each (path, &scan->departed) {
		struct file_units *scanned = map_get(&scan->by_path, str_of(*path));

		if (scanned)
			scanned->subject.fresh = true;
	}
}

const struct entries *scan_update(struct scan *scan)
{
	if (scan->current) {
		map_each (slot, &scan->by_path)
			((struct file_units *)slot->value)->subject.fresh = false;
		scan->departed.len = 0;
		return &scan->entries;
	}
	scan_outdate(scan, NULL);
	map_free(&scan->by_path);
	map_free(&scan->by_tag);
	arena_free(&scan->arena);
	scan->wild = (struct items){ 0 };
	scan->entries = (struct entries){ 0 };
	scan->subjects = (struct scanned_files){ 0 };
	scan->departed = (struct strings){ 0 };
	scan->files.shifted = false;
	scan_trace(scan);
	collect(scan);
	scan->current = !scan->files.shifted;
	return &scan->entries;
}

/* Whether the last update knew of path only as a file that rules match under its own name. */
static bool stands_alone(const struct scan *scan, const char *path)
{
	const struct file_units *scanned = map_get(&scan->by_path, str_of(path));

	if (scan_tree_around(scan, path))
		return false;
	if (!scanned)
		return !files_know(&scan->files, path);
	vec_each (unit, &scanned->units)
		if ((*unit)->role.kind != ROLE_RULES || !streq((*unit)->role.seen_as, path))
			return false;
	vec_each (entry, &scanned->subject.entries)
		if ((*entry)->caller)
			return false;
	return true;
}

struct scan *scan_preview(const struct scan *scan, const char **path)
{
	if (!scan->lone || !stands_alone(scan, scan->lone))
		return NULL;
	struct scan *preview = scan_new(scan->files.source, scan->policy, scan->approvals);

	*path = scan->lone;
	scan_visit(preview, *path);
	scan_update(preview);
	return preview;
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
	return &scan->subjects;
}

const struct strings *scan_departed(const struct scan *scan)
{
	return &scan->departed;
}

const struct entry *scan_find(const struct scan *scan, const char *path, const char *key)
{
	const struct scanned_file *subject = scan_file(scan, path);

	for (size_t i = 0; subject && i < subject->entries.len; i++)
		if (streq(subject->entries.at[i]->key, key))
			return subject->entries.at[i];
	return NULL;
}

int scan_image(struct scan *scan, const char *path, struct image *out)
{
	const struct scanned_file *subject = scan_file(scan, path);
	struct file *file = map_get(&scan->files.by_path, str_of(path));

	if (subject && file && file_image(out, &scan->files, file) &&
	    digest_eq(&file->content, &subject->content))
		return 0;
	scan_touch(scan, path);
	return -ESTALE;
}

void scan_trim(struct scan *scan)
{
	files_trim(&scan->files);
}

static const char *copy_or_null(struct arena *arena, const char *text)
{
	return text ? arena_strdup(arena, text) : NULL;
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
			*strings[i] = copy_or_null(arena, *strings[i]);
		vec_push(arena, out, entry);
	}
	unit_free(unit);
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
