#include "sandbox/loadout.h"

#include "base/io.h"
#include "base/path.h"
#include "formats/config.h"
#include "guard/launch.h"
#include "guard/program.h"
#include "os/child.h"
#include "sandbox/addresses.h"

struct loader {
	struct loadout *out;
	struct plan *plan;
	const struct dirs *dirs;
	struct arena *arena;
	struct strings command, programs, read, write, skills;
	const char *skills_in;
	bool keeps_home, has_registries;
};

static int check_in_home(const char *path, const struct node *field, struct arena *arena,
			 struct error *err)
{
	const char *rest = skip_prefix(path, "~/");

	if (rest && *rest && *rest != '/' && !skip_prefix(rest, "..") &&
	    streq(rest, path_clean(arena, rest)))
		return 0;
	return error_say(err, EINVAL, "line %u: expected a plain path that starts with ~/",
			 field->line);
}

static int read_briefing(struct loader *loader, const struct node *field, struct error *err)
{
	const char *path = "";
	int status = config_text(&path, field, err);

	if (status == 0)
		status = check_in_home(path, field, loader->arena, err);
	if (status == 0)
		loader->plan->briefing_file = path + strlen("~/");
	return status;
}

/* A member of "bring". */
static int read_belongings(void *context, const struct node *field, struct error *err)
{
	struct loader *loader = context;
	struct strings items = { 0 };
	int status = config_texts(&items, field, loader->arena, err);

	for (size_t i = 0; status == 0 && i < items.len; i++) {
		char *key = arena_strdup(loader->arena, items.at[i]);
		const char *path = strsep(&key, "#");

		status = check_in_home(path, field, loader->arena, err);
		vec_push(loader->arena, &loader->out->belongings,
			 (struct belonging){ field->key.data, path, key });
	}
	return status;
}

/* A member of "moved-by". */
static int read_move(void *context, const struct node *field, struct error *err)
{
	struct loader *loader = context;
	struct moved_folder move = { field->key.data, "" };
	int status = config_text(&move.usual, field, err);

	vec_push(loader->arena, &loader->out->files.moves, move);
	return status < 0 ? status : check_in_home(move.usual, field, loader->arena, err);
}

/* A member of "set" or of "credentials". */
static int read_variable(void *context, const struct node *field, struct error *err)
{
	struct loader *loader = context;
	const char *name = field->key.data, *text = "";
	int status = config_text(&text, field, err);

	if (status == 0 && !is_variable_name(name))
		status = error_say(err, EINVAL, "line %u: expected the name of a variable",
				   field->line);
	if (status < 0)
		return status;
	if (streq(field->parent->key.data, "set"))
		plan_setenv(loader->plan, name, text, loader->arena);
	else
		credential_add(loader->plan, name, text, loader->arena);
	return 0;
}

/* Unlike the other lists, this replaces an earlier one and may have a word twice. */
static int read_command(struct loader *loader, const struct node *field, struct error *err)
{
	int status = 0;

	loader->command = (struct strings){ 0 };
	if (field->type != NODE_LIST)
		return error_say(err, EINVAL, "line %u: expected a list of words", field->line);
	for (const struct node *word = field->first; word && status == 0; word = word->next) {
		vec_push(loader->arena, &loader->command, "");
		status = config_text(&loader->command.at[loader->command.len - 1], word, err);
	}
	return status;
}

static int read_field(void *context, const struct node *field, struct error *err)
{
	struct loader *loader = context;
	const char *key = field->key.data;
	const struct {
		const char *key;
		struct strings *list;
	} lists[] = {
		{ "env", &loader->plan->passed }, { "programs", &loader->programs },
		{ "read", &loader->read },	  { "write", &loader->write },
		{ "skills", &loader->skills },
	};

	for (size_t i = 0; i < countof(lists); i++)
		if (streq(key, lists[i].key))
			return config_texts(lists[i].list, field, loader->arena, err);
	if (streq(key, "hosts"))
		return addresses_allow_hosts(loader->plan, field, loader->arena, err);
	if (streq(key, "addresses"))
		return addresses_allow_own(loader->plan, field, &loader->out->files, err);
	if (streq(key, "registries"))
		return config_bool(&loader->has_registries, field, err);
	if (streq(key, "chosen-by"))
		return config_texts(&(struct strings){ 0 }, field, loader->arena, err);
	if (streq(key, "briefing"))
		return read_briefing(loader, field, err);
	if (streq(key, "bring"))
		return config_fields(field, read_belongings, loader, err);
	if (streq(key, "moved-by"))
		return config_fields(field, read_move, loader, err);
	if (streq(key, "set") || streq(key, "credentials"))
		return config_fields(field, read_variable, loader, err);
	if (streq(key, "command"))
		return read_command(loader, field, err);
	if (streq(key, "skills-in"))
		return config_text(&loader->skills_in, field, err);
	if (streq(key, "keep-home"))
		return config_bool(&loader->keeps_home, field, err);
	return config_unknown(field, err);
}

static const char *objection(const struct loader *loader, const struct mount *mount,
			     const char *given)
{
	const struct plan *plan = loader->plan;
	const char *real = mount->source;

	if (path_within(given, plan->root) || path_within(real, plan->root) ||
	    path_within(plan->root, real))
		return "it overlaps the workspace";
	if (path_within(io_resolve(loader->arena, "", plan->home), real))
		return "it holds your whole home";
	if (path_within(real, "/proc") ||
	    path_within(real, io_resolve(loader->arena, "", loader->dirs->state)))
		return "that would open the walls";
	return NULL;
}

