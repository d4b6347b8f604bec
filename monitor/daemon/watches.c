#include "daemon/watches.h"

#include "base/path.h"

#include <sys/stat.h>

struct watch {
	struct listener *listener;
	struct watch *children, *sibling, **link; /* *link points to this watch. */
	struct watch *twin;			  /* The next with the same descriptor. */
	int wd;					  /* -1 if it only leads to others. */
	bool doubted;
	/* These two, side by side, are its key in by_name. */
	struct watch *parent;
	char name[];
};

_Static_assert(offsetof(struct watch, name) == offsetof(struct watch, parent) + sizeof(void *),
	       "a watch's key has no padding");

static struct str wd_key(const int *wd)
{
	return (struct str){ (const char *)wd, sizeof(*wd) };
}

static struct str name_key(const struct watch *watch)
{
	return (struct str){ (const char *)watch + offsetof(struct watch, parent),
			     sizeof(void *) + strlen(watch->name) };
}

static struct watch *make(struct listener *listener, struct watch *parent, struct str name)
{
	struct watch *watch = xcalloc(1, sizeof(*watch) + name.len + 1);

	watch->listener = listener;
	watch->parent = parent;
	watch->wd = -1;
	memcpy(watch->name, name.data, name.len);
	return watch;
}

struct watch *watch_new(struct listener *listener)
{
	return make(listener, NULL, str_of(""));
}

static struct watch *make_child(struct watches *watches, struct watch *parent, struct str name)
{
	struct watch *child = make(parent->listener, parent, name);

	child->sibling = parent->children;
	if (child->sibling)
		child->sibling->link = &child->sibling;
	child->link = &parent->children;
	parent->children = child;
	map_put(&watches->by_name, name_key(child), child);
	return child;
}

/* With create it makes what is missing, and vouches for every watch on the way. */
static struct watch *find(struct watches *watches, struct watch *watch, const char *path,
			  bool create)
{
	scoped(buf_free) struct buf key = { 0 };

	while (watch && *path) {
		struct str name = { path, strcspn(path, "/") };

		buf_resize(&key, 0);
		buf_add(&key, (const void *)&watch, sizeof(void *));
		buf_add(&key, name.data, name.len);
		struct watch *child = map_get(&watches->by_name, buf_str(&key));

		watch = child || !create ? child : make_child(watches, watch, name);
		if (create)
			watch->doubted = false;
		path += name.len + (path[name.len] == '/');
	}
	return watch;
}

/* Returns whether it was the last watch to have its descriptor. */
static bool detach(struct watches *watches, struct watch *watch)
{
	if (watch->wd < 0)
		return false;
	struct watch *first = map_remove(&watches->by_wd, wd_key(&watch->wd)), **link = &first;

	while (*link != watch)
		link = &(*link)->twin;
	*link = watch->twin;
	if (first)
		map_put(&watches->by_wd, wd_key(&first->wd), first);
	watch->twin = NULL;
	watch->wd = -1;
	return !first;
}

static void release(struct watches *watches, struct watch *watch)
{
	int wd = watch->wd;

	if (detach(watches, watch))
		vec_push(&watches->arena, &watches->unwanted, wd);
}

void watches_shed(struct watches *watches, size_t limit)
{
	for (; limit > 0 && watches->unwanted.len; limit--) {
		int wd = watches->unwanted.at[--watches->unwanted.len];

		if (!map_get(&watches->by_wd, wd_key(&wd)))
			events_unwatch(wd);
	}
	if (!watches->unwanted.len) {
		arena_free(&watches->arena);
		watches->unwanted = (__typeof__(watches->unwanted)){ 0 };
	}
}

void watch_free(struct watches *watches, struct watch *watch)
{
	if (!watch)
		return;
	for (struct watch *child = watch->children, *next; child; child = next) {
		next = child->sibling;
		watch_free(watches, child);
	}
	release(watches, watch);
	if (watch->parent) {
		map_remove(&watches->by_name, name_key(watch));
		*watch->link = watch->sibling;
		if (watch->sibling)
			watch->sibling->link = watch->link;
	}
	free(watch);
}

int watch_add(struct watches *watches, struct watch *top, const char *path, const char *real,
	      uint32_t mask)
{
	int wd = events_watch(real, mask);

	if (wd == -ENOSPC && watches->unwanted.len) {
		watches_shed(watches, SIZE_MAX);
		wd = events_watch(real, mask);
	}
	if (wd < 0)
		return wd;
	struct watch *watch = find(watches, top, path, true);

	if (watch->wd == wd)
		return 0;
	release(watches, watch);
	watch->wd = wd;
	watch->twin = map_get(&watches->by_wd, wd_key(&wd));
	map_put(&watches->by_wd, wd_key(&watch->wd), watch);
	return 0;
}

