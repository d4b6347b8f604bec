/*
 * The commands of a shell script, by recursive descent and with no backtracking.
 *
 * The tree keeps only what may run and in which shell. So "if", "while" and "case" all become
 * a choice between groups, which follows the first condition.
 */
#include "formats/shell_reader.h"

static struct shell_command *read_list(struct shell_reader *in);
static struct shell_command *read_command(struct shell_reader *in);

void shell_fault(struct shell_reader *in, const char *problem)
{
	if (!in->problem)
		in->problem = problem;
}

bool shell_descend(struct shell_reader *in)
{
	if (in->depth < SHELL_MAX_DEPTH && !budget_exceeded()) {
		in->depth++;
		return true;
	}
	shell_fault(in, "it is nested more than 64 deep");
	in->at += strlen(in->at);
	return false;
}

static void skip_blanks(struct shell_reader *in)
{
	do
		in->at += strspn(in->at, " \t");
	while (shell_accept(in, "\\\n"));
	if (*in->at == '#')
		in->at = strchrnul(in->at, '\n');
}

/* Appends the word that ends a here-document, and returns whether any of it is quoted. */
static bool document_end(struct buf *out, const struct shell_word *word)
{
	bool quoted = false;

	for (const struct shell_part *part = word->parts; part; part = part->next) {
		buf_adds(out, part->kind == SHELL_TEXT ? "" : "$");
		buf_adds(out, part->text);
		quoted |= part->quoted;
	}
	return quoted;
}

static void read_document(struct shell_reader *in, const struct shell_document *document)
{
	struct shell_word *word = document->redirect->word;
	scoped(buf_free) struct buf end = { 0 };
	scoped(buf_free) struct buf text = { 0 };
	bool quoted = document_end(&end, word);

	while (*in->at) {
		in->at += document->strip_tabs ? strspn(in->at, "\t") : 0;
		struct str line = { in->at, strcspn(in->at, "\n") };

		in->at += line.len;
		shell_accept(in, "\n");
		if (str_eq(line, buf_str(&end)))
			break;
		buf_add(&text, line.data, line.len);
		buf_addc(&text, '\n');
	}
	const char *copy = arena_strdup(in->arena, buf_str(&text).data);

	if (quoted)
		*word->parts = (struct shell_part){ .quoted = true, .text = copy, .op = "" };
	else
		word->parts = shell_inner_template(in, copy)->parts;
}

void shell_skip_lines(struct shell_reader *in)
{
	for (skip_blanks(in); shell_accept(in, "\n"); skip_blanks(in)) {
		vec_each (document, &in->documents)
			read_document(in, document);
		in->documents.len = 0;
	}
}

static bool at_keyword(const struct shell_reader *in, const char *keyword)
{
	const char *rest = skip_prefix(in->at, keyword);

	return rest && strchr(" \t\n;&|()<>", *rest);
}

static bool accept_keyword(struct shell_reader *in, const char *keyword)
{
	skip_blanks(in);
	return at_keyword(in, keyword) && shell_accept(in, keyword);
}

static void expect_keyword(struct shell_reader *in, const char *keyword)
{
	if (!accept_keyword(in, keyword))
		shell_fault(in, "a compound command is not complete");
}

static bool at_list_end(const struct shell_reader *in)
{
	static const char *const closers[] = { "then", "elif", "else", "fi",
					       "do",   "done", "esac", "}" };

	for (size_t i = 0; i < countof(closers); i++)
		if (at_keyword(in, closers[i]))
			return true;
	return !*in->at || *in->at == ')' || skip_prefix(in->at, ";;") || skip_prefix(in->at, ";&");
}

static struct shell_command *make(struct shell_reader *in, enum shell_kind kind,
				  struct shell_command *body)
{
	struct shell_command *command = arena_new(in->arena, struct shell_command);

	command->kind = kind;
	command->body = body;
	return command;
}

static struct shell_command *read_group(struct shell_reader *in)
{
	return make(in, SHELL_GROUP, read_list(in));
}

