/* example.c: trying a rule's example on a workspace that has nothing else in it. */
#include "base/path.h"
#include "cli/lint.h"
#include "scan/overlay.h"
#include "scan/scan.h"

/* The entries that the rule itself finds, as opposed to the files that they call. */
static bool is_found_by(const struct entry *entry, const struct rule *rule)
{
	return entry->rule == rule && *entry->seen_as && !entry->harmless;
}

static const char *describe(const struct entries *entries, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };

	vec_each (each, entries) {
		const struct entry *entry = *each;

		if (entry->harmless)
			continue;
		buf_printf(&text, "%s%s %s%s%s by %s", text.len ? ", " : "",
			   action_name(entry->action), entry->path, *entry->key ? " " : "",
			   entry->key, entry->rule->id);
		if (entry->note)
			buf_printf(&text, " (%s)", entry->note);
	}
	return text.len ? arena_strdup(arena, text.data) : "no entry";
}

static enum action outcome(const struct entries *entries, const struct rule *rule, const char *key)
{
	enum action strongest = ACTION_NONE;

	vec_each (entry, entries)
		if (is_found_by(*entry, rule) && (!key || streq((*entry)->key, key)) &&
		    (*entry)->action > strongest)
			strongest = (*entry)->action;
	return strongest;
}

static const char *judge(struct scan *scan, const struct rule *rule, const struct example *example,
			 struct arena *arena)
{
	const struct entries *entries = scan_update(scan);
	const struct scanned_file *subject = scan_file(scan, example->path);

	/* Such a file counts whatever the rule says, so the example would show nothing. */
	if (subject && subject->broken && !(example->key && !*example->key))
		return arena_printf(arena, "does not parse, and gives %s",
				    describe(entries, arena));
	if (outcome(entries, rule, example->key) != example->action)
		return arena_printf(arena, "expects %s%s%s, but gives %s",
				    action_name(example->action), example->key ? " for " : "",
				    example->key ? example->key : "", describe(entries, arena));
	vec_each (path, &example->calls)
		if (!scan_file(scan, *path))
			return arena_printf(arena, "does not lead to %s, but gives %s", *path,
					    describe(entries, arena));
	return NULL;
}

const char *example_try(const struct policy *policy, const struct rule *rule,
			const struct example *example, struct arena *arena)
{
	struct overlay files;

	overlay_init(&files, NULL, "/workspace");
	/* For a tree that is known by its name, the example is a file in a tree at the top. */
	const char *dir = rule->tree && !rule->tree->marker ? "" : path_dir(arena, example->path);

	if (rule->beside.len)
		overlay_put(&files, path_join(arena, dir, rule->beside.at[0]),
			    &(struct image){ FILE_REGULAR, 0644, str_of("\n") });
	overlay_put(&files, example->path,
		    &(struct image){ FILE_REGULAR, 0755, str_of(example->text) });
	struct scan *scan = scan_new(&files.source, policy, NULL);

	scan_walk(scan, "");
	const char *failure = judge(scan, rule, example, arena);

	scan_free(scan);
	overlay_clear(&files);
	return failure;
}
