/*
 * The child makes a user, mount and network namespace, builds the tree of files, and becomes
 * bubblewrap. That enters the tree from a second user namespace, in which the command has no
 * power over the mounts or the network of the first.
 *
 * On the way, the child hands out descriptors of what it has made. With those, helpers that stay
 * outside serve the sandbox: its network, its renames and the promotion of its work.
 */
#include "sandbox/launch.h"

#include "base/io.h"
#include "base/path.h"
#include "guard/mark.h"
#include "os/child.h"
#include "os/fs.h"
#include "os/handover.h"
#include "os/isolation.h"
#include "os/kernel.h"
#include "os/renames.h"
#include "sandbox/live.h"
#include "sandbox/mounts.h"
#include "sandbox/proxy.h"
#include "sandbox/publish.h"
#include "sandbox/rename.h"
#include "shim/job.h"
#include "shim/ssh.h"

#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
	START_SECONDS = 300 /* With --direct, the whole workspace is searched for sockets. */
};

struct sandbox {
	pid_t pid;     /* Of bubblewrap, which leads a process group. */
	int status_fd; /* On which bubblewrap reports. */
	bool interactive;
	struct inside inside;
};

/* What a message from the child is, by its first byte. */
enum message {
	MESSAGE_ERROR = 'e', /* Its text follows. */
	MESSAGE_TREE = 't',
	MESSAGE_OVERLAY = 'o',
	MESSAGE_RENAMES = 'r',
	MESSAGE_PROXY = 'p',
	MESSAGE_SSH = 's',
	MESSAGE_FORWARD = 'f', /* The index of its host follows. */
	MESSAGE_USERS = 'u',
	MESSAGE_NETWORK = 'n',
};

struct child {
	const struct plan *plan;
	const struct strings *folders; /* The run's. */
	const char *stage;
	int channel; /* For messages to the parent. Closes on exec. */
	int status_fd;
	bool interactive;
	struct arena arena;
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

/* Takes over fd, which may be a negative errno. */
static int hand_out(struct child *child, enum message message, size_t index, int fd)
{
	if (fd < 0)
		return fd;
	const char *text = arena_printf(&child->arena, "%c%zu", message, index);
	int status = handover_send(child->channel, str_of(text), &fd, 1);

	close(fd);
	return status;
}

static int hand_out_path(struct child *child, enum message message, const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC);

	return hand_out(child, message, 0, fd < 0 ? -errno : fd);
}

/* One port may be named twice, and there may be no IPv6. */
static int forward_port(struct child *child, size_t index, unsigned port)
{
	int status = hand_out(child, MESSAGE_FORWARD, index, stream_listen(AF_INET, port));

	if (status == 0)
		hand_out(child, MESSAGE_FORWARD, index, stream_listen(AF_INET6, port));
	return status == -EADDRINUSE ? 0 : status;
}

/* A socket stays in the network in which it was made, whoever holds it. */
static int start_network(struct child *child, struct error *err)
{
	const struct plan *plan = child->plan;
	scoped(drop_fd) int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int status = fd < 0 ? -errno : isolation_start_loopback(fd);
	struct destination local;

	if (status < 0)
		return error_set(err, -status, "cannot start the sandbox's loopback");
	status = hand_out(child, MESSAGE_PROXY, 0, stream_listen(AF_INET, PLAN_PROXY_PORT));
	for (size_t i = 0; status == 0 && i < plan->hosts.len; i++)
		if (proxy_is_forwarded(&local, plan->hosts.at[i]))
			status = forward_port(child, i, local.port);
	if (status == 0 && plan->ssh_hosts.len)
		status = hand_out(child, MESSAGE_SSH, 0, ssh_socket(true));
	if (status == 0 && plan->published.len)
		status = hand_out_path(child, MESSAGE_USERS, "/proc/self/ns/user", O_RDONLY);
	if (status == 0 && plan->published.len)
		status = hand_out_path(child, MESSAGE_NETWORK, "/proc/self/ns/net", O_RDONLY);
	return status < 0 ? error_set(err, -status, "cannot set up the sandbox's network") : 0;
}

static int hand_out_overlays(struct child *child, struct error *err)
{
	const char *root = path_join(&child->arena, child->stage, "root");
	scoped(drop_fd) int tree = open(root, O_PATH | O_CLOEXEC);
	int status = hand_out_path(child, MESSAGE_TREE, root, O_PATH);

	for (size_t i = 0; status == 0 && i < child->folders->len; i++) {
		scoped(drop_fd) int top = fs_open_beneath(tree, child->folders->at[i] + 1, O_PATH);

		status = top < 0 ? top
				 : hand_out(child, MESSAGE_OVERLAY, 0, mount_open_settings(top));
	}
	/* Without this, only the renaming of folders fails. */
	int renames = status == 0 ? renames_intercept() : -1;

	if (renames >= 0)
		status = hand_out(child, MESSAGE_RENAMES, 0, renames);
	return status < 0 ? error_set(err, -status, "cannot start the sandbox") : 0;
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
	if (status == 0 && !child->plan->direct)
		status = hand_out_overlays(child, &err);
	if (status == 0)
		become_bubblewrap(child, &err);
	const char *text = arena_printf(&child->arena, "%c%s", MESSAGE_ERROR, err.text);

	send(child->channel, text, strlen(text), MSG_NOSIGNAL);
	_exit(EXIT_FAILURE);
}

