/*
 * A name is looked up only once it is known to be allowed, since a lookup is itself a message to
 * the outside. The address that was judged is the one connected to: there is no second lookup.
 * Behind an upstream proxy nothing is looked up, and the addresses are that proxy's to judge.
 */
#include "sandbox/proxy.h"

#include "base/io.h"
#include "base/path.h"
#include "sandbox/git_ssh.h"
#include "sandbox/netlog.h"
#include "sandbox/stream.h"

#include <ifaddrs.h>
#include <netdb.h>

/* A file in the run's folder, with a line for each host that has been allowed since the start. */
#define LATER_HOSTS "hosts"

enum {
	HEAD_SECONDS = 30,
	CONNECT_SECONDS = 10,
	CHUNK = 64 << 10,
};

struct connection {
	const struct inside *inside;
	const char *log;
	struct strings allowed;
	int client;
	struct request request;
	const char *name;		 /* Of the destination. */
	const struct upstream *upstream; /* If it is reached through one. */
	struct arena arena;
	struct error err;
};

static void answer(int client, const char *status, const char *text)
{
	scoped(drop_mem) char *body = xasprintf("hostgate: %s\n", text);
	scoped(drop_mem) char *all = xasprintf("HTTP/1.1 %s\r\nContent-Type: text/plain\r\n"
					       "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
					       status, strlen(body), body);

	io_write(client, str_of(all));
	shutdown(client, SHUT_WR);
}

static void refuse(struct connection *conn, const char *result, const char *status)
{
	const char *text =
		arena_printf(&conn->arena, "%s %s: %s", result, conn->name, conn->err.text);
	char unread[4096];

	netlog_add(conn->log, result, conn->name, conn->err.text);
	if (streq(result, "refused"))
		text = arena_printf(
			&conn->arena,
			"%s. The person can allow a host now, outside the sandbox, with: "
			"hostgate runs allow HOST %s",
			text, conn->inside->run->id);
	answer(conn->client, status, text);
	/* Closing with a body unread would reset the connection, and lose the answer. */
	stream_timeout(conn->client, SO_RCVTIMEO, 1);
	while (read(conn->client, unread, sizeof(unread)) > 0)
		continue;
}

/* Fails with -ENODATA if the client left without a word. */
static int receive_request(struct connection *conn, struct buf *forward)
{
	scoped(buf_free) struct buf text = { 0 };
	int status = error_say(&conn->err, EAGAIN, "no request came");

	stream_timeout(conn->client, SO_RCVTIMEO, HEAD_SECONDS);
	while (status == -EAGAIN) {
		ssize_t len =
			TEMP_FAILURE_RETRY(read(conn->client, buf_reserve(&text, CHUNK), CHUNK));

		if (len <= 0)
			return text.len ? -EINVAL : -ENODATA;
		buf_resize(&text, text.len + (size_t)len);
		status = request_read(&conn->request, forward, buf_str(&text), &conn->err);
	}
	stream_timeout(conn->client, SO_RCVTIMEO, 0);
	return status;
}

/* A public address of this machine reaches the same services as loopback does. */
static const char *own_kind(const struct in6_addr *address)
{
	struct ifaddrs *all;
	struct in6_addr own;
	const char *kind = NULL;

	if (getifaddrs(&all) < 0)
		return "possibly this machine's";
	for (const struct ifaddrs *it = all; it; it = it->ifa_next)
		if (it->ifa_addr && address_of(&own, it->ifa_addr) &&
		    memcmp(&own, address, sizeof(own)) == 0)
			kind = "this machine's";
	freeifaddrs(all);
	return kind;
}

/* These three return a descriptor, -EACCES for a refusal, or -EHOSTUNREACH. */
static int dial(struct connection *conn, const struct addrinfo *to, const char *address)
{
	scoped(drop_fd) int fd = socket(to->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd >= 0)
		stream_timeout(fd, SO_SNDTIMEO, CONNECT_SECONDS);
	if (fd < 0 || connect(fd, to->ai_addr, to->ai_addrlen) < 0) {
		error_set(&conn->err, errno == EINPROGRESS ? ETIMEDOUT : errno, "%s", address);
		return -EHOSTUNREACH;
	}
	stream_timeout(fd, SO_SNDTIMEO, 0);
	if (!netlog_add(conn->log, "allowed", conn->name, address))
		return error_say(&conn->err, EACCES,
				 "the log cannot be written, or is past the limit of %d MiB",
				 NETLOG_MAX_BYTES >> 20);
	return take_fd(&fd);
}

