#include "sandbox/plan.h"

#include "base/io.h"
#include "base/path.h"
#include "os/child.h"
#include "shim/job.h"

#include <signal.h>
#include <sys/wait.h>

enum {
	MAX_VALUE = 64 << 10 /* Of a credential. */
};

void plan_setenv(struct plan *plan, const char *name, const char *value, struct arena *arena)
{
	const char *prefix = arena_printf(arena, "%s=", name);
	const char *setting = arena_printf(arena, "%s%s", prefix, value);

	vec_each (old, &plan->environment)
		if (skip_prefix(*old, prefix)) {
			*old = setting;
			return;
		}
	vec_push(arena, &plan->environment, setting);
}

bool is_variable_name(const char *name)
{
	static const char word[] =
		"0123456789_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

	return *name && !strspn(name, "0123456789") && !name[strspn(name, word)];
}

void credential_add(struct plan *plan, const char *name, const char *command, struct arena *arena)
{
	vec_each (old, &plan->credentials)
		if (streq(old->name, name)) {
			old->command = command;
			return;
		}
	vec_push(arena, &plan->credentials, (struct credential){ name, command });
}

const char *plan_outside_path(const struct plan *plan, struct arena *arena)
{
	const char *root = plan->root;
	struct strings folders = { 0 };
	const char *kept = "";

	io_search_path(&folders, arena);
	vec_each (dir, &folders) {
		scoped(drop_mem) char *real = **dir == '/' ? realpath(*dir, NULL) : NULL;

		if (real && !path_within(real, root) && !path_within(path_clean(arena, *dir), root))
			kept = arena_printf(arena, "%s%s%s", kept, *kept ? ":" : "", *dir);
	}
	return *kept ? kept : "/usr/bin:/bin";
}

/* In the home folder, because tools such as gh run git, which would read the workspace's config. */
static _Noreturn void be_command(const struct plan *plan, const char *command, int output,
				 struct arena *arena)
{
	/* It may ask on the terminal, but piped input is for the sandbox. */
	int input = isatty(STDIN_FILENO) ? STDIN_FILENO : open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
	    chdir(plan->home) == 0 && setenv("PATH", plan_outside_path(plan, arena), 1) == 0)
		execl("/bin/sh", "sh", "-c", command, (char *)NULL);
	_exit(STATUS_CANNOT_RUN);
}

static int capture(struct buf *out, const struct plan *plan, const char *command,
		   struct arena *arena, struct error *err)
{
	int ends[2], ended = 0;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_set(err, errno, "cannot run its command");
	signal(SIGCHLD, SIG_DFL);
	pid_t pid = fork();
	int status = pid < 0 ? -errno : 0;

	if (pid == 0)
		be_command(plan, command, ends[1], arena);
	close(ends[1]);
	if (status == 0)
		status = io_read(out, ends[0], MAX_VALUE);
	close(ends[0]);
	if (pid > 0 && status < 0)
		kill(pid, SIGKILL);
	if (pid > 0)
		TEMP_FAILURE_RETRY(waitpid(pid, &ended, 0));
	if (status == -EFBIG)
		return error_say(err, EFBIG, "its command printed more than the limit of %d KiB",
				 MAX_VALUE >> 10);
	if (status < 0)
		return error_set(err, -status, "cannot run its command");
	if (ended != 0)
		return error_say(err, ECANCELED, "its command failed with status %d",
				 job_status(ended));
	return 0;
}

static int mint(struct plan *plan, const struct credential *credential, struct arena *arena,
		struct error *err)
{
	scoped(buf_free) struct buf value = { 0 };
	int status = capture(&value, plan, credential->command, arena, err);

	if (status < 0)
		return status;
	if (strlen(buf_str(&value).data) != value.len)
		return error_say(err, EINVAL, "its command printed a NUL byte");
	while (value.len && strchr("\r\n", value.data[value.len - 1]))
		buf_resize(&value, value.len - 1);
	if (!value.len)
		return error_say(err, EINVAL, "its command printed nothing");
	plan_setenv(plan, credential->name, value.data, arena);
	return 0;
}

int credentials_mint(struct plan *plan, struct arena *arena, struct error *err)
{
	vec_each (credential, &plan->credentials) {
		int status = mint(plan, credential, arena, err);

		if (status < 0)
			return error_wrap(err, status, "credential %s", credential->name);
	}
	return 0;
}
