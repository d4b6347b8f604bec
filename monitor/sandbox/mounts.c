/*
 * A read-only bind mount does not stop connect(). An overlay does: it has inodes of its own, and
 * no listener is bound to those. So even what is only to be read is shown through an overlay.
 *
 * Mount points are found by descriptor and through no link, since an earlier run may have written
 * the private home in which they lie.
 */
#include "sandbox/mounts.h"

#include "base/path.h"
#include "os/fs.h"
#include "os/isolation.h"
#include "quarantine/write.h"
#include "workspace/folder.h"

#include <assert.h>

struct builder {
	struct arena arena;
	int root_fd;
	const char *empty;     /* A folder that stays so. */
	const char *blank;     /* A file, likewise. */
	struct strings mounts; /* The host's mount points. */
};

static int open_target(struct builder *builder, const char *path, bool folder)
{
	assert(*path == '/');
	if (folder)
		return fs_mkdirs_beneath(builder->root_fd, path + 1, 0755);
	scoped(drop_fd) int parent = open_target(builder, path_dir(&builder->arena, path), true);

	if (parent < 0)
		return parent;
	if (mknodat(parent, path_base(path), S_IFREG | 0600, 0) < 0 && errno != EEXIST)
		return -errno;
	return fs_open_beneath(parent, path_base(path), O_PATH);
}

static int make_empty(struct builder *builder, const char *path)
{
	scoped(drop_fd) int target = open_target(builder, path, true);

	return target < 0 ? target : mount_memory(target, 0755);
}

static int bind_path(struct builder *builder, const char *source, const char *path, bool writable)
{
	scoped(drop_fd) int copy = mount_copy(source, writable);
	struct stat st;

	if (copy < 0)
		return copy;
	if (fstat(copy, &st) < 0)
		return -errno;
	if (!S_ISDIR(st.st_mode) && !S_ISREG(st.st_mode))
		return -ENOTSUP;
	scoped(drop_fd) int target = open_target(builder, path, S_ISDIR(st.st_mode));

	return target < 0 ? target : mount_attach(target, copy);
}

static int make_link(struct builder *builder, const char *target, const char *path)
{
	scoped(drop_fd) int parent = open_target(builder, path_dir(&builder->arena, path), true);

	if (parent < 0)
		return parent;
	/* A private home may still have the link of an earlier run. */
	unlinkat(parent, path_base(path), 0);
	return symlinkat(target, parent, path_base(path)) < 0 ? -errno : 0;
}

static int cover(struct builder *builder, const char *path)
{
	struct file_info info;

	if (folder_read_at(builder->root_fd, path + 1, &info, NULL) < 0 || info.kind == FILE_ABSENT)
		return 0;
	return bind_path(builder, info.kind == FILE_FOLDER ? builder->empty : builder->blank, path,
			 false);
}

static bool has_mounts_below(const struct builder *builder, const char *dir)
{
	vec_each (point, &builder->mounts)
		if (path_within(*point, dir) && !streq(*point, dir))
			return true;
	return false;
}

struct names {
	struct arena *arena;
	struct strings folders, specials, ordinary; /* The ordinary ones include the folders. */
};

static void add_name(void *context, const char *name, enum file_kind kind)
{
	struct names *names = context;

	name = arena_strdup(names->arena, name);
	if (kind == FILE_SPECIAL)
		vec_push(names->arena, &names->specials, name);
	else
		vec_push(names->arena, &names->ordinary, name);
	if (kind == FILE_FOLDER)
		vec_push(names->arena, &names->folders, name);
}

static int show(struct builder *builder, const char *source, const char *path);

