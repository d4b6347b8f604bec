/*
 * Files of NAME=value lines: /NAME.
 *
 * Shells, dotenv libraries and line-by-line readers all read these files, and do not
 * agree on them. So the text is cut into statements as a shell would, and the tree has:
 *
 * - a name for every line that any of them could take for an assignment, even within
 *   another's quotes, with the list of its values if it is repeated;
 * - the key "#<its text>" for every statement that does more in a shell than assign.
 *
 * A value loses the quotes around it. Escapes and expansions stay as they are written.
 */
#include "formats/builder.h"

struct reader {
	struct builder tree;
	struct node *root;
	unsigned line;
	bool unbalanced; /* A quote is never closed, so from here on each line stands alone. */
};

struct statement {
	size_t end;  /* Of its last word. */
	size_t next; /* Of its last line, at the newline. */
	size_t words;
	int quote;     /* The one that is open, or 0. */
	size_t braces; /* How many "${" are open. */
	bool active;   /* It has an operator, or an expansion that may run or assign. */
};

static size_t skip_name(struct str text, size_t at, const char *also)
{
	while (is_alnum(str_at(text, at)) || one_of(str_at(text, at), also))
		at++;
	return at;
}

/* rest follows a "$". */
static void take_expansion(struct statement *statement, struct str rest)
{
	int c = str_at(rest, 0);

	if (c == '{') {
		size_t at = skip_name(rest, 1, "_");
		int op = str_at(rest, at + (str_at(rest, at) == ':'));

		if (at == 1 || !one_of(op, "}-+?"))
			statement->active = true;
		statement->braces++;
	} else if (one_of(c, statement->quote ? "([\\" : "([\\'")) {
		statement->active = true;
	}
}

/* Takes one character of a word, or an escaped one. Returns the offset after it. */
static size_t take_character(struct statement *statement, struct str text, size_t at)
{
	int c = str_at(text, at++);

	statement->active |= c == '\0';
	if (statement->quote == '\'') {
		statement->quote = c == '\'' ? 0 : '\'';
	} else if (c == '\\') {
		statement->active |= str_at(text, at) == '\0';
		at += at < text.len;
	} else if (c == '"' || (c == '\'' && !statement->quote)) {
		statement->active |= statement->braces > 0;
		statement->quote = statement->quote ? 0 : c;
	} else if (c == '$') {
		take_expansion(statement, str_from(text, at));
	} else if (c == '}' && statement->braces) {
		statement->braces--;
	} else if (one_of(c, statement->quote ? "`" : "`;&|<>()")) {
		statement->active = true;
	}
	return at;
}

static struct statement measure_statement(struct str text)
{
	struct statement statement = { 0 };
	bool in_word = false;
	size_t at = 0;

	while (at < text.len) {
		int c = str_at(text, at);
		bool blank = one_of(c, BLANKS) || (c == '\r' && str_at(text, at + 1) == '\n');

		if (!statement.quote && (c == '\n' || (c == '#' && !in_word)))
			break;
		if (!statement.quote && blank) {
			in_word = false;
			at++;
			continue;
		}
		statement.words += !in_word;
		in_word = true;
		statement.end = at = take_character(&statement, text, at);
	}
	statement.active |= statement.quote || statement.braces;
	statement.next = str_find(text, at, "\n");
	return statement;
}

static size_t skip_export(struct str text, size_t at)
{
	size_t end = at + strlen("export");

	if (str_starts(str_from(text, at), "export") && one_of(str_at(text, end), BLANKS))
		return str_skip(text, end, BLANKS);
	return at;
}

static bool only_assigns(const struct statement *statement, struct str text)
{
	size_t start = skip_export(text, 0), end = skip_name(text, start, "_");

	if (statement->active || statement->words != (start ? 2U : 1U))
		return false;
	return end > start && !is_digit(str_at(text, start)) && str_at(text, end) == '=';
}

