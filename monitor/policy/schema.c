/* The fields of a rule, a tool and a runner, and of all that is in them. See hostgate-rules(5). */
#include "policy/pack.h"

#include <ctype.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static int read_trigger(struct pack *pack, const struct node *node, void *member)
{
	static const char *const names[] = { "ambient", "routine",   "explicit",
					     "remote",	"instructs", NULL };
	unsigned place = 0;
	int status = read_choice(pack, node, names, &place);

	*(enum trigger *)member = (enum trigger)trigger_parse(names[place]);
	return status;
}

static const char *const outcomes[] = { "none", "flag", "gate", "hold", NULL };

static int read_outcome(struct pack *pack, const struct node *node, void *member)
{
	return read_choice(pack, node, outcomes, member);
}

static int read_action(struct pack *pack, const struct node *node, void *member)
{
	unsigned place = 0;
	int status = read_choice(pack, node, outcomes + ACTION_FLAG, &place);

	*(enum action *)member = ACTION_FLAG + place;
	return status;
}

static int read_scope(struct pack *pack, const struct node *node, void *member)
{
	static const char *const names[] = { "line", "below", "workspace", NULL };

	return read_choice(pack, node, names, member);
}

static int read_naming(struct pack *pack, const struct node *node, void *member)
{
	static const char *const names[] = { "anything", "folder", "worktree", NULL };

	return read_choice(pack, node, names, member);
}

static int read_from(struct pack *pack, const struct node *node, void *member)
{
	static const char *const names[] = { "home", "file", NULL };
	unsigned place = 0;
	int status = read_choice(pack, node, names, &place);

	*(bool *)member = place == 1;
	return status;
}

static int read_lead_kind(struct pack *pack, const struct node *node, void *member)
{
	static const char *const names[] = { "shell", "script",	 "make",   "program", "include",
					     "load",  "imports", "module", "search",  NULL };

	return read_choice(pack, node, names, member);
}

static int read_language(struct pack *pack, const struct node *node, void *member)
{
	static const char *const names[] = {
		"shell", "make", "javascript", "python", "ruby", NULL
	};
	unsigned place = 0;
	int status = read_choice(pack, node, names, &place);

	*(enum language *)member = LANGUAGE_SHELL + place;
	return status;
}

static int read_format(struct pack *pack, const struct node *node, void *member)
{
	const char *name = NULL;
	int status = read_text(pack, node, &name);

	if (status < 0)
		return status;
	*(const struct format **)member = format_find(name);
	if (!*(const struct format **)member)
		return pack_fail(pack, node, "there is no format \"%s\"; see hostgate-rules(5)",
				 name);
	return 0;
}

/* A pattern whose first group is what it is for. */
static int read_capture(struct pack *pack, const struct node *node, void *member)
{
	int status = read_pattern(pack, node, member);

	if (status == 0 && !(*(const struct pattern **)member)->groups[1])
		return pack_fail(pack, node, "\"%s\" needs a group in parentheses", node->key.data);
	return status;
}

static int add_pointer_globs(struct pack *pack, const struct node *node, void *member)
{
	struct strings globs = { 0 };
	int status = read_globs(pack, node, &globs);

	for (size_t i = 0; status == 0 && i < globs.len; i++) {
		struct steps steps = { 0 };
		struct strings glob = { 0 };

		status = split_pointer(pack, node, globs.at[i], &steps);
		vec_each (step, &steps)
			vec_push(pack->arena, &glob, str_copy(pack->arena, *step).data);
		vec_push(pack->arena, (struct key_globs *)member, glob);
	}
	return status;
}

/* Git keeps the case only of what lies between the first dot and the last. */
static bool git_could_print(const char *key)
{
	const char *first = strchr(key, '.'), *last = strrchr(key, '.');

	for (const char *c = key; *c; c++)
		if (isupper((unsigned char)*c) && (!first || c < first || c > last))
			return false;
	return *key != '/';
}

