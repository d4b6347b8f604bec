#include "sandbox/addresses.h"

#include "base/path.h"
#include "formats/config.h"
#include "sandbox/request.h"

#include <regex.h>

/* Where the person may have written an address, and the variable that takes it inside. */
struct address_source {
	const char *variable, *file, *find;
};

struct registries {
	struct plan *plan;
	const struct own_files *files;
	struct strings
		used; /* Their names. A later file may add to one without marks of its own. */
};

int addresses_allow_hosts(struct plan *plan, const struct node *hosts, struct arena *arena,
			  struct error *err)
{
	int status = config_texts(&plan->hosts, hosts, arena, err);

	vec_each (host, &plan->hosts)
		if (status == 0 && allowance_check(*host, err) < 0)
			status = error_wrap(err, -EINVAL, "line %u", hosts->line);
	return status;
}

/* Allows the host of each URL in text, and returns text without the URLs' names and passwords. */
static const char *allow_urls(struct plan *plan, const char *text, struct arena *arena)
{
	scoped(buf_free) struct buf plain = { 0 };

	for (const char *mark; (mark = strstr(text, "://"));) {
		bool secure = mark > text && mark[-1] == 's';
		const char *host = mark + strlen("://");
		const char *at = memrchr(host, '@', strcspn(host, "/ \t"));
		struct destination to;

		buf_add(&plain, text, (size_t)(host - text));
		text = at ? at + 1 : host;
		if (!destination_parse(&to, (struct str){ text, strcspn(text, "/?#,| \t") }))
			continue;
		if (!to.port)
			to.port = secure ? 443 : 80;
		strings_add(arena, &plan->hosts, destination_text(&to, arena));
	}
	return arena_printf(arena, "%s%s", buf_str(&plain).data, text);
}

static int read_source(void *context, const struct node *field, struct error *err)
{
	struct address_source *source = context;

	if (streq(field->key.data, "variable"))
		return config_text(&source->variable, field, err);
	if (streq(field->key.data, "file"))
		return config_text(&source->file, field, err);
	if (streq(field->key.data, "find"))
		return config_text(&source->find, field, err);
	return config_unknown(field, err);
}

/* Appends the first group of each line that matches. Returns false for a malformed expression. */
static bool find_in(struct strings *out, const char *text, const char *find, struct arena *arena)
{
	regmatch_t groups[2];
	regex_t regex;

	if (regcomp(&regex, find, REG_EXTENDED) != 0)
		return false;
	for (char *rest = arena_strdup(arena, text), *line; (line = strsep(&rest, "\r\n"));)
		if (regexec(&regex, line, countof(groups), groups, 0) == 0 && groups[1].rm_so >= 0)
			vec_push(arena, out,
				 arena_copy(arena, line + groups[1].rm_so,
					    (size_t)(groups[1].rm_eo - groups[1].rm_so)));
	regfree(&regex);
	return true;
}

static int allow_source(struct plan *plan, const struct node *node, const struct own_files *files,
			struct error *err)
{
	struct arena *arena = files->arena;
	struct address_source source = { 0 };
	struct strings found = { 0 };
	int status = config_fields(node, read_source, &source, err);

	if (status < 0)
		return status;
	if (!source.file != !source.find || (source.variable && !is_variable_name(source.variable)))
		return error_say(err, EINVAL,
				 "line %u: expected a variable, or a file with find, or all three",
				 node->line);
	const char *text = source.file ? own_text(files, source.file) : NULL;
	const char *value = source.variable ? getenv(source.variable) : NULL;

	/* As for the tools themselves, the variable overrides the file. */
	if (value && *value)
		vec_push(arena, &found, value);
	else if (text && !find_in(&found, text, source.find, arena))
		return error_say(err, EINVAL, "line %u: the regular expression is malformed",
				 node->line);
	vec_each (address, &found) {
		const char *plain = allow_urls(plan, *address, arena);

		if (source.variable)
			plan_setenv(plan, source.variable, plain, arena);
	}
	return 0;
}

int addresses_allow_own(struct plan *plan, const struct node *sources,
			const struct own_files *files, struct error *err)
{
	int status = 0;

	if (sources->type != NODE_LIST)
		return error_say(err, EINVAL, "line %u: expected a list", sources->line);
	for (const struct node *node = sources->first; node && status == 0; node = node->next)
		status = allow_source(plan, node, files, err);
	return status;
}

/* Looks at the top of the workspace, one folder down, and where the command starts. */
static bool has_any(const struct plan *plan, const struct strings *names, struct arena *arena)
{
	struct strings found = { 0 };

	for (size_t i = 0; i < names->len && !found.len; i++) {
		config_glob_in(&found, plan->root, arena_printf(arena, "/{,*/}%s", names->at[i]),
			       arena);
		config_glob_in(&found, plan->cwd, arena_printf(arena, "/%s", names->at[i]), arena);
	}
	return found.len > 0;
}

static int read_registry_field(void *context, const struct node *field, struct error *err)
{
	struct registries *registries = context;
	struct plan unused = { 0 }; /* Mistakes are reported whichever project this is. */
	bool used = strings_has(&registries->used, field->parent->key.data);
	struct plan *plan = used ? registries->plan : &unused;

	if (streq(field->key.data, "hosts"))
		return addresses_allow_hosts(plan, field, registries->files->arena, err);
	if (streq(field->key.data, "addresses"))
		return addresses_allow_own(plan, field, registries->files, err);
	return streq(field->key.data, "marks") ? 0 : config_unknown(field, err);
}

static int read_registry(void *context, const struct node *node, struct error *err)
{
	struct registries *registries = context;
	struct arena *arena = registries->files->arena;
	const struct node *marks = node_child(node, str_of("marks"));
	struct strings names = { 0 };
	int status = marks ? config_texts(&names, marks, arena, err) : 0;

	if (status < 0)
		return status;
	if (has_any(registries->plan, &names, arena))
		strings_add(arena, &registries->used, node->key.data);
	return config_fields(node, read_registry_field, registries, err);
}

int addresses_allow_registries(struct plan *plan, const struct own_files *files,
			       const struct dirs *dirs, struct error *err)
{
	const char *tiers[] = { dirs->data, dirs->admin, dirs->config };
	struct registries registries = { plan, files, { 0 } };

	for (size_t i = 0; i < countof(tiers); i++) {
		const char *file =
			path_join(files->arena, tiers[i], "rules/sandbox/registries.yaml");
		int status = config_load(file, read_registry, &registries, files->arena, err);

		if (status < 0 && (status != -ENOENT || tiers[i] == dirs->data))
			return status;
	}
	return 0;
}
