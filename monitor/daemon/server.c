#include "daemon/server.h"

#include "base/io.h"
#include "daemon/path_queue.h"
#include "ipc/message.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#define TO_ASK (5 * SECOND)
#define TO_ANSWER (400 * MILLISECOND)
#define BREATHER (100 * MILLISECOND)

enum {
	MAX_CLIENTS = 64
};

struct client {
	int fd; /* -1 if the place is free. */
	struct buf message;
	int64_t came, due;
	int64_t asked; /* When its request was complete, or 0. */
};

struct server {
	const char *state;
	server_answer *answer;
	void *context;
	int listener, epoll;
	int64_t resume; /* When to listen again, after accepting has failed. */
	struct client clients[MAX_CLIENTS];
};

static struct client *end_of(struct server *server)
{
	return server->clients + MAX_CLIENTS;
}

/* client is NULL for the listener. */
static int wait_on(struct server *server, int fd, struct client *client)
{
	return epoll_ctl(server->epoll, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){ .events = EPOLLIN, .data.ptr = client });
}

static void ignore(struct server *server, int fd)
{
	epoll_ctl(server->epoll, EPOLL_CTL_DEL, fd, NULL);
}

int server_open(struct server **out, const char *state, server_answer *answer, void *context,
		struct error *err)
{
	scoped(drop_fd) int listener = ipc_listen(state, err);

	if (listener < 0)
		return listener;
	struct server *server = xcalloc(1, sizeof(*server));

	*server = (struct server){ .state = state,
				   .answer = answer,
				   .context = context,
				   .listener = take_fd(&listener),
				   .epoll = epoll_create1(EPOLL_CLOEXEC),
				   .resume = NEVER };
	for (struct client *client = server->clients; client < end_of(server); client++)
		*client = (struct client){ .fd = -1, .due = NEVER };
	if (server->epoll < 0 || wait_on(server, server->listener, NULL) < 0) {
		int status = error_set(err, errno, "cannot wait for requests");

		server_close(server);
		return status;
	}
	*out = server;
	return 0;
}

static void dismiss(struct client *client)
{
	drop_fd(&client->fd);
	buf_free(&client->message);
	*client = (struct client){ .fd = -1, .due = NEVER };
}

void server_close(struct server *server)
{
	if (!server)
		return;
	ipc_unlink(server->state);
	for (struct client *client = server->clients; client < end_of(server); client++)
		dismiss(client);
	drop_fd(&server->listener);
	drop_fd(&server->epoll);
	free(server);
}

int server_fd(const struct server *server)
{
	return server->epoll;
}

int64_t server_due(const struct server *server)
{
	int64_t due = server->resume;

	for (size_t i = 0; i < MAX_CLIENTS; i++)
		due = sooner(due, server->clients[i].due);
	return due;
}

static void serve(struct server *server, struct client *client, bool again)
{
	struct request request = { .again = again,
				   .last = clock_steady() - client->asked > TO_ANSWER };
	scoped(buf_free) struct buf reply = { 0 };
	bool valid = ipc_unpack(&request.words, buf_str(&client->message), &request.arena);

	if (valid)
		server->answer(server->context, &request);
	ipc_pack(&reply, &request.answer);
	arena_free(&request.arena);
	if (valid && !reply.len && !request.last) {
		ignore(server, client->fd);
		client->due = clock_steady() + MILLISECOND;
		return;
	}
	/* An answer is far smaller than a socket's buffer. */
	if (reply.len)
		send(client->fd, reply.data, reply.len, MSG_NOSIGNAL);
	dismiss(client);
}

static void receive(struct server *server, struct client *client)
{
	int status = io_read(&client->message, client->fd, IPC_MAX_REQUEST - client->message.len);

	if (status == 0) {
		client->asked = clock_steady();
		serve(server, client, false);
	} else if (status != -EAGAIN || client->message.len > IPC_MAX_REQUEST) {
		dismiss(client);
	}
}

/* With no place free, the oldest client gives way. It can look for itself. */
static void admit(struct server *server)
{
	int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct client *place = server->clients;
	int64_t now = clock_steady();

	if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED) {
		ignore(server, server->listener);
		server->resume = now + BREATHER;
	}
	if (fd < 0)
		return;
	for (struct client *client = server->clients; client < end_of(server); client++)
		if (client->came < place->came)
			place = client;
	dismiss(place);
	*place = (struct client){ .fd = fd, .came = now, .due = now + TO_ASK };
	if (wait_on(server, fd, place) < 0)
		dismiss(place);
	else
		receive(server, place);
}

void server_turn(struct server *server)
{
	struct epoll_event event;
	int64_t now = clock_steady();

	if (server->resume <= now)
		server->resume =
			wait_on(server, server->listener, NULL) < 0 ? now + BREATHER : NEVER;
	for (struct client *client = server->clients; client < end_of(server); client++) {
		if (client->due <= now && client->asked)
			serve(server, client, true);
		else if (client->due <= now)
			dismiss(client);
	}
	/* One at a time, so that workspaces get their turns in between. */
	if (epoll_wait(server->epoll, &event, 1, 0) != 1)
		return;
	if (event.data.ptr)
		receive(server, event.data.ptr);
	else
		admit(server);
}
