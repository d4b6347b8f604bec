#include "daemon/marks.h"

#include "base/path.h"
#include "guard/launch.h"
#include "guard/open.h"

enum {
	FIRST_SWEEP = 1024
};

struct mark {
	struct file_id file;
	char path[];
};

static void send_order(const struct marks *marks, enum order_kind kind, int fd)
{
	link_send(marks->link, marks->connection, (struct order){ kind, .id = (uint64_t)marks->id },
		  fd);
}

struct file_id marks_file_at(const struct marks *marks, const char *path)
{
	const struct mark *mark = map_get(&marks->by_path, str_of(path));

	if (!mark)
		return (struct file_id){ 0 };
	pthread_mutex_lock(marks->lock);
	struct file_id file = mark->file;

	pthread_mutex_unlock(marks->lock);
	return file;
}

bool marks_include(const struct marks *marks, struct file_id file)
{
	bool found = false;

	pthread_mutex_lock(marks->lock);
	map_each (slot, &marks->by_path)
		found |= file_id_eq(((const struct mark *)slot->value)->file, file);
	pthread_mutex_unlock(marks->lock);
	return found;
}

/* It cannot be marked, and the mark on its folder stands for it. */
static bool is_file_of_another_user(int fd)
{
	struct stat st;

	return fstat(fd, &st) == 0 && S_ISREG(st.st_mode) && st.st_uid != geteuid();
}

static void add_mark(struct marks *marks, const char *path, int fd)
{
	struct mark *mark = map_get(&marks->by_path, str_of(path));
	struct file_id file = fs_file_id(fd);

	/* With no birth time, it may be a new file that has got the old one's number. */
	if (file.birth && file_id_eq(marks_file_at(marks, path), file))
		return;
	/* The kernel marks only what can be read. A change of mode has it looked at again. */
	if (access(fs_fd_path(fd).text, R_OK) < 0)
		return;
	pthread_mutex_lock(marks->lock);
	if (!mark) {
		mark = xcalloc(1, sizeof(*mark) + strlen(path) + 1);
		memcpy(mark->path, path, strlen(path));
		map_put(&marks->by_path, str_of(mark->path), mark);
	}
	mark->file = file;
	pthread_mutex_unlock(marks->lock);
	/*
	 * Make lists the root before it opens anything, which gives a hold the time to come first.
	 */
	if (!is_file_of_another_user(fd))
		send_order(marks, *path ? ORDER_MARK : ORDER_MARK_TOP, fd);
}

bool marks_add_opened(struct marks *marks, const char *path, int fd)
{
	if (file_id_eq(marks_file_at(marks, path), fs_file_id(fd)) || is_file_of_another_user(fd))
		return false;
	send_order(marks, ORDER_MARK, fd);
	return true;
}

static bool has_rules_ahead(const struct policy *policy, const char *path)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct matches matches = { 0 };

	cursor_pending(&matches, cursor_at(policy, path, &arena), &arena);
	vec_each (match, &matches) {
		const struct clause *base = &match->rule->base;

		if (!match->rule->tree &&
		    (base->action ? base->action : trigger_action(base->trigger)) >= ACTION_GATE)
			return true;
	}
	return false;
}

void marks_on_list(struct marks *marks, const struct policy *policy, const char *path, int fd)
{
	if (!marks->connection)
		return;
	marks->outdated = true;
	if (!*path || map_get(&marks->by_path, str_of(path)) || has_rules_ahead(policy, path))
		add_mark(marks, path, fd);
}

void marks_on_read(struct marks *marks, const char *path, int fd)
{
	if (!marks->connection)
		return;
	marks->outdated = true;
	add_mark(marks, path, fd);
}

/* Returns a handle of what was marked, or -1 if that is no longer at its path. */
static int open_marked(const struct marks *marks, const char *path, struct file_id file)
{
	scoped(drop_mem) char *absolute = xasprintf("%s/%s", marks->root, path);
	scoped(drop_fd) int fd = open(absolute, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	return fd >= 0 && file_id_eq(fs_file_id(fd), file) ? take_fd(&fd) : -1;
}

static void sweep(struct marks *marks)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct strings gone = { 0 };

	map_each (slot, &marks->by_path) {
		const char *path = slot->key.data;
		scoped(drop_fd) int fd = open_marked(marks, path, marks_file_at(marks, path));

		if (fd < 0)
			vec_push(&arena, &gone, path);
	}
	pthread_mutex_lock(marks->lock);
	vec_each (path, &gone)
		free(map_remove(&marks->by_path, str_of(*path)));
	pthread_mutex_unlock(marks->lock);
	marks->swept = marks->by_path.len;
}

