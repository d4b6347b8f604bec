#include "guard/shims.h"

#include "base/io.h"
#include "base/path.h"
#include "guard/launch.h"
#include "guard/program.h"
#include "guard/stub.h"

#include <dirent.h>

const char *shims_folder(const struct dirs *dirs, struct arena *arena)
{
	return path_join(arena, dirs->state, "shims");
}

static struct strings names_in(const char *folder, struct arena *arena)
{
	struct strings names = { 0 };
	DIR *dir = opendir(folder);

	if (!dir)
		return names;
	for (const struct dirent *item; (item = readdir(dir));)
		if (item->d_name[0] != '.')
			vec_push(arena, &names, arena_strdup(arena, item->d_name));
	closedir(dir);
	return names;
}

static struct strings installed_tools(const struct policy *policy, struct arena *arena)
{
	struct strings folders = { 0 }, tools = { 0 };

	io_search_path(&folders, arena);
	vec_each (folder, &folders) {
		struct strings names = names_in(*folder, arena);

		vec_each (name, &names) {
			const struct tool *tool = policy_tool(policy, *name);

			if (tool && tool->shim && program_is_real(path_join(arena, *folder, *name)))
				strings_add(arena, &tools, *name);
		}
	}
	return tools;
}

int shims_make(const struct dirs *dirs, const struct policy *policy, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *folder = shims_folder(dirs, &arena);
	struct strings tools = installed_tools(policy, &arena), old = names_in(folder, &arena);
	int status = io_mkdirs(folder, err);

	for (size_t i = 0; status == 0 && i < tools.len; i++) {
		const char *mode = policy_tool(policy, tools.at[i])->agent ? "--agent" : "--shim";

		status = stub_write(path_join(&arena, folder, tools.at[i]), mode, dirs, err);
	}
	if (status < 0)
		return status;
	vec_each (name, &old) {
		const char *path = path_join(&arena, folder, *name);
		struct dirs unused;

		if (!strings_has(&tools, *name) && stub_read(&unused, path, &arena) &&
		    unlink(path) < 0 && errno != ENOENT)
			return error_set(err, errno, "cannot remove %s", path);
	}
	return (int)tools.len;
}

static const char *real_tool(const char *shims, const char *name, struct arena *arena)
{
	struct strings folders = { 0 };

	io_search_path(&folders, arena);
	vec_each (folder, &folders) {
		const char *path = path_join(arena, *folder, name);

		if (**folder == '/' && program_is_real(path) &&
		    !streq(io_resolve(arena, "", *folder), io_resolve(arena, "", shims)))
			return path;
	}
	return NULL;
}

int shims_remove(const struct dirs *dirs, bool leave_links, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *folder = shims_folder(dirs, &arena);
	struct strings names = names_in(folder, &arena);

	vec_each (name, &names) {
		const char *path = path_join(&arena, folder, *name);
		const char *tool = leave_links ? real_tool(folder, *name, &arena) : NULL;
		struct dirs unused;

		if (stub_read(&unused, path, &arena) &&
		    (unlink(path) < 0 || (tool && symlink(tool, path) < 0)))
			return error_set(err, errno, "cannot remove %s", path);
	}
	return 0;
}

void shims_clear_links(const struct dirs *dirs)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *folder = shims_folder(dirs, &arena);
	struct strings names = names_in(folder, &arena);
	struct stat st;

	vec_each (name, &names)
		if (lstat(path_join(&arena, folder, *name), &st) < 0 || !S_ISLNK(st.st_mode))
			return;
	vec_each (name, &names)
		unlink(path_join(&arena, folder, *name));
	if (names.len)
		rmdir(folder);
}

bool shims_exist(const struct dirs *dirs)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *folder = shims_folder(dirs, &arena);
	struct strings names = names_in(folder, &arena);
	struct dirs unused;

	vec_each (name, &names)
		if (stub_read(&unused, path_join(&arena, folder, *name), &arena))
			return true;
	return false;
}

bool shims_are_first(const struct dirs *dirs)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *shims = io_resolve(&arena, "", shims_folder(dirs, &arena));
	struct strings folders = { 0 }, names = names_in(shims, &arena);

	io_search_path(&folders, &arena);
	vec_each (folder, &folders) {
		if (streq(io_resolve(&arena, io_current_folder(&arena), *folder), shims))
			return shims_exist(dirs);
		vec_each (name, &names)
			if (program_is_real(path_join(&arena, *folder, *name)))
				return false;
	}
	return false;
}
