#include "sandbox/destination.h"

#include <arpa/inet.h>
#include <ctype.h>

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

bool destination_is_local(const struct destination *destination)
{
	const char *host = destination->host;

	return streq(host, "localhost") || streq(host, "127.0.0.1") || streq(host, "::1");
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
