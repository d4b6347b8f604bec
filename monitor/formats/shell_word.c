/* The words of a shell script: quotes, escapes, variables and substitutions. */
#include "formats/shell_reader.h"

#include "base/text.h"

#include <ctype.h>

/* How far to look for what tells "((" the sum from "((" the two subshells. */
enum {
	ARITHMETIC_LOOKAHEAD = 512
};

enum quoting {
	UNQUOTED,
	DOUBLE_QUOTED,
	TEMPLATE, /* As in double quotes, but a quote is an ordinary character. */
};

/* A word in the making. Text gathers in pending until a part of another sort comes. */
struct builder {
	struct shell_reader *in;
	struct shell_part **tail;
	struct buf pending;
	bool has_pending, quoted;
};

static void read_until(struct builder *word, const char *stops, enum quoting quoting);

static struct shell_part *append(struct builder *word, enum shell_part_kind kind, bool quoted)
{
	struct shell_part *part = arena_new(word->in->arena, struct shell_part);

	*part = (struct shell_part){ .kind = kind, .quoted = quoted, .text = "", .op = "" };
	*word->tail = part;
	word->tail = &part->next;
	return part;
}

static void flush(struct builder *word)
{
	if (!word->has_pending)
		return;
	append(word, SHELL_TEXT, word->quoted)->text =
		arena_strdup(word->in->arena, buf_str(&word->pending).data);
	buf_resize(&word->pending, 0);
	word->has_pending = false;
}

static struct buf *text_of(struct builder *word, bool quoted)
{
	if (word->quoted != quoted)
		flush(word);
	word->quoted = quoted;
	word->has_pending = true;
	return &word->pending;
}

static struct shell_part *add_part(struct builder *word, enum shell_part_kind kind, bool quoted)
{
	flush(word);
	return append(word, kind, quoted);
}

static struct shell_word *read_word(struct shell_reader *in, const char *stops,
				    enum quoting quoting)
{
	struct shell_word *word = arena_new(in->arena, struct shell_word);
	struct builder builder = { .in = in, .tail = &word->parts };

	word->source.data = in->at;
	if (shell_descend(in)) {
		read_until(&builder, stops, quoting);
		in->depth--;
	}
	flush(&builder);
	buf_free(&builder.pending);
	word->source.len = (size_t)(in->at - word->source.data);
	return word;
}

static void close_with(struct shell_reader *in, const char *closer)
{
	if (!shell_accept(in, closer))
		shell_fault(in, "a quote or bracket is not closed");
}

static uint32_t read_number(struct shell_reader *in, unsigned base, unsigned digits)
{
	static const char all[] = "0123456789abcdef";
	uint32_t number = 0;

	for (const char *digit;
	     digits-- && (digit = memchr(all, tolower((unsigned char)*in->at), base)); in->at++)
		number = number * base + (uint32_t)(digit - all);
	return number;
}

/* What follows a backslash in $'...'. */
static void read_c_escape(struct shell_reader *in, struct buf *out)
{
	static const char names[] = "abefnrtv\\'\"?", meanings[] = "\a\b\033\f\n\r\t\v\\'\"?";
	const char *name = memchr(names, *in->at, sizeof(names) - 1);

	if (name) {
		buf_addc(out, meanings[name - names]);
		in->at++;
	} else if (*in->at >= '0' && *in->at <= '7') {
		buf_addc(out, (char)read_number(in, 8, 3));
	} else if (shell_accept(in, "x")) {
		buf_addc(out, (char)read_number(in, 16, 2));
	} else if (shell_accept(in, "u")) {
		utf8_encode(out, read_number(in, 16, 4));
	} else if (shell_accept(in, "U")) {
		utf8_encode(out, read_number(in, 16, 8) & 0x1fffff);
	} else {
		buf_addc(out, '\\');
	}
}

static void read_single_quoted(struct builder *word, bool escapes)
{
	struct shell_reader *in = word->in;
	struct buf *out = text_of(word, true);

	while (*in->at && *in->at != '\'') {
		if (escapes && shell_accept(in, "\\"))
			read_c_escape(in, out);
		else
			buf_addc(out, *in->at++);
	}
	close_with(in, "'");
}

