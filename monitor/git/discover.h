/*
 * discover.h: finding a repository's folders without running git. Needs only libc.
 *
 * Git itself would act on a config that nobody has reviewed yet. Nothing here waits on a FIFO.
 * Folders are given as absolute paths.
 */
#ifndef GIT_DISCOVER_H
#define GIT_DISCOVER_H

#include "base/buf.h"

/* Where the text of a repository's files comes from. read returns false if there is none. */
struct git_reader {
	bool (*read)(void *context, const char *path, struct buf *text);
	void *context;
};

/* Follows links, as git does. */
extern const struct git_reader git_disk;

/* The text of a file without its final line breaks, or NULL. */
const char *git_read_text(const struct git_reader *reader, const char *dir, const char *name,
			  struct arena *arena);
/*
 * The folder with the refs, objects and config: git_dir itself, unless that is a linked
 * worktree's. Links and ".." in it are left as they are.
 */
const char *git_common_folder(const struct git_reader *reader, const char *git_dir,
			      struct arena *arena);

struct git_location {
	const char *git_dir, *common; /* With no link in them. */
	const char *top;	      /* The folder whose ".git" led there, or NULL. */
};

/* What GIT_COMMON_DIR and GIT_OBJECT_DIRECTORY say, made absolute. Either may be NULL. */
struct git_overrides {
	const char *common, *objects;
};

/*
 * These two set *out if they find a repository. overrides may be NULL. The first takes a git
 * folder, or a file that names one. The second looks where git does: in dir and above it.
 */
bool git_locate(struct git_location *out, const char *path, const struct git_overrides *overrides,
		struct arena *arena);
bool git_discover(struct git_location *out, const char *dir, const struct git_overrides *overrides,
		  struct arena *arena);

/* The nearest folder, from path up and short of "/", with a ".git" of any kind. Or NULL. */
const char *git_nearest_top(const char *path, struct arena *arena);

/*
 * Sets git_dir to where the ".git" file in top leads, or to NULL if there is no such file. Anyone
 * who writes there can point it anywhere, so the result is true only if that folder points back.
 * None of the files that are read may be a link.
 */
bool git_linked_worktree(struct git_location *out, const char *top, struct arena *arena);
/* Likewise, and that folder has to be among those that its repository keeps for worktrees. */
bool git_listed_worktree(struct git_location *out, const char *top, struct arena *arena);

/* The work tree in whose ".git" a git folder lies, going by the text. NULL for a bare one. */
const char *git_work_tree_around(const char *git_dir, struct arena *arena);

/* Whether a path, by its text, lies below a folder named ".git". */
bool git_path_is_internal(const char *path);

#endif
