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
#include "quarantine/write.h"
#include "workspace/folder.h"

#include <linux/magic.h>
#include <mntent.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#define PLAIN (MS_NOSUID | MS_NODEV)

struct builder {
	struct arena arena;
	int root_fd;
	const char *empty;     /* A folder that stays so. */
	const char *blank;     /* A file, likewise. */
	struct strings mounts; /* The host's mount points. */
};

static int checked(int result)
{
	return result < 0 ? -errno : result;
}

/* Unlike the file's own name, this needs no escaping among mount options. */
static const char *name_of(struct builder *builder, int fd)
{
	return arena_printf(&builder->arena, "/proc/self/fd/%d", fd);
}

static int open_target(struct builder *builder, const char *path, bool folder)
{
	if (folder)
		return fs_mkdirs_beneath(builder->root_fd, path + 1, 0755);
	scoped(drop_fd) int parent = open_target(builder, path_dir(&builder->arena, path), true);

	if (parent < 0)
		return parent;
	if (mknodat(parent, path_base(path), S_IFREG | 0600, 0) < 0 && errno != EEXIST)
		return -errno;
	return fs_open_beneath(parent, path_base(path), O_PATH);
}

static int mount_new(struct builder *builder, const char *path, const char *type,
		     unsigned long flags, const char *options)
{
	scoped(drop_fd) int target = open_target(builder, path, true);

	if (target < 0)
		return target;
	return checked(mount(type, name_of(builder, target), type, PLAIN | flags, options));
}

