#include "base/buf.h"

#include <stdio.h>
#include <sys/param.h>

char *buf_reserve(struct buf *buf, size_t more)
{
	if (!buf->data || more >= buf->cap - buf->len) {
		size_t cap = MAX(buf->len + more + 1, buf->cap * 2 + 64);

		budget_count((ptrdiff_t)(cap - buf->cap));
		buf->cap = cap;
		buf->data = xrealloc(buf->data, buf->cap, 1);
		buf->data[buf->len] = '\0';
	}
	return buf->data + buf->len;
}

void buf_resize(struct buf *buf, size_t len)
{
	buf_reserve(buf, len > buf->len ? len - buf->len : 0);
	buf->len = len;
	buf->data[len] = '\0';
}

void buf_add(struct buf *buf, const void *data, size_t len)
{
	char *end = buf_reserve(buf, len);

	if (len)
		memcpy(end, data, len);
	end[len] = '\0';
	buf->len += len;
}

void buf_adds(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

void buf_printf(struct buf *buf, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	int len = vsnprintf(NULL, 0, fmt, args);
	va_end(args);
	if (len < 0)
		return;
	va_start(args, fmt);
	vsnprintf(buf_reserve(buf, (size_t)len), (size_t)len + 1, fmt, args);
	va_end(args);
	buf->len += (size_t)len;
}

void buf_replace(struct buf *buf, size_t start, size_t end, struct str text)
{
	buf_reserve(buf, text.len);
	memmove(buf->data + start + text.len, buf->data + end, buf->len - end + 1);
	if (text.len)
		memcpy(buf->data + start, text.data, text.len);
	buf->len = buf->len - (end - start) + text.len;
}

void buf_free(struct buf *buf)
{
	if (buf->cap)
		budget_count(-(ptrdiff_t)buf->cap);
	free(buf->data);
	*buf = (struct buf){ 0 };
}
