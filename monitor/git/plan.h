/* plan.h: from a git command line to the steps by which it would change the work tree. */
#ifndef GIT_PLAN_H
#define GIT_PLAN_H

#include "git/repo.h"

enum step_kind {
	STEP_CHECKOUT, /* theirs takes the place of the tree that is checked out. */
	STEP_MERGE,    /* What changed from base to theirs is merged in. */
	STEP_LAY,      /* The files that changed so are laid over whatever is there. */
	STEP_UNKNOWN,  /* Comes last if a read failed, so that git may do more. See repo_check. */
};

/* Trees are as in git/tree.h. */
struct git_step {
	enum step_kind kind;
	const char *base, *theirs;
	const char *commit; /* The one to trust for what arrives. */
};

struct git_plan {
	const char *start; /* The tree that the work tree is taken to have. */
	struct {
		VEC(struct git_step);
	} steps;
	struct strings pathspecs; /* If there are any, only what they take in changes. */
	bool discards;		  /* A first step that checks out also overwrites local changes. */
	bool only_adds;		  /* A checkout removes no file. */
	bool on_local;		  /* Merges start from the files as they are, not from start. */
	bool carries;		  /* Local changes are merged back in at the end. */
	bool copies;		  /* It takes some files from a commit, or reverts one. */
	bool from_index;	  /* The steps take the index for HEAD, which it usually is. */
	bool joins;		  /* It merges a branch in, or rebases onto one. */
	bool pulls;		  /* That branch is a remote's. */
	const char *worktree;	  /* The files go to this new folder, named as it was typed. */
};

/*
 * moves is from the command's rule, and words follow the subcommand. A line that moves nothing, or
 * that git will reject, gets no steps.
 */
int git_plan_make(struct git_plan *out, struct repo *repo, const char *moves,
		  const struct strings *words, struct arena *arena, struct error *err);

/*
 * Steps that show the commits' files in every company in which they may arrive: their own, as
 * after a checkout, and that of the current files, as after a merge.
 */
void git_plan_commits(struct git_plan *out, struct repo *repo, const struct strings *commits,
		      struct arena *arena);

#endif