static int add_dotted_globs(struct pack *pack, const struct node *node, void *member)
{
	struct strings globs = { 0 };
	int status = read_globs(pack, node, &globs);

	for (size_t i = 0; status == 0 && i < globs.len; i++) {
		struct strings glob = { 0 };

		if (!git_could_print(globs.at[i]))
			return pack_fail(
				pack, node,
				"\"%s\" can match no key: write a dotted name whose first and "
				"last parts are in lower case",
				globs.at[i]);
		vec_push(pack->arena, &glob, globs.at[i]);
		vec_push(pack->arena, (struct key_globs *)member, glob);
	}
	return status;
}

static int read_match(struct pack *pack, const struct node *node, void *member)
{
	const struct format *format = pack->rule->format;

	if (!format)
		return pack_fail(pack, node, "\"match\" needs a rule with a \"format\"");
	/* It would be taken for a clause about the whole file. */
	if (node->type == NODE_LIST && !node->first)
		return pack_fail(pack, node, "\"match\" is empty");
	return read_each(pack, node, format->flat ? add_dotted_globs : add_pointer_globs, member);
}

static const struct field lead_fields[] = {
	{ "to", read_lead_kind, offsetof(struct lead, kind), REQUIRED },
	{ "language", read_language, offsetof(struct lead, language), OPTIONAL },
	{ "computed", read_pattern, offsetof(struct lead, computed), OPTIONAL },
	{ "at", add_pointer_globs, offsetof(struct lead, at), REPEATED },
	{ "find", read_capture, offsetof(struct lead, find), OPTIONAL },
	{ "path", read_text, offsetof(struct lead, path), OPTIONAL },
	{ "as", read_text, offsetof(struct lead, as), OPTIONAL },
	{ "args", read_pointer, offsetof(struct lead, args), OPTIONAL },
	{ "cwd", read_pointer, offsetof(struct lead, cwd), OPTIONAL },
	{ "from", read_from, offsetof(struct lead, from_file), OPTIONAL },
	{ 0 },
};

static int add_lead(struct pack *pack, const struct node *node, void *member)
{
	struct clause *clause = member;
	struct lead lead = { 0 };
	int status = node_is_scalar(node) ? read_lead_kind(pack, node, &lead.kind)
					  : read_map(pack, node, "a lead", { lead_fields, &lead });

	if (status < 0)
		return status;
	if (lead.kind != LEAD_SHELL && (lead.kind == LEAD_LOAD) != (lead.as != NULL))
		return pack_fail(pack, node, "\"to: load\" and \"as\" need each other");
	if ((lead.kind >= LEAD_IMPORTS) != language_imports(lead.language))
		return pack_fail(pack, node,
				 "\"to: imports\", \"module\" and \"search\" go with a "
				 "\"language\" of javascript, python or ruby, and no others do");
	lead.from_given = field_of(node, "from") != NULL;
	vec_push(pack->arena, &clause->leads, lead);
	return 0;
}

static const struct field condition_fields[] = {
	{ "match", read_match, offsetof(struct clause, match), OPTIONAL },
	{ "value", read_pattern, offsetof(struct clause, value), OPTIONAL },
	{ "has", read_pointer, offsetof(struct clause, has), OPTIONAL },
	{ "sibling", read_text, offsetof(struct clause, sibling), OPTIONAL },
	{ "inside", read_bool, offsetof(struct clause, inside), OPTIONAL },
	{ "suffix", read_text, offsetof(struct clause, suffix), OPTIONAL },
	{ "safe-link", read_bool, offsetof(struct clause, safe_link), OPTIONAL },
	{ "from", read_from, offsetof(struct clause, from_file), OPTIONAL },
	{ "origin", read_capture, offsetof(struct clause, origin), OPTIONAL },
	{ 0 },
};

