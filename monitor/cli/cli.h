/* cli.h: what the commands share. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "guard/request.h"
#include "quarantine/follow.h"
#include "quarantine/registration.h"
#include "report/json.h"
#include "report/screen.h"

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
	bool sandboxed;	  /* Then the ledger can at most be read. Known once that is open. */
	const char *root; /* Of the workspace that has been looked up, or NULL. */
	struct workspace *workspace;
	struct loadout *loadout; /* Of a run, or NULL. */
	/* From the daemon, once the workspace is refreshed. */
	bool daemon, watching;
	struct strings holes;
	struct many *many; /* While the command goes through several workspaces. Else NULL. */
	bool stopped;	   /* The person has quit, so no further workspace is gone through. */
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

#define ALL_OPTION                                                  \
	{                                                           \
		.name = "all", .help = "Every registered workspace" \
	}
#define RECURSIVE_OPTION                                                                           \
	{                                                                                          \
		.name = "recursive", .letter = 'r', .help = "Every workspace at or below each DIR" \
	}

enum {
	ANY_NUMBER = -1
};

/* Each command's file defines NAME_command, and COMMANDS lists it. */
struct subcommand {
	const char *name;
	const char *usage;   /* What follows the name. */
	const char *summary; /* One short line. NULL keeps the command out of the help. */
	const char *details; /* More for its own help, in lines of up to 78 columns. Or NULL. */
	const struct cli_option *options; /* Ends with a NULL name. Or NULL. */
	int least, most;		  /* How many operands it takes. */
	bool runs_another;		  /* Its first operand ends its options. */
	/* It makes a decision that is the person's: always, or with one of these words. */
	bool decides;
	const char *const *decides_with; /* Ends with NULL. Or NULL. */
	bool heeds_mark; /* An agent is not refused it, since it leaves the decision out itself. */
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
/* Brings the registry up to date with the folders, and with any around path. */
int cli_follow(struct context *cx, const char *path);
/* Makes a path absolute, and resolves the links in as much of it as exists. */
int cli_resolve(struct context *cx, const char *path, const char **out);
/* A word as a suggested command needs it. */
const char *cli_quote(struct context *cx, const char *word);
/* The real git, past any shim, or NULL if there is none. */
const char *cli_git(struct context *cx);
/* Closes all that is open. */
void cli_close(struct context *cx);

/* Lets the daemon catch up if there is one, then walks, seals and reconciles without holding. */
int cli_refresh(struct context *cx);
/* Likewise for a command that then needs only the ledger, so that a daemon's scan will do. */
int cli_refresh_ledger(struct context *cx);
/* Has the daemon, if there is one, act on what the ledger says now, and waits for that. */
void cli_sync(struct context *cx);

/* A seal_progress that keeps one line up to date on standard error, if that is a terminal. */
void cli_progress(const char *path, size_t files, uint64_t bytes, bool done);

/*
 * Registers dir as `hostgate init DIR` does, asking the person. It fails, registering nothing,
 * if there is no terminal. It leaves the workspace closed.
 */
int cli_init(struct context *cx, const char *dir);

/* A request for the guard, with nobody to ask. The words end with NULL. */
struct guard_request cli_request(struct context *cx, char **words);

/* How a request asks the person. */
struct guard_prompts cli_prompts(struct context *cx);

/* Whether there is a person to ask: standard input and standard error are terminals. */
bool cli_interactive(void);

/*
 * Goes through pending changes with the person, on the terminal. Returns how many are left
 * undecided, or a negative errno.
 */
int cli_review(struct context *cx, struct workspace *workspace, const struct changes *changes);
/* Likewise, with a choice that ends the review and sets *contain. */
int cli_review_or_contain(bool *contain, struct context *cx, struct workspace *workspace,
			  const struct changes *changes);
/* Shows changes as one group and asks one question about them all. 1 means yes and 0 no. */
int cli_confirm(struct context *cx, struct workspace *workspace, const struct changes *changes,
		const char *question);

/* agent.c */

/* The decision that hostgate's arguments make, such as "approve" or "runs drop". Or NULL. */
const char *cli_decision_in(const struct strings *words, struct arena *arena);
/* Fails with -EPERM if an agent is running this command. */
int cli_refuse_agent(struct context *cx, const char *decision);
/* Whether a command, without "hostgate", decides and an agent is reading. Takes the context. */
bool cli_withholds(void *context, const char *command);

/* options.c */

/*
 * Parses the options of cx->command into cx->given, and leaves argv[0] and the operands in argv.
 * Returns how many those are, 0 if the help was asked for, or a negative errno.
 */
int options_parse(struct context *cx, int argc, char **argv);
void options_help(const struct subcommand *command);

/* place.c: which folder a command means. Needs no ledger */

/*
 * Gives the absolute path of dir, which has to be a folder. For NULL that is the registered
 * workspace around the current folder, else the top of its git work tree, else that folder.
 */
int place_find(struct context *cx, const char *dir, const char **out);

/* Fails if root contains what the writer must not reach, and warns if it contains hostgate. */
int place_check(struct context *cx, const char *root);

/* Gives $HOME, cleaned but with its links. */
int place_home(struct context *cx, const char **out);

/* many.c: one command over several workspaces */

struct many {
	struct json json; /* With --json: the open list of workspaces. */
	struct strings
		closing; /* Sentences that hold for them all. Each is printed once, at the end. */
};

/* Whether the command line names several, or has --all or --recursive. */
bool many_asked(const struct context *cx, int argc);
/* The roots of the registered workspaces that it names. The operands end with NULL. */
int many_workspaces(struct context *cx, char **dirs, struct strings *out);
/* Likewise the folders that it names, or with --recursive the git work trees in them. */
int many_repositories(struct context *cx, char **dirs, struct strings *out);
/* Calls one for each root. A failure is reported and stops no other. Returns the worst status. */
int many_run(struct context *cx, const struct strings *roots,
	     int (*one)(struct context *cx, const char *root));
/* Start and end the JSON about one workspace: a document, or else an item of that list. */
struct json many_json_begin(struct context *cx);
void many_json_end(const struct context *cx, struct json *json);

/* choose.c: from ids and paths to a workspace and its changes */

/*
 * Finds a change in any state by its id, preferring the workspace around the current folder.
 * Returns 1 if word names one, 0 if it may be a path, or a negative errno.
 */
int choose_id(struct context *cx, const char *word, struct change *out);
/* The same for a word that has to be an id. Returns 0 or a negative errno. */
int choose_only_id(struct context *cx, const char *word, struct change *out);

/*
 * Opens the workspace that an id or path belongs to; for NULL, the one around the current folder.
 */
int choose_workspace(struct context *cx, const char *word);
/* Also refreshes it. A file that cannot be dealt with is reported, and stops nothing else. */
int choose_fresh_workspace(struct context *cx, const char *word);

/* Makes a path absolute. A link in a workspace is the writer's, and is not followed. */
int choose_absolute(struct context *cx, const char *word, const char **out);
/* Makes it relative to the open workspace's root. */
int choose_path(struct context *cx, const char *word, const char **out);

/* The pending changes of a workspace. */
int choose_pending(struct context *cx, struct workspace *workspace, struct changes *out);

/* A change that has a rival among these, or NULL. */
const struct change *choose_rival(const struct workspace *workspace, const struct changes *changes);

struct change_choice {
	struct changes changes; /* Each once. Only those named by id may be other than pending. */
	bool by_path;		/* Some word was a path. */
	const char *unmatched;	/* The first path at which nothing is pending, or NULL. */
};

/* Resolves words, which end with NULL, in the open workspace. */
int choose_changes(struct context *cx, char **words, const struct changes *pending,
		   struct change_choice *out);

/* decision.c: what the commands that decide have in common */

/*
 * Approves or rejects changes, having looked at their files again, since the person may have
 * taken a while. outcome is CHANGE_APPROVED or CHANGE_REJECTED.
 */
int decision_make(struct context *cx, struct workspace *workspace, enum change_state outcome,
		  const struct changes *changes, struct decision *decision);
/* Reconciles after a decision, and lets the daemon act on it. */
int decision_settle(struct context *cx, struct workspace *workspace);

/* Lists what was decided under a title such as "Approved", and what of it is still held. */
void decision_show(const struct screen *screen, const char *title, const struct changes *done);
void decision_show_set_aside(const struct screen *screen, const struct decision *decision);
/* Settles the open workspace, then prints what was decided and what is pending, as text or JSON. */
int decision_finish(struct context *cx, const char *title, const struct decision *decision);

/* Runs approve or reject. The words end with NULL. */
int decision_command(struct context *cx, enum change_state outcome, char **words);

/* settings.c */

/* Stores the record, notes what happened in the history, and lets the daemon act on it. */
int settings_save(struct context *cx, struct registration *registration, const char *what,
		  const char *detail);
/* "until you resume" or "until TIME" while the workspace is paused, and otherwise NULL. */
const char *settings_pause(const struct registration *registration, struct arena *arena);

/* Writes the record's members into the open object, or as all of a command's output. */
void settings_json(struct json *json, const struct registration *registration);
void settings_print_json(const struct registration *registration);
/* Likewise, with the changes that the command speaks of. */
void settings_print_changes(const struct registration *registration, const struct changes *changes);
/* The workspace's pending changes that pass a test, as the ledger has them. */
int settings_pending(struct changes *out, struct context *cx,
		     const struct registration *registration, bool (*test)(const struct change *));

/* edit.c */

/*
 * Opens the person's editor on a file, or on a change's version of it if that is not NULL, and puts
 * what they save in the workspace. Returns 1 if they saved anything new, and 0 if not.
 */
int edit_file(struct context *cx, struct workspace *workspace, const char *path,
	      const struct change *change, struct decision *decision);

/* status.c */

/* A way in which it is not. */
struct hole {
	const char *kind, *says;
	const char *command; /* What mends it, without "hostgate". Or NULL. */
	const char *brief;   /* For --short, if it is worth a line at every prompt. Or NULL. */
	const char *other;   /* Another program's command, with which says ends. Or NULL. */
	bool local;	     /* The command has to be run in the workspace. */
};

struct holes {
	VEC(struct hole);
};

/* Gives those of the context's workspace, which has been refreshed. */
int status_holes(struct context *cx, struct holes *out);
/* A sentence on whether the enforcer is on, and what is open without it. */
const char *status_of_enforcer(bool on);

/* loadout.c */

struct plan;

/* Applies the loadout that --loadout names, or else the one that the plan's command chooses. */
int cli_choose_loadout(struct context *cx, struct plan *plan);
/* Just before the run: offers to bring the person's things, and briefs the model. */
int cli_furnish_home(struct context *cx, struct plan *plan);

/* run.c */

struct run;

/* Promotes a run's work, and says on standard error what became of it. */
int run_promote(struct context *cx, const struct run *run);
/* Says what became of runs whose terminal had gone when they ended. */
void run_print_unread(struct context *cx);
/* The first few hosts that a run has been refused, as a list for people. Or "". */
const char *run_refusals(struct context *cx, const struct run *run);

/* Every command, in the order of the help. NAME stands for NAME_command. */
/* clang-format off */
#define COMMANDS(SECTION, COMMAND) \
	SECTION("Start") \
	COMMAND(scan) \
	COMMAND(init) \
	COMMAND(clone) \
	COMMAND(setup) \
	COMMAND(watch) \
	COMMAND(status) \
	COMMAND(forget) \
	SECTION("Review") \
	COMMAND(review) \
	COMMAND(diff) \
	COMMAND(approve) \
	COMMAND(reject) \
	SECTION("Look back") \
	COMMAND(log) \
	COMMAND(show) \
	COMMAND(undo) \
	COMMAND(revoke) \
	COMMAND(gc) \
	SECTION("Make room for your own work") \
	COMMAND(edit) \
	COMMAND(saved) \
	COMMAND(trust) \
	COMMAND(pause) \
	COMMAND(resume) \
	COMMAND(ignore) \
	SECTION("Guard") \
	COMMAND(check) \
	COMMAND(exec) \
	COMMAND(shims) \
	COMMAND(hook) \
	COMMAND(typed) \
	SECTION("Sandbox") \
	COMMAND(run) \
	COMMAND(runs) \
	COMMAND(audit) \
	SECTION("Other people's code") \
	COMMAND(report) \
	SECTION("Rules") \
	COMMAND(why) \
	COMMAND(rules) \
	COMMAND(complete) \
	/* End of the list. */
/* clang-format on */

#define NO_SECTION(title)
#define DECLARE_COMMAND(name) extern const struct subcommand name##_command;
COMMANDS(NO_SECTION, DECLARE_COMMAND)

#endif