struct visit {
	struct marks *marks;
	int root;
};

/* A folder that takes the place of a marked one is walked, and marked then. */
static void mark_folder(void *context, const char *path)
{
	const struct visit *visit = context;

	if (map_get(&visit->marks->by_path, str_of(path)))
		return;
	scoped(drop_fd) int fd = fs_open_beneath(visit->root, path, O_PATH | O_DIRECTORY);

	if (fd >= 0)
		add_mark(visit->marks, path, fd);
}

static bool lists(const struct buf *list, const char *file)
{
	for (size_t at = 0; at < list->len; at += sizeof(struct inode_id))
		if (memcmp(list->data + at, file, sizeof(struct inode_id)) == 0)
			return true;
	return false;
}

/* Gives the order for each file of one list that the other lacks. */
static void send_difference(const struct marks *marks, enum order_kind kind, const struct buf *list,
			    const struct buf *other)
{
	for (size_t at = 0; at < list->len; at += sizeof(struct inode_id)) {
		struct order order = { .kind = kind };

		memcpy(&order.file, list->data + at, sizeof(order.file));
		if (!lists(other, list->data + at))
			link_send(marks->link, marks->connection, order, -1);
	}
}

static void list_unreviewed(struct marks *marks, struct workspace *workspace)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct buf files = { 0 };
	struct changes pending;
	struct error ignored; /* The reconcile reports what is wrong with the ledger. */

	if (workspace_pending(&pending, workspace, &arena, &ignored) < 0)
		return;
	vec_each (change, &pending) {
		struct file_id id = marks_file_at(marks, change->path);
		struct inode_id file = { id.device, id.inode };

		if (change_is_held(change) || !change_is_blocking(change) || change->tree ||
		    change->kind == CHANGE_DELETED || !id.inode)
			continue;
		if (change->action == ACTION_GATE && open_is_safeguard(workspace, change->path))
			continue;
		if (files.len < ENFORCER_MAX_UNREVIEWED * sizeof(file))
			buf_add(&files, &file, sizeof(file));
	}
	send_difference(marks, ORDER_REVIEWED, &marks->unreviewed, &files);
	send_difference(marks, ORDER_UNREVIEWED, &files, &marks->unreviewed);
	buf_free(&marks->unreviewed);
	marks->unreviewed = files;
}

void marks_update(struct marks *marks, struct workspace *workspace)
{
	if (!marks->connection || !marks->outdated)
		return;
	scan_each_folder(workspace_scan(workspace), mark_folder,
			 &(struct visit){ marks, workspace_folder(workspace)->fd });
	list_unreviewed(marks, workspace);
	if (marks->by_path.len > FIRST_SWEEP + 2 * marks->swept)
		sweep(marks);
	marks->outdated = false;
}

void marks_suspect(struct marks *marks, struct file_id file)
{
	struct order order = { ORDER_UNREVIEWED, .file = { file.device, file.inode } };

	buf_add(&marks->unreviewed, &order.file, sizeof(order.file));
	link_send(marks->link, marks->connection, order, -1);
	marks->outdated = true;
}

const char *marks_find(const struct marks *marks, struct file_id file, struct arena *arena)
{
	map_each (slot, &marks->by_path) {
		const struct mark *mark = slot->value;
		scoped(drop_fd) int fd = file_id_eq(mark->file, file)
						 ? open_marked(marks, mark->path, mark->file)
						 : -1;

		if (fd >= 0)
			return arena_strdup(arena, mark->path);
	}
	return NULL;
}

void marks_forget(struct marks *marks, struct file_id file)
{
	map_each (slot, &marks->by_path) {
		struct mark *mark = slot->value;

		if (file_id_eq(mark->file, file))
			mark->file = (struct file_id){ 0 };
	}
}

void marks_clear(struct marks *marks, const struct strings *roots)
{
	bool connected = marks->connection == marks->link->connection;

	map_each (slot, &marks->by_path) {
		scoped(drop_mem) struct mark *mark = slot->value;
		scoped(drop_mem) char *path = xasprintf("%s/%s", marks->root, mark->path);
		bool unwanted = connected && !roots_around(roots, path);
		scoped(drop_fd) int fd = unwanted ? open_marked(marks, mark->path, mark->file) : -1;

		if (fd >= 0)
			send_order(marks, ORDER_UNMARK, fd);
	}
	send_difference(marks, ORDER_REVIEWED, &marks->unreviewed, &(struct buf){ 0 });
	map_free(&marks->by_path);
	buf_free(&marks->unreviewed);
	marks->connection = 0;
	marks->swept = 0;
}