static int dial_any(struct connection *conn, const struct addrinfo *found)
{
	int status = error_say(&conn->err, EACCES, "it has no address");

	for (; found && status < 0; found = found->ai_next) {
		struct in6_addr address;

		if (!address_of(&address, found->ai_addr))
			continue;
		const char *text = address_text(&address, &conn->arena);
		const char *kind = address_kind(&address);

		if (!kind)
			kind = own_kind(&address);
		if (conn->upstream)
			status = dial(conn, found, arena_printf(&conn->arena, "through %s", text));
		else if (!kind || address_is_named(&address, conn->request.to.port, &conn->allowed))
			status = dial(conn, found, text);
		else if (status == -EACCES)
			error_say(&conn->err, EACCES,
				  "its address %s is %s, and has to be allowed itself", text, kind);
	}
	return status;
}

static void read_allowed(struct connection *conn)
{
	const char *path = path_join(&conn->arena, conn->inside->run->dir, LATER_HOSTS);
	scoped(buf_free) struct buf text = { 0 };
	struct error ignored;

	vec_each (host, &conn->inside->plan->hosts)
		vec_push(&conn->arena, &conn->allowed, *host);
	if (io_load(&text, path, SIZE_MAX, &ignored) < 0)
		return;
	char *rest = arena_strdup(&conn->arena, buf_str(&text).data);

	/* A line without its end is still being written. */
	for (const char *line; (line = strsep(&rest, "\n")) && rest;)
		vec_push(&conn->arena, &conn->allowed, line);
}

static int reach(struct connection *conn)
{
	const struct destination *to = &conn->request.to;
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *found;

	conn->name = destination_text(to, &conn->arena);
	read_allowed(conn);
	if (!destination_is_allowed(to, &conn->allowed))
		return error_say(&conn->err, EACCES, "no --allow-host or loadout names it");
	conn->upstream = upstream_for(&conn->inside->plan->upstreams, &conn->request);
	if (conn->upstream)
		to = &conn->upstream->at;
	int status =
		getaddrinfo(to->host, arena_printf(&conn->arena, "%u", to->port), &hints, &found);

	if (status != 0)
		return error_say(&conn->err, EHOSTUNREACH, "%s%s",
				 conn->upstream ? "the upstream proxy: " : "",
				 gai_strerror(status));
	status = dial_any(conn, found);
	freeaddrinfo(found);
	return status;
}

/* Asks the upstream proxy for a tunnel, and appends what the server has sent through it so far. */
static int open_tunnel(struct connection *conn, int server, struct buf *early)
{
	scoped(buf_free) struct buf head = { 0 };

	upstream_write_connect(&head, conn->upstream, conn->name);
	if (io_write(server, buf_str(&head)) < 0)
		return error_say(&conn->err, EHOSTUNREACH, "the upstream proxy has hung up");
	stream_timeout(server, SO_RCVTIMEO, HEAD_SECONDS);
	int status = stream_read_response(&head, early, server, &conn->err);

	stream_timeout(server, SO_RCVTIMEO, 0);
	if (status < 0)
		return error_wrap(&conn->err, status, "the upstream proxy");
	if (status / 100 != 2)
		return error_say(&conn->err, EHOSTUNREACH, "the upstream proxy answers %d", status);
	return 0;
}

static void serve_request(struct connection *conn)
{
	static const char established[] = "HTTP/1.1 200 Connection established\r\n\r\n";
	scoped(buf_free) struct buf forward = { 0 };
	scoped(buf_free) struct buf early = { 0 };
	int status = receive_request(conn, &forward);

	if (status < 0) {
		if (status != -ENODATA)
			refuse(conn, "malformed", "400 Bad Request");
		return;
	}
	scoped(drop_fd) int server = reach(conn);
	bool tunnel = conn->request.tunnel;

	if (server == -EACCES) {
		refuse(conn, "refused", "403 Forbidden");
		return;
	}
	if (server < 0 || (tunnel && conn->upstream && open_tunnel(conn, server, &early) < 0)) {
		refuse(conn, "unreachable", "502 Bad Gateway");
		return;
	}
	if (tunnel && (io_write(conn->client, str_of(established)) < 0 ||
		       io_write(conn->client, buf_str(&early)) < 0))
		return;
	if (!tunnel && conn->upstream)
		upstream_address(&forward, conn->upstream, conn->name);
	if (io_write(server, buf_str(&forward)) == 0)
		stream_relay(conn->client, server, conn->request.body);
}

