/* braces.h: the words that a shell makes of one such as "{a,b}.c". */
#ifndef FORMATS_BRACES_H
#define FORMATS_BRACES_H

#include "formats/shell.h"

/*
 * Returns a list of the words, which share what is inside the word's parts. A word that would give
 * more than 256, has a range, or has too much to search, gives one word of which nothing is known.
 */
const struct shell_word *braces_expand(const struct shell_word *word, struct arena *arena);

#endif
