/*
 * npm's settings, as its "ini" package reads them. The last of a repeated key wins,
 * and "key[]" gathers a list. A section is one step, whatever dots its name has.
 */
#include "formats/builder.h"

struct reader {
	struct builder tree;
	struct node *root, *section;
	unsigned line;
};

/* As JavaScript's trim, for which a byte order mark is white space too. */
static struct str trim(struct str text)
{
	size_t end = 0;

	text = str_from(text, unicode_skip_spaces(text, 0));
	for (size_t at = 0; at < text.len; at = unicode_skip_spaces(text, end))
		end = at + 1;
	return str_slice(text, 0, end);
}

/* What is in quotes is JSON if it parses as that, and otherwise stands for itself. */
static struct node decode_quoted(struct reader *in, struct str text)
{
	scoped(arena_free) struct arena scratch = { 0 };
	struct error ignored;
	struct node *value;

	if (text.data[0] == '\'')
		text = str_slice(text, 1, text.len > 1 ? text.len - 1 : 1);
	if (bom_length(text) || json_read(&value, text, &scratch, &ignored) < 0)
		return (struct node){ .type = NODE_STRING, .text = text };
	if (node_is_scalar(value))
		text = str_copy(in->tree.arena, value->text);
	return (struct node){ .type = value->type, .text = text };
}

/* Returns a type and a text, which lasts until the next call. */
static struct node decode(struct reader *in, struct str text)
{
	struct buf *out = &in->tree.text;

	text = trim(text);
	if (one_of(str_at(text, 0), "\"'") && text.data[text.len - 1] == text.data[0])
		return decode_quoted(in, text);
	buf_resize(out, 0);
	for (size_t at = 0; at < text.len && !one_of(str_at(text, at), ";#"); at++) {
		at += text.data[at] == '\\' && one_of(str_at(text, at + 1), "\\;#");
		buf_addc(out, text.data[at]);
	}
	return (struct node){ .type = NODE_STRING, .text = trim(buf_str(out)) };
}

static int decode_name(struct reader *in, struct str *name)
{
	struct node decoded = decode(in, *name);

	*name = decoded.text;
	/* JavaScript would turn '["a"]' into the name a. */
	if (decoded.type != NODE_STRING)
		return builder_fail(&in->tree, in->line, "a quoted name is JSON but not a string");
	return 0;
}

static int read_header(struct reader *in, struct str name)
{
	int status = decode_name(in, &name);

	in->section = builder_open(&in->tree, in->root, name, NODE_MAP, in->line);
	const struct node *outer =
		builder_get(&in->tree, in->root, str_slice(name, 0, str_find(name, 0, ".")));

	if (in->section->type != NODE_MAP || (outer && outer->type != NODE_MAP))
		return builder_fail(&in->tree, in->line, "a section has the name of a setting");
	return status;
}

/* Returns the node that takes the next value of name. */
static struct node *slot_for(struct reader *in, struct str name)
{
	if (name.len > 2 && str_starts(str_from(name, name.len - 2), "[]")) {
		name.len -= 2;
		builder_open(&in->tree, in->section, name, NODE_LIST, in->line);
		return builder_append(&in->tree, in->section, name, in->line);
	}
	struct node *node = builder_get(&in->tree, in->section, name);

	if (node && node->type == NODE_LIST)
		return builder_add(&in->tree, node, in->line);
	return builder_put(&in->tree, in->section, name, in->line);
}

static int read_pair(struct reader *in, struct str line, size_t equals)
{
	struct str name = str_slice(line, 0, equals);
	struct node value = { .type = NODE_BOOL, .text = str_of("true") };
	int status = decode_name(in, &name);
	struct node *slot = slot_for(in, name);

	if (equals < line.len)
		value = decode(in, str_from(line, equals + 1));
	if (str_eq(value.text, str_of("true")) || str_eq(value.text, str_of("false")))
		value.type = NODE_BOOL;
	else if (str_eq(value.text, str_of("null")))
		value.type = NODE_NULL;
	builder_set(&in->tree, slot, node_is_scalar(&value) ? value.type : NODE_STRING, value.text);
	return status;
}

static int read_line(struct reader *in, struct str line)
{
	struct str trimmed = trim(line);
	size_t close = str_find(line, 0, "]"), equals = str_find(line, 0, "=");

	if (!trimmed.len || one_of(trimmed.data[0], ";#") || equals == 0)
		return 0;
	if (line.data[0] == '[' && close + 1 == line.len)
		return read_header(in, str_slice(line, 1, close));
	/* To npm 9 this is a setting, and what follows it still applies. Later it is a header. */
	if (line.data[0] == '[' && close < line.len && !trim(str_from(line, close + 1)).len)
		return builder_fail(&in->tree, in->line,
				    "a section header has space after it, "
				    "which versions of npm read in different ways");
	/* npm skips such a line, so it must not seem to override an earlier one. */
	for (size_t at = equals; at < line.len; at++)
		if (unicode_break(str_from(line, at)))
			return builder_fail(&in->tree, in->line,
					    "a value has a Unicode line separator");
	return read_pair(in, line, equals);
}

int npmrc_read(struct node **root, struct str text, struct arena *arena, struct error *err)
{
	scoped(builder_free) struct reader in = { .tree = { .arena = arena, .err = err } };
	struct str body = text;
	int status = builder_start(&in.tree, &body);

	*root = in.root = in.section = builder_add(&in.tree, NULL, 1);
	/* A byte order mark stays: after one, npm does not see a section header. */
	for (struct str line; status == 0 && str_take_line(&text, &line);) {
		in.line++;
		status = read_line(&in, line);
		if (status == 0)
			status = builder_check(&in.tree, 1);
	}
	return status;
}
