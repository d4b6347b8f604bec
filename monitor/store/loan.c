#include "store/loan.h"

#include "base/clock.h"
#include "base/path.h"
#include "os/process.h"
#include "store/baseline.h"
#include "store/provenance.h"
#include "store/sql.h"

#include <unistd.h>

#define THE_LOANS " FROM loan WHERE project = ? AND key = ? AND digest = ?"
#define OF(a) V((a)->project), V((a)->key), V(&(a)->digest)
#define IN_PLACE \
	" FROM loan JOIN baseline USING (key, digest) WHERE project = ?1 AND workspace = ?2"

static const char *own_identity(struct arena *arena)
{
	const char *identity = process_identity(getpid(), arena);

	return identity ? identity : "";
}

void loan_grant(struct ledger *ledger, const char *root, const struct approval *approval,
		const struct provenance *by)
{
	scoped(arena_free) struct arena arena = { 0 };

	sql_write(ledger, "INSERT OR REPLACE INTO loan VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
		  OF(approval), V(path_join(&arena, root, approval->path)), V(own_identity(&arena)),
		  V(who_name(by->who)), V(evidence_name(by->evidence)), V(by->detail),
		  V(clock_wall()));
}

bool loan_covers(struct ledger *ledger, const struct registration *workspace,
		 const struct approval *approval)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(sql_end) struct query query =
		sql_query(ledger, "SELECT place, owner" THE_LOANS, OF(approval));
	bool lent = false;

	while (sql_row(&query)) {
		const char *path = path_within(sql_blob(&query, &arena).data, workspace->root);

		if (path && streq(path, approval->path) &&
		    process_with_identity(sql_blob(&query, &arena).data))
			return true;
		lent = true;
	}
	/* A deletion has no baseline, and needs nothing once it has happened. */
	if (!lent || digest_is_zero(&approval->digest))
		return false;
	struct digest baseline =
		baseline_digest(ledger, workspace->id, approval->path, approval->key);

	return digest_eq(&baseline, &approval->digest);
}

bool loan_origin(struct provenance *out, int64_t *time, struct ledger *ledger,
		 const struct approval *approval, struct arena *arena)
{
	scoped(sql_end) struct query query = sql_query(
		ledger, "SELECT who, evidence, detail, time" THE_LOANS " ORDER BY time DESC",
		OF(approval));

	if (!sql_row(&query))
		return false;
	*out = provenance_read(&query, arena);
	*time = sql_integer(&query);
	return true;
}

bool loans_exist(struct ledger *ledger, const struct registration *workspace)
{
	return sql_run(ledger, "SELECT 1" IN_PLACE " LIMIT 1", V(workspace->project),
		       V(workspace->id));
}

void loans_renew(struct ledger *ledger, const struct registration *workspace)
{
	scoped(arena_free) struct arena arena = { 0 };

	if (!loans_exist(ledger, workspace))
		return;
	sql_write(ledger,
		  "INSERT OR REPLACE INTO loan SELECT project, key, digest, ?3 || '/' || path, ?4,"
		  " who, evidence, detail, time" IN_PLACE,
		  V(workspace->project), V(workspace->id), V(workspace->root),
		  V(own_identity(&arena)));
}

void loans_prune(struct ledger *ledger, int64_t project)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(sql_end) struct query query =
		sql_query(ledger, "SELECT DISTINCT owner FROM loan WHERE project = ?", V(project));

	while (sql_row(&query)) {
		const char *owner = sql_blob(&query, &arena).data;

		if (process_with_identity(owner))
			continue;
		sql_write(ledger,
			  "DELETE FROM loan WHERE project = ?1 AND owner = ?2"
			  " AND (key, digest) NOT IN (SELECT key, digest FROM baseline"
			  "  WHERE workspace IN (SELECT id FROM workspace WHERE project = ?1))",
			  V(project), V(owner));
	}
}
