#include "os/child.h"

#include "base/clock.h"
#include "base/io.h"

#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
	OUTPUT_SECONDS = 10
};

char **program_words(const struct strings *argv, struct arena *arena)
{
	char **words = arena_alloc(arena, (argv->len + 1) * sizeof(*words));

	return memcpy(words, argv->at, argv->len * sizeof(*words));
}

int program_exec(const char *program, const struct strings *argv)
{
	scoped(arena_free) struct arena arena = { 0 };
	char **words = program_words(argv, &arena);

	words[0] = arena_strdup(&arena, program);
	/* Unlike execv, it gives a script with no "#!" line to the shell. */
	execvp(program, words);
	int code = errno;

	complain("cannot run %s: %s", program, strerror(code));
	return code == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

/* Takes a signal's default action, whatever this process has inherited or blocked. */
static void raise_default(int number)
{
	sigset_t only, mask;

	sigemptyset(&only);
	sigaddset(&only, number);
	signal(number, SIG_DFL);
	raise(number);
	sigprocmask(SIG_UNBLOCK, &only, &mask);
	sigprocmask(SIG_SETMASK, &mask, NULL);
}

/*
 * What the terminal sends goes to the whole group, so the child has it already. The exception is
 * a hangup, which only a session's leader gets.
 */
static bool needs_passing(const siginfo_t *info, pid_t child)
{
	if (info->si_signo == SIGCHLD)
		return false;
	if (info->si_code == SI_KERNEL)
		return info->si_signo == SIGALRM || info->si_signo == SIGCONT ||
		       (info->si_signo == SIGHUP && getsid(0) == getpid());
	return info->si_pid != child;
}

static int supervise(pid_t child, const sigset_t *all)
{
	for (;;) {
		int status = 0;
		pid_t changed = waitpid(child, &status, WNOHANG | WUNTRACED);
		siginfo_t info;

		if (changed < 0)
			return W_EXITCODE(STATUS_CANNOT_RUN, 0);
		if (changed > 0 && !WIFSTOPPED(status))
			return status;
		if (changed > 0)
			raise_default(WSTOPSIG(status));
		else if (sigwaitinfo(all, &info) > 0 && needs_passing(&info, child))
			kill(child, info.si_signo);
	}
}

int child_run(int *ended, const char *program, const struct strings *argv, struct error *err)
{
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	pid_t parent = getpid();
	sigset_t all, mask;

	fflush(NULL);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &mask);
	pid_t child = fork();

	if (child == 0) {
		if (!child_die_with(parent, SIGKILL))
			_exit(STATUS_CANNOT_RUN);
		signal(SIGCHLD, inherited);
		sigprocmask(SIG_SETMASK, &mask, NULL);
		_exit(program_exec(program, argv));
	}
	int status = child < 0 ? error_set(err, errno, "cannot start %s", program) : 0;

	if (child > 0)
		*ended = supervise(child, &all);
	/* What came while the child ran was meant for the child. */
	while (sigtimedwait(&all, NULL, &(struct timespec){ 0 }) > 0)
		continue;
	sigprocmask(SIG_SETMASK, &mask, NULL);
	return status;
}

int child_mirror(int ended)
{
	if (WIFEXITED(ended))
		return WEXITSTATUS(ended);
	/* A second core file would replace the tool's. */
	prctl(PR_SET_DUMPABLE, 0);
	fflush(NULL);
	raise_default(WTERMSIG(ended));
	return 128 + WTERMSIG(ended);
}

int child_keep_only_streams(void)
{
	return close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
}

bool child_die_with(pid_t parent, int signal)
{
	return prctl(PR_SET_PDEATHSIG, signal) == 0 && getppid() == parent;
}

int child_adopt_orphans(void)
{
	return prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ? -errno : 0;
}

static int child_watch(pid_t child)
{
	long fd = syscall(SYS_pidfd_open, child, 0);

	return fd < 0 ? -errno : (int)fd;
}

