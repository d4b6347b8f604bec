/*
 * line.h: the commands of a line that the person has typed, and the files that it writes, as far
 * as the line itself says. Needs only libc, and knows only what belongs to the shell.
 */
#ifndef GUARD_LINE_H
#define GUARD_LINE_H

#include "base/buf.h"

#include <sys/types.h>

/* A shell's hook hands the line over in this variable, since others can read arguments. */
#define LINE_VARIABLE "HOSTGATE_LINE"

/* The exit status at which the hook abandons the line. */
enum {
	LINE_REFUSED = 11
};

struct line_command {
	struct strings argv; /* At least one word. One that is computed is empty. */
	const char *dir;     /* Absolute. It may have links, or not exist yet. */
	bool computed;	     /* A word is, or the folder, or what it gets as standard input. */
	bool unnamed;	     /* The line does not say which files it gets, or in which folder. */
	bool own_path; /* It may be looked for on another PATH than the shell's present one. */
	bool nested;   /* A subshell starts it. */
	bool sourced;  /* The shell itself reads the script, whose path is the first word. */
	bool plumbing; /* It only passes on text of the line's, or changes modes. */
};

enum line_write_kind {
	WRITE_REPLACE, /* With text that stands in the line. */
	WRITE_APPEND,  /* Likewise. */
	WRITE_MODE,
	WRITE_FOREIGN, /* With any other text. */
	WRITE_UNNAMED, /* An edit of files that are not known. The path is the command's folder. */
};

struct line_write {
	enum line_write_kind kind;
	const char *path;    /* Absolute and clean, with its links. */
	const char *text;    /* NULL if it cannot be told to the byte. */
	const char *program; /* The one that gives the text, or "". */
	/* The text has a variable that may differ in the shell, so the file has to match it. */
	bool assumed;
};

struct line {
	struct {
		VEC(struct line_command);
	} commands;
	struct {
		VEC(struct line_write);
	} writes;
	bool doubtful; /* It may run or write more than these. */
};

/* The shell that a line has been typed into. */
struct line_shell {
	const char *name; /* "bash", "zsh" or "fish". */
	pid_t pid;
	struct strings aliases; /* Each is NAME=TEXT. */
};

/* Appends to *line what text would do from dir. Variables are taken from the environment. */
void line_read(struct line *line, const char *text, const struct line_shell *shell, const char *dir,
	       struct arena *arena);

/* Whether a command brings back a job that has been suspended. */
bool line_resumes(const struct line_command *command);
/* The file that a command starts, with no link in its folders, or NULL if there is none. */
const char *line_program(const struct line_command *command, struct arena *arena);
/* Whether the shell is sure to start a shim for the command, which then judges it. */
bool line_meets_shim(const struct line_command *command, const struct line_shell *shell,
		     struct arena *arena);

/* The file that exists from the start of a line that has been begun until its end. */
const char *line_record_path(const char *state, pid_t shell, struct arena *arena);

#endif
