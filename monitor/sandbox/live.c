/*
 * Each overlay's upper layer and real folder are watched, and the names that change are collected
 * for a moment. A step then promotes the run's names, and mirrors the host's.
 *
 * This only makes things show sooner. Whatever it misses or fails at, the promotion at the end of
 * the run takes up, and reports.
 */
#include "sandbox/live.h"

#include "base/clock.h"
#include "base/path.h"
#include "os/events.h"
#include "os/fs.h"
#include "os/isolation.h"
#include "sandbox/mirror.h"
#include "sandbox/promote.h"
#include "workspace/folder.h"

#include <poll.h>

/* A command that ends sooner than this has paid for no watch. */
#define FIRST_LOOK (50 * MILLISECOND)
/* A step comes when things have been quiet for the one time, or have waited for the other. */
#define QUIET (15 * MILLISECOND)
#define LONGEST_WAIT (80 * MILLISECOND)
/* Steps take a twentieth of one processor, beyond a burst that fits in BURST at that rate. */
#define SHARE 20
#define BURST (3 * SECOND)
#define LONGEST_REST (10 * SECOND)
#define FIRST_RETRY (50 * MILLISECOND) /* Each further one waits twice as long. */

#define CHANGES (IN_CREATE | IN_DELETE | IN_MOVE | IN_CLOSE_WRITE | IN_ATTRIB)

enum {
	MAX_WATCHES = 10000, /* For each side, so that the watcher and editors have theirs. */
};

/* Names in the order of their first change. */
struct changed {
	struct strings names;
	struct map index;
	struct arena arena;
};

struct side {
	struct layer *layer;
	int fd;
	size_t watches;
	struct changed changed;
};

struct layer {
	struct side run, host;
	struct mirror mirror;
	struct progress progress;
};

struct watched {
	struct side *side; /* NULL once the watch has gone. */
	char *dir;
	bool in_overlay; /* It is on the folder that the command sees, and not on the layer's. */
};

struct live {
	const struct inside *inside;
	struct promotion *promotion;
	struct layer *layers;
	struct {
		VEC(struct watched);
	} watched;	      /* By watch descriptor. */
	int64_t first, last;  /* When the changes that wait were heard of, or 0. */
	int64_t paid;	      /* When the steps so far will have been paid for. */
	int64_t retry, pause; /* When a step that has failed is tried again, and after how long. */
	struct arena arena;
};

static void note_change(struct live *live, struct side *side, const char *name)
{
	struct changed *changed = &side->changed;

	live->last = clock_steady();
	if (!live->first)
		live->first = live->last;
	if (map_get(&changed->index, str_of(name)))
		return;
	name = arena_strdup(&changed->arena, name);
	vec_push(&changed->arena, &changed->names, name);
	map_put(&changed->index, str_of(name), changed);
}

static void forget_changes(struct changed *changed)
{
	map_free(&changed->index);
	arena_free(&changed->arena);
	changed->names = (struct strings){ 0 };
}

static bool add_watch(struct live *live, struct side *side, int fd, const char *dir, uint32_t mask)
{
	int wd = fd < 0 ? fd : events_watch(fs_fd_path(fd).text, mask);

	if (wd < 0)
		return false;
	while (live->watched.len <= (size_t)wd)
		vec_push(&live->arena, &live->watched, (struct watched){ 0 });
	struct watched *watched = &live->watched.at[wd];

	side->watches += !watched->side;
	free(watched->dir);
	*watched = (struct watched){ side, xstrdup(dir), .in_overlay = mask != CHANGES };
	return true;
}

struct walk {
	struct live *live;
	struct side *side;
	struct arena arena;
	struct strings folders; /* Those that have been found, the shallow ones first. */
	const char *dir;
	int fd;
	int64_t since; /* The host's names count as changed if their ctime is later. */
};

