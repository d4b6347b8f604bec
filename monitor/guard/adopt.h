/*
 * adopt.h: approving what the person's own command writes, because its inputs were approved.
 *
 * The order is adopt_screen, adopt_begin, the command, then adopt_find and decision_approve until
 * nothing is found, and windows_close. The workspace may be opened anew between them.
 */
#ifndef GUARD_ADOPT_H
#define GUARD_ADOPT_H

#include "quarantine/decision.h"

struct adoption {
	struct outputs outputs; /* One with no rules stands for everything. */
	const struct strings *argv;
	struct changes before; /* What was pending when the command was judged. */
	int64_t start;
};

/* Adds to obstacles the outputs that are pending, and takes out the trees that get replaced. */
void adopt_screen(struct changes *obstacles, struct adoption *adoption, struct workspace *workspace,
		  struct arena *arena);

/* Opens the windows that leave the outputs in place. */
int adopt_begin(struct adoption *adoption, struct workspace *workspace, struct error *err);

/* Whether an output may be an installed tree, which has to be hashed to be found. */
bool adopt_wants_trees(const struct adoption *adoption, const struct policy *policy);

/* Appends the pending changes that are the command's outputs. The workspace has to be reconciled.
 */
void adopt_find(struct changes *out, const struct adoption *adoption, struct workspace *workspace,
		struct arena *arena);

#endif
