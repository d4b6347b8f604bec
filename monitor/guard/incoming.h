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

struct incoming {
	/* Previews of the unapproved entries that would be held, and of what they call. */
	struct changes changes;
	/* Full ids of the commits that they come from, for "hostgate trust". */
	struct strings commits;
	/* If set, nothing could be worked out. Print this one line and let the command go on. */
	const char *notice;

	struct arena arena;
	struct incoming_private *private;
};

/*
 * Fills in *out, which is zeroed, and changes nothing but stored content. moves is from the
 * command's rule. args are the words after the subcommand, with any alias expanded. The workspace
 * has to be reconciled and to outlive *out. A command line that git will reject finds nothing.
 */
int incoming_review(struct incoming *out, struct workspace *workspace,
		    const struct git_place *place, const char *moves, const struct strings *args,
		    struct error *err);

/*
 * Call just before git runs, also when there were no changes. With agreed, which is the
 * person's answer, it approves the changes. It always approves clean merges of approved
 * versions, opens windows on the paths that git will rewrite, and lasting ones on those that
 * will conflict.
 */
int incoming_admit(struct incoming *incoming, bool agreed, struct error *err);

/*
 * As incoming_review, but finds all unapproved entries of the commits that revisions name, also
 * those that would only be gated or flagged. A repository that cannot be read is an error.
 */
int incoming_commits(struct incoming *out, struct workspace *workspace,
		     const struct git_place *place, const struct strings *revisions,
		     struct error *err);
/* Approves the changes, and nothing else. */
int incoming_trust(struct incoming *incoming, struct decision *decision, struct error *err);

/* Also fine for a zeroed one. */
void incoming_free(struct incoming *incoming);

#endif
