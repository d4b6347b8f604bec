#include "sandbox/request.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <strings.h>

/* After IANA's registries of special-purpose addresses. The first that matches decides. */
static const struct {
	const char *prefix;
	unsigned bits;
	const char *kind;
} ranges[] = {
	{ "::ffff:0.0.0.0", 96 + 8, "loopback" }, /* Linux takes 0.0.0.0 for this machine. */
	{ "::ffff:10.0.0.0", 96 + 8, "private" },
	{ "::ffff:100.64.0.0", 96 + 10, "private" },
	{ "::ffff:127.0.0.0", 96 + 8, "loopback" },
	{ "::ffff:169.254.0.0", 96 + 16, "link-local" },
	{ "::ffff:172.16.0.0", 96 + 12, "private" },
	{ "::ffff:192.0.0.0", 96 + 24, "reserved" },
	{ "::ffff:192.0.2.0", 96 + 24, "reserved" },
	{ "::ffff:192.168.0.0", 96 + 16, "private" },
	{ "::ffff:198.18.0.0", 96 + 15, "reserved" },
	{ "::ffff:198.51.100.0", 96 + 24, "reserved" },
	{ "::ffff:203.0.113.0", 96 + 24, "reserved" },
	{ "::ffff:224.0.0.0", 96 + 3, "reserved" },
	{ "::ffff:0.0.0.0", 96, NULL },
	{ "::", 127, "loopback" },
	{ "fc00::", 7, "private" },
	{ "fe80::", 10, "link-local" },
	{ "2001::", 23, "reserved" },
	{ "2001:db8::", 32, "reserved" },
	{ "2002::", 16, "reserved" }, /* 6to4, which can wrap any IPv4 address. */
	{ "2000::", 3, NULL },
};

/* Takes ":PORT". */
static bool parse_port(unsigned *out, struct str text)
{
	*out = 0;
	if (*text.data != ':')
		return false;
	for (size_t i = 1; i < text.len; i++) {
		if (!isdigit((unsigned char)text.data[i]) || i > 5)
			return false;
		*out = *out * 10 + (unsigned)(text.data[i] - '0');
	}
	return *out >= 1 && *out <= 65535;
}

static bool clean_name(char *name)
{
	size_t len = strlen(name);

	if (len && name[len - 1] == '.')
		name[--len] = '\0';
	for (size_t i = 0; i < len; i++)
		if (name[i] >= 'A' && name[i] <= 'Z')
			name[i] += 'a' - 'A';
	return len && strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == len &&
	       name[0] != '.' && name[len - 1] != '.' && !strstr(name, "..");
}

static void write_address(char *out, size_t size, const struct in6_addr *address)
{
	if (IN6_IS_ADDR_V4MAPPED(address))
		inet_ntop(AF_INET, &address->s6_addr[12], out, (socklen_t)size);
	else
		inet_ntop(AF_INET6, address, out, (socklen_t)size);
}

bool destination_parse(struct destination *out, struct str text)
{
	bool bracket = text.len && *text.data == '[';
	const char *end = text.data + text.len, *start = text.data + bracket;
	const char *stop = memchr(text.data, bracket ? ']' : ':', text.len);
	struct in6_addr address;

	*out = (struct destination){ .port = 0 };
	if (!stop && bracket)
		return false;
	if (!stop)
		stop = end;
	const char *rest = stop + bracket;
	size_t len = (size_t)(stop - start);

	if (len >= sizeof(out->host) || memchr(start, '\0', len))
		return false;
	if (rest < end && !parse_port(&out->port, (struct str){ rest, (size_t)(end - rest) }))
		return false;
	memcpy(out->host, start, len);
	if (!bracket)
		return clean_name(out->host);
	if (inet_pton(AF_INET6, out->host, &address) != 1)
		return false;
	write_address(out->host, sizeof(out->host), &address);
	return true;
}

const char *destination_text(const struct destination *destination, struct arena *arena)
{
	const char *host = strchr(destination->host, ':')
				   ? arena_printf(arena, "[%s]", destination->host)
				   : arena_strdup(arena, destination->host);

	return destination->port ? arena_printf(arena, "%s:%u", host, destination->port) : host;
}

