#include "os/child.h"

#include "base/io.h"

#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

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
static void suffer(int number)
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
			suffer(WSTOPSIG(status));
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
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		signal(SIGCHLD, inherited);
		sigprocmask(SIG_SETMASK, &mask, NULL);
		_exit(getppid() == parent ? program_exec(program, argv) : STATUS_CANNOT_RUN);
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
	suffer(WTERMSIG(ended));
	return 128 + WTERMSIG(ended);
}

static pid_t spawn_into(int output, const char *program, char **words)
{
	posix_spawn_file_actions_t actions;
	pid_t child = -1;

	if (posix_spawn_file_actions_init(&actions) != 0)
		return -1;
	if (posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) != 0 ||
	    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) !=
		    0 ||
	    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) !=
		    0 ||
	    posix_spawn(&child, program, &actions, NULL, words, environ) != 0)
		child = -1;
	posix_spawn_file_actions_destroy(&actions);
	return child;
}

bool child_output(struct buf *out, const char *program, const struct strings *argv)
{
	scoped(arena_free) struct arena arena = { 0 };
	char **words = program_words(argv, &arena);
	int ends[2], ended = -1;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return false;
	words[0] = arena_strdup(&arena, program);
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	pid_t child = spawn_into(ends[1], program, words);

	close(ends[1]);
	int status = io_read(out, ends[0], SIZE_MAX);

	close(ends[0]);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, &ended, 0));
	signal(SIGCHLD, inherited);
	return status == 0 && ended == 0;
}