/* Reads a redirection, if one starts here, and puts it first in the command's list. */
static bool read_redirect(struct shell_reader *in, struct shell_command *command)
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
	const char *op = in->at + strspn(in->at, "0123456789");
	bool input = op == in->at || (op == in->at + 1 && *in->at == '0');
	size_t i = 0;

	while (i < countof(ops) && !skip_prefix(op, ops[i].op))
		i++;
	if (i == countof(ops) || op[1] == '(')
		return false;
	in->at = op + strlen(ops[i].op);
	skip_blanks(in);
	struct shell_redirect *redirect = arena_new(in->arena, struct shell_redirect);

	*redirect = (struct shell_redirect){ input ? ops[i].kind : SHELL_OTHER, shell_word(in),
					     command->redirects };
	if (!redirect->word)
		return true;
	command->redirects = redirect;
	if (ops[i].kind == SHELL_FROM_TEXT && !streq(ops[i].op, "<<<"))
		vec_push(in->arena, &in->documents,
			 (struct shell_document){ redirect, streq(ops[i].op, "<<-") });
	return true;
}

/* Appends words at *tail for as long as there are any, and returns the new tail. */
static struct shell_word **read_words(struct shell_reader *in, struct shell_word **tail)
{
	for (skip_blanks(in); (*tail = shell_word(in)); skip_blanks(in))
		tail = &(*tail)->next;
	return tail;
}

static struct shell_command *read_function_body(struct shell_reader *in,
						const struct shell_word *name)
{
	skip_blanks(in);
	if (shell_accept(in, "(")) {
		skip_blanks(in);
		if (!shell_accept(in, ")"))
			shell_fault(in, "a bracket is out of place");
	}
	shell_skip_lines(in);
	struct shell_command *function = make(in, SHELL_FUNCTION, read_command(in));

	function->name = shell_plain(name);
	return function;
}

static struct shell_command *read_function(struct shell_reader *in)
{
	skip_blanks(in);
	return read_function_body(in, shell_word(in));
}

static struct shell_command *read_simple(struct shell_reader *in)
{
	struct shell_command *command = make(in, SHELL_SIMPLE, NULL);
	struct shell_word **tail = &command->words;

	for (;; skip_blanks(in)) {
		if (read_redirect(in, command))
			continue;
		if (!(*tail = shell_word(in)))
			break;
		tail = &(*tail)->next;
	}
	if (*in->at == '(' && command->words && !command->words->next)
		return read_function_body(in, command->words);
	return command;
}

/* The condition runs, and then one of the branches or none. */
static struct shell_command *conditional(struct shell_reader *in, struct shell_command *condition,
					 struct shell_command *branches)
{
	condition->next = make(in, SHELL_CHOICE, branches);
	return make(in, SHELL_GROUP, condition);
}

static struct shell_command *read_if(struct shell_reader *in)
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

static struct shell_command *read_loop_body(struct shell_reader *in)
{
	expect_keyword(in, "do");
	struct shell_command *body = read_group(in);

	expect_keyword(in, "done");
	return body;
}

static struct shell_command *read_while(struct shell_reader *in)
{
	struct shell_command *condition = read_group(in);

	return conditional(in, condition, read_loop_body(in));
}

static struct shell_command *read_for(struct shell_reader *in)
{
	struct shell_command *loop = make(in, SHELL_FOR, NULL);

	skip_blanks(in);
	loop->words = shell_arithmetic(in);
	loop->name = loop->words ? "" : shell_plain(shell_word(in));
	shell_skip_lines(in);
	if (accept_keyword(in, "in"))
		read_words(in, &loop->words);
	else if (!loop->words)
		loop->words = shell_inner_template(in, "$@");
	shell_accept(in, ";");
	shell_skip_lines(in);
	loop->body = read_loop_body(in);
	return loop;
}

static struct shell_command *read_case(struct shell_reader *in)
{
	struct shell_command *choice = make(in, SHELL_CHOICE, NULL), **branch = &choice->body;

	skip_blanks(in);
	choice->words = shell_word(in);
	shell_skip_lines(in);
	expect_keyword(in, "in");
	struct shell_word **words = choice->words ? &choice->words->next : &choice->words;

	for (shell_skip_lines(in); !at_keyword(in, "esac"); shell_skip_lines(in)) {
		shell_accept(in, "(");
		do
			words = read_words(in, words);
		while (shell_accept(in, "|"));
		if (!shell_accept(in, ")"))
			break;
		*branch = read_group(in);
		branch = &(*branch)->next;
		if (!shell_accept(in, ";;&") && !shell_accept(in, ";;"))
			shell_accept(in, ";&");
	}
	expect_keyword(in, "esac");
	return choice;
}

static struct shell_command *read_braces(struct shell_reader *in)
{
	struct shell_command *group = read_group(in);

