/*
 * relay.h: guarding the git commands that a git command starts. Needs only libc.
 *
 * Git puts its folder of helpers first on PATH, so its children pass the shims by. A relay is
 * a folder of links to give it instead, in which "git" is a stub for "hostgate-guard --relay".
 * Each command has its own name for that folder.
 */
#ifndef GUARD_RELAY_H
#define GUARD_RELAY_H

#include "git/command.h"
#include "os/dirs.h"

/*
 * Makes a relay for one command, appends git's option for it, and puts the real helpers' folder
 * first on PATH.
 */
int relay_open(const char **folder, struct strings *options, const struct git_command *git,
	       const struct dirs *dirs, struct arena *arena, struct error *err);
/* Removes the relay. Returns whether git, with that wait status, has failed of a refusal. */
bool relay_close(const char *folder, int ended, struct arena *arena);

/* For a child: gives this process the environment that it would have had with no relay. */
void relay_leave(const char *folder, struct arena *arena);
/* For a child: tells the parent, since git passes on few of its children's exit statuses. */
void relay_refuse(const char *folder, struct arena *arena);

#endif
