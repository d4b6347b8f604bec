#include "daemon/routing.h"

#include "base/path.h"
#include "os/kernel.h"
#include "os/process.h"

enum {
	BATCH = 64
};

/* A file or folder in a workspace. Both members are NULL for one that is in none. */
struct spot {
	struct watched *watched;
	const char *path;
};

static struct spot spot_of(const struct workspace_list *list, const char *absolute)
{
	struct spot spot = { 0 };

	vec_each (watched, &list->watched) {
		const char *path = absolute ? path_within(absolute, (*watched)->root) : NULL;

		if (path && (!spot.path || strlen(path) < strlen(spot.path)))
			spot = (struct spot){ *watched, path };
	}
	return spot;
}

static const char *path_of_file(int fd, struct arena *arena)
{
	static const char suffix[] = " (deleted)";
	const char *path = process_file(getpid(), fd, arena);
	size_t len = path ? strlen(path) : 0;

	if (len > strlen(suffix) && streq(path + len - strlen(suffix), suffix))
		return arena_copy(arena, path, len - strlen(suffix));
	return path;
}

/* Where the name that the process gave leads now, unless that is where the file is. Or NULL. */
static const char *other_name(const struct report *report, const char *actual, struct arena *arena)
{
	if (!*report->text || report->code == OPEN_WRITE)
		return NULL;
	const char *named = process_path(report->pid, report->folder, report->text, arena);

	if (!named || (actual && streq(path_clean(arena, named), actual)))
		return NULL;
	named = io_resolve_folder(arena, "/", named);
	return actual && streq(named, actual) ? NULL : named;
}

static struct spot spot_of_marked(const struct workspace_list *list, int fd, struct arena *arena)
{
	struct file_id file = fs_file_id(fd);

	vec_each (watched, &list->watched) {
		const char *path = marks_find(&(*watched)->enforcement.marks, file, arena);

		if (path)
			return (struct spot){ *watched, path };
	}
	return (struct spot){ 0 };
}

static void unmark(struct workspace_list *list, int fd)
{
	struct link *link = &list->shared.link;

	vec_each (watched, &list->watched)
		marks_forget(&(*watched)->enforcement.marks, fs_file_id(fd));
	link_send(link, link->connection, (struct order){ .kind = ORDER_UNMARK }, fd);
}

/*
 * A hard link, a bind mount or a sandbox shows a workspace's file under another path. If it is none
 * of those, then it or its folder has left the workspace, and nothing should wait for it again.
 */
static struct spot find_by_inode(struct workspace_list *list, struct question *question,
				 const char *actual)
{
	struct arena *arena = &question->arena;
	struct spot spot = spot_of_marked(list, question->fd, arena);

	if (spot.watched || !actual)
		return spot;
	scoped(drop_fd) int folder =
		open(process_view(question->pid, path_dir(arena, actual), arena),
		     O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder >= 0)
		spot = spot_of_marked(list, folder, arena);
	if (spot.watched)
		return (struct spot){ spot.watched,
				      path_join(arena, spot.path, path_base(actual)) };
	unmark(list, question->fd);
	if (folder >= 0)
		unmark(list, folder);
	return spot;
}

static void route(struct workspace_list *list, const struct report *report, int fd)
{
	struct question *question = xcalloc(1, sizeof(*question));

	*question = (struct question){ .connection = list->shared.link.connection,
				       .id = report->id,
				       .pid = report->pid,
				       .purpose = (enum open_purpose)report->code,
				       .waited = report->waited_ms * MILLISECOND,
				       .repeated = report->repeats > 0,
				       .fd = fd,
				       .answer = ORDER_ALLOW };
	const char *actual = path_of_file(fd, &question->arena);
	struct spot spot = spot_of(list, actual);
	struct spot named = spot_of(list, other_name(report, actual, &question->arena));

	if (!spot.watched && !named.watched)
		spot = find_by_inode(list, question, actual);
	struct watched *watched = spot.watched ? spot.watched : named.watched;

	/* Until its first scan is over, it would only have the process wait for the deadline. */
	if (!watched || !watched->ready || list->stopping) {
		question_end(question, &list->shared.link);
		return;
	}
	question->path = spot.path;
	question->named = named.watched == watched ? named.path : NULL;
	struct question **end = &watched->enforcement.questions;

	while (*end)
		end = &(*end)->next;
	*end = question;
}

static void hear_failure(struct workspace_list *list, const struct report *report)
{
	vec_each (it, &list->watched) {
		struct watched *watched = *it;

		if ((uint64_t)watched->id != report->id || watched->enforcement.mark_error)
			continue;
		watched->enforcement.mark_error = report->code;
		log_say(&list->shared.log, "error", watched->root,
			"The enforcer cannot mark all of it: %s.", link_mark_error(report->code));
	}
}

void routing_hear(struct workspace_list *list)
{
	struct report report;
	int fd;

	for (int i = 0; i < BATCH && link_receive(&list->shared.link, &report, &fd); i++) {
		if (report.kind == REPORT_QUESTION)
			route(list, &report, fd);
		else if (report.kind == REPORT_MARK_FAILED)
			hear_failure(list, &report);
	}
	/* An event is queued before the write returns, so this hears all that the openers have
	 * seen. */
	workspaces_drain(list, events_capacity());
}

/* NULL if opens there are being judged. */
static const char *why_not(struct link *link, struct watched *watched, struct arena *arena)
{
	if (link->trouble && !link->connection)
		return link->trouble;
	if (!link->connection)
		return arena_printf(arena, "The enforcer at %s does not answer.", link->path);
	if (!watched)
		return NULL;
	struct enforcement *enforcement = &watched->enforcement;

	if (enforcement->mark_error)
		return arena_printf(arena, "The enforcer cannot mark all of this workspace: %s.",
				    link_mark_error(enforcement->mark_error));
	if (enforcement->complete == link->connection && !kernel_has_unread(link->fd))
		enforcement->confirmed = link->connection;
	if (enforcement->complete != link->connection || enforcement->confirmed != link->connection)
		return "The enforcer has not caught up with this workspace yet.";
	return NULL;
}

void routing_report(struct workspace_list *list, struct request *request)
{
	struct link *link = &list->shared.link;
	struct spot spot = spot_of(list, request->words.at[1]);
	bool is_wanted = spot.watched && !*spot.path && spot.watched->enforcement.wanted;

	routing_hear(list);
	if (!link->expected || (*request->words.at[1] && !is_wanted)) {
		request_say(request, "off");
	} else {
		const char *why = why_not(link, spot.watched, &request->arena);

		request_say(request, why ? "broken" : "on");
		if (why)
			request_say(request, why);
	}
	request_end(request);
}
