#include "formats/fish.h"

/* Returns what follows the keyword that text starts with, having appended what stands for it. */
static const char *take_keyword(struct buf *out, const char *text)
{
	static const struct {
		const char *keyword, *becomes;
	} keywords[] = {
		{ "and", " " },	      { "or", " " },	{ "not", " " },		{ "else", " " },
		{ "begin", "{ " },    { "if", "{ " },	{ "while", "{ " },	{ "for", "{ : " },
		{ "switch", "{ : " }, { "case", ": " }, { "function", "{ : " }, { "end", "}" },
	};
	/* This "if" has no "end" of its own. */
	const char *rest = skip_prefix(text, "else if ");

	for (size_t i = 0; !rest && i < countof(keywords); i++) {
		rest = skip_prefix(text, keywords[i].keyword);
		if (rest && strchr(" \t\n;|&<>)", *rest))
			buf_adds(out, keywords[i].becomes);
		else
			rest = NULL;
	}
	return rest;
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

const char *fish_as_shell(const char *text, struct arena *arena)
{
	scoped(buf_free) struct buf out = { 0 };
	bool starts_command = true;

	for (const char *at = text; *at;) {
		const char *rest = starts_command ? take_keyword(&out, at) : NULL;
		char c = *at;

		if (rest) {
			starts_command = out.len < 2 || !streq(out.data + out.len - 2, ": ");
			at = rest;
			continue;
		}
		if (c != ' ' && c != '\t')
			starts_command = strchr(";\n|&(", c) != NULL;
		if (c == '\'' || c == '"') {
			at = copy_quoted(&out, at);
		} else if (c == '\\' && at[1]) {
			buf_printf(&out, strchr("abefnrtv", at[1]) ? "$'\\%c'" : "\\%c", at[1]);
			at += 2;
		} else {
			if (c == '`')
				buf_addc(&out, '\\');
			if (c == '(' && (at == text || at[-1] != '$'))
				buf_addc(&out, '$');
			buf_addc(&out, *at++);
		}
	}
	return arena_strdup(arena, buf_str(&out).data);
}
