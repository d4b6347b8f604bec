/*
 * tree.h: the files of a commit.
 *
 * A "tree" is the id of a commit or tree, or NULL for an empty one. Names that git would not
 * check out, such as ".." and ".git", are left out. A tree that lists a name twice or out of
 * order cannot be read, since two readers could then disagree about it.
 */
#ifndef GIT_TREE_H
#define GIT_TREE_H

#include "git/repo.h"
#include "scan/source.h"

enum {
	TREE_MAX_NAMES = 2000000, /* In one comparison, or in all listings of one source. */
	TREE_MAX_DEPTH = 512,
};

/* What a tree has at a path. A submodule is a folder with nothing in it. */
struct version {
	enum file_kind kind;
	unsigned mode;	/* Permission bits. */
	const char *id; /* NULL for what is absent, and for a submodule. */
};

static inline bool version_is_file(const struct version *version)
{
	return version->kind == FILE_REGULAR || version->kind == FILE_LINK;
}

bool version_eq(const struct version *a, const struct version *b);
/* Part of the id stands for the inode, so that two files too big to read still differ. */
struct file_info version_info(const struct version *version);
/* Appends the bytes of a file or link. Fails with -EFBIG, unread, past FORMAT_MAX_BYTES. */
int version_read(struct buf *out, struct repo *repo, const struct version *version,
		 struct error *err);

int tree_find(struct version *out, struct repo *repo, const char *tree, const char *path,
	      struct error *err);

/* A file or link that differs. On either side, anything else counts as absent. */
struct difference {
	const char *path;
	struct version before, after;
};

struct differences {
	VEC(struct difference);
};

/* Appends the differences. Folders that are the same on both sides are not read. */
int tree_compare(struct differences *out, struct repo *repo, const char *before, const char *after,
		 struct arena *arena, struct error *err);

/* The commits that a submodule is at. NULL on a side that has no submodule there. */
struct submodule_move {
	const char *path, *before, *after;
};

/* Frees the trees that have been read, if they are large. Versions and their ids stay valid. */
void trees_trim(struct repo *repo);

/* All that tells two trees apart. */
struct tree_changes {
	struct differences files;
	struct strings folders; /* Those that only one side has, submodules included. */
	struct {
		VEC(struct submodule_move);
	} submodules;
};

int tree_compare_all(struct tree_changes *out, struct repo *repo, const char *before,
		     const char *after, struct arena *arena, struct error *err);

/* A tree as a file source. */
struct tree_source {
	struct source source;
	struct repo *repo;
	const char *tree;
	size_t listed;
	/* Why the latest call failed, other than for a file's size; "" if none has. */
	struct error failure;
};

/* Borrows its arguments. root is where the files are taken to be. */
void tree_source_init(struct tree_source *source, struct repo *repo, const char *tree,
		      const char *root);

#endif
