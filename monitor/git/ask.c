#include "git/ask.h"

#include "base/clock.h"
#include "base/io.h"
#include "git/refs.h"
#include "os/child.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
	MAX_ANSWER = 256 << 20,
	REMOTE_SECONDS = 60, /* The person may have to type a passphrase. */
};

static int become_git(const struct git_runner *runner, const char *const *words, int channel)
{
	struct arena arena = { 0 };
	struct strings argv = { 0 };
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	vec_push(&arena, &argv, "git");
	vec_each (option, &runner->options)
		vec_push(&arena, &argv, *option);
	for (; *words; words++)
		vec_push(&arena, &argv, *words);
	vec_each (variable, &runner->environment) {
		if (strchr(*variable, '='))
			putenv(arena_strdup(&arena, *variable));
		else
			unsetenv(*variable);
	}
	if (dup2(channel, STDIN_FILENO) < 0 || dup2(channel, STDOUT_FILENO) < 0 ||
	    dup2(nowhere, STDERR_FILENO) < 0)
		return STATUS_CANNOT_RUN;
	return program_exec(runner->program, &argv);
}

/* A socket serves both ways, and a write to a git that has ended raises no signal. */
static int start(struct git_batch *batch, const struct git_runner *runner, const char *const *words,
		 struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_set(err, errno, "cannot run %s", runner->program);
	scoped(drop_fd) int ours = ends[0];
	scoped(drop_fd) int theirs = ends[1];
	pid_t child = child_fork();

	if (child == 0)
		_exit(become_git(runner, words, theirs));
	if (child < 0)
		return error_set(err, errno, "cannot run %s", runner->program);
	*batch = (struct git_batch){ .child = child, .fd = take_fd(&ours) };
	return 0;
}

/* Adds to what is unread. Returns 0 at the end of git's output, and otherwise 1. */
static int receive(struct git_batch *batch, const struct git_runner *runner, struct error *err)
{
	int64_t deadline = clock_steady() + runner->patience * SECOND;
	char block[65536];

	if (batch->unread.len > MAX_ANSWER)
		return error_say(err, E2BIG, "%s gave too long an answer", runner->program);
	while (poll(&(struct pollfd){ .fd = batch->fd, .events = POLLIN }, 1, 500) <= 0)
		if (clock_steady() > deadline)
			return error_say(err, ETIMEDOUT, "%s did not answer within %d seconds",
					 runner->program, runner->patience);
	ssize_t len = TEMP_FAILURE_RETRY(read(batch->fd, block, sizeof(block)));

	if (len < 0)
		return error_set(err, errno, "read from %s", runner->program);
	buf_add(&batch->unread, block, (size_t)len);
	return len > 0;
}

/* Returns git's wait status. */
static int finish(struct git_batch *batch, bool cut_short)
{
	int ended = -1;

	close(batch->fd);
	if (cut_short)
		kill(batch->child, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(batch->child, &ended, 0));
	buf_free(&batch->unread);
	*batch = (struct git_batch){ 0 };
	return ended;
}

int git_ask(struct buf *out, const struct git_runner *runner, const char *const *words,
	    struct error *err)
{
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	struct git_batch run = { 0 };
	int status = start(&run, runner, words, err), ended = -1;

	if (status == 0) {
		shutdown(run.fd, SHUT_WR);
		while ((status = receive(&run, runner, err)) > 0)
			continue;
		buf_add(out, buf_str(&run.unread).data, run.unread.len);
		ended = finish(&run, status < 0);
	}
	signal(SIGCHLD, inherited);
	if (status < 0)
		return status;
	if (!WIFEXITED(ended))
		return error_say(err, EIO, "git %s was ended by a signal", words[0]);
	return WEXITSTATUS(ended);
}

static int receive_more(struct git_batch *batch, const struct git_runner *runner, struct error *err)
{
	int status = receive(batch, runner, err);

	if (status == 0)
		return error_say(err, EIO, "git cat-file has failed");
	return status < 0 ? status : 0;
}

/* The answer is "ID TYPE SIZE", the bytes and a line break; or else "ID missing". */
static int read_answer(struct buf *out, const char **type, struct git_batch *batch,
		       const struct git_runner *runner, size_t limit, struct arena *arena,
		       struct error *err)
{
	int status = 0;

	while (status == 0 && !strchr(buf_str(&batch->unread).data, '\n'))
		status = receive_more(batch, runner, err);
	if (status < 0)
		return status;
	size_t start = strcspn(buf_str(&batch->unread).data, "\n") + 1;
	char *header = arena_copy(arena, batch->unread.data, start - 1);
	const char *id = strsep(&header, " ");

	*type = strsep(&header, " ");
	if (!header)
		return error_say(err, ENOENT, "the object %s is missing", id);
	size_t size = strtoull(header, NULL, 10);

	if (size > limit)
		return error_say(err, EFBIG, "the object %s is over the limit of %zu MiB", id,
				 limit >> 20);
	while (status == 0 && batch->unread.len <= start + size)
		status = receive_more(batch, runner, err);
	if (status == 0)
		buf_add(out, batch->unread.data + start, size);
	buf_resize(&batch->unread, 0);
	return status;
}

int git_batch_read(struct buf *out, const char **type, struct git_batch *batch,
		   const struct git_runner *runner, const char *id, size_t limit,
		   struct arena *arena, struct error *err)
{
	static const char *const words[] = { "--no-replace-objects", "cat-file", "--batch", NULL };
	const char *line = arena_printf(arena, "%s\n", id);
	int status = batch->child ? 0 : start(batch, runner, words, err);

	if (status < 0)
		return status;
	if (send(batch->fd, line, strlen(line), MSG_NOSIGNAL) < 0)
		status = error_set(err, errno, "write to git cat-file");
	else
		status = read_answer(out, type, batch, runner, limit, arena, err);
	/* The rest of this answer must not be taken for the next. */
	if (status < 0)
		git_batch_close(batch);
	return status;
}

void git_batch_close(struct git_batch *batch)
{
	if (batch->child)
		finish(batch, true);
}

int git_ask_remote(const char **out, const char *program, const char *address, const char *branch,
		   struct arena *arena, struct error *err)
{
	const char *options[] = { "-C", "/" };
	const char *environment[] = { "GIT_DIR=/dev/null", "GIT_COMMON_DIR", "GIT_WORK_TREE" };
	const struct git_runner runner = { program,
					   { .at = options, .len = countof(options) },
					   { .at = environment, .len = countof(environment) },
					   REMOTE_SECONDS };
	const char *ref = arena_printf(arena, "refs/heads/%s", branch);
	scoped(buf_free) struct buf answer = { 0 };
	int status = git_ask(&answer, &runner,
			     (const char *[]){ "ls-remote", "--", address, ref, NULL }, err);

	*out = NULL;
	if (status > 0)
		return error_say(err, EIO, "git ls-remote failed with status %d", status);
	char *lines = arena_strdup(arena, buf_str(&answer).data);

	/* The pattern also matches other refs that end like it, which anyone might push. */
	for (char *line; status == 0 && (line = strsep(&lines, "\n"));) {
		const char *id = strsep(&line, "\t");

		if (line && streq(line, ref) && refs_is_id(id))
			*out = id;
	}
	return status;
}
