/*
 * JSON as Node reads it, and JSON with comments and trailing commas as VS Code does.
 * In both, the last of a repeated name wins. Numbers keep their spelling.
 */
#include "formats/builder.h"

struct reader {
	struct builder tree;
	struct str text;
	size_t at;
	unsigned line;
	bool comments, keep_repeats;
};

static int peek(const struct reader *in)
{
	return str_at(in->text, in->at);
}

static bool take(struct reader *in, const char *word)
{
	if (!str_starts(str_from(in->text, in->at), word))
		return false;
	in->at += strlen(word);
	return true;
}

static int expected(struct reader *in, const char *what)
{
	const char *found = peek(in) < 0 ? ", but the file ends" : "";

	if (peek(in) == '/')
		found = in->comments ? ", but found an unfinished comment"
				     : ", but found a comment, which JSON does not allow";
	return builder_fail(&in->tree, in->line, "expected %s%s", what, found);
}

size_t jsonc_skip(struct str text, size_t at)
{
	for (;;) {
		at = str_skip(text, at, SPACES);
		struct str rest = str_from(text, at);
		const char *end;

		if (str_starts(rest, "//"))
			at = str_find(text, at, "\r\n");
		else if (str_starts(rest, "/*") &&
			 (end = memmem(rest.data + 2, rest.len - 2, "*/", 2)))
			at = (size_t)(end - text.data) + 2;
		else
			return at;
	}
}

static int skip(struct reader *in)
{
	size_t end =
		in->comments ? jsonc_skip(in->text, in->at) : str_skip(in->text, in->at, SPACES);

	for (; in->at < end; in->at++) {
		struct str rest = str_from(in->text, in->at);
		int c = peek(in);

		in->line += c == '\n' || (c == '\r' && str_at(rest, 1) != '\n');
		/* VS Code's own copy of the reader ends a comment there; the package does not. */
		if (c == 0xe2 && unicode_break(rest))
			return builder_fail(&in->tree, in->line,
					    "a comment has a Unicode line separator, "
					    "which tools read in different ways");
	}
	return 0;
}

static int read_escape(struct reader *in)
{
	if (simple_escape(&in->tree.text, peek(in), "\"\\/bfnrt", "\"\\/\b\f\n\r\t")) {
		in->at++;
		return 0;
	}
	if (take(in, "u") && unicode_escape(&in->tree.text, in->text, &in->at))
		return 0;
	return builder_fail(&in->tree, in->line, "a string has an invalid escape");
}

/* Decodes the string at the cursor into tree.text. */
static int read_string(struct reader *in)
{
	struct buf *out = &in->tree.text;
	int status = 0;

	buf_resize(out, 0);
	for (in->at++; status == 0;) {
		size_t start = in->at;
		int c;

		while ((c = peek(in)) >= ' ' && c != '"' && c != '\\' && c != 0xed)
			in->at++;
		buf_add(out, in->text.data + start, in->at - start);
		if (c < 0 || one_of(c, "\r\n"))
			return builder_fail(&in->tree, in->line, "a string is not closed");
		if (c < ' ')
			return builder_fail(&in->tree, in->line,
					    "a string has a control character");
		in->at++;
		if (c == '"')
			break;
		if (c == '\\')
			status = read_escape(in);
		else /* As in Node, a surrogate in raw bytes is not the one in an escape. */
			buf_adds(out, peek(in) >= 0xa0 ? "\xef\xbf\xbd" : "\xed");
	}
	return status;
}

static bool take_digits(struct reader *in)
{
	size_t start = in->at;

	in->at = str_skip(in->text, start, DIGITS);
	return in->at > start;
}

static bool take_number(struct reader *in)
{
	take(in, "-");
	if (!take(in, "0") && !take_digits(in))
		return false;
	if (take(in, ".") && !take_digits(in))
		return false;
	if (!take(in, "e") && !take(in, "E"))
		return true;
	in->at += one_of(peek(in), "+-");
	return take_digits(in);
}

