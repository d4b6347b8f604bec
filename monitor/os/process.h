/* process.h: naming processes and boots, in ways that are never reused. */
#ifndef OS_PROCESS_H
#define OS_PROCESS_H

#include "base/mem.h"

#include <stdint.h>
#include <sys/types.h>

/* Differs after every restart of the machine. */
const char *process_boot_id(void);

/* Numbered as in proc(5). */
enum process_field {
	PROCESS_PARENT = 4,
	PROCESS_START = 22, /* In clock ticks since the boot. */
};

/* A number from a process's stat file. -1 unless the process is running. */
int64_t process_field(pid_t pid, enum process_field number);
/* "PID START BOOT" for a process that is running, or NULL. */
const char *process_identity(pid_t pid, struct arena *arena);

#endif
