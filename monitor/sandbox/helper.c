#include "sandbox/helper.h"

#include "base/io.h"
#include "os/child.h"

#include <signal.h>
#include <sys/wait.h>

static void block_stopping(int how)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGTERM);
	sigprocmask(how, &set, NULL);
}

pid_t helper_start(helper_main *serve, struct inside *inside, void *context)
{
	/* If it were ignored until the helper has got going, a short run would wait for ever. */
	sighandler_t inherited = signal(SIGTERM, SIG_DFL);
	pid_t parent = getpid(), pid = fork();

	if (pid != 0) {
		int code = errno;

		signal(SIGTERM, inherited);
		return pid < 0 ? -code : pid;
	}
	if (!child_die_with(parent, SIGKILL) || setsid() < 0)
		_exit(EXIT_FAILURE);
	signal(SIGPIPE, SIG_IGN);
	block_stopping(SIG_UNBLOCK);
	/* To a helper, the run is another process's. */
	struct run run = *inside->run;

	close(take_fd(&run.lock_fd));
	inside->run = &run;
	serve(inside, context);
	_exit(EXIT_SUCCESS);
}

void helpers_stop(const pid_t *helpers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (helpers[i] > 0)
			kill(helpers[i], SIGTERM);
	for (size_t i = 0; i < count; i++)
		if (helpers[i] > 0)
			TEMP_FAILURE_RETRY(waitpid(helpers[i], NULL, 0));
}

int helper_begin_step(const struct inside *inside)
{
	struct error ignored;
	int claim = run_claim(inside->run, &ignored);

	block_stopping(SIG_BLOCK);
	return claim;
}

void helper_end_step(int claim)
{
	drop_fd(&claim);
	block_stopping(SIG_UNBLOCK);
}
