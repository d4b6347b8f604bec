#include "store/provenance.h"

#include "store/sql.h"

void provenance_save(struct ledger *ledger, const struct change *change,
		     const struct provenance *by)
{
	sql_write(ledger, "INSERT OR REPLACE INTO change_provenance VALUES (?, ?, ?, ?, ?)",
		  V(&change->id), V(change->workspace), V(who_name(by->who)),
		  V(evidence_name(by->evidence)), V(by->detail));
}

/* A name from a later release reads as unknown. */
struct provenance provenance_read(struct query *query, struct arena *arena)
{
	int who = who_parse(sql_blob(query, arena).data);
	int evidence = evidence_parse(sql_blob(query, arena).data);

	return (struct provenance){ who < 0 ? WHO_UNKNOWN : (enum who)who,
				    evidence < 0 ? EVIDENCE_NONE : (enum evidence)evidence,
				    sql_text(query, arena) };
}
