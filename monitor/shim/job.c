#include "shim/job.h"

#include "base/io.h"
#include "os/child.h"

#include <signal.h>
#include <sys/wait.h>

enum {
	GRACE_SECONDS = 10 /* From a request to end until the sandbox is killed. */
};

static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2 };

struct job {
	pid_t leader;
	int terminal;	  /* Or -1. */
	pid_t foreground; /* The job's group that last had the terminal. */
	bool has_terminal;
	bool inner; /* This process is inside, and leaves the terminal to the one outside. */
	bool ending;
};

/* In a pipeline the terminal stays with the others, such as a pager, until the command needs it. */
bool job_is_interactive(void)
{
	return isatty(STDOUT_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

static void give_terminal(int terminal, pid_t group)
{
	sighandler_t former = signal(SIGTTOU, SIG_IGN);

	tcsetpgrp(terminal, group);
	signal(SIGTTOU, former);
}

static void fatal_signals(sigset_t *set)
{
	struct sigaction action;

	sigemptyset(set);
	for (size_t i = 0; i < countof(fatal); i++)
		if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(set, fatal[i]);
}

void job_enter(bool interactive)
{
	sigset_t set;

	fatal_signals(&set);
	sigprocmask(SIG_BLOCK, &set, NULL);
	setpgid(0, 0);
	if (interactive)
		give_terminal(STDIN_FILENO, getpid());
}

/* Returns once this process has been continued. */
static void stop(pid_t whom, int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	kill(whom, number);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

static void follow_stop(struct job *job, int cause)
{
	bool asks = cause == SIGTTIN || cause == SIGTTOU;
	bool wants = asks || job->has_terminal;

	if (job->has_terminal) {
		job->foreground = tcgetpgrp(job->terminal);
		give_terminal(job->terminal, getpgrp());
	}
	/* The kernel drops a SIGTSTP where no shell is left, and the job would ask for ever. */
	if (!asks)
		stop(0, SIGTSTP);
	else if (tcgetpgrp(job->terminal) != getpgrp())
		stop(getpid(), SIGSTOP);
	job->has_terminal = wants && tcgetpgrp(job->terminal) == getpgrp();
	if (job->has_terminal)
		give_terminal(job->terminal, job->foreground);
}

static void on_stop(struct job *job, int cause)
{
	if (job->inner)
		stop(0, cause);
	else if (job->terminal >= 0)
		follow_stop(job, cause);
	kill(-job->leader, SIGCONT);
}

static void on_signal(struct job *job, int number)
{
	if (number <= 0 || number == SIGCHLD)
		return;
	kill(-job->leader, number == SIGALRM ? SIGKILL : number);
	if ((number == SIGTERM || number == SIGHUP) && !job->ending) {
		job->ending = true;
		alarm(GRACE_SECONDS);
	}
}

static int supervise(struct job *job)
{
	sigset_t set, former;
	int ended = 0;

	fatal_signals(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGALRM);
	sigaddset(&set, SIGTSTP);
	sigaddset(&set, SIGWINCH);
	sigprocmask(SIG_BLOCK, &set, &former);
	for (pid_t pid; (pid = waitpid(job->leader, &ended, WNOHANG | WUNTRACED)) >= 0;) {
		if (pid == 0)
			on_signal(job, sigwaitinfo(&set, NULL));
		else if (WIFSTOPPED(ended))
			on_stop(job, WSTOPSIG(ended));
		else
			break;
	}
	alarm(0);
	/* What was meant for the command must not end the promotion of its work. */
	while (sigtimedwait(&set, NULL, &(struct timespec){ 0 }) > 0)
		continue;
	sigprocmask(SIG_SETMASK, &former, NULL);
	return ended;
}

int job_wait(pid_t leader, bool interactive)
{
	scoped(drop_fd) int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK);
	struct job job = { leader, terminal, leader, .has_terminal = interactive };
	int ended = supervise(&job);

	if (job.has_terminal)
		give_terminal(terminal, getpgrp());
	return ended;
}

static int become(char **argv)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execvp(argv[0], argv);
	if (errno == ENOENT) {
		complain("%s is not in the sandbox. To see what is: hostgate run --explain",
			 argv[0]);
		return STATUS_NOT_FOUND;
	}
	complain("cannot run %s: %s", argv[0], strerror(errno));
	return STATUS_CANNOT_RUN;
}

/* bubblewrap's group has no number in here, and a shell needs one for job control. */
int job_start(char **argv, bool interactive)
{
	if (!interactive)
		return become(argv);
	struct job job = { .leader = fork(), .inner = true };

	if (job.leader < 0) {
		complain("cannot run %s: %s", argv[0], strerror(errno));
		return STATUS_CANNOT_RUN;
	}
	if (job.leader == 0) {
		job_enter(true);
		return become(argv);
	}
	setpgid(job.leader, job.leader);
	return job_status(supervise(&job));
}

int job_status(int ended)
{
	return WIFSIGNALED(ended) ? 128 + WTERMSIG(ended) : WEXITSTATUS(ended);
}
