/*
 * Reads a folder that is on a search path, for the files that would be found in place of what is
 * installed: a json.py beside a Python script, a diff in a folder on PATH, or a node_modules that
 * is nearer to a program than the one that it was written for.
 *
 * Any other file there is the project's own, and counts only if something calls or imports it.
 */
#include "scan/private.h"

#include "base/path.h"

struct folder {
	struct item *item;
	enum language language;
	const struct language_rule *rule;
	const char *path;
	struct arena *scratch;

	bool located; /* Few folders have a module in them, so the rest waits for the first. */
	struct strings on_host, in_workspace;
};

static struct file *look_at(const struct folder *folder, const char *dir, const char *name)
{
	return probe_stat(&folder->item->unit->probes, path_join(folder->scratch, dir, name));
}

static void locate_installed(struct folder *folder)
{
	folder->located = true;
	folder->on_host = host_folders(&folder->rule->installed, folder->scratch);
	vec_each (glob, &folder->rule->installed) {
		if (**glob == '/' || **glob == '~')
			continue;
		for (const char *dir = folder->path;; dir = path_dir(folder->scratch, dir)) {
			leads_glob(&folder->in_workspace, folder->item, dir, *glob,
				   folder->scratch);
			if (!*dir)
				break;
		}
	}
}

static bool is_installed_as(const struct folder *folder, const char *name)
{
	vec_each (dir, &folder->in_workspace)
		if (look_at(folder, *dir, name)->info.kind)
			return true;
	return host_folders_have(&folder->on_host, name, folder->scratch);
}

static bool is_installed(struct folder *folder, const char *name)
{
	if (any_glob_name(&folder->rule->except, name))
		return false;
	if (strings_has(&folder->rule->modules, name))
		return true;
	if (!folder->located)
		locate_installed(folder);
	vec_each (suffix, &folder->rule->suffixes)
		if (!strpbrk(*suffix, "*/") &&
		    is_installed_as(folder, arena_printf(folder->scratch, "%s%s", name, *suffix)))
			return true;
	return is_installed_as(folder, name);
}

static void add_shadow(const struct folder *folder, const char *name, enum role_kind kind)
{
	struct edge edge = { .role = { .kind = kind }, .gated = true, .computed = true };

	leads_add(folder->item, path_join(folder->scratch, folder->path, name), edge,
		  folder->scratch);
}

/* A folder is a module only with a file such as __init__.py in it. A link may lead to one. */
static void read_package(struct folder *folder, const struct name *name, const char *suffix)
{
	const char *file = arena_printf(folder->scratch, "%s%s", name->name, suffix);

	if (name->kind != FILE_LINK && !look_at(folder, folder->path, file)->info.kind)
		return;
	if (is_installed(folder, name->name))
		add_shadow(folder, file, ROLE_SHADOWING);
}

static void read_module(struct folder *folder, const struct name *name)
{
	const char *ending = strchrnul(name->name, '.');
	const char *stem = arena_copy(folder->scratch, name->name, (size_t)(ending - name->name));

	vec_each (suffix, &folder->rule->suffixes) {
		if (**suffix != '/') {
			if (*stem && glob_name(*suffix, ending) && is_installed(folder, stem))
				add_shadow(folder, name->name, ROLE_SHADOWING);
		} else if (!*ending && name->kind != FILE_REGULAR && !strchr(*suffix, '*')) {
			read_package(folder, name, *suffix);
		}
	}
}

static void read_program(struct folder *folder, const struct name *name)
{
	if (name->kind == FILE_FOLDER || !is_installed(folder, name->name))
		return;
	if (look_at(folder, folder->path, name->name)->info.mode & 0111)
		add_shadow(folder, name->name, ROLE_EXECUTED);
}

/* Each tree is an entry already. This makes it one that the program's callers wait for. */
static void add_trees(const struct folder *folder, const char *name)
{
	for (const char *dir = folder->path;; dir = path_dir(folder->scratch, dir)) {
		const struct file *tree = look_at(folder, dir, name);
		struct edge edge = { .role = { .kind = ROLE_RULES, .seen_as = tree->path } };

		if (tree->info.kind)
			leads_add(folder->item, tree->path, edge, folder->scratch);
		if (!*dir)
			return;
	}
}

void shadows_read(struct unit *unit, struct arena *scratch)
{
	struct folder folder = {
		.item = item_new(unit),
		.language = unit->role.language,
		.rule = &unit->policy->languages[unit->role.language],
		.path = unit->role.path,
		.scratch = scratch,
	};
	struct names names = { 0 };

	folder.item->silent = true;
	vec_each (tree, &folder.rule->trees)
		add_trees(&folder, *tree);
	if (!folder.rule->modules.len && !folder.rule->installed.len)
		return;
	/* The walk makes an entry of a folder that cannot be listed. */
	probe_list(&names, &unit->probes, folder.path, scratch);
	for (size_t i = 0; i < names.len && !budget_exceeded(); i++) {
		if (folder.language == LANGUAGE_SHELL)
			read_program(&folder, &names.at[i]);
		else
			read_module(&folder, &names.at[i]);
	}
}
