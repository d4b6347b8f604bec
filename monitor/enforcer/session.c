/*
 * A session has one daemon, one fanotify group and that daemon's user. So marks end with the
 * connection, and whatever a user does to their session, it slows no other.
 *
 * An open of a marked file waits in the kernel until the session responds. That is at once for
 * another user's process, for hostgate itself and for what has a pass. Any other open gets a place
 * in a table:
 *
 *   TO_ASK --sent--> ASKED --allowed--> TO_ALLOW --no reader is in the way--> responded
 *      ^---ask again---' '--refused--> responded
 *
 * Nothing here waits for the daemon. When a question is past its deadline the daemon counts as
 * silent until it speaks again, and meanwhile each open is decided at once from the list of
 * unreviewed files. Should the session itself hang or be stopped, a timer of the kernel's kills it,
 * and the kernel lets every waiting open go on.
 */
#include "enforcer/session.h"

#include "base/clock.h"
#include "enforcer/passes.h"
#include "enforcer/privileges.h"
#include "enforcer/task.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/fanotify.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEADLINE SECOND
/* The watchdog is wound up at least this often, for this long. */
#define HEARTBEAT (500 * MILLISECOND)
#define WATCHDOG (1500 * MILLISECOND)
/* How long a thread gets to fall asleep, and how often that is looked for. */
#define TO_FALL_ASLEEP (200 * MILLISECOND)
#define A_MOMENT (MILLISECOND / 50)
#define BEFORE_ASKING_AGAIN MILLISECOND
/* Most answers come within this time, and waking an idle core would add a third to it. */
#define TO_STAY_AWAKE (MILLISECOND / 5)
/* A shell keeps its script open, so writers wait only this long for a reader to close a file. */
#define TO_READ (500 * MILLISECOND)

#define OPENS (FAN_OPEN_PERM | FAN_OPEN_EXEC_PERM)
#define ALL_EVENTS (OPENS | FAN_CLOSE_NOWRITE | FAN_EVENT_ON_CHILD | FAN_ONDIR)

enum {
	MAX_READERS = 256,
	BATCH = 64, /* Of orders or events, so that neither can starve the other. */
};

enum stage {
	TO_ASK,
	ASKED,
	TO_ALLOW,
};

struct waiting {
	enum stage stage;
	uint64_t id;
	int fd; /* The event's. */
	pid_t process;
	struct access access;
	bool owned;		   /* The file is the user's. */
	bool executes;		   /* The event is FAN_OPEN_EXEC_PERM. */
	enum open_purpose purpose; /* OPEN_READ until it is known. */
	int repeats;
	int64_t due; /* When to take its next step. */
};

/* A process that is reading what the daemon has judged. */
struct reader {
	pid_t thread, process;
	struct inode_id file;
	int64_t until; /* The place is free from then on. */
};

struct session {
	int socket, group;
	struct ucred peer;
	struct inode_id hostgate; /* The daemon's program. */
	bool silent;
	uint64_t last_id;
	size_t marks; /* No fewer than the kernel has, which drops those of deleted files. */
	int64_t marks_counted;

	struct waiting waiting[ENFORCER_MAX_WAITING];
	size_t waiting_count;
	struct inode_id unreviewed[ENFORCER_MAX_UNREVIEWED];
	size_t unreviewed_count;
	struct reader readers[MAX_READERS];
	size_t next_reader;
	struct passes passes;
};

struct fd_link {
	char text[32];
};

static struct fd_link fd_link(const char *folder, int fd)
{
	struct fd_link link;

	snprintf(link.text, sizeof(link.text), "/proc/self/%s/%d", folder, fd);
	return link;
}

int session_open_group(void)
{
	/*
	 * A full queue would allow opens unasked. Each event in it has a thread asleep, or is
	 * merged with others, and the session has its own limit on marks.
	 */
	return fanotify_init(FAN_CLASS_CONTENT | FAN_REPORT_TID | FAN_NONBLOCK | FAN_CLOEXEC |
				     FAN_UNLIMITED_QUEUE | FAN_UNLIMITED_MARKS,
			     O_NONBLOCK | O_LARGEFILE | O_CLOEXEC);
}

void session_turn_away(int socket, const char *why)
{
	struct report report = { .kind = REPORT_TURNED_AWAY };

	snprintf(report.text, sizeof(report.text), "%s", why);
	report_send(socket, &report, -1);
}

/* Marks */

static int change_mark(const struct session *session, unsigned how, uint64_t events, int fd)
{
	if (fanotify_mark(session->group, how, events, AT_FDCWD, fd_link("fd", fd).text) < 0)
		return -errno;
	return 0;
}

