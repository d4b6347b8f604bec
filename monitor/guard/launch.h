/* launch.h: where a command that is about to run will work. Needs only libc. */
#ifndef GUARD_LAUNCH_H
#define GUARD_LAUNCH_H

#include "base/error.h"
#include "git/command.h"

/* All paths are absolute and have no link in their folders. */
struct launch {
	/* For git: the top of the work tree that its global options and environment choose. */
	const char *cwd;
	/*
	 * The real program comes first. Then come the other places in workspaces that it
	 * uses: what its arguments name, and git's own and common folders.
	 */
	struct strings places;
	/* For git: without the global options. */
	struct strings argv;
	/*
	 * Folders that it works in or names, which are not listed as roots and should be: a
	 * workspace that has moved, or a new worktree of one. They are for follow_path.
	 */
	struct strings strays;
};

/*
 * Whether this process is confined and cannot write the ledger. An agent may run its own
 * changes there. Call it before opening the ledger: closing a file drops SQLite's locks on it.
 */
bool is_sandboxed(const char *state);

/*
 * Fills an empty list with the roots of the active workspaces and their identities, from the copy
 * that needs no SQLite. After a failure it has those that could still be read.
 */
int roots_read(struct strings *roots, const char *state, struct arena *arena, struct error *err);
/* The innermost root that contains path, or NULL. */
const char *roots_around(const struct strings *roots, const char *path);

/* The folder at or above a path outside the roots that is a stray, as in a launch. Or NULL. */
const char *roots_stray(const struct strings *roots, const char *path, struct arena *arena);
/* If a bind mount shows a workspace at path, returns the path within its root. Otherwise path. */
const char *roots_translate(const struct strings *roots, const char *path, struct arena *arena);
/* Likewise for each of a git command's folders. */
void roots_translate_git(const struct strings *roots, struct git_command *git, struct arena *arena);

/*
 * Appends the places that the words after the first could name from dir, whole, after "=" or
 * after a short option, if those lie within one of the roots.
 */
void places_in_words(struct strings *out, const char *dir, const struct strings *words,
		     const struct strings *roots, struct arena *arena);

/* Describes a command that starts in dir. */
void launch_describe(struct launch *out, const char *program, const struct strings *argv,
		     const char *dir, const struct strings *roots, struct arena *arena);
bool launch_touches(const struct launch *launch, const struct strings *roots);

void launch_describe_git(struct launch *out, const struct git_command *git,
			 const struct strings *roots, struct arena *arena);

/* To and from the "check" of ipc/message.h. The second returns false for any other request. */
struct strings launch_pack(const struct launch *launch, struct arena *arena);
bool launch_unpack(struct launch *out, const struct strings *words, struct arena *arena);

#endif
