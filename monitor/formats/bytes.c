#include "formats/bytes.h"

#include "base/text.h"

size_t str_skip(struct str text, size_t at, const char *set)
{
	while (one_of(str_at(text, at), set))
		at++;
	return at;
}

size_t str_find(struct str text, size_t at, const char *set)
{
	while (at < text.len && !one_of(str_at(text, at), set))
		at++;
	return at;
}

size_t str_skip_back(struct str text, size_t at, const char *set)
{
	while (at > 0 && one_of(str_at(text, at - 1), set))
		at--;
	return at;
}

struct str str_trim(struct str text, const char *set)
{
	text.len = str_skip_back(text, text.len, set);
	return str_from(text, str_skip(text, 0, set));
}

bool str_take(struct str *text, struct str prefix)
{
	if (prefix.len > text->len || !str_eq(str_slice(*text, 0, prefix.len), prefix))
		return false;
	*text = str_from(*text, prefix.len);
	return true;
}

bool str_take_line(struct str *rest, struct str *line)
{
	size_t end = str_find(*rest, 0, "\r\n");

	if (!rest->len)
		return false;
	*line = str_slice(*rest, 0, end);
	end += str_at(*rest, end) == '\r';
	end += str_at(*rest, end) == '\n';
	*rest = str_from(*rest, end);
	return true;
}

struct str str_drop_cr(struct str line)
{
	line.len -= str_at(line, line.len - 1) == '\r';
	return line;
}

bool str_continues(struct str line)
{
	return (line.len - str_skip_back(line, line.len, "\\")) % 2;
}

int64_t str_hex(struct str text, size_t at, size_t digits)
{
	int64_t value = 0;

	for (size_t i = at; i < at + digits; i++) {
		int c = (unsigned char)lower(str_at(text, i));

		if (!is_digit(c) && (c < 'a' || c > 'f'))
			return -1;
		value = value * 16 + (is_digit(c) ? c - '0' : c - 'a' + 10);
	}
	return value;
}

bool simple_escape(struct buf *out, int c, const char *names, const char *meanings)
{
	if (!one_of(c, names))
		return false;
	buf_addc(out, meanings[strchr(names, c) - names]);
	return true;
}

bool unicode_escape(struct buf *out, struct str text, size_t *at)
{
	int64_t code = str_hex(text, *at, 4);

	if (code < 0)
		return false;
	*at += 4;
	if (code >> 10 == 0xd800 >> 10 && str_starts(str_from(text, *at), "\\u")) {
		int64_t low = str_hex(text, *at + 2, 4);

		if (low >= 0xdc00 && low <= 0xdfff) {
			code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
			*at += 6;
		}
	}
	/* A lone surrogate is encoded like any character, so that keys stay distinct. */
	utf8_encode(out, (uint32_t)code);
	return true;
}

static bool is_unicode_space(uint32_t code)
{
	if ((code >= '\t' && code <= '\r') || (code >= 0x2000 && code <= 0x200a))
		return true;
	return code == ' ' || code == 0xa0 || code == 0x1680 || code == 0x2028 || code == 0x2029 ||
	       code == 0x202f || code == 0x205f || code == 0x3000 || code == 0xfeff;
}

size_t unicode_skip_spaces(struct str text, size_t at)
{
	while (at < text.len) {
		uint32_t code;
		size_t len = utf8_decode(str_from(text, at), &code);

		if (!len || !is_unicode_space(code))
			break;
		at += len;
	}
	return at;
}

bool unicode_break(struct str text)
{
	return str_starts(text, "\xe2\x80\xa8") || str_starts(text, "\xe2\x80\xa9");
}

bool has_odd_break(struct str line)
{
	for (; line.len; line = str_from(line, 1))
		if (one_of(str_at(line, 0), "\v\f\x1c\x1d\x1e") || str_starts(line, "\xc2\x85") ||
		    unicode_break(line))
			return true;
	return false;
}

size_t bom_length(struct str text)
{
	return str_starts(text, "\xef\xbb\xbf") ? 3 : 0;
}
