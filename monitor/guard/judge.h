/* judge.h: gathers how each pending change stands to a command, and asks for the verdict. */
#ifndef GUARD_JUDGE_H
#define GUARD_JUDGE_H

#include "guard/adopt.h"
#include "guard/launch.h"

/* Fills in what the launch does in the workspace at root. Returns false if nothing. */
bool launch_reads(struct command_reads *out, const struct launch *launch,
		  const struct invocation *invocation, const char *root, struct arena *arena);

/* One command in one workspace. */
struct judged_command {
	struct workspace *workspace;
	const struct invocation *invocation;
	const struct command_reads *reads;
	const struct strings *words;   /* With any alias expanded. */
	const struct git_command *git; /* NULL for any other program. */
	const struct adoption *adoption;
	const char *program, *cwd;
};

/* Reconciles first, and hashes the installed trees that the command reads. */
must_check int judge_command(struct command_verdict *out, const struct judged_command *command,
			     seal_progress *progress, struct arena *arena, struct error *err);
/* For the file that git is about to run as a hook, in a workspace that has been judged. */
must_check int judge_hook(struct command_verdict *out, struct workspace *workspace,
			  const char *path, struct arena *arena, struct error *err);

/*
 * For the daemon: whether nothing is in the command's way, and hostgate has nothing to review,
 * adopt or say around it. Any doubt gives false, and the guard then judges for itself.
 */
bool judge_quickly(struct workspace *workspace, const struct command_reads *reads,
		   const struct invocation *invocation, struct reconcile *how, struct arena *arena);

#endif
