#include "store/draft.h"

#include "store/sql.h"

bool draft_get(struct draft *out, struct ledger *ledger, int64_t workspace, const char *path,
	       struct arena *arena)
{
	const char *text = "SELECT text, file, approved, time, may_stay, writing, parses, origin"
			   " FROM draft WHERE workspace = ? AND path = ?";
	scoped(sql_end) struct query query = sql_query(ledger, text, V(workspace), V(path));

	*out = (struct draft){ 0 };
	if (!sql_row(&query))
		return false;
	out->text = sql_digest(&query);
	out->file = sql_digest(&query);
	out->approved = sql_digest(&query);
	out->time = sql_integer(&query);
	out->may_stay = sql_integer(&query);
	out->writing = sql_integer(&query);
	if (!sql_integer(&query))
		out->origin = sql_blob(&query, arena);
	return true;
}

void draft_save(struct ledger *ledger, int64_t workspace, const char *path,
		const struct draft *draft)
{
	bool parses = !draft->origin.data;

	sql_write(ledger, "INSERT OR REPLACE INTO draft VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		  V(workspace), V(path), V(&draft->text), V(&draft->file), V(&draft->approved),
		  V(draft->time), V(draft->may_stay), V(draft->writing), V(parses),
		  V(draft->origin));
}
