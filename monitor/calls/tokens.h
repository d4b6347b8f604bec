/* tokens.h: cut JavaScript, Python or Ruby into as much as it takes to find its imports. */
#ifndef CALLS_TOKENS_H
#define CALLS_TOKENS_H

#include "base/buf.h"
#include "policy/language.h"

enum token_kind {
	TOKEN_END,
	TOKEN_WORD,   /* A name with all its dots, or a number. */
	TOKEN_STRING, /* Without its quotes, and with its escapes as they were written. */
	TOKEN_MARK,   /* Any other character, such as a bracket or the end of a line. */
};

struct token {
	enum token_kind kind;
	struct str text;
	const char *hole; /* What opens an expression inside a string, such as "${", or NULL. */
};

/* A copy of one can be used to look ahead. */
struct tokens {
	enum language language;
	struct str text;
	size_t at;
	struct token last;
};

/* Skips blanks and comments, and in JavaScript the ends of lines too. */
struct token tokens_next(struct tokens *tokens);

static inline struct token tokens_peek(struct tokens tokens)
{
	return tokens_next(&tokens);
}

static inline bool token_is(struct token token, const char *text)
{
	return token.kind != TOKEN_STRING && str_eq(token.text, str_of(text));
}

/* Takes the next token if it is this word or mark. */
bool tokens_take(struct tokens *tokens, const char *text);

/* A string's value, with unknown in place of each expression in it. */
const char *token_string(struct token token, const char *unknown, struct arena *arena);

#endif
