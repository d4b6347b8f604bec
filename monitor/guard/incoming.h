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

struct incoming {
	/* What the watcher would take to quarantine once it had arrived, and what that calls. */
	struct changes changes;
	/* Full ids of the commits that they come from, for "hostgate trust". */
	struct strings commits;
	/* One line to print if hostgate cannot follow git here, so that more may arrive. Or NULL.
	 */
	const char *notice;

	struct changes merges;	/* Clean merges of approved versions. */
	struct windows windows; /* On the paths that git will rewrite. */
	struct arena arena;
};

/*
 * Fills in *out, which is zeroed, and changes nothing but stored content. moves is from the
 * command's rule. args are the words after the subcommand, with any alias expanded. The workspace
 * has to be reconciled. A command line that git will reject finds nothing.
 */
must_check int incoming_review(struct incoming *out, struct workspace *workspace,
			       const struct git_place *place, const char *moves,
			       const struct strings *args, struct error *err);

/*
 * Call just before git runs, once the person has agreed to any changes. Approves them and the clean
 * merges, and opens the windows.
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

/* A pattern for glob_path that matches only this path. */
const char *literal_glob(struct arena *arena, const char *path);

#endif
