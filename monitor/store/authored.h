/* authored.h: files of which the person has written every byte, whether or not they are entries. */
#ifndef STORE_AUTHORED_H
#define STORE_AUTHORED_H

#include "base/buf.h"
#include "store/ledger.h"

/* Only the latest text of a path is remembered, by its digest. */
void authored_note(struct ledger *ledger, int64_t workspace, const char *path, struct str text);
bool authored_has(struct ledger *ledger, int64_t workspace, const char *path, struct str text);

#endif
