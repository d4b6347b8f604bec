/* judge.h: from a command line to what it reads in a workspace. */
#ifndef GUARD_JUDGE_H
#define GUARD_JUDGE_H

#include "guard/launch.h"
#include "quarantine/workspace.h"

struct workspaces {
	VEC(struct workspace *);
};

/* Fills in what the launch does in the workspace at root. Returns false if nothing. */
bool launch_reads(struct command_reads *out, const struct launch *launch,
		  const struct invocation *invocation, const char *root, struct arena *arena);

/*
 * Answers the daemon's "check": fills *answer with "clear" and its features if nothing in these
 * workspaces, which events have kept current, is in the way, and if hostgate has nothing to review,
 * adopt or say around the command. Otherwise with "ask". how is as for workspace_judge.
 */
void judge_quickly(struct strings *answer, const struct launch *launch,
		   const struct workspaces *workspaces, const struct policy *policy,
		   struct reconcile *how, struct arena *arena);

#endif