static const struct field outcome_fields[] = {
	{ "harmless", read_bool, offsetof(struct clause, harmless), OPTIONAL },
	{ "trigger", read_trigger, offsetof(struct clause, trigger), OPTIONAL },
	{ "action", read_action, offsetof(struct clause, action), OPTIONAL },
	{ "removal", read_action, offsetof(struct clause, removal), OPTIONAL },
	{ "scope", read_scope, offsetof(struct clause, scope), OPTIONAL },
	{ "says", read_text, offsetof(struct clause, says), OPTIONAL },
	{ "read-by", read_strings, offsetof(struct clause, read_by), OPTIONAL },
	{ "without", add_pointer_globs, offsetof(struct clause, without), REPEATED },
	{ "mask", read_pattern, offsetof(struct clause, mask), OPTIONAL },
	{ "names", read_naming, offsetof(struct clause, names), OPTIONAL },
	{ "tightens", read_bool, offsetof(struct clause, tightens), OPTIONAL },
	{ "safest-first", read_strings, offsetof(struct clause, safest_first), OPTIONAL },
	{ "leads", add_lead, 0, REPEATED },
	{ 0 },
};

static void inherit_removal(struct clause *clause, enum action inherited)
{
	if (!clause->removal && !clause->harmless)
		clause->removal = inherited ? inherited : ACTION_FLAG;
}

static int add_clause(struct pack *pack, const struct node *node, void *member)
{
	struct rule *rule = member;
	struct clause clause = {
		.trigger = rule->base.trigger,
		.action = field_of(node, "trigger") ? ACTION_NONE : rule->base.action,
		.scope = rule->base.scope,
		.says = rule->base.says,
		.read_by = rule->base.read_by,
	};
	int status = read_map(pack, node, "a clause", { condition_fields, &clause },
			      { outcome_fields, &clause });

	inherit_removal(&clause, rule->base.removal);
	vec_push(pack->arena, &rule->clauses_so_far, clause);
	return status;
}

static const struct field example_fields[] = {
	{ "path", read_path, offsetof(struct example, path), OPTIONAL },
	{ "text", read_text, offsetof(struct example, text), REQUIRED },
	{ "action", read_outcome, offsetof(struct example, action), REQUIRED },
	{ "key", read_text, offsetof(struct example, key), OPTIONAL },
	{ "calls", read_strings, offsetof(struct example, calls), OPTIONAL },
	{ 0 },
};

static int add_example(struct pack *pack, const struct node *node, void *member)
{
	struct rule *rule = member;
	struct example example = { .path = rule->paths.at[0], .origin = pack_origin(pack, node) };
	int status = read_map(pack, node, "an example", { example_fields, &example });

	vec_push(pack->arena, &rule->examples, example);
	return status;
}

static const struct field lockfile_fields[] = {
	{ "names", read_strings, offsetof(struct lockfile_rule, names), REQUIRED },
	{ "lists", read_pattern, offsetof(struct lockfile_rule, lists), REQUIRED },
	{ 0 },
};

static int add_lockfile(struct pack *pack, const struct node *node, void *member)
{
	struct package_rule *packages = member;
	struct lockfile_rule lockfile = { 0 };
	int status = read_map(pack, node, "a lockfile", { lockfile_fields, &lockfile });

	vec_push(pack->arena, &packages->lockfiles, lockfile);
	return status;
}

static const struct field package_fields[] = {
	{ "manifest", read_text, offsetof(struct package_rule, manifest), REQUIRED },
	{ "folder", read_pattern, offsetof(struct package_rule, folder), REQUIRED },
	{ "format", read_format, offsetof(struct package_rule, format), OPTIONAL },
	{ "version", read_pointer, offsetof(struct package_rule, version), OPTIONAL },
	{ "scripts", read_strings, offsetof(struct package_rule, scripts), OPTIONAL },
	{ "file-list", read_text, offsetof(struct package_rule, file_list), OPTIONAL },
	{ "receipts", read_path_globs, offsetof(struct package_rule, receipts), OPTIONAL },
	{ "lockfiles", add_lockfile, 0, REPEATED },
	{ 0 },
};

