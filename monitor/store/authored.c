#include "store/authored.h"

#include "store/sql.h"

void authored_note(struct ledger *ledger, int64_t workspace, const char *path, struct str text)
{
	struct digest digest = digest_of(text);

	sql_write(ledger, "INSERT OR REPLACE INTO authored VALUES (?, ?, ?)", V(workspace), V(path),
		  V(&digest));
}

bool authored_has(struct ledger *ledger, int64_t workspace, const char *path, struct str text)
{
	struct digest digest = digest_of(text);

	return sql_run(ledger,
		       "SELECT 1 FROM authored WHERE workspace = ? AND path = ? AND digest = ?",
		       V(workspace), V(path), V(&digest));
}
