/* Java's properties files, as Properties.load reads them. The last of a repeated key wins. */
#include "formats/builder.h"

#define PADDING " \t\f"

/* Joins continued lines into out, which stays empty for a comment. Counts them in *number. */
static void take_logical_line(struct buf *out, struct str *text, unsigned *number)
{
	buf_resize(out, 0);
	for (struct str line; str_take_line(text, &line);) {
		++*number;
		line = str_from(line, str_skip(line, 0, PADDING));
		if (!out->len && one_of(str_at(line, 0), "#!"))
			return;
		bool continues = str_continues(line);

		buf_add(out, line.data, line.len - continues);
		if (!continues)
			return;
	}
}

/* Decodes from *at up to one of ends that is not escaped. False for a bad \u escape. */
static bool decode(struct buf *out, struct str text, size_t *at, const char *ends)
{
	buf_resize(out, 0);
	while (*at < text.len && !one_of(str_at(text, *at), ends)) {
		bool escaped = text.data[*at] == '\\' && *at + 1 < text.len;
		char c = text.data[*at + escaped];

		*at += escaped ? 2 : 1;
		if (escaped && c == 'u') {
			if (!unicode_escape(out, text, at))
				return false;
		} else if (!escaped || !simple_escape(out, c, "tnrf", "\t\n\r\f")) {
			buf_addc(out, c);
		}
	}
	return true;
}

static int read_pair(struct builder *tree, struct node *root, struct str line, unsigned number)
{
	size_t at = 0;
	bool valid = decode(&tree->text, line, &at, PADDING "=:");
	struct node *node = builder_put(tree, root, buf_str(&tree->text), number);

	at = str_skip(line, at, PADDING);
	at = str_skip(line, at + one_of(str_at(line, at), "=:"), PADDING);
	if (!valid || !decode(&tree->text, line, &at, ""))
		return builder_fail(tree, number, "\\u is not followed by four hexadecimal digits");
	builder_set(tree, node, NODE_STRING, buf_str(&tree->text));
	return builder_check(tree, 1);
}

int properties_read(struct node **root, struct str text, struct arena *arena, struct error *err)
{
	scoped(builder_free) struct builder tree = { .arena = arena, .err = err };
	scoped(buf_free) struct buf line = { 0 };
	int status = builder_start(&tree, &text);

	*root = builder_add(&tree, NULL, 1);
	for (unsigned number = 0; status == 0 && text.len;) {
		unsigned first = number + 1;

		take_logical_line(&line, &text, &number);
		if (line.len)
			status = read_pair(&tree, *root, buf_str(&line), first);
	}
	return status;
}
