#include "daemon/server.h"

#include "base/clock.h"
#include "base/io.h"
#include "ipc/message.h"
#include "os/poller.h"

#include <sys/socket.h>

#define TO_ASK (5 * SECOND)
#define AFTER_FAILURE (100 * MILLISECOND)

/* These are also the poller's tags. */
enum {
	MAX_CLIENTS = 63,
	LISTENER = MAX_CLIENTS,
};

/* One whose request is not complete yet. */
struct client {
	int fd; /* -1 if the place is free. */
	struct buf message;
	int64_t came;
};

struct server {
	const char *state;
	server_handler *handle;
	void *context;
	int listener, poller;
	int64_t resume; /* When to listen again, after accepting has failed. */
	struct client clients[MAX_CLIENTS];
};

void request_say(struct request *request, const char *word)
{
	vec_push(&request->arena, &request->answer, word);
}

void request_end(struct request *request)
{
	scoped(buf_free) struct buf reply = { 0 };

	ipc_pack(&reply, &request->answer);
	/* An answer is far smaller than a socket's buffer. */
	if (reply.len)
		send(request->fd, reply.data, reply.len, MSG_NOSIGNAL);
	close(request->fd);
	arena_free(&request->arena);
	free(request);
}

int server_open(struct server **out, const char *state, server_handler *handle, void *context,
		struct error *err)
{
	int listener = ipc_listen(state, err);

	if (listener < 0)
		return listener;
	struct server *server = xcalloc(1, sizeof(*server));

	*server =
		(struct server){ state, handle, context, listener, poller_open(), .resume = NEVER };
	for (size_t i = 0; i < MAX_CLIENTS; i++)
		server->clients[i].fd = -1;
	int status = poller_add(server->poller, listener, LISTENER);

	if (status < 0) {
		server_close(server);
		return error_set(err, -status, "cannot wait for requests");
	}
	*out = server;
	return 0;
}

static void dismiss(struct client *client)
{
	drop_fd(&client->fd);
	buf_free(&client->message);
	*client = (struct client){ .fd = -1 };
}

void server_close(struct server *server)
{
	if (!server)
		return;
	ipc_unlink(server->state);
	for (size_t i = 0; i < MAX_CLIENTS; i++)
		dismiss(&server->clients[i]);
	drop_fd(&server->listener);
	drop_fd(&server->poller);
	free(server);
}

int server_fd(const struct server *server)
{
	return server->poller;
}

int64_t server_due(const struct server *server)
{
	int64_t due = server->resume;

	for (size_t i = 0; i < MAX_CLIENTS; i++)
		if (server->clients[i].fd >= 0)
			due = sooner(due, server->clients[i].came + TO_ASK);
	return due;
}

static void receive(struct server *server, struct client *client)
{
	int status = io_read(&client->message, client->fd, IPC_MAX_REQUEST - client->message.len);

	if (status == -EAGAIN && client->message.len <= IPC_MAX_REQUEST)
		return;
	struct request *request = xcalloc(1, sizeof(*request));

	poller_remove(server->poller, client->fd);
	request->fd = take_fd(&client->fd);
	request->came = clock_steady();
	if (status == 0 && ipc_unpack(&request->words, buf_str(&client->message), &request->arena))
		server->handle(server->context, request);
	else
		request_end(request);
	dismiss(client);
}

/* With no place free, the oldest client gives way. It can look for itself. */
static void accept_client(struct server *server)
{
	int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	unsigned place = 0;

	if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED) {
		poller_remove(server->poller, server->listener);
		server->resume = clock_steady() + AFTER_FAILURE;
	}
	if (fd < 0)
		return;
	for (unsigned i = 0; i < MAX_CLIENTS; i++)
		if (server->clients[i].came < server->clients[place].came)
			place = i;
	struct client *client = &server->clients[place];

	dismiss(client);
	*client = (struct client){ .fd = fd, .came = clock_steady() };
	if (poller_add(server->poller, fd, place) < 0)
		dismiss(client);
	else
		receive(server, client);
}

void server_turn(struct server *server)
{
	int64_t now = clock_steady();
	uint64_t ready = 0;

	if (server->resume <= now) {
		bool listening = poller_add(server->poller, server->listener, LISTENER) == 0;

		server->resume = listening ? NEVER : now + AFTER_FAILURE;
	}
	poller_wait(server->poller, 0, &ready);
	for (unsigned i = 0; i < MAX_CLIENTS; i++) {
		struct client *client = &server->clients[i];

		if (ready >> i & 1)
			receive(server, client);
		else if (client->fd >= 0 && client->came + TO_ASK <= now)
			dismiss(client);
	}
	if (ready >> LISTENER & 1)
		accept_client(server);
}
