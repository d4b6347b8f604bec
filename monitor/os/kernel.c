#include "os/kernel.h"

#include "base/io.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

enum {
	MAX_SOCKET_TABLE = 32 << 20
};

int kernel_memory_file(struct str bytes)
{
	scoped(drop_fd) int fd = memfd_create("hostgate", MFD_CLOEXEC);

	if (fd < 0)
		return -errno;
	int status = io_write(fd, bytes);

	if (status < 0)
		return status;
	return lseek(fd, 0, SEEK_SET) < 0 ? -errno : take_fd(&fd);
}

int kernel_signal_fd(const sigset_t *signals)
{
	int fd = signalfd(-1, signals, SFD_CLOEXEC | SFD_NONBLOCK);

	return fd < 0 ? -errno : fd;
}

bool kernel_no_new_privs(void)
{
	return prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1;
}

int kernel_abstract_sockets(struct strings *out, struct arena *arena, struct error *err)
{
	scoped(buf_free) struct buf table = { 0 };
	int status = io_load(&table, "/proc/net/unix", MAX_SOCKET_TABLE, err);

	for (char *rest = table.data; status == 0 && rest;) {
		const char *name = strstr(strsep(&rest, "\n"), " @");

		if (name)
			vec_push(arena, out, arena_strdup(arena, name + 2));
	}
	return status;
}

int kernel_next_signal(int fd)
{
	struct signalfd_siginfo info;

	return read(fd, &info, sizeof(info)) == sizeof(info) ? (int)info.ssi_signo : 0;
}

bool kernel_has_unread(int socket)
{
	int bytes = 0;

	return ioctl(socket, SIOCOUTQ, &bytes) == 0 && bytes > 0;
}
