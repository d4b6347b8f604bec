/*
 * Reads a shell script by recursive descent, with no backtracking: first its words, with their
 * quotes, variables and substitutions, then its commands.
 *
 * The tree keeps only what may run and in which shell. So "if", "while" and "case" all become
 * a choice between groups, which follows the first condition.
 */
#include "formats/shell.h"

#include "base/text.h"
#include "formats/bytes.h"

#include <assert.h>

/* How far to look for what tells "((" the sum from "((" the two subshells. */
enum {
	ARITHMETIC_LOOKAHEAD = 512
};

enum quoting {
	UNQUOTED,
	DOUBLE_QUOTED,
	TEMPLATE, /* As in double quotes, but a quote is an ordinary character. */
};

/* A here-document whose text starts on the next line. */
struct document {
	struct shell_redirect *redirect;
	bool strip_tabs;
};

struct reader {
	const char *at; /* In text that ends at its only NUL. */
	unsigned depth;
	const char *problem;
	struct {
		VEC(struct document);
	} documents;
	struct arena *arena;
};

/* A word in the making. Text gathers in pending until a part of another sort comes. */
struct word_builder {
	struct reader *in;
	struct shell_part **tail;
	struct buf pending;
	bool has_pending, quoted;
};

static void read_until(struct word_builder *word, const char *stops, enum quoting quoting);
static struct shell_command *read_list(struct reader *in);
static struct shell_command *read_command(struct reader *in);
static void skip_lines(struct reader *in);
static struct shell_command *read_enclosed(struct reader *in);
static struct shell_command *read_inner_commands(struct reader *outer, const char *text);
static struct shell_word *next_word(struct reader *in);

static bool take(struct reader *in, const char *text)
{
	const char *rest = *in->at == *text ? skip_prefix(in->at, text) : NULL;

	if (rest)
		in->at = rest;
	return rest;
}

/* Notes a problem, unless there has been one. */
static void fault(struct reader *in, const char *problem)
{
	if (!in->problem)
		in->problem = problem;
}

/* Goes a level deeper, which the caller undoes. At the limit it drops the rest of the text. */
static bool descend(struct reader *in)
{
	if (in->depth < SHELL_MAX_DEPTH && !budget_exceeded()) {
		in->depth++;
		return true;
	}
	fault(in, "it is nested more than 64 deep");
	in->at += strlen(in->at);
	return false;
}

static struct shell_part *append(struct word_builder *word, enum shell_part_kind kind, bool quoted)
{
	struct shell_part *part = arena_new(word->in->arena, struct shell_part);

	*part = (struct shell_part){ .kind = kind, .quoted = quoted, .text = "", .op = "" };
	*word->tail = part;
	word->tail = &part->next;
	return part;
}

static void flush(struct word_builder *word)
{
	if (!word->has_pending)
		return;
	append(word, SHELL_TEXT, word->quoted)->text =
		arena_strdup(word->in->arena, buf_str(&word->pending).data);
	buf_resize(&word->pending, 0);
	word->has_pending = false;
}

static struct buf *text_of(struct word_builder *word, bool quoted)
{
	if (word->quoted != quoted)
		flush(word);
	word->quoted = quoted;
	word->has_pending = true;
	return &word->pending;
}

static struct shell_part *add_part(struct word_builder *word, enum shell_part_kind kind,
				   bool quoted)
{
	flush(word);
	return append(word, kind, quoted);
}

/* Reads from a "(" to the ")" that matches it. */
static void read_balanced(struct word_builder *word, enum quoting quoting)
{
	struct reader *in = word->in;

	in->at++;
	for (size_t open = 1; open && *in->at;) {
		read_until(word, "()", quoting);
		if (take(in, "("))
			open++;
		else if (take(in, ")"))
			open--;
	}
}

/* Reads up to one of stops or, if that is NULL, what is in parentheses. */
static struct shell_word *read_word(struct reader *in, const char *stops, enum quoting quoting)
{
	struct shell_word *word = arena_new(in->arena, struct shell_word);
	struct word_builder builder = { .in = in, .tail = &word->parts };

