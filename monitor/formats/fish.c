#include "formats/fish.h"

struct keyword {
	const char *name, *becomes;
	const char *end;  /* What the "end" of the block that it opens becomes, or NULL. */
	bool takes_words; /* No command follows it. */
};

/* A condition is taken for the first command of its branch. */
static const struct keyword keywords[] = {
	{ "and", "&& ", NULL, false },
	{ "or", "|| ", NULL, false },
	{ "not", " ", NULL, false },
	{ "begin", "{ ", "}", false },
	{ "if", "if :; then ", "fi", false },
	{ "else if", "elif :; then ", NULL, false },
	{ "else", "else ", NULL, false },
	{ "while", "while :; do ", "done", false },
	{ "for", "for ", "done", true },
	{ "switch", "if :; then : ", "fi", true },
	{ "case", "elif :; then : ", NULL, true },
	{ "function", "if :; then : ", "fi", true },
	{ "end", "", NULL, false },
};

struct translation {
	struct buf out;
	struct strings ends; /* Of the open blocks. */
	bool starts_command;
	size_t command_end; /* In out, before the blanks and separators that have followed. */
	size_t depth;	    /* Of parentheses. */
	size_t loop_depth;  /* One more than that, while the words of a "for" are being read. */
	struct arena *arena;
};

/* Returns what follows the keyword that text starts with, having appended what stands for it. */
static const char *take_keyword(struct translation *to, const char *text)
{
	for (const struct keyword *it = keywords; it < keywords + countof(keywords); it++) {
		const char *rest = skip_prefix(text, it->name);

		if (!rest || !strchr(" \t\n;|&<>)", *rest))
			continue;
		if (streq(it->name, "and") || streq(it->name, "or"))
			buf_resize(&to->out, to->command_end);
		if (streq(it->name, "for"))
			to->loop_depth = to->depth + 1;
		if (streq(it->name, "end") && to->ends.len)
			buf_adds(&to->out, to->ends.at[--to->ends.len]);
		if (it->end)
			vec_push(to->arena, &to->ends, it->end);
		buf_adds(&to->out, it->becomes);
		to->starts_command = !it->takes_words;
		return rest;
	}
	return NULL;
}

/* Copies from an opening quote to the closing one, and returns what follows. */
static const char *copy_quoted(struct buf *out, const char *at)
{
	char quote = *at++;

	buf_addc(out, quote);
	for (; *at && *at != quote; at++) {
		if (quote == '"' && (*at == '`' || (*at == '\\' && at[1] == '`')))
			buf_addc(out, '\\');
		else if (quote == '"' && *at == '\\' && at[1])
			buf_addc(out, *at++);
		else if (*at == '\\' && (at[1] == '\\' || at[1] == '\''))
			at++;
		if (*at == '\'' && quote == '\'')
			buf_adds(out, "'\\''");
		else
			buf_addc(out, *at);
	}
	if (*at)
		buf_addc(out, *at++);
	return at;
}

/* Copies a character, an escape or a quotation, and returns what follows. */
static const char *copy_next(struct translation *to, const char *at, bool follows_dollar)
{
	char c = *at;

	if (c != ' ' && c != '\t')
		to->starts_command = strchr(";\n|&(", c) != NULL;
	if (c == '\'' || c == '"')
		return copy_quoted(&to->out, at);
	if (c == '\\' && at[1]) {
		buf_printf(&to->out, strchr("abefnrtv", at[1]) ? "$'\\%c'" : "\\%c", at[1]);
		return at + 2;
	}
	if (c == '`')
		buf_addc(&to->out, '\\');
	if (c == '(' && !follows_dollar)
		buf_addc(&to->out, '$');
	to->depth += c == '(';
	to->depth -= c == ')' && to->depth;
	buf_addc(&to->out, c);
	return at + 1;
}

const char *fish_as_shell(const char *text, struct arena *arena)
{
	struct translation to = { .starts_command = true, .arena = arena };
	bool starts_word = true;

	for (const char *at = text; *at;) {
		/* "and" is joined to the command before it, which a comment would hide. */
		if (*at == '#' && starts_word) {
			at = strchrnul(at, '\n');
			continue;
		}
		const char *rest = to.starts_command ? take_keyword(&to, at) : NULL;
		bool ends_loop_words = strchr(";\n", *at) && to.loop_depth == to.depth + 1;

		starts_word = strchr(" \t\n;", *at) != NULL;
		at = rest ? rest : copy_next(&to, at, at != text && at[-1] == '$');
		if (ends_loop_words) {
			buf_adds(&to.out, "do ");
			to.loop_depth = 0;
		}
		if (!starts_word || ends_loop_words)
			to.command_end = to.out.len;
	}
	const char *result = arena_strdup(arena, buf_str(&to.out).data);

	buf_free(&to.out);
	return result;
}