static void visit(void *context, const char *name, enum file_kind kind)
{
	struct walk *walk = context;
	struct stat st;

	if (kind != FILE_FOLDER && walk->since == NEVER)
		return;
	const char *path = path_join(&walk->arena, walk->dir, name);

	if (kind == FILE_FOLDER)
		vec_push(&walk->arena, &walk->folders, path);
	if (walk->since != NEVER && fstatat(walk->fd, name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
	    clock_ns(st.st_ctim) > walk->since)
		note_change(walk->live, walk->side, path);
}

/* Watches first and lists then, so that no change falls between the two. */
static void watch_tree(struct live *live, struct side *side, const char *top, int64_t since)
{
	struct walk walk = { .live = live, .side = side };
	bool is_run = side == &side->layer->run;
	struct stat st;

	vec_push(&walk.arena, &walk.folders, top);
	for (size_t i = 0; i < walk.folders.len && side->watches < MAX_WATCHES; i++) {
		const char *dir = walk.folders.at[i];
		scoped(drop_fd) int fd = fs_open_beneath(side->fd, dir, O_RDONLY | O_DIRECTORY);

		if (!add_watch(live, side, fd, dir, CHANGES) || fstat(fd, &st) < 0)
			continue;
		walk.dir = dir;
		walk.fd = fd;
		/* A folder of the run's is promoted with all below it. */
		walk.since = is_run || clock_ns(st.st_ctim) <= since ? NEVER : since;
		folder_list_at(fd, visit, &walk);
		if (!is_run)
			continue;
		/* Before Linux 6.5, a write shows only in the overlay and not in its layer. */
		scoped(drop_fd) int shown =
			fs_open_beneath(side->layer->mirror.inside_fd, dir, O_PATH | O_DIRECTORY);

		add_watch(live, side, shown, dir, IN_CLOSE_WRITE);
	}
	arena_free(&walk.arena);
}

static void look_at_all(struct live *live)
{
	for (size_t i = 0; i < live->inside->run->folders.len; i++) {
		struct layer *layer = &live->layers[i];

		if (live->promotion) {
			watch_tree(live, &layer->run, "", NEVER);
			note_change(live, &layer->run, "");
		}
		watch_tree(live, &layer->host, "", live->inside->run->started);
	}
}

static void hear(struct live *live, const struct inotify_event *event)
{
	scoped(arena_free) struct arena arena = { 0 };

	if (event->mask & IN_Q_OVERFLOW)
		look_at_all(live);
	if (event->wd < 0 || (size_t)event->wd >= live->watched.len)
		return;
	struct watched *watched = &live->watched.at[event->wd];
	struct side *side = watched->side;

	if (side && (event->mask & IN_IGNORED)) {
		side->watches--;
		free(watched->dir);
		*watched = (struct watched){ 0 };
		return;
	}
	if (!side || !event->len || folder_is_own_name(event->name))
		return;
	const char *name = path_join(&arena, watched->dir, event->name);
	bool is_folder = event->mask & IN_ISDIR;

	/* The host's change of a folder's mode is not mirrored. */
	if (is_folder && (event->mask & IN_ATTRIB) && side == &side->layer->host)
		return;
	if ((event->mask & (IN_DELETE | IN_MOVED_FROM)) && side == &side->layer->host)
		mirror_unlock(&side->layer->mirror, name);
	note_change(live, side, name);
	if (is_folder && (event->mask & (IN_CREATE | IN_MOVED_TO | IN_ATTRIB)))
		watch_tree(live, side, name, 0);
}

/*
 * This is kept for folders, since a program inside may lose its watches by it. A watch also keeps
 * a folder from being forgotten, so those in the overlay are set anew.
 */
static void refresh(struct live *live, size_t index)
{
	struct side *side = &live->layers[index].run;

	for (size_t wd = 0; wd < live->watched.len; wd++)
		if (live->watched.at[wd].side == side && live->watched.at[wd].in_overlay)
			events_unwatch((int)wd);
	mount_refresh(live->inside->overlays.at[index]);
	if (live->promotion)
		watch_tree(live, side, "", NEVER);
}

/* Returns false if the run's names have to be tried again. */
static bool step_layer(struct live *live, size_t index)
{
	const struct run *run = live->inside->run;
	struct layer *layer = &live->layers[index];
	scoped(arena_free) struct arena arena = { 0 };
	struct error ignored;
	bool done = true;

	if (layer->run.changed.names.len && !run_has_mark(run, RUN_MARK_DROPPED)) {
		struct promotion promotion = *live->promotion;

		promotion.arena = &arena;
		done = promote_names(&promotion, run, index, &layer->progress,
				     &layer->run.changed.names, &ignored) == 0;
	}
	if (done)
		forget_changes(&layer->run.changed);
	if (progress_read(&layer->progress, layer->mirror.layer, &ignored) < 0)
		return false;
	if (mirror_has_stale_folder(&layer->mirror, &layer->host.changed.names))
		refresh(live, index);
	mirror_names(&layer->mirror, &layer->host.changed.names);
	forget_changes(&layer->host.changed);
	return done;
}

static void step(struct live *live)
{
	int64_t used = clock_read(CLOCK_PROCESS_CPUTIME_ID);
	int claim = helper_begin_step(live->inside);
	bool done = claim >= 0;

	for (size_t i = 0; claim >= 0 && i < live->inside->run->folders.len; i++)
		done &= step_layer(live, i);
	helper_end_step(claim);
	used = clock_read(CLOCK_PROCESS_CPUTIME_ID) - used;
	int64_t now = clock_steady();

	if (live->paid < now)
		live->paid = now;
	live->paid = sooner(live->paid + used * SHARE, now + BURST + LONGEST_REST);
	live->pause = done ? 0 : sooner(2 * live->pause + FIRST_RETRY, LONGEST_REST);
	live->retry = now + live->pause;
	live->first = live->last = done ? 0 : now;
}

static int64_t next_step(const struct live *live)
{
	if (!live->first)
		return NEVER;
	int64_t due = sooner(live->last + QUIET, live->first + LONGEST_WAIT);

	if (due < live->paid - BURST)
		due = live->paid - BURST;
	return due < live->retry ? live->retry : due;
}

static bool open_layer(struct live *live, size_t index)
{
	const struct run *run = live->inside->run;
	struct layer *layer = &live->layers[index];
	const char *folder = run->folders.at[index];
	const char *dir = run_layer(run, index, &live->arena);
	const char *upper = path_join(&live->arena, dir, "upper");

	layer->progress.fd = -1;
	layer->run = (struct side){ layer, .fd = open(upper, O_PATH | O_CLOEXEC) };
	layer->host = (struct side){ layer, .fd = open(folder, O_PATH | O_CLOEXEC) };
	layer->mirror = (struct mirror){
		.plan = live->inside->plan,
		.folder = folder,
		.prefix = index ? live->inside->plan->git_prefix : "",
		.host_fd = layer->host.fd,
		.inside_fd = fs_open_beneath(live->inside->tree, folder + 1, O_PATH),
		.upper_fd = layer->run.fd,
		.layer = dir,
		.progress = &layer->progress,
		.joined = live->promotion != NULL,
	};
	return layer->run.fd >= 0 && layer->host.fd >= 0 && layer->mirror.inside_fd >= 0;
}

void live_serve(struct inside *inside, void *context)
{
	struct live live = { .inside = inside, .promotion = context };
	struct error err;

	poll(NULL, 0, FIRST_LOOK / MILLISECOND);
	struct pollfd queue = { .fd = events_open(&err), .events = POLLIN };

	if (queue.fd < 0) {
		complain("%s. This run's work will show only when it ends", err.text);
		return;
	}
	live.layers = arena_alloc(&live.arena, inside->run->folders.len * sizeof(*live.layers));
	for (size_t i = 0; i < inside->run->folders.len; i++)
		if (!open_layer(&live, i))
			return;
	look_at_all(&live);
	for (;;) {
		int64_t due = next_step(&live), left = due - clock_steady();

		if (left <= 0)
			step(&live);
		else
			poll(&queue, 1, due == NEVER ? -1 : (int)(left / MILLISECOND) + 1);
		/* A busy command's events are read in batches, rather than each on its own. */
		if (left > QUIET && due != NEVER)
			poll(NULL, 0, 5);
		size_t most = events_capacity();

		for (const struct inotify_event *event; most-- && (event = events_next());)
			hear(&live, event);
	}
}