/* Returns 0 or a positive errno, as posix_spawn does. */
static int spawn_into(pid_t *child, int output, char **words)
{
	posix_spawn_file_actions_t actions;
	int code = posix_spawn_file_actions_init(&actions);

	if (code)
		return code;
	code = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	if (!code)
		code = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null",
							O_RDONLY, 0);
	if (!code)
		code = posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null",
							O_WRONLY, 0);
	if (!code)
		code = posix_spawn(child, words[0], &actions, NULL, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	return code;
}

static int await_readable(int fd, int64_t deadline)
{
	for (;;) {
		int64_t left = (deadline - clock_steady()) / MILLISECOND;
		struct pollfd wanted = { .fd = fd, .events = POLLIN };
		int ready = left > 0 ? poll(&wanted, 1, (int)left) : 0;

		if (ready >= 0)
			return ready ? 0 : -ETIMEDOUT;
		if (errno != EINTR)
			return -errno;
	}
}

/* Reads until the output ends, and then waits for the child to end too. */
static int collect(struct buf *out, int output, pid_t child)
{
	int64_t deadline = clock_steady() + OUTPUT_SECONDS * SECOND;
	scoped(drop_fd) int end = child_watch(child);
	char block[65536];

	for (ssize_t len = 1; len > 0; buf_add(out, block, (size_t)len)) {
		int status = await_readable(output, deadline);

		if (status < 0)
			return status;
		len = TEMP_FAILURE_RETRY(read(output, block, sizeof(block)));
		if (len < 0)
			return -errno;
	}
	return end < 0 ? end : await_readable(end, deadline);
}

int child_output(struct buf *out, const char *program, const struct strings *argv,
		 struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	char **words = program_words(argv, &arena);
	int ends[2], ended = -1;
	pid_t child = -1;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_set(err, errno, "cannot run %s", program);
	words[0] = arena_strdup(&arena, program);
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	int status = -spawn_into(&child, ends[1], words);

	close(ends[1]);
	if (status == 0) {
		status = collect(out, ends[0], child);
		if (status < 0)
			kill(child, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(child, &ended, 0));
	}
	close(ends[0]);
	signal(SIGCHLD, inherited);
	if (status == -ETIMEDOUT)
		return error_say(err, ETIMEDOUT, "%s did not answer within %d seconds", program,
				 OUTPUT_SECONDS);
	if (status < 0)
		return error_set(err, -status, "cannot run %s", program);
	if (WIFSIGNALED(ended))
		return error_say(err, EIO, "%s was ended by signal %d", program, WTERMSIG(ended));
	if (ended != 0)
		return error_say(err, EIO, "%s failed with status %d", program, WEXITSTATUS(ended));
	return 0;
}

static volatile sig_atomic_t caught, running;

static void on_signal(int number)
{
	int code = errno;

	caught = number;
	if (running > 0)
		kill(running, SIGTERM);
	errno = code;
}

/* A signal that is ignored, as under nohup, stays so. */
static void handle_all(sighandler_t handler)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXFSZ };
	const struct sigaction catching = { .sa_handler = handler, .sa_flags = SA_RESTART };
	struct sigaction inherited;

	for (size_t i = 0; i < countof(numbers); i++)
		if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
			sigaction(numbers[i], &catching, NULL);
}

void child_catch_signals(void)
{
	signal(SIGCHLD, SIG_DFL);
	handle_all(on_signal);
}

int child_caught_signal(void)
{
	return caught;
}

pid_t child_fork(void)
{
	fflush(NULL);
	pid_t child = fork();

	if (child != 0)
		return child;
	handle_all(SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (caught)
		raise(SIGTERM);
	return 0;
}

/* Git's signal handlers can deadlock, so a child that was told to end gets two seconds for it. */
static void await_end(pid_t child)
{
	scoped(drop_fd) int fd = child_watch(child);
	struct pollfd end = { .fd = fd, .events = POLLIN };

	for (int waits = 0; fd >= 0 && poll(&end, 1, 1000) <= 0;) {
		if (caught)
			waits++;
		if (waits > 2)
			kill(child, SIGKILL);
	}
}

int child_wait(pid_t child)
{
	int ended = -1;

	running = child;
	if (caught)
		kill(child, SIGTERM);
	await_end(child);
	TEMP_FAILURE_RETRY(waitpid(child, &ended, 0));
	running = 0;
	return ended;
}
