/* provenance.h: who is known to have made a change. Approvals keep theirs: see approval.h. */
#ifndef STORE_PROVENANCE_H
#define STORE_PROVENANCE_H

#include "decide/verdict.h"
#include "store/ledger.h"

struct query;

/*
 * Attaches a provenance to a change, in place of any that it had. It is only shown, and decides
 * nothing. The change need not be stored yet.
 */
void provenance_save(struct ledger *ledger, const struct change *change,
		     const struct provenance *by);

/* For the store: reads the columns who, evidence and detail. */
struct provenance provenance_read(struct query *query, struct arena *arena);

#endif
