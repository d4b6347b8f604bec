/* bytes.h: walking through text by offset. No call reads past the end, or heeds the locale. */
#ifndef FORMATS_BYTES_H
#define FORMATS_BYTES_H

#include "base/buf.h"

#include <stdint.h>

#define BLANKS " \t"
#define SPACES " \t\r\n"
#define DIGITS "0123456789"

static inline struct str str_slice(struct str text, size_t start, size_t end)
{
	return (struct str){ text.data + start, end - start };
}

static inline struct str str_from(struct str text, size_t start)
{
	return str_slice(text, start, text.len);
}

static inline bool str_starts(struct str text, const char *prefix)
{
	size_t len = strlen(prefix);

	return text.len >= len && memcmp(text.data, prefix, len) == 0;
}

/* The byte at an offset, or -1 past the end. */
static inline int str_at(struct str text, size_t at)
{
	return at < text.len ? (unsigned char)text.data[at] : -1;
}

/* Whether c, from str_at, is in set. */
static inline bool one_of(int c, const char *set)
{
	for (; *set; set++)
		if (c == (unsigned char)*set)
			return true;
	return false;
}

/* The first offset from at whose byte is not in set; for str_find, is in it. Else the end. */
size_t str_skip(struct str text, size_t at, const char *set);
size_t str_find(struct str text, size_t at, const char *set);
/* The start of the run of bytes from set that ends at an offset. */
size_t str_skip_back(struct str text, size_t at, const char *set);
struct str str_trim(struct str text, const char *set);
/* Takes prefix off the front of *text, if it is there. */
bool str_take(struct str *text, struct str prefix);
/* Takes a line that ends in LF, CRLF or CR off the front of *rest. False if none is left. */
bool str_take_line(struct str *rest, struct str *line);
/* A line without the CR of its CRLF. */
struct str str_drop_cr(struct str line);
/* Whether a line ends in a backslash that is not itself escaped. */
bool str_continues(struct str line);
/* The value of the hexadecimal digits at an offset, or -1 if there are not that many. */
int64_t str_hex(struct str text, size_t at, size_t digits);
/* If c is among names, appends the byte at the same place in meanings. */
bool simple_escape(struct buf *out, int c, const char *names, const char *meanings);
/* Decodes the digits of a \u escape, and a second one if the two are a surrogate pair. */
bool unicode_escape(struct buf *out, struct str text, size_t *at);
/* The first offset from at that is not in white space, by Unicode. */
size_t unicode_skip_spaces(struct str text, size_t at);
/* Whether text starts with U+2028 or U+2029, which end a line in JavaScript. */
bool unicode_break(struct str text);
/* Whether a line holds something that Python's str.splitlines takes for a line break. */
bool has_odd_break(struct str line);
/* The length of a leading UTF-8 byte order mark: 3 or 0. */
size_t bom_length(struct str text);

static inline bool is_letter(int c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool is_digit(int c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_alnum(int c)
{
	return is_letter(c) || is_digit(c);
}

static inline char lower(int c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

#endif
