#include "shim/ssh.h"

#include "base/io.h"
#include "os/handover.h"

#include <sys/socket.h>
#include <sys/un.h>

int ssh_socket(bool listens)
{
	/* An abstract name belongs to the network that it is in, so each sandbox has its own. */
	const struct sockaddr_un address = { AF_UNIX, "\0hostgate-ssh" };
	scoped(drop_fd) int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	const struct sockaddr *any = (const struct sockaddr *)&address;

	if (fd < 0 || (listens ? bind : connect)(fd, any, sizeof(address)) < 0)
		return -errno;
	if (listens && listen(fd, SOMAXCONN) < 0)
		return -errno;
	return take_fd(&fd);
}

int ssh_ask_host(char **arguments)
{
	static const int streams[] = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO };
	scoped(buf_free) struct buf words = { 0 };
	scoped(drop_fd) int fd = ssh_socket(false);
	unsigned char ended;

	for (; *arguments; arguments++)
		buf_add(&words, *arguments, strlen(*arguments) + 1);
	int status = fd < 0 ? fd : handover_send(fd, buf_str(&words), streams, countof(streams));

	if (status < 0)
		complain("cannot reach the host's ssh: %s", strerror(-status));
	if (status < 0 || TEMP_FAILURE_RETRY(read(fd, &ended, 1)) != 1)
		return SSH_STATUS_ERROR;
	return ended;
}
