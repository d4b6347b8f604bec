#include "base/text.h"

#include <sys/param.h>

size_t utf8_decode(struct str text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text.data;

	*code = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	size_t len = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);

	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || len > text.len)
		return 0;
	*code &= 0x7fU >> len;
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3fU);
	}
	bool surrogate = *code >= 0xd800 && *code <= 0xdfff;

	return *code < least[len] || *code > 0x10ffff || surrogate ? 0 : len;
}

void utf8_encode(struct buf *out, uint32_t code)
{
	static const unsigned char lead[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	buf_addc(out, (char)(lead[more] | code >> 6 * more));
	while (more--)
		buf_addc(out, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

bool text_is_hidden(uint32_t code)
{
	/* Unicode's Default_Ignorable_Code_Point, with line separators and annotation marks. */
	static const uint32_t ranges[][2] = {
		{ 0x00ad, 0x00ad },   { 0x034f, 0x034f },   { 0x061c, 0x061c },
		{ 0x115f, 0x1160 },   { 0x17b4, 0x17b5 },   { 0x180b, 0x180f },
		{ 0x200b, 0x200f },   { 0x2028, 0x202e },   { 0x2060, 0x206f },
		{ 0x3164, 0x3164 },   { 0xfe00, 0xfe0f },   { 0xfeff, 0xfeff },
		{ 0xffa0, 0xffa0 },   { 0xfff0, 0xfffb },   { 0x1bca0, 0x1bca3 },
		{ 0x1d173, 0x1d17a }, { 0xe0000, 0xe0fff },
	};

	for (size_t i = 0; i < countof(ranges) && code >= ranges[i][0]; i++)
		if (code <= ranges[i][1])
			return true;
	return false;
}

static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

void text_escape(struct buf *out, struct str text, bool keep_tabs)
{
	static const char controls[] = "\n\r\t", letters[] = "nrt";

	for (size_t at = 0, len; at < text.len; at += len ? len : 1) {
		uint32_t code;

		len = utf8_decode((struct str){ text.data + at, text.len - at }, &code);
		bool shows = !is_control(code) && !text_is_hidden(code);
		const char *control = len == 1 && code ? strchr(controls, (int)code) : NULL;

		if (len && (shows || (keep_tabs && code == '\t')))
			buf_add(out, text.data + at, len);
		else if (len > 1)
			buf_printf(out, "<U+%04X>", code);
		else if (control)
			buf_printf(out, "\\%c", letters[control - controls]);
		else
			buf_printf(out, "\\x%02x", (unsigned char)text.data[at]);
	}
}

const char *text_safe(struct arena *arena, const char *text)
{
	scoped(buf_free) struct buf out = { 0 };

	text_escape(&out, str_of(text), false);
	return arena_copy(arena, out.data, out.len);
}

void text_backslash(struct buf *out, struct str text, const char *special)
{
	for (size_t at = 0; at < text.len; at++) {
		if (strchr(special, text.data[at]))
			buf_addc(out, '\\');
		buf_addc(out, text.data[at]);
	}
}

size_t text_ascii_len(struct str text)
{
	size_t len = 0;

	for (uint64_t word; text.len - len >= sizeof(word); len += sizeof(word)) {
		memcpy(&word, text.data + len, sizeof(word));
		if (word & 0x8080808080808080)
			break;
	}
	while (len < text.len && !(text.data[len] & 0x80))
		len++;
	return len;
}

const char *text_replace(const char *text, const char *old, const char *new, struct arena *arena)
{
	scoped(buf_free) struct buf out = { 0 };

	for (const char *at = strstr(text, old); at; at = strstr(text, old)) {
		buf_add(&out, text, (size_t)(at - text));
		buf_adds(&out, new);
		text = at + strlen(old);
	}
	if (!out.data)
		return text;
	buf_adds(&out, text);
	return arena_copy(arena, out.data, out.len);
}

const char *text_shorten(struct arena *arena, const char *text, size_t limit)
{
	if (strnlen(text, limit + 1) <= limit)
		return text;
	while (limit && ((unsigned char)text[limit] & 0xc0) == 0x80)
		limit--;
	return arena_printf(arena, "%.*s...", (int)limit, text);
}

void text_fold_blanks(struct buf *out, struct str text)
{
	enum {
		LONG_RUN = 24
	};

	for (size_t at = 0, run; at < text.len; at += run ? run : 1) {
		for (run = 0; at + run < text.len; run++)
			if (text.data[at + run] != ' ' && text.data[at + run] != '\t')
				break;
		if (run >= LONG_RUN)
			buf_printf(out, " <%zu blanks> ", run);
		else
			buf_add(out, text.data + at, run ? run : 1);
	}
}

void text_json(struct buf *out, struct str text)
{
	buf_addc(out, '"');
	for (size_t at = 0, len; at < text.len; at += len ? len : 1) {
		uint32_t code;

		if (!buf_may_take(out, sizeof("\\ud800\\udc00")))
			return;
		len = utf8_decode((struct str){ text.data + at, text.len - at }, &code);
		if (!len)
			buf_printf(out, "\\udc%02x", (unsigned char)text.data[at]);
		else if (code == '"' || code == '\\' || code == '\n')
			buf_printf(out, "\\%c", code == '\n' ? 'n' : (int)code);
		else if (!is_control(code) && !text_is_hidden(code))
			buf_add(out, text.data + at, len);
		else if (code < 0x10000)
			buf_printf(out, "\\u%04x", code);
		else
			buf_printf(out, "\\u%04x\\u%04x", 0xd7c0 + (code >> 10),
				   0xdc00 + (code & 0x3ff));
	}
	buf_addc(out, '"');
}

void text_shell(struct buf *out, const char *text)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:@,";

	if (*text && !text[strspn(text, plain)]) {
		buf_adds(out, text);
		return;
	}
	buf_addc(out, '\'');
	for (; *text; text++) {
		if (*text == '\'')
			buf_adds(out, "'\\''");
		else
			buf_addc(out, *text);
	}
	buf_addc(out, '\'');
}

size_t word_distance(const char *a, const char *b)
{
	enum {
		LONGEST_WORD = 32
	};
	size_t rows = strnlen(a, LONGEST_WORD), columns = strnlen(b, LONGEST_WORD);
	size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = { { 0 } };

	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			size_t least = i + j;

			if (i && j)
				least = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
					    cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				least = MIN(least, cost[i - 2][j - 2] + 1);
			cost[i][j] = least;
		}
	}
	return cost[rows][columns];
}
