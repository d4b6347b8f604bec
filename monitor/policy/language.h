/* language.h: how the programs of a language find other code. See hostgate-rules(5). */
#ifndef POLICY_LANGUAGE_H
#define POLICY_LANGUAGE_H

#include "base/mem.h"

enum language {
	LANGUAGE_OTHER, /* One that is not followed. */
	LANGUAGE_SHELL,
	LANGUAGE_MAKE,
	LANGUAGE_JAVASCRIPT,
	LANGUAGE_PYTHON,
	LANGUAGE_RUBY,
	LANGUAGE_COUNT,
};

/* Whether it is read for what it imports. The others are read for the commands that they run. */
static inline bool language_imports(enum language language)
{
	return language >= LANGUAGE_JAVASCRIPT;
}

struct language_rule {
	struct strings files;	 /* Globs for the names of its source files. */
	struct strings data;	 /* Globs for what can be imported but is no code. */
	struct strings program;	 /* Globs for the paths where a project's own program starts. */
	struct strings suffixes; /* Tried on a module's name. */
	struct strings sources;	 /* What a file is made from, with {name} for its own name. */

	/* Globs for the functions whose argument is loaded or searched. */
	struct strings loaders, relative_loaders, file_loaders, path_setters;

	/* The search path. */
	struct strings folders;	  /* On it, from the folder that a program starts in. */
	const char *variable;	  /* Of the environment, that adds to it. */
	struct strings trees;	  /* Looked for in a program's folder and all above. */
	struct strings modules;	  /* Names that are taken to be installed. */
	struct strings installed; /* Globs for the folders that hold the other such names. */
	struct strings except;	  /* Names that shadow nothing, even if they are installed. */
};

/* The host's folders that match those of the globs that start with "/" or "~/". */
struct strings host_folders(const struct strings *globs, struct arena *arena);
/* Whether one of those folders has this name in it. */
bool host_folders_have(const struct strings *folders, const char *name, struct arena *arena);

#endif
