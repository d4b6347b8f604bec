/*
 * The event loop, on one thread. Each round hears a batch of events, gives one workspace a turn
 * and serves one request, so none of the three can starve the others. It sleeps with a timeout
 * only while something is due.
 */
#include "daemon/daemon.h"

#include "base/io.h"
#include "daemon/service.h"
#include "daemon/workspaces.h"

#include <limits.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>

#define FOR_READER (50 * MILLISECOND)
/* After this much work memory is given back, though at most once a second. */
#define BIG_WORK (20 * MILLISECOND)
#define NAP (MILLISECOND / 2)

enum {
	BATCH = 2048,
	FLOOD = 16, /* Rounds with events, each within two naps of the last. */
};

enum input {
	EVENTS = 1,
	SIGNALS = 2,
	REQUESTS = 4,
};

struct daemon {
	struct roster roster;
	struct notifier notifier;
	struct server *server;
	int lock, epoll, signals;
	bool ready, stopping;
	int64_t worked; /* Since memory was last given back. */
	int64_t trim;	/* When it is next. */
	int64_t heard;	/* When the last round with events ended. */
	unsigned streak;
};

static void daemon_close(struct daemon *daemon)
{
	server_close(daemon->server);
	notify_close(&daemon->notifier);
	/* With the queue closed, no watch has to be removed by itself. */
	events_close();
	roster_close(&daemon->roster);
	log_close(&daemon->roster.commons.log);
	drop_fd(&daemon->signals);
	drop_fd(&daemon->epoll);
	drop_fd(&daemon->lock);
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
	return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static bool wait_on(struct daemon *daemon, int fd, enum input input)
{
	struct epoll_event event = { .events = EPOLLIN, .data.u32 = input };

	return fd >= 0 && epoll_ctl(daemon->epoll, EPOLL_CTL_ADD, fd, &event) == 0;
}

static int daemon_open(struct daemon *daemon, const struct dirs *dirs, struct error *err)
{
	daemon->signals = take_signals();
	daemon->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (!wait_on(daemon, daemon->signals, SIGNALS) || chdir("/") < 0)
		return error_set(err, errno, "cannot start the daemon");
	daemon->lock = service_lock(dirs->state, err);
	int events = daemon->lock < 0 ? daemon->lock : events_open(err);
	int status = events < 0 ? events : roster_open(&daemon->roster, dirs, err);

	if (status == 0)
		status = server_open(&daemon->server, dirs->state, roster_answer, &daemon->roster,
				     err);
	if (status < 0)
		return status;
	if (!wait_on(daemon, events, EVENTS) ||
	    !wait_on(daemon, server_fd(daemon->server), REQUESTS))
		return error_set(err, errno, "cannot wait for events");
	return 0;
}

/*
 * Waking the daemon costs a writer more than queueing an event does. So in a flood, such as a
 * checkout, it lets events gather for a moment where they cannot wake it.
 */
static void nap(struct daemon *daemon, int64_t due)
{
	int64_t now = clock_steady();

	if (daemon->streak >= FLOOD && now - daemon->heard < NAP && due > now + NAP)
		nanosleep(&(struct timespec){ .tv_nsec = NAP }, NULL);
}

/* Returns the inputs that are readable, or a negative errno. */
static int sleep_until(struct daemon *daemon, int64_t due)
{
	struct epoll_event ready[3];
	int64_t left = due == NEVER ? 0 : due - clock_steady();
	int64_t ms = left > 0 ? sooner((left + MILLISECOND - 1) / MILLISECOND, INT_MAX) : 0;
	int count = epoll_wait(daemon->epoll, ready, countof(ready), due == NEVER ? -1 : (int)ms);
	int inputs = 0;

	if (count < 0)
		return errno == EINTR ? 0 : -errno;
	for (int i = 0; i < count; i++)
		inputs |= (int)ready[i].data.u32;
	return inputs;
}

static void hear_signals(struct daemon *daemon)
{
	struct signalfd_siginfo info;

	while (read(daemon->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			notify_reap(&daemon->notifier);
		else
			daemon->stopping = true;
	}
}

static void declare_ready(struct daemon *daemon)
{
	size_t count = daemon->roster.wards.len;

	daemon->ready = true;
	daemon->trim = 0;
	log_say(&daemon->roster.commons.log, "ready", NULL, "Watching %zu workspace%s.%s", count,
		count == 1 ? "" : "s", count ? "" : " To add one, run there: hostgate init");
	service_tell("READY=1");
}

static void tidy(struct daemon *daemon, int64_t now)
{
	if (daemon->trim <= now) {
		roster_trim(&daemon->roster);
		daemon->worked = 0;
		daemon->trim = NEVER;
	} else if (daemon->worked > BIG_WORK) {
		daemon->trim = sooner(daemon->trim, now + SECOND);
	}
}

/* Returns when the next round is due. */
static int64_t go_round(struct daemon *daemon, int inputs)
{
	struct roster *roster = &daemon->roster;
	int64_t began = clock_steady();

	if (inputs & SIGNALS)
		hear_signals(daemon);
	if (inputs & EVENTS || roster->draining)
		roster_drain(roster, BATCH);
	roster_turn(roster);
	if (inputs & REQUESTS || server_due(daemon->server) <= began)
		server_turn(daemon->server);
	if (!daemon->ready && roster_is_ready(roster))
		declare_ready(daemon);

	int64_t now = clock_steady(), due = notify_turn(&daemon->notifier, now);

	if (inputs & EVENTS) {
		daemon->streak = began - daemon->heard < 2 * NAP ? daemon->streak + 1 : 0;
		daemon->heard = now;
	}
	daemon->worked += now - began;
	tidy(daemon, now);
	if (log_flush(&roster->commons.log))
		due = sooner(due, now + FOR_READER);
	due = sooner(due, daemon->trim);
	return sooner(due, sooner(roster_due(roster), server_due(daemon->server)));
}

int daemon_run(const struct dirs *dirs, const struct daemon_options *options, struct error *err)
{
	scoped(daemon_close) struct daemon daemon = {
		.lock = -1, .epoll = -1, .signals = -1, .trim = NEVER
	};
	struct commons *commons = &daemon.roster.commons;

	commons->log.json = options->json;
	daemon.notifier = (struct notifier){ .log = &commons->log,
					     .bin = dirs->bin,
					     .roots = &daemon.roster.roots };
	if (options->notify)
		commons->notifier = &daemon.notifier;
	if (service_confine(err) < 0)
		log_say(&commons->log, "note", NULL, "%s", err->text);
	int status = daemon_open(&daemon, dirs, err);

	if (status < 0)
		return status;
	for (int64_t due = 0; !daemon.stopping && !daemon.roster.orphaned;) {
		nap(&daemon, due);
		int inputs = sleep_until(&daemon, due);

		if (inputs < 0)
			return error_set(err, -inputs, "cannot wait for events");
		due = go_round(&daemon, inputs);
	}
	if (daemon.roster.orphaned)
		return error_say(err, ESTALE,
				 "the ledger in %s has been removed or replaced, so nothing is "
				 "watched now. Start again with: hostgate watch",
				 dirs->state);
	service_tell("STOPPING=1");
	log_say(&commons->log, "stopped", NULL,
		"Nothing is held from now on; the guard still works.");
	return 0;
}