static void take_descriptor(struct inside *inside, const char *text, int fd, struct arena *arena)
{
	if (*text == MESSAGE_TREE)
		inside->tree = fd;
	else if (*text == MESSAGE_OVERLAY)
		vec_push(arena, &inside->overlays, fd);
	else if (*text == MESSAGE_RENAMES)
		inside->renames = fd;
	else if (*text == MESSAGE_PROXY)
		inside->proxy = fd;
	else if (*text == MESSAGE_SSH)
		inside->ssh = fd;
	else if (*text == MESSAGE_USERS)
		inside->user_namespace = fd;
	else if (*text == MESSAGE_NETWORK)
		inside->network_namespace = fd;
	else
		vec_push(arena, &inside->forwards,
			 (struct forward){ fd, strtoul(text + 1, NULL, 10) });
}

static void close_inside(const struct inside *inside)
{
	const int fds[] = { inside->tree, inside->renames,	  inside->proxy,
			    inside->ssh,  inside->user_namespace, inside->network_namespace };

	for (size_t i = 0; i < countof(fds); i++)
		drop_fd(&fds[i]);
	vec_each (overlay, &inside->overlays)
		close(*overlay);
	vec_each (forward, &inside->forwards)
		close(forward->listener);
}

/* Listens until the child has become bubblewrap. */
static int await_start(int channel, struct inside *inside, struct arena *arena, struct error *err)
{
	stream_timeout(channel, SO_RCVTIMEO, START_SECONDS);
	for (;;) {
		struct handover message;
		int status = handover_receive(&message, channel);

		if (status == -EAGAIN)
			return error_say(err, ETIMEDOUT,
					 "the sandbox's mounts were not made within %d seconds",
					 START_SECONDS);
		if (status < 0)
			return error_set(err, -status, "cannot start the sandbox");
		if (!message.len)
			return 0;
		if (!message.count)
			return error_say(err, ECANCELED, "%s", message.text + 1);
		take_descriptor(inside, message.text, message.fds[0], arena);
	}
}

static void drop_pair(int (*pair)[2])
{
	drop_fd(&(*pair)[0]);
	drop_fd(&(*pair)[1]);
}

static int sandbox_start(struct sandbox *out, struct arena *arena, struct error *err)
{
	const char *stage = path_join(arena, out->inside.run->dir, "stage");
	const struct plan *plan = out->inside.plan;
	scoped(drop_pair) int channel[2] = { -1, -1 };
	scoped(drop_pair) int reports[2] = { -1, -1 };
	pid_t parent = getpid();

	out->interactive = job_is_interactive();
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
	struct child child = { plan,	   &out->inside.run->folders, stage, channel[1],
			       reports[1], out->interactive,	      { 0 } };

	out->pid = fork();
	if (out->pid < 0)
		return error_set(err, errno, "cannot start the sandbox");
	if (out->pid == 0)
		run_child(&child, parent);
	close(take_fd(&channel[1]));
	status = await_start(channel[0], &out->inside, arena, err);
	if (status < 0) {
		kill(out->pid, SIGKILL);
		job_wait(out->pid, out->interactive);
		close_inside(&out->inside);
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

static int serve_and_wait(struct sandbox *sandbox, struct services *ports, struct promotion *live,
			  struct error *err)
{
	struct inside *inside = &sandbox->inside;
	const struct {
		bool wanted;
		helper_main *serve;
		void *context;
		const char *job;
	} jobs[] = {
		{ inside->renames >= 0, rename_serve, NULL, "rename files" },
		{ true, proxy_serve, NULL, "reach the network" },
		{ ports->len > 0, publish_serve, ports, "publish its ports" },
		{ inside->tree >= 0, live_serve, live, "show its work before it ends" },
	};
	pid_t helpers[countof(jobs)];

	for (size_t i = 0; i < countof(jobs); i++) {
		helpers[i] =
			jobs[i].wanted ? helper_start(jobs[i].serve, inside, jobs[i].context) : 0;
		/* The command is under way, and ending it could lose work. */
		if (helpers[i] < 0)
			complain("this run cannot %s: %s", jobs[i].job, strerror(-helpers[i]));
		/* Renames must fail, and not wait for ever, should their helper die. */
		if (jobs[i].serve == rename_serve && inside->renames >= 0)
			close(take_fd(&inside->renames));
	}
	close_inside(inside);
	int ended = sandbox_wait(sandbox, err);

	helpers_stop(helpers, countof(helpers));
	return ended;
}

int sandbox_run(struct plan *plan, struct run *run, const struct launch_options *options,
		struct arena *arena, struct error *err)
{
	struct sandbox sandbox = { .inside = { plan, run, options->state, .tree = -1, .renames = -1,
					       .proxy = -1, .ssh = -1, .user_namespace = -1,
					       .network_namespace = -1 } };
	scoped(services_close) struct services ports = { 0 };
	int status = plan->private_home ? io_mkdirs(plan->private_home, err) : 0;
	struct error ignored;

	if (status == 0)
		status = credentials_mint(plan, arena, err);
	if (status == 0)
		status = publish_listen(&ports, plan, arena, err);
	if (status == 0)
		status = run_create(run, plan, options->state, arena, err);
	if (status < 0)
		return status;
	run_mark(run, RUN_MARK_DROPPED, plan->direct || options->discard);
	plan_setenv(plan, "HOSTGATE_RUN", run->id, arena);
	plan_setenv(plan, AGENT_FOLDER_VARIABLE, plan->root, arena);
	status = sandbox_start(&sandbox, arena, err);
	if (status == 0)
		status = serve_and_wait(&sandbox, &ports, options->live, err);
	if (status < 0 && !run_has_work(run, arena))
		run_drop(run, &ignored);
	return status;
}
