#include "audit/checks.h"

#include "base/path.h"
#include "formats/config.h"

#include <regex.h>

static const char *const severities[] = { "critical", "high", "medium", "low", NULL };
static const char *const areas[] = { "execute", "write", "reach", "protection", NULL };

/* Where a field goes: one of the three. */
struct slot {
	const char *key;
	const char **text;
	struct strings *texts;
	bool *flag;
};

struct filling {
	const struct slot *slots; /* Ends with a NULL key. */
	struct arena *arena;
};

struct loader {
	struct checks *checks;
	struct arena *arena;
};

const char *severity_name(enum severity severity)
{
	return severities[severity];
}

const char *area_name(enum area area)
{
	return areas[area];
}

static int index_of(const char *name, const char *const *names)
{
	for (int i = 0; names[i]; i++)
		if (streq(name, names[i]))
			return i;
	return -1;
}

static int fill_slot(void *context, const struct node *field, struct error *err)
{
	const struct filling *filling = context;

	for (const struct slot *slot = filling->slots; slot->key; slot++) {
		if (!streq(slot->key, field->key.data))
			continue;
		if (slot->texts)
			return config_texts(slot->texts, field, filling->arena, err);
		return slot->text ? config_text(slot->text, field, err)
				  : config_bool(slot->flag, field, err);
	}
	return config_unknown(field, err);
}

static int fill(const struct loader *loader, const struct slot *slots, const struct node *map,
		struct error *err)
{
	return config_fields(map, fill_slot, &(struct filling){ slots, loader->arena }, err);
}

static int mistake(const struct node *node, const char *cause, struct error *err)
{
	return error_say(err, EINVAL, "line %u: %s", node->line, cause);
}

static int read_settings(void *context, const struct node *node, struct error *err)
{
	const struct loader *loader = context;
	struct settings *settings = arena_new(loader->arena, struct settings);
	const char *format = NULL;
	const struct slot slots[] = {
		{ "format", .text = &format },
		{ "files", .texts = &settings->files },
		{ "signs", .texts = &settings->signs },
		{ "separate", .flag = &settings->separate },
		{ 0 },
	};
	int status = fill(loader, slots, node, err);

	if (status < 0)
		return status;
	settings->name = node->key.data;
	settings->format = format ? format_find(format) : NULL;
	if (format && !settings->format)
		return mistake(node, "unknown format", err);
	vec_push(loader->arena, &loader->checks->settings, settings);
	return 0;
}

static int read_permit(const struct loader *loader, const struct node *node, struct error *err)
{
	struct permit permit = { 0 };
	const struct slot slots[] = { { "commands", .texts = &permit.commands },
				      { "says", .text = &permit.says },
				      { 0 } };
	int status = fill(loader, slots, node, err);

	if (status == 0 && !permit.says)
		status = mistake(node, "a permit needs says", err);
	if (status == 0)
		vec_push(loader->arena, &loader->checks->permits, permit);
	return status;
}

static bool compiles(const char *pattern, size_t groups)
{
	regex_t regex;

	if (!pattern)
		return true;
	if (regcomp(&regex, pattern, REG_EXTENDED) != 0)
		return false;
	bool enough = regex.re_nsub >= groups;

	regfree(&regex);
	return enough;
}

static bool keys_are_valid(const struct check *check)
{
	scoped(arena_free) struct arena scratch = { 0 };

	vec_each (key, &check->keys)
		if (!pointer_split(&(struct steps){ 0 }, *key, &scratch))
			return false;
	if (!check->settings)
		return true;
	return check->settings->format ? check->keys.len > 0 : check->keys.len == 0;
}

/* A check's fields that name something else. */
struct check_names {
	const char *area, *severity, *settings, *waiver;
};