static void read_double_quoted(struct builder *word)
{
	if (*word->in->at == '"')
		text_of(word, true);
	read_until(word, "\"", DOUBLE_QUOTED);
	close_with(word->in, "\"");
}

static void read_backticks(struct builder *word, enum quoting quoting)
{
	struct shell_reader *in = word->in;
	const char *escaped = quoting == DOUBLE_QUOTED ? "$`\\\"" : "$`\\";
	scoped(buf_free) struct buf text = { 0 };

	while (*in->at && *in->at != '`') {
		if (*in->at == '\\' && in->at[1] && strchr(escaped, in->at[1]))
			in->at++;
		buf_addc(&text, *in->at++);
	}
	close_with(in, "`");
	add_part(word, SHELL_OUTPUT, quoting != UNQUOTED)->body =
		shell_inner_commands(in, arena_strdup(in->arena, buf_str(&text).data));
}

size_t shell_name_len(const char *text)
{
	size_t len = 0;

	while (text[len] == '_' || isalpha((unsigned char)text[len]) ||
	       (len && isdigit((unsigned char)text[len])))
		len++;
	return len;
}

static size_t parameter_len(const char *text, bool braced)
{
	if (braced && isdigit((unsigned char)*text))
		return strspn(text, "0123456789");
	return *text && strchr("0123456789@*#?-$!", *text) ? 1 : shell_name_len(text);
}

static void read_name(struct shell_reader *in, struct shell_part *part, bool braced)
{
	size_t len = parameter_len(in->at, braced);

	part->text = arena_copy(in->arena, in->at, len);
	in->at += len;
}

static void read_braced(struct builder *word, bool quoted)
{
	static const char *const ops[] = { ":-", ":=", ":+", ":?", "%%", "##",
					   "-",	 "=",  "+",  "?",  "%",	 "#" };
	struct shell_reader *in = word->in;
	struct shell_part *part = add_part(word, SHELL_VARIABLE, quoted);

	read_name(in, part, true);
	if (shell_accept(in, "[")) {
		part->subscript = read_word(in, "]}", TEMPLATE);
		shell_accept(in, "]");
	}
	for (size_t i = 0; i < countof(ops) && !*part->op; i++)
		if (shell_accept(in, ops[i]))
			part->op = ops[i];
	if (!*part->text || (!*part->op && *in->at != '}'))
		part->kind = SHELL_OPAQUE;
	/* A pattern stays one inside double quotes. */
	if (*part->op || *in->at != '}')
		part->words = read_word(
			in, "}", quoted && !strpbrk(part->op, "%#") ? DOUBLE_QUOTED : UNQUOTED);
	close_with(in, "}");
}

/* Reads up to the ")" that matches a "(" that has been read, and that too. */
static void read_balanced(struct builder *word, enum quoting quoting)
{
	struct shell_reader *in = word->in;

	for (size_t open = 1; open && *in->at;) {
		read_until(word, "()", quoting);
		if (shell_accept(in, "("))
			open++;
		else if (shell_accept(in, ")"))
			open--;
	}
}

static struct shell_word *read_parenthesised(struct shell_reader *in, enum quoting quoting)
{
	struct shell_word *word = arena_new(in->arena, struct shell_word);
	struct builder builder = { .in = in, .tail = &word->parts };

	if (shell_descend(in)) {
		in->at++;
		read_balanced(&builder, quoting);
		in->depth--;
	}
	flush(&builder);
	buf_free(&builder.pending);
	return word;
}

struct shell_word *shell_arithmetic(struct shell_reader *in)
{
	if (!skip_prefix(in->at, "(("))
		return NULL;
	for (size_t i = 2, open = 1; i < ARITHMETIC_LOOKAHEAD && in->at[i]; i++) {
		open += in->at[i] == '(';
		if (in->at[i] != ')' || --open)
			continue;
		if (in->at[i + 1] != ')')
			return NULL;
		break;
	}
	return read_parenthesised(in, TEMPLATE);
}

