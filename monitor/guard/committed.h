/* committed.h: how pending changes stand to what git has committed. */
#ifndef GUARD_COMMITTED_H
#define GUARD_COMMITTED_H

#include "guard/incoming.h"

/*
 * Appends the pending flagged changes (remote, instructs) that "git push ARGS" would carry.
 * A repository that cannot be read gives none.
 */
void committed_in_push(struct changes *out, struct workspace *workspace,
		       const struct git_place *place, const struct strings *args,
		       struct arena *arena);

/*
 * For a held change, returns a sentence about what a git that was not guarded has done with its
 * file: committed or checked out the held content, so that git shows the file as modified, or
 * committed the approved version in its place. Otherwise NULL. Names in it are not escaped.
 */
const char *committed_explain(struct workspace *workspace, const struct change *change,
			      struct arena *arena);

#endif