	if (!descend(in))
		return word;
	if (stops)
		read_until(&builder, stops, quoting);
	else
		read_balanced(&builder, quoting);
	in->depth--;
	flush(&builder);
	buf_free(&builder.pending);
	return word;
}

static void close_with(struct reader *in, const char *closer)
{
	if (!take(in, closer))
		fault(in, "a quote or bracket is not closed");
}

static uint32_t read_number(struct reader *in, unsigned base, unsigned digits)
{
	uint32_t number = 0;

	for (; digits > 0; digits--, in->at++) {
		int64_t digit = str_hex((struct str){ in->at, 1 }, 0, 1);

		if (digit < 0 || digit >= base)
			break;
		number = number * base + (uint32_t)digit;
	}
	return number;
}

/* What follows a backslash in $'...'. */
static void read_c_escape(struct reader *in, struct buf *out)
{
	if (simple_escape(out, *in->at, "abefnrtv\\'\"?", "\a\b\033\f\n\r\t\v\\'\"?")) {
		in->at++;
	} else if (*in->at >= '0' && *in->at <= '7') {
		buf_addc(out, (char)read_number(in, 8, 3));
	} else if (take(in, "x")) {
		buf_addc(out, (char)read_number(in, 16, 2));
	} else if (take(in, "u")) {
		utf8_encode(out, read_number(in, 16, 4));
	} else if (take(in, "U")) {
		utf8_encode(out, read_number(in, 16, 8) & 0x1fffff);
	} else {
		buf_addc(out, '\\');
	}
}

static void take_text(struct reader *in, struct buf *out, size_t len)
{
	buf_add(out, in->at, len);
	in->at += len;
}

/* The length of the run at the start of text that means nothing special, however it is quoted. */
static size_t plain_len(const char *text)
{
	size_t len = 0;

	while (is_alnum(text[len]) || one_of(text[len], "-_./"))
		len++;
	return len;
}

static void read_single_quoted(struct word_builder *word, bool escapes)
{
	struct reader *in = word->in;
	struct buf *out = text_of(word, true);

	while (*in->at && *in->at != '\'') {
		if (escapes && take(in, "\\"))
			read_c_escape(in, out);
		else
			take_text(in, out, strcspn(in->at, escapes ? "'\\" : "'"));
	}
	close_with(in, "'");
}

static void read_double_quoted(struct word_builder *word)
{
	if (*word->in->at == '"')
		text_of(word, true);
	read_until(word, "\"", DOUBLE_QUOTED);
	close_with(word->in, "\"");
}

static void read_backticks(struct word_builder *word, enum quoting quoting)
{
	struct reader *in = word->in;
	const char *escaped = quoting == DOUBLE_QUOTED ? "$`\\\"" : "$`\\";
	scoped(buf_free) struct buf text = { 0 };

	while (*in->at && *in->at != '`') {
		if (*in->at == '\\' && in->at[1] && strchr(escaped, in->at[1]))
			in->at++;
		buf_addc(&text, *in->at++);
	}
	close_with(in, "`");
	add_part(word, SHELL_OUTPUT, quoting != UNQUOTED)->body =
		read_inner_commands(in, arena_strdup(in->arena, buf_str(&text).data));
}

size_t shell_name_len(const char *text)
{
	size_t len = 0;

	while (text[len] == '_' || is_letter(text[len]) || (len && is_digit(text[len])))
		len++;
	return len;
}

static size_t parameter_len(const char *text, bool braced)
{
	if (braced && is_digit(*text))
		return strspn(text, "0123456789");
	return one_of(*text, DIGITS "@*#?-$!") ? 1 : shell_name_len(text);
}

static void read_name(struct reader *in, struct shell_part *part, bool braced)
{
	size_t len = parameter_len(in->at, braced);

	part->text = arena_copy(in->arena, in->at, len);
	in->at += len;
}

