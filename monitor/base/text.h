/* text.h: keep text from a workspace as text, wherever it is shown. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/buf.h"

#include <stdint.h>

/*
 * Decodes the character at the start of text, which is not empty. Returns its
 * length, or 0 if the bytes are not well-formed UTF-8.
 */
size_t utf8_decode(struct str text, uint32_t *code);
void utf8_encode(struct buf *out, uint32_t code);

/* Whether a character is invisible or reorders the text around it. */
bool text_is_hidden(uint32_t code);

/*
 * Appends text for a terminal. Control characters and malformed bytes become
 * \n, \r or \xNN, and hidden characters <U+NNNN>. Tabs stay if keep_tabs is set.
 */
void text_escape(struct buf *out, struct str text, bool keep_tabs);
const char *text_safe(struct arena *arena, const char *text);
/* Appends text, with a backslash before each character that is among special. */
void text_backslash(struct buf *out, struct str text, const char *special);
/* The length of the ASCII that text starts with. */
size_t text_ascii_len(struct str text);
/* Replaces each old in text. Returns text itself if it has none. */
const char *text_replace(const char *text, const char *old, const char *new, struct arena *arena);
/* Returns text, or if that is over limit bytes, the characters that fit and "...". */
const char *text_shorten(struct arena *arena, const char *text, size_t limit);
/* Appends text with each long run of spaces and tabs as "<800 blanks>". */
void text_fold_blanks(struct buf *out, struct str text);

/*
 * Appends a quoted JSON string that is also safe on a terminal. A malformed byte
 * NN becomes \udcNN, as in Python's surrogateescape, so that names stay distinct.
 */
void text_json(struct buf *out, struct str text);

/* Appends text as one word of a POSIX shell, quoted only if need be. */
void text_shell(struct buf *out, const char *text);

/* How many characters have to be added, dropped, changed or swapped to make one word the other. */
size_t word_distance(const char *a, const char *b);

#endif
