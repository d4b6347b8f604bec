/*
 * lint.c: rules and tools meet only through tags, so a misspelt tag would let a command through in
 * silence. Each tag is therefore matched against the other side. Every example is run through a
 * real scan, and a shipped rule has to give its source, its reasons and examples of both kinds.
 */
#include "scan/lint.h"

#include "base/path.h"
#include "scan/overlay.h"
#include "scan/private.h"

#include <sys/param.h>

struct lint_check {
	struct lint *lint;
	struct arena *arena;
	const struct policy *policy;
	const char *file;
	struct strings tags, reads; /* Of all rules and all tools, as globs. */
};

static bool concerns(const struct lint_check *check, const char *file)
{
	return !check->file || streq(check->file, file);
}

static void fault(const struct lint_check *check, const struct rule *rule, const char *text)
{
	strings_add(
		check->arena, &check->lint->errors,
		arena_printf(check->arena, "%s:%u: %s %s", rule->file, rule->line, rule->id, text));
}

static void add_globs(struct arena *arena, struct strings *out, const struct strings *tags)
{
	/* A command that reads everything would hide every misspelt tag. */
	vec_each (tag, tags)
		if (!streq(*tag, "*"))
			strings_add(arena, out, tag_as_glob(arena, *tag));
}

static struct strings tags_of(struct arena *arena, const struct rule *rule)
{
	struct strings tags = { 0 };

	add_globs(arena, &tags, &rule->base.read_by);
	vec_each (clause, rule_clauses(rule))
		add_globs(arena, &tags, &clause->read_by);
	return tags;
}

static struct strings reads_of(struct arena *arena, const struct tool *tool)
{
	struct strings reads = { 0 };

	add_globs(arena, &reads, &tool->always.reads);
	vec_each (command, &tool->commands)
		add_globs(arena, &reads, &command->reads);
	return reads;
}

static bool overlaps(const char *glob, const struct strings *others)
{
	vec_each (other, others)
		if (glob_name(glob, *other) || glob_name(*other, glob))
			return true;
	return false;
}

static void collect_tags(struct lint_check *check)
{
	vec_each (rule, &check->policy->rules) {
		struct strings tags = tags_of(check->arena, *rule);

		add_globs(check->arena, &check->tags, &tags);
	}
	vec_each (tool, &check->policy->tools) {
		struct strings reads = reads_of(check->arena, *tool);

		add_globs(check->arena, &check->reads, &reads);
		strings_add(check->arena, &check->reads, (*tool)->names.at[0]);
	}
}

static void check_tags(const struct lint_check *check, const struct rule *rule)
{
	struct strings tags = tags_of(check->arena, rule);

	vec_each (tag, &tags)
		if (!overlaps(*tag, &check->reads))
			strings_add(check->arena, &check->lint->warnings,
				    arena_printf(check->arena,
						 "%s:%u: no tool reads \"%s\", a tag of %s",
						 rule->file, rule->line, *tag, rule->id));
}

static void check_reads(const struct lint_check *check, const struct tool *tool)
{
	struct strings reads = reads_of(check->arena, tool);

	vec_each (tag, &reads)
		if (!overlaps(*tag, &check->tags))
			strings_add(
				check->arena, &check->lint->warnings,
				arena_printf(check->arena,
					     "%s:%u: no rule has the tag \"%s\", which %s reads",
					     tool->origin.file, tool->origin.line, *tag,
					     tool->names.at[0]));
}

/* A writer can drop a marker anywhere, so the tree has to stop whatever the hidden rule did. */
static void check_covers(const struct lint_check *check, const struct rule *rule)
{
	if (!rule->tree)
		return;
	struct strings own = tags_of(check->arena, rule);

	vec_each (id, &rule->tree->covers) {
		struct strings hidden = tags_of(check->arena, policy_rule(check->policy, *id));

		vec_each (tag, &hidden)
			if (!strings_has(&own, *tag))
				fault(check, rule,
				      arena_printf(check->arena,
						   "covers %s, and so needs its tag \"%s\"", *id,
						   *tag));
	}
}

static bool overrides(const struct clause *clause)
{
	return !clause->harmless && clause->action &&
	       clause->action != trigger_action(clause->trigger);
}

static bool needs_why(const struct rule *rule)
{
	if (rule->tree)
		return false;
	vec_each (clause, rule_clauses(rule))
		if (overrides(clause))
			return true;
	return rule->base.harmless || overrides(&rule->base);
}

/* A rule may be there only for what it leads to. */
static bool can_count(const struct rule *rule)
{
	vec_each (clause, rule_clauses(rule))
		if (!clause->harmless)
			return true;
	return !rule->base.harmless;
}

