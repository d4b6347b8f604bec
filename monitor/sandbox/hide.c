#include "sandbox/hide.h"

#include "base/io.h"
#include "base/path.h"
#include "formats/config.h"
#include "os/fs.h"
#include "workspace/folder.h"

struct search {
	struct strings *out;
	struct arena *arena;
	const char *root, *pattern, *dir;
	struct arena scratch;
	struct strings folders;
};

static void visit(void *context, const char *name, enum file_kind kind)
{
	struct search *search = context;
	const char *path = path_join(&search->scratch, search->dir, name);

	if (glob_path(search->pattern, path))
		vec_push(search->arena, search->out, path_join(search->arena, search->root, path));
	else if (kind == FILE_FOLDER)
		vec_push(&search->scratch, &search->folders, path);
}

/* glob(3) knows no "**". */
static int search_all(struct search *search, struct error *err)
{
	scoped(drop_fd) int top = open(search->root, O_PATH | O_CLOEXEC);

	if (top < 0)
		return error_set(err, errno, "cannot open %s", search->root);
	vec_push(&search->scratch, &search->folders, "");
	while (search->folders.len) {
		search->dir = search->folders.at[--search->folders.len];
		scoped(drop_fd) int fd = fs_open_beneath(top, search->dir, O_RDONLY | O_DIRECTORY);
		int status = fd < 0 ? fd : folder_list_at(fd, visit, search);

		if (status < 0 && !source_says_absent(status) && status != -EACCES)
			return error_set(err, -status, "cannot look for %s in %.200s",
					 search->pattern, search->dir);
	}
	return 0;
}

int hide_find(struct strings *out, const struct plan *plan, const char *pattern,
	      struct arena *arena, struct error *err)
{
	struct search search = { out, arena, plan->root, .pattern = pattern };

	if (!strstr(pattern, "**")) {
		config_glob_in(out, plan->root, arena_printf(arena, "/%s", pattern), arena);
		return 0;
	}
	int status = search_all(&search, err);

	arena_free(&search.scratch);
	return status;
}

bool hide_covers(const struct plan *plan, const char *path)
{
	const char *name = path_within(path, plan->root);

	vec_each (mount, &plan->mounts)
		if (mount->kind == MOUNT_HIDDEN && path_within(path, mount->path))
			return true;
	return name && any_glob_path(&plan->hidden, name);
}