static bool parse_allowance(struct destination *out, bool *below, const char *text)
{
	const char *parent = skip_prefix(text, "*.");

	*below = parent != NULL;
	if (!destination_parse(out, str_of(parent ? parent : text)))
		return false;
	const char *dot = strrchr(out->host, '.');

	/* No top-level domain starts with a digit, so a wildcard never matches an address. */
	return !parent || (*parent != '[' && !isdigit((unsigned char)*(dot ? dot + 1 : out->host)));
}

int allowance_check(const char *text, struct error *err)
{
	struct destination ignored;
	bool below;

	if (parse_allowance(&ignored, &below, text))
		return 0;
	return error_say(err, EINVAL,
			 "'%s' is not a host. Write it like example.org, *.example.org, "
			 "example.org:443 or [::1]:8080",
			 text);
}

static bool is_below(const char *name, const char *parent)
{
	size_t len = strlen(name), tail = strlen(parent);

	return len > tail && name[len - tail - 1] == '.' && streq(name + len - tail, parent);
}

bool destination_is_allowed(const struct destination *destination, const struct strings *allowed)
{
	vec_each (text, allowed) {
		struct destination rule;
		bool below;

		if (!parse_allowance(&rule, &below, *text))
			continue;
		if (rule.port && rule.port != destination->port)
			continue;
		if (below && is_below(destination->host, rule.host))
			return true;
		if (!below && streq(destination->host, rule.host))
			return true;
	}
	return false;
}

bool address_of(struct in6_addr *out, const struct sockaddr *socket)
{
	*out = (struct in6_addr){ .s6_addr = { [10] = 0xff, [11] = 0xff } };
	if (socket->sa_family == AF_INET6)
		*out = ((const struct sockaddr_in6 *)socket)->sin6_addr;
	else if (socket->sa_family == AF_INET)
		memcpy(&out->s6_addr[12], &((const struct sockaddr_in *)socket)->sin_addr, 4);
	else
		return false;
	return true;
}

static bool is_in(const struct in6_addr *address, const char *prefix, unsigned bits)
{
	struct in6_addr start = { 0 };

	inet_pton(AF_INET6, prefix, &start);
	for (unsigned bit = 0; bit < bits; bit++)
		if ((address->s6_addr[bit / 8] ^ start.s6_addr[bit / 8]) & (0x80 >> bit % 8))
			return false;
	return true;
}

const char *address_kind(const struct in6_addr *address)
{
	struct in6_addr real = *address;

	/* NAT64 leads to the IPv4 address in its last four bytes. */
	if (is_in(address, "64:ff9b::", 96)) {
		memset(real.s6_addr, 0, 10);
		memset(&real.s6_addr[10], 0xff, 2);
	}
	for (size_t i = 0; i < countof(ranges); i++)
		if (is_in(&real, ranges[i].prefix, ranges[i].bits))
			return ranges[i].kind;
	return "reserved";
}

bool address_is_named(const struct in6_addr *address, unsigned port, const struct strings *allowed)
{
	struct destination literal = { .port = port }, local = { "localhost", port };

	write_address(literal.host, sizeof(literal.host), address);
	return destination_is_allowed(&literal, allowed) ||
	       ((streq(literal.host, "127.0.0.1") || streq(literal.host, "::1")) &&
		destination_is_allowed(&local, allowed));
}

const char *address_text(const struct in6_addr *address, struct arena *arena)
{
	char *text = arena_alloc(arena, INET6_ADDRSTRLEN);

	write_address(text, INET6_ADDRSTRLEN, address);
	return text;
}

#define TOKEN "!#$%&'*+-.^_`|~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

/* Meant for the proxy, or written anew by it. */
static const char *const dropped[] = { "connection:",	    "host:",
				       "keep-alive:",	    "proxy-authorization:",
				       "proxy-connection:", "upgrade:" };

