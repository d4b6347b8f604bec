/* upstream.h: the person's trust in a project's past, and in a branch that they follow. */
#ifndef QUARANTINE_UPSTREAM_H
#define QUARANTINE_UPSTREAM_H

#include "git/repo.h"
#include "quarantine/workspace.h"
#include "store/upstream.h"

/* Fills in *out, in arena, for the commit that a revision names. Fails with -ENOENT for none. */
must_check int past_find(struct past *out, const struct git_place *place, const char *revision,
			 struct arena *arena, struct error *err);
must_check int past_trust(struct workspace *workspace, const struct past *past, struct error *err);
/* Ends the trust in every past. What is in place stays accepted while it stays there. */
must_check int pasts_end(struct workspace *workspace, struct error *err);

/*
 * Fills in *out, but for its tip, from a name such as "origin/main". NULL stands for the current
 * branch's upstream, and fails with -ENOENT if there is none. The remote's address has to be an
 * approved one, so the workspace has to be reconciled.
 */
must_check int followed_find(struct followed *out, struct workspace *workspace,
			     const struct git_place *place, const char *name, struct arena *arena,
			     struct error *err);
/* Whether its address is a path that the workspace's writer can write too. */
bool followed_is_exposed(const struct followed *followed, struct workspace *workspace);
must_check int followed_begin(struct workspace *workspace, const struct followed *followed,
			      struct error *err);
/* What has been approved stays so. Fails with -ENOENT if no such branch is followed. */
must_check int followed_end(struct workspace *workspace, const char *name, struct error *err);

/* Whether git would act on nothing unreviewed in a workspace that has been reconciled. */
bool git_is_reviewed(struct workspace *workspace);

#endif
