/*
 * A file as the set of its lines: each one that is not blank is a key, and its own value.
 * In "lines", continued lines are joined and UTF-16 is decoded, as pip does for requirements.
 * In "plainlines", as for git, a newline always ends a line and nothing else does.
 */
#include "base/text.h"
#include "formats/builder.h"

static uint32_t unit_at(struct str text, size_t at)
{
	bool big = str_at(text, 0) == 0xfe;

	if (at + 1 >= text.len)
		return 0;
	return (uint32_t)(str_at(text, at + !big) << 8 | str_at(text, at + big));
}

/* text starts with a byte order mark. A NUL is refused, since that is how UTF-32 looks. */
static bool decode_utf16(struct buf *out, struct str text)
{
	for (size_t at = 2; at < text.len; at += 2) {
		uint32_t code = unit_at(text, at), low = unit_at(text, at + 2);

		if (code >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10) {
			code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
			at += 2;
		}
		if (code == 0 || (code >= 0xd800 && code <= 0xdfff))
			return false;
		utf8_encode(out, code);
	}
	return true;
}

/* A backslash in a comment joins nothing, or the next line would pass for part of it. */
static bool continues(struct str line)
{
	if (!line.len || line.data[line.len - 1] != '\\')
		return false;
	for (size_t at = 0; at < line.len; at++)
		if (line.data[at] == '#' && (at == 0 || one_of(line.data[at - 1], BLANKS)))
			return false;
	return true;
}

static int put_line(struct builder *tree, struct node *root, struct str line, unsigned number)
{
	if (line.len && !builder_get(tree, root, line)) {
		struct node *node = builder_put(tree, root, line, number);

		node->type = NODE_STRING;
		node->text = node->key;
	}
	buf_resize(&tree->text, 0);
	return builder_check(tree, 1);
}

static int add_line(struct builder *tree, struct node *root, unsigned number)
{
	struct str line = str_trim(buf_str(&tree->text), BLANKS);

	if (has_odd_break(line))
		return builder_fail(
			tree, number,
			"a character here ends the line for some tools and not for others");
	return put_line(tree, root, line, number);
}

int lines_read(struct node **root, struct str text, struct arena *arena, struct error *err)
{
	scoped(builder_free) struct builder tree = { .arena = arena, .err = err };
	scoped(buf_free) struct buf decoded = { 0 };
	int status = builder_check_size(&tree, text);
	unsigned number = 0, first = 1;

	if (status < 0)
		return status;
	if (str_starts(text, "\xff\xfe") || str_starts(text, "\xfe\xff")) {
		if (!decode_utf16(&decoded, text))
			return builder_fail(&tree, 1, "the file is not valid UTF-16");
		text = buf_str(&decoded);
	}
	status = builder_start(&tree, &text);
	*root = builder_add(&tree, NULL, 1);
	for (struct str line; status == 0 && str_take_line(&text, &line);) {
		bool joins = continues(line);

		number++;
		buf_add(&tree.text, line.data, line.len - joins);
		if (joins && text.len)
			continue;
		status = add_line(&tree, *root, first);
		first = number + 1;
	}
	return status;
}

int plainlines_read(struct node **root, struct str text, struct arena *arena, struct error *err)
{
	scoped(builder_free) struct builder tree = { .arena = arena, .err = err };
	int status = builder_start(&tree, &text);

	*root = builder_add(&tree, NULL, 1);
	for (size_t at = 0, number = 1; status == 0 && at < text.len; number++) {
		struct str line = str_slice(text, at, str_find(text, at, "\n"));

		at += line.len + 1;
		status = put_line(&tree, *root, str_trim(line, " \t\r"), (unsigned)number);
	}
	return status;
}
