#include "store/hint.h"

#include "store/sql.h"

bool hint_is_current(const struct change *change)
{
	return change->hint_time == change->time;
}

void hint_save(struct ledger *ledger, const struct change *change, const struct hint *hint)
{
	if (!hint)
		hint = &change->hint;
	sql_write(ledger, "INSERT OR REPLACE INTO hint VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		  V(&change->id), V(change->workspace), V(change->time), V(hint->agent),
		  V(hint->session), V(hint->tool), V(hint->call), V(hint->subject));
}

bool hint_was_told(struct ledger *ledger, const struct change *change, const char *session)
{
	return sql_run(ledger,
		       "SELECT 1 FROM told"
		       " WHERE id = ? AND workspace = ? AND session = ? AND found = ?",
		       V(&change->id), V(change->workspace), V(session), V(change->time));
}

void hint_mark_told(struct ledger *ledger, const struct change *change, const char *session)
{
	sql_write(ledger, "INSERT OR REPLACE INTO told VALUES (?, ?, ?, ?)", V(&change->id),
		  V(change->workspace), V(session), V(change->time));
}