static int read_packages(struct pack *pack, const struct node *node, void *member)
{
	struct package_rule *packages = arena_new(pack->arena, struct package_rule);

	*(const struct package_rule **)member = packages;
	return read_map(pack, node, "a tree's packages", { package_fields, packages });
}

static const struct field tree_fields[] = {
	{ "marker", read_bool, offsetof(struct tree_rule, marker), OPTIONAL },
	{ "opaque", read_path_globs, offsetof(struct tree_rule, opaque), OPTIONAL },
	{ "covers", add_rule_id, offsetof(struct tree_rule, covers), REPEATED },
	{ "caches", read_path_globs, offsetof(struct tree_rule, caches), OPTIONAL },
	{ "packages", read_packages, offsetof(struct tree_rule, packages), OPTIONAL },
	{ 0 },
};

static int read_tree(struct pack *pack, const struct node *node, void *member)
{
	struct tree_rule *tree = arena_new(pack->arena, struct tree_rule);
	int status = read_map(pack, node, "a tree", { tree_fields, tree });

	if (!tree->marker)
		strings_add(pack->arena, &tree->opaque, "**");
	*(const struct tree_rule **)member = tree;
	return status;
}

/* Adds to the paths, since an extension keeps those that the rule has. */
static int read_paths(struct pack *pack, const struct node *node, void *member)
{
	struct strings globs = { 0 };
	int status = read_path_globs(pack, node, &globs);

	if (status < 0)
		return status;
	if (!globs.len)
		return pack_fail(pack, node, "\"paths\" is empty");
	vec_each (glob, &globs) {
		if (streq(*glob, "**") || skip_prefix(*glob, "**/"))
			return pack_fail(pack, node,
					 "\"%s\" cannot start with **: paths apply at any depth",
					 *glob);
		vec_push(pack->arena, (struct strings *)member, *glob);
	}
	return 0;
}

static int read_contains(struct pack *pack, const struct node *node, void *member)
{
	int status = read_globs(pack, node, member);

	vec_each (glob, (const struct strings *)member)
		if (!strcspn(*glob, "*?[\\"))
			return pack_fail(pack, node, "\"%s\" has to start with plain text", *glob);
	return status;
}

static int read_substitutes(struct pack *pack, const struct node *node, void *member)
{
	int status = read_strings(pack, node, member);

	vec_each (form, (const struct strings *)member) {
		const char *star = strchr(*form, '*');

		if (!star || star == *form || !star[1])
			return pack_fail(pack, node, "\"%s\" needs text before and after a *",
					 *form);
	}
	return status;
}

static const struct field rule_fields[] = {
	{ "id", read_name, offsetof(struct rule, id), REQUIRED },
	{ "source", read_text, offsetof(struct rule, source), OPTIONAL },
	{ "why", read_text, offsetof(struct rule, why), OPTIONAL },
	{ "paths", read_paths, offsetof(struct rule, paths), REQUIRED },
	{ "except", read_path_globs, offsetof(struct rule, except), OPTIONAL },
	{ "beside", read_path_globs, offsetof(struct rule, beside), OPTIONAL },
	{ "contains", read_contains, offsetof(struct rule, contains), OPTIONAL },
	{ "shadows", read_globs, offsetof(struct rule, shadows), OPTIONAL },
	{ "substitutes", read_substitutes, offsetof(struct rule, substitutes), OPTIONAL },
	{ "format", read_format, offsetof(struct rule, format), OPTIONAL },
	{ "labels", read_strings, offsetof(struct rule, labels), OPTIONAL },
	{ "executable", read_bool, offsetof(struct rule, executable), OPTIONAL },
	{ "in-trees", read_bool, offsetof(struct rule, in_trees), OPTIONAL },
	{ "fallback", read_bool, offsetof(struct rule, fallback), OPTIONAL },
	{ "lock", read_bool, offsetof(struct rule, lock), OPTIONAL },
	{ "tree", read_tree, offsetof(struct rule, tree), OPTIONAL },
	{ "trigger", NULL, 0, REQUIRED },
	{ "says", NULL, 0, REQUIRED },
	{ 0 },
};

