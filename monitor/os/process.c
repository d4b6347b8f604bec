#include "os/process.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "os/mount_table.h"

#include <limits.h>
#include <pthread.h>
#include <sys/prctl.h>

/* Numbered as in proc(5). */
enum {
	FIELD_STATE = 3,
	FIELD_PARENT = 4,
	FIELD_FLAGS = 9,
	FIELD_START = 22,
};

enum {
	FLAG_KERNEL_THREAD = 0x00200000, /* PF_KTHREAD */
	MAX_WORDS_BYTES = 8 << 20,	 /* More than execve takes. */
};

struct process_stat {
	char name[32];
	char state;
	pid_t parent;
	unsigned long flags;
	long long start; /* In clock ticks since the boot. */
};

static char boot_id[37];

static void read_boot_id(void)
{
	scoped(drop_fd) int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);

	if (fd < 0 || read(fd, boot_id, sizeof(boot_id) - 1) < 0)
		*boot_id = '\0';
}

const char *process_boot_id(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_boot_id);
	return boot_id;
}

/* Returns false unless the process is running. */
static bool read_stat(struct process_stat *out, pid_t pid)
{
	scoped(drop_mem) char *path = xasprintf("/proc/%d/stat", pid);
	scoped(buf_free) struct buf text = { 0 };
	struct error ignored;

	*out = (struct process_stat){ 0 };
	if (io_load(&text, path, 4096, &ignored) < 0 || !text.len)
		return false;
	/* The second field is the name, in brackets, and may hold anything. */
	char *name = strchr(text.data, '('), *rest = strrchr(text.data, ')');

	if (!name || !rest || !rest[1])
		return false;
	*rest = '\0';
	rest += 2;
	strncpy(out->name, name + 1, sizeof(out->name) - 1);
	for (int number = FIELD_STATE; rest && number <= FIELD_START; number++) {
		const char *field = strsep(&rest, " ");

		if (number == FIELD_STATE)
			out->state = *field;
		else if (number == FIELD_PARENT)
			out->parent = (pid_t)strtol(field, NULL, 10);
		else if (number == FIELD_FLAGS)
			out->flags = strtoul(field, NULL, 10);
		else if (number == FIELD_START)
			out->start = strtoll(field, NULL, 10);
	}
	return out->state != 'Z';
}

const char *process_identity(pid_t pid, struct arena *arena)
{
	struct process_stat st;

	if (!read_stat(&st, pid))
		return NULL;
	return arena_printf(arena, "%d %lld %s", pid, st.start, process_boot_id());
}

pid_t process_with_identity(const char *identity)
{
	scoped(arena_free) struct arena arena = { 0 };
	pid_t pid = (pid_t)strtol(identity, NULL, 10);
	const char *actual = process_identity(pid, &arena);

	return actual && streq(actual, identity) ? pid : 0;
}

int64_t process_start_time(pid_t pid)
{
	int64_t boot = clock_read(CLOCK_REALTIME_COARSE) - clock_read(CLOCK_BOOTTIME);
	struct process_stat st;

	return read_stat(&st, pid) ? boot + st.start * (SECOND / sysconf(_SC_CLK_TCK)) : INT64_MAX;
}

bool process_is_ancestor(pid_t pid, pid_t of)
{
	struct process_stat st = { .parent = of };

	while (st.parent > 0 && read_stat(&st, st.parent))
		if (st.parent == pid)
			return true;
	return false;
}

bool process_is_working(pid_t pid)
{
	struct process_stat st;

	return read_stat(&st, pid) && (st.state == 'R' || st.state == 'D');
}

bool process_is_suspended(pid_t pid)
{
	struct process_stat st;

	return read_stat(&st, pid) && st.state == 'T';
}

const char *process_describe(pid_t pid, struct arena *arena)
{
	struct process_stat st;

	if (!read_stat(&st, pid))
		return "another process";
	bool suspended = st.state == 'T' || st.state == 't';

	return arena_printf(arena, "process %d (%s%s)", pid, st.name,
			    suspended ? ", suspended" : "");
}

