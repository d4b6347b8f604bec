/*
 * adopt.h: approving what the person's own command writes, because its inputs were approved.
 *
 * The order is judge_command, adopt_begin, the command, then adopt_find and decision_approve until
 * nothing is found, and windows_close. The workspace may be opened anew between them.
 */
#ifndef GUARD_ADOPT_H
#define GUARD_ADOPT_H

#include "quarantine/decision.h"
#include "quarantine/findings.h"

struct adoption {
	struct outputs outputs; /* One with no rules stands for everything. */
	const struct strings *argv;
	struct changes before; /* What was pending when the command was judged. */
	int64_t start;
};

/* The output that a change belongs to, or NULL. */
const struct output *adopt_output_of(const struct change *change, const struct adoption *adoption,
				     struct workspace *workspace, struct arena *arena);
/*
 * Whether an ancestor of this process has an adoption window for the change, and it was written
 * since that started. An installer's scripts may use what it has just written.
 */
bool adopt_is_under_way(const struct change *change, const struct windows *windows,
			struct workspace *workspace);

/* Opens the windows that leave the outputs in place. */
must_check int adopt_begin(struct adoption *adoption, struct workspace *workspace,
			   struct error *err);

/* Whether an output may be an installed tree, which has to be hashed to be found. */
bool adopt_wants_trees(const struct adoption *adoption, const struct policy *policy);

/* Appends the pending changes that are the command's outputs, as of the last reconcile. */
must_check int adopt_find(struct changes *out, const struct adoption *adoption,
			  struct workspace *workspace, struct arena *arena, struct error *err);

#endif
