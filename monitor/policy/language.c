/* What is installed on the host, and so could be shadowed by a file in a workspace. */
#include "policy/language.h"

#include "base/path.h"

#include <glob.h>
#include <unistd.h>

struct strings host_folders(const struct strings *globs, struct arena *arena)
{
	const char *home = getenv("HOME");
	struct strings folders = { 0 };

	vec_each (it, globs) {
		scoped(buf_free) struct buf pattern = { 0 };
		bool at_home = skip_prefix(*it, "~/") && home && *home == '/';
		glob_t found = { 0 };

		if (!at_home && **it != '/')
			continue;
		if (at_home)
			buf_adds(&pattern, literal_glob(arena, home));
		buf_adds(&pattern, *it + at_home);
		if (glob(pattern.data, GLOB_NOSORT, NULL, &found) == GLOB_NOSPACE)
			out_of_memory();
		for (size_t i = 0; i < found.gl_pathc; i++)
			vec_push(arena, &folders, arena_strdup(arena, found.gl_pathv[i]));
		globfree(&found);
	}
	return folders;
}

bool host_folders_have(const struct strings *folders, const char *name, struct arena *arena)
{
	vec_each (folder, folders)
		if (access(path_join(arena, *folder, name), F_OK) == 0)
			return true;
	return false;
}