static void read_dollar(struct builder *word, enum quoting quoting)
{
	struct shell_reader *in = word->in;
	bool quoted = quoting != UNQUOTED;
	struct shell_word *sum = shell_arithmetic(in);

	if (sum)
		add_part(word, SHELL_OPAQUE, quoted)->words = sum;
	else if (shell_accept(in, "("))
		add_part(word, SHELL_OUTPUT, quoted)->body = shell_enclosed(in);
	else if (shell_accept(in, "{"))
		read_braced(word, quoted);
	else if (!quoted && shell_accept(in, "'"))
		read_single_quoted(word, true);
	else if (parameter_len(in->at, false))
		read_name(in, add_part(word, SHELL_VARIABLE, quoted), false);
	else if (quoted || *in->at != '"')
		buf_addc(text_of(word, quoted), '$');
}

static void read_backslash(struct builder *word, enum quoting quoting)
{
	struct shell_reader *in = word->in;
	const char *escaped = quoting == TEMPLATE ? "$`\\" : "$`\\\"";

	if (shell_accept(in, "\n"))
		return;
	if (*in->at && (quoting == UNQUOTED || strchr(escaped, *in->at)))
		buf_addc(text_of(word, true), *in->at++);
	else
		buf_addc(text_of(word, true), '\\');
}

static struct shell_word *read_array(struct shell_reader *in)
{
	struct shell_word *words = NULL, **tail = &words;

	for (shell_skip_lines(in); (*tail = shell_word(in)); shell_skip_lines(in))
		tail = &(*tail)->next;
	close_with(in, ")");
	return words;
}

/* Reads a character that needs no quoting, with the brackets that bash lets follow some. */
static void read_ordinary(struct builder *word)
{
	struct shell_reader *in = word->in;
	char c = *in->at++;

	buf_addc(text_of(word, false), c);
	if (c == '=' && shell_accept(in, "("))
		add_part(word, SHELL_ARRAY, false)->words = read_array(in);
	else if (strchr("?*+@!", c) && in->at[0] == '(' && in->at[1] != ')')
		add_part(word, SHELL_OPAQUE, false)->words = read_parenthesised(in, UNQUOTED);
}

static void read_until(struct builder *word, const char *stops, enum quoting quoting)
{
	struct shell_reader *in = word->in;

	while (*in->at) {
		if (budget_exceeded())
			in->at += strlen(in->at);
		else if (quoting == UNQUOTED && (shell_accept(in, "<(") || shell_accept(in, ">(")))
			add_part(word, SHELL_OPAQUE, false)->body = shell_enclosed(in);
		else if (strchr(stops, *in->at))
			return;
		else if (shell_accept(in, "\\"))
			read_backslash(word, quoting);
		else if (shell_accept(in, "$"))
			read_dollar(word, quoting);
		else if (shell_accept(in, "`"))
			read_backticks(word, quoting);
		else if (quoting != TEMPLATE && shell_accept(in, "\""))
			read_double_quoted(word);
		else if (quoting != UNQUOTED)
			buf_addc(text_of(word, true), *in->at++);
		else if (shell_accept(in, "'"))
			read_single_quoted(word, false);
		else
			read_ordinary(word);
	}
}

struct shell_word *shell_word(struct shell_reader *in)
{
	static const char stops[] = " \t\n;&|()<>";

	if (strchr(stops, *in->at) && !skip_prefix(in->at, "<(") && !skip_prefix(in->at, ">("))
		return NULL;
	return read_word(in, stops, UNQUOTED);
}

struct shell_word *shell_inner_template(struct shell_reader *outer, const char *text)
{
	struct shell_reader in = { .at = text, .depth = outer->depth, .arena = outer->arena };
	struct shell_word *word = read_word(&in, "", TEMPLATE);

	shell_fault(outer, in.problem);
	return word;
}

struct shell_word *shell_read_template(struct str text, struct arena *arena)
{
	struct shell_reader outer = { .arena = arena };

	return shell_inner_template(&outer, str_copy(arena, text).data);
}

const char *shell_plain(const struct shell_word *word)
{
	const struct shell_part *part = word ? word->parts : NULL;

	return part && part->kind == SHELL_TEXT && !part->quoted && !part->next ? part->text : "";
}