static void count_marks(struct session *session)
{
	FILE *listing = fopen(fd_link("fdinfo", session->group).text, "re");
	char line[512];

	if (!listing)
		return;
	session->marks = 0;
	while (fgets(line, sizeof(line), listing))
		session->marks += strncmp(line, "fanotify ino:", strlen("fanotify ino:")) == 0;
	fclose(listing);
	session->marks_counted = clock_steady();
}

static int add_mark(struct session *session, int fd, uint64_t events)
{
	struct stat st;

	if (fstat(fd, &st) < 0)
		return -errno;
	if (st.st_uid != session->peer.uid)
		return -EPERM;
	if (S_ISDIR(st.st_mode))
		events |= FAN_EVENT_ON_CHILD;
	else if (!S_ISREG(st.st_mode))
		return -EINVAL;
	if (session->marks >= ENFORCER_MAX_MARKS &&
	    clock_steady() > session->marks_counted + SECOND)
		count_marks(session);
	if (session->marks >= ENFORCER_MAX_MARKS)
		return -ENOSPC;
	session->marks++;
	return change_mark(session, FAN_MARK_ADD, events, fd);
}

/* The list of unreviewed files */

static struct inode_id *find_unreviewed(struct session *session, struct inode_id file)
{
	for (size_t i = 0; i < session->unreviewed_count; i++)
		if (inode_id_eq(session->unreviewed[i], file))
			return &session->unreviewed[i];
	return NULL;
}

static void set_unreviewed(struct session *session, struct inode_id file, bool unreviewed)
{
	struct inode_id *listed = find_unreviewed(session, file);

	if (listed && !unreviewed)
		*listed = session->unreviewed[--session->unreviewed_count];
	else if (!listed && unreviewed && session->unreviewed_count < ENFORCER_MAX_UNREVIEWED)
		session->unreviewed[session->unreviewed_count++] = file;
}

/* Readers. Without them a writer could change a file between its verdict and its reading. */

static void add_reader(struct session *session, const struct waiting *open)
{
	int64_t now = clock_steady();

	/* If the close cannot be heard of, the reader's time still runs out. */
	add_mark(session, open->fd, FAN_CLOSE_NOWRITE);
	/* A place that is still taken is passed over, if there is any other. */
	for (size_t i = 0; i < MAX_READERS && session->readers[session->next_reader].until > now;
	     i++)
		session->next_reader = (session->next_reader + 1) % MAX_READERS;
	session->readers[session->next_reader] =
		(struct reader){ open->access.thread, open->process, open->access.file,
				 now + TO_READ };
}

static void hear_close(struct session *session, pid_t thread, struct inode_id file)
{
	int64_t now = clock_steady();

	for (struct reader *it = session->readers; it < session->readers + MAX_READERS; it++) {
		if (it->until <= now || !inode_id_eq(it->file, file))
			continue;
		if (it->thread == thread || it->process == task_process(thread, session->peer.uid))
			it->until = 0;
	}
}

/* Until when an open has to wait, if it could write what other processes are reading. */
static int64_t wait_for_readers(const struct session *session, const struct waiting *writer)
{
	int64_t until = 0;

	if (writer->purpose != OPEN_WRITE && writer->purpose != OPEN_UPDATE)
		return 0;
	for (const struct reader *it = session->readers; it < session->readers + MAX_READERS; it++)
		if (it->until > until && it->process != writer->process &&
		    inode_id_eq(it->file, writer->access.file))
			until = it->until;
	/* The daemon may have judged an earlier open already, and its answer be on the way. */
	for (size_t i = 0; i < session->waiting_count; i++) {
		const struct waiting *other = &session->waiting[i];

		if (other->stage == ASKED && other->id < writer->id &&
		    inode_id_eq(other->access.file, writer->access.file))
			return writer->access.came + DEADLINE;
	}
	return until;
}

/* Opens */

static void respond(const struct session *session, int fd, bool allow)
{
	struct fanotify_response response = { fd, allow ? FAN_ALLOW : FAN_DENY };

	/* An opener that has been killed wants no response. After any other failure, all would
	 * hang. */
	if (write(session->group, &response, sizeof(response)) < 0 && errno != ENOENT)
		_exit(1);
	close(fd);
}

/* Moves the table's last open into the place of this one. */
static void finish(struct session *session, struct waiting *open, bool allow)
{
	respond(session, open->fd, allow);
	*open = session->waiting[--session->waiting_count];
}

static bool allows_unasked(struct session *session, const struct waiting *open)
{
	return open->purpose == OPEN_WRITE || !find_unreviewed(session, open->access.file);
}

