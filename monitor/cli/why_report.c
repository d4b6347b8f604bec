/* why_report.c: the answer of `hostgate why`, as text and as JSON. */
#include "cli/why.h"
#include "report/json.h"
#include "report/show.h"

enum {
	MOST_KEYS = 30
};

static const struct {
	const char *name, *text;
} reasons[] = {
	[REASON_ENTRY] = { "entry", "counts" },
	[REASON_HELD] = { "held", "has no entry now: what counted in it is in quarantine" },
	[REASON_IN_TREE] = { "in-tree", "is part of an installed tree, which is one entry" },
	[REASON_UNREADABLE] = { "unreadable", "is no entry: its folder cannot be read" },
	[REASON_FOLDER] = { "folder", "is a folder, and no entry itself" },
	[REASON_NO_RULE] = { "no-rule", "is no entry: no rule matches it, and nothing calls it" },
	[REASON_EXCEPTED] = { "excepted", "is no entry: a rule makes an exception for it" },
	[REASON_ABSENT] = { "absent", "is no entry: a rule matches it, but it does not exist" },
	[REASON_EMPTY] = { "empty", "is no entry: a rule matches it, but it is empty" },
	[REASON_ALONE] = { "needs-neighbour",
			   "is no entry: its rule needs another file beside it" },
	[REASON_NOT_EXECUTABLE] = { "not-executable", "is no entry until it is made executable" },
	[REASON_HARMLESS] = { "harmless", "is no entry: all that is in it is harmless" },
};

static const char *verdict_name(const struct why *why, const struct entry *entry)
{
	static const char *const names[] = {
		[APPROVAL_UNKNOWN] = "not hashed yet",
		[APPROVAL_GIVEN] = "approved",
		[APPROVAL_REPLACED] = "approved once, then replaced",
		[APPROVAL_NONE] = "not approved",
	};

	return why->registered ? names[entry->approval] : NULL;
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
	if (why->registered)
		json_bool(json, "approved", entry->approval == APPROVAL_GIVEN);
	json_close(json, '}');
}

static void report_json(const struct why *why)
{
	struct json json = json_begin(stdout);

	json_string(&json, "root", why->root);
	json_bool(&json, "registered", why->registered);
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

static void show_entry(const struct screen *screen, const struct why *why,
		       const struct entry *entry)
{
	const char *chain = entry_chain(entry, why->arena), *verdict = verdict_name(why, entry);
	const char *whole = entry->tree ? entry->path : "the whole file";
	struct pen pen = pen_begin(screen, action_style(entry->action), "  ", "        ");

	pen_word(&pen, "", action_name(entry->action));
	pen_style(&pen, STYLE_BOLD);
	pen_word(&pen, "  ", *entry->key ? entry->key : whole);
	pen_style(&pen, STYLE_PLAIN);
	pen_prose(&pen, "  ",
		  arena_printf(why->arena, "%s (%s%s%s)", entry->says, trigger_name(entry->trigger),
			       verdict ? ", " : "", verdict ? verdict : ""));
	pen_end(&pen);
	if (*entry->seen_as && !streq(entry->seen_as, entry->path) && !entry->tree)
		screen_say(screen, "        Its tool takes it for %s", entry->seen_as);
	if (chain)
		screen_say(screen, "        Through: %s", chain);
	if (entry->note)
		screen_say(screen, "        Note: %s", entry->note);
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
	if (why->reason == REASON_IN_TREE)
		show_entry(&screen, why, why->tree);
	if (why->reason == REASON_FOLDER)
		screen_say(&screen, "Entries in it: %zu", why->below);
	if (why->reason == REASON_ALONE)
		show_words(&screen, why, "One of:", &why->decisive->beside);
	show_words(&screen, why, harmless_title(why), &why->harmless);
	if (why->reason == REASON_EXCEPTED)
		show_rule(&screen, why->decisive);
	vec_each (rule, &why->rules)
		show_rule(&screen, *rule);
	if (why->changes.len) {
		screen_say(&screen, "Pending:");
		show_list(&screen, &why->changes, 0);
	}
	if (!why->registered)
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