static void read_braced(struct word_builder *word, bool quoted)
{
	static const char *const ops[] = { ":-", ":=", ":+", ":?", "%%", "##",
					   "-",	 "=",  "+",  "?",  "%",	 "#" };
	struct reader *in = word->in;
	struct shell_part *part = add_part(word, SHELL_VARIABLE, quoted);

	read_name(in, part, true);
	if (take(in, "[")) {
		part->subscript = read_word(in, "]}", TEMPLATE);
		take(in, "]");
	}
	for (size_t i = 0; i < countof(ops) && !*part->op; i++)
		if (take(in, ops[i]))
			part->op = ops[i];
	if (!*part->text || (!*part->op && *in->at != '}'))
		part->kind = SHELL_OPAQUE;
	/* A pattern stays one inside double quotes. */
	if (*part->op || *in->at != '}')
		part->words = read_word(
			in, "}", quoted && !strpbrk(part->op, "%#") ? DOUBLE_QUOTED : UNQUOTED);
	close_with(in, "}");
}

/* Reads "((...))", or returns NULL if what starts here is something else. */
static struct shell_word *read_arithmetic(struct reader *in)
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
	return read_word(in, NULL, TEMPLATE);
}

static void read_dollar(struct word_builder *word, enum quoting quoting)
{
	struct reader *in = word->in;
	bool quoted = quoting != UNQUOTED;
	struct shell_word *sum = read_arithmetic(in);

	if (sum)
		add_part(word, SHELL_OPAQUE, quoted)->words = sum;
	else if (take(in, "("))
		add_part(word, SHELL_OUTPUT, quoted)->body = read_enclosed(in);
	else if (take(in, "{"))
		read_braced(word, quoted);
	else if (!quoted && take(in, "'"))
		read_single_quoted(word, true);
	else if (parameter_len(in->at, false))
		read_name(in, add_part(word, SHELL_VARIABLE, quoted), false);
	else if (quoted || *in->at != '"')
		buf_addc(text_of(word, quoted), '$');
}

static void read_backslash(struct word_builder *word, enum quoting quoting)
{
	struct reader *in = word->in;
	const char *escaped = quoting == TEMPLATE ? "$`\\" : "$`\\\"";

	if (take(in, "\n"))
		return;
	if (*in->at && (quoting == UNQUOTED || strchr(escaped, *in->at)))
		buf_addc(text_of(word, true), *in->at++);
	else
		buf_addc(text_of(word, true), '\\');
}

static struct shell_word *read_array(struct reader *in)
{
	struct shell_word *words = NULL, **tail = &words;

	for (skip_lines(in); (*tail = next_word(in)); skip_lines(in))
		tail = &(*tail)->next;
	close_with(in, ")");
	return words;
}

/* Reads a character that needs no quoting, with the brackets that bash lets follow some. */
static void read_ordinary(struct word_builder *word)
{
	struct reader *in = word->in;
	char c = *in->at++;

	buf_addc(text_of(word, false), c);
	if (c == '=' && take(in, "("))
		add_part(word, SHELL_ARRAY, false)->words = read_array(in);
	else if (strchr("?*+@!", c) && in->at[0] == '(' && in->at[1] != ')')
		add_part(word, SHELL_OPAQUE, false)->words = read_word(in, NULL, UNQUOTED);
}

static void read_until(struct word_builder *word, const char *stops, enum quoting quoting)
{
	struct reader *in = word->in;

	while (*in->at) {
		size_t plain = plain_len(in->at);

		if (budget_exceeded())
			in->at += strlen(in->at);
		else if (plain)
			take_text(in, text_of(word, quoting != UNQUOTED), plain);
		else if (quoting == UNQUOTED && (take(in, "<(") || take(in, ">(")))
			add_part(word, SHELL_OPAQUE, false)->body = read_enclosed(in);
		else if (one_of(*in->at, stops))
			return;
		else if (take(in, "\\"))
			read_backslash(word, quoting);
		else if (take(in, "$"))
			read_dollar(word, quoting);
		else if (take(in, "`"))
			read_backticks(word, quoting);
		else if (quoting != TEMPLATE && take(in, "\""))
			read_double_quoted(word);
		else if (quoting != UNQUOTED)
			buf_addc(text_of(word, true), *in->at++);
		else if (take(in, "'"))
			read_single_quoted(word, false);
		else
			read_ordinary(word);
	}
}

