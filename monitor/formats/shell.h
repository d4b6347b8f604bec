/*
 * shell.h: the structure of a shell script. Nothing is expanded or run.
 *
 * The reader knows POSIX sh and the parts of bash that hooks use. It goes on past a mistake,
 * since a shell runs the commands that come before one and another shell may see none.
 */
#ifndef FORMATS_SHELL_H
#define FORMATS_SHELL_H

#include "base/buf.h"

enum {
	SHELL_MAX_BYTES = 1 << 20,
	SHELL_MAX_DEPTH = 64,
};

enum shell_part_kind {
	SHELL_TEXT,	/* text, with quotes and escapes taken out. */
	SHELL_VARIABLE, /* ${text[subscript] op words}; all but the name may be missing. */
	SHELL_OUTPUT,	/* What body prints. */
	SHELL_ARRAY,	/* NAME=(words). */
	SHELL_OPAQUE,	/* Something else that is dynamic. words and body are inside it. */
};

struct shell_part {
	enum shell_part_kind kind;
	bool quoted;
	const char *text;
	const char *op; /* Such as ":-" or "%%", or "". */
	struct shell_word *subscript, *words;
	struct shell_command *body;
	struct shell_part *next;
};

struct shell_word {
	struct shell_part *parts;
	struct shell_word *next;
};

enum shell_redirect_kind {
	SHELL_FROM_FILE, /* Standard input is the file that word names. */
	SHELL_FROM_TEXT, /* Standard input is word itself: a here-document. */
	SHELL_OTHER,
};

struct shell_redirect {
	enum shell_redirect_kind kind;
	struct shell_word *word;
	struct shell_redirect *next;
	const char *op; /* Such as ">>". */
	int descriptor; /* The number before it, or -1. */
};

enum shell_kind {
	SHELL_SIMPLE,	/* words, starting with any assignments. */
	SHELL_GROUP,	/* body runs. words, as those of [[ ]], are only expanded. */
	SHELL_SUBSHELL, /* body runs in a shell of its own. */
	SHELL_CHOICE,	/* One command of body runs, or none. words are as in a group. */
	SHELL_FOR,	/* body runs with the variable name set to each of words. */
	SHELL_FUNCTION, /* body is the function name. */
};

/* What stands between a command and the next. */
enum shell_link {
	SHELL_THEN,
	SHELL_BACKGROUND,
	SHELL_AND,
	SHELL_OR,
	SHELL_PIPE,
};

struct shell_command {
	enum shell_kind kind;
	enum shell_link link;
	bool repeats; /* A group that stands for "while" or "until". */
	const char *name;
	struct shell_word *words;
	struct shell_redirect *redirects;
	struct shell_command *body, *next;
	struct str source;
};

struct shell_script {
	struct shell_command *commands;
	const char *problem; /* The first mistake or limit that was met, or NULL. */
};

/* Takes time linear in the text. CRLF reads as LF. All of the result lives in arena. */
struct shell_script shell_read(struct str text, struct arena *arena);

/* Reads all of text as one word in which only "$" and "`" are special. Never NULL. */
struct shell_word *shell_read_template(struct str text, struct arena *arena);

/* Returns the word's text if it is one unquoted piece with nothing dynamic, or else "". */
const char *shell_plain(const struct shell_word *word);

/* The length of the variable's name that text starts with. */
size_t shell_name_len(const char *text);

#endif