	expect_keyword(in, "}");
	return group;
}

/* Operators mean other things inside [[ ]], so only its words are kept. */
static struct shell_command *read_test(struct shell_reader *in)
{
	struct shell_command *test = make(in, SHELL_GROUP, NULL);
	struct shell_word **tail = &test->words;

	for (shell_skip_lines(in); *in->at && !at_keyword(in, "]]"); shell_skip_lines(in)) {
		if ((*tail = shell_word(in)))
			tail = &(*tail)->next;
		else
			in->at++;
	}
	expect_keyword(in, "]]");
	return test;
}

static struct shell_command *read_compound(struct shell_reader *in)
{
	static const struct {
		const char *keyword;
		struct shell_command *(*read)(struct shell_reader *in);
	} compounds[] = {
		{ "if", read_if },    { "while", read_while }, { "until", read_while },
		{ "for", read_for },  { "select", read_for },  { "case", read_case },
		{ "{", read_braces }, { "[[", read_test },     { "function", read_function },
	};
	struct shell_word *sum = shell_arithmetic(in);

	if (sum) {
		struct shell_command *group = make(in, SHELL_GROUP, NULL);

		group->words = sum;
		return group;
	}
	if (shell_accept(in, "("))
		return make(in, SHELL_SUBSHELL, shell_enclosed(in));
	for (size_t i = 0; i < countof(compounds); i++)
		if (accept_keyword(in, compounds[i].keyword))
			return compounds[i].read(in);
	return NULL;
}

/* "time" is a keyword before a compound command, and may be a program before any other. */
static void skip_prefixes(struct shell_reader *in)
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

static struct shell_command *read_command(struct shell_reader *in)
{
	if (!shell_descend(in))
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

static enum shell_link read_link(struct shell_reader *in)
{
	if (shell_accept(in, "&&"))
		return SHELL_AND;
	if (shell_accept(in, "||"))
		return SHELL_OR;
	if (shell_accept(in, "|&") || shell_accept(in, "|"))
		return SHELL_PIPE;
	if (shell_accept(in, "&"))
		return SHELL_BACKGROUND;
	if (!at_list_end(in))
		shell_accept(in, ";");
	return SHELL_THEN;
}

static struct shell_command *read_list(struct shell_reader *in)
{
	struct shell_command *list = NULL, **tail = &list;

	for (shell_skip_lines(in); !at_list_end(in); shell_skip_lines(in)) {
		*tail = read_command(in);
		(*tail)->link = read_link(in);
		tail = &(*tail)->next;
	}
	return list;
}

struct shell_command *shell_enclosed(struct shell_reader *in)
{
	struct shell_command *list = read_list(in);

	if (!shell_accept(in, ")"))
		shell_fault(in, "a quote or bracket is not closed");
	return list;
}

struct shell_command *shell_inner_commands(struct shell_reader *outer, const char *text)
{
	struct shell_reader in = { .at = text, .depth = outer->depth, .arena = outer->arena };
	struct shell_command *list = read_list(&in), **tail = &list;

	while (*in.at) {
		shell_fault(&in, "a keyword or bracket is out of place");
		if (!shell_word(&in))
			in.at++;
		while (*tail)
			tail = &(*tail)->next;
		*tail = read_list(&in);
	}
	shell_fault(outer, in.problem);
	return list;
}

/* Shells drop NUL bytes. A byte order mark and CRLF are how some editors save a file. */
static const char *tidy(struct str text, struct arena *arena)
{
	char *copy = arena_alloc(arena, text.len + 1), *end = copy;

	for (size_t i = 0; i < text.len; i++) {
		bool ends_line = i + 1 == text.len || text.data[i + 1] == '\n';

		if (text.data[i] && !(text.data[i] == '\r' && ends_line))
			*end++ = text.data[i];
	}
	return skip_prefix(copy, "\xef\xbb\xbf") ? copy + 3 : copy;
}

struct shell_script shell_read(struct str text, struct arena *arena)
{
	struct shell_reader outer = { .arena = arena };

	if (text.len > SHELL_MAX_BYTES) {
		shell_fault(&outer, "it is longer than 1 MiB");
		text.len = SHELL_MAX_BYTES;
	}
	struct shell_command *commands = shell_inner_commands(&outer, tidy(text, arena));

	return (struct shell_script){ commands, outer.problem };
}
