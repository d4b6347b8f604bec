#include "daemon/link.h"

#include "base/clock.h"
#include "base/io.h"
#include "os/poller.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#define BETWEEN_TRIES (500 * MILLISECOND)
#define FOR_RESTART (60 * SECOND)

enum {
	/* So that at the daemon's start, the first walk can mark as it goes. */
	FOR_WELCOME_MS = 50,
	/* A session that reads nothing for this long has been killed by its own watchdog. */
	FOR_ROOM_MS = 1900,
};

static void set_connection(struct link *link, int fd, unsigned connection)
{
	pthread_mutex_lock(&link->lock);
	if (link->fd != fd)
		drop_fd(&link->fd);
	link->fd = fd;
	link->connection = connection;
	pthread_mutex_unlock(&link->lock);
}

static void fail(struct link *link, const char *why)
{
	struct error err;

	set_connection(link, -1, 0);
	link->last_seen = clock_steady();
	error_say(&err, EIO, "The enforcer at %s is not enforcing: %s.", link->path, why);
	log_trouble(link->log, NULL, &link->trouble, &err);
}

static int connect_to(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	scoped(drop_fd) int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (strlen(path) >= sizeof(address.sun_path))
		return -ENAMETOOLONG;
	memcpy(address.sun_path, path, strlen(path));
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return -errno;
	return take_fd(&fd);
}

/* Anyone else could name writers falsely, and have their changes approved as the person's. */
static bool is_root(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == 0;
}

bool link_finds_enforcer(void)
{
	scoped(drop_fd) int fd = connect_to(ENFORCER_SOCKET);

	return fd >= 0 && is_root(fd);
}

bool link_try(struct link *link, int poller, unsigned tag)
{
	if (link->fd >= 0 || clock_steady() < link->next_try)
		return false;
	link->next_try = clock_steady() + BETWEEN_TRIES;
	scoped(drop_fd) int fd = connect_to(link->path);

	link->expected = link->named || access(link->path, F_OK) == 0;
	if (!link->expected)
		return false;
	link->last_seen = clock_steady();
	if (fd == -ENOENT || fd == -ECONNREFUSED) {
		fail(link, "it is not running");
	} else if (fd < 0) {
		fail(link, strerror(-fd));
	} else if (!is_root(fd)) {
		fail(link, "what listens there is not root");
	} else if (poller_add(poller, fd, tag) < 0) {
		fail(link, "the daemon cannot wait for it");
	} else {
		poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, FOR_WELCOME_MS);
		set_connection(link, take_fd(&fd), 0);
	}
	return link->fd >= 0;
}

int64_t link_due(const struct link *link)
{
	bool may_return = link->last_seen && clock_steady() < link->last_seen + FOR_RESTART;

	return link->fd < 0 && may_return ? link->next_try : NEVER;
}

static void hear_welcome(struct link *link, const struct report *report)
{
	if (report->kind == REPORT_TURNED_AWAY) {
		fail(link, report->text);
	} else if (report->kind != REPORT_WELCOME || report->id != ENFORCER_VERSION) {
		fail(link, "it is from another version of hostgate, so restart both");
	} else {
		set_connection(link, link->fd, ++link->connections);
		log_recovery(link->log, NULL, &link->trouble);
		log_say(link->log, "enforcing", NULL, "The enforcer at %s is in use.", link->path);
	}
}

bool link_receive(struct link *link, struct report *report, int *fd)
{
	while (link->fd >= 0) {
		int status = report_receive(link->fd, report, fd);

		if (status == -EAGAIN)
			break;
		if (status == 0 && link->connection)
			return true;
		drop_fd(fd);
		if (status == 0)
			hear_welcome(link, report);
		else
			fail(link, status == -EPIPE ? "it has hung up" : strerror(-status));
	}
	return false;
}

void link_close(struct link *link)
{
	set_connection(link, -1, 0);
	free(link->trouble);
	link->trouble = NULL;
}

const char *link_mark_error(int code)
{
	if (code == ENOSPC)
		return "it has reached its limit of 65536 marks";
	return code == EPERM ? "a folder belongs to another user" : strerror(code);
}

void link_send(struct link *link, unsigned connection, struct order order, int fd)
{
	pthread_mutex_lock(&link->lock);
	struct pollfd room = { .fd = link->fd, .events = POLLOUT };
	int status = 0;

	if (connection && connection == link->connection) {
		do
			status = order_send(link->fd, &order, fd);
		while (status == -EAGAIN && poll(&room, 1, FOR_ROOM_MS) > 0);
	}
	/* With an order lost, the marks cannot be relied on. The main thread will start afresh. */
	if (status < 0)
		shutdown(link->fd, SHUT_RDWR);
	pthread_mutex_unlock(&link->lock);
}
