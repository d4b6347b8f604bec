/* lineage.h: what the guarded commands that this process runs under are busy writing. */
#ifndef GUARD_LINEAGE_H
#define GUARD_LINEAGE_H

#include "quarantine/workspace.h"

/*
 * Takes out of changes those that an ancestor of this process has an adoption window for, and
 * that were written since it started. An installer's scripts may use what it has just written.
 */
void lineage_excuse(struct changes *changes, struct workspace *workspace, struct arena *arena);

#endif