/* A user's overlay may not uncover what a mount hides, so such a folder is shown name by name. */
static int show_each(struct builder *builder, const char *source, const char *path)
{
	struct arena *arena = &builder->arena;
	scoped(drop_fd) int fd = open(source, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct names names = { .arena = arena };
	int status = fd < 0 ? -errno : folder_list_at(fd, add_name, &names);

	if (status == 0)
		status = make_empty(builder, path);
	for (size_t i = 0; status == 0 && i < names.ordinary.len; i++) {
		const char *name = names.ordinary.at[i], *to = path_join(arena, path, name);
		char target[4096] = "";

		if (readlinkat(fd, name, target, sizeof(target) - 1) > 0)
			status = make_link(builder, target, to);
		else
			status = show(builder, path_join(arena, source, name), to);
		if (status == -EACCES || status == -ENOENT || status == -ENOTSUP)
			status = 0;
	}
	return status;
}

static int make_read_only(struct builder *builder, const char *path)
{
	scoped(drop_fd) int target = open_target(builder, path, true);

	return target < 0 ? target : mount_make_read_only(target);
}

static int show(struct builder *builder, const char *source, const char *path)
{
	scoped(drop_fd) int fd = open(source, O_PATH | O_DIRECTORY | O_CLOEXEC);
	scoped(drop_fd) int empty = open(builder->empty, O_PATH | O_CLOEXEC);

	/* Neither a single file nor sysfs has a socket in it. */
	if (fd < 0 || mount_is_sysfs(fd))
		return bind_path(builder, source, path, false);
	if (has_mounts_below(builder, source)) {
		int status = show_each(builder, source, path);

		return status < 0 ? status : make_read_only(builder, path);
	}
	scoped(drop_fd) int target = open_target(builder, path, true);

	return target < 0 ? target : mount_overlay_read_only(target, fd, empty);
}

static int open_in(struct builder *builder, const char *dir, const char *name)
{
	return open(path_join(&builder->arena, dir, name), O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int overlay(struct builder *builder, const char *source, const struct mount *mount)
{
	scoped(drop_fd) int lower = open_in(builder, source, ".");
	scoped(drop_fd) int upper = open_in(builder, mount->layer, "upper");
	scoped(drop_fd) int work = open_in(builder, mount->layer, "work");

	if (lower < 0 || upper < 0 || work < 0)
		return -errno;
	scoped(drop_fd) int target = open_target(builder, mount->path, true);

	return target < 0 ? target : mount_overlay(target, lower, upper, work);
}

/* No overlay stands before a writable folder, so each socket and FIFO in it is covered. */
static int cover_sockets(struct builder *builder, const char *dir)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct names names = { .arena = &arena };
	int fd = fs_open_beneath(builder->root_fd, dir + 1, O_RDONLY | O_DIRECTORY);

	if (fd == -ENOTDIR || fd == -ENOENT || fd == -EACCES || fd == -ELOOP || fd == -ENAMETOOLONG)
		return 0;
	if (fd < 0)
		return fd;
	int status = folder_list_at(fd, add_name, &names);

	close(fd);
	/* It has been deleted meanwhile. */
	if (status == -ENOENT)
		return 0;
	for (size_t i = 0; status == 0 && i < names.specials.len; i++)
		status = cover(builder, path_join(&arena, dir, names.specials.at[i]));
	for (size_t i = 0; status == 0 && i < names.folders.len; i++)
		status = cover_sockets(builder, path_join(&arena, dir, names.folders.at[i]));
	return status;
}

static int make(struct builder *builder, const struct plan *plan, const struct mount *mount)
{
	const char *source = mount->source ? mount->source : mount->path;
	scoped(drop_mem) char *real = realpath(source, NULL);
	int status;

	switch (mount->kind) {
	case MOUNT_READ:
		return real ? show(builder, real, mount->path) : -errno;
	case MOUNT_WRITE:
		status = bind_path(builder, source, mount->path, true);
		if (status < 0 || source == plan->private_home)
			return status;
		return cover_sockets(builder, mount->path);
	case MOUNT_OVERLAY:
		return overlay(builder, source, mount);
	case MOUNT_PRIVATE:
		return bind_path(builder, mount->layer, mount->path, true);
	case MOUNT_LINK:
		return make_link(builder, source, mount->path);
	default:
		return cover(builder, mount->path);
	}
}

static int explain(const struct builder *builder, const struct mount *mount, int code,
		   struct error *err)
{
	if (code == ELOOP)
		return error_say(err, code, "cannot show %s in the sandbox: a link is in its way",
				 mount->path);
	if (mount->kind == MOUNT_OVERLAY && has_mounts_below(builder, mount->path))
		return error_say(err, code,
				 "cannot lay an overlay over %s, since something is mounted within "
				 "it. Unmount that, or use --direct",
				 mount->path);
	if (code == ENODEV || code == EPERM || code == ENOSYS || code == EINVAL)
		return error_say(
			err, code,
			"cannot mount %s in the sandbox: %s. It needs Linux 5.12 or later with "
			"overlayfs (modprobe overlay), and hostgate's state on a local file "
			"system such as ext4, XFS or Btrfs",
			mount->path, strerror(code));
	return error_set(err, code, "cannot show %s in the sandbox", mount->path);
}

struct mount *mounts_sorted(const struct plan *plan, struct arena *arena)
{
	struct mount *sorted = arena_alloc(arena, (plan->mounts.len + 1) * sizeof(*sorted));

	/* By insertion, which keeps the order of two at one path. */
	for (size_t i = 0; i < plan->mounts.len; i++) {
		size_t at = i;

		for (; at && strcmp(sorted[at - 1].path, plan->mounts.at[i].path) > 0; at--)
			sorted[at] = sorted[at - 1];
		sorted[at] = plan->mounts.at[i];
	}
	return sorted;
}

static int mount_memory_at(const char *path, unsigned mode)
{
	scoped(drop_fd) int target = open(path, O_PATH | O_CLOEXEC);

	return target < 0 ? -errno : mount_memory(target, mode);
}

static int prepare(struct builder *builder, const char *stage)
{
	const char *root = path_join(&builder->arena, stage, "root");
	int status = mount_list(&builder->mounts, &builder->arena);

	if (status == 0)
		status = mount_make_private();
	if (status == 0)
		status = mount_memory_at(stage, 0700);
	if (status < 0)
		return status;
	builder->empty = path_join(&builder->arena, stage, "empty");
	builder->blank = path_join(&builder->arena, stage, "blank");
	if (mkdir(builder->empty, 0555) < 0 || mknod(builder->blank, S_IFREG | 0444, 0) < 0 ||
	    mkdir(root, 0755) < 0)
		return -errno;
	status = mount_memory_at(root, 0755);
	if (status < 0)
		return status;
	builder->root_fd = open(root, O_PATH | O_CLOEXEC);
	if (builder->root_fd < 0 || mkdirat(builder->root_fd, "proc", 0755) < 0)
		return -errno;
	return mkdirat(builder->root_fd, "dev", 0755) < 0 ? -errno : 0;
}

/* What cannot be written is no reason not to run: git inside then says what it lacks. */
static void supply(struct builder *builder, const char *home, const char *name, const char *text)
{
	struct file_write file = { .path = path_join(&builder->arena, home + 1, name),
				   .image = { FILE_REGULAR, 0644, str_of(text) } };
	struct error ignored;

	if (*text && folder_read_at(builder->root_fd, file.path, &file.expected, NULL) == 0)
		write_file(builder->root_fd, &file, &ignored);
}

static int build(struct builder *builder, const struct plan *plan, struct error *err)
{
	const struct mount *sorted = mounts_sorted(plan, &builder->arena);

	for (const struct mount *mount = sorted; mount->path; mount++) {
		int status = make(builder, plan, mount);

		if (status < 0)
			return explain(builder, mount, -status, err);
		if (mount->kind != MOUNT_LINK && mount->why && streq(mount->why, "home")) {
			supply(builder, mount->path, ".gitconfig", plan->git_config);
			supply(builder, mount->path, ".config/git/ignore", plan->git_ignore);
			if (plan->briefing)
				supply(builder, mount->path, plan->briefing_file, plan->briefing);
		}
	}
	int status = make_read_only(builder, "/");

	return status < 0 ? explain(builder, &(struct mount){ .path = "/" }, -status, err) : 0;
}

int mounts_build(const struct plan *plan, const char *stage, struct error *err)
{
	struct builder builder = { .root_fd = -1 };
	int status = prepare(&builder, stage);

	if (status == -EPERM || status == -EACCES)
		error_say(err, EPERM,
			  "cannot mount in a user namespace. Where AppArmor restricts those, as on "
			  "Ubuntu, hostgate needs a profile: see CAVEATS in hostgate(1)");
	else if (status < 0)
		error_set(err, -status, "cannot build the sandbox in %s", stage);
	else
		status = build(&builder, plan, err);
	drop_fd(&builder.root_fd);
	arena_free(&builder.arena);
	return status;
}
