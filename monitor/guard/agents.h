/*
 * agents.h: whether an agent is at work in a workspace.
 *
 * Without root a write has no author. So what changes during one of the person's commands is taken
 * for theirs only if, at its start and at its end, nobody else is seen who could have written it.
 */
#ifndef GUARD_AGENTS_H
#define GUARD_AGENTS_H

#include "policy/policy.h"

/*
 * Looks for a sandbox that can write the workspace at root, an agent that was started in it, or a
 * descendant of either. Returns NULL if there is none. Otherwise it returns words for people, such
 * as "process 12 (claude)". If the processes cannot be listed, it returns words that say so.
 */
const char *agent_at_work_in(const char *root, const struct policy *policy, struct arena *arena);
/* Likewise, but only among this process's ancestors, and for an agent rather than a sandbox. */
const char *agent_above_in(const char *root, const struct policy *policy, struct arena *arena);

#endif
