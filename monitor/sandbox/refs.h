/*
 * refs.h: git's files of refs, read as text.
 *
 * A run starts too quickly for libgit2, which also could not read an overlay's layer.
 */
#ifndef SANDBOX_REFS_H
#define SANDBOX_REFS_H

#include "base/map.h"
#include "sandbox/first_error.h"

struct refs_reader {
	int root_fd; /* Paths lie below it. */
	struct first_error *first_error;
	struct arena *arena; /* For the results. */
};

/* The text of a regular file, or NULL. */
const char *refs_text(struct refs_reader in, const char *path);
/* The first line of a text, or NULL if that is. */
const char *refs_first_line(const char *text, struct arena *arena);

/* The git folder that has the refs and objects: git_dir itself, unless that is a worktree's. */
const char *refs_common(struct refs_reader in, const char *git_dir);
/* The id of the commit that is checked out, or NULL. */
const char *refs_head(struct refs_reader in, const char *git_dir);

/* Maps each name in the text of packed-refs, which may be NULL, to its id. */
void refs_unpack(struct map *out, const char *packed, struct arena *arena);
/* Appends that text without the refs whose names are in gone. */
void refs_repack(struct buf *out, const char *packed, const struct map *gone);

/* Whether git would take this for the name of a ref under "refs/". */
bool refs_is_name(const char *name);
bool refs_is_id(const char *text);

#endif