static int mount_bind(struct builder *builder, const char *source, const char *path, bool writable)
{
	struct mount_attr attr = { .attr_set = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV |
					       (writable ? 0 : MOUNT_ATTR_RDONLY) };
	scoped(drop_fd) int tree =
		open_tree(AT_FDCWD, source, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
	struct stat st;

	if (tree < 0 || fstat(tree, &st) < 0 ||
	    mount_setattr(tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &attr, sizeof(attr)) < 0)
		return -errno;
	if (!S_ISDIR(st.st_mode) && !S_ISREG(st.st_mode))
		return -ENOTSUP;
	scoped(drop_fd) int target = open_target(builder, path, S_ISDIR(st.st_mode));

	if (target < 0)
		return target;
	return checked(move_mount(tree, "", target, "",
				  MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH));
}

static int make_link(struct builder *builder, const char *target, const char *path)
{
	scoped(drop_fd) int parent = open_target(builder, path_dir(&builder->arena, path), true);

	if (parent < 0)
		return parent;
	/* A private home may still have the link of an earlier run. */
	unlinkat(parent, path_base(path), 0);
	return checked(symlinkat(target, parent, path_base(path)));
}

static int cover(struct builder *builder, const char *path)
{
	struct file_info info;

	if (folder_read_at(builder->root_fd, path + 1, &info, NULL) < 0 || info.kind == FILE_ABSENT)
		return 0;
	return mount_bind(builder, info.kind == FILE_FOLDER ? builder->empty : builder->blank, path,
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
	struct strings list;
};

static void add_name(void *context, const char *name, enum file_kind kind)
{
	struct names *names = context;

	if (kind != FILE_SPECIAL)
		vec_push(names->arena, &names->list, arena_strdup(names->arena, name));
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
		status = mount_new(builder, path, "tmpfs", 0, "mode=755");
	for (size_t i = 0; status == 0 && i < names.list.len; i++) {
		const char *name = names.list.at[i], *to = path_join(arena, path, name);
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

static int seal(struct builder *builder, const char *path)
{
	struct mount_attr attr = { .attr_set = MOUNT_ATTR_RDONLY };
	scoped(drop_fd) int fd = open_target(builder, path, true);

	return fd < 0 ? fd : checked(mount_setattr(fd, "", AT_EMPTY_PATH, &attr, sizeof(attr)));
}

static int show(struct builder *builder, const char *source, const char *path)
{
	scoped(drop_fd) int fd = open(source, O_PATH | O_DIRECTORY | O_CLOEXEC);
	scoped(drop_fd) int empty = open(builder->empty, O_PATH | O_CLOEXEC);
	struct statfs fs;

	/* Neither a single file nor sysfs has a socket in it. */
	if (fd < 0 || (fstatfs(fd, &fs) == 0 && fs.f_type == SYSFS_MAGIC))
		return mount_bind(builder, source, path, false);
	if (has_mounts_below(builder, source)) {
		int status = show_each(builder, source, path);

		return status < 0 ? status : seal(builder, path);
	}
	return mount_new(builder, path, "overlay", MS_RDONLY,
			 arena_printf(&builder->arena, "lowerdir=%s:%s,xino=off",
				      name_of(builder, fd), name_of(builder, empty)));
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
	/* Without "volatile", ending a run would wait for the whole file system to be synced. */
	return mount_new(
		builder, mount->path, "overlay", 0,
		arena_printf(&builder->arena,
			     "lowerdir=%s,upperdir=%s,workdir=%s,userxattr,volatile,xino=off",
			     name_of(builder, lower), name_of(builder, upper),
			     name_of(builder, work)));
}

struct search {
	struct names folders, specials;
};

static void sort_name(void *context, const char *name, enum file_kind kind)
{
	struct search *search = context;

	if (kind == FILE_FOLDER || kind == FILE_SPECIAL)
		add_name(kind == FILE_FOLDER ? &search->folders : &search->specials, name,
			 FILE_REGULAR);
}

/* No overlay stands before a writable folder, so each socket and FIFO in it is covered. */
static int cover_sockets(struct builder *builder, const char *dir)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct search search = { { .arena = &arena }, { .arena = &arena } };
	int fd = fs_open_beneath(builder->root_fd, dir + 1, O_RDONLY | O_DIRECTORY), status = 0;

	if (fd < 0)
		return 0;
	folder_list_at(fd, sort_name, &search);
	close(fd);
	vec_each (name, &search.specials.list)
		status = status < 0 ? status : cover(builder, path_join(&arena, dir, *name));
	vec_each (name, &search.folders.list)
		status =
			status < 0 ? status : cover_sockets(builder, path_join(&arena, dir, *name));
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
		status = mount_bind(builder, source, mount->path, true);
		return status < 0 || source == plan->private_home
			       ? status
			       : cover_sockets(builder, mount->path);
	case MOUNT_OVERLAY:
		return overlay(builder, source, mount);
	case MOUNT_PRIVATE:
		return mount_new(builder, mount->path, "tmpfs", 0,
				 streq(mount->why, "home") ? "mode=700" : "mode=1777");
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

static void list_mounts(struct builder *builder)
{
	FILE *table = setmntent("/proc/self/mounts", "re");

	for (const struct mntent *entry; table && (entry = getmntent(table));)
		vec_push(&builder->arena, &builder->mounts,
			 arena_strdup(&builder->arena, entry->mnt_dir));
	if (table)
		endmntent(table);
}

static int prepare(struct builder *builder, const char *stage)
{
	const char *root = path_join(&builder->arena, stage, "root");

	builder->empty = path_join(&builder->arena, stage, "empty");
	builder->blank = path_join(&builder->arena, stage, "blank");
	list_mounts(builder);
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
	    mount("tmpfs", stage, "tmpfs", PLAIN, "mode=700") < 0 ||
	    mkdir(builder->empty, 0555) < 0 || mknod(builder->blank, S_IFREG | 0444, 0) < 0 ||
	    mkdir(root, 0755) < 0 || mount("tmpfs", root, "tmpfs", PLAIN, "mode=755") < 0)
		return -errno;
	builder->root_fd = open(root, O_PATH | O_CLOEXEC);
	if (builder->root_fd < 0 || mkdirat(builder->root_fd, "proc", 0755) < 0)
		return -errno;
	return checked(mkdirat(builder->root_fd, "dev", 0755));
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
		}
	}
	int status = seal(builder, "/");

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
