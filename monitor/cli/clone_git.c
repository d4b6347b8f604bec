/* Runs the person's git for a clone, and notices when the clone is interrupted. */
#include "base/io.h"
#include "base/path.h"
#include "cli/clone.h"
#include "os/child.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static const char *const settings[] = {
	"core.hooksPath=/dev/null",
	"core.fsmonitor=false",
	"maintenance.auto=false",
	/* Refuse every name that some file system takes for ".git". */
	"core.protectNTFS=true",
	"core.protectHFS=true",
	/* An index that libgit2 can read. */
	"core.splitIndex=false",
	"index.skipHash=false",
};

/* A hook or alias that starts hostgate has these set for another repository. */
static const char *const stray_variables[] = {
	"GIT_DIR",	   "GIT_WORK_TREE",    "GIT_COMMON_DIR",
	"GIT_INDEX_FILE",  "GIT_SHALLOW_FILE", "GIT_OBJECT_DIRECTORY",
	"GIT_ATTR_SOURCE", "GIT_CONFIG",       "GIT_ALTERNATE_OBJECT_DIRECTORIES",
};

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

void clone_catch_signals(void)
{
	signal(SIGCHLD, SIG_DFL);
	handle_all(on_signal);
}

int clone_signal(void)
{
	return caught;
}

pid_t clone_fork(void)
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
	scoped(drop_fd) int fd = (int)syscall(SYS_pidfd_open, child, 0);
	struct pollfd end = { .fd = fd, .events = POLLIN };

	for (int waits = 0; fd >= 0 && poll(&end, 1, 1000) <= 0;)
		if (caught && ++waits > 2)
			kill(child, SIGKILL);
}

int clone_wait(pid_t child)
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

const char *clone_path(struct clone *clone, const char *path)
{
	return *path ? path_join(&clone->cx->arena, clone->root, path) : clone->root;
}

static struct strings command_line(struct clone *clone, const struct git_call *call)
{
	struct arena *arena = &clone->cx->arena;
	struct strings argv = { 0 };

	vec_push(arena, &argv, "git");
	vec_push(arena, &argv, "--no-pager");
	vec_push(arena, &argv, "--literal-pathspecs");
	for (size_t i = 0; i < countof(settings); i++) {
		vec_push(arena, &argv, "-c");
		vec_push(arena, &argv, settings[i]);
	}
	if (call->in) {
		vec_push(arena, &argv, "-C");
		vec_push(arena, &argv, clone_path(clone, call->in->dir));
	}
	for (const char *const *word = call->words; *word; word++)
		vec_push(arena, &argv, *word);
	return argv;
}

static int become_git(struct clone *clone, const struct git_call *call, int in, int out)
{
	struct strings argv = command_line(clone, call);

	for (size_t i = 0; i < countof(stray_variables); i++)
		unsetenv(stray_variables[i]);
	/* libgit2 reads no other kind. */
	setenv("GIT_DEFAULT_REF_FORMAT", "files", 1);
	/* Git then refuses local paths and helper programs, as it does for its own submodules. */
	if (call->foreign_url)
		setenv("GIT_PROTOCOL_FROM_USER", "0", 1);
	if ((in >= 0 && dup2(in, STDIN_FILENO) < 0) || dup2(out, STDOUT_FILENO) < 0)
		return STATUS_CANNOT_RUN;
	return program_exec(clone->git, &argv);
}

static int run(struct clone *clone, const struct git_call *call, int in, int out)
{
	pid_t child = clone_fork();

	if (child == 0)
		_exit(become_git(clone, call, in, out));
	if (child < 0)
		return error_set(&clone->cx->err, errno, "cannot start %s", clone->git);
	if (clone_wait(child) == 0 && !caught)
		return 0;
	return error_say(&clone->cx->err, EIO, "git %s failed", call->words[0]);
}

/* A file without a name. It is not in memory, since it may come to the size of the tree. */
static int open_scratch(struct clone *clone, struct str content)
{
	scoped(drop_mem) char *path = xasprintf("%s/.git/tmp_XXXXXX", clone->root);
	scoped(drop_fd) int fd = mkostemp(path, O_CLOEXEC);
	int status = fd < 0 || unlink(path) < 0 ? -errno : io_write(fd, content);

	if (status == 0 && lseek(fd, 0, SEEK_SET) < 0)
		status = -errno;
	return status < 0 ? error_set(&clone->cx->err, -status, "cannot write %s", path)
			  : take_fd(&fd);
}

static int map_file(struct str *out, int fd, struct error *err)
{
	off_t size = lseek(fd, 0, SEEK_END);
	const char *data = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0) : "";

	if (size < 0 || data == MAP_FAILED)
		return error_set(err, errno, "cannot read git's output");
	*out = (struct str){ data, (size_t)size };
	return 0;
}

void drop_mapping(struct str *mapping)
{
	if (mapping->len)
		munmap((void *)mapping->data, mapping->len);
}

int clone_git(struct clone *clone, const struct git_call *call)
{
	scoped(drop_fd) int in = call->input.data ? open_scratch(clone, call->input) : -1;
	scoped(drop_fd) int out = call->output ? open_scratch(clone, str_of("")) : -1;

	if ((call->input.data && in < 0) || (call->output && out < 0))
		return -EIO;
	/* Standard output is for the summary. */
	int status = run(clone, call, in, call->output ? out : STDERR_FILENO);

	return status == 0 && call->output ? map_file(call->output, out, &clone->cx->err) : status;
}

int clone_setting(const char **out, struct clone *clone, const struct checkout *in, const char *key)
{
	scoped(drop_mapping) struct str value = { "", 0 };
	int status = clone_git(
		clone, &(struct git_call){ in, WORDS("config", "-z", "--default=", "--get", key),
					   .output = &value });

	*out = arena_copy(&clone->cx->arena, value.data, value.len);
	return status;
}