/* Returns NULL if no word starts here. */
static struct shell_word *next_word(struct reader *in)
{
	static const char stops[] = " \t\n;&|()<>";

	if (strchr(stops, *in->at) && !skip_prefix(in->at, "<(") && !skip_prefix(in->at, ">("))
		return NULL;
	return read_word(in, stops, UNQUOTED);
}

/* Reads all of another text as a here-document, on behalf of outer. */
static struct shell_word *read_inner_template(struct reader *outer, const char *text)
{
	struct reader in = { .at = text, .depth = outer->depth, .arena = outer->arena };
	struct shell_word *word = read_word(&in, "", TEMPLATE);

	fault(outer, in.problem);
	return word;
}

struct shell_word *shell_read_template(struct str text, struct arena *arena)
{
	struct reader outer = { .arena = arena };

	return read_inner_template(&outer, str_copy(arena, text).data);
}

const char *shell_plain(const struct shell_word *word)
{
	const struct shell_part *part = word ? word->parts : NULL;

	return part && part->kind == SHELL_TEXT && !part->quoted && !part->next ? part->text : "";
}

static void skip_blanks(struct reader *in)
{
	while (take(in, " ") || take(in, "\t") || take(in, "\\\n"))
		continue;
	if (*in->at == '#')
		in->at = strchrnul(in->at, '\n');
}

static void read_document(struct reader *in, const struct document *document)
{
	struct shell_word *word = document->redirect->word;
	scoped(buf_free) struct buf end = { 0 };
	scoped(buf_free) struct buf text = { 0 };
	bool quoted = false;

	/* The word as it is written ends the document. */
	for (const struct shell_part *part = word->parts; part; part = part->next) {
		buf_adds(&end, part->kind == SHELL_TEXT ? "" : "$");
		buf_adds(&end, part->text);
		quoted |= part->quoted;
	}
	while (*in->at) {
		in->at += document->strip_tabs ? strspn(in->at, "\t") : 0;
		struct str line = { in->at, strcspn(in->at, "\n") };

		in->at += line.len;
		take(in, "\n");
		if (str_eq(line, buf_str(&end)))
			break;
		buf_add(&text, line.data, line.len);
		buf_addc(&text, '\n');
	}
	const char *copy = arena_strdup(in->arena, buf_str(&text).data);

	if (quoted)
		*word->parts = (struct shell_part){ .quoted = true, .text = copy, .op = "" };
	else
		word->parts = read_inner_template(in, copy)->parts;
}

/* Skips blanks, comments and line ends, and reads the here-documents that follow those. */
static void skip_lines(struct reader *in)
{
	for (skip_blanks(in); take(in, "\n"); skip_blanks(in)) {
		vec_each (document, &in->documents)
			read_document(in, document);
		in->documents.len = 0;
	}
}

static bool at_keyword(const struct reader *in, const char *keyword)
{
	const char *rest = *in->at == *keyword ? skip_prefix(in->at, keyword) : NULL;

	return rest && strchr(" \t\n;&|()<>", *rest);
}

static bool accept_keyword(struct reader *in, const char *keyword)
{
	skip_blanks(in);
	return at_keyword(in, keyword) && take(in, keyword);
}

static void expect_keyword(struct reader *in, const char *keyword)
{
	if (!accept_keyword(in, keyword))
		fault(in, "a compound command is not complete");
}