/* The length of the head with its empty line, or 0. */
static size_t head_length(struct str text)
{
	for (size_t i = 1; i < text.len && i < REQUEST_MAX_HEAD; i++) {
		size_t before = i > 1 && text.data[i - 1] == '\r' ? i - 2 : i - 1;

		if (text.data[i] == '\n' && text.data[before] == '\n')
			return i + 1;
	}
	return 0;
}

static bool has_controls(struct str head)
{
	for (size_t i = 0; i < head.len; i++) {
		unsigned char c = (unsigned char)head.data[i];

		/* The head ends in a newline, so a byte follows every return. */
		if (c == '\r' && head.data[i + 1] == '\n')
			continue;
		if (c < ' ' && c != '\n' && c != '\t')
			return true;
	}
	return false;
}

static char *take_line(char **rest)
{
	char *line = strsep(rest, "\n");

	line[strcspn(line, "\r")] = '\0';
	return line;
}

static int read_url(struct request *out, const char **path, const char *target, struct error *err)
{
	static const char scheme[] = "http://";

	if (strncasecmp(target, scheme, strlen(scheme)) != 0)
		return error_say(err, EINVAL, "this proxy takes CONNECT, or a whole http:// URL");
	struct str authority = { target + strlen(scheme), strcspn(target + strlen(scheme), "/?") };

	if (!destination_parse(&out->to, authority))
		return error_say(err, EINVAL, "the URL has no valid host and port");
	*path = authority.data + authority.len;
	return 0;
}

static int read_start(struct request *out, struct buf *head, char *line, struct arena *arena,
		      struct error *err)
{
	const char *method = strsep(&line, " "), *target = strsep(&line, " "), *path = "";

	if (!line || !*method || method[strspn(method, TOKEN)] || strchr(target, '\t') ||
	    (!streq(line, "HTTP/1.1") && !streq(line, "HTTP/1.0")))
		return error_say(err, EINVAL, "this is not an HTTP/1 request");
	out->tunnel = streq(method, "CONNECT");
	if (out->tunnel) {
		if (!destination_parse(&out->to, str_of(target)) || !out->to.port)
			return error_say(err, EINVAL, "CONNECT takes HOST:PORT");
		return 0;
	}
	int status = read_url(out, &path, target, err);

	if (status < 0)
		return status;
	/* A connection serves one request, since the next could be for another host. */
	buf_printf(head, "%s %s%s %s\r\nHost: %s\r\nConnection: close\r\n", method,
		   *path == '/' ? "" : "/", path, line, destination_text(&out->to, arena));
	out->to.port = out->to.port ? out->to.port : 80;
	return 0;
}

static int read_headers(struct buf *head, char *rest, struct error *err)
{
	for (const char *line; *(line = take_line(&rest));) {
		size_t name = strspn(line, TOKEN);
		bool keeps = true;

		if (!name || line[name] != ':')
			return error_say(err, EINVAL, "a header is malformed");
		for (size_t i = 0; i < countof(dropped); i++)
			keeps = keeps && strncasecmp(line, dropped[i], name + 1) != 0;
		if (keeps)
			buf_printf(head, "%s\r\n", line);
	}
	buf_adds(head, "\r\n");
	return 0;
}

int request_read(struct request *out, struct buf *forward, struct str text, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(buf_free) struct buf head = { 0 };
	size_t len = head_length(text);

	if (!len && text.len < REQUEST_MAX_HEAD)
		return error_say(err, EAGAIN, "the request is incomplete");
	if (!len)
		return error_say(err, E2BIG, "the request's head is past the limit of %d KiB",
				 REQUEST_MAX_HEAD >> 10);
	if (has_controls((struct str){ text.data, len }))
		return error_say(err, EINVAL, "the request's head has a control character");
	char *rest = arena_copy(&arena, text.data, len);
	int status = read_start(out, &head, take_line(&rest), &arena, err);

	if (status == 0)
		status = read_headers(&head, rest, err);
	if (status < 0)
		return status;
	if (!out->tunnel)
		buf_add(forward, head.data, head.len);
	buf_add(forward, text.data + len, text.len - len);
	return 0;
}
