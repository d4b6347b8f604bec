#include "daemon/path_queue.h"

struct queued_path {
	struct queued_path *earlier, *later;
	int64_t due;
	char *path;
};

void path_queue_add(struct path_queue *queue, const char *path, int64_t due)
{
	if (map_get(&queue->by_path, str_of(path)))
		return;
	struct queued_path *item = xcalloc(1, sizeof(*item));

	*item = (struct queued_path){ .earlier = queue->last, .due = due, .path = xstrdup(path) };
	*(queue->last ? &queue->last->later : &queue->first) = item;
	queue->last = item;
	map_put(&queue->by_path, str_of(item->path), item);
}

void path_queue_add_folder(struct path_queue *queue, const char *path, int64_t due)
{
	for (size_t len = 0; path[len]; len++)
		if ((len == 0 || path[len] == '/') &&
		    map_get(&queue->by_path, (struct str){ path, len }))
			return;
	path_queue_add(queue, path, due);
}

/* Returns the item's path. */
static char *cancel(struct path_queue *queue, struct queued_path *item)
{
	char *path = item->path;

	*(item->earlier ? &item->earlier->later : &queue->first) = item->later;
	*(item->later ? &item->later->earlier : &queue->last) = item->earlier;
	free(item);
	map_remove(&queue->by_path, str_of(path));
	if (!queue->first)
		map_free(&queue->by_path);
	return path;
}

void path_queue_remove(struct path_queue *queue, const char *path)
{
	struct queued_path *item = map_get(&queue->by_path, str_of(path));

	if (item)
		free(cancel(queue, item));
}

void path_queue_put_off(struct path_queue *queue, int64_t until)
{
	for (struct queued_path *item = queue->first; item && item->due < until; item = item->later)
		item->due = until;
}

int64_t path_queue_due(const struct path_queue *queue)
{
	return queue->first ? queue->first->due : NEVER;
}

char *path_queue_take(struct path_queue *queue, int64_t now)
{
	return queue->first && queue->first->due <= now ? cancel(queue, queue->first) : NULL;
}

void path_queue_clear(struct path_queue *queue)
{
	for (char *path; (path = path_queue_take(queue, NEVER));)
		free(path);
}
