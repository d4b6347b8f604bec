/*
 * What counts comes from a scan of the whole workspace, since any file may call this one. The
 * policy is consulted only to explain what the scan left out.
 */
#include "report/why.h"

#include "base/path.h"
#include "report/json.h"
#include "report/show.h"

enum {
	MOST_KEYS = 30
};

static const struct {
	const char *name, *text;
} reasons[] = {
	[WHY_ENTRY] = { "entry", "counts" },
	[WHY_HELD] = { "held", "has no entry now: what counted in it is in quarantine" },
	[WHY_IN_TREE] = { "in-tree", "is part of an installed tree, which is one entry" },
	[WHY_UNREADABLE] = { "unreadable", "is no entry: its folder cannot be read" },
	[WHY_FOLDER] = { "folder", "is a folder, and no entry itself" },
	[WHY_NO_RULE] = { "no-rule", "is no entry: no rule matches it, and nothing calls it" },
	[WHY_EXCEPTED] = { "excepted", "is no entry: a rule makes an exception for it" },
	[WHY_ABSENT] = { "absent", "is no entry: a rule matches it, but it does not exist" },
	[WHY_EMPTY] = { "empty", "is no entry: a rule matches it, but it is empty" },
	[WHY_ALONE] = { "needs-neighbour", "is no entry: its rule needs another file beside it" },
	[WHY_NOT_EXECUTABLE] = { "not-executable", "is no entry until it is made executable" },
	[WHY_HARMLESS] = { "harmless", "is no entry: all that is in it is harmless" },
};

static int by_place(const void *a, const void *b)
{
	const struct entry *one = *(const struct entry *const *)a;
	const struct entry *other = *(const struct entry *const *)b;

	return one->line != other->line ? (one->line > other->line) - (one->line < other->line)
					: strcmp(one->key, other->key);
}

static void add_rule(struct why *why, const struct rule *rule)
{
	vec_each (known, &why->rules)
		if (*known == rule)
			return;
	vec_push(why->arena, &why->rules, rule);
}

static void find_entries(struct why *why, const struct scanned_files *files)
{
	vec_each (file, files)
		vec_each (each, &(*file)->entries) {
			const struct entry *entry = *each;

			if (streq(entry->path, why->path) && *entry->seen_as)
				add_rule(why, entry->rule);
			if (entry->harmless)
				continue;
			if (streq(entry->path, why->path))
				vec_push(why->arena, &why->entries, entry);
			else if (entry->tree && path_within(why->path, entry->path))
				why->tree = entry;
			else if (path_within(entry->path, why->path))
				why->below++;
		}
	if (why->entries.len)
		qsort(why->entries.at, why->entries.len, sizeof(*why->entries.at), by_place);
}

/* Lists what lies at or below node, whose key is key, and is part of no entry. */
static void find_harmless(struct why *why, const struct node *node, const char *key, bool flat)
{
	bool deeper = !node->parent;

	vec_each (entry, &why->entries) {
		const char *rest = skip_prefix((*entry)->key, key);

		if (rest && !*rest)
			return;
		deeper |= rest && *rest == '/' && !flat;
	}
	if (!deeper) {
		vec_push(why->arena, &why->harmless, key);
		return;
	}
	node_each (child, node) {
		scoped(buf_free) struct buf pointer = { 0 };

		buf_adds(&pointer, key);
		pointer_add(&pointer, child->key);
		find_harmless(why, child,
			      flat ? child->key.data : arena_strdup(why->arena, pointer.data),
			      flat);
	}
}

static void read_keys(struct why *why, struct scan *scan, const struct rule *rule)
{
	struct image image;
	struct node *root;
	struct error ignored; /* The file's entry has the cause. */

	if (scan_image(scan, why->path, &image) < 0 || image.kind != FILE_REGULAR ||
	    rule->format->read(&root, image.bytes, why->arena, &ignored) < 0)
		return;
	node_label(root, &rule->labels, why->arena);
	find_harmless(why, root, "", rule->format->flat);
}

static const struct rule *excepting_rule(const struct policy *policy, const char *path)
{
	for (const char *rest = path; *rest; rest++)
		if (rest == path || rest[-1] == '/')
			vec_each (rule, &policy->rules)
				if (any_glob_path(&(*rule)->except, rest) &&
				    any_glob_path(&(*rule)->paths, rest))
					return *rule;
	return NULL;
}

static bool lacks_neighbour(const struct why *why, struct source *source, const struct rule *rule)
{
	const char *folder = path_dir(why->arena, why->path);
	struct file_info info;

	vec_each (name, &rule->beside)
		if (source->stat(source, path_join(why->arena, folder, *name), &info) == 0 &&
		    info.kind != FILE_ABSENT)
			return false;
	return rule->beside.len > 0;
}

