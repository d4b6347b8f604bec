/* cli.h: what the commands share. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "quarantine/decision.h"

enum exit_status {
	EXIT_FINE = 0,
	EXIT_PENDING = 1,
	EXIT_ERROR = 2,
	EXIT_REFUSED = 126,
};

/* What a command has opened. main releases it. */
struct context {
	struct arena arena;
	struct dirs dirs;
	struct error err;
	const struct subcommand *command;
	struct strings *given; /* For each of its options: the values, with "" for a flag. */
	struct policy *policy;
	struct ledger *ledger;
	const char *root; /* Of the workspace that has been looked up, or NULL. */
	struct workspace *workspace;
	/* From the daemon, once the workspace is refreshed. */
	bool daemon, watching;
	struct strings holes;
};

/*
 * A command gets its own name as argv[0], then its operands; its options have been parsed. It
 * returns an exit status, or a negative errno with cx->err filled in, which main prints.
 */
typedef int cli_command(struct context *cx, int argc, char **argv);

struct cli_option {
	const char *name;  /* Without the dashes. */
	const char *value; /* What its value is called in the help. NULL for a flag. */
	const char *help;  /* NULL keeps it out of the help. */
	char letter;	   /* Its short form, or 0. */
};

#define JSON_OPTION                                  \
	{                                            \
		.name = "json", .help = "Print JSON" \
	}

enum {
	ANY_NUMBER = -1
};

/* Each command's file defines NAME_command, and commands.h lists it. */
struct subcommand {
	const char *name;
	const char *usage;   /* What follows the name. */
	const char *summary; /* One short line. NULL keeps the command out of the help. */
	const char *details; /* More for its own help, in lines of up to 78 columns. Or NULL. */
	const struct cli_option *options; /* Ends with a NULL name. Or NULL. */
	int least, most;		  /* How many operands it takes. */
	bool runs_another;		  /* Its first operand ends its options. */
	cli_command *run;
};

/* Whether an option of the running command was given, and its last value or NULL. */
bool cli_flag(const struct context *cx, const char *name);
const char *cli_value(const struct context *cx, const char *name);
/* Every value of an option that may be repeated, in order. */
const struct strings *cli_values(const struct context *cx, const char *name);
/* Fails for wrong usage, pointing to the command's help. */
int cli_misuse(struct context *cx, const char *fmt, ...) printf_like(2, 3);
/* Fails likewise if more than one of the options was given. The names end with NULL. */
int cli_exclusive(struct context *cx, const char *const *names);
/* Reads a length of time such as "90s", "30m", "2h", "7d" or "4w", in nanoseconds. */
int cli_duration(struct context *cx, const char *text, int64_t *out);

/* Each opens its member of the context, unless that is open already. */
int cli_policy(struct context *cx);
int cli_ledger(struct context *cx, bool create);
/*
 * The workspace around dir, or around the current folder if that is NULL. Also opens the rest.
 * Fails with -ESRCH if there is none, and with -ENOENT if its folder has gone.
 */
int cli_workspace(struct context *cx, const char *dir);
/* Finds that workspace's record, which needs only the ledger and no folder. */
int cli_registration(struct context *cx, const char *dir, struct registration *out);
/* Makes a path absolute, and resolves the links in as much of it as exists. */
int cli_resolve(struct context *cx, const char *path, const char **out);
/* Closes all that is open. */
void cli_close(struct context *cx);

/* Lets the daemon catch up if there is one, then walks, seals and reconciles without holding. */
int cli_refresh(struct context *cx);
/* Has the daemon, if there is one, act on what the ledger says now, and waits for that. */
void cli_sync(struct context *cx);

/* A seal_progress that keeps one line up to date on standard error, if that is a terminal. */
void cli_progress(const char *path, size_t files, uint64_t bytes, bool done);

/*
 * Registers dir as `hostgate init DIR` does, asking the person. It fails, registering nothing,
 * if there is no terminal. It leaves the workspace closed.
 */
int cli_init(struct context *cx, const char *dir);

/* Whether the environment shows a coding agent. The policy has to be open. */
bool cli_agent_at_work(const struct context *cx);
/* Whether there is a person to ask: standard input and standard error are terminals. */
bool cli_interactive(void);

/*
 * Goes through pending changes with the person, on the terminal. Returns how many are left
 * undecided, or a negative errno.
 */
int cli_review(struct context *cx, struct workspace *workspace, const struct changes *changes);
/* Shows changes as one group and asks one question about them all. 1 means yes and 0 no. */
int cli_confirm(struct context *cx, const struct changes *changes, const char *question);

#endif
