/* records.h: whether a git command would record a held file's baseline in its place. */
#ifndef GUARD_RECORDS_H
#define GUARD_RECORDS_H

#include "git/command.h"
#include "quarantine/workspace.h"

/*
 * Appends the held changes to tracked files that the command takes from the work tree. words
 * have any alias expanded. It asks the real git, so nothing else may be in the command's way.
 */
void records_held(struct changes *out, struct workspace *workspace, const struct git_command *git,
		  const struct strings *words, struct arena *arena);

#endif
