/*
 * incoming.h: what a git command would bring into the work tree, judged before it runs.
 *
 * Around a command whose rule has "moves", the guard calls incoming_review; if there are
 * changes it asks or refuses; then incoming_admit; runs git; reconciles; closes its windows.
 */
#ifndef GUARD_INCOMING_H
#define GUARD_INCOMING_H

#include "git/repo.h"
#include "quarantine/decision.h"
#include "store/window.h"

/* Changes that need no review, and why. */
struct vouched {
	struct changes changes;
	struct provenance by;
	enum standing standing;
};

struct incoming {
	/* What the watcher would take to quarantine once it had arrived, and what that calls. */
	struct changes changes;
	/* Full ids of the commits that they come from, for "hostgate trust". */
	struct strings commits;
	/* The rest of what would be pending afterwards. One question can cover both. */
	struct changes others;
	struct strings other_commits;
	bool agreed;	    /* The caller sets this once the person has approved both. */
	bool pulls;	    /* It all comes from a remote's branch. */
	bool uneventful;    /* No file comes or goes that has a say in any entry. */
	bool goes_back;	    /* To an ancestor of HEAD, in a project that trusts no past. */
	const char *notice; /* One line to print about what could not be checked, or NULL. */

	struct {
		VEC(struct vouched);
	} vouched;
	const char *root;	/* Where the files go: the workspace, or a new worktree. */
	bool passes_through;	/* A file may go and come back. */
	struct changes passing; /* The deletions of what may come and go. Only paths and keys. */
	struct windows windows; /* On the paths that git will rewrite. */
	struct arena arena;
};

/* A git command that moves the tree. */
struct git_move {
	struct git_place place; /* Its access has the command. */
	const char *moves;	/* From the command's rule. */
	struct strings args;	/* The words after the subcommand, with any alias expanded. */
	bool by_person;
	bool warm; /* The daemon has reconciled the workspace, and is asked in place of its scan. */
};

/*
 * Fills in *out, which is zeroed, and decides nothing. The workspace has to be reconciled. A
 * command line that git will reject finds nothing, and a repository that cannot be read is an
 * error.
 */
must_check int incoming_review(struct incoming *out, struct workspace *workspace,
			       const struct git_move *move, struct error *err);

/* The changes, and then the others. */
struct changes incoming_all(struct incoming *incoming);

/*
 * Call just before git runs, once the person has agreed to any changes. Approves them and what
 * needs no review, and opens the windows.
 */
must_check int incoming_admit(struct incoming *incoming, struct workspace *workspace,
			      struct error *err);

/*
 * As incoming_review, but finds all unapproved entries of the commits that revisions name, also
 * those that would only be gated or flagged. A repository that cannot be read is an error.
 */
must_check int incoming_commits(struct incoming *out, struct workspace *workspace,
				const struct git_place *place, const struct strings *revisions,
				struct error *err);
/* Approves the changes, and nothing else. */
must_check int incoming_trust(const struct incoming *incoming, struct workspace *workspace,
			      struct decision *decision, struct error *err);

/* Also fine for a zeroed one. */
void incoming_free(struct incoming *incoming);

#endif