/* These come last, since they inherit from the others. */
static const struct field dependent_fields[] = {
	{ "keys", add_clause, 0, REPEATED },
	{ "examples", add_example, 0, REPEATED },
	{ 0 },
};

/* The dependent fields of a rule from rules.parsed. A workspace needs those of a few rules. */
struct deferred {
	atomic_bool done;
	struct pack pack;
	struct str fields;
};

static void defer(const struct pack *pack, struct rule *rule, struct str fields)
{
	rule->deferred = arena_new(pack->arena, struct deferred);
	rule->deferred->pack = *pack;
	rule->deferred->fields = fields;
}

static void read_deferred(struct rule *rule)
{
	scoped(arena_free) struct arena scratch = { 0 };
	struct pack pack = rule->deferred->pack;
	const struct node *fields = parsed_fields(rule->deferred->fields, &scratch);
	struct error err;

	pack.scratch = &scratch;
	pack.err = &err;
	pack.rule = rule;
	if (read_map(&pack, fields, "a rule", { dependent_fields, rule }) == 0)
		return;
	/* The build has read this very text, so it was the build of another program. */
	fprintf(stderr, "hostgate: %s: install hostgate again\n", err.text);
	_exit(2);
}

const struct clauses *rule_clauses(const struct rule *rule)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct deferred *deferred = rule->deferred;

	if (!deferred || deferred->done)
		return &rule->clauses_so_far;
	/* The memory is the policy's, whichever scan happens to ask first. */
	struct budget *budget = budget_current;

	budget_current = NULL;
	pthread_mutex_lock(&lock);
	if (!deferred->done)
		read_deferred((struct rule *)rule);
	deferred->done = true;
	pthread_mutex_unlock(&lock);
	budget_current = budget;
	return &rule->clauses_so_far;
}

int read_rule(struct pack *pack, const struct node *node, struct rule *rule)
{
	static const char *labels[] = { "label", "name", "id" };

	*rule = (struct rule){
		.pack = pack->name,
		.file = pack->file,
		.line = node->line,
		.tier = pack->tier,
		.amended = pack->tier,
		.since = pack->since,
		.labels = { labels, countof(labels), countof(labels) },
		.base.action = field_of(node, "tree") ? ACTION_GATE : ACTION_NONE,
	};
	pack->rule = rule;
	int status = read_map(pack, node, "a rule", { rule_fields, rule },
			      { outcome_fields, &rule->base }, { dependent_fields, rule });

	if (status == 0 && rule->tree && rule->base.action != ACTION_GATE)
		return pack_fail(pack, field_of(node, "action"), "a tree's action is always gate");
	inherit_removal(&rule->base, ACTION_NONE);
	if (node->text.len)
		defer(pack, rule, node->text);
	return status;
}

static const struct field extension_fields[] = {
	{ "extends", NULL, 0, REQUIRED },
	{ "paths", read_paths, offsetof(struct rule, paths), OPTIONAL },
	{ 0 },
};

int read_extension(struct pack *pack, const struct node *node, struct rule *rule)
{
	struct clauses older = *rule_clauses(rule);

	rule->clauses_so_far = (struct clauses){ 0 };
	pack->rule = rule;
	int status = read_map(pack, node, "a rule with \"extends\"", { extension_fields, rule },
			      { dependent_fields, rule });

	vec_each (clause, &older)
		vec_push(pack->arena, &rule->clauses_so_far, *clause);
	rule->amended = pack->tier;
	if (pack->since > rule->since)
		rule->since = pack->since;
	return status;
}

static int read_names(struct pack *pack, const struct node *node, void *member)
{
	const struct strings *names = member;
	int status = read_globs(pack, node, member);

	if (status == 0 && !names->len)
		return pack_fail(pack, node, "\"names\" is empty");
	vec_each (name, names)
		if (!**name || strchr(*name, '/'))
			return pack_fail(pack, node, "\"%s\" is not the name of a program", *name);
	return status;
}

