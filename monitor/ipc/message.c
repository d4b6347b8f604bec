#include "ipc/message.h"

#include "base/clock.h"
#include "base/io.h"
#include "os/fs.h"

#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#define SOCKET_NAME "daemon.sock"

static int open_run_folder(const char *state)
{
	scoped(drop_mem) char *path = xasprintf("%s/run", state);

	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* The state folder's own path may be longer than a socket's address can be. */
static struct sockaddr_un address_in(int folder)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "%s/" SOCKET_NAME,
		 fs_fd_path(folder).text);
	return address;
}

static int new_socket(void)
{
	return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int ipc_connect(const char *state)
{
	scoped(drop_fd) int folder = open_run_folder(state);

	if (folder < 0)
		return -errno;
	scoped(drop_fd) int fd = new_socket();
	struct sockaddr_un address = address_in(folder);

	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return errno == EAGAIN ? -ETIMEDOUT : -errno;
	return take_fd(&fd);
}

static int await(int fd, short events, int64_t deadline)
{
	struct pollfd wanted = { .fd = fd, .events = events };
	int64_t left = (deadline - clock_steady()) / MILLISECOND;
	int ready = poll(&wanted, 1, left > 0 ? (int)left : 0);

	if (ready < 0)
		return errno == EINTR ? 0 : -errno;
	return ready ? 0 : -ETIMEDOUT;
}

static int send_all(int fd, struct str message, int64_t deadline)
{
	for (size_t done = 0; done < message.len;) {
		ssize_t len = send(fd, message.data + done, message.len - done, MSG_NOSIGNAL);
		int status = 0;

		if (len >= 0)
			done += (size_t)len;
		else
			status = errno == EAGAIN ? await(fd, POLLOUT, deadline) : -errno;
		if (status < 0)
			return status;
	}
	return shutdown(fd, SHUT_WR) < 0 ? -errno : 0;
}

static int receive_all(struct buf *out, int fd, int64_t deadline)
{
	for (;;) {
		int status = await(fd, POLLIN, deadline);

		if (status == 0)
			status = io_read(out, fd, IPC_MAX_REQUEST);
		if (status != -EAGAIN)
			return status;
	}
}

pid_t ipc_daemon_process(const char *state)
{
	scoped(drop_fd) int fd = ipc_connect(state);
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (fd < 0 || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
		return 0;
	return peer.pid;
}

int ipc_ask(struct strings *answer, const char *state, const struct strings *request,
	    int timeout_ms, struct arena *arena, struct error *err)
{
	int64_t deadline = clock_steady() + timeout_ms * MILLISECOND;
	scoped(buf_free) struct buf message = { 0 };
	scoped(buf_free) struct buf reply = { 0 };

	ipc_pack(&message, request);
	if (message.len > IPC_MAX_REQUEST)
		return error_set(err, E2BIG, "cannot ask the daemon");
	scoped(drop_fd) int fd = ipc_connect(state);
	int status = fd < 0 ? fd : send_all(fd, buf_str(&message), deadline);

	if (status == 0)
		status = receive_all(&reply, fd, deadline);
	if (status == 0 && !ipc_unpack(answer, buf_str(&reply), arena))
		status = -EPROTO;
	return status < 0 ? error_set(err, -status, "no answer from the daemon") : 0;
}

int ipc_sync(struct strings *answer, const char *state, const char *root, int timeout_ms,
	     struct arena *arena)
{
	const char *words[] = { "sync", root };
	struct error ignored;

	return ipc_ask(answer, state, &(struct strings){ .at = words, .len = countof(words) },
		       timeout_ms, arena, &ignored);
}

enum enforcing ipc_enforcing(const char **why, const char *state, const char *root,
			     struct arena *arena)
{
	const char *words[] = { "enforcing", root };
	struct strings answer = { 0 };
	struct error ignored;

	if (ipc_ask(&answer, state, &(struct strings){ words, countof(words), countof(words) },
		    IPC_BRIEF_WAIT_MS, arena, &ignored) < 0)
		return ENFORCING_OFF;
	if (!answer.at)
		return ENFORCING_OFF;
	if (streq(answer.at[0], "broken") && answer.len == 2) {
		*why = answer.at[1];
		return ENFORCING_BROKEN;
	}
	return streq(answer.at[0], "on") ? ENFORCING_ON : ENFORCING_OFF;
}

int ipc_listen(const char *state, struct error *err)
{
	scoped(drop_mem) char *path = xasprintf("%s/run", state);
	int status = io_mkdirs(path, err);

	if (status < 0)
		return status;
	ipc_unlink(state);
	scoped(drop_fd) int folder = open_run_folder(state);
	scoped(drop_fd) int fd = folder < 0 ? -1 : new_socket();
	struct sockaddr_un address = address_in(folder);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		return error_set(err, errno, "cannot listen at %s/" SOCKET_NAME, path);
	return take_fd(&fd);
}

void ipc_unlink(const char *state)
{
	scoped(drop_mem) char *path = xasprintf("%s/run/" SOCKET_NAME, state);

	unlink(path);
}

void ipc_pack(struct buf *out, const struct strings *words)
{
	vec_each (word, words)
		buf_add(out, *word, strlen(*word) + 1);
}

bool ipc_unpack(struct strings *out, struct str message, struct arena *arena)
{
	if (message.len == 0 || message.data[message.len - 1] != '\0')
		return false;
	const char *copy = arena_copy(arena, message.data, message.len);

	for (const char *word = copy; word < copy + message.len; word += strlen(word) + 1)
		vec_push(arena, out, word);
	return true;
}
