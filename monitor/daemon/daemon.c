/*
 * The main thread's loop, and being a good service. It sleeps with a timeout only while something
 * is due, and has the shared lock whenever it is awake.
 */
#include "daemon/daemon.h"

#include "base/io.h"
#include "daemon/routing.h"
#include "os/isolation.h"
#include "os/kernel.h"
#include "os/poller.h"

#include <malloc.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>

#define FOR_READER (50 * MILLISECOND)
#define NAP (MILLISECOND / 2)

enum {
	BATCH = 2048,
	FLOOD = 16, /* Rounds with events, each within two naps of the last. */
};

enum input {
	EVENTS,
	SIGNALS,
	REQUESTS,
	WORKERS,
	ENFORCER,
};

struct daemon {
	struct workspace_list list;
	struct notifier notifier;
	struct server *server;
	int lock, poller, signals;
	bool ready, stopping;
	int64_t trim;  /* When memory is next given back. */
	int64_t heard; /* When the last round with events ended. */
	unsigned streak;
};

/* Returns a descriptor that holds the lock by which there is one daemon for a state folder. */
static int service_lock(const char *state, struct error *err)
{
	scoped(drop_mem) char *folder = xasprintf("%s/run", state);
	scoped(drop_mem) char *path = xasprintf("%s/daemon.lock", folder);
	struct flock lock = { .l_type = F_WRLCK };
	int status = io_mkdirs(folder, err);

	if (status < 0)
		return status;
	/* Locking needs a descriptor, and on a read-only mount this mode allows none. */
	scoped(drop_fd) int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0200);

	if (fd >= 0 && fcntl(fd, F_SETLK, &lock) == 0)
		return take_fd(&fd);
	if (fd < 0 || (errno != EAGAIN && errno != EACCES) || fcntl(fd, F_GETLK, &lock) < 0)
		return error_set(err, errno, "cannot lock %s", path);
	return error_say(err, EBUSY,
			 "a daemon is already running (process %d), and watches every "
			 "registered workspace",
			 (int)lock.l_pid);
}

/*
 * Makes a link that leads to the lock for just as long as this process lives, so that a shell can
 * tell with "test -ef" and no process. Without it the prompt only misses the daemon's end.
 */
static void show_alive(const char *state, int lock)
{
	scoped(drop_mem) char *path = xasprintf("%s/run/daemon.alive", state);
	scoped(drop_mem) char *target = xasprintf("/proc/%d/fd/%d", (int)getpid(), lock);

	unlink(path);
	if (symlink(target, path) < 0)
		complain("cannot make %s: %s", path, strerror(errno));
}

/* Sends a line such as "READY=1" to the service manager, if there is one. */
static void service_tell(const char *line)
{
	const char *name = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t len = name ? strlen(name) : 0;

	if (len == 0 || len >= sizeof(address.sun_path))
		return;
	memcpy(address.sun_path, name, len);
	if (*name == '@')
		address.sun_path[0] = '\0';
	scoped(drop_fd) int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd >= 0)
		sendto(fd, line, strlen(line), MSG_NOSIGNAL, (struct sockaddr *)&address,
		       (socklen_t)(offsetof(struct sockaddr_un, sun_path) + len));
}

static int take_signals(void)
{
	static const int handled[] = { SIGTERM, SIGINT, SIGHUP, SIGCHLD };
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < countof(handled); i++)
		sigaddset(&set, handled[i]);
	/* Under nohup it is ignored, and blocking it would have it delivered after all. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
		sigdelset(&set, SIGHUP);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return kernel_signal_fd(&set);
}

static int daemon_open(struct daemon *daemon, const struct dirs *dirs, struct error *err)
{
	struct workspace_list *list = &daemon->list;

	/* Each further arena of malloc's would reserve 64 MiB, which counts against an rlimit. */
	mallopt(M_ARENA_MAX, 1);
	daemon->signals = take_signals();
	daemon->poller = poller_open();
	list->waker = waker_open();
	if (chdir("/") < 0)
		return error_set(err, errno, "cannot start the daemon");
	daemon->lock = service_lock(dirs->state, err);
	if (daemon->lock < 0)
		return daemon->lock;
	show_alive(dirs->state, daemon->lock);
	int events = events_open(err);

	if (events >= 0 && link_try(&list->shared.link, daemon->poller, ENFORCER))
		routing_hear(list);
	int status = events < 0 ? events : workspaces_open(list, dirs, err);

	if (status == 0)
		status = server_open(&daemon->server, dirs->state, workspaces_handle, list, err);
	if (status < 0)
		return status;
	const int inputs[] = { [EVENTS] = events,
			       [SIGNALS] = daemon->signals,
			       [REQUESTS] = server_fd(daemon->server),
			       [WORKERS] = list->waker };

	for (unsigned i = 0; status == 0 && i < countof(inputs); i++)
		status = poller_add(daemon->poller, inputs[i], i);
	return status < 0 ? error_set(err, -status, "cannot wait for events") : 0;
}

static void daemon_close(struct daemon *daemon)
{
	server_close(daemon->server);
	workspaces_stop(&daemon->list);
	link_close(&daemon->list.shared.link);
	notify_close(&daemon->notifier);
	/* With the queue closed, no watch has to be removed by itself. */
	events_close();
	workspaces_close(&daemon->list);
	log_close(&daemon->list.shared.log);
	pthread_mutex_unlock(&daemon->list.shared.lock);
	drop_fd(&daemon->list.waker);
	drop_fd(&daemon->signals);
	drop_fd(&daemon->poller);
	drop_fd(&daemon->lock);
}

