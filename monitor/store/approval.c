#include "store/approval.h"

#include "store/sql.h"

#define THE_APPROVAL " WHERE project = ?1 AND path IN (?2, ?3) AND key = ?4 AND digest = ?5"
#define OF(a) V((a)->project), V((a)->path), V((a)->shared), V((a)->key), V(&(a)->digest)

enum approval_status approval_lookup(struct ledger *ledger, const struct approval *approval)
{
	int64_t found = sql_run(ledger, "SELECT 1 + min(replaced) FROM approval" THE_APPROVAL,
				OF(approval));

	/* Another worktree is on another branch, so an older value there is no step back. */
	if (found == 1 || (found && approval->shared))
		return APPROVAL_GIVEN;
	return found ? APPROVAL_REPLACED : APPROVAL_NONE;
}

void approval_grant(struct ledger *ledger, const struct approval *approval,
		    const struct digest *content)
{
	sql_run(ledger,
		"INSERT OR REPLACE INTO approval VALUES (?1, coalesce(?3, ?2), ?4, ?5, ?6, 0)",
		OF(approval), V(content));
}

void approval_revoke(struct ledger *ledger, const struct approval *approval)
{
	sql_run(ledger, "DELETE FROM approval" THE_APPROVAL, OF(approval));
	/* It must not be put back, and its going is no deletion. */
	sql_run(ledger,
		"DELETE FROM baseline"
		" WHERE workspace IN (SELECT id FROM workspace WHERE project = ?1)"
		" AND (path IN (?2, ?3) OR shared IN (?2, ?3)) AND key = ?4 AND digest = ?5",
		OF(approval));
}

void approval_set_replaced(struct ledger *ledger, const struct approval *approval, bool replaced)
{
	sql_run(ledger, "UPDATE approval SET replaced = ?6" THE_APPROVAL, OF(approval),
		V(replaced));
}
