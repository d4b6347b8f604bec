/*
 * The child makes a user, mount and network namespace, builds the tree of files, and becomes
 * bubblewrap. That enters the tree from a second user namespace, in which the command has no
 * power over the mounts or the network of the first.
 */
#include "sandbox/launch.h"

#include "base/io.h"
#include "base/path.h"
#include "guard/mark.h"
#include "os/child.h"
#include "os/isolation.h"
#include "os/kernel.h"
#include "sandbox/mounts.h"
#include "sandbox/proxy.h"
#include "shim/job.h"

#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
	START_SECONDS = 300 /* With --direct, the whole workspace is searched for sockets. */
};

struct sandbox {
	pid_t pid;     /* Of bubblewrap, which leads a process group. */
	int listener;  /* In the sandbox's network, for the proxy out here to accept from. Or -1. */
	int status_fd; /* On which bubblewrap reports. */
	bool interactive;
};

struct child {
	const struct plan *plan;
	const char *stage;
	int channel; /* To the parent: the listener, or an error. Closes on exec. */
	int status_fd;
	bool interactive;
	struct arena arena;
};

union control {
	struct cmsghdr header;
	char space[CMSG_SPACE(sizeof(int))];
};

const char *sandbox_program(void)
{
	static const char *const places[] = { "/usr/bin/bwrap", "/usr/local/bin/bwrap",
					      "/run/current-system/sw/bin/bwrap" };

	for (size_t i = 0; i < countof(places); i++)
		if (access(places[i], X_OK) == 0)
			return places[i];
	return NULL;
}

static int enter_namespaces(struct error *err)
{
	int status = isolation_enter();

	if (status == 0)
		return 0;
	return error_say(
		err, -status,
		"cannot make a user namespace: %s. The sysctls user.max_user_namespaces and "
		"kernel.unprivileged_userns_clone have to be above 0; for AppArmor and "
		"containers, see CAVEATS in hostgate(1)",
		strerror(-status));
}

static int send_listener(int channel, int listener)
{
	union control control = { .header = { .cmsg_len = CMSG_LEN(sizeof(int)),
					      .cmsg_level = SOL_SOCKET,
					      .cmsg_type = SCM_RIGHTS } };
	struct msghdr message = { .msg_iov = &(struct iovec){ "", 1 },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };

	memcpy(CMSG_DATA(&control.header), &listener, sizeof(listener));
	return sendmsg(channel, &message, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

/* A socket stays in the network in which it was made, whoever holds it. */
static int start_network(const struct child *child, struct error *err)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(PLAN_PROXY_PORT),
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	scoped(drop_fd) int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int status = fd < 0 ? -errno : isolation_start_loopback(fd);

	if (status < 0)
		return error_set(err, -status, "cannot start the sandbox's loopback");
	if (!child->plan->hosts.len)
		return 0;
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(fd, SOMAXCONN) < 0 || send_listener(child->channel, fd) < 0)
		return error_set(err, errno, "cannot listen for the proxy");
	return 0;
}

static void add_words(struct buf *out, const char *const *words)
{
	for (; *words; words++)
		buf_add(out, *words, strlen(*words) + 1);
}

#define ADD(out, ...) add_words(out, (const char *const[]){ __VA_ARGS__, NULL })

static void describe(struct buf *out, struct child *child, int filter)
{
	const struct plan *plan = child->plan;
	struct arena *arena = &child->arena;
	const char *root = path_join(arena, child->stage, "root");

	ADD(out, "--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts",
	    "--unshare-cgroup-try", "--die-with-parent", "--cap-drop", "ALL");
	/* The kernel lets root start a sandbox of its own only with this. */
	if (geteuid() == 0)
		ADD(out, "--cap-add", "CAP_SETFCAP");
	ADD(out, "--bind", root, "/", "--proc", "/proc", "--dev", "/dev", "--chdir", plan->cwd);
	ADD(out, "--seccomp", arena_printf(arena, "%d", filter));
	ADD(out, "--json-status-fd", arena_printf(arena, "%d", child->status_fd));
	vec_each (mount, &plan->mounts)
		if (path_within(mount->path, "/dev/shm")) {
			ADD(out, "--bind", path_join(arena, root, "dev/shm"), "/dev/shm");
			break;
		}
	vec_each (setting, &plan->environment) {
		size_t len = strcspn(*setting, "=");

		ADD(out, "--setenv", arena_copy(arena, *setting, len), *setting + len + 1);
	}
}

