/*
 * loan.h: approvals that last only while the content stays in place.
 *
 * A loan is made for one file, by a command that is about to put the content there. It counts while
 * that process runs, and afterwards for as long as the content is the baseline. Once anything else
 * has become the baseline, nothing but a new loan brings it back. So no step is needed to end one,
 * and none can be missed.
 */
#ifndef STORE_LOAN_H
#define STORE_LOAN_H

#include "store/approval.h"
#include "store/registry.h"

/* root is the folder that the approval's path starts from. It need not be a workspace yet. */
void loan_grant(struct ledger *ledger, const char *root, const struct approval *approval,
		const struct provenance *by);
bool loan_covers(struct ledger *ledger, const struct registration *workspace,
		 const struct approval *approval);
/* As approval_origin, for what a loan covers. */
bool loan_origin(struct provenance *out, int64_t *time, struct ledger *ledger,
		 const struct approval *approval, struct arena *arena);

/* Whether any loan may be in force in the workspace. */
bool loans_exist(struct ledger *ledger, const struct registration *workspace);
/* Makes those loans this process's, so that their content may go and come back while it runs. */
void loans_renew(struct ledger *ledger, const struct registration *workspace);
/* Deletes the project's loans that have ended. */
void loans_prune(struct ledger *ledger, int64_t project);

#endif
