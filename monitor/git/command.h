/*
 * command.h: a git command line, understood as git will understand it. Needs only libc.
 *
 * Nothing here runs git or waits on a file. What git would reject is passed over.
 */
#ifndef GIT_COMMAND_H
#define GIT_COMMAND_H

#include "base/buf.h"

enum {
	GIT_MAX_ALIASES = 8
};

struct git_value {
	const char *key, *value; /* As in a git_setting. */
	bool local;		 /* From the repository's config, or from what that includes. */
	const char *file;	 /* NULL for the environment and the command line. */
};

/* A config file that is not the repository's. It need not exist. */
struct git_personal_file {
	const char *path;
	const char *included_by; /* Or NULL. */
};

struct git_values {
	VEC(struct git_value);
};

/* Paths are absolute and have no link in them. */
struct git_command {
	const char *program;
	struct strings options; /* The global options, as they were given. */
	struct strings words;	/* "git", the subcommand and its arguments. */
	const char *exec_path;	/* From --exec-path, or NULL. */

	const char *cwd;	      /* After every -C. */
	const char *git_dir, *common; /* NULL outside a repository. */
	const char *top;	      /* NULL without a work tree. */

	struct git_values given;  /* By -c and --config-env. */
	struct git_values config; /* All that applies, the weakest first. */
	struct strings files;	  /* The repository's config files, with those they include. */
	struct {
		VEC(struct git_personal_file);
	} personal_files;
};

/* Whether a program, by its name or path, is git. */
bool git_command_applies(const char *program);

/* A command line without its global options. This looks at nothing else. */
struct strings git_command_words(const struct strings *argv, struct arena *arena);

/* Reads the options and the environment, finds the repository and loads its config. */
void git_command_parse(struct git_command *git, const char *program, const struct strings *argv,
		       struct arena *arena);

/*
 * If the subcommand is an alias for another git command, replaces words with that. Git ignores
 * an alias that has the name of a built-in command, so ask the packs first.
 */
bool git_command_expand(struct strings *words, const struct git_command *git, struct arena *arena);

/* The command line to run: the given options, then extra ones, which win, then the rest. */
struct strings git_command_join(const struct git_command *git, const struct strings *extra,
				const struct strings *words, struct arena *arena);

#endif
