/*
 * A hook has to find itself at its path and be started in the usual way, or it may act otherwise.
 * But the file there can be changed at any moment.
 *
 * A compiled program is opened, compared, and started from that descriptor. A lease keeps writers
 * out from the comparison until the kernel does so itself.
 *
 * A script is read twice by name: the kernel takes the first line, and the interpreter the rest.
 * So a short-lived tracer follows this process through the exec. It checks that the kernel has
 * started the command that the judged first line gives. When the interpreter opens the script,
 * the tracer changes the name, for that one call, to that of a sealed copy of the judged bytes.
 * Then it lets go. If it ends in any other way, the kernel kills the hook.
 */
#include "os/exec.h"

#include "base/path.h"
#include "os/child.h"
#include "os/fs.h"

#include <elf.h>
#include <limits.h>
#include <paths.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>

enum {
	FIRST_LINE_BYTES = 255, /* As in the kernel. */
	/* System calls to follow until the script is opened. A version manager makes thousands. */
	CALLS_BEFORE = 100000,
	/* And after that, since Python first opens it to see whether it is an archive. */
	CALLS_AFTER = 256,
	TRACER_WAIT_SECONDS = 10,
};

struct proc_path {
	char text[32];
};

struct tracer {
	struct arena *arena;
	pid_t hook;
	struct strings names; /* The ways to spell the script's path. */
	struct str command;   /* What the kernel has to start, as in /proc/PID/cmdline, or empty. */
	struct proc_path copy; /* Leads to the sealed copy. */
	uint32_t arch;	       /* The one whose system call numbers are known here. */
	int calls_left;
	bool starting, started; /* The first exec has been entered; it has succeeded. */
	bool opened;		/* The copy has been handed out. */
	uint64_t replaced_at;	/* Where a name is overwritten at the moment, or 0. */
	struct proc_path replaced;
};

enum next_step {
	FOLLOW,
	LET_GO,
	KILL,
};

bool exec_is_compiled(struct str bytes)
{
	return bytes.len >= SELFMAG && memcmp(bytes.data, ELFMAG, SELFMAG) == 0;
}

/* A traced process would not be given them. */
static bool grants_privileges(const char *program)
{
	struct stat st;

	if (stat(program, &st) == 0 && st.st_mode & (S_ISUID | S_ISGID))
		return true;
	return getxattr(program, "security.capability", NULL, 0) > 0;
}

/* The tracer */

static int open_proc(const struct tracer *tracer, const char *name, int flags)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", tracer->hook, name);
	return open(path, flags);
}

/* Gives "" for what cannot be read. */
static void read_name(char name[PATH_MAX], const struct tracer *tracer, uint64_t address)
{
	scoped(drop_fd) int fd = open_proc(tracer, "mem", O_RDONLY);
	ssize_t len = pread(fd, name, PATH_MAX - 1, (off_t)address);

	name[len < 0 ? 0 : len] = '\0';
}

static bool overwrite(const struct tracer *tracer, uint64_t address, const char *bytes,
		      char *former)
{
	scoped(drop_fd) int fd = open_proc(tracer, "mem", O_RDWR);
	size_t len = strlen(tracer->copy.text) + 1;

	if (former && pread(fd, former, len, (off_t)address) != (ssize_t)len)
		return false;
	return pwrite(fd, bytes, len, (off_t)address) == (ssize_t)len;
}

static enum next_step on_open(struct tracer *tracer, int dir_fd, uint64_t address, uint64_t flags)
{
	char name[PATH_MAX];

	read_name(name, tracer, address);
	if (*name != '/' && dir_fd != AT_FDCWD)
		return FOLLOW;
	if (!*name || !strings_has(&tracer->names, path_clean(tracer->arena, name)))
		return FOLLOW;
	/* A script that rewrites itself has to read back what it wrote. */
	if ((flags & O_ACCMODE) != O_RDONLY)
		return tracer->opened ? LET_GO : FOLLOW;
	if (!overwrite(tracer, address, tracer->copy.text, tracer->replaced.text))
		return KILL;
	tracer->replaced_at = address;
	tracer->opened = true;
	tracer->calls_left = CALLS_AFTER;
	return FOLLOW;
}

static enum next_step on_exec(struct tracer *tracer, uint64_t address)
{
	char name[PATH_MAX];

	if (!tracer->started) {
		tracer->starting = true;
		return FOLLOW;
	}
	read_name(name, tracer, address);
	return grants_privileges(name) ? LET_GO : FOLLOW;
}

/* After one of these, an open of the script is its own doing: to lock the file, say. */
static bool ends_loading(uint64_t number, const uint64_t *args)
{
	switch (number) {
	case SYS_execve:
	case SYS_chdir:
	case SYS_fchdir:
		/* A shell moves the script's descriptor out of the way, and reads on from there. */
#ifdef SYS_dup2
	case SYS_dup2:
#endif
	case SYS_dup3:
		return true;
	case SYS_fcntl:
		return args[1] == F_DUPFD || args[1] == F_DUPFD_CLOEXEC;
	default:
		return false;
	}
}

