/*
 * refs.h: git's files of refs, read as text.
 *
 * A run starts too quickly for libgit2, which also could not read an overlay's layer.
 */
#ifndef GIT_REFS_H
#define GIT_REFS_H

#include "base/map.h"
#include "git/discover.h"

/* The first line of a file, or NULL. */
const char *refs_line(const struct git_reader *in, const char *dir, const char *name,
		      struct arena *arena);
/* As git_common_folder, for a relative git_dir. An absolute path is beyond the reader's reach. */
const char *refs_common(const struct git_reader *in, const char *git_dir, struct arena *arena);
/* The id of the commit that is checked out, or NULL. */
const char *refs_head(const struct git_reader *in, const char *git_dir, struct arena *arena);

/* Maps each name in the text of packed-refs, which may be NULL, to its id. */
void refs_unpack(struct map *out, const char *packed, struct arena *arena);
/* Appends that text without the refs whose names are in gone. */
void refs_repack(struct buf *out, const char *packed, const struct map *gone);

/* Whether git would take this for the name of a ref under "refs/". */
bool refs_is_name(const char *name);
bool refs_is_id(const char *text);

/* Whether a path is a loose object, a log or the index, which say less than the refs do. */
bool refs_is_bookkeeping(const char *path);

#endif
