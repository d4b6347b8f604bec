#include "daemon/ancestors.h"

#include "base/path.h"

#include <sys/stat.h>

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

static void hear(struct listener *listener, const char *path, uint32_t mask)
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
	ancestors->alarmed |= is_folder(next) == (mask == ABOVE_MISSING);
	return status == 0;
}

bool ancestor_watch_start(struct ancestor_watch *ancestors, struct watches *watches,
			  const char *path)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *deepest = path, *missing = NULL;
	bool posted = true;

	ancestor_watch_stop(ancestors, watches);
	*ancestors = (struct ancestor_watch){ .listener.hear = hear, .path = path };
	ancestors->top = watch_new(&ancestors->listener);
	for (; deepest[1] && !is_folder(deepest); deepest = path_dir(&arena, deepest))
		missing = deepest;
	if (missing)
		posted = watch_for(ancestors, watches, deepest, missing, ABOVE_MISSING);
	for (const char *next = deepest; next[1]; next = path_dir(&arena, next))
		watch_for(ancestors, watches, path_dir(&arena, next), next,
			  next == deepest ? ABOVE_PRESENT : ON_THE_WAY);
	return posted;
}

void ancestor_watch_stop(struct ancestor_watch *ancestors, struct watches *watches)
{
	watch_free(watches, ancestors->top);
	ancestors->top = NULL;
}
