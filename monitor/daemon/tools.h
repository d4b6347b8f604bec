/*
 * tools.h: keeping the shims current for programs that no shell's prompt comes before. The daemon
 * watches the folders that the tools were found in, and the place of hostgate itself.
 */
#ifndef DAEMON_TOOLS_H
#define DAEMON_TOOLS_H

#include "daemon/log.h"
#include "daemon/watches.h"
#include "os/dirs.h"

/* Zero it, and do not move it once it has had a turn. It is for the main thread. */
struct tool_watch {
	struct listener listener;
	struct watch *top;
	struct ancestor_watch program;
	char *bin;
	bool listed; /* The watches are those of the shims' record. Clear it when that changes. */
	int64_t due; /* When to refresh the shims, or 0 if nothing has happened. */
};

/* Does what is due, and returns when to call again. */
int64_t tool_watch_turn(struct tool_watch *tools, struct watches *watches, const struct dirs *dirs,
			struct log *log);
void tool_watch_stop(struct tool_watch *tools, struct watches *watches);

#endif
