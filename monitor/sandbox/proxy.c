/*
 * One thread serves a connection, and a second carries its other direction.
 *
 * A name is looked up only once it is known to be allowed, since a lookup is itself a message to
 * the outside. The address that was judged is the one connected to: there is no second lookup.
 */
#include "sandbox/proxy.h"

#include "base/io.h"
#include "base/path.h"
#include "formats/config.h"
#include "os/child.h"
#include "sandbox/request.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

enum {
	MAX_CONNECTIONS = 400, /* Two descriptors each, within the usual limit of 1024. */
	HEAD_SECONDS = 30,
	CONNECT_SECONDS = 10,
	CHUNK = 64 << 10,
	NETLOG_MAX_BYTES = 64 << 20,
	NETLOG_KEPT_DAYS = 30,
};

struct proxy {
	int listener, log_fd;
	const struct strings *allowed;
	sem_t room;
};

struct connection {
	struct proxy *proxy;
	int client;
	struct request request;
	const char *name; /* Of the destination. */
	struct arena arena;
	struct error err;
};

struct flow {
	int from, to;
	bool failed;
};

const char *netlog_folder(const char *state, struct arena *arena)
{
	return path_join(arena, state, "network");
}

const char *netlog_path(const char *state, const char *run, struct arena *arena)
{
	return arena_printf(arena, "%s/%s.log", netlog_folder(state, arena), run);
}

/* Also removes the logs that are past their time. */
static int netlog_open(const char *path, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *dir = path_dir(&arena, path);
	time_t oldest = time(NULL) - (time_t)NETLOG_KEPT_DAYS * 24 * 60 * 60;
	struct strings logs = { 0 };
	struct stat st;
	int status = io_mkdirs(dir, err);

	if (status < 0)
		return status;
	config_glob_in(&logs, dir, "/*.log", &arena);
	vec_each (log, &logs)
		if (stat(*log, &st) == 0 && st.st_mtime < oldest)
			unlink(*log);
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

	return fd < 0 ? error_set(err, errno, "cannot write %s", path) : fd;
}

/* False if the line could not be written, or the log is full. Threads may share fd. */
static bool netlog_add(int fd, const char *result, const char *destination, const char *detail)
{
	time_t now = time(NULL);
	char when[32];
	struct stat st;

	strftime(when, sizeof(when), "%FT%TZ", gmtime_r(&now, &(struct tm){ 0 }));
	scoped(drop_mem) char *line = xasprintf("%s %s %s %s\n", when, result, destination, detail);

	return fstat(fd, &st) == 0 && st.st_size < NETLOG_MAX_BYTES &&
	       io_write(fd, str_of(line)) == 0;
}

void netlog_refused(struct strings *out, const char *path, size_t most, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };
	struct error ignored;

	if (io_load(&text, path, 2 * (size_t)NETLOG_MAX_BYTES, &ignored) < 0)
		return;
	for (char *rest = text.data, *line; out->len < most && (line = strsep(&rest, "\n"));) {
		strsep(&line, " ");
		const char *result = strsep(&line, " "), *destination = strsep(&line, " ");

		if (line && streq(result, "refused") && !strings_has(out, destination))
			vec_push(arena, out, arena_strdup(arena, destination));
	}
}

static void set_timeout(int fd, int option, int seconds)
{
	setsockopt(fd, SOL_SOCKET, option, &(struct timeval){ .tv_sec = seconds },
		   sizeof(struct timeval));
}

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
	char unread[4096];

	netlog_add(conn->proxy->log_fd, result, conn->name, conn->err.text);
	answer(conn->client, status,
	       arena_printf(&conn->arena, "%s %s: %s", result, conn->name, conn->err.text));
	/* Closing with a body unread would reset the connection, and lose the answer. */
	set_timeout(conn->client, SO_RCVTIMEO, 1);
	while (read(conn->client, unread, sizeof(unread)) > 0)
		continue;
}

/* Fails with -ENODATA if the client left without a word. */
static int receive_request(struct connection *conn, struct buf *forward)
{
	scoped(buf_free) struct buf text = { 0 };
	int status = error_say(&conn->err, EAGAIN, "no request came");

	set_timeout(conn->client, SO_RCVTIMEO, HEAD_SECONDS);
	while (status == -EAGAIN) {
		ssize_t len =
			TEMP_FAILURE_RETRY(read(conn->client, buf_reserve(&text, CHUNK), CHUNK));

		if (len <= 0)
			return text.len ? -EINVAL : -ENODATA;
		buf_resize(&text, text.len + (size_t)len);
		status = request_read(&conn->request, forward, buf_str(&text), &conn->err);
	}
	set_timeout(conn->client, SO_RCVTIMEO, 0);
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
		set_timeout(fd, SO_SNDTIMEO, CONNECT_SECONDS);
	if (fd < 0 || connect(fd, to->ai_addr, to->ai_addrlen) < 0) {
		error_set(&conn->err, errno == EINPROGRESS ? ETIMEDOUT : errno, "%s", address);
		return -EHOSTUNREACH;
	}
	set_timeout(fd, SO_SNDTIMEO, 0);
	if (!netlog_add(conn->proxy->log_fd, "allowed", conn->name, address))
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
		if (!kind ||
		    address_is_named(&address, conn->request.to.port, conn->proxy->allowed))
			status = dial(conn, found, text);
		else if (status == -EACCES)
			error_say(&conn->err, EACCES,
				  "its address %s is %s, and has to be allowed itself", text, kind);
	}
	return status;
}

