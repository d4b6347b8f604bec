/* committed.h: how pending changes stand to what version control records, removes and pushes. */
#ifndef GUARD_COMMITTED_H
#define GUARD_COMMITTED_H

#include "git/command.h"
#include "git/repo.h"
#include "guard/judge.h"

/*
 * Marks the held changes whose stand-ins the command would record, and those whose only copy it
 * would remove. It asks the real tool, so nothing else may be in the command's way.
 */
must_check int committed_mark(struct encounters *encounters, const struct judged_command *command,
			      struct arena *arena, struct error *err);

/*
 * Appends the pending flagged changes (remote, instructs) that "git push ARGS" would carry.
 * A repository in a format that libgit2 cannot read gives none.
 */
must_check int committed_in_push(struct changes *out, struct workspace *workspace,
				 const struct git_place *place, const struct strings *args,
				 struct arena *arena, struct error *err);

/*
 * For a held change, returns a sentence about what a git that was not guarded has done with its
 * file: committed or checked out the held content, so that git shows the file as modified, or
 * committed the approved version in its place. Otherwise NULL. Names in it are not escaped.
 */
const char *committed_explain(struct workspace *workspace, const struct change *change,
			      struct arena *arena);

#endif
