/*
 * adopt.h: approving what the person's own command writes, because its inputs were approved.
 *
 * An installer's outputs are those that a pack declares. A build's are also the installed trees
 * and the files that approved automation names, as far as they are gated and not in HEAD.
 *
 * The order is adopt_prepare, judge_command, adopt_begin, the command, then adopt_find and
 * decision_approve until nothing is found, and windows_close. The workspace may be opened anew
 * between them.
 */
#ifndef GUARD_ADOPT_H
#define GUARD_ADOPT_H

#include "guard/launch.h"
#include "quarantine/decision.h"
#include "quarantine/findings.h"

struct adoption {
	struct outputs outputs; /* One with no rules stands for everything. */
	bool builds;
	const struct strings *argv;
	struct strings scripts; /* Those whose outputs adopt_follow_scripts has added. */
	pid_t shell;		/* The owner of a typed command's windows. 0 if this process is. */

	struct changes before; /* What was pending at the start. */
	int64_t start;
	const char *head;  /* The commit that was checked out then, or NULL. */
	const char *agent; /* One that has been at work since, for people. Or NULL. */
};

struct adoptions {
	VEC(struct adoption);
};

/* Those that may lie in the git folder that all worktrees share, at this path in its workspace. */
struct outputs adopt_shared_outputs(const struct outputs *outputs, const char *folder,
				    const struct policy *policy, struct arena *arena);

static inline bool adopt_is_planned(const struct adoption *adoption)
{
	return adoption->builds || adoption->outputs.len;
}

static inline void adopt_nothing(struct adoption *adoption)
{
	adoption->builds = false;
	adoption->outputs.len = 0;
}

/*
 * For a command that the person's shell starts itself, such as ./configure. Both are in run.c.
 *
 * Call the first once request_clear or guard_check has let the request pass. It returns 1 if it has
 * begun an adoption, and 0 if the command has nothing to adopt. Whatever else the line writes
 * counts as that command's, so do not call it for a line that also copies, unpacks or downloads.
 *
 * Call the second at the next prompt, with a request that has only its dirs, arena, err, progress
 * and prompts. It approves or asks, and closes all of the shell's windows.
 */
struct guard_request;
must_check int adopt_begin_typed(struct guard_request *request, pid_t shell);
must_check int adopt_finish_typed(struct guard_request *request, pid_t shell);

/* The installer's output that a change belongs to, or NULL. */
const struct output *adopt_output_of(const struct change *change, const struct adoption *adoption,
				     struct workspace *workspace, struct arena *arena);
/*
 * The pending changes that ancestors of this process are to adopt. An installer's scripts may use
 * what it has just written.
 */
struct changes adopt_under_way(struct workspace *workspace, struct arena *arena);
/* Likewise for another process. */
struct changes adopt_under_way_above(pid_t process, struct workspace *workspace,
				     struct arena *arena);
/* The output that a change belongs to, be it an installer's or a build's. Or NULL. */
const struct output *adopt_declared_output(const struct change *change,
					   const struct adoption *adoption,
					   struct workspace *workspace, struct arena *arena);

/* Hashes the trees that an installer writes, so that an earlier change to one is pending. */
must_check int adopt_prepare(const struct adoption *adoption, struct workspace *workspace,
			     seal_progress *progress, struct error *err);
/* Whether the program, or the script that it is given, is approved automation: that is a build. */
bool adopt_runs_automation(const struct launch *launch, struct workspace *workspace,
			   struct arena *arena);

/* Whether that could be so, by the ledger alone. */
bool adopt_may_run_automation(const struct launch *launch, struct workspace *workspace,
			      struct arena *arena);
/* Whether the packs know a file by its name as one that builds, as configure does. */
bool adopt_is_build_script(const struct entry *entry, const struct policy *policy);

/*
 * Gives a build the outputs of the build scripts that it runs, as a makefile may run configure.
 * If one of those has an unapproved input, nothing is adopted.
 */
void adopt_follow_scripts(struct adoption *adoption, const struct command_reads *reads,
			  struct workspace *workspace, struct arena *arena);

/* Whether builds have written files that a hook leads to. Then adopt_begin needs the scan. */
bool adopt_has_hook_outputs(struct workspace *workspace, struct arena *arena);
/* Reconciles, and hashes every installed tree. */
must_check int adopt_hash_trees(struct workspace *workspace, seal_progress *progress,
				struct error *err);
/*
 * Notes how things stand, and opens the windows that leave the declared outputs in place. For a
 * build all trees have to have been hashed.
 */
must_check int adopt_begin(struct adoption *adoption, struct workspace *workspace,
			   struct arena *arena, struct error *err);
/* Appends the adoptions that other processes have begun for a shell. */
void adopt_recall(struct adoptions *out, pid_t shell, struct workspace *workspace,
		  struct arena *arena);

/* Whether an output may be an installed tree, which has to be hashed to be found. */
bool adopt_wants_trees(const struct adoption *adoption, const struct policy *policy);

/* Whether adopt_find could find anything among these, which are all that is pending. */
bool adopt_may_find(const struct adoption *adoption, const struct encounters *pending);
/* Appends the pending changes that are the command's outputs, as of the last reconcile. */
must_check int adopt_find(struct changes *out, const struct adoption *adoption,
			  struct workspace *workspace, struct arena *arena, struct error *err);
/* Once the command has ended: an agent that may have written beside it, for people. Or NULL. */
const char *adopt_rival(const struct adoption *adoption, struct workspace *workspace,
			struct arena *arena);
/* Whether an output is the person's whoever wrote it: they typed it, or it has only moved. */
bool adopt_is_certain(const struct change *change, const struct adoption *adoption,
		      struct workspace *workspace, struct arena *arena);

#endif
