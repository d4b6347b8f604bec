/*
 * repo.h: reading a git repository, all of which may be hostile.
 *
 * Nothing in its configuration is acted on unless that has been reviewed, and a FIFO in place of
 * one of its files makes a call fail rather than hang. Objects go by their full ids in hex, which
 * last as long as the repository is open, and each is checked against its id.
 */
#ifndef GIT_REPO_H
#define GIT_REPO_H

#include "base/buf.h"
#include "base/error.h"

#include <stdint.h>

struct git_command;
struct repo;

/* How far git itself may help. Zeroed, it may not. */
struct git_access {
	/* It is run without the repository's config, for a format that libgit2 cannot read. */
	const char *program;
	/*
	 * Set only if that config has been reviewed. Git is then run as for this command. It says
	 * what each name means, and fetches what a partial clone lacks.
	 */
	const struct git_command *command;
};

/* Where a git command works. All are absolute, with no link in them. */
struct git_place {
	const char *git_dir; /* The work tree's own, not the common one. */
	const char *top;     /* The top of the work tree. */
	const char *cwd;     /* Where pathspecs start: the current folder, after any -C. */
	struct git_access access;
};

/* Fails with -ENOTSUP, naming the feature, for a format that needs more access than is given. */
int repo_open_with(struct repo **out, const char *git_dir, const struct git_access *access,
		   struct error *err);
/* The same with no help from git. */
int repo_open(struct repo **out, const char *git_dir, struct error *err);
/*
 * Call before anything is read. History is then as git will see it, with its replace refs, grafts
 * and shallow file, and a commit about which git's commit graph is wrong cannot be read.
 */
int repo_see_as_git(struct repo *repo, struct error *err);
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
/* Fails if git would show other files than those that have been read, because of a replace ref. */
must_check int repo_check_replaced(const struct repo *repo, struct error *err);
/* Keeps a failure for repo_check, unless there has been one. */
void repo_note(struct repo *repo, const struct error *failure);

/* Calls work, which reads very many objects, guarding against FIFOs once and not for each. */
int repo_batch(int (*work)(void *context, struct error *err), void *context, struct error *err);

/* Finds the work tree around an absolute folder, and its git folder. Fails with -ENOENT. */
int repo_discover(const char **top, const char **git_dir, const char *dir, struct arena *arena,
		  struct error *err);

/*
 * The last value of a key in the access's command, or else in the repository's own file. Or NULL.
 */
const char *repo_config(const struct repo *repo, const char *key);
/* Likewise the first, which is the one that counts for a remote's address. */
const char *repo_config_first(const struct repo *repo, const char *key);
bool repo_config_is_on(const struct repo *repo, const char *key);
/* Whether the config gives any branch more than one. */
bool repo_has_two_upstreams(const struct repo *repo);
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
/* The ref that a branch follows; that of the current branch for "" or "HEAD". Or NULL. */
const char *repo_upstream(struct repo *repo, const char *branch);
/* Whether a commit is there and can be read. A failure is not kept. */
bool repo_has(struct repo *repo, const char *commit);
/* Counts from 1. Returns NULL if there is no such parent. */
const char *repo_parent(struct repo *repo, const char *commit, unsigned number);
/* When a commit says that it was made, by clock_wall, or 0. */
int64_t repo_commit_time(struct repo *repo, const char *commit);
/* What a commit says of itself. Whoever made it chose all but the id. */
struct commit_summary {
	const char *id, *author, *subject;
	bool first; /* It has no parent, even past the end of a shallow history. */
};

/* The strings last as long as the repository is open. False if it cannot be read. */
bool repo_summary(struct commit_summary *out, struct repo *repo, const char *commit);
/* Returns how many latest common ancestors the two have. Sets *out to the newest, or to NULL. */
int repo_merge_base(const char **out, struct repo *repo, const char *a, const char *b,
		    struct error *err);

/* Returns whether commit is tip or an ancestor of it. This always goes by the real history. */
must_check int repo_descends(struct repo *repo, const char *tip, const char *commit,
			     bool by_first_parents, struct error *err);
/* Has git fetch a branch's objects, and moves no ref. This needs the access to have a command. */
must_check int repo_fetch(struct repo *repo, const char *address, const char *branch,
			  struct error *err);

enum {
	REPO_MAX_COMMITS = 10000, /* In a range. */
	REPO_MAX_WALK = 500000,	  /* Read to answer one question. */
};

/*
 * Appends the commits that the words name, as for git cherry-pick: each by itself or, if one is
 * "A..B", "A...B" or "^A", all in that range, oldest first. There a word may also be a glob over
 * refs. Fails with -ENOENT for an unknown revision and -E2BIG past the limit.
 */
int repo_commits(struct strings *out, struct repo *repo, const struct strings *words,
		 struct error *err);

#endif
