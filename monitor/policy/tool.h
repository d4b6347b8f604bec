/* tool.h: what host tools read and write, by their command lines. */
#ifndef POLICY_TOOL_H
#define POLICY_TOOL_H

#include "policy/rule.h"

struct policy;

/* Something that a command writes, and that is approved with the command. */
struct output {
	struct strings rules; /* Ids. */
	struct strings paths; /* Globs over the whole path. Empty: any. */
	struct strings keys;  /* Patterns for glob_name over the whole key. Empty: any. */
	const struct pattern *value;
	bool named;    /* Only what the command line names. */
	bool moved;    /* Only what was approved at a path that has lost it since. */
	bool replaces; /* Nothing survives of what was there. */
	bool built;    /* It is a build's, so it is no file of HEAD. */
};

struct outputs {
	VEC(struct output);
};

/* Which folders a tool searches for more of its files, from the widest choice to the narrowest. */
enum descent {
	DESCENT_ALL = -1,
	DESCENT_VISIBLE, /* Not those whose names start with a dot. */
	DESCENT_NONE,
};

/* How to ask a version control tool other than git about its files. */
struct repository {
	struct strings folders; /* One is at the top of a work tree, as ".hg" is. */
	/* Arguments, with {top}, that print paths from the top, each followed by a NUL. */
	struct strings tracked, untracked;
};

/* One use of a tool: a subcommand, or what holds for all of them. */
struct command {
	struct strings match; /* Leading words, such as "remote add"; "" for none, "*" for any. */
	struct strings with;  /* Applies only if one of these options is given. */
	struct strings reads; /* Tags; may be globs, and may hold {arg}. */
	struct outputs writes;
	bool looks;	  /* Goes ahead while what it reads is in quarantine. */
	bool builds;	  /* Runs the workspace's own recipes, and may generate what those use. */
	bool containable; /* Compiles or tests, and so can do its job in the sandbox. */
	bool wraps;	  /* A later word may start another tool's command line. */
	enum descent descent; /* A command's counts if it is not DESCENT_VISIBLE. */
	bool sets_aside;      /* Takes unstaged work out of the files for a while. */

	/* For version control. */
	bool records; /* Records tracked files as the work tree has them. */
	bool adds;    /* Records the others too, unless they are ignored. */
	bool cleans;  /* Removes files that are not tracked. */
	bool selects; /* Its operands, if it has any, are the only paths that it takes. */

	/* For git. */
	bool clones;	   /* Fills a new folder. */
	bool hooks;	   /* Runs hooks. */
	bool pushes;	   /* Sends commits elsewhere. */
	bool relays;	   /* Moves the tree by running other git commands. */
	const char *moves; /* How it moves the tree, or NULL. */
};

struct tool {
	struct strings names;	      /* Globs over the program's name. */
	struct strings modules;	      /* Globs over the names by which an interpreter runs it. */
	bool shim;		      /* Gets a shim under each name that is installed. */
	bool agent;		      /* Its shim starts it with the shims off its PATH. */
	bool runs_arguments;	      /* Runs the files that its arguments name. */
	struct strings chdir;	      /* Options whose value is the folder to work in. */
	struct strings takes_value;   /* Other options with a value in the next word. */
	struct strings flags;	      /* Options known to have none. */
	struct strings scripts;	      /* Globs for a first operand that takes the rest as data. */
	struct strings descends_with; /* Options that make it search the visible folders. */
	struct repository repository;
	struct command always;
	struct {
		VEC(struct command);
	} commands;
	struct origin origin;
};

/* How a program that appears in a script leads to other files. */
enum runner_kind {
	RUNNER_SHELL,	/* Its first operand is a shell script. */
	RUNNER_PROGRAM, /* Its first operand is a program in another language. */
	RUNNER_COMMAND, /* Its operands are another command. */
	RUNNER_MAKE,	/* What it loads are makefiles. Its operands are no files. */
	RUNNER_PATH,	/* Its operands are folders that it adds to PATH. */
};

struct runner {
	struct strings names; /* Globs, which may be followed by words: "uv run". */
	enum runner_kind kind;
	enum language language;
	struct strings inline_code; /* Options whose value is code, in place of an operand. */
	struct strings loads;	    /* Options whose value is a file that it also runs. */
	struct strings scripts;	    /* As both of those, but the file is no program source. */
	struct strings searches;    /* Options whose value is put on the search path. */
	struct strings modules;	    /* As inline_code, but the value is a dotted module. */
	struct strings takes_value;
	struct strings chdir;	 /* Options whose value is the folder to work in. */
	struct strings after;	 /* If set, the command starts after one of these words. */
	struct strings files;	 /* If set, only an operand that matches one is a file. */
	struct strings suffixes; /* Also tried on a file's name that has no extension. */
	bool enters;		 /* Runs the script in the script's own folder. */
	bool supplies;		 /* Gives the command words that are not on its own line. */
	unsigned skip;		 /* Operands that come before the script or command. */
	struct origin origin;
};

/* Where a person types into an editor. */
enum interaction {
	INTERACTION_NONE, /* It is a filter, or as often driven by a script. */
	INTERACTION_TERMINAL,
	INTERACTION_DESKTOP, /* In a window of its own, or on a terminal. */
};

/* A program with which the person changes the files that they name to it. */
struct editor {
	struct strings names; /* Globs over the program's name. */
	struct strings with;  /* If set, it edits only with one of these options. */
	struct strings takes_value;
	const struct pattern *unless; /* A word that matches brings in text from elsewhere. */
	enum interaction interactive;
	struct origin origin;
};

/* A command line, understood. */
struct invocation {
	const struct tool *tool;       /* NULL for a program that no pack knows. */
	const struct command *command; /* NULL if the tool has none, or none matched. */
	bool unknown;		       /* It may read anything. */
	bool looks, sets_aside;
	enum descent descent;
	const char *script;  /* The one argument that it runs, if the others are data. Or NULL. */
	bool doubtful;	     /* An operand may be the value of an option. */
	bool runs_arguments; /* The tool does, or one that it wraps. */
	const char *dir;     /* Where its options send it, relative or absolute; else "". */
	struct strings operands; /* The words after the subcommand that are no options. */
	struct strings reads;	 /* With {arg} filled in, and those of a wrapped tool. */
	struct outputs writes;
	bool builds;
	bool containable; /* Also if it builds, and even if it is unknown. */
};

/*
 * argv has at least one word, and has to outlive *out. An unknown invocation never looks and
 * has no writes, but keeps the command and the reads that seem to be its own.
 */
void invocation_parse(struct invocation *out, const struct policy *policy,
		      const struct strings *argv, struct arena *arena);

/* Whether the program is a shell or the interpreter of another language. */
bool invocation_interprets(const struct policy *policy, const char *program);
/* If argv starts with an interpreter, the place of the word that is its script. Else 0. */
size_t invocation_script(const struct policy *policy, const struct strings *argv);

/* One of the names of a tool or of a runner. */
struct program_name {
	const char *glob;
	const struct tool *tool;
	const struct runner *runner;
};

struct program_names {
	VEC(struct program_name);
};

/* The runners' names, in their order, less most of those that cannot match this name. */
const struct program_names *policy_runner_names(const struct policy *policy, const char *program);

#endif