/* Why a rule that matches the path of a file with bytes in it gives no entry. */
static enum why_reason rule_reason(const struct why *why, struct source *source,
				   const struct rule *rule, const struct file_info *info)
{
	if (lacks_neighbour(why, source, rule))
		return WHY_ALONE;
	if (rule->executable && !(info->mode & 0111))
		return WHY_NOT_EXECUTABLE;
	return WHY_HARMLESS;
}

static enum why_reason find_reason(struct why *why, struct source *source,
				   const struct policy *policy)
{
	struct file_info info = { 0 };

	if (why->entries.len)
		return WHY_ENTRY;
	vec_each (change, &why->changes)
		if (change_is_held(change))
			return WHY_HELD;
	if (why->tree && !(why->rules.len && why->judged))
		return WHY_IN_TREE;
	if (source->stat(source, why->path, &info) < 0)
		return WHY_UNREADABLE;
	if (info.kind == FILE_FOLDER)
		return WHY_FOLDER;
	if (!why->rules.len) {
		why->decisive = excepting_rule(policy, why->path);
		return why->decisive ? WHY_EXCEPTED : WHY_NO_RULE;
	}
	why->decisive = why->rules.at[0];
	if (info.kind == FILE_ABSENT || (info.kind == FILE_REGULAR && !info.size))
		return info.kind == FILE_ABSENT ? WHY_ABSENT : WHY_EMPTY;
	return rule_reason(why, source, why->decisive, &info);
}

void why_explain(struct why *why, struct scan *scan, struct source *source,
		 const struct policy *policy)
{
	const struct scanned_file *file = scan_file(scan, why->path);
	struct matches matches = { 0 };

	if (file && file->rule)
		add_rule(why, file->rule);
	policy_match(&matches, policy, why->path, why->arena);
	vec_each (match, &matches)
		add_rule(why, match->rule);
	why->judged = file != NULL;
	if (why->view) {
		struct workspace *workspace = why->view->workspace;
		struct changes pending = { 0 };

		changes_pending(&pending, workspace_ledger(workspace),
				workspace_registration(workspace)->id, why->arena);
		vec_each (change, &pending)
			if (streq(change->path, why->path))
				vec_push(why->arena, &why->changes, *change);
	}
	find_entries(why, scan_files(scan));
	if (file && file->rule && file->rule->format && !file->absent)
		read_keys(why, scan, file->rule);
	why->reason = find_reason(why, source, policy);
}

static const char *approval_name(const struct why *why, const struct entry *entry)
{
	static const char *const names[] = {
		[APPROVAL_UNKNOWN] = "not hashed yet",
		[APPROVAL_GIVEN] = "approved",
		[APPROVAL_REPLACED] = "approved once, then replaced",
		[APPROVAL_NONE] = "not approved",
	};

	return why->view ? names[entry->approval] : NULL;
}

/* Who approved an entry, and what a change to it would meet with. */
static void json_standing(struct json *json, const struct why *why, const struct entry *entry)
{
	struct verdict verdict = verdict_if_changed(why->view, entry, why->arena);
	struct provenance by;
	int64_t time;

	json_bool(json, "approved", entry->approval == APPROVAL_GIVEN);
	if (workspace_approved_by(&by, &time, why->view->workspace, entry, why->arena)) {
		json_open(json, "approval", '{');
		json_string(json, "who", who_name(by.who));
		json_string(json, "evidence", evidence_name(by.evidence));
		json_string(json, "detail", by.detail);
		if (time)
			json_time(json, "time", time);
		else
			json_string(json, "time", NULL);
		json_close(json, '}');
	}
	json_open(json, "if_changed", '{');
	json_string(json, "action", action_name(verdict.action));
	json_string(json, "reason", reason_name(verdict.reason));
	json_close(json, '}');
}

static void json_entry(struct json *json, const char *name, const struct why *why,
		       const struct entry *entry)
{
	json_open(json, name, '{');
	json_string(json, "path", entry->path);
	json_string(json, "key", entry->key);
	json_string(json, "rule", entry->rule->id);
	json_string(json, "trigger", trigger_name(entry->trigger));
	json_string(json, "action", action_name(entry->action));
	json_string(json, "says", entry->says);
	json_string(json, "chain", entry_chain(entry, why->arena));
	json_string(json, "note", entry->note);
	if (why->view)
		json_standing(json, why, entry);
	json_close(json, '}');
}

static void report_json(const struct why *why)
{
	struct json json = json_begin(stdout);

	json_string(&json, "root", why->root);
	json_bool(&json, "registered", why->view != NULL);
	json_string(&json, "path", why->path);
	json_string(&json, "reason", reasons[why->reason].name);
	json_open(&json, "rules", '[');
	vec_each (rule, &why->rules)
		json_string(&json, NULL, (*rule)->id);
	json_close(&json, ']');
	json_open(&json, "entries", '[');
	vec_each (entry, &why->entries)
		json_entry(&json, NULL, why, *entry);
	json_close(&json, ']');
	json_strings(&json, "harmless", &why->harmless);
	if (why->tree)
		json_entry(&json, "tree", why, why->tree);
	json_changes(&json, "changes", &why->changes);
	json_end(&json);
}