/* Returns text with LF for CRLF. It lasts until the next call. */
static struct str with_newlines(struct reader *in, const char *prefix, struct str text)
{
	buf_resize(&in->tree.text, 0);
	buf_adds(&in->tree.text, prefix);
	for (size_t at = 0; at < text.len; at++)
		if (text.data[at] != '\r' || str_at(text, at + 1) != '\n')
			buf_addc(&in->tree.text, text.data[at]);
	return buf_str(&in->tree.text);
}

static struct str unquoted(struct str value)
{
	const char quote[] = { (char)str_at(value, 0), '\0' };
	size_t at = 1;

	if (!one_of(*quote, "'\""))
		return value;
	while (at < value.len && value.data[at] != *quote)
		at += value.data[at] == '\\' && *quote == '"' ? 2 : 1;
	return at == value.len - 1 ? str_slice(value, 1, at) : value;
}

static size_t skip_padding(struct str text, size_t at)
{
	at = unicode_skip_spaces(text, at);
	return at + (str_at(text, at) == '\'');
}

/* Adds the name if text is an assignment by the most lenient reading. */
static void add_assignment(struct reader *in, struct str text)
{
	size_t start = skip_padding(text, skip_export(text, skip_padding(text, 0)));
	size_t end = skip_name(text, start, "_.-");
	size_t sign = skip_padding(text, skip_padding(text, end));

	sign += str_at(text, sign) == '+';
	if (end == start || !one_of(str_at(text, sign), "=:"))
		return;
	struct str value = unquoted(str_trim(str_from(text, sign + 1), SPACES));
	struct node *node =
		builder_append(&in->tree, in->root, str_slice(text, start, end), in->line);

	builder_set(&in->tree, node, NODE_STRING, with_newlines(in, "", value));
}

static void add_command(struct reader *in, struct str text)
{
	struct str key = with_newlines(in, "#", str_trim(text, SPACES));

	builder_set(&in->tree, builder_put(&in->tree, in->root, key, in->line), NODE_STRING,
		    str_from(key, 1));
}

static size_t find_break(struct str text, size_t at)
{
	while (at < text.len && !one_of(text.data[at], "\r\n") &&
	       !unicode_break(str_from(text, at)))
		at++;
	return at;
}

/* Looks at every line of a statement but the first. */
static int add_inner_lines(struct reader *in, struct str text)
{
	int status = builder_check(&in->tree, 1);

	for (size_t at = find_break(text, 0), end; at < text.len && status == 0; at = end) {
		in->line += text.data[at] == '\n';
		at += one_of(text.data[at], "\r\n") ? 1 : 3;
		end = find_break(text, at);
		add_assignment(in, str_slice(text, at, end));
		status = builder_check(&in->tree, 1);
	}
	return status;
}

static int read_statement(struct reader *in, struct str *rest)
{
	struct str text = str_from(*rest, str_skip(*rest, 0, BLANKS));
	struct str line = str_slice(text, 0, str_find(text, 0, "\n"));
	struct statement statement = measure_statement(in->unbalanced ? line : text);

	if (statement.quote && !in->unbalanced) {
		in->unbalanced = true;
		statement = measure_statement(line);
	}
	struct str words = str_slice(text, 0, statement.end);

	add_assignment(in, words);
	if (statement.words && !only_assigns(&statement, words))
		add_command(in, str_slice(text, 0, statement.next));
	*rest = str_from(text, statement.next + (statement.next < text.len));
	return add_inner_lines(in, str_slice(text, 0, statement.next));
}

int dotenv_read(struct node **root, struct str text, struct arena *arena, struct error *err)
{
	scoped(builder_free) struct reader in = { .tree = { .arena = arena, .err = err },
						  .line = 1 };
	struct str body = text;
	int status = builder_start(&in.tree, &body);

	*root = in.root = builder_add(&in.tree, NULL, 1);
	/* To a shell, a "#" right after a byte order mark starts no comment. */
	if (bom_length(text) && str_at(body, 0) == '#') {
		struct str line = str_slice(text, 0, str_find(text, 0, "\n"));

		if (measure_statement(line).active)
			add_command(&in, line);
	}
	for (; status == 0 && body.len; in.line++)
		status = read_statement(&in, &body);
	return status;
}
