/*
 * This is no parser, and may take a division for a regular expression or a here-document for code.
 * Such a mistake must not hide the rest of a file, so whatever can end with its line does.
 */
#include "calls/tokens.h"

#include "formats/bytes.h"

#include <sys/param.h>

static bool starts_with(const struct tokens *tokens, const char *prefix)
{
	return str_starts(str_from(tokens->text, tokens->at), prefix);
}

static void skip_past(struct tokens *tokens, const char *end)
{
	struct str rest = str_from(tokens->text, tokens->at + 2);
	const char *found = memmem(rest.data, rest.len, end, strlen(end));

	tokens->at = found ? (size_t)(found - tokens->text.data) + strlen(end) : tokens->text.len;
}

static void skip_blanks(struct tokens *tokens)
{
	bool javascript = tokens->language == LANGUAGE_JAVASCRIPT;

	for (;;) {
		tokens->at = str_skip(tokens->text, tokens->at, javascript ? SPACES : BLANKS);
		if (starts_with(tokens, javascript ? "//" : "#"))
			tokens->at = str_find(tokens->text, tokens->at, "\r\n");
		else if (javascript && starts_with(tokens, "/*"))
			skip_past(tokens, "*/");
		else if (tokens->language == LANGUAGE_RUBY && starts_with(tokens, "\n=begin"))
			skip_past(tokens, "\n=end");
		else if (starts_with(tokens, "\\\n") || starts_with(tokens, "\\\r\n"))
			tokens->at = str_find(tokens->text, tokens->at, "\n") + 1;
		else
			return;
	}
}

/* Given the start of an expression in a string, returns the offset after its closing brace. */
static size_t hole_end(struct str text, size_t at, bool one_line)
{
	for (size_t depth = 0; at < text.len && !(one_line && text.data[at] == '\n'); at++) {
		depth += text.data[at] == '{';
		if (text.data[at] == '}' && !--depth)
			return at + 1;
	}
	return at;
}

static const char *hole_opener(const struct tokens *tokens, int quote)
{
	struct token last = tokens->last;

	if (tokens->language == LANGUAGE_JAVASCRIPT)
		return quote == '`' ? "${" : NULL;
	if (tokens->language == LANGUAGE_RUBY)
		return quote == '\'' ? NULL : "#{";
	return token_is(last, "f") || token_is(last, "rf") || token_is(last, "fr") ? "{" : NULL;
}

static struct token read_string(struct tokens *tokens)
{
	struct str text = tokens->text;
	char c = text.data[tokens->at], quote[] = { c, c, c, '\0' };
	struct token token = { TOKEN_STRING, .hole = hole_opener(tokens, c) };
	bool python = tokens->language == LANGUAGE_PYTHON;

	if (!python || !starts_with(tokens, quote))
		quote[1] = '\0';
	bool one_line = !quote[1] && (c != '`' || tokens->language != LANGUAGE_JAVASCRIPT);
	size_t start = tokens->at += strlen(quote);

	while (tokens->at < text.len && !starts_with(tokens, quote)) {
		if (one_line && text.data[tokens->at] == '\n')
			break;
		/* Python's braces may be doubled, and seldom hold the string's own quote. */
		if (token.hole && !python && starts_with(tokens, token.hole))
			tokens->at = hole_end(text, tokens->at, one_line);
		else
			tokens->at += text.data[tokens->at] == '\\' ? 2 : 1;
	}
	tokens->at = MIN(tokens->at, text.len);
	token.text = str_slice(text, start, tokens->at);
	if (starts_with(tokens, quote))
		tokens->at += strlen(quote);
	return token;
}

/* A slash divides after a value, and starts a regular expression anywhere else. */
static bool expects_value(const struct tokens *tokens)
{
	struct token last = tokens->last;

	if (tokens->language == LANGUAGE_PYTHON)
		return false;
	if (last.kind == TOKEN_MARK)
		return !one_of(*last.text.data, ")]}<");
	return token_is(last, "return");
}

static size_t regex_end(struct str text, size_t at)
{
	bool in_class = false;

	for (at++; at < text.len && text.data[at] != '\n'; at++) {
		char c = text.data[at];

		if (c == '/' && !in_class)
			return at + 1;
		if (c == '[' || c == ']')
			in_class = c == '[';
		at += c == '\\';
	}
	return MIN(at, text.len);
}

static bool is_word_byte(int c)
{
	return is_alnum(c) || c >= 0x80 || one_of(c, "_$.");
}

static struct token read_token(struct tokens *tokens)
{
	struct str text = tokens->text;
	size_t start = tokens->at;
	int c = str_at(text, start);
	enum token_kind kind = TOKEN_WORD;

	if (c < 0)
		return (struct token){ TOKEN_END, str_from(text, start), NULL };
	if (one_of(c, "'\"`"))
		return read_string(tokens);
	if (tokens->language == LANGUAGE_JAVASCRIPT && starts_with(tokens, "...")) {
		kind = TOKEN_MARK;
		tokens->at += 3;
	} else if (c == '/' && expects_value(tokens)) {
		tokens->at = regex_end(text, start);
	} else if (is_word_byte(c)) {
		if (starts_with(tokens, "$:"))
			tokens->at += 2;
		while (is_word_byte(str_at(text, tokens->at)))
			tokens->at++;
	} else {
		kind = TOKEN_MARK;
		tokens->at++;
	}
	if (c == '\r')
		return (struct token){ TOKEN_MARK, str_of("\n"), NULL };
	return (struct token){ kind, str_slice(text, start, tokens->at), NULL };
}

struct token tokens_next(struct tokens *tokens)
{
	skip_blanks(tokens);
	tokens->last = read_token(tokens);
	return tokens->last;
}

bool tokens_take(struct tokens *tokens, const char *text)
{
	struct tokens ahead = *tokens;

	if (!token_is(tokens_next(&ahead), text))
		return false;
	*tokens = ahead;
	return true;
}

const char *token_string(struct token token, const char *unknown, struct arena *arena)
{
	scoped(buf_free) struct buf out = { 0 };

	for (size_t at = 0; at < token.text.len;) {
		if (token.hole && str_starts(str_from(token.text, at), token.hole)) {
			buf_adds(&out, unknown);
			at = hole_end(token.text, at, false);
		} else if (token.text.data[at] == '\\') {
			/* Honest names have no escapes, so none is worth decoding. */
			buf_adds(&out, unknown);
			at += 2;
		} else {
			buf_addc(&out, token.text.data[at++]);
		}
	}
	return arena_strdup(arena, buf_str(&out).data);
}