static int read_options(struct pack *pack, const struct node *node, void *member)
{
	const struct strings *options = member;
	int status = read_strings(pack, node, member);

	vec_each (option, options)
		if (**option != '-' && **option != '+')
			return pack_fail(pack, node, "\"%s\" is not an option", *option);
	return status;
}

static int read_moves(struct pack *pack, const struct node *node, void *member)
{
	static const char *const names[] = { "checkout", "switch",   "restore",	    "reset",
					     "merge",	 "rebase",   "cherry-pick", "revert",
					     "stash",	 "worktree", "read-tree",   "history",
					     NULL };
	unsigned place = 0;
	int status = read_choice(pack, node, names, &place);

	*(const char **)member = names[place];
	return status;
}

static const struct field output_fields[] = {
	{ "rules", add_rule_id, offsetof(struct output, rules), REPEATED },
	{ "paths", read_path_globs, offsetof(struct output, paths), OPTIONAL },
	{ "keys", read_globs, offsetof(struct output, keys), OPTIONAL },
	{ "value", read_pattern, offsetof(struct output, value), OPTIONAL },
	{ "named", read_bool, offsetof(struct output, named), OPTIONAL },
	{ "moved", read_bool, offsetof(struct output, moved), OPTIONAL },
	{ "replaces", read_bool, offsetof(struct output, replaces), OPTIONAL },
	{ 0 },
};

static int add_output(struct pack *pack, const struct node *node, void *member)
{
	struct output output = { 0 };
	int status = read_map(pack, node, "an item of \"writes\"", { output_fields, &output });

	if (status == 0 && !output.rules.len && !output.moved)
		return pack_fail(pack, node, "an item of \"writes\" needs \"rules\"");
	vec_push(pack->arena, (struct outputs *)member, output);
	return status;
}

static int read_descent(struct pack *pack, const struct node *node, void *member)
{
	static const char *const names[] = { "all", "visible", "none", NULL };
	unsigned place = 0;
	int status = read_choice(pack, node, names, &place);

	*(enum descent *)member = (enum descent)(DESCENT_ALL + (int)place);
	return status;
}

/* These may stand in a tool too, for all its uses. */
static const struct field use_fields[] = {
	{ "reads", read_strings, offsetof(struct command, reads), OPTIONAL },
	{ "writes", add_output, offsetof(struct command, writes), REPEATED },
	{ "looks", read_bool, offsetof(struct command, looks), OPTIONAL },
	{ "builds", read_bool, offsetof(struct command, builds), OPTIONAL },
	{ "containable", read_bool, offsetof(struct command, containable), OPTIONAL },
	{ "wraps", read_bool, offsetof(struct command, wraps), OPTIONAL },
	{ "descends", read_descent, offsetof(struct command, descent), OPTIONAL },
	{ "sets-aside", read_bool, offsetof(struct command, sets_aside), OPTIONAL },
	{ 0 },
};

static const struct field command_fields[] = {
	{ "match", read_globs, offsetof(struct command, match), REQUIRED },
	{ "with", read_options, offsetof(struct command, with), OPTIONAL },
	{ "hooks", read_bool, offsetof(struct command, hooks), OPTIONAL },
	{ "records", read_bool, offsetof(struct command, records), OPTIONAL },
	{ "adds", read_bool, offsetof(struct command, adds), OPTIONAL },
	{ "cleans", read_bool, offsetof(struct command, cleans), OPTIONAL },
	{ "selects", read_bool, offsetof(struct command, selects), OPTIONAL },
	{ "clones", read_bool, offsetof(struct command, clones), OPTIONAL },
	{ "pushes", read_bool, offsetof(struct command, pushes), OPTIONAL },
	{ "relays", read_bool, offsetof(struct command, relays), OPTIONAL },
	{ "moves", read_moves, offsetof(struct command, moves), OPTIONAL },
	{ 0 },
};

