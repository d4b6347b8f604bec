#include "os/process.h"

#include "base/clock.h"
#include "base/io.h"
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

bool process_is_ancestor(pid_t pid)
{
	struct process_stat st = { .parent = getppid() };

	while (st.parent != pid)
		if (st.parent <= 0 || !read_stat(&st, st.parent))
			return false;
	return true;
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
					   arena_strdup(arena, st.name) });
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

const char *process_folder(pid_t pid, struct arena *arena)
{
	char path[PATH_MAX];
	ssize_t len = readlink(arena_printf(arena, "/proc/%d/cwd", pid), path, sizeof(path));

	return len > 0 ? arena_copy(arena, path, (size_t)len) : NULL;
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
