/*
 * An event says which file is being opened, but not what for, nor by which name. The name matters
 * because a writer may rename the file before anyone has looked. Both are in the system call's
 * arguments, which only the opener itself could change.
 */
#include "enforcer/task.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

struct proc_path {
	char text[48];
};

static struct proc_path proc_path(pid_t task, const char *name)
{
	struct proc_path path;

	snprintf(path.text, sizeof(path.text), "/proc/%d/%s", task ? task : getpid(), name);
	return path;
}

/* Gives what there is from offset on, as a string. That is "" after a failure. */
static void read_proc(char *out, size_t size, pid_t task, const char *name, uint64_t offset)
{
	int fd = open(proc_path(task, name).text, O_RDONLY | O_CLOEXEC);
	ssize_t len = fd < 0 ? 0 : pread(fd, out, size - 1, (off_t)offset);

	out[len > 0 ? len : 0] = '\0';
	if (fd >= 0)
		close(fd);
}

pid_t task_process(pid_t thread, uid_t user)
{
	char status[512], users[48];

	if (thread <= 0)
		return 0;
	/* The kernel escapes a newline in the program's name, which comes before these lines. */
	read_proc(status, sizeof(status), thread, "status", 0);
	snprintf(users, sizeof(users), "\nUid:\t%u\t%u\t", user, user);
	const char *process = strstr(status, "\nTgid:\t");

	if (!process || !strstr(status, users))
		return 0;
	return (pid_t)strtol(process + strlen("\nTgid:\t"), NULL, 10);
}

static enum open_purpose purpose_of(uint64_t flags)
{
	if ((flags & O_ACCMODE) == O_RDONLY)
		return OPEN_READ;
	/* With either of these flags, no earlier content is there to be read. */
	if ((flags & O_TRUNC) || (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL))
		return OPEN_WRITE;
	return (flags & O_ACCMODE) == O_WRONLY ? OPEN_WRITE : OPEN_UPDATE;
}

/* The flags are the first member of openat2's structure. */
static uint64_t flags_at(pid_t thread, uint64_t address)
{
	char bytes[sizeof(uint64_t) + 1] = { 0 };
	uint64_t flags;

	read_proc(bytes, sizeof(bytes), thread, "mem", address);
	memcpy(&flags, bytes, sizeof(flags));
	return flags;
}

bool task_describe_open(struct report *question, pid_t thread)
{
	char line[256], *rest;
	uint64_t args[3], name;

	question->code = OPEN_READ;
	question->folder = AT_FDCWD;
	question->text[0] = '\0';
	read_proc(line, sizeof(line), thread, "syscall", 0);
	long call = strtol(line, &rest, 10);

	if (rest == line)
		return strcmp(line, "running\n") != 0;
	for (size_t i = 0; i < 3; i++)
		args[i] = strtoull(rest, &rest, 16);
	switch (call) {
#ifdef SYS_open
	case SYS_open:
		name = args[0];
		question->code = purpose_of(args[1]);
		break;
	case SYS_creat:
		name = args[0];
		question->code = OPEN_WRITE;
		break;
#endif
	case SYS_openat:
	case SYS_openat2:
		question->folder = (int32_t)args[0];
		name = args[1];
		question->code =
			purpose_of(call == SYS_openat ? args[2] : flags_at(thread, args[2]));
		break;
	case SYS_execve:
		name = args[0];
		question->code = OPEN_EXECUTE;
		break;
	case SYS_execveat:
		question->folder = (int32_t)args[0];
		name = args[1];
		question->code = OPEN_EXECUTE;
		break;
	default:
		return true;
	}
	read_proc(question->text, sizeof(question->text), thread, "mem", name);
	return true;
}

struct inode_id task_file(pid_t task, const char *name)
{
	struct stat st;

	if (stat(proc_path(task, name).text, &st) < 0)
		return (struct inode_id){ 0 };
	return (struct inode_id){ st.st_dev, st.st_ino };
}

bool task_shares(pid_t one, pid_t other, const char *name)
{
	struct inode_id file = task_file(one, name);

	return file.inode && inode_id_eq(file, task_file(other, name));
}