static struct connection connection_for(const struct inside *inside, int client)
{
	struct connection conn = { .inside = inside, .client = client, .name = "request" };

	conn.log = netlog_path(inside->state, inside->run->id, &conn.arena);
	return conn;
}

static void serve_proxy(int client, const struct service *service)
{
	struct connection conn = connection_for(service->context, client);

	serve_request(&conn);
	arena_free(&conn.arena);
}

static void refuse_busy(int client, const struct service *service)
{
	struct connection conn = connection_for(service->context, client);
	const char *text =
		arena_printf(&conn.arena, "past the limit of %d connections", STREAM_MAX_CLIENTS);

	netlog_add(conn.log, "busy", conn.name, text);
	answer(client, "503 Service Unavailable", text);
	arena_free(&conn.arena);
}

/* A port of the sandbox's loopback that stands for the same port of the host's. */
static void serve_forward(int client, const struct service *service)
{
	struct connection conn = connection_for(service->context, client);

	conn.request.to = service->to;
	scoped(drop_fd) int server = reach(&conn);

	if (server < 0)
		netlog_add(conn.log, "unreachable", conn.name, conn.err.text);
	else
		stream_relay(client, server, conn.request.body);
	arena_free(&conn.arena);
}

void proxy_serve(struct inside *inside, void *context)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct services services = { 0 };

	(void)context;
	vec_push(&arena, &services,
		 (struct service){ inside->proxy, serve_proxy, refuse_busy, .context = inside });
	if (inside->ssh >= 0)
		vec_push(&arena, &services,
			 (struct service){ inside->ssh, git_ssh_serve, .context = inside });
	vec_each (forward, &inside->forwards) {
		struct service service = { forward->listener, serve_forward, .context = inside };

		destination_parse(&service.to, str_of(inside->plan->hosts.at[forward->host]));
		vec_push(&arena, &services, service);
	}
	netlog_prepare(inside->state);
	stream_serve(&services);
}

bool proxy_is_forwarded(struct destination *out, const char *host)
{
	return destination_parse(out, str_of(host)) && destination_is_local(out) && out->port &&
	       out->port != PLAN_PROXY_PORT;
}

/* The names for the sandbox's own loopback, less those that are to mean all of the host's. */
static const char *own_names(const struct plan *plan, struct arena *arena)
{
	static const char *const names[] = { "localhost", "127.0.0.1", "::1" };
	const char *list = "";

	for (size_t i = 0; i < countof(names); i++) {
		struct destination allowed;
		bool named = false;

		vec_each (host, &plan->hosts)
			if (!proxy_is_forwarded(&allowed, *host) && streq(allowed.host, names[i]))
				named = true;
		if (!named)
			list = arena_printf(arena, "%s%s%s", list, *list ? "," : "", names[i]);
	}
	return list;
}

void proxy_announce(struct plan *plan, struct arena *arena)
{
	static const char *const names[] = { "http_proxy", "https_proxy", "HTTP_PROXY",
					     "HTTPS_PROXY" };

	for (size_t i = 0; i < countof(names); i++)
		plan_setenv(plan, names[i],
			    arena_printf(arena, "http://127.0.0.1:%d", PLAN_PROXY_PORT), arena);
	plan_setenv(plan, "no_proxy", own_names(plan, arena), arena);
	plan_setenv(plan, "NO_PROXY", own_names(plan, arena), arena);
	plan_setenv(plan, "NODE_USE_ENV_PROXY", "1", arena);
	git_ssh_announce(plan, arena);
	upstreams_find(&plan->upstreams, plan->hosts.len > 0, arena);
}

int proxy_allow(const struct run *run, const char *host, struct error *err)
{
	scoped(drop_mem) char *path = xasprintf("%s/" LATER_HOSTS, run->dir);
	scoped(drop_mem) char *line = xasprintf("%s\n", host);
	struct destination destination;
	int status = allowance_check(host, err);

	if (status < 0)
		return status;
	if (!run_is_live(run))
		return error_say(err, ESRCH, "run %s has ended", run->id);
	if (destination_parse(&destination, str_of(host)) && destination_is_local(&destination))
		return error_say(err, EINVAL,
				 "inside, %s is the sandbox's own. To reach the host's, start the "
				 "run with --allow-host",
				 host);
	scoped(drop_fd) int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

	status = fd < 0 ? -errno : io_write(fd, str_of(line));
	return status < 0 ? error_set(err, -status, "cannot write %s", path) : 0;
}