static bool at_list_end(const struct reader *in)
{
	static const char *const closers[] = { "then", "elif", "else", "fi",
					       "do",   "done", "esac", "}" };

	for (size_t i = 0; i < countof(closers); i++)
		if (at_keyword(in, closers[i]))
			return true;
	return !*in->at || *in->at == ')' || skip_prefix(in->at, ";;") || skip_prefix(in->at, ";&");
}

static struct shell_command *make(struct reader *in, enum shell_kind kind,
				  struct shell_command *body)
{
	struct shell_command *command = arena_new(in->arena, struct shell_command);

	command->kind = kind;
	command->body = body;
	return command;
}

static struct shell_command *read_group(struct reader *in)
{
	return make(in, SHELL_GROUP, read_list(in));
}

/* Reads a redirection, if one starts here, and puts it first in the command's list. */
static bool read_redirect(struct reader *in, struct shell_command *command)
{
	static const struct {
		const char *op;
		enum shell_redirect_kind kind;
	} ops[] = {
		{ "<<<", SHELL_FROM_TEXT }, { "<<-", SHELL_FROM_TEXT }, { "<<", SHELL_FROM_TEXT },
		{ "<&", SHELL_OTHER },	    { "<>", SHELL_FROM_FILE },	{ "<", SHELL_FROM_FILE },
		{ "&>>", SHELL_OTHER },	    { "&>", SHELL_OTHER },	{ ">>", SHELL_OTHER },
		{ ">&", SHELL_OTHER },	    { ">|", SHELL_OTHER },	{ ">", SHELL_OTHER },
	};
	const char *op = in->at;
	size_t i = 0;

	while (is_digit(*op))
		op++;
	if (!one_of(*op, "<>&"))
		return false;
	bool input = op == in->at || (op == in->at + 1 && *in->at == '0');

	while (i < countof(ops) && !skip_prefix(op, ops[i].op))
		i++;
	if (i == countof(ops) || op[1] == '(')
		return false;
	int descriptor = op == in->at ? -1 : (int)strtol(in->at, NULL, 10);

	in->at = op + strlen(ops[i].op);
	skip_blanks(in);
	struct shell_redirect *redirect = arena_new(in->arena, struct shell_redirect);

	*redirect = (struct shell_redirect){ input ? ops[i].kind : SHELL_OTHER, next_word(in),
					     command->redirects, ops[i].op, descriptor };
	if (!redirect->word)
		return true;
	command->redirects = redirect;
	if (ops[i].kind == SHELL_FROM_TEXT && !streq(ops[i].op, "<<<"))
		vec_push(in->arena, &in->documents,
			 (struct document){ redirect, streq(ops[i].op, "<<-") });
	return true;
}

/* Appends words at *tail for as long as there are any, and returns the new tail. */
static struct shell_word **read_words(struct reader *in, struct shell_word **tail)
{
	for (skip_blanks(in); (*tail = next_word(in)); skip_blanks(in))
		tail = &(*tail)->next;
	return tail;
}

static struct shell_command *read_function_body(struct reader *in, const struct shell_word *name)
{
	skip_blanks(in);
	if (take(in, "(")) {
		skip_blanks(in);
		if (!take(in, ")"))
			fault(in, "a bracket is out of place");
	}
	skip_lines(in);
	struct shell_command *function = make(in, SHELL_FUNCTION, read_command(in));

	function->name = shell_plain(name);
	return function;
}

static struct shell_command *read_function(struct reader *in)
{
	skip_blanks(in);
	return read_function_body(in, next_word(in));
}

static struct shell_command *read_simple(struct reader *in)
{
	struct shell_command *command = make(in, SHELL_SIMPLE, NULL);
	struct shell_word **tail = &command->words;

	for (;; skip_blanks(in)) {
		if (read_redirect(in, command))
			continue;
		*tail = next_word(in);
		if (!*tail)
			break;
		tail = &(*tail)->next;
	}
	if (*in->at == '(' && command->words && !command->words->next)
		return read_function_body(in, command->words);
	return command;
}

