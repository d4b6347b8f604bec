/* path_queue.h: paths that are to be dealt with later, each once, in the order of their coming. */
#ifndef DAEMON_PATH_QUEUE_H
#define DAEMON_PATH_QUEUE_H

#include "base/clock.h"
#include "base/map.h"

/* Zeroed, it is empty. */
struct path_queue {
	struct map by_path;
	struct queued_path *first, *last;
};

/* Adds a copy of path, unless it is there. due must not come before those added earlier. */
void path_queue_add(struct path_queue *queue, const char *path, int64_t due);
/* As path_queue_add, but a folder above path stands for it too. */
void path_queue_add_folder(struct path_queue *queue, const char *path, int64_t due);
void path_queue_remove(struct path_queue *queue, const char *path);

static inline bool path_queue_has(const struct path_queue *queue, const char *path)
{
	return map_get(&queue->by_path, str_of(path)) != NULL;
}

/* Has no path be due before then. */
void path_queue_put_off(struct path_queue *queue, int64_t until);
/* When the first path is due, or NEVER. */
int64_t path_queue_due(const struct path_queue *queue);
/* Removes the first path if it is due by now, and returns it for the caller to free. Or NULL. */
char *path_queue_take(struct path_queue *queue, int64_t now);
void path_queue_clear(struct path_queue *queue);

#endif