/* The options travel in memory, since a command line is public and a variable may be secret. */
static int write_options(struct child *child, struct error *err)
{
	scoped(buf_free) struct buf words = { 0 };
	int filter = kernel_memory_file(str_of(""));
	int status = filter < 0 ? filter : isolation_write_filter(filter);

	if (status < 0)
		return error_set(err, -status, "cannot make the seccomp filter");
	describe(&words, child, filter);
	int options = kernel_memory_file(buf_str(&words));

	if (options < 0)
		return error_set(err, -options, "cannot start bubblewrap");
	if (lseek(filter, 0, SEEK_SET) < 0 || fcntl(filter, F_SETFD, 0) < 0 ||
	    fcntl(options, F_SETFD, 0) < 0 || fcntl(child->status_fd, F_SETFD, 0) < 0)
		return error_set(err, errno, "cannot start bubblewrap");
	return options;
}

static int become_bubblewrap(struct child *child, struct error *err)
{
	struct arena *arena = &child->arena;
	struct strings argv = { 0 };

	if (child_keep_only_streams() < 0)
		return error_set(err, errno, "cannot close the open files");
	int options = write_options(child, err);

	if (options < 0)
		return options;
	const char *start[] = {
		"bwrap", "--args",    arena_printf(arena, "%d", options),
		"--",	 JOB_STARTER, child->interactive ? JOB_INTERACTIVE : JOB_PLAIN
	};

	for (size_t i = 0; i < countof(start); i++)
		vec_push(arena, &argv, start[i]);
	for (char *const *word = child->plan->argv; *word; word++)
		vec_push(arena, &argv, *word);
	vec_push(arena, &argv, NULL);
	execve(sandbox_program(), (char *const *)argv.at, (char *const[]){ NULL });
	return error_set(err, errno, "cannot run %s", sandbox_program());
}

static _Noreturn void run_child(struct child *child, pid_t parent)
{
	struct error err = { "hostgate has ended" };

	job_enter(child->interactive);
	int status = enter_namespaces(&err);

	if (status == 0 && !child_die_with(parent, SIGKILL))
		status = -ESRCH;
	if (status == 0)
		status = mounts_build(child->plan, child->stage, &err);
	if (status == 0)
		status = start_network(child, &err);
	if (status == 0)
		become_bubblewrap(child, &err);
	send(child->channel, err.text, strlen(err.text) + 1, MSG_NOSIGNAL);
	_exit(EXIT_FAILURE);
}

/* Listens until the child has become bubblewrap. */
static int await_start(int channel, int *listener, struct error *err)
{
	setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = START_SECONDS },
		   sizeof(struct timeval));
	for (;;) {
		union control control;
		struct msghdr message = { .msg_iov =
						  &(struct iovec){ err->text, sizeof(err->text) },
					  .msg_iovlen = 1,
					  .msg_control = &control,
					  .msg_controllen = sizeof(control) };
		ssize_t len = TEMP_FAILURE_RETRY(recvmsg(channel, &message, MSG_CMSG_CLOEXEC));

		if (len < 0 && errno == EAGAIN)
			return error_say(err, ETIMEDOUT,
					 "the sandbox's mounts were not made within %d seconds",
					 START_SECONDS);
		if (len <= 0)
			return len < 0 ? error_set(err, errno, "cannot start the sandbox") : 0;
		if (!CMSG_FIRSTHDR(&message))
			return -ECANCELED;
		memcpy(listener, CMSG_DATA(&control.header), sizeof(*listener));
	}
}

static void drop_pair(int (*pair)[2])
{
	drop_fd(&(*pair)[0]);
	drop_fd(&(*pair)[1]);
}

