/* args.h: the options, operands and pathspecs of one git subcommand. */
#ifndef GIT_ARGS_H
#define GIT_ARGS_H

#include "base/buf.h"

struct git_args {
	struct strings names, values; /* Of the known options that were given. A flag's is "". */
	struct strings operands;      /* Before any "--". */
	struct strings paths;	      /* After it. */
};

/*
 * known lists options with blanks between them, as "force/f onto= gpg-sign/S?": the name, any
 * letter, and "=" if it takes a value or "?" if one may be attached. As in git, letters may be
 * run together and a name cut short. Any other option is taken for a flag, and ignored.
 */
void git_args_parse(struct git_args *out, const char *known, const struct strings *words,
		    struct arena *arena);
/* The last value of an option, by its name, or NULL if it was not given. */
const char *git_args_get(const struct git_args *args, const char *name);

/*
 * Whether pathspecs that were typed in the folder prefix take in a path. Both are from the top of
 * the work tree. No pathspec, or one with magic that is not known here, takes in everything.
 */
bool pathspecs_match(const struct strings *pathspecs, const char *prefix, const char *path);

#endif
