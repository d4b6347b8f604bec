/*
 * events.h: the process's one inotify queue. Only events.c calls libinotifytools, which keeps
 * a single global instance.
 */
#ifndef OS_EVENTS_H
#define OS_EVENTS_H

#include "base/error.h"

#include <stdint.h>
#include <sys/inotify.h>

/* Returns the descriptor to wait on, which events_close closes. */
int events_open(struct error *err);
void events_close(void);

#define EVENTS_OF_A_FILE (IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB)

/*
 * Adds mask to what is watched in a folder, or with EVENTS_OF_A_FILE watches a file.
 * A link is followed unless mask has IN_DONT_FOLLOW.
 * Returns the folder's watch descriptor, or a negative errno: -ENOSPC at the limit.
 */
int events_watch(const char *path, uint32_t mask);
void events_unwatch(int wd);

/*
 * Returns the next event, valid until the next call, or NULL without waiting. Events are read
 * ahead, so the descriptor shows that there are more only once this has returned NULL.
 */
const struct inotify_event *events_next(void);
/* No more than this many events are ever waiting. */
size_t events_capacity(void);

#endif
