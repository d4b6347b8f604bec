/* calls.h: find what a script or command line runs, without running or expanding anything. */
#ifndef CALLS_CALLS_H
#define CALLS_CALLS_H

#include "policy/policy.h"

/* In a text that is given to these functions, it stands for any text. */
#define CALLS_UNKNOWN "\003"

enum call_kind {
	CALL_EXECUTES,	 /* Runs the file at path; its first line decides the language. */
	CALL_INTERPRETS, /* Gives the file at path to an interpreter of language. */
	CALL_COMMAND,	 /* Runs argv, for a program that a pack knows as a tool. */
	CALL_SEARCHES,	 /* Looks for language's modules or programs in the folder at path. */
	CALL_UNRESOLVED, /* Runs something that cannot be known from the text. */
};

/*
 * Paths are absolute, or relative to the workspace's root. They keep their ".." steps,
 * since only the scan knows which folders are links. A step may be a glob.
 */
struct call {
	enum call_kind kind;
	const char *path;
	bool glob; /* path is a pattern. */
	enum language language;
	bool sourced;  /* The file runs in its caller's shell, and so keeps its $0. */
	bool optional; /* It is one of many places that are tried, and matters only if it exists. */
	bool gated;    /* It is imported, or only may be what runs: never a reason to hold it. */
	bool automation; /* It is no program source, so it counts below an explicit trigger too. */
	bool if_executable; /* It matters only while the file is there with that mode. */
	const char *cwd;    /* Where the callee starts. */
	const char *search; /* The callee's search path, for its call site. May be NULL. */
	struct strings argv;
	const char *text; /* For CALL_UNRESOLVED: the words as they were written. */
};

struct calls {
	VEC(struct call);
};

/* How much of its site a text's calls depend on. Each takes in those before it. */
enum reliance {
	RELIES_ON_TEXT,	 /* Only the policy and $HOME. */
	RELIES_ON_PLACE, /* All but the following, and what read gives. */
	RELIES_ON_ZERO,
	RELIES_ON_ROOT,
};

/* Where the text runs. Paths are relative to the workspace's root, or absolute. */
struct call_site {
	const struct policy *policy;
	const char *root;
	const char *self; /* The file that holds the text: ${BASH_SOURCE[0]}. */
	const char *zero; /* $0, which differs from self in a sourced file. */
	const char *cwd;
	const char *home;   /* The home of the entry that the chain of calls starts at. */
	const char *top;    /* The top of the git work tree around it. */
	const char *search; /* From the call that led here. NULL or "": the language's usual one. */

	/* Gives the text of a file that is sourced or included, or no data. May be NULL. */
	struct str (*read)(const struct call_site *site, const char *path);
	void *context; /* For read. */
	/* Unless it is NULL, it is raised to what the calls that are found rely on. */
	enum reliance *reliance;
	/* If top is a linked worktree, its repository's git folder. It counts as RELIES_ON_ROOT. */
	const char *common;
};

static inline void reliance_raise(enum reliance *reliance, enum reliance least)
{
	if (reliance && *reliance < least)
		*reliance = least;
}

/*
 * Appends what it finds, once, with all its strings in arena. Returns the work that this took,
 * in bytes handled.
 */
size_t calls_in_text(struct calls *out, enum language language, struct str text,
		     const struct call_site *site, struct arena *arena);
/* Likewise for the name of a module that a setting gives. It starts at the site's cwd. */
size_t calls_in_module(struct calls *out, enum language language, const char *name,
		       const struct call_site *site, struct arena *arena);
/*
 * A path from a setting, in which only variables such as ${workspaceFolder} are special.
 * Returns it joined to the site's cwd, or NULL if it depends on an unknown variable.
 */
const char *calls_path(struct str text, const struct call_site *site, struct arena *arena);

/*
 * Whether a makefile only says which files depend on which, as one that a compiler writes does.
 * It then has no recipe, variable or special target, and no name that a shell would act on.
 */
bool calls_only_dependencies(struct str text);

/* The language of a file that is executed: by its "#!" line, and without one a shell's. */
enum language calls_language(const struct policy *policy, struct str text);
/* The language of a file that a tool loads, by its name. */
enum language calls_language_by_name(const struct policy *policy, const char *path);

#endif