int process_list(struct processes *out, struct arena *arena, struct error *err)
{
	scoped(drop_listing) DIR *listing = opendir("/proc");

	if (!listing)
		return error_set(err, errno, "cannot list the processes in /proc");
	for (const struct dirent *item; (item = readdir(listing));) {
		pid_t pid = (pid_t)strtol(item->d_name, NULL, 10);
		struct process_stat st;
		struct stat folder;

		if (pid <= 0 || !read_stat(&st, pid) || (st.flags & FLAG_KERNEL_THREAD))
			continue;
		if (fstatat(dirfd(listing), item->d_name, &folder, 0) < 0)
			continue;
		vec_push(arena, out,
			 (struct process){ pid, st.parent, folder.st_uid,
					   arena_strdup(arena, st.name), st.start });
	}
	return out->len ? 0 : error_say(err, ENOENT, "/proc shows no processes");
}

static struct strings read_words(pid_t pid, const char *name, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };
	struct strings words = { 0 };
	struct error ignored;

	if (io_load(&text, arena_printf(arena, "/proc/%d/%s", pid, name), MAX_WORDS_BYTES,
		    &ignored) < 0)
		return words;
	struct str all = str_copy(arena, buf_str(&text));

	for (size_t at = 0; at < all.len; at += strlen(all.data + at) + 1)
		vec_push(arena, &words, all.data + at);
	return words;
}

struct strings process_arguments(pid_t pid, struct arena *arena)
{
	return read_words(pid, "cmdline", arena);
}

struct strings process_environment(pid_t pid, struct arena *arena)
{
	return read_words(pid, "environ", arena);
}

static const char *read_link(pid_t pid, const char *name, struct arena *arena)
{
	char path[PATH_MAX];
	ssize_t len = readlink(arena_printf(arena, "/proc/%d/%s", pid, name), path, sizeof(path));

	return len > 0 ? arena_copy(arena, path, (size_t)len) : NULL;
}

const char *process_folder(pid_t pid, struct arena *arena)
{
	return read_link(pid, "cwd", arena);
}

/* Each namespace has mount ids of its own. Unlike a process's ns links, anyone may read them. */
long process_mounts_id(pid_t pid)
{
	scoped(drop_mem) char *table = mount_table_path(pid);
	scoped(drop_fd) int fd = open(table, O_RDONLY | O_CLOEXEC);
	char start[24] = "";

	if (fd < 0 || read(fd, start, sizeof(start) - 1) <= 0)
		return -1;
	return strtol(start, NULL, 10);
}

bool process_is_confined(void)
{
	if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
		return true;
	long init = process_mounts_id(1);

	return init >= 0 && init != process_mounts_id(0);
}

bool process_get(struct process *out, pid_t pid, struct arena *arena)
{
	struct process_stat st;
	struct stat folder;

	if (!read_stat(&st, pid) || stat(arena_printf(arena, "/proc/%d", pid), &folder) < 0)
		return false;
	*out = (struct process){ pid, st.parent, folder.st_uid, arena_strdup(arena, st.name),
				 st.start };
	return true;
}

const char *process_file(pid_t pid, int fd, struct arena *arena)
{
	return read_link(pid, arena_printf(arena, "fd/%d", fd), arena);
}

const char *process_path(pid_t pid, int folder, const char *name, struct arena *arena)
{
	if (*name == '/')
		return name;
	const char *start =
		folder == AT_FDCWD ? process_folder(pid, arena) : process_file(pid, folder, arena);

	return start ? path_join(arena, start, name) : NULL;
}

const char *process_view(pid_t pid, const char *path, struct arena *arena)
{
	return arena_printf(arena, "/proc/%d/root%s", pid, path);
}

bool process_has_other_mounts(pid_t pid)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *theirs = read_link(pid, "ns/mnt", &arena);
	const char *ours = read_link(getpid(), "ns/mnt", &arena);

	return theirs && ours && !streq(theirs, ours);
}

bool process_reads_terminal(pid_t pid)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *input = process_file(pid, STDIN_FILENO, &arena);

	return input && (skip_prefix(input, "/dev/pts/") || skip_prefix(input, "/dev/tty"));
}

void process_tell(pid_t pid, struct str text)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *path = arena_printf(&arena, "/proc/%d/fd/%d", pid, STDERR_FILENO);
	scoped(drop_fd) int handle = open(path, O_PATH | O_CLOEXEC);
	const char *name = handle < 0 ? NULL : process_file(getpid(), handle, &arena);

	/*
	 * Opening any other device could have effects, and a file's own writer would overwrite it.
	 */
	if (!name || !(skip_prefix(name, "pipe:") || skip_prefix(name, "/dev/pts/") ||
		       skip_prefix(name, "/dev/tty")))
		return;
	scoped(drop_fd) int fd = open(arena_printf(&arena, "/proc/self/fd/%d", handle),
				      O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd >= 0)
		io_write(fd, text);
}
