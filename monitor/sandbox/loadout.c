#include "sandbox/loadout.h"

#include "base/io.h"
#include "base/path.h"
#include "formats/config.h"
#include "os/child.h"
#include "sandbox/request.h"

struct loadout {
	struct plan *plan;
	const struct dirs *dirs;
	struct arena *arena;
	struct strings command, programs, read, write, skills;
	const char *skills_in;
	bool keeps_home;
};

static int read_hosts(struct loadout *loadout, const struct node *field, struct error *err)
{
	struct strings *hosts = &loadout->plan->hosts;
	int status = config_texts(hosts, field, loadout->arena, err);

	vec_each (host, hosts)
		if (status == 0 && allowance_check(*host, err) < 0)
			status = error_wrap(err, -EINVAL, "line %u", field->line);
	return status;
}

/* A member of "set" or of "credentials". */
static int read_variable(void *context, const struct node *field, struct error *err)
{
	struct loadout *loadout = context;
	const char *name = field->key.data, *text = "";
	int status = config_text(&text, field, err);

	if (status == 0 && !is_variable_name(name))
		status = error_say(err, EINVAL, "line %u: expected the name of a variable",
				   field->line);
	if (status < 0)
		return status;
	if (streq(field->parent->key.data, "set"))
		plan_setenv(loadout->plan, name, text, loadout->arena);
	else
		credential_add(loadout->plan, name, text, loadout->arena);
	return 0;
}

/* Unlike the other lists, this replaces an earlier one and may have a word twice. */
static int read_command(struct loadout *loadout, const struct node *field, struct error *err)
{
	int status = 0;

	loadout->command = (struct strings){ 0 };
	if (field->type != NODE_LIST)
		return error_say(err, EINVAL, "line %u: expected a list of words", field->line);
	for (const struct node *word = field->first; word && status == 0; word = word->next) {
		vec_push(loadout->arena, &loadout->command, "");
		status = config_text(&loadout->command.at[loadout->command.len - 1], word, err);
	}
	return status;
}

static int read_field(void *context, const struct node *field, struct error *err)
{
	struct loadout *loadout = context;
	const char *key = field->key.data;
	const struct {
		const char *key;
		struct strings *list;
	} lists[] = {
		{ "env", &loadout->plan->passed }, { "programs", &loadout->programs },
		{ "read", &loadout->read },	   { "write", &loadout->write },
		{ "skills", &loadout->skills },
	};

	for (size_t i = 0; i < countof(lists); i++)
		if (streq(key, lists[i].key))
			return config_texts(lists[i].list, field, loadout->arena, err);
	if (streq(key, "hosts"))
		return read_hosts(loadout, field, err);
	if (streq(key, "set") || streq(key, "credentials"))
		return config_fields(field, read_variable, loadout, err);
	if (streq(key, "command"))
		return read_command(loadout, field, err);
	if (streq(key, "skills-in"))
		return config_text(&loadout->skills_in, field, err);
	if (streq(key, "keep-home"))
		return config_bool(&loadout->keeps_home, field, err);
	return config_unknown(field, err);
}

static const char *objection(const struct loadout *loadout, const struct mount *mount,
			     const char *given)
{
	const struct plan *plan = loadout->plan;
	const char *real = mount->source;

	if (path_within(given, plan->root) || path_within(real, plan->root) ||
	    path_within(plan->root, real))
		return "it overlaps the workspace";
	if (path_within(io_resolve(loadout->arena, "", plan->home), real))
		return "it holds your whole home";
	if (path_within(real, "/proc") ||
	    path_within(real, io_resolve(loadout->arena, "", loadout->dirs->state)))
		return "that would open the walls";
	return NULL;
}

