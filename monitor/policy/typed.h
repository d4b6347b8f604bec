/* typed.h: what the packs say of a command that the person has typed. Nothing here reads a file. */
#ifndef POLICY_TYPED_H
#define POLICY_TYPED_H

#include "policy/policy.h"

/* What a runner has been told to run. At most one of the first three members is set. */
struct wrapped {
	struct strings command; /* Another command line. */
	const char *script;	/* A file. */
	const char *text;	/* Commands of a shell. */
	const char *dir;	/* Where its options send it, or NULL. */
	struct strings more;	/* The words from a second "-exec" on, which command has too. */
	bool supplies;		/* It gives the command further words, as xargs does. */
};

/* Returns false if the command is no runner's, or names nothing to run. argv is borrowed. */
bool typed_unwrap(struct wrapped *out, const struct policy *policy, const struct strings *argv);

/* Returns false unless the command edits. Then it appends the words that may name its files. */
bool typed_edits(struct strings *files, const struct policy *policy, const struct strings *argv,
		 struct arena *arena);

/* Where a person types into the program, if this command line has it edit at all. */
enum interaction typed_interaction(const struct policy *policy, const struct strings *argv);

/* Whether the packs list the program as a viewer, or as an editor that a person types into. */
bool typed_is_viewer(const struct policy *policy, const char *program);

/* Whether the packs know it as a tool. A filter such as sed is one only if it is given a script. */
bool typed_is_tool(const struct policy *policy, const struct strings *argv);

/* Whether the program changes the text of no file, whatever its arguments. */
bool typed_is_bystander(const struct policy *policy, const char *program);

/*
 * For the daemon's answer: "edits", "runs" for a tool or a runner that runs something, or "plain".
 */
const char *typed_role(const struct policy *policy, const struct strings *argv,
		       struct arena *arena);

#endif
