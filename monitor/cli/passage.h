/* passage.h: one command's way through the workspaces that it touches. For exec and check. */
#ifndef CLI_PASSAGE_H
#define CLI_PASSAGE_H

#include "cli/cli.h"
#include "git/command.h"
#include "guard/adopt.h"
#include "guard/incoming.h"
#include "guard/launch.h"
#include "guard/worktree.h"

#include <stdio.h>

/* A workspace on the way. */
struct stop {
	struct registration registration;
	struct workspace *workspace;
	struct command_reads reads;
	struct adoption adoption; /* With no outputs if nothing is to be adopted. */
	struct incoming incoming;
	bool agreed; /* To what is incoming. */
};

struct passage {
	struct context *cx;
	const char *program;
	struct strings argv;	 /* As it was given, but the first word is the program's name. */
	struct git_command *git; /* NULL for any other program. */
	struct strings roots;
	struct launch launch;
	struct invocation invocation;
	const char *title; /* For messages, such as "git commit". */
	bool agent;	   /* The environment shows that an agent is at work. */
	bool supposing;	   /* Nothing is going to be run. */
	struct {
		VEC(struct stop);
	} stops;
};

/* Finds the program for a command line. Fails with -ENOENT or -ELOOP if there is none. */
int passage_start(struct passage *passage, struct context *cx, int argc, char **argv);
/* Reads the roots of the workspaces. Returns 0 inside a sandbox or if there are none, else 1. */
int passage_roots(struct passage *passage);
/*
 * Works out the launch. If that touches a workspace, opens the ledger, the packs and a stop for
 * each. With everything, all that the command writes is to be adopted.
 */
int passage_open(struct passage *passage, bool everything);
/* Opens the stops for a launch and an invocation that the caller has filled in. */
int passage_enter(struct passage *passage);
void passage_close(struct passage *passage);

/* Opens a stop's workspace, anew if it was open, and shows it the files. */
int stop_look(struct passage *passage, struct stop *stop);

static inline bool stop_enforces(const struct stop *stop)
{
	return stop->registration.profile != PROFILE_OBSERVE;
}

/* What stands in the way at a stop. */
struct hindrance {
	struct changes changes;
	enum {
		HINDRANCE_PENDING,
		HINDRANCE_CONTESTED,
		HINDRANCE_RECORDED, /* The command would record their baselines. */
	} kind;
};

int stop_judge(struct hindrance *out, struct passage *passage, struct stop *stop);

/* refusal.c */

/* Whether the person can be asked now, without taking the terminal from another job. */
bool passage_may_ask(const struct passage *passage);
/* Judges every stop, and offers the review. Returns 1 if the way is clear, 0 if it refused. */
int passage_clear(struct passage *passage);
void passage_explain(const struct passage *passage, const struct stop *stop,
		     const struct hindrance *hindrance, FILE *out);
void passage_explain_incoming(const struct passage *passage, const struct stop *stop, FILE *out);

/* passage_git.c */

/* Fills in the stop's incoming, if the command moves its tree. */
int stop_review_incoming(struct passage *passage, struct stop *stop);
/* Like passage_clear, for what git would bring in. Then tells what a push carries. */
int passage_clear_git(struct passage *passage);
/* Opens the windows for what is incoming. */
int passage_admit(struct passage *passage);
/* The command line to run, with pins and, if *relay is then set, a relay to close afterwards. */
int passage_git_argv(struct strings *out, const char **relay, struct passage *passage);

/* exec_hook.c */

/* Judges and runs the hook that argv names. Returns only with an exit status or an error. */
int passage_hook(struct passage *passage, struct context *cx, int argc, char **argv);

#endif
