/* buf.h: borrowed and growable byte strings. Both may hold NUL bytes. */
#ifndef BASE_BUF_H
#define BASE_BUF_H

#include "base/budget.h"
#include "base/mem.h"

#include <string.h>

struct str {
	const char *data;
	size_t len;
};

static inline struct str str_of(const char *text)
{
	return (struct str){ text, strlen(text) };
}

static inline bool str_eq(struct str a, struct str b)
{
	return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline bool streq(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* Returns what follows prefix in text, or NULL if text starts otherwise. */
static inline const char *skip_prefix(const char *text, const char *prefix)
{
	size_t len = strlen(prefix);

	return strncmp(text, prefix, len) == 0 ? text + len : NULL;
}

static inline struct str str_copy(struct arena *arena, struct str text)
{
	return (struct str){ arena_copy(arena, text.data, text.len), text.len };
}

/* A zeroed buffer is empty. Once data is set, a NUL follows the last byte. */
struct buf {
	char *data;
	size_t len, cap;
};

/* Makes room for more bytes and returns where they go; buf_resize then counts them. */
char *buf_reserve(struct buf *buf, size_t more);
void buf_resize(struct buf *buf, size_t len);
void buf_add(struct buf *buf, const void *data, size_t len);
void buf_adds(struct buf *buf, const char *text);
void buf_printf(struct buf *buf, const char *fmt, ...) printf_like(2, 3);
/* Replaces the bytes from start up to end. The new text must not lie in buf. */
void buf_replace(struct buf *buf, size_t start, size_t end, struct str text);
void buf_free(struct buf *buf);

static inline void buf_addc(struct buf *buf, char c)
{
	char *end = buf->cap - buf->len > 1 ? buf->data + buf->len : buf_reserve(buf, 1);

	end[0] = c;
	end[1] = '\0';
	buf->len++;
}

/* Whether the thread's budget lets buf take more bytes. Growing may double it. */
static inline bool buf_may_take(const struct buf *buf, size_t more)
{
	return more < buf->cap - buf->len || budget_allows(more > buf->cap ? more : buf->cap);
}

/* The contents so far; data is never NULL. */
static inline struct str buf_str(const struct buf *buf)
{
	return (struct str){ buf->data ? buf->data : "", buf->len };
}

#endif