static void check_shipped(const struct lint_check *check, const struct rule *rule)
{
	bool counts = false, harmless = false;

	if (rule->tier != TIER_SHIPPED || rule->amended != TIER_SHIPPED)
		return;
	vec_each (example, &rule->examples) {
		if (example->action == ACTION_NONE)
			harmless = true;
		else
			counts = true;
	}
	if (!rule->source || !*rule->source)
		fault(check, rule, "needs a \"source\": what it was checked against");
	if (needs_why(rule) && (!rule->why || !*rule->why))
		fault(check, rule,
		      rule->base.harmless ? "needs a \"why\": unknown keys are harmless in it"
					  : "needs a \"why\": it overrides a trigger's action");
	if (!counts && can_count(rule))
		fault(check, rule, "needs an example that counts");
	if (!harmless)
		fault(check, rule, "needs an example that is harmless");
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

	vec_each (each, entries) {
		const struct entry *entry = *each;

		/* Only what the rule itself finds counts, and not the files that that calls. */
		if (entry->rule != rule || !*entry->seen_as || entry->harmless)
			continue;
		if (!key || streq(entry->key, key))
			strongest = MAX(strongest, entry->action);
	}
	return strongest;
}

static const char *compare_outcome(struct scan *scan, const struct rule *rule,
				   const struct example *example, struct arena *arena)
{
	const struct entries *entries = scan_update(scan);
	const struct scanned_file *file = scan_file(scan, example->path);
	bool expects_whole = example->key && !*example->key;
	struct error err;

	if (scan_check(scan, &err) < 0)
		return arena_printf(arena, "cannot be scanned: %s", err.text);
	/* Such a file counts whatever the rule says, so the example would show nothing. */
	if (file && file->broken && !expects_whole)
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

/* Scans a workspace that has nothing but the example in it. Returns how that failed, or NULL. */
static const char *try_example(const struct lint_check *check, const struct rule *rule,
			       const struct example *example)
{
	struct arena *arena = check->arena;
	struct overlay files;

	overlay_init(&files, NULL, "/workspace");
	/* For a tree that is known by its name, the example is a file in a tree at the top. */
	const char *dir = rule->tree && !rule->tree->marker ? "" : path_dir(arena, example->path);

	if (rule->beside.len)
		overlay_put(&files, path_join(arena, dir, rule->beside.at[0]),
			    &(struct image){ FILE_REGULAR, 0644, str_of("\n") });
	overlay_put(&files, example->path,
		    &(struct image){ FILE_REGULAR, 0755, str_of(example->text) });
	struct scan *scan = scan_new(&files.source, check->policy, NULL);

	scan_walk(scan, "");
	const char *failure = compare_outcome(scan, rule, example, arena);

	scan_free(scan);
	overlay_clear(&files);
	return failure;
}

static void check_examples(const struct lint_check *check, const struct rule *rule)
{
	struct lint *lint = check->lint;

	vec_each (example, &rule->examples) {
		/* An extension can break the examples of the rule that it extends, on purpose. */
		if (!concerns(check, example->origin.file) || example->origin.tier < rule->amended)
			continue;
		const char *failure = try_example(check, rule, example);

		lint->examples++;
		if (failure)
			strings_add(lint->arena, &lint->errors,
				    arena_printf(lint->arena, "%s:%u: this example of %s %s",
						 example->origin.file, example->origin.line,
						 rule->id, failure));
	}
}

void lint_pack(struct lint *lint, const struct dirs *dirs, const char *file)
{
	scoped(drop_policy) struct policy *policy = NULL;
	struct error err;
	int status = policy_load(&policy, dirs, file, &err);
	struct lint_check check = {
		.lint = lint, .arena = lint->arena, .policy = policy, .file = file
	};

	if (status == 0) {
		lint->packs += file ? 1 : policy->files.len;
		status = policy_verify(policy, &err);
	}
	if (status != 0) {
		strings_add(lint->arena, &lint->errors, arena_strdup(lint->arena, err.text));
		return;
	}
	collect_tags(&check);
	vec_each (each, &policy->rules) {
		const struct rule *rule = *each;

		if (concerns(&check, rule->file)) {
			lint->rules++;
			check_shipped(&check, rule);
			check_covers(&check, rule);
			check_tags(&check, rule);
		}
		check_examples(&check, rule);
	}
	vec_each (tool, &policy->tools)
		if (concerns(&check, (*tool)->origin.file))
			check_reads(&check, *tool);
	vec_each (warning, &policy->warnings)
		if (!file || strstr(*warning, file))
			strings_add(lint->arena, &lint->warnings,
				    arena_strdup(lint->arena, *warning));
}