static void send_question(struct session *session, struct waiting *open, struct report *question)
{
	/* The event's descriptor was opened with no check of the user's permissions. */
	int fd = open->owned ? open->fd
			     : openat(AT_FDCWD, fd_link("fd", open->fd).text, O_PATH | O_CLOEXEC);

	question->kind = REPORT_QUESTION;
	question->id = open->id;
	question->pid = open->process;
	question->waited_ms = (int32_t)((clock_steady() - open->access.came) / MILLISECOND);
	question->repeats = open->repeats;
	if (fd >= 0 && report_send(session->socket, question, fd) == 0)
		open->stage = ASKED;
	else
		open->due = clock_steady() + BEFORE_ASKING_AGAIN;
	if (fd >= 0 && fd != open->fd)
		close(fd);
}

static void ask(struct session *session, struct waiting *open, int64_t now)
{
	struct report question;

	if (!task_describe_open(&question, open->access.thread) &&
	    now < open->access.came + TO_FALL_ASLEEP) {
		open->due = now + A_MOMENT + (now - open->access.came) / 4;
		return;
	}
	/* An execution raises both kinds of event, and the first has been asked about. */
	if (question.code == OPEN_EXECUTE && !open->executes) {
		finish(session, open, true);
		return;
	}
	if (open->executes)
		question.code = OPEN_EXECUTE;
	open->purpose = question.code;
	if (session->silent)
		finish(session, open, allows_unasked(session, open));
	else
		send_question(session, open, &question);
}

/* Takes each open's next step. Returns when to call again. */
static int64_t advance(struct session *session)
{
	int64_t now = clock_steady(), next = now + HEARTBEAT;

	for (size_t i = session->waiting_count; i-- > 0;) {
		struct waiting *open = &session->waiting[i];
		bool late = now >= open->access.came + DEADLINE;

		if (open->stage == TO_ALLOW) {
			open->due = wait_for_readers(session, open);
			if (late || open->due <= now)
				finish(session, open, true);
		} else if (late || (session->silent && open->stage == ASKED)) {
			session->silent |= open->stage == ASKED;
			finish(session, open, allows_unasked(session, open));
		} else if (open->stage == TO_ASK && open->due <= now) {
			ask(session, open, now);
		}
	}
	for (size_t i = 0; i < session->waiting_count; i++) {
		const struct waiting *open = &session->waiting[i];

		next = sooner(next, open->access.came + DEADLINE);
		if (open->stage != ASKED)
			next = sooner(next, open->due);
		else if (now < open->access.came + TO_STAY_AWAKE)
			next = now;
	}
	return next;
}

static void hear_event(struct session *session, const struct fanotify_event_metadata *event)
{
	struct stat st = { 0 };

	fstat(event->fd, &st);
	struct waiting open = { .fd = event->fd,
				.access = { event->pid, .file = { st.st_dev, st.st_ino },
					    .ctime = clock_ns(st.st_ctim),
					    .is_folder = S_ISDIR(st.st_mode),
					    .came = clock_steady() },
				.owned = st.st_uid == session->peer.uid,
				.executes = event->mask & FAN_OPEN_EXEC_PERM };

	if (!(event->mask & OPENS)) {
		hear_close(session, open.access.thread, open.access.file);
		close(open.fd);
		return;
	}
	open.access.program = task_file(open.access.thread, "exe");
	if (!open.executes && passes_cover(&session->passes, &open.access, open.fd)) {
		respond(session, open.fd, true);
		return;
	}
	open.process = task_process(open.access.thread, session->peer.uid);
	/* hostgate reads the files that it is asked about, and has to work while its daemon does
	 * not. */
	if (!open.process || open.process == session->peer.pid ||
	    (open.access.program.inode && inode_id_eq(open.access.program, session->hostgate))) {
		respond(session, open.fd, true);
	} else if (session->waiting_count == ENFORCER_MAX_WAITING) {
		respond(session, open.fd, allows_unasked(session, &open));
	} else {
		open.id = ++session->last_id;
		session->waiting[session->waiting_count++] = open;
	}
}

static void hear_events(struct session *session)
{
	struct fanotify_event_metadata events[BATCH];
	/* If the kernel cannot open a file for an event, this fails, and it refuses that open
	 * itself. */
	ssize_t len = read(session->group, events, sizeof(events));

	for (const struct fanotify_event_metadata *event = events; FAN_EVENT_OK(event, len);
	     event = FAN_EVENT_NEXT(event, len))
		if (event->fd >= 0)
			hear_event(session, event);
}

/* Orders */

/*
 * Whether an open of the file is being judged or read, besides the one that has made the daemon
 * want to unmark it. Without its mark, the file could be written behind that verdict.
 */
