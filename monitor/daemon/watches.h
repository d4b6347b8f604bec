/*
 * watches.h: which folder each watch descriptor stands for.
 *
 * Watches form trees of names, so a folder costs its own name rather than its path. The kernel
 * has one descriptor for a folder however it is reached, so several watches may share one:
 * nested workspaces do, and so do a moved folder's two names until its events have been read.
 */
#ifndef DAEMON_WATCHES_H
#define DAEMON_WATCHES_H

#include "base/map.h"
#include "os/events.h"

struct watch;

/* Gets a tree's events. path is from its top: the folder's, or that of the name in the event. */
struct listener {
	void (*hear)(struct listener *listener, const char *path, uint32_t mask);
};

/* Zeroed, it is empty. */
struct watches {
	struct map by_wd, by_name;
	/* Descriptors of dropped watches that the kernel still has. */
	struct {
		VEC(int);
	} unwanted;
	struct arena arena; /* Holds them. */
};

/* Starts a tree, whose top is not yet watched. watch_free ends it. */
struct watch *watch_new(struct listener *listener);
/* Frees a watch, if it is not NULL, and all below it. */
void watch_free(struct watches *watches, struct watch *watch);

/*
 * Makes path, in the tree, stand for the folder or file that the kernel finds at real. Fails as
 * events_watch does.
 */
int watch_add(struct watches *watches, struct watch *top, const char *path, const char *real,
	      uint32_t mask);
bool watch_is_set(const struct watch *watch);
/* Drops the watches at path, which is not the top, and below it. */
void watch_drop(struct watches *watches, struct watch *top, const char *path);
/* Drops the watches that watch_add has not reached since watch_doubt. */
void watch_sweep(struct watches *watches, struct watch *top);
void watch_doubt(struct watch *top);

/*
 * Gives up to limit dropped watches back to the kernel. That is left until now because it takes
 * long for a large tree, and because a tree that was only renamed will want them again.
 */
void watches_shed(struct watches *watches, size_t limit);

/* Passes an event to the listeners that it concerns. They may drop watches, but free no tree. */
void watches_deliver(struct watches *watches, const struct inotify_event *event);
/* Every tree has to be freed first. */
void watches_free(struct watches *watches);

/*
 * Notices when a path may have come to name another folder, or none: when that folder or one above
 * it is moved, deleted or made. Zero it, and do not move it once it has been started.
 */
struct ancestor_watch {
	struct listener listener;
	struct watch *top;
	const char *path;
	bool alarmed; /* Something has happened since it was started. */
};

/*
 * Watches the folders that exist above an absolute path, which it borrows. Look at the path
 * afterwards, and start again after an alarm. Returns false if its coming would go unseen.
 */
bool ancestor_watch_start(struct ancestor_watch *ancestors, struct watches *watches,
			  const char *path);
void ancestor_watch_stop(struct ancestor_watch *ancestors, struct watches *watches);

#endif
