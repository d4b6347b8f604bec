/*
 * Finds and parses the packs' files, and puts them together: a later tier replaces or extends
 * what an earlier one has, unless the administrator's has locked it.
 */
#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "policy/pack.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
	PACK_VERSION = 1,
	MAX_PACK_BYTES = 4 << 20,
};

struct packs {
	VEC(struct pack);
};

/* The packs' files as they are now. */
struct listing {
	struct packs packs;
	struct buf state;
	int64_t since;
	const struct parsed_packs *parsed;
	struct arena arena;
};

static void listing_free(struct listing *listing)
{
	buf_free(&listing->state);
	arena_free(&listing->arena);
}

/* Editors keep their locks and backups under hidden names. */
static int is_pack(const struct dirent *entry)
{
	return glob_name("[!.]*.yaml", entry->d_name) || glob_name("[!.]*.yml", entry->d_name);
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

/* A file that cannot be seen is listed all the same, and reading it gives the cause. */
static struct pack list_file(struct listing *listing, const char *file, enum tier tier)
{
	struct stat st = { 0 };

	(void)stat(file, &st);
	/* Unlike mtime, an installer cannot carry ctime over from the package. */
	struct pack pack = { .file = file, .tier = tier, .since = clock_ns(st.st_ctim) };

	buf_printf(&listing->state, "%s %ju %jd %" PRId64 "\n", file, (uintmax_t)st.st_ino,
		   (intmax_t)st.st_size, pack.since);
	listing->since = MAX(listing->since, pack.since);
	return pack;
}

static int list_tier(struct listing *listing, const char *dir, enum tier tier, struct error *err)
{
	const char *folder = path_join(&listing->arena, dir, "rules");
	struct dirent **names = NULL;
	struct stat st;
	int count = stat(folder, &st) < 0 ? -1 : scandir(folder, &names, is_pack, by_name);

	if (count < 0 && errno == ENOENT && tier != TIER_SHIPPED)
		return 0;
	if (count < 0)
		return error_set(err, errno, "cannot read the rule packs in %s", folder);
	listing->since = MAX(listing->since, clock_ns(st.st_ctim));
	for (int i = 0; i < count; i++) {
		const char *file = path_join(&listing->arena, folder, names[i]->d_name);

		vec_push(&listing->arena, &listing->packs, list_file(listing, file, tier));
		free(names[i]);
	}
	free(names);
	if (count == 0 && tier == TIER_SHIPPED)
		return error_say(err, ENOENT, "%s has no rule packs: install hostgate again",
				 folder);
	return 0;
}

static int list_packs(struct listing *listing, const struct dirs *dirs, struct error *err)
{
	int status = list_tier(listing, dirs->data, TIER_SHIPPED, err);

	if (status == 0 && dirs->admin)
		status = list_tier(listing, dirs->admin, TIER_ADMIN, err);
	if (status == 0 && dirs->config)
		status = list_tier(listing, dirs->config, TIER_PERSON, err);
	return status;
}

static int parse_pack(struct pack *pack, struct listing *listing, struct error *err)
{
	scoped(buf_free) struct buf text = { 0 };
	struct arena *scratch = &listing->arena;

	if (pack->root)
		return 0;
	int status = io_load(&text, pack->file, MAX_PACK_BYTES, err);

	if (status == -EFBIG)
		return error_say(err, EFBIG, "%s is larger than the limit of %d MiB", pack->file,
				 MAX_PACK_BYTES >> 20);
	if (status < 0)
		return status;
	pack->text = checksum_of(buf_str(&text));
	struct node *root = parsed_packs_find(listing->parsed, &pack->text, scratch);

	if (!root)
		status = yaml_read_unique(&root, buf_str(&text), scratch, err);
	if (status < 0 && skip_prefix(err->text, "line "))
		return error_say(err, -status, "%s:%s", pack->file,
				 skip_prefix(err->text, "line "));
	if (status < 0)
		return error_wrap(err, status, "%s", pack->file);
	const struct node *name = field_of(root, "pack");
	const char *base = path_base(pack->file);

	pack->root = root;
	pack->name = name && name->type == NODE_STRING
			     ? name->text.data
			     : arena_copy(scratch, base, strcspn(base, "."));
	return 0;
}

static bool same_file(const char *a, const char *b)
{
	struct stat one, other;

	return stat(a, &one) == 0 && stat(b, &other) == 0 && one.st_dev == other.st_dev &&
	       one.st_ino == other.st_ino;
}

/* The listed pack that extra stands in for: the same file, or else the last of its name. */
static struct pack *find_replaced(struct listing *listing, const struct pack *extra)
{
	struct pack *named = NULL;
	struct error ignored;

	vec_each (pack, &listing->packs) {
		if (same_file(pack->file, extra->file))
			return pack;
		/* One that does not parse goes by its file's name: extra may be its repair. */
		bool parses = parse_pack(pack, listing, &ignored) == 0;

		if (parses && streq(pack->name, extra->name))
			named = pack;
		if (!parses && streq(path_base(pack->file), path_base(extra->file)))
			named = pack;
	}
	return named;
}

static int list_extra(struct listing *listing, const char *file, struct error *err)
{
	struct pack extra = list_file(listing, file, TIER_PERSON);
	int status = parse_pack(&extra, listing, err);

	if (status < 0)
		return status;
	struct pack *replaced = find_replaced(listing, &extra);

	if (replaced) {
		extra.tier = replaced->tier;
		*replaced = extra;
	} else {
		vec_push(&listing->arena, &listing->packs, extra);
	}
	return 0;
}

struct merge {
	struct policy *policy;
	struct map locked_rules, locked_variables,
		locked_languages; /* To the administrator's pack. */
};

static int locked(const struct pack *pack, const struct node *node, const char *what,
		  const char *name, const char *file)
{
	return pack_fail(pack, node, "%s \"%s\" is locked by the administrator's %s", what, name,
			 file);
}

/* An administrator's pack locks the name, and the person's is refused a locked one. */
static int claim(struct map *locks, struct pack *pack, const struct node *node, const char *what,
		 const char *name)
{
	const struct pack *owner = map_get(locks, str_of(name));

	if (pack->tier == TIER_ADMIN)
		map_put(locks, str_of(name), pack);
	if (pack->tier == TIER_PERSON && owner)
		return locked(pack, node, what, name, owner->file);
	return 0;
}

static int unknown_rule(const struct merge *merge, const struct pack *pack, const struct node *node)
{
	struct strings ids = { 0 };

	vec_each (rule, &merge->policy->rules)
		vec_push(pack->scratch, &ids, (*rule)->id);
	return pack_fail(pack, node, "there is no rule \"%s\"%s", node->text.data,
			 pack_suggest(pack, node->text.data, &ids));
}

static int add_rule(struct pack *pack, const struct node *node, void *context)
{
	struct merge *merge = context;
	struct policy *policy = merge->policy;
	struct rule rule;

	if (field_of(node, "extends"))
		return 0;
	int status = read_rule(pack, node, &rule);

	if (status < 0)
		return status;
	struct rule *place = map_get(&policy->private->rules, str_of(rule.id));

	if (place && place->tier == pack->tier)
		return pack_fail(pack, node, "the id \"%s\" is taken by %s:%u", rule.id,
				 place->file, place->line);
	if (!place) {
		place = arena_new(pack->arena, struct rule);
		map_put(&policy->private->rules, str_of(rule.id), place);
		vec_push(pack->arena, &policy->rules, place);
	}
	*place = rule;
	return claim(&merge->locked_rules, pack, node, "the rule", rule.id);
}

static int add_extension(struct pack *pack, const struct node *node, void *context)
{
	struct merge *merge = context;
	const struct node *extends = field_of(node, "extends");
	const char *id = NULL;
	int status = extends ? read_name(pack, extends, &id) : 0;

	if (!extends || status < 0)
		return status;
	struct rule *rule = map_get(&merge->policy->private->rules, str_of(id));

	if (!rule)
		return unknown_rule(merge, pack, extends);
	status = claim(&merge->locked_rules, pack, extends, "the rule", id);
	return status < 0 ? status : read_extension(pack, node, rule);
}

/* Returns 1 if a tool or runner with these names replaces an older one, and 0 if not. */
static int replaces(struct merge *merge, struct pack *pack, const struct node *node,
		    const struct strings *names, const struct strings *older,
		    const struct origin *origin)
{
	if (pack->tier == TIER_PERSON && origin->tier == TIER_ADMIN)
		vec_each (name, names)
			vec_each (taken, older)
				if (glob_name(*taken, *name) || glob_name(*name, *taken))
					return locked(pack, node, "the program", *taken,
						      origin->file);
	if (!streq(names->at[0], older->at[0]))
		return 0;
	if (origin->file == pack->file)
		return pack_fail(pack, node, "\"%s\" is described on line %u already", names->at[0],
				 origin->line);
	if (origin->tier == pack->tier)
		vec_push(pack->arena, &merge->policy->warnings,
			 arena_printf(pack->arena, "%s:%u: \"%s\" replaces the one at %s:%u",
				      pack->file, node->line, names->at[0], origin->file,
				      origin->line));
	return 1;
}

static int add_tool(struct pack *pack, const struct node *node, void *context)
{
	struct merge *merge = context;
	struct tool *tool = arena_new(pack->arena, struct tool);
	const struct tool **place = NULL;
	int status = read_tool(pack, node, tool);

	for (size_t i = 0; status >= 0 && i < merge->policy->tools.len; i++) {
		const struct tool **older = &merge->policy->tools.at[i];

		status = replaces(merge, pack, node, &tool->names, &(*older)->names,
				  &(*older)->origin);
		if (status > 0)
			place = older;
	}
	if (place)
		*place = tool;
	else
		vec_push(pack->arena, &merge->policy->tools, tool);
	return status;
}

static int add_runner(struct pack *pack, const struct node *node, void *context)
{
	struct merge *merge = context;
	struct runner *runner = arena_new(pack->arena, struct runner);
	const struct runner **place = NULL;
	int status = read_runner(pack, node, runner);

	for (size_t i = 0; status >= 0 && i < merge->policy->runners.len; i++) {
		const struct runner **older = &merge->policy->runners.at[i];

		status = replaces(merge, pack, node, &runner->names, &(*older)->names,
				  &(*older)->origin);
		if (status > 0)
			place = older;
	}
	if (place)
		*place = runner;
	else
		vec_push(pack->arena, &merge->policy->runners, runner);
	return status;
}

static int add_language(struct pack *pack, const struct node *node, void *context)
{
	struct merge *merge = context;
	int status = read_language_rule(pack, node, merge->policy->languages);

	if (status < 0)
		return status;
	return claim(&merge->locked_languages, pack, node, "the language",
		     field_of(node, "name")->text.data);
}

static int add_editor(struct pack *pack, const struct node *node, void *context)
{
	struct merge *merge = context;
	struct editor *editor = arena_new(pack->arena, struct editor);
	int status = read_editor(pack, node, editor);

	vec_each (older, &merge->policy->editors)
		if (status >= 0)
			status = replaces(merge, pack, node, &editor->names, &(*older)->names,
					  &(*older)->origin);
	vec_push(pack->arena, &merge->policy->editors, editor);
	return status;
}

static int add_signal(struct pack *pack, const struct node *node, void *context)
{
	struct merge *merge = context;
	struct signal signal = { 0 };
	int status = read_signal(pack, node, &signal);

	vec_push(pack->arena, &merge->policy->signals, signal);
	return status;
}

static int set_variable(struct merge *merge, struct pack *pack, const struct node *node)
{
	static const char *const meanings[] = { "home", "top", NULL };
	unsigned choice = 0;
	int status = read_choice(pack, node, meanings, &choice);

	if (status < 0)
		return status;
	struct variable variable = { str_copy(pack->arena, node->key).data, meanings[choice] };
	struct variable *place = NULL;

	vec_each (older, &merge->policy->variables)
		if (streq(older->name, variable.name))
			place = older;
	if (place)
		*place = variable;
	else
		vec_push(pack->arena, &merge->policy->variables, variable);
	return claim(&merge->locked_variables, pack, node, "the variable", variable.name);
}

static int read_variables(struct pack *pack, const struct node *node, void *context)
{
	if (node->type != NODE_MAP)
		return pack_fail(pack, node, "\"variables\" needs a map from names to home or top");
	node_each (child, node) {
		int status = set_variable(context, pack, child);

		if (status < 0)
			return status;
	}
	return 0;
}

static int read_pattern_names(struct pack *pack, const struct node *node, void *context)
{
	(void)context;
	if (node->type != NODE_MAP)
		return pack_fail(pack, node, "\"patterns\" needs a map from names to patterns");
	node_each (child, node) {
		const struct pattern *checked = NULL;
		int status = read_pattern(pack, child, &checked);

		if (status < 0)
			return status;
		vec_push(pack->arena, &pack->names,
			 (struct pattern_name){ str_copy(pack->arena, child->key).data,
						str_copy(pack->arena, child->text).data });
	}
	return 0;
}

static int add_mark(struct pack *pack, const struct node *node, void *member)
{
	const char *mark = NULL;
	int status = read_text(pack, node, &mark);

	if (status == 0)
		strings_add(pack->arena, member, mark);
	return status;
}

static const struct field header_fields[] = {
	{ "version", NULL, 0, REQUIRED },
	{ "pack", read_name, offsetof(struct pack, name), OPTIONAL },
	{ "patterns", read_pattern_names, 0, OPTIONAL },
	{ 0 },
};

static const struct field mark_fields[] = {
	{ "agent-marks", add_mark, offsetof(struct policy, agent_marks), REPEATED },
	{ "busy-marks", add_mark, offsetof(struct policy, busy_marks), REPEATED },
	{ "bystanders", add_mark, offsetof(struct policy, bystanders), REPEATED },
	{ "viewers", add_mark, offsetof(struct policy, viewers), REPEATED },
	{ "safeguards", add_mark, offsetof(struct policy, safeguards), REPEATED },
	{ 0 },
};

static const struct field body_fields[] = {
	{ "variables", read_variables, 0, OPTIONAL }, { "rules", add_rule, 0, REPEATED },
	{ "tools", add_tool, 0, REPEATED },	      { "runners", add_runner, 0, REPEATED },
	{ "languages", add_language, 0, REPEATED },   { "editors", add_editor, 0, REPEATED },
	{ "signals", add_signal, 0, REPEATED },	      { 0 },
};

static int read_pack(struct merge *merge, struct pack *pack)
{
	const struct node *node = field_of(pack->root, "version");
	unsigned version = PACK_VERSION;
	/* This comes first, since a newer pack's fields would be reported as mistakes. */
	int status = node ? read_count(pack, node, &version) : 0;

	if (status < 0)
		return status;
	if (version != PACK_VERSION)
		return pack_fail(pack, node,
				 "the pack has version %u, and this hostgate reads %d%s", version,
				 PACK_VERSION, version ? ": upgrade hostgate" : "");
	return read_map(pack, pack->root, "a pack", { header_fields, pack },
			{ mark_fields, merge->policy }, { body_fields, merge });
}

/* Extensions wait for the rest of their tier, so that file names need no order. */
static int read_tier(struct merge *merge, const struct packs *packs, enum tier tier)
{
	int status = 0;

	vec_each (pack, packs)
		if (status == 0 && pack->tier == tier)
			status = read_pack(merge, pack);
	vec_each (pack, packs)
		if (status == 0 && pack->tier == tier && field_of(pack->root, "rules"))
			status = read_each(pack, field_of(pack->root, "rules"), add_extension,
					   merge);
	return status;
}

static int check_references(struct merge *merge, struct pack *pack)
{
	vec_each (use, &pack->references) {
		const struct pack *owner = map_get(&merge->locked_rules, str_of(use->id));

		if (!policy_rule(merge->policy, use->id))
			return unknown_rule(merge, pack, use->node);
		if (use->hides && owner && pack->tier == TIER_PERSON)
			return locked(pack, use->node, "the rule", use->id, owner->file);
	}
	return 0;
}

/* Reads parsed packs, which are in the order of their tiers, into the policy. */
static int merge_packs(struct policy *policy, const struct packs *packs)
{
	struct merge merge = { .policy = policy };
	int status = 0;

	for (enum tier tier = TIER_SHIPPED; status == 0 && tier <= TIER_PERSON; tier++)
		status = read_tier(&merge, packs, tier);
	vec_each (pack, packs)
		if (status == 0)
			status = check_references(&merge, pack);
	map_free(&merge.locked_rules);
	map_free(&merge.locked_variables);
	map_free(&merge.locked_languages);
	return status;
}

static int read_packs(struct policy *policy, struct listing *listing, struct error *err)
{
	scoped(buf_free) struct buf texts = { 0 };

	vec_each (pack, &listing->packs) {
		int status = parse_pack(pack, listing, err);

		if (status < 0)
			return status;
		encode_number(&texts, pack->tier);
		encode_str(&texts, checksum_str(&pack->text));
		pack->file = arena_strdup(&policy->arena, pack->file);
		pack->name = arena_strdup(&policy->arena, pack->name);
		pack->arena = &policy->arena;
		pack->scratch = &listing->arena;
		pack->err = err;
		pack->patterns = &policy->private->patterns;
		vec_push(&policy->arena, &policy->files, pack->file);
	}
	policy->since = listing->since;
	policy->identity = checksum_of(buf_str(&texts));
	return merge_packs(policy, &listing->packs);
}

int policy_load(struct policy **out, const struct dirs *dirs, const char *extra, struct error *err)
{
	scoped(listing_free) struct listing listing = { 0 };
	int status = list_packs(&listing, dirs, err);

	if (status < 0)
		return status;
	struct policy *policy = xcalloc(1, sizeof(*policy));
	struct arena *arena = &policy->arena;

	policy->private = arena_new(arena, struct policy_private);
	policy->private->listing = str_copy(arena, buf_str(&listing.state)).data;
	policy->private->dirs = (struct dirs){
		.data = arena_strdup(arena, dirs->data),
		.admin = arena_strdup(arena, dirs->admin),
		.config = arena_strdup(arena, dirs->config),
	};
	parsed_packs_open(&policy->private->parsed, dirs->data);
	listing.parsed = &policy->private->parsed;
	if (extra)
		status = list_extra(&listing, extra, err);
	if (status == 0)
		status = read_packs(policy, &listing, err);
	if (status < 0) {
		policy_free(policy);
		return status;
	}
	policy->private->globs = glob_index_new(policy);
	programs_index(policy);
	*out = policy;
	return 0;
}

bool policy_is_stale(const struct policy *policy)
{
	scoped(listing_free) struct listing listing = { 0 };
	struct error ignored;

	return list_packs(&listing, &policy->private->dirs, &ignored) < 0 ||
	       !streq(buf_str(&listing.state).data, policy->private->listing);
}

int policy_verify(const struct policy *policy, struct error *err)
{
	vec_each (rule, &policy->rules)
		rule_clauses(*rule);
	vec_each (pattern, &policy->private->patterns) {
		int status = pattern_verify(*pattern, err);

		if (status < 0)
			return status;
	}
	return 0;
}

void policy_free(struct policy *policy)
{
	if (!policy)
		return;
	vec_each (pattern, &policy->private->patterns)
		pattern_release(*pattern);
	glob_index_free(policy->private->globs);
	parsed_packs_close(&policy->private->parsed);
	map_free(&policy->private->rules);
	arena_free(&policy->arena);
	free(policy);
}

const struct rule *policy_rule(const struct policy *policy, const char *id)
{
	return map_get(&policy->private->rules, str_of(id));
}