static bool is_in_use(const struct session *session, int fd)
{
	struct stat st;
	int opens = 0;

	if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return false;
	struct inode_id file = { st.st_dev, st.st_ino };
	int64_t now = clock_steady();

	for (const struct reader *it = session->readers; it < session->readers + MAX_READERS; it++)
		if (it->until > now && inode_id_eq(it->file, file))
			return true;
	for (size_t i = 0; i < session->waiting_count; i++)
		opens += inode_id_eq(session->waiting[i].access.file, file);
	return opens > 1;
}

static void hear_answer(struct session *session, const struct order *order)
{
	struct waiting *open = session->waiting, *end = open + session->waiting_count;

	while (open < end && (open->id != order->id || open->stage != ASKED))
		open++;
	/* It has come too late. */
	if (open == end)
		return;
	if (order->kind == ORDER_ASK_AGAIN) {
		open->stage = TO_ASK;
		open->repeats++;
		open->due = clock_steady() + BEFORE_ASKING_AGAIN;
	} else if (order->kind == ORDER_REFUSE && open->purpose != OPEN_WRITE) {
		finish(session, open, false);
	} else {
		open->stage = TO_ALLOW;
		if (order->kind == ORDER_ALLOW_STEADY)
			add_reader(session, open);
		if (order->kind == ORDER_ALLOW_VIEWER)
			passes_add_viewer(&session->passes, &open->access);
		if (order->kind == ORDER_ALLOW_DATA)
			passes_add_data(&session->passes, &open->access);
	}
}

static void obey(struct session *session, const struct order *order, int fd)
{
	int status = 0;

	/* What was only data may have come to be automation. */
	if (order->kind == ORDER_MARK || order->kind == ORDER_UNREVIEWED)
		passes_revoke_data(&session->passes);
	switch (order->kind) {
	case ORDER_MARK:
		status = add_mark(session, fd, OPENS);
		break;
	case ORDER_MARK_TOP:
		status = add_mark(session, fd, OPENS | FAN_ONDIR);
		break;
	case ORDER_UNMARK:
		if (!is_in_use(session, fd))
			change_mark(session, FAN_MARK_REMOVE, ALL_EVENTS, fd);
		break;
	case ORDER_UNREVIEWED:
	case ORDER_REVIEWED:
		set_unreviewed(session, order->file, order->kind == ORDER_UNREVIEWED);
		break;
	default:
		hear_answer(session, order);
	}
	if (status < 0)
		report_send(session->socket,
			    &(struct report){ order->id, REPORT_MARK_FAILED, .code = -status }, -1);
}

/* Returns false if the session is over. */
static bool hear_orders(struct session *session)
{
	for (int i = 0; i < BATCH; i++) {
		struct order order;
		int fd, status = order_receive(session->socket, &order, &fd);

		if (status < 0)
			return status == -EAGAIN;
		session->silent = false;
		obey(session, &order, fd);
		if (fd >= 0)
			close(fd);
	}
	return true;
}

static struct timespec span(int64_t time)
{
	return time > 0 ? (struct timespec){ time / SECOND, time % SECOND }
			: (struct timespec){ 0 };
}

static void serve(struct session *session, timer_t watchdog)
{
	struct pollfd inputs[] = { { .fd = session->socket, .events = POLLIN },
				   { .fd = session->group, .events = POLLIN } };

	for (int64_t due = 0, wound = 0;; due = advance(session)) {
		int64_t now = clock_steady();
		struct timespec timeout = span(due - now);

		if (now - wound > HEARTBEAT / 10) {
			timer_settime(watchdog, 0,
				      &(struct itimerspec){ .it_value = span(WATCHDOG) }, NULL);
			wound = now;
		}
		if (ppoll(inputs, 2, &timeout, NULL) < 0)
			return;
		if (inputs[0].revents && !hear_orders(session))
			return;
		if (inputs[1].revents)
			hear_events(session);
	}
}

void session_run(int socket, const struct ucred *peer, pid_t listener)
{
	static struct session session;
	struct sigevent alarm = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	timer_t watchdog;
	char why[128];

	session.socket = socket;
	session.peer = *peer;
	session.hostgate = task_file(peer->pid, "exe");
	/* The holder of a lease is signalled if a writer comes. */
	signal(SIGIO, SIG_IGN);
	session.group = session_open_group();
	/* A change of user clears the signal for the parent's death, so that comes last. */
	if (session.group < 0 || timer_create(CLOCK_MONOTONIC, &alarm, &watchdog) < 0 ||
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 1024, 1024 }) < 0 ||
	    privileges_become(peer->uid, peer->gid) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0) {
		snprintf(why, sizeof(why), "it cannot start a session: %s", strerror(errno));
		session_turn_away(socket, why);
		return;
	}
	if (getppid() != listener)
		return;
	if (report_send(socket, &(struct report){ ENFORCER_VERSION, .kind = REPORT_WELCOME }, -1) ==
	    0)
		serve(&session, watchdog);
}
