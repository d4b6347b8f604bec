#include "sandbox/own_files.h"

#include "base/io.h"
#include "base/path.h"
#include "guard/launch.h"

#include <limits.h>

enum {
	MAX_LINKS = 40,
	MAX_TEXT = 1 << 20,
};

static const char *expand(const struct own_files *files, const char *path)
{
	vec_each (move, &files->moves) {
		const char *folder = getenv(move->variable), *rest = path_within(path, move->usual);

		if (rest && folder && *folder == '/')
			return path_join(files->arena, folder, rest);
	}
	const char *rest = skip_prefix(path, "~/");

	return rest ? path_join(files->arena, files->home, rest) : path;
}

const char *own_resolve(const struct own_files *files, const char *path)
{
	struct arena *arena = files->arena;
	const char *reached = "/", *rest = expand(files, path);
	int links = 0;

	if (*rest != '/')
		return NULL;
	while (*(rest += strspn(rest, "/"))) {
		size_t len = strcspn(rest, "/");
		const char *next =
			path_clean(arena, path_join(arena, reached, arena_copy(arena, rest, len)));
		char target[PATH_MAX] = "";

		rest += len;
		if (readlink(next, target, sizeof(target) - 1) < 0) {
			if (errno != EINVAL)
				return NULL;
			reached = next;
			continue;
		}
		if (++links > MAX_LINKS || roots_around(&files->roots, next))
			return NULL;
		if (*target == '/')
			reached = "/";
		rest = arena_printf(arena, "%s%s", target, rest);
	}
	return reached;
}

const char *own_text(const struct own_files *files, const char *path)
{
	scoped(buf_free) struct buf text = { 0 };
	const char *real = own_resolve(files, path);
	struct error ignored;

	if (!real || roots_around(&files->roots, real) ||
	    io_load(&text, real, MAX_TEXT, &ignored) < 0)
		return NULL;
	return arena_strdup(files->arena, buf_str(&text).data);
}