/* Shows what the patterns match where it is, or else in the folder place. */
static int add_mounts(struct loadout *loadout, const struct strings *patterns, struct mount mount,
		      const char *place, struct error *err)
{
	struct arena *arena = loadout->arena;

	vec_each (pattern, patterns) {
		struct strings paths = { 0 };

		config_glob(&paths, *pattern, loadout->plan->home, arena);
		if (!paths.len && patterns != &loadout->programs)
			return error_say(err, ENOENT,
					 "there is no %s (a path starts with /, ~/ or $VARIABLE)",
					 *pattern);
		vec_each (path, &paths) {
			mount.path = place ? path_join(arena, place, path_base(*path)) : *path;
			mount.source = io_resolve(arena, "", *path);
			const char *cause = objection(loadout, &mount, *path);

			if (cause)
				return error_say(err, EPERM, "cannot show %s: %s", *path, cause);
			if (streq(mount.source, mount.path))
				mount.source = NULL;
			vec_push(arena, &loadout->plan->mounts, mount);
		}
	}
	return 0;
}

static int add_all_mounts(struct loadout *loadout, struct error *err)
{
	struct arena *arena = loadout->arena;
	const char *skills = loadout->skills_in ? skip_prefix(loadout->skills_in, "~/") : NULL;
	struct mount shown = { .kind = MOUNT_READ, .why = "loadout" };
	int status = add_mounts(loadout, &loadout->programs, shown, NULL, err);

	if (status == 0)
		status = add_mounts(loadout, &loadout->read, shown, NULL, err);
	if (status == 0)
		status = add_mounts(loadout, &loadout->write,
				    (struct mount){ .kind = MOUNT_WRITE, .why = "loadout" }, NULL,
				    err);
	if (status < 0 || !loadout->skills.len)
		return status;
	if (!skills)
		return error_say(err, EINVAL,
				 "skills need skills-in, a folder that starts with ~/");
	shown.why = "skill";
	return add_mounts(loadout, &loadout->skills, shown,
			  path_clean(arena, path_join(arena, loadout->plan->home, skills)), err);
}

void loadout_list(struct strings *out, const struct dirs *dirs, struct arena *arena)
{
	const char *tiers[] = { dirs->data, dirs->admin, dirs->config };
	struct strings files = { 0 };

	for (size_t i = 0; i < countof(tiers); i++)
		config_glob_in(&files, tiers[i], "/rules/loadouts/*.yaml", arena);
	vec_each (file, &files) {
		const char *base = path_base(*file);

		strings_add(arena, out, arena_copy(arena, base, strlen(base) - strlen(".yaml")));
	}
	strings_sort(out);
}

static int check_name(const char *name, const struct dirs *dirs, struct arena *arena,
		      struct error *err)
{
	struct strings names = { 0 };
	const char *known = "";

	loadout_list(&names, dirs, arena);
	if (strings_has(&names, name))
		return 0;
	vec_each (other, &names)
		known = arena_printf(arena, "%s%s%s", known, *known ? ", " : "", *other);
	return error_say(
		err, ENOENT,
		"there is no loadout '%s', only %s. Yours go in %s/rules/loadouts/NAME.yaml", name,
		known, dirs->config);
}

int loadout_apply(struct plan *plan, const char *name, const struct dirs *dirs, struct arena *arena,
		  struct error *err)
{
	struct loadout loadout = { .plan = plan, .dirs = dirs, .arena = arena, .keeps_home = true };
	const char *tiers[] = { dirs->data, dirs->admin, dirs->config };
	int status = check_name(name, dirs, arena, err);

	for (size_t i = 0; status == 0 && i < countof(tiers); i++) {
		status = config_load(
			arena_printf(arena, "%s/rules/loadouts/%s.yaml", tiers[i], name),
			read_field, &loadout, arena, err);
		status = status == -ENOENT ? 0 : status;
	}
	if (status < 0)
		return status;
	plan->loadout = name;
	if (loadout.keeps_home)
		plan->private_home = arena_printf(arena, "%s/homes/%s", dirs->state, name);
	if (!*plan->argv)
		plan->argv = program_words(&loadout.command, arena);
	status = add_all_mounts(&loadout, err);
	return status < 0 ? error_wrap(err, status, "loadout %s", name) : 0;
}