/* The condition runs, and then one of the branches or none. */
static struct shell_command *conditional(struct reader *in, struct shell_command *condition,
					 struct shell_command *branches)
{
	condition->next = make(in, SHELL_CHOICE, branches);
	return make(in, SHELL_GROUP, condition);
}

static struct shell_command *read_if(struct reader *in)
{
	struct shell_command *condition = read_group(in);

	expect_keyword(in, "then");
	struct shell_command *branches = read_group(in), *last = branches;

	while (accept_keyword(in, "elif")) {
		struct shell_command *test = read_group(in);

		expect_keyword(in, "then");
		test->next = read_group(in);
		last = last->next = make(in, SHELL_GROUP, test);
	}
	if (accept_keyword(in, "else"))
		last->next = read_group(in);
	expect_keyword(in, "fi");
	return conditional(in, condition, branches);
}

static struct shell_command *read_loop_body(struct reader *in)
{
	expect_keyword(in, "do");
	struct shell_command *body = read_group(in);

	expect_keyword(in, "done");
	return body;
}

static struct shell_command *read_while(struct reader *in)
{
	struct shell_command *condition = read_group(in);
	struct shell_command *loop = conditional(in, condition, read_loop_body(in));

	loop->repeats = true;
	return loop;
}

static struct shell_command *read_for(struct reader *in)
{
	struct shell_command *loop = make(in, SHELL_FOR, NULL);

	skip_blanks(in);
	loop->words = read_arithmetic(in);
	loop->name = loop->words ? "" : shell_plain(next_word(in));
	skip_lines(in);
	if (accept_keyword(in, "in"))
		read_words(in, &loop->words);
	else if (!loop->words)
		loop->words = read_inner_template(in, "$@");
	take(in, ";");
	skip_lines(in);
	loop->body = read_loop_body(in);
	return loop;
}

static struct shell_command *read_case(struct reader *in)
{
	struct shell_command *choice = make(in, SHELL_CHOICE, NULL), **branch = &choice->body;

	skip_blanks(in);
	choice->words = next_word(in);
	skip_lines(in);
	expect_keyword(in, "in");
	struct shell_word **words = choice->words ? &choice->words->next : &choice->words;

	for (skip_lines(in); !at_keyword(in, "esac"); skip_lines(in)) {
		take(in, "(");
		do
			words = read_words(in, words);
		while (take(in, "|"));
		if (!take(in, ")"))
			break;
		*branch = read_group(in);
		branch = &(*branch)->next;
		if (!take(in, ";;&") && !take(in, ";;"))
			take(in, ";&");
	}
	expect_keyword(in, "esac");
	return choice;
}

static struct shell_command *read_braces(struct reader *in)
{
	struct shell_command *group = read_group(in);

	expect_keyword(in, "}");
	return group;
}

/* Operators mean other things inside [[ ]], so only its words are kept. */
static struct shell_command *read_test(struct reader *in)
{
	struct shell_command *test = make(in, SHELL_GROUP, NULL);
	struct shell_word **tail = &test->words;

	for (skip_lines(in); *in->at && !at_keyword(in, "]]"); skip_lines(in)) {
		*tail = next_word(in);
		if (*tail)
			tail = &(*tail)->next;
		else
			in->at++;
	}
	expect_keyword(in, "]]");
	return test;
}

static struct shell_command *read_compound(struct reader *in)
{
	static const struct {
		const char *keyword;
		struct shell_command *(*read)(struct reader *in);
	} compounds[] = {
		{ "if", read_if },    { "while", read_while }, { "until", read_while },
		{ "for", read_for },  { "select", read_for },  { "case", read_case },
		{ "{", read_braces }, { "[[", read_test },     { "function", read_function },
	};
	struct shell_word *sum = read_arithmetic(in);

