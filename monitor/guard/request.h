/*
 * request.h: the one path from a command line to its verdict, for exec, check and trampolines.
 *
 * A request finds its targets, which are the workspaces that the command touches. It judges what
 * is pending in each, and then what git would bring in. Refusals are explained here, so all that
 * a caller adds is a way to ask the person.
 *
 * Where a daemon watches, its scan is consulted first. The workspace is scanned here only if that
 * does not clear the command, or if a later step needs more than the daemon tells.
 */
#ifndef GUARD_REQUEST_H
#define GUARD_REQUEST_H

#include "guard/consult.h"
#include "guard/incoming.h"

#include <stdio.h>

/* How to ask the person. The calls fail as usual, filling in the request's error. */
struct guard_prompts {
	/* Goes through pending changes, and returns how many are left undecided. */
	int (*review)(void *context, struct workspace *workspace, const struct changes *changes);
	/* Shows changes and asks one question about them all. 1 means yes and 0 no. */
	int (*confirm)(void *context, struct workspace *workspace, const struct changes *changes,
		       const char *question);
	/* As review, with one more choice: the sandbox. Sets *contain if the person takes that. */
	int (*review_or_contain)(bool *contain, void *context, struct workspace *workspace,
				 const struct changes *changes);
	void *context;
};

struct guard_target {
	struct registration registration;
	struct workspace *workspace;
	struct command_reads reads;
	struct adoption adoption;
	struct incoming incoming;
	bool warm;	      /* The daemon's scan stands in for the workspace's, which is empty. */
	bool focused;	      /* It is not warm, but has not been walked either: see focus.h. */
	bool sets_aside;      /* As in its reach, once it has been judged. */
	struct claims claims; /* For the daemon to confirm. */
	bool refilled;	      /* Its folder was empty or gone, and a clone is to fill it. */
};

struct guard_request {
	/* The caller sets these, and zeroes the rest. */
	struct dirs *dirs;
	struct arena *arena;
	struct error *err;
	struct strings argv; /* Its first word becomes the program's bare name. */
	seal_progress *progress;
	const struct guard_prompts *prompts; /* NULL if there is nobody to ask. */
	bool adopt_all;			     /* Approve whatever automation the command writes. */
	bool uncontained;		     /* Keep it out of the sandbox, whatever the profile. */
	bool starts_agent;		     /* The program is one, whatever the packs say. */
	const char *relay; /* The relay that the command has come through, or NULL. */

	const char *program;
	const char *title;	 /* For messages, such as "git commit". */
	struct git_command *git; /* NULL for any other program. */
	struct strings roots;
	struct launch launch;
	struct invocation invocation;
	struct policy *policy;
	struct ledger *ledger;
	bool agent;	 /* The environment has an agent's mark. */
	bool supposing;	 /* Nothing is going to be run. */
	bool rehearsing; /* Files that a hook depends on are being claimed. */
	struct {
		VEC(struct guard_target);
	} targets;
};

void guard_request_free(struct guard_request *request);

/*
 * Returns 1 if the command would be refused, and 0 if not. Appends the changes that are in its way
 * to found, and explains them on out, unless that is NULL.
 */
must_check int guard_check(struct changes *found, struct guard_request *request, FILE *out);

/*
 * These run the command, or the git hook that argv names, in place of this process if they can.
 * Otherwise they return its exit status, STATUS_CANNOT_RUN after a refusal, or a negative errno.
 */
must_check int guard_run(struct guard_request *request);
must_check int guard_run_hook(struct guard_request *request);

/* The rest is shared by request.c, run.c and hook.c. */

/* Finds the program. Fails with -ENOENT or -ELOOP if there is none. */
must_check int request_find_program(struct guard_request *request);
/* Reads the roots of the workspaces. Returns 0 inside a sandbox or if there are none, else 1. */
must_check int request_read_roots(struct guard_request *request);
/* Likewise, and for 1 opens the policy and the ledger. */
must_check int request_open_ledger(struct guard_request *request);
/* Works out the launch and the invocation, and opens the targets. */
must_check int request_open(struct guard_request *request);
/* Opens the targets of a launch and an invocation that the caller has filled in. */
must_check int request_open_targets(struct guard_request *request);
/* Judges what is pending, and offers the review. Returns 1 if the way is clear, 0 if it refused. */
must_check int request_clear(struct guard_request *request);
/* Likewise for what git would bring in. Then tells what a push carries. */
must_check int request_clear_git(struct guard_request *request);
/* Whether the person can be asked now, without taking the terminal from another job. */
bool request_may_ask(const struct guard_request *request);
/* What the packs say of a git command. Zeroed for one that they do not list, or another program. */
const struct command *request_git_rule(const struct guard_request *request);

/* Opens a target's workspace, anew if it was open, and shows it the files. */
must_check int target_look(struct guard_request *request, struct guard_target *target);
/* Likewise, but leaves it warm if a daemon says within this time that it is watching. */
must_check int target_open(struct guard_request *request, struct guard_target *target,
			   int timeout_ms);
/* Has the daemon say what these reads reach, if the target is warm. Otherwise returns false. */
must_check bool target_consult(struct reach *out, struct guard_request *request,
			       struct guard_target *target, const struct command_reads *reads);
/* Says what is in the way, and what to do about it. */
void target_explain(const struct guard_request *request, const struct guard_target *target,
		    const struct command_verdict *verdict, FILE *out);

static inline bool target_enforces(const struct guard_target *target)
{
	return target->registration.profile != PROFILE_OBSERVE;
}

#endif
