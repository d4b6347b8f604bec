/*
 * hostgate-enforcer: asks a user's daemon before that user's programs open the files that the
 * daemon has marked. It is the only part of hostgate that runs as root.
 *
 * This process, the listener, reads nothing from anyone. It learns from the kernel who has
 * connected, and starts a session for them, which gives up root before it reads a byte. See
 * session.c. It prints nothing once it listens, so no log can block it.
 */
#include "enforcer/privileges.h"
#include "enforcer/session.h"
#include "enforcer/task.h"

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	/* The kernel lets root have 128 fanotify groups, and other services need a few. */
	MAX_SESSIONS = 112,
	MAX_SESSIONS_OF_A_USER = 4,
	EXIT_USAGE = 2,
};

static const char usage[] =
	"usage: hostgate-enforcer [--socket PATH]\n"
	"Has the kernel ask hostgate before workspace automation is opened. It runs as root.\n"
	"  --socket PATH  Listen there instead of at " ENFORCER_SOCKET "\n";

static struct place {
	pid_t session; /* 0 if the place is free. */
	uid_t user;
} places[MAX_SESSIONS];

static struct sockaddr_un address = { .sun_family = AF_UNIX };

/* Sessions end with the listener. */
static void stop(int number)
{
	(void)number;
	unlink(address.sun_path);
	_exit(EXIT_SUCCESS);
}

static void handle_stops(void (*handler)(int))
{
	signal(SIGTERM, handler);
	signal(SIGINT, handler);
	signal(SIGHUP, handler);
}

static void check_kernel(void)
{
	int group = session_open_group();

	if (group >= 0)
		close(group);
	else if (errno == EPERM)
		errx(EXIT_FAILURE, "it needs root, with the capability CAP_SYS_ADMIN");
	else if (errno == ENOSYS || errno == EINVAL)
		errx(EXIT_FAILURE, "this kernel has no fanotify permission events "
				   "(CONFIG_FANOTIFY_ACCESS_PERMISSIONS)");
	else
		err(EXIT_FAILURE, "cannot use fanotify");
}

static int open_socket(int flags)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);

	if (fd < 0)
		err(EXIT_FAILURE, "cannot make a socket");
	return fd;
}

/* One that was killed has left its socket behind. */
static void remove_stale_socket(void)
{
	struct stat st;

	if (lstat(address.sun_path, &st) < 0 || !S_ISSOCK(st.st_mode))
		return;
	int probe = open_socket(SOCK_NONBLOCK);

	if (connect(probe, (struct sockaddr *)&address, sizeof(address)) == 0 ||
	    errno != ECONNREFUSED)
		errx(EXIT_FAILURE, "%s is in use", address.sun_path);
	close(probe);
	unlink(address.sun_path);
}

static int listen_at(const char *path)
{
	if (!*path || strlen(path) >= sizeof(address.sun_path))
		errx(EXIT_USAGE, "the socket's path has to be 1 to %zu bytes long",
		     sizeof(address.sun_path) - 1);
	memcpy(address.sun_path, path, strlen(path));
	umask(0);
	if (strcmp(path, ENFORCER_SOCKET) == 0)
		mkdir(ENFORCER_FOLDER, 0755);
	remove_stale_socket();
	int fd = open_socket(0);

	/* Any user may connect. */
	umask(0111);
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 || listen(fd, SOMAXCONN) < 0)
		err(EXIT_FAILURE, "cannot listen at %s", path);
	return fd;
}

/* The enforcer's unit gives it mounts of its own, so those of init count as well. */
static bool is_on_the_host(const struct ucred *peer)
{
	if (!task_process(peer->pid, peer->uid) || !task_shares(peer->pid, 0, "ns/user"))
		return false;
	return task_shares(peer->pid, 0, "ns/mnt") || task_shares(peer->pid, 1, "ns/mnt");
}

/* Returns NULL if the user, or everyone together, has as many sessions as they may. */
static struct place *find_place(uid_t user)
{
	struct place *free_place = NULL;
	int count = 0;

	for (struct place *place = places; place < places + MAX_SESSIONS; place++) {
		if (place->session && waitpid(place->session, NULL, WNOHANG) != 0)
			place->session = 0;
		if (!place->session)
			free_place = place;
		else if (place->user == user)
			count++;
	}
	return count < MAX_SESSIONS_OF_A_USER ? free_place : NULL;
}

static void admit(int listener, int client)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	pid_t self = getpid();

	if (getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
		return;
	if (!is_on_the_host(&peer)) {
		session_turn_away(client, "the daemon is in another mount or user namespace");
		return;
	}
	struct place *place = find_place(peer.uid);

	if (!place) {
		session_turn_away(client, "it has too many connections");
		return;
	}
	pid_t session = fork();

	if (session == 0) {
		handle_stops(SIG_DFL);
		close(listener);
		session_run(client, &peer, self);
		_exit(EXIT_SUCCESS);
	}
	if (session < 0)
		session_turn_away(client, "it cannot start another process");
	else
		*place = (struct place){ session, peer.uid };
}

int main(int argc, char **argv)
{
	const char *path = ENFORCER_SOCKET;

	if (argc == 3 && strcmp(argv[1], "--socket") == 0) {
		path = argv[2];
	} else if (argc == 2 && strncmp(argv[1], "--socket=", strlen("--socket=")) == 0) {
		path = argv[1] + strlen("--socket=");
	} else if (argc == 2 && strcmp(argv[1], "--version") == 0) {
		return puts("hostgate-enforcer " HOSTGATE_VERSION) < 0;
	} else if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
		return fputs(usage, stdout) < 0;
	} else if (argc != 1) {
		fputs(usage, stderr);
		return EXIT_USAGE;
	}
	check_kernel();
	int listener = listen_at(path);

	handle_stops(stop);
	signal(SIGCHLD, SIG_DFL);
	if (privileges_limit() < 0)
		err(EXIT_FAILURE, "cannot give up capabilities");
	for (;;) {
		int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		if (client < 0) {
			/* The machine is short of memory or descriptors. */
			sleep(1);
			continue;
		}
		admit(listener, client);
		close(client);
	}
}
