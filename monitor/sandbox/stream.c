/* One thread serves a connection, and a second carries its other direction. */
#include "sandbox/stream.h"

#include "base/io.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>

enum {
	CHUNK = 64 << 10,
};

struct client {
	int fd;
	const struct service *service;
	sem_t *room;
};

struct flow {
	int from, to;
	struct body body;
	bool failed;
};

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static union address loopback(int family, unsigned port)
{
	union address address = { .v6 = { .sin6_family = AF_INET6,
					  .sin6_port = htons((uint16_t)port),
					  .sin6_addr = in6addr_loopback } };

	if (family == AF_INET)
		address.v4 = (struct sockaddr_in){ .sin_family = AF_INET,
						   .sin_port = htons((uint16_t)port),
						   .sin_addr = { htonl(INADDR_LOOPBACK) } };
	return address;
}

int stream_listen(int family, unsigned port)
{
	scoped(drop_fd) int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	union address address = loopback(family, port);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(fd, &address.any, sizeof(address)) < 0 || listen(fd, SOMAXCONN) < 0)
		return -errno;
	return take_fd(&fd);
}

int stream_connect(int family, unsigned port)
{
	scoped(drop_fd) int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	union address address = loopback(family, port);

	if (fd < 0 || connect(fd, &address.any, sizeof(address)) < 0)
		return -errno;
	return take_fd(&fd);
}

void stream_timeout(int fd, int option, int seconds)
{
	setsockopt(fd, SOL_SOCKET, option, &(struct timeval){ .tv_sec = seconds },
		   sizeof(struct timeval));
}

int stream_read_response(struct buf *head, struct buf *rest, int fd, struct error *err)
{
	for (;;) {
		size_t used = 0;
		int status = response_read(&used, head, buf_str(rest), err);

		if (status >= 0)
			buf_replace(rest, 0, used, str_of(""));
		if (status != -EAGAIN)
			return status;
		ssize_t len = TEMP_FAILURE_RETRY(read(fd, buf_reserve(rest, CHUNK), CHUNK));

		if (len <= 0)
			return error_say(err, ENODATA, "no answer came");
		buf_resize(rest, rest->len + (size_t)len);
	}
}

/* Passes on the end of the stream too. What follows the body is read, and dropped. */
static void *carry(void *context)
{
	struct flow *flow = context;
	char chunk[CHUNK];
	ssize_t len = 1;

	setsockopt(flow->to, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	while (flow->body.state != BODY_BROKEN &&
	       (len = TEMP_FAILURE_RETRY(read(flow->from, chunk, sizeof(chunk)))) > 0) {
		size_t taken = body_take(&flow->body, (struct str){ chunk, (size_t)len });

		if (io_write(flow->to, (struct str){ chunk, taken }) < 0)
			break;
	}
	flow->failed = len != 0;
	shutdown(flow->to, len < 0 ? SHUT_RDWR : SHUT_WR);
	return NULL;
}

/* Interim responses come first. What cannot be read as a head passes as it is. */
static void carry_heads(const struct flow *flow)
{
	scoped(buf_free) struct buf rest = { 0 };
	struct error ignored;
	int status;

	do {
		scoped(buf_free) struct buf head = { 0 };

		status = stream_read_response(&head, &rest, flow->from, &ignored);
		io_write(flow->to, buf_str(&head));
	} while (status / 100 == 1);
	io_write(flow->to, buf_str(&rest));
}

void stream_relay(int client, int server, struct body body)
{
	struct flow up = { .from = client, .to = server, .body = body };
	struct flow down = { .from = server, .to = client };
	pthread_t other;

	if (pthread_create(&other, NULL, carry, &up) != 0)
		return;
	if (body.state != BODY_ENDLESS)
		carry_heads(&down);
	carry(&down);
	/* The other thread may be writing to a server that waits to be read. */
	if (down.failed)
		shutdown(server, SHUT_RDWR);
	pthread_join(other, NULL);
}

static void close_client(struct client *client)
{
	close(client->fd);
	sem_post(client->room);
	free(client);
}

static void *serve_client(void *context)
{
	struct client *client = context;

	client->service->serve(client->fd, client->service);
	close_client(client);
	return NULL;
}

static void accept_client(const struct service *service, sem_t *room)
{
	int fd = accept4(service->listener, NULL, NULL, SOCK_CLOEXEC);
	pthread_t thread;

	if (fd < 0) {
		poll(NULL, 0, 100); /* Descriptors or memory have run out, for now. */
		return;
	}
	if (sem_trywait(room) < 0) {
		if (service->busy)
			service->busy(fd, service);
		close(fd);
		return;
	}
	struct client *client = xcalloc(1, sizeof(*client));

	*client = (struct client){ fd, service, room };
	if (pthread_create(&thread, NULL, serve_client, client) == 0)
		pthread_detach(thread);
	else
		close_client(client);
}

void stream_serve(const struct services *services)
{
	struct pollfd *listeners = xcalloc(services->len, sizeof(*listeners));
	sem_t room;

	sem_init(&room, 0, STREAM_MAX_CLIENTS);
	for (size_t i = 0; i < services->len; i++)
		listeners[i] = (struct pollfd){ .fd = services->at[i].listener, .events = POLLIN };
	for (;;) {
		poll(listeners, services->len, -1);
		for (size_t i = 0; i < services->len; i++)
			if (listeners[i].revents)
				accept_client(&services->at[i], &room);
	}
}

void services_close(const struct services *services)
{
	vec_each (service, services)
		close(service->listener);
}