static int add_command(struct pack *pack, const struct node *node, void *member)
{
	struct tool *tool = member;
	struct command command = { 0 };
	int status = read_map(pack, node, "a command", { command_fields, &command },
			      { use_fields, &command });

	vec_push(pack->arena, &tool->commands, command);
	return status;
}

static const struct field repository_fields[] = {
	{ "folder", read_globs, offsetof(struct repository, folders), REQUIRED },
	{ "tracked", read_strings, offsetof(struct repository, tracked), REQUIRED },
	{ "untracked", read_strings, offsetof(struct repository, untracked), OPTIONAL },
	{ 0 },
};

static int read_repository(struct pack *pack, const struct node *node, void *member)
{
	return read_map(pack, node, "a repository", { repository_fields, member });
}

static const struct field tool_fields[] = {
	{ "names", read_names, offsetof(struct tool, names), REQUIRED },
	{ "modules", read_globs, offsetof(struct tool, modules), OPTIONAL },
	{ "shim", read_bool, offsetof(struct tool, shim), OPTIONAL },
	{ "agent", read_bool, offsetof(struct tool, agent), OPTIONAL },
	{ "runs-arguments", read_bool, offsetof(struct tool, runs_arguments), OPTIONAL },
	{ "chdir", read_options, offsetof(struct tool, chdir), OPTIONAL },
	{ "takes-value", read_options, offsetof(struct tool, takes_value), OPTIONAL },
	{ "flags", read_options, offsetof(struct tool, flags), OPTIONAL },
	{ "scripts", read_globs, offsetof(struct tool, scripts), OPTIONAL },
	{ "descends-with", read_options, offsetof(struct tool, descends_with), OPTIONAL },
	{ "repository", read_repository, offsetof(struct tool, repository), OPTIONAL },
	{ "commands", add_command, 0, REPEATED },
	{ 0 },
};

int read_tool(struct pack *pack, const struct node *node, struct tool *tool)
{
	tool->shim = true;
	tool->origin = pack_origin(pack, node);
	return read_map(pack, node, "a tool", { tool_fields, tool }, { use_fields, &tool->always });
}

static int read_runner_kind(struct pack *pack, const struct node *node, void *member)
{
	static const char *const names[] = { "shell", "program", "command", "make", "path", NULL };

	return read_choice(pack, node, names, member);
}

static const struct field runner_fields[] = {
	{ "names", read_names, offsetof(struct runner, names), REQUIRED },
	{ "runs", read_runner_kind, offsetof(struct runner, kind), REQUIRED },
	{ "language", read_language, offsetof(struct runner, language), OPTIONAL },
	{ "scripts", read_options, offsetof(struct runner, scripts), OPTIONAL },
	{ "searches", read_options, offsetof(struct runner, searches), OPTIONAL },
	{ "inline", read_options, offsetof(struct runner, inline_code), OPTIONAL },
	{ "modules", read_options, offsetof(struct runner, modules), OPTIONAL },
	{ "loads", read_options, offsetof(struct runner, loads), OPTIONAL },
	{ "takes-value", read_options, offsetof(struct runner, takes_value), OPTIONAL },
	{ "chdir", read_options, offsetof(struct runner, chdir), OPTIONAL },
	{ "after", read_options, offsetof(struct runner, after), OPTIONAL },
	{ "files", read_globs, offsetof(struct runner, files), OPTIONAL },
	{ "suffixes", read_strings, offsetof(struct runner, suffixes), OPTIONAL },
	{ "enters", read_bool, offsetof(struct runner, enters), OPTIONAL },
	{ "supplies", read_bool, offsetof(struct runner, supplies), OPTIONAL },
	{ "skip", read_count, offsetof(struct runner, skip), OPTIONAL },
	{ 0 },
};

