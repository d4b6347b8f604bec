/*
 * path.h: paths as text; nothing here touches the disk.
 *
 * A path in a workspace is relative and clean: no ".", ".." or empty step. The
 * workspace's own root is "".
 */
#ifndef BASE_PATH_H
#define BASE_PATH_H

#include "base/buf.h"

/* Joins two paths. An absolute name stands alone. */
const char *path_join(struct arena *arena, const char *dir, const char *name);
/* The folder above: "" for "a", "/" for "/a". */
const char *path_dir(struct arena *arena, const char *path);
/* Likewise for a relative path, without a copy or a NUL. */
struct str path_parent(struct str path);
const char *path_base(const char *path);
/* Drops "." and empty steps and folds "..". A relative result may start with "..". */
const char *path_clean(struct arena *arena, const char *path);
/* Returns path relative to dir ("" for dir itself), or NULL if it is not within. */
const char *path_within(const char *path, const char *dir);

/* Matches one name, in which "/" is ordinary, against a shell pattern. */
bool glob_name(const char *pattern, const char *name);
/*
 * Matches a whole path step by step. A "**" step stands for any number of steps,
 * and for at least one when it comes last.
 */
bool glob_path(const char *pattern, const char *path);
/* Whether any of the patterns matches. */
bool any_glob_name(const struct strings *patterns, const char *name);
bool any_glob_path(const struct strings *patterns, const char *path);
/* Whether it has no blank or punctuation that a script would act on, and is no option. */
bool path_is_plain(const char *path);
/* A pattern that matches only this text. */
const char *literal_glob(struct arena *arena, const char *text);

#endif
