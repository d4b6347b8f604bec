/*
 * The listeners stay in the host's network. Their helper joins the sandbox's, and connects there.
 */
#include "sandbox/publish.h"

#include "base/io.h"
#include "os/isolation.h"

static bool parse_port(unsigned *out, const char *text, size_t len)
{
	if (!len || len > 5 || strspn(text, "0123456789") != len)
		return false;
	*out = (unsigned)strtoul(text, NULL, 10);
	return *out >= 1 && *out <= 65535;
}

bool publish_parse(struct published *out, const char *text)
{
	size_t len = strcspn(text, ":");
	const char *inside = text[len] ? text + len + 1 : text;

	return parse_port(&out->outside, text, len) &&
	       parse_port(&out->inside, inside, strlen(inside));
}

static void serve_client(int client, const struct service *service)
{
	scoped(drop_fd) int server = stream_connect(AF_INET, service->to.port);

	/* A server that is told to listen on "localhost" may take that for ::1. */
	if (server < 0)
		server = stream_connect(AF_INET6, service->to.port);
	if (server >= 0)
		stream_relay(client, server, (struct body){ 0 });
}

int publish_listen(struct services *out, const struct plan *plan, struct arena *arena,
		   struct error *err)
{
	static const int families[] = { AF_INET, AF_INET6 };

	vec_each (port, &plan->published)
		for (size_t i = 0; i < countof(families); i++) {
			int fd = stream_listen(families[i], port->outside);

			if (fd == -EAFNOSUPPORT || fd == -EADDRNOTAVAIL)
				continue;
			if (fd < 0)
				return error_set(err, -fd, "cannot publish at localhost:%u",
						 port->outside);
			vec_push(arena, out,
				 (struct service){ fd, serve_client, .to.port = port->inside });
		}
	return 0;
}

void publish_serve(struct inside *inside, void *context)
{
	int status = isolation_join(inside->user_namespace, inside->network_namespace);

	if (status == 0)
		stream_serve(context);
	complain("this run cannot publish its ports: %s", strerror(-status));
}