	if (sum) {
		struct shell_command *group = make(in, SHELL_GROUP, NULL);

		group->words = sum;
		return group;
	}
	if (take(in, "("))
		return make(in, SHELL_SUBSHELL, read_enclosed(in));
	for (size_t i = 0; i < countof(compounds); i++)
		if (accept_keyword(in, compounds[i].keyword))
			return compounds[i].read(in);
	return NULL;
}

/* "time" is a keyword before a compound command, and may be a program before any other. */
static void skip_prefixes(struct reader *in)
{
	while (accept_keyword(in, "!") || accept_keyword(in, "coproc"))
		continue;
	const char *start = in->at;

	if (!accept_keyword(in, "time"))
		return;
	skip_blanks(in);
	if (*in->at != '(' && !at_keyword(in, "{") && !at_keyword(in, "for") &&
	    !at_keyword(in, "while") && !at_keyword(in, "if"))
		in->at = start;
}

static struct shell_command *read_command(struct reader *in)
{
	if (!descend(in))
		return make(in, SHELL_GROUP, NULL);
	skip_prefixes(in);
	const char *start = in->at;
	struct shell_command *command = read_compound(in);

	if (!command)
		command = read_simple(in);
	for (skip_blanks(in); read_redirect(in, command);)
		skip_blanks(in);
	command->source = (struct str){ start, (size_t)(in->at - start) };
	in->depth--;
	return command;
}

static enum shell_link read_link(struct reader *in)
{
	if (take(in, "&&"))
		return SHELL_AND;
	if (take(in, "||"))
		return SHELL_OR;
	if (take(in, "|&") || take(in, "|"))
		return SHELL_PIPE;
	if (take(in, "&"))
		return SHELL_BACKGROUND;
	if (!at_list_end(in))
		take(in, ";");
	return SHELL_THEN;
}

static struct shell_command *read_list(struct reader *in)
{
	struct shell_command *list = NULL, **tail = &list;

	for (skip_lines(in); !at_list_end(in); skip_lines(in)) {
		*tail = read_command(in);
		(*tail)->link = read_link(in);
		tail = &(*tail)->next;
	}
	return list;
}

/* Reads the commands after a "(", and the ")". */
static struct shell_command *read_enclosed(struct reader *in)
{
	struct shell_command *list = read_list(in);

	close_with(in, ")");
	return list;
}

/* Reads all of another text, as commands, on behalf of outer. */
static struct shell_command *read_inner_commands(struct reader *outer, const char *text)
{
	struct reader in = { .at = text, .depth = outer->depth, .arena = outer->arena };
	struct shell_command *list = read_list(&in), **tail = &list;

	while (*in.at) {
		fault(&in, "a keyword or bracket is out of place");
		if (!next_word(&in))
			in.at++;
		while (*tail)
			tail = &(*tail)->next;
		*tail = read_list(&in);
	}
	assert(in.depth == outer->depth);
	fault(outer, in.problem);
	return list;
}

/* Shells drop NUL bytes. A byte order mark and CRLF are how some editors save a file. */
static const char *tidy(struct str text, struct arena *arena)
{
	char *copy = arena_copy(arena, text.data, text.len), *end = strchrnul(copy, '\r');

	for (size_t i = (size_t)(end - copy); i < text.len; i++) {
		bool ends_line = i + 1 == text.len || text.data[i + 1] == '\n';

		if (text.data[i] && !(text.data[i] == '\r' && ends_line))
			*end++ = text.data[i];
	}
	*end = '\0';
	return skip_prefix(copy, "\xef\xbb\xbf") ? copy + 3 : copy;
}

struct shell_script shell_read(struct str text, struct arena *arena)
{
	struct reader outer = { .arena = arena };

	if (text.len > SHELL_MAX_BYTES) {
		fault(&outer, "it is longer than 1 MiB");
		text.len = SHELL_MAX_BYTES;
	}
	struct shell_command *commands = read_inner_commands(&outer, tidy(text, arena));

	return (struct shell_script){ commands, outer.problem };
}