static enum next_step on_entry(struct tracer *tracer, uint64_t number, const uint64_t *args)
{
	if (tracer->calls_left-- == 0)
		return LET_GO;
	if (tracer->opened && ends_loading(number, args))
		return LET_GO;
	switch (number) {
	case SYS_execve:
		return on_exec(tracer, args[0]);
#ifdef SYS_open
	case SYS_open:
		return on_open(tracer, AT_FDCWD, args[0], args[1]);
#endif
	case SYS_openat:
		return on_open(tracer, (int)args[0], args[1], args[2]);
	default:
		return FOLLOW;
	}
}

/* The first exec has returned, and nothing of the new program has run yet. */
static enum next_step on_start(struct tracer *tracer, bool failed)
{
	scoped(drop_fd) int fd = open_proc(tracer, "cmdline", O_RDONLY);
	scoped(buf_free) struct buf command = { 0 };

	if (failed)
		return LET_GO;
	tracer->starting = false;
	tracer->started = true;
	if (!tracer->command.len)
		return FOLLOW;
	if (io_read(&command, fd, tracer->command.len) < 0)
		return KILL;
	return str_eq(buf_str(&command), tracer->command) ? FOLLOW : KILL;
}

static enum next_step on_system_call(struct tracer *tracer)
{
	struct __ptrace_syscall_info call = { 0 };
	uint64_t address = tracer->replaced_at;

	if (ptrace(PTRACE_GET_SYSCALL_INFO, tracer->hook, sizeof(call), &call) < 0)
		return KILL;
	if (!tracer->arch)
		tracer->arch = call.arch;
	if (call.op == PTRACE_SYSCALL_INFO_ENTRY) {
		if (call.arch != tracer->arch)
			return LET_GO;
		return on_entry(tracer, call.entry.nr, call.entry.args);
	}
	if (tracer->starting)
		return on_start(tracer, call.exit.is_error);
	tracer->replaced_at = 0;
	if (address && !overwrite(tracer, address, tracer->replaced.text, NULL))
		return KILL;
	return FOLLOW;
}

static void follow(struct tracer *tracer)
{
	enum next_step step = FOLLOW;
	int status;

	while (step == FOLLOW) {
		if (waitpid(tracer->hook, &status, __WALL) < 0 || !WIFSTOPPED(status))
			return;
		long cause = WSTOPSIG(status);

		if (cause == (SIGTRAP | 0x80)) {
			step = on_system_call(tracer);
			if (step == FOLLOW)
				ptrace(PTRACE_SYSCALL, tracer->hook, 0L, 0L);
		} else if (status >> 16 != PTRACE_EVENT_STOP) {
			ptrace(PTRACE_SYSCALL, tracer->hook, 0L, cause); /* Delivers the signal. */
		} else {
			/* Anything but SIGTRAP is job control, and lasts until a SIGCONT. */
			ptrace(cause == SIGTRAP ? PTRACE_SYSCALL : PTRACE_LISTEN, tracer->hook, 0L,
			       0L);
		}
	}
	if (step == LET_GO)
		ptrace(PTRACE_DETACH, tracer->hook, 0L, 0L);
}

static bool tell(int channel, pid_t pid)
{
	return send(channel, &pid, sizeof(pid), MSG_NOSIGNAL) == sizeof(pid);
}

/* Returns the other side's number, 0 if it has given up, or a negative errno. */
static pid_t hear(int channel)
{
	struct timeval limit = { .tv_sec = TRACER_WAIT_SECONDS };
	pid_t pid = 0;

	if (setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) < 0 ||
	    TEMP_FAILURE_RETRY(recv(channel, &pid, sizeof(pid), 0)) < 0)
		return errno == EAGAIN ? -ETIMEDOUT : -errno;
	return pid;
}

static int sealed_copy(struct str bytes)
{
	scoped(drop_fd) int fd = memfd_create("hook", MFD_ALLOW_SEALING);

	if (fd < 0 || io_write(fd, bytes) < 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) < 0)
		return -1;
	return take_fd(&fd);
}

/* It leaves the terminal's signals and git's pipes behind, and keeps the channel as 0. */
static void run_tracer(struct tracer *tracer, struct str bytes, int channel)
{
	if (setsid() < 0 || dup2(channel, 0) < 0)
		return;
	closefrom(1);
	int copy = sealed_copy(bytes);

	snprintf(tracer->copy.text, sizeof(tracer->copy.text), "/proc/%d/fd/%d", getpid(), copy);
	/* This fails where /proc is missing, or numbers processes for another namespace. */
	if (access(tracer->copy.text, R_OK) < 0 || !tell(0, getpid()) || hear(0) <= 0)
		return;
	if (ptrace(PTRACE_SEIZE, tracer->hook, 0L,
		   (long)(PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL)) < 0)
		return;
	if (ptrace(PTRACE_INTERRUPT, tracer->hook, 0L, 0L) == 0 && tell(0, getpid()))
		follow(tracer);
}

