/* No standard covers these variables. They are read as curl reads them, and in upper case too. */
#include "sandbox/upstream.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <sodium.h>
#include <strings.h>

/* Sets *name to the first of the two that has a value, and returns that. Or "". */
static const char *variable(const char **name, const char *lower, const char *upper)
{
	const char *value = getenv(lower);

	*name = value && *value ? lower : upper;
	value = getenv(*name);
	return value ? value : "";
}

static const char *login_header(struct str encoded, struct arena *arena)
{
	scoped(buf_free) struct buf login = { 0 };

	for (size_t i = 0; i < encoded.len; i++) {
		const char *at = encoded.data + i;

		if (*at == '%' && i + 2 < encoded.len && isxdigit((unsigned char)at[1]) &&
		    isxdigit((unsigned char)at[2])) {
			buf_addc(&login, (char)strtol(arena_copy(arena, at + 1, 2), NULL, 16));
			i += 2;
		} else {
			buf_addc(&login, *at);
		}
	}
	if (!memchr(encoded.data, ':', encoded.len))
		buf_addc(&login, ':');
	size_t size = sodium_base64_encoded_len(login.len, sodium_base64_VARIANT_ORIGINAL);
	char *text = sodium_bin2base64(arena_alloc(arena, size), size, (unsigned char *)login.data,
				       login.len, sodium_base64_VARIANT_ORIGINAL);

	return arena_printf(arena, "Proxy-Authorization: Basic %s\r\n", text);
}

/* Takes "[http://][USER:PASSWORD@]HOST[:PORT][/]". */
static bool parse(struct upstream *out, const char *url, struct arena *arena)
{
	static const char scheme[] = "http://";

	if (strncasecmp(url, scheme, strlen(scheme)) == 0)
		url += strlen(scheme);
	else if (strstr(url, "://"))
		return false;
	const char *at = strrchr(url, '@'), *host = at ? at + 1 : url;

	if (!destination_parse(&out->at, (struct str){ host, strcspn(host, "/") }))
		return false;
	if (!out->at.port)
		out->at.port = 1080;
	out->login = at ? login_header((struct str){ url, (size_t)(at - url) }, arena) : "";
	return true;
}

static struct upstream find(const char *lower, const char *upper, bool warn, struct arena *arena)
{
	const char *name, *url = variable(&name, lower, upper);
	struct upstream upstream;

	if (!*url)
		url = variable(&name, "all_proxy", "ALL_PROXY");
	if (parse(&upstream, url, arena))
		return upstream;
	if (*url && warn)
		complain("%s is not an http:// proxy, so this run's connections will not use it",
			 name);
	return (struct upstream){ .login = "" };
}

void upstreams_find(struct upstreams *out, bool warn, struct arena *arena)
{
	const char *name;
	char *rest = arena_strdup(arena, variable(&name, "no_proxy", "NO_PROXY"));

	out->https = find("https_proxy", "HTTPS_PROXY", warn, arena);
	out->http = find("http_proxy", "HTTP_PROXY", warn && out->https.at.port, arena);
	for (const char *entry; (entry = strsep(&rest, ", "));)
		if (*entry)
			vec_push(arena, &out->direct, entry);
}

/* Whether host is an address in a range such as "10.0.0.0/8". */
static bool is_in_range(const char *host, const char *range)
{
	scoped(drop_mem) char *start = xstrdup(range);
	char *bits = start;
	unsigned char a[16], b[16];
	int family = strchr(host, ':') ? AF_INET6 : AF_INET;

	strsep(&bits, "/");
	if (inet_pton(family, host, a) != 1 || inet_pton(family, start, b) != 1)
		return false;
	unsigned long most = family == AF_INET ? 32 : 128;
	unsigned long count = bits ? strtoul(bits, NULL, 10) : most;

	for (unsigned long bit = 0; bit < count && bit < most; bit++)
		if ((a[bit / 8] ^ b[bit / 8]) & (0x80 >> bit % 8))
			return false;
	return true;
}

/* An entry of no_proxy stands for a name and those below it, with or without a dot before it. */
static bool is_direct(const struct destination *to, const char *entry)
{
	const char *name = entry + strspn(entry, "*.");
	scoped(drop_mem) char *below = xasprintf("*.%s", name);
	const char *allowed[] = { name, below };

	return streq(entry, "*") || is_in_range(to->host, entry) ||
	       destination_is_allowed(to, &(struct strings){ allowed, 2, 2 });
}

const struct upstream *upstream_for(const struct upstreams *upstreams,
				    const struct request *request)
{
	const struct upstream *upstream = request->tunnel ? &upstreams->https : &upstreams->http;

	if (!upstream->at.port || destination_is_local(&request->to))
		return NULL;
	vec_each (entry, &upstreams->direct)
		if (is_direct(&request->to, *entry))
			return NULL;
	return upstream;
}

void upstream_write_connect(struct buf *out, const struct upstream *upstream, const char *name)
{
	buf_printf(out, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", name, name, upstream->login);
}

void upstream_address(struct buf *request, const struct upstream *upstream, const char *name)
{
	scoped(drop_mem) char *origin = xasprintf("http://%s", name);
	size_t headers = strcspn(request->data, "\n") + 1, path = strcspn(request->data, " ") + 1;

	buf_replace(request, headers, headers, str_of(upstream->login));
	buf_replace(request, path, path, str_of(origin));
}
