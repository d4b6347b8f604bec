/*
 * ancestors.h: notices when a path may have come to name another folder, or none: when that
 * folder or one above it is moved, deleted or made.
 */
#ifndef DAEMON_ANCESTORS_H
#define DAEMON_ANCESTORS_H

#include "daemon/watches.h"

/* Zero it, and do not move it while it is posted. */
struct ancestor_watch {
	struct listener listener;
	struct watch *top;
	const char *path;
	bool alarmed; /* Something has happened since it was posted. */
};

/*
 * Watches the folders that exist above an absolute path, which it borrows. Look at the path
 * afterwards, and post again after an alarm. Returns false if its coming would go unseen.
 */
bool ancestor_watch_start(struct ancestor_watch *ancestors, struct watches *watches,
			  const char *path);
void ancestor_watch_stop(struct ancestor_watch *ancestors, struct watches *watches);

#endif
