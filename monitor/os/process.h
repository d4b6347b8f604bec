/* process.h: who a process is, what it is doing, and what it may do. */
#ifndef OS_PROCESS_H
#define OS_PROCESS_H

#include "base/buf.h"
#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

/* Differs after every restart of the machine. */
const char *process_boot_id(void);
/* "PID START BOOT", which is never reused, for a process that is running. Else NULL. */
const char *process_identity(pid_t pid, struct arena *arena);
/* The running process that has such an identity, or 0. */
pid_t process_with_identity(const char *identity);
/* When it started, by the coarse clock that files' times come from. INT64_MAX if it has ended. */
int64_t process_start_time(pid_t pid);
/* Whether it is the other one's parent, or that one's, and so on. */
bool process_is_ancestor(pid_t pid, pid_t of);

/* Whether it is running or waiting for a disk, rather than asleep, suspended or gone. */
bool process_is_working(pid_t pid);
bool process_is_suspended(pid_t pid);
/* For people: "process 12 (make, suspended)". */
const char *process_describe(pid_t pid, struct arena *arena);

/* One running program of any user's. */
struct process {
	pid_t pid, parent;
	uid_t user;
	const char *name; /* The kernel's, of at most 15 bytes. */
	long long start;  /* In clock ticks since the boot. */
};

struct processes {
	VEC(struct process);
};

/* Appends all that this process can see, but for the kernel's own. */
must_check int process_list(struct processes *out, struct arena *arena, struct error *err);
/* These give nothing for a process that has ended, or that hides it from this one. */
struct strings process_arguments(pid_t pid, struct arena *arena);
/* As it was when the program started: "NAME=value" each. */
struct strings process_environment(pid_t pid, struct arena *arena);
const char *process_folder(pid_t pid, struct arena *arena);
/* The same for processes that have the same mounts. 0 asks for this one. -1 if it has ended. */
long process_mounts_id(pid_t pid);

/* Whether this process has no_new_privs, or mounts of its own. Every sandbox needs one of them. */
bool process_is_confined(void);

/* Returns false if it has ended. */
bool process_get(struct process *out, pid_t pid, struct arena *arena);
/* What one of its descriptors leads to, or NULL. */
const char *process_file(pid_t pid, int fd, struct arena *arena);
/* Makes absolute a name that it has given with a folder's descriptor, or AT_FDCWD. Or NULL. */
const char *process_path(pid_t pid, int folder, const char *name, struct arena *arena);
/* A path by which this process reaches what another has at an absolute path. */
const char *process_view(pid_t pid, const char *path, struct arena *arena);
/* Whether it has other mounts than this process. False if that cannot be told. */
bool process_has_other_mounts(pid_t pid);
bool process_reads_terminal(pid_t pid);
/* Writes to its standard error if that is a terminal or a pipe. It never waits. */
void process_tell(pid_t pid, struct str text);

#endif
