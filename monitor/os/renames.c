#include "os/renames.h"

#include "base/path.h"
#include "os/fs.h"

#include <limits.h>
#include <linux/openat2.h>
#include <poll.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

int renames_intercept(void)
{
	static const int calls[] = { SCMP_SYS(rename), SCMP_SYS(renameat), SCMP_SYS(renameat2) };
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int status = filter ? 0 : -ENOMEM;

	/* Programs of another architecture go unhelped, and privileges are bubblewrap's matter. */
	if (status == 0)
		status = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
	if (status == 0)
		status = seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, 0);
	for (size_t i = 0; status == 0 && i < countof(calls); i++)
		status = seccomp_rule_add(filter, SCMP_ACT_NOTIFY, calls[i], 0);
	if (status == 0)
		status = seccomp_load(filter);
	if (status == 0)
		status = seccomp_notify_fd(filter);
	seccomp_release(filter);
	return status;
}

static const char *read_link(const char *path, struct arena *arena)
{
	char target[PATH_MAX];
	ssize_t len = readlink(path, target, sizeof(target));

	return len > 0 && *target == '/' ? arena_copy(arena, target, (size_t)len) : NULL;
}

/* The absolute form of a path that a process has given, or NULL. */
static const char *read_path(const char *process, int dir_fd, uint64_t address, struct arena *arena)
{
	scoped(drop_fd) int memory = open(path_join(arena, process, "mem"), O_RDONLY | O_CLOEXEC);
	char path[PATH_MAX];
	ssize_t len = memory < 0 ? -1 : pread(memory, path, sizeof(path), (off_t)address);

	if (len <= 0 || !memchr(path, '\0', (size_t)len))
		return NULL;
	if (*path == '/')
		return arena_strdup(arena, path);
	const char *link = dir_fd == AT_FDCWD ? "cwd" : arena_printf(arena, "fd/%d", dir_fd);
	const char *dir = read_link(path_join(arena, process, link), arena);

	return dir ? arena_printf(arena, "%s/%s", dir, path) : NULL;
}

static void add_if_folder(struct strings *out, pid_t pid, int dir_fd, uint64_t address,
			  struct arena *arena)
{
	const char *process = arena_printf(arena, "/proc/%d", pid);
	const char *path = read_path(process, dir_fd, address, arena);
	scoped(drop_fd) int root = open(path_join(arena, process, "root"), O_PATH | O_CLOEXEC);
	struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT };

	if (!path || root < 0)
		return;
	int fd;

	/* With ".." in the path, any rename on the machine makes the kernel ask for another try. */
	for (int tries = 0; tries < 100; tries++) {
		fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
		if (fd >= 0 || errno != EAGAIN)
			break;
	}
	const char *real = fd < 0 ? NULL : read_link(fs_fd_path(fd).text, arena);

	drop_fd(&fd);
	if (real)
		vec_push(arena, out, real);
}

int renames_next(struct paused_rename *out, int listener, struct arena *arena)
{
	struct pollfd wanted = { .fd = listener, .events = POLLIN };
	struct seccomp_notif call = { 0 };

	if (TEMP_FAILURE_RETRY(poll(&wanted, 1, -1)) < 0)
		return -errno;
	if (!(wanted.revents & POLLIN))
		return -EPIPE;
	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
		return -errno;
	const __u64 *args = call.data.args;
	pid_t pid = (pid_t)call.pid;

	*out = (struct paused_rename){ .id = call.id };
	if (call.data.nr == SCMP_SYS(rename))
		add_if_folder(&out->folders, pid, AT_FDCWD, args[0], arena);
	else
		add_if_folder(&out->folders, pid, (int)args[0], args[1], arena);
	if (call.data.nr == SCMP_SYS(renameat2) && (args[4] & RENAME_EXCHANGE))
		add_if_folder(&out->folders, pid, (int)args[2], args[3], arena);
	return 0;
}

void renames_allow(int listener, const struct paused_rename *rename)
{
	struct seccomp_notif_resp answer = { .id = rename->id,
					     .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };

	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}
