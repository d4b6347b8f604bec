/*
 * trampolines.h: making one git command run its hooks through the guard. Needs only libc.
 *
 * That takes two -c options. One points core.hooksPath at a read-only folder of trampolines,
 * which are stubs for "hostgate-guard --hook". The other fixes core.fsmonitor at the value that
 * it has now or, if the repository or a submodule has its own command, at another trampoline.
 */
#ifndef GUARD_TRAMPOLINES_H
#define GUARD_TRAMPOLINES_H

#include "git/command.h"
#include "os/dirs.h"

/* The name that the trampoline for core.fsmonitor goes by. */
#define FSMONITOR_HOOK "fsmonitor"

/*
 * Makes the trampolines and appends the options. There is one for each hook that exists now,
 * and for each that could arrive if the command moves the tree or there are submodules.
 */
int trampolines_make(struct strings *options, const struct git_command *git, bool moves,
		     const struct dirs *dirs, struct arena *arena, struct error *err);

/* Takes those options of an outer git command out of this process's environment. */
void trampolines_leave(const struct dirs *dirs, struct arena *arena);

/* What git would run as a hook without them. */
struct hook {
	const char *path;    /* As git would spell it in $0. NULL if there is no such file. */
	const char *command; /* In place of path, for FSMONITOR_HOOK: a shell command. */
	bool personal;	     /* The person's own config chose it, not the repository's. */
};

/* Describes the git command that is calling a hook. Call trampolines_leave first. */
void hook_caller(struct git_command *git, struct arena *arena);
struct hook hook_find(const struct git_command *git, const char *name, struct arena *arena);
/*
 * Runs the hook, by its path, in place of this process. argv is its name and arguments. Returns
 * an exit status if there is none or it cannot be run.
 */
int hook_exec(const struct hook *hook, const struct strings *argv, struct arena *arena);

#endif