static int sandbox_start(struct sandbox *out, const struct plan *plan, const char *stage,
			 struct error *err)
{
	scoped(drop_pair) int channel[2] = { -1, -1 };
	scoped(drop_pair) int reports[2] = { -1, -1 };
	pid_t parent = getpid();

	*out = (struct sandbox){ .listener = -1, .interactive = job_is_interactive() };
	if (!sandbox_program())
		return error_say(err, ENOENT,
				 "the sandbox needs bubblewrap, and there is no /usr/bin/bwrap. "
				 "Install the package 'bubblewrap'");
	signal(SIGCHLD, SIG_DFL);
	fflush(NULL);
	/* So that this process can wait for the sandbox's init. */
	int status = child_adopt_orphans();

	if (status < 0)
		return error_set(err, -status, "cannot start the sandbox");
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) < 0 ||
	    pipe2(reports, O_CLOEXEC | O_NONBLOCK) < 0)
		return error_set(err, errno, "cannot start the sandbox");
	struct child child = { plan, stage, channel[1], reports[1], out->interactive, { 0 } };

	out->pid = fork();
	if (out->pid < 0)
		return error_set(err, errno, "cannot start the sandbox");
	if (out->pid == 0)
		run_child(&child, parent);
	close(take_fd(&channel[1]));
	status = await_start(channel[0], &out->listener, err);
	if (status < 0) {
		kill(out->pid, SIGKILL);
		job_wait(out->pid, out->interactive);
		drop_fd(&out->listener);
		return status;
	}
	out->status_fd = take_fd(&reports[0]);
	return 0;
}

static int sandbox_wait(const struct sandbox *sandbox, struct error *err)
{
	static const char init_key[] = "\"child-pid\":";
	scoped(drop_fd) int fd = sandbox->status_fd;
	scoped(buf_free) struct buf report = { 0 };
	int ended = job_wait(sandbox->pid, sandbox->interactive);

	io_read(&report, fd, 1 << 16);
	const char *found = strstr(buf_str(&report).data, init_key);
	pid_t init = found ? (pid_t)strtol(found + strlen(init_key), NULL, 10) : 0;

	/* bubblewrap ends with the command, but the rest only ends with the init. */
	if (init > 0 && waitpid(init, NULL, WNOHANG) == 0 && kill(init, SIGKILL) == 0)
		TEMP_FAILURE_RETRY(waitpid(init, NULL, 0));
	if (!strstr(buf_str(&report).data, "\"exit-code\"") && job_status(ended) == EXIT_FAILURE)
		return error_say(err, ECANCELED, "bubblewrap could not start the sandbox");
	return job_status(ended);
}

static int serve_and_wait(const struct sandbox *sandbox, const struct plan *plan, const char *log,
			  struct error *err)
{
	if (sandbox->listener < 0)
		return sandbox_wait(sandbox, err);
	pid_t proxy = proxy_start(sandbox->listener, log, &plan->hosts, err);

	close(sandbox->listener);
	/* The command is under way, and ending it could lose work. */
	if (proxy < 0)
		complain("%s. This run has no network", err->text);
	int ended = sandbox_wait(sandbox, err);

	if (proxy > 0)
		proxy_stop(proxy);
	return ended;
}

int sandbox_run(struct plan *plan, struct run *run, bool discard, const char *state,
		struct arena *arena, struct error *err)
{
	int status = plan->private_home ? io_mkdirs(plan->private_home, err) : 0;
	struct sandbox sandbox;
	struct error ignored;

	if (status == 0)
		status = credentials_mint(plan, arena, err);
	if (status == 0)
		status = run_create(run, plan, state, arena, err);
	if (status < 0)
		return status;
	run_mark(run, RUN_MARK_DROPPED, plan->direct || discard);
	plan_setenv(plan, "HOSTGATE_RUN", run->id, arena);
	plan_setenv(plan, AGENT_FOLDER_VARIABLE, plan->root, arena);
	status = sandbox_start(&sandbox, plan, path_join(arena, run->dir, "stage"), err);
	if (status == 0)
		status = serve_and_wait(&sandbox, plan, netlog_path(state, run->id, arena), err);
	if (status < 0 && !run_has_work(run, arena))
		run_drop(run, &ignored);
	return status;
}