static int read_scalar(struct reader *in, struct node *node)
{
	enum node_type type;

	if (peek(in) == '"') {
		int status = read_string(in);

		builder_set(&in->tree, node, NODE_STRING, buf_str(&in->tree.text));
		return status;
	}
	if (take(in, "true") || take(in, "false"))
		type = NODE_BOOL;
	else if (take(in, "null"))
		type = NODE_NULL;
	else if (take_number(in))
		type = NODE_NUMBER;
	else
		return expected(in, in->at > node->start ? "a digit" : "a value");
	builder_set(&in->tree, node, type, str_slice(in->text, node->start, in->at));
	return 0;
}

/* Reads a name and its colon, and makes the member. */
static int read_name(struct reader *in, struct node *map, struct node **member)
{
	int status = peek(in) == '"' ? read_string(in) : expected(in, "a name in double quotes");
	struct str name = buf_str(&in->tree.text);

	if (in->keep_repeats) {
		*member = builder_add(&in->tree, map, in->line);
		(*member)->key = str_copy(in->tree.arena, name);
	} else {
		*member = builder_put(&in->tree, map, name, in->line);
	}
	if (status == 0)
		status = skip(in);
	if (status < 0)
		return status;
	return take(in, ":") ? skip(in) : expected(in, "':'");
}

static int read_value(struct reader *in, struct node *node, size_t depth);

static int read_child(struct reader *in, struct node *parent, size_t depth)
{
	size_t start = in->at;
	struct node *child;
	int status = 0;

	if (parent->type == NODE_MAP)
		status = read_name(in, parent, &child);
	else
		child = builder_add(&in->tree, parent, in->line);
	child->key_start = start;
	if (status == 0)
		status = read_value(in, child, depth);
	return status < 0 ? status : skip(in);
}

static int read_container(struct reader *in, struct node *node, size_t depth)
{
	bool map = in->text.data[in->at++] == '{';
	const char *close = map ? "}" : "]";
	int status = skip(in);

	node->type = map ? NODE_MAP : NODE_LIST;
	while (status == 0 && !take(in, close)) {
		status = read_child(in, node, depth);
		if (status < 0 || take(in, close))
			break;
		if (!take(in, ","))
			return expected(in, map ? "',' or '}'" : "',' or ']'");
		status = skip(in);
		if (!in->comments && peek(in) == *close)
			return builder_fail(&in->tree, in->line,
					    "a comma before '%s', which JSON does not allow",
					    close);
	}
	return status;
}

static int read_value(struct reader *in, struct node *node, size_t depth)
{
	bool container = one_of(peek(in), "{[");
	int status = builder_check(&in->tree, depth + container);

	node->start = in->at;
	if (status == 0)
		status = container ? read_container(in, node, depth + 1) : read_scalar(in, node);
	node->end = in->at;
	return status;
}

static int read_document(struct node **root, struct str text, bool comments, struct arena *arena,
			 struct error *err)
{
	scoped(builder_free) struct reader in = {
		.tree = { .arena = arena, .err = err },
		.text = text.len ? text : str_of(""),
		.line = 1,
		.comments = comments,
	};
	int status = builder_start(&in.tree, &text);

	in.at = in.text.len - text.len;
	if (status == 0)
		status = skip(&in);
	if (status < 0)
		return status;
	*root = builder_add(&in.tree, NULL, in.line);
	(*root)->key_start = (*root)->start = (*root)->end = in.at;
	if (comments && peek(&in) < 0)
		return 0;
	status = read_value(&in, *root, 0);
	if (status == 0)
		status = skip(&in);
	if (status == 0 && peek(&in) >= 0)
		return expected(&in, "the end of the file");
	return status;
}

int json_read(struct node **root, struct str text, struct arena *arena, struct error *err)
{
	return read_document(root, text, false, arena, err);
}

int jsonc_read(struct node **root, struct str text, struct arena *arena, struct error *err)
{
	return read_document(root, text, true, arena, err);
}

int jsonc_read_at(struct node **value, struct str text, size_t at, struct arena *arena,
		  struct error *err)
{
	scoped(builder_free) struct reader in = { { .arena = arena, .err = err },
						  text,
						  at,
						  .line = 1,
						  .comments = true,
						  .keep_repeats = true };

	*value = builder_add(&in.tree, NULL, 1);
	return read_value(&in, *value, 0);
}
