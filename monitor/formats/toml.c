/*
 * TOML 1.1: first its strings, numbers and dates, then its tables. Numbers keep their spelling,
 * and dates and times are strings.
 */
#include "base/text.h"
#include "formats/builder.h"

static const char *decode_escape(struct buf *out, struct str text, size_t *at, bool multiline)
{
	int c = str_at(text, *at);

	if (multiline && one_of(str_at(text, str_skip(text, *at, BLANKS)), "\r\n")) {
		*at = str_skip(text, *at, SPACES);
		return NULL;
	}
	if (simple_escape(out, c, "btnfre\"\\", "\b\t\n\f\r\x1b\"\\")) {
		++*at;
		return NULL;
	}
	size_t digits = c == 'x' ? 2 : 4;

	if (c == 'U')
		digits = 8;
	int64_t code = one_of(c, "xuU") ? str_hex(text, *at + 1, digits) : -1;

	if (code < 0 || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return "a string has an invalid escape";
	utf8_encode(out, (uint32_t)code);
	*at += digits + 1;
	return NULL;
}

/* Takes a run of quotes in a multi-line string. Returns whether it closes the string. */
static bool take_quotes(struct buf *out, struct str text, size_t *at)
{
	size_t run = 1;

	while (run < 5 && str_at(text, *at + run) == text.data[*at])
		run++;
	buf_add(out, text.data + *at, run < 3 ? run : run - 3);
	*at += run;
	return run >= 3;
}

/* Takes a string of any of the four kinds. Returns NULL, or what is wrong at *at. */
static const char *decode_string(struct buf *out, struct str text, size_t *at)
{
	int quote = str_at(text, (*at)++);
	bool multiline = str_at(text, *at) == quote && str_at(text, *at + 1) == quote;
	const char *problem = NULL;

	if (multiline) {
		*at += 2;
		*at += str_at(text, *at) == '\r';
		*at += str_at(text, *at) == '\n';
	}
	while (!problem) {
		int c = str_at(text, *at);

		if (c < 0 || (c == '\n' && !multiline))
			return "a string is not closed";
		if (c == quote && multiline) {
			if (take_quotes(out, text, at))
				break;
			continue;
		}
		++*at;
		if (c == quote)
			break;
		if (c == '\\' && quote == '"')
			problem = decode_escape(out, text, at, multiline);
		else if (c != '\r')
			buf_addc(out, (char)c);
	}
	return problem;
}

static bool take_one(struct str *word, const char *set)
{
	if (!one_of(str_at(*word, 0), set))
		return false;
	*word = str_from(*word, 1);
	return true;
}

/* Takes digits, with single underscores between them. */
static bool take_digits(struct str *word, const char *digits)
{
	do {
		if (!take_one(word, digits))
			return false;
		*word = str_from(*word, str_skip(*word, 0, digits));
	} while (take_one(word, "_"));
	return true;
}

static bool is_number(struct str word)
{
	static const char *const bases[][2] = { { "0x", DIGITS "abcdefABCDEF" },
						{ "0o", "01234567" },
						{ "0b", "01" } };

	for (size_t i = 0; i < countof(bases); i++)
		if (str_take(&word, str_of(bases[i][0])))
			return take_digits(&word, bases[i][1]) && !word.len;
	take_one(&word, "+-");
	if (str_eq(word, str_of("inf")) || str_eq(word, str_of("nan")))
		return true;
	if (!take_one(&word, "0") && !take_digits(&word, DIGITS))
		return false;
	if (take_one(&word, ".") && !take_digits(&word, DIGITS))
		return false;
	if (take_one(&word, "eE")) {
		take_one(&word, "+-");
		return take_digits(&word, DIGITS) && !word.len;
	}
	return !word.len;
}

/* Takes a number of exactly so many digits. Returns -1 if there is none, or it is too large. */
static int take_field(struct str *word, int digits, int most)
{
	int value = 0;

	while (digits--) {
		value = value * 10 + str_at(*word, 0) - '0';
		if (!take_one(word, DIGITS))
			return -1;
	}
	return value <= most ? value : -1;
}

static bool take_date(struct str *word)
{
	static const int days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
	int year = take_field(word, 4, 9999);
	int month = year >= 0 && take_one(word, "-") ? take_field(word, 2, 12) : -1;
	bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

	return month > 0 && take_one(word, "-") &&
	       take_field(word, 2, days[month - 1] + (month == 2 && leap)) > 0;
}

static bool take_hour_and_minute(struct str *word)
{
	return take_field(word, 2, 23) >= 0 && take_one(word, ":") && take_field(word, 2, 59) >= 0;
}

static bool take_time(struct str *word)
{
	if (!take_hour_and_minute(word))
		return false;
	if (!take_one(word, ":"))
		return true;
	if (take_field(word, 2, 60) < 0)
		return false;
	if (!take_one(word, "."))
		return true;
	size_t fraction = str_skip(*word, 0, DIGITS);

	*word = str_from(*word, fraction);
	return fraction > 0;
}

static bool is_date_or_time(struct str word)
{
	if (str_at(word, 2) == ':')
		return take_time(&word) && !word.len;
	if (!take_date(&word))
		return false;
	if (!word.len)
		return true;
	if (!take_one(&word, "Tt ") || !take_time(&word))
		return false;
	if (take_one(&word, "+-"))
		return take_hour_and_minute(&word) && !word.len;
	take_one(&word, "Zz");
	return !word.len;
}

/* How a node came to be, which decides what may add to it. Kept in its mark. */
enum origin {
	AS_VALUE,      /* After "=": nothing may. */
	AS_PARENT,     /* On the way to a header's table; it may yet be defined. */
	AS_HEADER,     /* [table] */
	AS_DOTTED_KEY, /* table.key = */
	AS_TABLE_LIST, /* [[table]] */
};

struct reader {
	struct builder tree;
	struct str text;
	size_t at;
	size_t counted; /* Lines are counted up to here. */
	unsigned line;
};

/* A table that keys go into. */
struct scope {
	struct node *table;
	size_t depth;
};

static unsigned line(struct reader *in)
{
	for (; in->counted < in->at; in->counted++)
		in->line += in->text.data[in->counted] == '\n';
	return in->line;
}

static int fail(struct reader *in, const char *cause)
{
	return builder_fail(&in->tree, line(in), "%s", cause);
}

static int fail_defined(struct reader *in, const struct node *node)
{
	return builder_fail(&in->tree, line(in), "'%.100s' is already defined, on line %u",
			    node->key.data, node->line);
}

static int peek(const struct reader *in)
{
	return str_at(in->text, in->at);
}

static bool take(struct reader *in, char c)
{
	if (peek(in) != c)
		return false;
	in->at++;
	return true;
}

static void skip_blanks(struct reader *in)
{
	in->at = str_skip(in->text, in->at, BLANKS);
}

static void skip_comment(struct reader *in)
{
	skip_blanks(in);
	if (peek(in) == '#')
		in->at = str_find(in->text, in->at, "\n");
}

static void skip_lines(struct reader *in)
{
	do
		skip_comment(in);
	while (take(in, '\r') || take(in, '\n'));
}

/* These are wrong wherever they stand, so that nothing else need look for them. */
static int check_characters(struct reader *in)
{
	for (size_t len; in->at < in->text.len; in->at += len) {
		uint32_t code;

		len = utf8_decode(str_from(in->text, in->at), &code);
		if (!len)
			return fail(in, "the text is not valid UTF-8");
		if (code == '\r' && str_at(in->text, in->at + 1) == '\n')
			continue;
		if (code == 0x7f || (code < ' ' && code != '\t' && code != '\n'))
			return fail(in, "a control character is not escaped");
	}
	in->at = 0;
	return 0;
}

static int read_string(struct reader *in)
{
	buf_resize(&in->tree.text, 0);
	const char *problem = decode_string(&in->tree.text, in->text, &in->at);

	return problem ? fail(in, problem) : 0;
}

/* Reads one part of a dotted key into tree.text, with the blanks around it. */
static int read_name(struct reader *in)
{
	int status = 0;

	skip_blanks(in);
	struct str rest = str_from(in->text, in->at);

	if (str_starts(rest, "'''") || str_starts(rest, "\"\"\""))
		return fail(in, "a key is a multi-line string");
	if (one_of(peek(in), "'\"")) {
		status = read_string(in);
	} else {
		buf_resize(&in->tree.text, 0);
		while (is_letter(peek(in)) || one_of(peek(in), DIGITS "_-"))
			buf_addc(&in->tree.text, in->text.data[in->at++]);
		if (!in->tree.text.len)
			return fail(in, "expected a key");
	}
	skip_blanks(in);
	return status;
}

/* Returns the member of table that was just named. A new one gets this origin. */
static struct node *named(struct reader *in, struct node *table, enum origin origin, bool *is_new)
{
	struct node *node = builder_get(&in->tree, table, buf_str(&in->tree.text));

	*is_new = !node;
	if (!node) {
		node = builder_put(&in->tree, table, buf_str(&in->tree.text), line(in));
		node->mark = origin;
	}
	return node;
}

/* Reads a key, moving scope down all of its parts but the last, which stays in tree.text. */
static int read_key(struct reader *in, struct scope *scope, enum origin origin)
{
	int status;

	while ((status = read_name(in)) == 0 && take(in, '.')) {
		bool is_new;
		struct node *node = named(in, scope->table, origin, &is_new);

		if (node->mark == AS_PARENT)
			node->mark = origin;
		if (node->mark == AS_VALUE || (origin == AS_DOTTED_KEY && node->mark != origin))
			return fail_defined(in, node);
		scope->table = node->mark == AS_TABLE_LIST ? node->last : node;
		scope->depth += node->mark == AS_TABLE_LIST ? 2 : 1;
		status = builder_check(&in->tree, scope->depth);
		if (status < 0)
			break;
	}
	return status;
}

static int read_value(struct reader *in, struct node *node, size_t depth);

static int read_pair(struct reader *in, struct scope scope)
{
	int status = read_key(in, &scope, AS_DOTTED_KEY);
	bool is_new;

	if (status < 0)
		return status;
	if (!take(in, '='))
		return fail(in, "expected '=' after the key");
	struct node *node = named(in, scope.table, AS_VALUE, &is_new);

	skip_blanks(in);
	return is_new ? read_value(in, node, scope.depth) : fail_defined(in, node);
}

/* An array or an inline table. */
static int read_container(struct reader *in, struct node *node, size_t depth)
{
	bool table = in->text.data[in->at++] == '{';
	char close = table ? '}' : ']';

	node->type = table ? NODE_MAP : NODE_LIST;
	for (skip_lines(in); !take(in, close); skip_lines(in)) {
		int status = table ? read_pair(in, (struct scope){ node, depth })
				   : read_value(in, builder_add(&in->tree, node, line(in)), depth);

		if (status < 0)
			return status;
		skip_lines(in);
		if (!take(in, ',') && peek(in) != close)
			return fail(in, table ? "expected ',' or '}'" : "expected ',' or ']'");
	}
	return 0;
}

static int read_word(struct reader *in, struct node *node)
{
	static const char ends[] = SPACES ",]}#";
	size_t end = str_find(in->text, in->at, ends);
	enum node_type type = NODE_STRING;

	/* A space may stand between a date and a time. */
	if (str_at(in->text, end) == ' ' && is_digit(str_at(in->text, end + 1)))
		end = str_find(in->text, end + 1, ends);
	struct str word = str_slice(in->text, in->at, end);

	if (str_eq(word, str_of("true")) || str_eq(word, str_of("false")))
		type = NODE_BOOL;
	else if (is_number(word))
		type = NODE_NUMBER;
	else if (!is_date_or_time(word))
		return fail(in, "expected a value");
	builder_set(&in->tree, node, type, word);
	in->at = end;
	return 0;
}

static int read_value(struct reader *in, struct node *node, size_t depth)
{
	bool container = one_of(peek(in), "[{");
	int status = builder_check(&in->tree, depth + container);

	if (status < 0)
		return status;
	if (container)
		return read_container(in, node, depth + 1);
	if (!one_of(peek(in), "'\""))
		return read_word(in, node);
	status = read_string(in);
	builder_set(&in->tree, node, NODE_STRING, buf_str(&in->tree.text));
	return status;
}

/* Reads what follows the first "[", and moves scope from the root to that table. */
static int read_header(struct reader *in, struct scope *scope)
{
	bool list = take(in, '['), is_new;
	int status = read_key(in, scope, AS_PARENT);

	if (status < 0)
		return status;
	if (!take(in, ']') || (list && !take(in, ']')))
		return fail(in, list ? "expected ']]'" : "expected ']'");
	enum origin allowed = list ? AS_TABLE_LIST : AS_PARENT;
	struct node *node = named(in, scope->table, allowed, &is_new);

	if (node->mark != allowed)
		return fail_defined(in, node);
	if (list) {
		node->type = NODE_LIST;
		node = builder_add(&in->tree, node, line(in));
	}
	node->mark = AS_HEADER;
	*scope = (struct scope){ node, scope->depth + (list ? 2 : 1) };
	return builder_check(&in->tree, scope->depth);
}

int toml_read(struct node **root, struct str text, struct arena *arena, struct error *err)
{
	scoped(builder_free) struct reader in = {
		.tree = { .arena = arena, .err = err },
		.text = text,
		.line = 1,
	};
	int status = builder_start(&in.tree, &in.text);

	if (status == 0)
		status = check_characters(&in);
	if (status < 0)
		return status;
	*root = builder_add(&in.tree, NULL, 1);
	struct scope scope = { *root, 1 };

	for (skip_lines(&in); peek(&in) >= 0; skip_lines(&in)) {
		if (take(&in, '[')) {
			scope = (struct scope){ *root, 1 };
			status = read_header(&in, &scope);
		} else {
			status = read_pair(&in, scope);
		}
		if (status < 0)
			return status;
		skip_comment(&in);
		if (peek(&in) >= 0 && !one_of(peek(&in), "\r\n"))
			return fail(&in, "expected the end of the line");
	}
	return 0;
}