bool watch_is_set(const struct watch *watch)
{
	return watch->wd >= 0;
}

void watch_drop(struct watches *watches, struct watch *top, const char *path)
{
	watch_free(watches, find(watches, top, path, false));
}

void watch_doubt(struct watch *top)
{
	for (struct watch *child = top->children; child; child = child->sibling) {
		child->doubted = true;
		watch_doubt(child);
	}
}

void watch_sweep(struct watches *watches, struct watch *top)
{
	for (struct watch *child = top->children, *next; child; child = next) {
		next = child->sibling;
		if (child->doubted)
			watch_free(watches, child);
		else
			watch_sweep(watches, child);
	}
}

static const char *path_of(const struct watch *watch, const char *name, struct arena *arena)
{
	size_t len = strlen(name);

	for (const struct watch *step = watch; step->parent; step = step->parent)
		len += strlen(step->name) + (len > 0);
	char *end = (char *)arena_alloc(arena, len + 1) + len, *path = end - strlen(name);

	memcpy(path, name, (size_t)(end - path));
	for (; watch->parent; watch = watch->parent) {
		size_t step = strlen(watch->name);

		if (path < end)
			*--path = '/';
		path = memcpy(path - step, watch->name, step);
	}
	return path;
}

struct delivery {
	struct listener *listener;
	const char *path;
};

void watches_deliver(struct watches *watches, const struct inotify_event *event)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct {
		VEC(struct delivery);
	} round = { 0 };
	struct watch *watch = map_get(&watches->by_wd, wd_key(&event->wd));

	/* This is how a watched file tells that it has lost a name, perhaps to be made again. */
	uint32_t mask = !event->len && event->mask == IN_ATTRIB ? IN_DELETE : event->mask;

	/* Listeners may drop any watch, so none hears before all the paths are known. */
	for (struct watch *next; watch; watch = next) {
		const char *path = path_of(watch, event->len ? event->name : "", &arena);

		vec_push(&arena, &round, (struct delivery){ watch->listener, path });
		next = watch->twin;
		if (event->mask & IN_IGNORED)
			detach(watches, watch);
	}
	vec_each (each, &round)
		each->listener->hear(each->listener, each->path, mask);
}

void watches_free(struct watches *watches)
{
	map_free(&watches->by_wd);
	map_free(&watches->by_name);
	arena_free(&watches->arena);
}

/*
 * The folders above a workspace are busy ones, such as the home, so each gets the least that will
 * do. A folder that is held open reports its deletion only to its parent.
 */
enum {
	ON_THE_WAY = IN_MOVE_SELF | IN_DONT_FOLLOW,
	ABOVE_PRESENT = ON_THE_WAY | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO,
	ABOVE_MISSING = ABOVE_PRESENT | IN_CREATE | IN_DELETE_SELF,
	/* A folder that is shared with another listener also brings that one's events. */
	ALARMING = (ABOVE_MISSING & IN_ALL_EVENTS) | IN_UNMOUNT | IN_IGNORED,
};

static void hear_ancestor(struct listener *listener, const char *path, uint32_t mask)
{
	struct ancestor_watch *ancestors = (struct ancestor_watch *)listener;

	if (mask & ALARMING && path_within(ancestors->path + 1, path))
		ancestors->alarmed = true;
}

static bool is_folder(const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

/* Watches dir for what may become of next, which is in it and was seen to be there or not. */
static bool watch_for(struct ancestor_watch *ancestors, struct watches *watches, const char *dir,
		      const char *next, uint32_t mask)
{
	int status = watch_add(watches, ancestors->top, dir + 1, dir, mask);

	/* It may have come or gone before the watch was there to see it. */
	if (is_folder(next) == (mask == ABOVE_MISSING))
		ancestors->alarmed = true;
	return status == 0;
}

bool ancestor_watch_start(struct ancestor_watch *ancestors, struct watches *watches,
			  const char *path)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *deepest = path, *missing = NULL;
	bool would_hear = true;

	ancestor_watch_stop(ancestors, watches);
	*ancestors = (struct ancestor_watch){ .listener.hear = hear_ancestor, .path = path };
	ancestors->top = watch_new(&ancestors->listener);
	for (; deepest[1] && !is_folder(deepest); deepest = path_dir(&arena, deepest))
		missing = deepest;
	if (missing)
		would_hear = watch_for(ancestors, watches, deepest, missing, ABOVE_MISSING);
	for (const char *next = deepest; next[1]; next = path_dir(&arena, next))
		watch_for(ancestors, watches, path_dir(&arena, next), next,
			  next == deepest ? ABOVE_PRESENT : ON_THE_WAY);
	return would_hear;
}

void ancestor_watch_stop(struct ancestor_watch *ancestors, struct watches *watches)
{
	watch_free(watches, ancestors->top);
	ancestors->top = NULL;
}