int read_runner(struct pack *pack, const struct node *node, struct runner *runner)
{
	runner->origin = pack_origin(pack, node);
	int status = read_map(pack, node, "a runner", { runner_fields, runner });

	if (runner->kind == RUNNER_SHELL)
		runner->language = LANGUAGE_SHELL;
	else if (runner->kind == RUNNER_MAKE)
		runner->language = LANGUAGE_MAKE;
	return status;
}

static const struct field language_fields[] = {
	{ "name", NULL, 0, REQUIRED },
	{ "files", read_globs, offsetof(struct language_rule, files), OPTIONAL },
	{ "program", read_path_globs, offsetof(struct language_rule, program), OPTIONAL },
	{ "data", read_globs, offsetof(struct language_rule, data), OPTIONAL },
	{ "suffixes", read_globs, offsetof(struct language_rule, suffixes), OPTIONAL },
	{ "sources", read_strings, offsetof(struct language_rule, sources), OPTIONAL },
	{ "loaders", read_globs, offsetof(struct language_rule, loaders), OPTIONAL },
	{ "relative-loaders", read_globs, offsetof(struct language_rule, relative_loaders),
	  OPTIONAL },
	{ "file-loaders", read_globs, offsetof(struct language_rule, file_loaders), OPTIONAL },
	{ "path-setters", read_globs, offsetof(struct language_rule, path_setters), OPTIONAL },
	{ "folders", read_strings, offsetof(struct language_rule, folders), OPTIONAL },
	{ "variable", read_name, offsetof(struct language_rule, variable), OPTIONAL },
	{ "trees", read_path_globs, offsetof(struct language_rule, trees), OPTIONAL },
	{ "modules", read_strings, offsetof(struct language_rule, modules), OPTIONAL },
	{ "installed", read_globs, offsetof(struct language_rule, installed), OPTIONAL },
	{ "except", read_globs, offsetof(struct language_rule, except), OPTIONAL },
	{ 0 },
};

int read_language_rule(struct pack *pack, const struct node *node, struct language_rule *all)
{
	const struct node *name = node->type == NODE_MAP ? field_of(node, "name") : NULL;
	enum language language = LANGUAGE_OTHER;
	int status = name ? read_language(pack, name, &language) : 0;

	if (status < 0)
		return status;
	return read_map(pack, node, "a language", { language_fields, &all[language] });
}

static int read_interaction(struct pack *pack, const struct node *node, void *member)
{
	static const char *const names[] = { "none", "terminal", "desktop", NULL };
	unsigned choice = 0;
	int status = read_choice(pack, node, names, &choice);

	*(enum interaction *)member = (enum interaction)choice;
	return status;
}

static const struct field editor_fields[] = {
	{ "names", read_names, offsetof(struct editor, names), REQUIRED },
	{ "with", read_options, offsetof(struct editor, with), OPTIONAL },
	{ "takes-value", read_options, offsetof(struct editor, takes_value), OPTIONAL },
	{ "unless", read_pattern, offsetof(struct editor, unless), OPTIONAL },
	{ "interactive", read_interaction, offsetof(struct editor, interactive), OPTIONAL },
	{ 0 },
};

int read_editor(struct pack *pack, const struct node *node, struct editor *editor)
{
	editor->origin = pack_origin(pack, node);
	return read_map(pack, node, "an editor", { editor_fields, editor });
}

static const struct field signal_fields[] = {
	{ "id", read_name, offsetof(struct signal, id), REQUIRED },
	{ "says", read_text, offsetof(struct signal, says), REQUIRED },
	{ "finds", read_pattern, offsetof(struct signal, finds), REQUIRED },
	{ "unless", read_pattern, offsetof(struct signal, unless), OPTIONAL },
	{ "new", read_bool, offsetof(struct signal, only_new), OPTIONAL },
	{ 0 },
};

int read_signal(struct pack *pack, const struct node *node, struct signal *signal)
{
	return read_map(pack, node, "a signal", { signal_fields, signal });
}