/* The hook's side */

/* Returns 0 once this process is traced, or a negative errno: -ENOTSUP if that is not allowed. */
static int start_tracer(struct tracer *tracer, struct str bytes)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -errno;
	scoped(drop_fd) int channel = ends[0];
	pid_t middle = fork();

	/* Twice, so that the hook has no child that it did not start. */
	if (middle == 0) {
		if (fork() == 0)
			run_tracer(tracer, bytes, ends[1]);
		_exit(0);
	}
	close(ends[1]);
	if (middle < 0)
		return -errno;
	pid_t pid = hear(channel);

	if (pid < 0)
		return pid;
	waitpid(middle, NULL, 0);
	if (pid > 0) {
		/* Yama lets only an ancestor trace unasked. Without Yama this fails. */
		prctl(PR_SET_PTRACER, (unsigned long)pid, 0L, 0L, 0L);
		pid = tell(channel, pid) ? hear(channel) : 0;
	}
	if (pid == 0)
		return -ENOTSUP;
	return pid < 0 ? pid : 0;
}

/* Appends the interpreter and its one argument, as the kernel splits them, if there is one. */
static void read_first_line(struct strings *words, struct str bytes, struct arena *arena)
{
	size_t len = bytes.len < FIRST_LINE_BYTES ? bytes.len : FIRST_LINE_BYTES;
	char *line = arena_copy(arena, bytes.data, len);

	if (!skip_prefix(line, "#!"))
		return;
	char *end = strchrnul(line, '\n');

	while (end[-1] == ' ' || end[-1] == '\t')
		end--;
	*end = '\0';
	line += 2 + strspn(line + 2, " \t");
	if (*line)
		vec_push(arena, words, strsep(&line, " \t"));
	if (line && *line)
		vec_push(arena, words, line + strspn(line, " \t"));
}

static bool is_compiled_file(const char *path)
{
	scoped(drop_fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char start[SELFMAG];

	return read(fd, start, SELFMAG) == SELFMAG &&
	       exec_is_compiled((struct str){ start, SELFMAG });
}

static int exec_script(char **argv, struct str bytes, struct arena *arena, struct error *err)
{
	struct tracer tracer = { .arena = arena, .hook = getpid(), .calls_left = CALLS_BEFORE };
	const char *path = argv[0], *here = io_current_folder(arena);
	scoped(buf_free) struct buf command = { 0 };
	struct strings words = { 0 };

	read_first_line(&words, bytes, arena);
	/*
	 * If the interpreter is a script too, the kernel puts words before it that are not known.
	 */
	bool by_path = words.len && is_compiled_file(words.at[0]);

	/* As git does. */
	if (!words.len)
		vec_push(arena, &words, _PATH_BSHELL);
	for (char **word = argv; *word; word++)
		vec_push(arena, &words, *word);
	if (grants_privileges(words.at[0]))
		return -ENOTSUP;
	vec_each (word, &words)
		buf_add(&command, *word, strlen(*word) + 1);
	if (by_path)
		tracer.command = buf_str(&command);
	vec_push(arena, &tracer.names, path_clean(arena, path));
	vec_push(arena, &tracer.names, path_clean(arena, path_join(arena, here, path)));
	vec_push(arena, &tracer.names, io_resolve(arena, here, path));
	int status = start_tracer(&tracer, bytes);

	if (status < 0)
		return error_set(err, -status, "cannot start the process that watches %s load",
				 path);
	if (by_path) {
		/* Only so is the process named after the script. */
		execv(path, argv);
		return error_set(err, errno, "cannot run %s", path);
	}
	execv(words.at[0], program_words(&words, arena));
	if (errno == ENOEXEC)
		return -ENOTSUP;
	return error_set(err, errno, "cannot run %s", path);
}

int exec_judged(const char *path, struct str bytes, const struct strings *argv, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(buf_free) struct buf now = { 0 };
	char **words = program_words(argv, &arena);
	scoped(drop_fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	if (fd < 0)
		return error_set(err, errno, "cannot run %s", path);
	/* There is no lease on another user's file, nor on some file systems. */
	if (exec_is_compiled(bytes) && fs_has_writer(fd) == 1)
		return error_set(err, ETXTBSY, "cannot run %s", path);
	/* For a script too, in case its interpreter opens it where the tracer does not see. */
	if (io_read(&now, fd, bytes.len) < 0 || !str_eq(buf_str(&now), bytes))
		return error_say(err, ESTALE,
				 "it changed while it was being judged. See: hostgate status");
	words[0] = arena_strdup(&arena, path);
	if (!exec_is_compiled(bytes))
		return exec_script(words, bytes, &arena, err);
	fexecve(fd, words, environ);
	return error_set(err, errno, "cannot run %s", path);
}
