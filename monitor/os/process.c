#include "os/process.h"

#include "base/io.h"

const char *process_boot_id(void)
{
	static char id[37];

	if (!*id) {
		scoped(drop_fd) int fd =
			open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);

		if (fd < 0 || read(fd, id, sizeof(id) - 1) < 0)
			*id = '\0';
	}
	return id;
}

int64_t process_field(pid_t pid, enum process_field number)
{
	scoped(drop_mem) char *path = xasprintf("/proc/%d/stat", pid);
	scoped(buf_free) struct buf text = { 0 };
	struct error ignored;

	if (io_load(&text, path, 4096, &ignored) < 0)
		return -1;
	/* The second field is the name, in brackets, and may hold anything. The state follows. */
	const char *at = strrchr(buf_str(&text).data, ')');

	if (!at || skip_prefix(at, ") Z"))
		return -1;
	for (unsigned field = 2; at && field < number; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoll(at, NULL, 10) : -1;
}

const char *process_identity(pid_t pid, struct arena *arena)
{
	long long start = process_field(pid, PROCESS_START);

	return start < 0 ? NULL : arena_printf(arena, "%d %lld %s", pid, start, process_boot_id());
}
