/* policy.h: the rule packs in force, and matching paths against them. Threads may share one. */
#ifndef POLICY_POLICY_H
#define POLICY_POLICY_H

#include "base/codec.h"
#include "os/dirs.h"
#include "policy/tool.h"

/* What a variable such as ${workspaceFolder} stands for. */
struct variable {
	const char *name;
	const char *means; /* "home" or "top". */
};

/* Something in a change's new lines that deserves a look. It has no say in any verdict. */
struct signal {
	const char *id;
	const char *says; /* To follow "line 3": "runs what it downloads". */
	const struct pattern *finds;
	const struct pattern *unless; /* A line that matches does not count. Or NULL. */
	bool only_new;		      /* What its first group finds must be in no earlier line. */
};

struct rules {
	VEC(const struct rule *);
};

struct policy {
	struct rules rules;
	struct {
		VEC(const struct tool *);
	} tools;
	struct {
		VEC(const struct runner *);
	} runners;
	struct {
		VEC(const struct editor *);
	} editors;
	struct {
		VEC(struct signal);
	} signals;
	struct strings bystanders; /* Programs that change the text of no file. */
	struct strings viewers;	   /* Programs that run nothing of the files that they open. */
	struct strings safeguards; /* Ids of rules whose files are less safe absent than gated. */
	struct {
		VEC(struct variable);
	} variables;
	struct language_rule languages[LANGUAGE_COUNT];
	struct strings agent_marks; /* Variables that show that an agent is at work. */
	struct strings busy_marks;  /* Names of files that show that git is at work. */
	struct strings files;	    /* The packs that were read. */
	struct strings warnings;    /* "FILE:LINE: text", for what is allowed but looks wrong. */
	int64_t since;		    /* The latest change to any of them or their folders. */
	struct checksum identity;   /* Of their tiers and texts, in order. */

	struct arena arena;
	struct policy_private *private;
};

/*
 * Loads the shipped packs, an administrator's and the person's, and then the pack in
 * the file extra if that is not NULL. That takes the place of any pack with its name.
 * A mistake in a pack fails with "FILE:LINE: cause".
 */
int policy_load(struct policy **out, const struct dirs *dirs, const char *extra, struct error *err);
/* Whether a pack has been added, changed or removed since the policy was loaded. */
bool policy_is_stale(const struct policy *policy);
/* Reads every example and compiles every pattern, which loading leaves out in the shipped packs. */
int policy_verify(const struct policy *policy, struct error *err);
void policy_free(struct policy *policy);

static inline void drop_policy(struct policy **policy)
{
	policy_free(*policy);
}

/* All return NULL if there is none. A program's name may be a path. */
const struct rule *policy_rule(const struct policy *policy, const char *id);
const struct tool *policy_tool(const struct policy *policy, const char *program);

/*
 * A rule's globs apply at any depth. The folder at which the matching glob starts is
 * the file's home: "a" for "a/.vscode/tasks.json".
 */
struct match {
	const struct rule *rule;
	size_t home_len; /* The home is this many bytes of the path, without a final slash. */
};

struct matches {
	VEC(struct match);
};

/*
 * How far a folder's path has come in all the globs. A walk steps from cursor to
 * cursor, so that a name costs the same however deep it lies and however many
 * packs there are. Cursors live in the arena that they were made in.
 */
struct cursor;

const struct cursor *cursor_at(const struct policy *policy, const char *dir, struct arena *arena);
const struct cursor *cursor_enter(const struct cursor *cursor, const char *name,
				  struct arena *arena);

/*
 * Appends the rules for a name in the cursor's folder, each once for each home. It
 * honours except and fallback, and in-trees below a tree that is known by its name.
 * Allocates nothing unless there is a match.
 */
void cursor_match(struct matches *out, const struct cursor *cursor, const char *name,
		  struct arena *arena);

/*
 * Appends the rules whose globs have started at or above the cursor's folder and could
 * go on to match below it, as those for ".git/config" do in ".git". Leaves out fallbacks.
 */
void cursor_pending(struct matches *out, const struct cursor *cursor, struct arena *arena);

/*
 * Whether the cursor's folder is, or lies in, a tree that is known by its name. One whose
 * rule has beside is not: only the files can tell.
 */
bool cursor_in_tree(const struct cursor *cursor);

void policy_match(struct matches *out, const struct policy *policy, const char *path,
		  struct arena *arena);

/* Whether a key, as its steps, matches one of the globs. */
bool key_globs_match(const struct key_globs *globs, const struct steps *key);

#endif
