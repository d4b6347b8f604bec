#include "store/approval.h"

#include "base/clock.h"
#include "store/provenance.h"
#include "store/sql.h"

#include <assert.h>

#define THE_APPROVAL " WHERE project = ?1 AND path IN (?2, ?3) AND key = ?4 AND digest = ?5"
#define OF(a) V((a)->project), V((a)->path), V((a)->shared), V((a)->key), V(&(a)->digest)

static struct digest note_key(const struct approval *approval, const char *path)
{
	return change_id(approval->project, path, approval->key, &approval->digest);
}

static bool is_queued(struct ledger *ledger, const struct approval *approval, const char *path)
{
	if (!path || !ledger_queued(ledger))
		return false;
	struct digest key = note_key(approval, path);

	return sql_noted(ledger, &key);
}

enum approval_status approval_lookup(struct ledger *ledger, const struct approval *approval)
{
	if (is_queued(ledger, approval, approval->path) ||
	    is_queued(ledger, approval, approval->shared))
		return APPROVAL_GIVEN;
	int64_t found = sql_run(ledger, "SELECT 1 + min(replaced) FROM approval" THE_APPROVAL,
				OF(approval));

	if (!found)
		return APPROVAL_NONE;
	/* Another worktree is on another branch, so an older value there is no step back. */
	return found == 1 || approval->shared ? APPROVAL_GIVEN : APPROVAL_REPLACED;
}

bool approval_origin(struct provenance *out, int64_t *time, struct ledger *ledger,
		     const struct approval *approval, struct arena *arena)
{
	const char *text = "SELECT who, evidence, detail, time FROM approval_record" THE_APPROVAL
			   " AND what = 'given' ORDER BY serial DESC";
	scoped(sql_end) struct query query = sql_query(ledger, text, OF(approval));

	if (!sql_row(&query))
		return false;
	*out = provenance_read(&query, arena);
	*time = sql_integer(&query);
	return true;
}

bool approval_was_revoked(struct ledger *ledger, const struct approval *approval)
{
	return sql_run(ledger,
		       "SELECT 1 FROM approval_record" THE_APPROVAL
		       " AND what = 'revoked' AND evidence != 'implied'",
		       OF(approval));
}

bool approval_knows_key(struct ledger *ledger, const struct approval *approval)
{
	return sql_run(
		ledger,
		"SELECT 1 FROM approval WHERE project = ? AND path IN (?, ?) AND key = ? LIMIT 1",
		V(approval->project), V(approval->path), V(approval->shared), V(approval->key));
}

/* Records what has become of an approval that is in force. */
static void record(struct ledger *ledger, const struct approval *approval, const char *what,
		   const struct provenance *by)
{
	assert(by->evidence != EVIDENCE_NONE);
	sql_write(ledger,
		  "INSERT INTO approval_record"
		  " SELECT NULL, project, path, key, digest, content, ?6, ?7, ?8, ?9, ?10"
		  " FROM approval" THE_APPROVAL,
		  OF(approval), V(what), V(who_name(by->who)), V(evidence_name(by->evidence)),
		  V(by->detail), V(clock_wall()));
}

void approval_grant(struct ledger *ledger, const struct approval *approval,
		    const struct digest *content, const struct provenance *by)
{
	const char *path = approval->shared ? approval->shared : approval->path;
	const struct approval stored = { approval->project, path, NULL, approval->key,
					 approval->digest };
	struct digest key = note_key(&stored, path);

	sql_write(ledger, "INSERT OR REPLACE INTO approval VALUES (?1, ?2, ?4, ?5, ?6, 0)",
		  OF(&stored), V(content));
	record(ledger, &stored, "given", by);
	sql_note(ledger, &key, true);
}

void approval_revoke(struct ledger *ledger, const struct approval *approval,
		     const struct provenance *by)
{
	record(ledger, approval, "revoked", by);
	sql_write(ledger, "DELETE FROM approval" THE_APPROVAL, OF(approval));
	/* It must not be put back, and its going is no deletion. */
	sql_write(ledger,
		  "DELETE FROM baseline"
		  " WHERE workspace IN (SELECT id FROM workspace WHERE project = ?1)"
		  " AND (path IN (?2, ?3) OR shared IN (?2, ?3)) AND key = ?4 AND digest = ?5",
		  OF(approval));
}

void approval_set_replaced(struct ledger *ledger, const struct approval *approval, bool replaced,
			   const struct provenance *by)
{
	record(ledger, approval, replaced ? "replaced" : "given", by);
	sql_write(ledger, "UPDATE approval SET replaced = ?6" THE_APPROVAL, OF(approval),
		  V(replaced));
}
