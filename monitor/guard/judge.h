/* judge.h: gathers how each pending change stands to a command, and asks for the verdict. */
#ifndef GUARD_JUDGE_H
#define GUARD_JUDGE_H

#include "guard/adopt.h"
#include "guard/launch.h"

/* Fills in what the launch does in the workspace at root. Returns false if nothing. */
bool launch_reads(struct command_reads *out, const struct launch *launch,
		  const struct invocation *invocation, const char *root, struct arena *arena);

/* What a command comes to in one workspace. */
struct reach {
	struct encounters encounters; /* One for each pending change, with whether it is read. */
	struct entries trees;	      /* The installed ones. They last until the next update. */
	bool unhashed;		      /* Nothing is known of one of those. */
	bool sets_aside;	      /* It runs a script whose tool does. */
	bool build_script;	      /* It runs a file that has such a name as configure. */
	bool hook_outputs; /* From the daemon, if it reads everything: adopt_has_hook_outputs. */
};

/* Reconciles, and finds what a command reads, as the files are at this moment. */
must_check int judge_reach(struct reach *out, struct workspace *workspace,
			   const struct command_reads *reads, struct reconcile *how,
			   struct arena *arena, struct error *err);

/* One command in one workspace. */
struct judged_command {
	struct workspace *workspace;
	const struct invocation *invocation;
	const struct command_reads *reads;
	const struct strings *words;   /* With any alias expanded. */
	const struct git_command *git; /* NULL for any other program. */
	const struct adoption *adoption;
	const char *program, *cwd;
	bool scanned; /* The workspace has been, by this process. */
};

/*
 * Gives the verdict on what the command has been found to reach. If the workspace has not been
 * scanned here, a refusal is not final: only a scan shows what is being adopted or is in conflict.
 */
must_check int judge_command(struct command_verdict *out, const struct judged_command *command,
			     struct reach *reach, struct arena *arena, struct error *err);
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
