/*
 * opener.h: who a process is that the enforcer has stopped in an open.
 *
 * It and its ancestors are read from /proc, as far as they are asked for. A command line and an
 * environment can be forged, but only by a process that is unconfined, and so is not the threat.
 */
#ifndef GUARD_OPENER_H
#define GUARD_OPENER_H

#include "base/map.h"
#include "policy/policy.h"

#include <sys/types.h>

/* The ancestors of the last moments' openers, which in a build are the same again and again. */
struct ancestors {
	const struct policy *policy;
	int64_t since;
	struct map by_identity;
	struct arena arena;
};

struct opener {
	pid_t pid;
	const struct policy *policy;
	struct arena *arena;

	struct strings argv;  /* At least one word, which is "" if the process hides them. */
	const char *script;   /* If it is an interpreter: its script, as argv has it. Or NULL. */
	struct strings words; /* The command line from the script on, or else all of it. */

	struct ancestors *ancestors;
	pid_t parent_pid; /* -1 until it is known. */
	bool has_looked_up, has_read_mark;
	struct opener *parent;
	const char *mark;
};

/* Zeroed, there are none. */
void ancestors_free(struct ancestors *ancestors);

/* It is for use until the next one is made with these ancestors. */
struct opener *opener_new(pid_t pid, const struct policy *policy, struct ancestors *ancestors,
			  struct arena *arena);
/* NULL at the top. */
struct opener *opener_parent(struct opener *opener);

/* For people: "make", or "pytest" for a script of that name. */
const char *opener_name(const struct opener *opener);
/* Its command line as the packs understand it: its script's if that is a tool, or else its own. */
struct invocation opener_invocation(const struct opener *opener);
/* Where one of its arguments leads, but for a link in the last step. NULL if not known. */
const char *opener_resolve(const struct opener *opener, const char *word);

/* Whether it has mounts of its own, in which it cannot write the ledger, and is no Flatpak. */
bool opener_is_sandboxed(const struct opener *opener, const char *state);
/* The name of the agent that it is, or that is above it, or whose mark it has. Or NULL. */
const char *opener_agent(struct opener *opener);
/* Whether it is an editor that a person is typing into, unless an agent or a sandbox runs it. */
bool opener_is_interactive_editor(struct opener *opener);
/* Whether the packs say that its command line only shows or edits files. */
bool opener_is_viewer(const struct opener *opener);

#endif
