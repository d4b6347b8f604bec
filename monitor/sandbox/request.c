#include "sandbox/request.h"

#include <ctype.h>
#include <strings.h>

#define TOKEN "!#$%&'*+-.^_`|~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

/* These are about one connection, as is any that "Connection" names (RFC 9110, 7.6.1). */
static const char *const hop_by_hop[] = {
	"connection",	    "host", "keep-alive", "proxy-authenticate", "proxy-authorization",
	"proxy-connection", "te",   "upgrade"
};

struct field {
	const char *line, *name, *value;
};

struct fields {
	VEC(struct field);
};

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

static char *trim(char *text)
{
	size_t len = strlen(text);

	while (len && strchr(" \t", text[len - 1]))
		text[--len] = '\0';
	return text + strspn(text, " \t");
}

static int read_fields(struct fields *out, char *rest, struct arena *arena, struct error *err)
{
	for (const char *line; *(line = take_line(&rest));) {
		size_t name = strspn(line, TOKEN);

		if (!name || line[name] != ':')
			return error_say(err, EINVAL, "a header is malformed");
		vec_push(arena, out,
			 (struct field){ line, arena_copy(arena, line, name),
					 trim(arena_strdup(arena, line + name + 1)) });
	}
	return 0;
}

static bool is_named(const struct field *field, const char *name)
{
	return strcasecmp(field->name, name) == 0;
}

static bool is_among(const struct field *field, const struct strings *names)
{
	vec_each (name, names)
		if (is_named(field, *name))
			return true;
	return false;
}

/* The body passes as it is, so the fields that frame it stay whatever "Connection" says. */
static void write_fields(struct buf *head, const struct fields *fields, struct arena *arena)
{
	struct strings dropped = { 0 };

	for (size_t i = 0; i < countof(hop_by_hop); i++)
		vec_push(arena, &dropped, hop_by_hop[i]);
	vec_each (field, fields) {
		char *rest =
			is_named(field, "connection") ? arena_strdup(arena, field->value) : NULL;

		for (char *name; (name = strsep(&rest, ","));)
			strings_add(arena, &dropped, trim(name));
	}
	vec_each (field, fields)
		if (is_named(field, "content-length") || is_named(field, "transfer-encoding") ||
		    !is_among(field, &dropped))
			buf_printf(head, "%s\r\n", field->line);
	buf_adds(head, "\r\n");
}

/* A server could take a request with two lengths to end somewhere else (RFC 9112, 6.3). */
static int read_framing(struct body *out, const struct fields *fields, struct error *err)
{
	bool framed = false;

	*out = (struct body){ .state = BODY_ENDED };
	vec_each (field, fields) {
		bool counts = is_named(field, "content-length");
		size_t digits = strspn(field->value, "0123456789");

		if (!counts && !is_named(field, "transfer-encoding"))
			continue;
		if (framed)
			return error_say(err, EINVAL,
					 "the request gives its length more than once");
		framed = true;
		if (counts && (!digits || digits > 18 || field->value[digits]))
			return error_say(err, EINVAL, "Content-Length is not a number");
		if (!counts && strcasecmp(field->value, "chunked") != 0)
			return error_say(err, EINVAL, "the only Transfer-Encoding here is chunked");
		out->count = counts ? strtoull(field->value, NULL, 10) : 0;
		if (!counts || out->count)
			out->state = counts ? BODY_COUNTED : BODY_CHUNK_SIZE;
	}
	return 0;
}

/* Takes a byte of the lines around the chunks. */
static void take_chunk_byte(struct body *body, unsigned char c)
{
	if (body->state == BODY_CHUNK_SIZE && isxdigit(c)) {
		if (body->count >> 56)
			body->state = BODY_BROKEN;
		body->count =
			body->count * 16 + (uint64_t)(isdigit(c) ? c - '0' : tolower(c) - 'a' + 10);
	} else if (body->state == BODY_CHUNK_SIZE || body->state == BODY_CHUNK_LINE) {
		body->state = BODY_CHUNK_LINE;
		if (c == '\n')
			body->state = body->count ? BODY_CHUNK_DATA : BODY_TRAILER;
	} else if (c == '\r') {
		return;
	} else if (body->state == BODY_CHUNK_END) {
		body->state = c == '\n' ? BODY_CHUNK_SIZE : BODY_BROKEN;
	} else if (c != '\n') {
		body->count++;
	} else {
		body->state = body->count ? BODY_TRAILER : BODY_ENDED;
		body->count = 0;
	}
}

size_t body_take(struct body *body, struct str text)
{
	size_t at = 0;

	if (body->state == BODY_ENDLESS)
		return text.len;
	while (at < text.len && body->state != BODY_ENDED && body->state != BODY_BROKEN) {
		if (body->state != BODY_COUNTED && body->state != BODY_CHUNK_DATA) {
			take_chunk_byte(body, (unsigned char)text.data[at++]);
			continue;
		}
		size_t len = text.len - at < body->count ? text.len - at : (size_t)body->count;

		at += len;
		body->count -= len;
		if (!body->count)
			body->state = body->state == BODY_COUNTED ? BODY_ENDED : BODY_CHUNK_END;
	}
	return at;
}

/* Returns a copy of the head, or NULL and sets *status. */
static char *find_head(int *status, struct str text, struct arena *arena, struct error *err)
{
	size_t len = head_length(text);

	if (!len && text.len < REQUEST_MAX_HEAD)
		*status = error_say(err, EAGAIN, "the message is incomplete");
	else if (!len)
		*status = error_say(err, E2BIG, "the head is past the limit of %d KiB",
				    REQUEST_MAX_HEAD >> 10);
	else if (has_controls((struct str){ text.data, len }))
		*status = error_say(err, EINVAL, "the head has a control character");
	else
		return arena_copy(arena, text.data, len);
	return NULL;
}

int request_read(struct request *out, struct buf *forward, struct str text, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(buf_free) struct buf head = { 0 };
	struct fields fields = { 0 };
	int status = 0;
	char *rest = find_head(&status, text, &arena, err);

	if (!rest)
		return status;
	struct str body = { text.data + strlen(rest), text.len - strlen(rest) };

	out->body = (struct body){ 0 };
	status = read_start(out, &head, take_line(&rest), &arena, err);
	if (status == 0)
		status = read_fields(&fields, rest, &arena, err);
	if (status == 0 && !out->tunnel)
		status = read_framing(&out->body, &fields, err);
	if (status < 0)
		return status;
	if (!out->tunnel) {
		buf_add(forward, head.data, head.len);
		write_fields(forward, &fields, &arena);
	}
	buf_add(forward, body.data, body_take(&out->body, body));
	return 0;
}

int response_read(size_t *len, struct buf *forward, struct str text, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct fields fields = { 0 };
	int status = 0;
	char *rest = find_head(&status, text, &arena, err);

	if (!rest)
		return status;
	*len = strlen(rest);
	const char *line = take_line(&rest), *code = strchr(line, ' ');

	if (!skip_prefix(line, "HTTP/1.") || !code || strspn(code + 1, "0123456789") != 3)
		return error_say(err, EINVAL, "this is not an HTTP/1 response");
	status = read_fields(&fields, rest, &arena, err);
	if (status < 0)
		return status;
	status = (int)strtol(code, NULL, 10);
	buf_printf(forward, "%s\r\n%s", line, status < 200 ? "" : "Connection: close\r\n");
	write_fields(forward, &fields, &arena);
	return status;
}