/* Returns what is wrong, or NULL. */
static const char *resolve_names(struct check *check, const struct checks *checks,
				 const struct check_names *names)
{
	int area = index_of(names->area, areas), severity = index_of(names->severity, severities);

	vec_each (settings, &checks->settings)
		if (streq((*settings)->name, names->settings))
			check->settings = *settings;
	vec_each (other, &checks->all)
		if (streq((*other)->id, names->waiver))
			check->waiver = *other;
	if (!check->says || !check->fix || area < 0 || severity < 0)
		return "a check needs says, fix, an area (execute, write, reach or protection) and "
		       "a severity (critical, high, medium or low)";
	bool unknown_settings = *names->settings && !check->settings;
	bool unknown_waiver = *names->waiver && !check->waiver;

	if (unknown_settings || unknown_waiver)
		return "it names settings or a check that nothing above defines";
	if (!keys_are_valid(check))
		return "keys are JSON Pointers, and go with settings that have a format";
	if (!compiles(check->matches, 0) || !compiles(check->unless, 0) ||
	    !compiles(check->secret, 0) || !compiles(check->command, 1))
		return "a regular expression is malformed, or that of command has no group";
	check->area = (enum area)area;
	check->severity = (enum severity)severity;
	return NULL;
}

static int read_check(void *context, const struct node *node, struct error *err)
{
	const struct loader *loader = context;
	struct check *check = arena_new(loader->arena, struct check);
	struct check_names names = { "", "", "", "" };
	const struct slot slots[] = {
		{ "area", .text = &names.area },
		{ "severity", .text = &names.severity },
		{ "says", .text = &check->says },
		{ "fix", .text = &check->fix },
		{ "contained", .flag = &check->contained },
		{ "waived-by", .text = &names.waiver },
		{ "exists", .texts = &check->exists },
		{ "readable", .texts = &check->readable },
		{ "searched", .texts = &check->searched },
		{ "secret", .text = &check->secret },
		{ "writable", .texts = &check->writable },
		{ "sockets", .texts = &check->sockets },
		{ "abstract", .texts = &check->abstract },
		{ "linked", .texts = &check->linked },
		{ "variables", .texts = &check->variables },
		{ "settings", .text = &names.settings },
		{ "keys", .texts = &check->keys },
		{ "is", .texts = &check->is },
		{ "is-not", .texts = &check->is_not },
		{ "needs", .texts = &check->needs },
		{ "waived-if", .texts = &check->waived_if },
		{ "matches", .text = &check->matches },
		{ "command", .text = &check->command },
		{ "unless", .text = &check->unless },
		{ "beside", .text = &check->beside },
		{ "covers", .flag = &check->covers },
		{ 0 },
	};

	*check = (struct check){ .id = node->key.data, .contained = true };
	int status = fill(loader, slots, node, err);
	const char *wrong = status == 0 ? resolve_names(check, loader->checks, &names) : NULL;

	vec_push(loader->arena, &loader->checks->all, check);
	return wrong ? mistake(node, wrong, err) : status;
}

static int read_section(void *context, const struct node *field, struct error *err)
{
	struct loader *loader = context;
	const char *key = field->key.data;
	int status = 0;

	if (streq(key, "settings"))
		return config_fields(field, read_settings, loader, err);
	if (streq(key, "checks"))
		return config_fields(field, read_check, loader, err);
	if (streq(key, "temporary"))
		return config_texts(&loader->checks->temporary, field, loader->arena, err);
	if (streq(key, "accept"))
		return config_texts(&loader->checks->accepted, field, loader->arena, err);
	if (!streq(key, "permits"))
		return config_unknown(field, err);
	if (field->type != NODE_LIST)
		return mistake(field, "expected a list", err);
	for (const struct node *item = field->first; item && status == 0; item = item->next)
		status = read_permit(loader, item, err);
	return status;
}

int checks_load(struct checks *out, const struct dirs *dirs, struct arena *arena, struct error *err)
{
	const char *tiers[] = { dirs->data, dirs->admin, dirs->config };
	struct loader loader = { out, arena };

	for (size_t i = 0; i < countof(tiers); i++) {
		int status = config_load(path_join(arena, tiers[i], "rules/audit/checks.yaml"),
					 read_section, &loader, arena, err);
		bool optional = i > 0;

		if (status < 0 && !(optional && status == -ENOENT))
			return status;
	}
	return 0;
}
