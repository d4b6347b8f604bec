/*
 * Without root, an overlay renames only those folders that are wholly in its upper layer, and
 * fails with EXDEV for the rest. So each rename waits while such a folder is made anew under its
 * own name: its files are moved to a new folder, which then takes its place. The command sees no
 * difference, and the kernel carries out the rename itself, with the command's own rights.
 */
#include "sandbox/rename.h"

#include "base/path.h"
#include "os/fs.h"
#include "os/renames.h"
#include "workspace/folder.h"

enum {
	MAX_DEPTH = 256,
};

static int move_name(int from, int to, const char *name, const char *new_name, unsigned depth);

static int move_contents(int from, int to, unsigned depth)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct fs_listing *listing = arena_new(&arena, struct fs_listing);
	struct strings names = { 0 };
	const char *name;
	mode_t type;
	int status;

	fs_listing_start(listing, from);
	while ((status = fs_listing_next(listing, &name, &type)) > 0)
		vec_push(&arena, &names, arena_strdup(&arena, name));
	for (size_t i = 0; status == 0 && i < names.len; i++)
		status = move_name(from, to, names.at[i], names.at[i], depth + 1);
	return status;
}

/* A folder that is there already takes in the other's contents, so a failed move can be undone. */
static int move_name(int from, int to, const char *name, const char *new_name, unsigned depth)
{
	int status = fs_rename_new(from, name, to, new_name);
	struct stat st;

	/* A read-only folder cannot get another parent. */
	if ((status != -EXDEV && status != -EEXIST && status != -EACCES) || depth > MAX_DEPTH)
		return status;
	scoped(drop_fd) int source = fs_open_beneath(from, name, O_RDONLY | O_DIRECTORY);

	if (source < 0)
		return source;
	if (fstat(source, &st) < 0 || (mkdirat(to, new_name, 0700) < 0 && errno != EEXIST))
		return -errno;
	scoped(drop_fd) int target = fs_open_beneath(to, new_name, O_RDONLY | O_DIRECTORY);

	if (target < 0)
		return target;
	if ((st.st_mode & S_IRWXU) != S_IRWXU)
		fchmod(source, st.st_mode | S_IRWXU);
	status = move_contents(source, target, depth);
	futimens(target, (struct timespec[]){ st.st_atim, st.st_mtim });
	fchmod(target, st.st_mode & 07777);
	if (status == 0 && unlinkat(from, name, AT_REMOVEDIR) < 0)
		status = -errno;
	return status;
}

/* If this fails, all goes back, and the rename fails as it would have. */
static void make_anew(int tree, const char *path, uint64_t number, struct arena *arena)
{
	scoped(drop_fd) int parent =
		fs_open_beneath(tree, path_dir(arena, path) + 1, O_PATH | O_DIRECTORY);
	const char *temp =
		arena_printf(arena, FOLDER_OWN_PREFIX "%016llx", (unsigned long long)number);

	if (parent < 0)
		return;
	move_name(parent, parent, path_base(path), temp, 0);
	move_name(parent, parent, temp, path_base(path), 0);
}

static bool needs_help(const struct inside *inside, const char *path)
{
	bool in_overlay = false;
	struct stat st;

	/* What is hidden must not come out from under its cover. */
	vec_each (mount, &inside->plan->mounts) {
		if (path_within(mount->path, path))
			return false;
		if (mount->kind == MOUNT_OVERLAY && path_within(path, mount->path))
			in_overlay = true;
	}
	return in_overlay && lstat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

void rename_serve(struct inside *inside, void *context)
{
	(void)context;
	for (;;) {
		scoped(arena_free) struct arena arena = { 0 };
		struct paused_rename rename;
		int status = renames_next(&rename, inside->renames, &arena);

		if (status == -ENOENT || status == -EINTR)
			continue;
		if (status < 0)
			return;
		vec_each (folder, &rename.folders) {
			if (!needs_help(inside, *folder))
				continue;
			/* No promotion is to see the folder half moved. */
			int claim = helper_begin_step(inside);

			make_anew(inside->tree, *folder, rename.id, &arena);
			helper_end_step(claim);
		}
		renames_allow(inside->renames, &rename);
	}
}
