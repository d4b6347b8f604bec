/* registry.h: the registered workspaces, and how each is to be treated. */
#ifndef STORE_REGISTRY_H
#define STORE_REGISTRY_H

#include "decide/verdict.h"
#include "store/ledger.h"

/* Ledgers store these numbers. */
enum workspace_kind {
	WORKSPACE_REGISTERED = 0,
	WORKSPACE_WORKTREE = 1, /* Covered because of its repository, and dropped when it goes. */
	WORKSPACE_GIT_FOLDER =
		2,	      /* The bare repository of a worktree that the person registered. */
	WORKSPACE_VACANT = 3, /* The path that a workspace has left, until a folder comes there. */
};

/* A project's own folder, or a linked worktree outside it that shares its approvals. */
struct registration {
	int64_t id, project;
	const char *root;
	enum profile profile;
	bool active;	      /* False while init has yet to ask: nothing watches or guards it. */
	int64_t paused_until; /* A clock_wall; INT64_MAX for a pause without end. */
	int64_t policy_seen;  /* The policy's since at the last reconcile. */
	int64_t revision;     /* As registry_revision had it. */
	struct strings ignored;

	/* For quarantine/follow.h. A string that is stored as NULL is read as "". */
	enum workspace_kind kind;
	const char *identity; /* The fs_identity of the folder that was last seen at the root. */
	const char *former;   /* That of the one before it. */
	const char *git_dir;  /* A worktree's own, in its repository. */
	const char *prefix;   /* Where its repository's files lie in the workspace that has that. */
	int64_t since; /* A clock_wall: when it, or a worktree's repository, came to be covered. */
};

struct registrations {
	VEC(struct registration);
};

/* All of them, in the order of their roots. */
void registry_list(struct registrations *out, struct ledger *ledger, struct arena *arena);
/* The innermost one that contains an absolute path without links. */
bool registry_around(struct registration *out, struct ledger *ledger, const char *path,
		     struct arena *arena);
struct registration *registrations_around(const struct registrations *all, const char *path);
bool registry_get(struct registration *out, struct ledger *ledger, int64_t id, struct arena *arena);

/*
 * Stores a workspace. One whose id is 0 is added, in a new project if its project is 0
 * too, and gets both. Also rewrites the list of active roots that the guard reads.
 */
must_check int registry_save(struct ledger *ledger, struct registration *registration,
			     struct error *err);
/* Likewise for two, so that the guard never reads a list that has only the first. */
must_check int registry_save_both(struct ledger *ledger, struct registration *first,
				  struct registration *second, struct error *err);
/* Removes a workspace and its records, and the project's approvals with its last one. */
must_check int registry_remove(struct ledger *ledger, const struct registration *registration,
			       struct error *err);

/*
 * Starts a batch in which several of those are one step, for ledger_end. No file of a workspace
 * may be read in it. Returns whether the workspace's records are still as they were read.
 */
bool registry_lock(struct ledger *ledger, const struct registration *registration);

/* Rewrites that list if it is not what the ledger says. */
must_check int registry_repair_roots(struct ledger *ledger, struct error *err);

/* A number that grows whenever a workspace's records change. 0 once it has been removed. */
int64_t registry_revision(struct ledger *ledger, int64_t workspace);
/* Raises the revision of every workspace in this one's project. */
void registry_revise(struct ledger *ledger, int64_t workspace);
void registry_set_policy_seen(struct ledger *ledger, int64_t workspace, int64_t since);

/*
 * The file in the state folder that lists the active roots, each with its folders' identities,
 * which start with no slash. A NUL follows each. One more NUL ends the file, so that one that was
 * cut short is never taken for a shorter list.
 */
#define REGISTRY_ROOTS "roots"
#define REGISTRY_MAX_ROOTS_BYTES (16 << 20)
/*
 * The folder there with a file, named by its id, for each workspace in which something is held or
 * gated. For the shell's prompt it has the root, a NUL, and "HELD GATED ID\n": two counts and the
 * latest change's short id.
 */
#define REGISTRY_NOTICES "notices"
/*
 * In that folder, until a prompt has shown the enforcer's last refusal: a root, a NUL and a line.
 */
#define REGISTRY_REFUSAL "refusal.txt"

#endif
