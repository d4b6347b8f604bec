/*
 * renamed.h: ties a change that could not be stored to the file that the person reviews.
 *
 * That file lies in the workspace under another name, where the writer can still reach it. Its
 * change's digest is no help, since the renaming has moved the ctime. So before a parked change is
 * shown, its content, which would be zero, is set to a stamp of what the kernel says of the file.
 */
#ifndef QUARANTINE_RENAMED_H
#define QUARANTINE_RENAMED_H

#include "quarantine/workspace.h"

/* Stamps the parked changes. One whose file has changed since its stamp gives way to a new id. */
int renamed_stamp(struct workspace *workspace, struct error *err);
/* Sets *info to what is parked now. Fails with -ESTALE if that is not what was stamped. */
int renamed_check(struct file_info *info, struct workspace *workspace, const struct change *change,
		  struct error *err);
/* Whether an entry is the file that renamed_check saw, now that it has its name again. */
bool renamed_is_back(struct workspace *workspace, const struct entry *entry,
		     const struct file_info *checked);

#endif