/* Shows what the patterns match where it is, or else in the folder place. */
static int add_mounts(struct loader *loader, const struct strings *patterns, struct mount mount,
		      const char *place, struct error *err)
{
	struct arena *arena = loader->arena;

	vec_each (pattern, patterns) {
		struct strings paths = { 0 };

		config_glob(&paths, *pattern, loader->plan->home, arena);
		if (!paths.len && patterns != &loader->programs)
			return error_say(err, ENOENT,
					 "there is no %s (a path starts with /, ~/ or $VARIABLE)",
					 *pattern);
		vec_each (path, &paths) {
			mount.path = place ? path_join(arena, place, path_base(*path)) : *path;
			mount.source = io_resolve(arena, "", *path);
			const char *cause = objection(loader, &mount, *path);

			if (cause)
				return error_say(err, EPERM, "cannot show %s: %s", *path, cause);
			if (streq(mount.source, mount.path))
				mount.source = NULL;
			vec_push(arena, &loader->plan->mounts, mount);
		}
	}
	return 0;
}

static int add_all_mounts(struct loader *loader, struct error *err)
{
	struct arena *arena = loader->arena;
	const char *skills = loader->skills_in ? skip_prefix(loader->skills_in, "~/") : NULL;
	struct mount shown = { .kind = MOUNT_READ, .why = "loadout" };
	int status = add_mounts(loader, &loader->programs, shown, NULL, err);

	if (status == 0)
		status = add_mounts(loader, &loader->read, shown, NULL, err);
	if (status == 0)
		status = add_mounts(loader, &loader->write,
				    (struct mount){ .kind = MOUNT_WRITE, .why = "loadout" }, NULL,
				    err);
	if (status < 0 || !loader->skills.len)
		return status;
	if (!skills)
		return error_say(err, EINVAL,
				 "skills need skills-in, a folder that starts with ~/");
	shown.why = "skill";
	return add_mounts(loader, &loader->skills, shown,
			  path_clean(arena, path_join(arena, loader->plan->home, skills)), err);
}

/* Shows the agent wherever it is installed. A program from npm needs the packages beside it. */
static void offer_program(const struct loader *loader)
{
	static const char packages[] = "/node_modules/";
	const char *name = *loader->plan->argv, *program = name;
	struct error ignored;

	if (!name)
		return;
	if (!strchr(name, '/') && program_find(&program, &(struct strings){ &name, 1, 1 }, NULL,
					       loader->arena, &ignored) < 0)
		return;
	const char *real = own_resolve(&loader->out->files, program);
	const char *tree = real ? strstr(real, packages) : NULL;

	if (tree)
		real = arena_copy(loader->arena, real,
				  (size_t)(tree - real) + strlen(packages) - 1);
	if (real)
		vec_push(loader->arena, &loader->plan->toolchains, real);
}

static struct strings files_in(const char *tier, struct arena *arena)
{
	struct strings files = { 0 };

	config_glob_in(&files, tier, "/rules/loadouts/*.yaml", arena);
	return files;
}

static const char *name_of(const char *file, struct arena *arena)
{
	const char *base = path_base(file);

	return arena_copy(arena, base, strlen(base) - strlen(".yaml"));
}

void loadout_list(struct strings *out, const struct dirs *dirs, struct arena *arena)
{
	const char *tiers[] = { dirs->data, dirs->admin, dirs->config };

	for (size_t i = 0; i < countof(tiers); i++) {
		struct strings files = files_in(tiers[i], arena);

		vec_each (file, &files)
			strings_add(arena, out, name_of(*file, arena));
	}
	strings_sort(out);
}

struct choosers {
	struct strings programs;
	struct arena *arena;
};

static int read_choosers(void *context, const struct node *field, struct error *err)
{
	struct choosers *choosers = context;

	if (!streq(field->key.data, "chosen-by"))
		return 0;
	return config_texts(&choosers->programs, field, choosers->arena, err);
}

const char *loadout_for(const char *program, const struct dirs *dirs, struct arena *arena)
{
	const char *tiers[] = { dirs->config, dirs->admin, dirs->data };
	struct error ignored; /* A mistake is reported when its loadout is used. */

	for (size_t i = 0; i < countof(tiers); i++) {
		struct strings files = files_in(tiers[i], arena);

		vec_each (file, &files) {
			struct choosers choosers = { .arena = arena };

			config_load(*file, read_choosers, &choosers, arena, &ignored);
			if (strings_has(&choosers.programs, path_base(program)))
				return name_of(*file, arena);
		}
	}
	return NULL;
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

int loadout_apply(struct loadout *out, struct plan *plan, const char *name, const struct dirs *dirs,
		  struct arena *arena, struct error *err)
{
	struct loader loader = { out, plan, dirs, arena, .keeps_home = true };
	const char *tiers[] = { dirs->data, dirs->admin, dirs->config };
	int status = check_name(name, dirs, arena, err);

	*out = (struct loadout){ .files = { .home = plan->home, .arena = arena } };
	if (status == 0)
		status = roots_read(&out->files.roots, dirs->state, arena, err);
	for (size_t i = 0; status == 0 && i < countof(tiers); i++) {
		status = config_load(
			arena_printf(arena, "%s/rules/loadouts/%s.yaml", tiers[i], name),
			read_field, &loader, arena, err);
		status = status == -ENOENT ? 0 : status;
	}
	if (status == 0 && loader.has_registries)
		status = addresses_allow_registries(plan, &out->files, dirs, err);
	if (status < 0)
		return status;
	plan->loadout = name;
	if (loader.keeps_home)
		plan->private_home = arena_printf(arena, "%s/homes/%s", dirs->state, name);
	if (!*plan->argv)
		plan->argv = program_words(&loader.command, arena);
	offer_program(&loader);
	status = add_all_mounts(&loader, err);
	return status < 0 ? error_wrap(err, status, "loadout %s", name) : 0;
}
