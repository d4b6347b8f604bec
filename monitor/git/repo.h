/*
 * repo.h: reading a git repository, all of which may be hostile.
 *
 * Nothing in its configuration is acted on, nothing is written, and a FIFO in place of one of
 * its files makes a call fail rather than hang. Objects go by their full ids in hex, which
 * last as long as the repository is open.
 */
#ifndef GIT_REPO_H
#define GIT_REPO_H

#include "base/buf.h"
#include "base/error.h"

#include <stdint.h>

struct repo;

/* Where a git command works. All are absolute, with no link in them. */
struct git_place {
	const char *git_dir; /* The work tree's own, not the common one. */
	const char *top;     /* The top of the work tree. */
	const char *cwd;     /* Where pathspecs start: the current folder, after any -C. */
};

/* Fails with -ENOTSUP, naming the feature, for a format that libgit2 cannot read. */
int repo_open(struct repo **out, const char *git_dir, struct error *err);
void repo_close(struct repo *repo);

static inline void drop_repo(struct repo **repo)
{
	repo_close(*repo);
}

/*
 * The calls below that give NULL for what does not exist give it too for what cannot be read.
 * This returns the first such failure, so call it before acting on their answers.
 */
must_check int repo_check(const struct repo *repo, struct error *err);
/* Keeps a failure for repo_check, unless there has been one. */
void repo_note(struct repo *repo, const struct error *failure);

/* Calls work, which reads very many objects, guarding against FIFOs once and not for each. */
int repo_batch(int (*work)(void *context, struct error *err), void *context, struct error *err);

/* Finds the work tree around an absolute folder, and its git folder. Fails with -ENOENT. */
int repo_discover(const char **top, const char **git_dir, const char *dir, struct arena *arena,
		  struct error *err);

/* The last value of a key in the repository's own config file, or NULL. */
const char *repo_config(const struct repo *repo, const char *key);
/* The names of the remotes in that file. */
struct strings repo_remotes(struct repo *repo);
/* The text of a file in the git folder, such as FETCH_HEAD, or NULL. */
const char *repo_file(struct repo *repo, const char *name);
/* When such a file last changed, by clock_wall, or 0 if there is none. */
int64_t repo_file_time(struct repo *repo, const char *name);

/* The object that a revision names, past any tags, or NULL if there is none. */
const char *repo_resolve(struct repo *repo, const char *revision);
/* Likewise, but only a commit will do. */
const char *repo_commit(struct repo *repo, const char *revision);
/* Counts from 1. Returns NULL if there is no such parent. */
const char *repo_parent(struct repo *repo, const char *commit, unsigned number);
/* When a commit says that it was made, by clock_wall, or 0. */
int64_t repo_commit_time(struct repo *repo, const char *commit);
/* Sets *out to NULL if the two have no history in common. */
int repo_merge_base(const char **out, struct repo *repo, const char *a, const char *b,
		    struct error *err);

enum {
	REPO_MAX_COMMITS = 10000
};

/*
 * Appends the commits that the words name, as for git cherry-pick: each by itself or, if one is
 * "A..B", "A...B" or "^A", all in that range, oldest first. There a word may also be a glob over
 * refs. Fails with -ENOENT for an unknown revision and -E2BIG past the limit.
 */
int repo_commits(struct strings *out, struct repo *repo, const struct strings *words,
		 struct error *err);

#endif
