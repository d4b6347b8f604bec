#include "os/isolation.h"

#include "os/fs.h"
#include "os/mount_calls.h"

#include <linux/magic.h>
#include <mntent.h>
#include <net/if.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#define ANY (-1)
#define PLAIN (MS_NOSUID | MS_NODEV)

static const struct refusal {
	int call, argument;
	unsigned value;
	int code;
} refusals[] = {
	/* Typing or pasting into the terminal, for the person's shell to read. */
	{ SCMP_SYS(ioctl), 1, TIOCSTI, EPERM },
	{ SCMP_SYS(ioctl), 1, TIOCLINUX, EPERM },
	/* The session's keyring, in which Kerberos and others keep credentials. */
	{ SCMP_SYS(keyctl), ANY, 0, ENOSYS },
	{ SCMP_SYS(add_key), ANY, 0, ENOSYS },
	{ SCMP_SYS(request_key), ANY, 0, ENOSYS },
	/* Sockets to a hypervisor ignore network namespaces, and io_uring ignores this filter. */
	{ SCMP_SYS(socket), 0, AF_VSOCK, EAFNOSUPPORT },
	{ SCMP_SYS(io_uring_setup), ANY, 0, ENOSYS },
};

static int add_refusal(scmp_filter_ctx filter, const struct refusal *refusal)
{
	/* The kernel reads only the low half of these arguments. */
	struct scmp_arg_cmp test = { (unsigned)refusal->argument, SCMP_CMP_MASKED_EQ, 0xffffffff,
				     refusal->value };

	return seccomp_rule_add_array(filter, SCMP_ACT_ERRNO((unsigned)refusal->code),
				      refusal->call, refusal->argument != ANY, &test);
}

int isolation_write_filter(int fd)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int status = filter ? 0 : -ENOMEM;

	/* A program of an architecture that the filter does not list is killed. */
	if (status == 0 && seccomp_arch_native() == SCMP_ARCH_X86_64)
		status = seccomp_arch_add(filter, SCMP_ARCH_X86);
	if (status == 0 && seccomp_arch_native() == SCMP_ARCH_AARCH64)
		status = seccomp_arch_add(filter, SCMP_ARCH_ARM);
	for (size_t i = 0; status == 0 && i < countof(refusals); i++)
		status = add_refusal(filter, &refusals[i]);
	if (status == 0)
		status = seccomp_export_bpf(filter, fd);
	seccomp_release(filter);
	return status;
}

static int checked(int result)
{
	return result < 0 ? -errno : result;
}

static int write_setting(const char *path, const char *text)
{
	scoped(drop_fd) int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd < 0 ? -errno : io_write(fd, str_of(text));
}

int isolation_enter(void)
{
	scoped(drop_mem) char *user = xasprintf("%u %u 1", geteuid(), geteuid());
	scoped(drop_mem) char *group = xasprintf("%u %u 1", getegid(), getegid());
	int status = checked(unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET));

	if (status == 0)
		status = write_setting("/proc/self/setgroups", "deny");
	if (status == 0)
		status = write_setting("/proc/self/uid_map", user);
	return status < 0 ? status : write_setting("/proc/self/gid_map", group);
}

int isolation_join(int users, int network)
{
	int status = checked(setns(users, CLONE_NEWUSER));

	return status < 0 ? status : checked(setns(network, CLONE_NEWNET));
}

int isolation_start_loopback(int socket)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };

	return checked(ioctl(socket, SIOCSIFFLAGS, &loopback));
}

int mount_make_private(void)
{
	return checked(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
}

int mount_list(struct strings *out, struct arena *arena)
{
	FILE *table = setmntent("/proc/self/mounts", "re");

	if (!table)
		return -errno;
	for (const struct mntent *entry; (entry = getmntent(table));)
		vec_push(arena, out, arena_strdup(arena, entry->mnt_dir));
	endmntent(table);
	return 0;
}

int mount_memory(int target, unsigned mode)
{
	scoped(drop_mem) char *options = xasprintf("mode=%o", mode);

	return checked(mount("tmpfs", fs_fd_path(target).text, "tmpfs", PLAIN, options));
}

/* Unlike a folder's own name, the path of its descriptor needs no escaping among the options. */
int mount_overlay(int target, int lower, int upper, int work)
{
	/* Without "volatile", unmounting would wait for the whole file system to be synced. */
	scoped(drop_mem) char *options =
		xasprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr,volatile,xino=off",
			  fs_fd_path(lower).text, fs_fd_path(upper).text, fs_fd_path(work).text);

	return checked(mount("overlay", fs_fd_path(target).text, "overlay", PLAIN, options));
}

int mount_overlay_read_only(int target, int lower, int empty)
{
	scoped(drop_mem) char *options = xasprintf("lowerdir=%s:%s,xino=off",
						   fs_fd_path(lower).text, fs_fd_path(empty).text);

	return checked(
		mount("overlay", fs_fd_path(target).text, "overlay", PLAIN | MS_RDONLY, options));
}

int mount_copy(const char *source, bool writable)
{
	struct mount_attr attr = { .attr_set = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV };
	scoped(drop_fd) int copy =
		open_tree(AT_FDCWD, source, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);

	if (!writable)
		attr.attr_set |= MOUNT_ATTR_RDONLY;
	if (copy < 0 ||
	    mount_setattr(copy, "", AT_EMPTY_PATH | AT_RECURSIVE, &attr, sizeof(attr)) < 0)
		return -errno;
	return take_fd(&copy);
}

int mount_attach(int target, int copy)
{
	return checked(move_mount(copy, "", target, "",
				  MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH));
}

int mount_make_read_only(int target)
{
	struct mount_attr attr = { .attr_set = MOUNT_ATTR_RDONLY };

	return checked(mount_setattr(target, "", AT_EMPTY_PATH, &attr, sizeof(attr)));
}

int mount_open_settings(int mount)
{
	return checked(fspick(mount, "", FSPICK_CLOEXEC | FSPICK_EMPTY_PATH));
}

/* That is a side effect of reconfiguring it, even with nothing to change. */
void mount_refresh(int settings)
{
	fsconfig(settings, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0);
}

bool mount_is_sysfs(int fd)
{
	struct statfs fs;

	return fstatfs(fd, &fs) == 0 && fs.f_type == SYSFS_MAGIC;
}

int mount_is_opaque(int fd)
{
	char value = '\0';

	if (fgetxattr(fd, "user.overlay.opaque", &value, 1) >= 0)
		return value == 'y';
	return errno == ENODATA || errno == ERANGE || errno == ENOTSUP ? 0 : -errno;
}

int isolation_give_up_network(struct error *err)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int status = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? -errno : filter ? 0 : -ENOMEM;

	if (status == 0)
		status = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EAFNOSUPPORT), SCMP_SYS(socket), 1,
					  SCMP_A0(SCMP_CMP_NE, AF_UNIX));
	/* It could open sockets without that call. */
	if (status == 0)
		status = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(io_uring_setup),
					  0);
	if (status == 0)
		status = seccomp_load(filter);
	seccomp_release(filter);
	return status < 0 ? error_set(err, -status, "cannot give up the network") : 0;
}