static void show_standing(const struct screen *screen, const struct why *why,
			  const struct entry *entry)
{
	struct verdict verdict = verdict_if_changed(why->view, entry, why->arena);
	const char *outcome = verdict.action == ACTION_FLAG ? "flagged" : "gated";
	struct provenance by;
	int64_t time;

	if (workspace_approved_by(&by, &time, why->view->workspace, entry, why->arena)) {
		scoped(buf_free) struct buf line = { 0 };

		buf_adds(&line, evidence_text(by.evidence));
		if (by.detail)
			buf_printf(&line, " (%s)", by.detail);
		if (time)
			buf_printf(&line, ", %s", local_time(time, why->arena));
		if (by.who == WHO_AGENT)
			buf_adds(&line, ", where the environment showed an agent");
		screen_say(screen, "        Approved %s", line.data);
	}
	if (verdict.action == ACTION_HOLD)
		outcome = verdict.take == TAKE_NEVER ? "left in place" : "held";
	if (verdict.reason != REASON_RULE)
		screen_say(screen, "        A change is %s, because %s", outcome,
			   reason_text(verdict.reason));
}

static void show_entry(const struct screen *screen, const struct why *why,
		       const struct entry *entry)
{
	const char *chain = entry_chain(entry, why->arena), *approval = approval_name(why, entry);
	const char *whole = entry->tree ? entry->path : "the whole file";
	struct pen pen = pen_begin(screen, action_style(entry->action), "  ", "        ");

	pen_word(&pen, "", action_name(entry->action));
	pen_style(&pen, STYLE_BOLD);
	pen_word(&pen, "  ", *entry->key ? key_text(entry->key, why->arena) : whole);
	pen_style(&pen, STYLE_PLAIN);
	pen_prose(&pen, "  ",
		  arena_printf(why->arena, "%s (%s%s%s)", entry->says, trigger_name(entry->trigger),
			       approval ? ", " : "", approval ? approval : ""));
	pen_end(&pen);
	if (*entry->seen_as && !streq(entry->seen_as, entry->path) && !entry->tree)
		screen_say(screen, "        Its tool takes it for %s", entry->seen_as);
	if (chain)
		screen_say(screen, "        Through: %s", chain_text(chain, why->arena));
	if (entry->note)
		screen_say(screen, "        Note: %s", entry->note);
	if (why->view)
		show_standing(screen, why, entry);
}

static void show_words(const struct screen *screen, const struct why *why, const char *title,
		       const struct strings *words)
{
	if (!words->len)
		return;
	struct pen pen = pen_begin(screen, STYLE_PLAIN, title, "  ");

	for (size_t i = 0; i < words->len && i < MOST_KEYS; i++)
		pen_word(&pen, " ", words->at[i]);
	if (words->len > MOST_KEYS)
		pen_word(&pen, " ",
			 arena_printf(why->arena, "and %zu more", words->len - MOST_KEYS));
	pen_end(&pen);
}

static void show_rule(const struct screen *screen, const struct rule *rule)
{
	screen_say(screen, "Rule: %s, at %s:%u", rule->id, rule->file, rule->line);
	if (rule->why)
		screen_say(screen, "  %s", rule->why);
}

/* A lockfile's addresses are gathered by origin, and so count without keys of their own. */
static const char *harmless_title(const struct why *why)
{
	vec_each (entry, &why->entries)
		if (skip_prefix((*entry)->key, "origin:"))
			return "Harmless, apart from those origins:";
	return "Harmless:";
}

static void report_text(const struct why *why)
{
	struct screen screen = screen_for(stdout);

	screen_say(&screen, "%s %s.", *why->path ? why->path : why->root,
		   reasons[why->reason].text);
	vec_each (entry, &why->entries)
		show_entry(&screen, why, *entry);
	if (why->reason == WHY_IN_TREE)
		show_entry(&screen, why, why->tree);
	if (why->reason == WHY_FOLDER)
		screen_say(&screen, "Entries in it: %zu", why->below);
	if (why->reason == WHY_ALONE)
		show_words(&screen, why, "One of:", &why->decisive->beside);
	show_words(&screen, why, harmless_title(why), &why->harmless);
	if (why->reason == WHY_EXCEPTED)
		show_rule(&screen, why->decisive);
	vec_each (rule, &why->rules)
		show_rule(&screen, *rule);
	if (why->changes.len) {
		screen_say(&screen, "Pending:");
		show_list(&screen, &why->changes, 0);
	}
	if (!why->view)
		screen_say(&screen, "Judged from %s, which is not a registered workspace.",
			   why->root);
}

void why_report(const struct why *why, bool json)
{
	if (json)
		report_json(why);
	else
		report_text(why);
}
