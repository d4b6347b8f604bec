#include "store/adoption.h"

#include "os/process.h"
#include "store/sql.h"

static void prune(struct ledger *ledger, int64_t workspace, struct arena *arena)
{
	scoped(sql_end) struct query query =
		sql_query(ledger, "SELECT owner FROM adoption WHERE workspace = ?", V(workspace));

	while (sql_row(&query)) {
		const char *owner = sql_blob(&query, arena).data;

		if (!process_with_identity(owner))
			sql_write(ledger, "DELETE FROM adoption WHERE owner = ?", V(owner));
	}
}

void adoption_save(struct ledger *ledger, int64_t workspace, const struct adoption_record *record)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *owner = process_identity(record->owner, &arena);

	prune(ledger, workspace, &arena);
	if (!owner)
		return;
	sql_write(ledger, "INSERT INTO adoption VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		  V(workspace), V(owner), V(record->start), V(record->head), V(record->agent),
		  V(record->typed), V(record->builds), V(record->words), V(record->scripts),
		  V(record->pending));
}

void adoptions_list(struct adoption_records *out, struct ledger *ledger, int64_t workspace,
		    struct arena *arena)
{
	const char *text =
		"SELECT owner, start, head, agent, typed, builds, words, scripts, pending"
		" FROM adoption WHERE workspace = ? ORDER BY rowid";
	scoped(sql_end) struct query query = sql_query(ledger, text, V(workspace));

	while (sql_row(&query)) {
		struct adoption_record record = { .owner = process_with_identity(
							  sql_blob(&query, arena).data) };

		record.start = sql_integer(&query);
		record.head = sql_text(&query, arena);
		record.agent = sql_text(&query, arena);
		record.typed = sql_integer(&query);
		record.builds = sql_integer(&query);
		record.words = sql_blob(&query, arena);
		record.scripts = sql_blob(&query, arena);
		record.pending = sql_blob(&query, arena);
		if (record.owner)
			vec_push(arena, out, record);
	}
}

void adoptions_disturb(struct ledger *ledger, int64_t workspace, const char *agent)
{
	sql_write(ledger, "UPDATE adoption SET agent = ? WHERE workspace = ? AND agent IS NULL",
		  V(agent), V(workspace));
}