static int sleep_until(struct daemon *daemon, int64_t due, uint64_t *inputs)
{
	struct workspace_list *list = &daemon->list;
	int64_t now = clock_steady();
	bool trims = daemon->trim <= now;

	if (trims) {
		daemon->trim = NEVER;
		list->worked = 0;
	}
	list->wake_at = sooner(due, daemon->trim);
	due = list->wake_at;
	pthread_mutex_unlock(&list->shared.lock);
	if (trims)
		malloc_trim(0);
	/*
	 * Waking the daemon costs a writer more than queueing an event does. So in a flood, such as
	 * a checkout, it lets events gather for a moment where they cannot wake it.
	 */
	if (daemon->streak >= FLOOD && now - daemon->heard < NAP && due > now + NAP)
		nanosleep(&(struct timespec){ .tv_nsec = NAP }, NULL);
	int status = poller_wait(daemon->poller, due, inputs);

	pthread_mutex_lock(&list->shared.lock);
	list->wake_at = 0;
	return status;
}

static void hear_signals(struct daemon *daemon)
{
	for (int number; (number = kernel_next_signal(daemon->signals)) > 0;) {
		if (number == SIGCHLD)
			notify_reap(&daemon->notifier);
		else
			daemon->stopping = true;
	}
}

static void declare_ready(struct daemon *daemon)
{
	struct log *log = &daemon->list.shared.log;
	size_t count, covered;

	if (daemon->ready || !workspaces_are_ready(&daemon->list, &covered, &count))
		return;
	daemon->ready = true;
	malloc_trim(0);
	daemon->list.worked = 0;
	if (covered < count)
		log_say(log, "ready", NULL, "Watching %zu of %zu workspaces. See the lines above.",
			covered, count);
	else
		log_say(log, "ready", NULL, "Watching %zu workspace%s.%s", count,
			count == 1 ? "" : "s",
			count ? "" : " To add one, run there: hostgate init");
	service_tell("READY=1");
}

/* Returns when the next round is due. */
static int64_t go_round(struct daemon *daemon, uint64_t inputs)
{
	struct workspace_list *list = &daemon->list;
	int64_t began = clock_steady();

	if (inputs >> WORKERS & 1)
		waker_clear(list->waker);
	if (inputs >> SIGNALS & 1)
		hear_signals(daemon);
	if (inputs >> EVENTS & 1 || list->draining)
		workspaces_drain(list, BATCH);
	if (link_try(&list->shared.link, daemon->poller, ENFORCER) || inputs >> ENFORCER & 1)
		routing_hear(list);
	if (inputs >> REQUESTS & 1 || server_due(daemon->server) <= began)
		server_turn(daemon->server);
	int64_t due = workspaces_dispatch(list), now = clock_steady();

	declare_ready(daemon);
	notify_turn(&daemon->notifier, now);
	if (inputs >> EVENTS & 1) {
		daemon->streak = began - daemon->heard < 2 * NAP ? daemon->streak + 1 : 0;
		daemon->heard = now;
	}
	if (list->worked > WORK_BEFORE_TRIM)
		daemon->trim = sooner(daemon->trim, now + SECOND);
	if (log_flush(&list->shared.log))
		due = sooner(due, now + FOR_READER);
	due = sooner(due, link_due(&list->shared.link));
	return sooner(due, sooner(notify_due(&daemon->notifier), server_due(daemon->server)));
}

int daemon_run(const struct dirs *dirs, const struct daemon_options *options, struct error *err)
{
	scoped(daemon_close) struct daemon daemon = {
		.list = { .shared = { .lock = PTHREAD_MUTEX_INITIALIZER,
				      .log = { PTHREAD_MUTEX_INITIALIZER, .json = options->json } },
			  .waker = -1 },
		.lock = -1,
		.poller = -1,
		.signals = -1,
		.trim = NEVER,
	};
	struct shared_state *shared = &daemon.list.shared;

	pthread_mutex_lock(&shared->lock);
	notify_init(&daemon.notifier, &shared->log, dirs, &daemon.list.roots);
	shared->link = (struct link){ PTHREAD_MUTEX_INITIALIZER, &shared->log,
				      options->enforcer ? options->enforcer : ENFORCER_SOCKET,
				      options->enforcer != NULL, .fd = -1 };
	if (options->notify)
		shared->notifier = &daemon.notifier;
	if (isolation_give_up_network(err) < 0)
		log_say(&shared->log, "note", NULL, "The daemon %s", err->text);
	int status = daemon_open(&daemon, dirs, err);

	if (status < 0)
		return status;
	for (int64_t due = 0; !daemon.stopping && !daemon.list.orphaned;) {
		uint64_t inputs;

		status = sleep_until(&daemon, due, &inputs);
		if (status < 0)
			return error_set(err, -status, "cannot wait for events");
		due = go_round(&daemon, inputs);
	}
	service_tell("STOPPING=1");
	workspaces_stop(&daemon.list);
	/* SQLite leaves the log behind when the ledger has been moved. */
	ledger_checkpoint(daemon.list.ledger);
	if (daemon.list.orphaned)
		return error_say(err, ESTALE,
				 "the ledger in %s has been removed or replaced, so nothing is "
				 "watched now. Start again with: hostgate watch",
				 dirs->state);
	log_say(&shared->log, "stopped", NULL,
		"Nothing is held from now on; the guard still works.");
	return 0;
}
