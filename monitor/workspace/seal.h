/* seal.h: the digest of an installed tree. */
#ifndef WORKSPACE_SEAL_H
#define WORKSPACE_SEAL_H

#include "policy/rule.h"
#include "workspace/folder.h"

struct seal {
	/* Covers every file's path, kind, executable bit and bytes or target, but no cache. */
	struct digest digest;
	struct buf manifest; /* Each file's digest, inode, size and ctime. Ledgers store it. */
	int64_t oldest;	     /* The earliest ctime of any file. */
	size_t files;
};

/* Called now and then while files are being hashed. */
typedef void seal_progress(const char *path, size_t files, uint64_t bytes, bool done);

/*
 * Seals the tree at path. A file whose inode, size and ctime are as in the earlier
 * manifest, which may be empty, is not read. progress may be NULL.
 */
int seal_tree(struct seal *out, struct folder *folder, const char *path,
	      const struct tree_rule *rule, struct str earlier, seal_progress *progress,
	      struct error *err);
void seal_free(struct seal *seal);

enum sealed_state {
	SEALED_SAME,
	SEALED_CHANGED,
	SEALED_ADDED,
	SEALED_REMOVED,
};

struct sealed_file {
	const char *path; /* From the tree. */
	enum sealed_state state;
	struct digest digest;
	int64_t ctime; /* 0 if it was written as it was being sealed. */
};

struct sealed_files {
	VEC(struct sealed_file);
};

/* Every file of two manifests, by path, as the later one has it. The paths are borrowed. */
struct sealed_files seal_compare(struct str before, struct str after, struct arena *arena);
/* Whether a file or link is the one that was sealed. */
bool seal_matches(const struct sealed_file *file, const struct image *image);
/* Whether each file that after adds or changes was last written at the given time or later. */
bool seal_written_since(struct str before, struct str after, int64_t time);
/* Whether two manifests differ in nothing but these paths. */
bool seal_same_but_for(struct str before, struct str after, const struct strings *paths);

#endif