static int reach(struct connection *conn)
{
	const struct destination *to = &conn->request.to;
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *found;

	if (!destination_is_allowed(to, conn->proxy->allowed))
		return error_say(&conn->err, EACCES, "no --allow-host or loadout names it");
	int status =
		getaddrinfo(to->host, arena_printf(&conn->arena, "%u", to->port), &hints, &found);

	if (status != 0)
		return error_say(&conn->err, EHOSTUNREACH, "%s", gai_strerror(status));
	status = dial_any(conn, found);
	freeaddrinfo(found);
	return status;
}

/* Passes on the end of the stream too. */
static void *carry(void *context)
{
	struct flow *flow = context;
	char chunk[CHUNK];
	ssize_t len;

	setsockopt(flow->to, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	while ((len = TEMP_FAILURE_RETRY(read(flow->from, chunk, sizeof(chunk)))) > 0)
		if (io_write(flow->to, (struct str){ chunk, (size_t)len }) < 0)
			break;
	flow->failed = len != 0;
	shutdown(flow->to, len < 0 ? SHUT_RDWR : SHUT_WR);
	return NULL;
}

static void relay(int client, int server)
{
	struct flow up = { .from = client, .to = server }, down = { .from = server, .to = client };
	pthread_t other;

	if (pthread_create(&other, NULL, carry, &up) != 0)
		return;
	carry(&down);
	/* The other thread may be writing to a server that waits to be read. */
	if (down.failed)
		shutdown(server, SHUT_RDWR);
	pthread_join(other, NULL);
}

static void serve(struct connection *conn)
{
	static const char established[] = "HTTP/1.1 200 Connection established\r\n\r\n";
	scoped(buf_free) struct buf forward = { 0 };
	int status = receive_request(conn, &forward);

	if (status < 0) {
		if (status != -ENODATA)
			refuse(conn, "malformed", "400 Bad Request");
		return;
	}
	conn->name = destination_text(&conn->request.to, &conn->arena);
	scoped(drop_fd) int server = reach(conn);

	if (server == -EACCES) {
		refuse(conn, "refused", "403 Forbidden");
		return;
	}
	if (server < 0) {
		refuse(conn, "unreachable", "502 Bad Gateway");
		return;
	}
	if (conn->request.tunnel && io_write(conn->client, str_of(established)) < 0)
		return;
	if (io_write(server, buf_str(&forward)) == 0)
		relay(conn->client, server);
}

static void close_connection(struct connection *conn)
{
	close(conn->client);
	sem_post(&conn->proxy->room);
	arena_free(&conn->arena);
	free(conn);
}

static void *connection_thread(void *conn)
{
	serve(conn);
	close_connection(conn);
	return NULL;
}

static void accept_client(struct proxy *proxy, int client)
{
	pthread_t thread;

	if (sem_trywait(&proxy->room) < 0) {
		scoped(drop_mem) char *text =
			xasprintf("past the limit of %d connections", MAX_CONNECTIONS);

		netlog_add(proxy->log_fd, "busy", "request", text);
		answer(client, "503 Service Unavailable", text);
		close(client);
		return;
	}
	struct connection *conn = xcalloc(1, sizeof(*conn));

	*conn = (struct connection){ .proxy = proxy, .client = client, .name = "request" };
	if (pthread_create(&thread, NULL, connection_thread, conn) == 0)
		pthread_detach(thread);
	else
		close_connection(conn);
}

static _Noreturn void run_proxy(struct proxy *proxy, pid_t parent)
{
	/* In a session of its own, it gets none of the terminal's signals. */
	if (!child_die_with(parent, SIGKILL) || setsid() < 0)
		_exit(EXIT_FAILURE);
	signal(SIGPIPE, SIG_IGN);
	sem_init(&proxy->room, 0, MAX_CONNECTIONS);
	for (;;) {
		int client = accept4(proxy->listener, NULL, NULL, SOCK_CLOEXEC);

		if (client >= 0)
			accept_client(proxy, client);
		else
			poll(NULL, 0, 100); /* Descriptors or memory have run out, for now. */
	}
}

pid_t proxy_start(int listener, const char *log, const struct strings *allowed, struct error *err)
{
	scoped(drop_fd) int log_fd = netlog_open(log, err);

	if (log_fd < 0)
		return log_fd;
	struct proxy proxy = { .listener = listener, .log_fd = log_fd, .allowed = allowed };
	pid_t parent = getpid(), pid = fork();

	if (pid == 0)
		run_proxy(&proxy, parent);
	return pid < 0 ? error_set(err, errno, "cannot start the proxy") : pid;
}

void proxy_stop(pid_t proxy)
{
	kill(proxy, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(proxy, NULL, 0));
}

/* The names for the sandbox's own loopback, less those that are to mean the host's. */
static const char *own_names(const struct plan *plan, struct arena *arena)
{
	static const char *const names[] = { "localhost", "127.0.0.1", "::1" };
	const char *list = "";

	for (size_t i = 0; i < countof(names); i++) {
		struct destination allowed;
		bool named = false;

		vec_each (host, &plan->hosts)
			if (destination_parse(&allowed, str_of(*host)) &&
			    streq(allowed.host, names[i]))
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

	if (!plan->hosts.len)
		return;
	for (size_t i = 0; i < countof(names); i++)
		plan_setenv(plan, names[i],
			    arena_printf(arena, "http://127.0.0.1:%d", PLAN_PROXY_PORT), arena);
	plan_setenv(plan, "no_proxy", own_names(plan, arena), arena);
	plan_setenv(plan, "NO_PROXY", own_names(plan, arena), arena);
	plan_setenv(plan, "NODE_USE_ENV_PROXY", "1", arena);
}
