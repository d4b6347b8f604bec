/*
 * scan.h: a file source, a policy and approvals give entries, and how each is reached.
 *
 * A scan is told where to look, by a walk or path by path. An update then reads those
 * files and all that they lead to. It remembers what it read, so the next update costs
 * only as much as what has been touched since. It reads files only through its source.
 *
 * Any thread may use a scan, but only one at a time.
 */
#ifndef SCAN_SCAN_H
#define SCAN_SCAN_H

#include "policy/policy.h"
#include "scan/entry.h"

enum {
	SCAN_MAX_CALLS = 16,
	/* What a scan keeps and what its update takes meanwhile. An rlimit lowers it: budget.h. */
	SCAN_MAX_MEMORY = 256 << 20,
};

/* What a scan asks of whoever keeps the approvals. */
struct approvals {
	enum approval_status (*lookup)(struct approvals *approvals, const struct entry *entry);
	/*
	 * Finds the digest of an installed tree that was last touched at the given
	 * clock_steady, or returns false. May be NULL.
	 */
	bool (*seal)(struct approvals *approvals, const struct entry *tree, int64_t touched,
		     struct digest *digest);
};

struct scan;

/* Borrows its arguments. Without approvals everything is followed as if it were approved. */
struct scan *scan_new(struct source *source, const struct policy *policy,
		      struct approvals *approvals);
void scan_free(struct scan *scan);

static inline void drop_scan(struct scan **scan)
{
	scan_free(*scan);
}

/*
 * Has updates share what scripts call with other scans, through the cache in this state folder.
 * That is borrowed, and has to be out of the writer's reach. NULL means no cache, as at first.
 */
void scan_use_cache(struct scan *scan, const char *state);
/* Lets a large update start a second thread, which uses the source too, but never at once. */
void scan_use_helper(struct scan *scan);

/* Looks for files that rules match, in dir and all below it. */
void scan_walk(struct scan *scan, const char *dir);

/* A share of a walk. */
struct walk_slice {
	int64_t deadline;    /* A clock_steady. */
	struct strings left; /* The folders that it did not come to, in arena. */
	struct arena *arena;
};

/* As scan_walk, but enters no further folder after the deadline. It always lists dir. */
void scan_walk_some(struct scan *scan, const char *dir, struct walk_slice *slice);
/* Walks from the root, but into trees such as node_modules only if one of paths lies in one. */
void scan_walk_for(struct scan *scan, const struct strings *paths);

/*
 * Notes that something happened at path, and below it if it is a folder. It may be
 * new, but a new folder also needs a walk. The source has to show it already. Returns whether an
 * update could differ now.
 */
bool scan_touch(struct scan *scan, const char *path);
/* Looks at path as a walk would have, without implying that anything happened there. */
void scan_visit(struct scan *scan, const char *path);
/* All that scan_touch does for a path of no concern: tells the installed trees around it. */
void scan_touch_trees(struct scan *scan, const char *path);

/* What may come of a touch. A change inside an installed tree does not count. */
enum concern {
	CONCERN_NONE,
	CONCERN_MILD,	/* Only what is gated or flagged depends on it. */
	CONCERN_URGENT, /* Something may have to be held. */
};

enum concern scan_concern(const struct scan *scan, const char *path);
/*
 * Whether an update could differ if path came to have this kind and mode, whatever its bytes.
 * That is not so for an edit to most program source, though a makefile has looked for it.
 */
bool scan_minds(const struct scan *scan, const char *path, enum file_kind kind, unsigned mode);

enum {
	SCAN_MAX_HELPERS = 256 /* For one hook. Every guarded command pays for the search. */
};

/* A path that something outside the source leads to, such as the person's own config. */
struct named_path {
	const char *path; /* It may have links and ".." in it, and need not exist. */
	const char *seen_as;
	bool in_each_repository; /* Both start at the top of each git work tree. */
	int64_t since;		 /* The ctime of what names it. The scan does not use it. */
	/* If set, a file elsewhere has this text, and acts as if it lay at the path. What it leads
	 * to counts, and it is no entry itself. */
	const char *text;
	const char *file; /* For a hook or a helper: where it really is, with no link on the way. */
	const char *run_as; /* The name that it is run by. A helper has this and no seen_as. */
	bool executable;
	bool personal;	 /* That file is the person's own, and needs no approval. */
	bool incomplete; /* The hook has more helpers than the limit, and the rest are left out. */
};

struct named_paths {
	VEC(struct named_path);
};

/* Replaces those that updates start from, with copies. Returns whether they differ. */
bool scan_set_named(struct scan *scan, const struct named_paths *named);

/* Makes the next update read every file again, and take every tree for touched. */
void scan_distrust(struct scan *scan);
/* Reads every known file again now. Returns whether one has changed. */
bool scan_recheck(struct scan *scan);
/* Makes the next update ask the approvals again. */
void scan_reconsider(struct scan *scan);
/* Likewise when approvals have only been added. */
void scan_reconsider_unapproved(struct scan *scan);

/*
 * A change that is not in the source: held, or a deletion. It is no entry, but what it
 * would call is, and commands can be said to read it.
 */
struct held_entry {
	struct digest id; /* The change's. */
	const char *path, *key, *seen_as;
	struct image image;    /* A version of the file that has the key. */
	struct digest content; /* Its image_digest. */
};

/* Adds a copy of the held entry, unless there is one with its id. */
void scan_add_held(struct scan *scan, const struct held_entry *held);
bool scan_has_held(struct scan *scan, const struct digest *id);
/* Drops the held entries that were neither added nor asked for since the last call. Counts them. */
size_t scan_prune_held(struct scan *scan);

/*
 * Brings the scan up to date and returns all entries, each path and key once and in no
 * order. They and everything that they point to last until the next update.
 */
const struct entries *scan_update(struct scan *scan);
/*
 * Fails with -ENOMEM, naming the costliest file, if the last update went past the memory budget.
 * The scan then knows nothing of the files. Its one entry, at the path "", is gated for every
 * command and never approved. Updates cost nothing until a file that it had come to is touched.
 */
must_check int scan_check(const struct scan *scan, struct error *err);

/*
 * An update costs as much as the source has entries. If one file alone has been touched since the
 * last, and no other has a say in how it is judged, this returns a new scan of just that file and
 * what it leads to. Otherwise, or if that is past the memory budget, NULL.
 * *path is the file's, until the next touch or update.
 */
struct scan *scan_preview(const struct scan *scan, const char **path);

/* Whether an update now would find just what the last one did. */
bool scan_is_current(const struct scan *scan);

/* Returns NULL if the last update found no such entry. */
const struct entry *scan_find(const struct scan *scan, const char *path, const char *key);

/* Whether an installed tree answers for a path, in place of the rules that match it. */
bool scan_hides(const struct scan *scan, const char *path, struct arena *arena);

/* A file that the last update judged, whether or not it had entries. */
struct scanned_file {
	const char *path;
	const struct rule *rule; /* One of those that apply; NULL if it is only called. */
	struct entries entries;
	struct digest content; /* Zero if it is absent or has no bytes to be had. */
	bool absent;	       /* Or empty, or not yet executable. */
	bool broken;	       /* It has a format but is judged whole. */
	bool fresh; /* It or its approvals and actions may differ from the update before. */
};

const struct scanned_file *scan_file(const struct scan *scan, const char *path);
/* Whether another version of a file that is there could be held, in any profile but strict. */
bool scanned_may_be_held(const struct scanned_file *file);

struct scanned_files {
	VEC(const struct scanned_file *);
};

const struct scanned_files *scan_files(const struct scan *scan);
/* The paths that were scanned files before the last update, and may no longer be. */
const struct strings *scan_departed(const struct scan *scan);

/*
 * The version of a file that the last update judged, valid until the next update or
 * scan_trim. Fails with -ESTALE if it is no longer to be had, and touches the path.
 */
int scan_image(struct scan *scan, const char *path, struct image *out);
/* Frees the bytes of the files that were read. */
void scan_trim(struct scan *scan);

/*
 * Appends the entries that image would have at path, with only their rules' own actions.
 * seen_as is as in an entry; NULL takes the file as the last update did.
 */
void scan_suppose(struct entries *out, struct scan *scan, const char *path, const char *seen_as,
		  const struct image *image, struct arena *arena);

/* A command that is about to run, with every path relative to the workspace's root. */
struct command_reads {
	struct strings tags;  /* What it reads. "*" is everything. */
	struct strings dirs;  /* Where it works. */
	struct strings files; /* Files that it runs. */
	enum descent descent; /* Whether it comes to a linked worktree below where it works. */
};

/*
 * Appends the entries that the command reads, directly or through calls, held entries' included.
 * With recheck it first reads their files again, in case a write raised no event, and
 * returns true if one had changed: the scan then needs an update.
 */
bool scan_reach(struct entries *out, struct scan *scan, const struct command_reads *reads,
		bool recheck, struct arena *arena);

/* An entry includes or runs the file at path by its literal name. */
struct named_call {
	const struct entry *caller;
	const char *path;
};

struct named_calls {
	VEC(struct named_call);
};

/* Appends them all. They last until the next update. */
void scan_named_calls(struct named_calls *out, const struct scan *scan, struct arena *arena);

/*
 * Has a new scan's walk find only the files whose rules may have the command read them, or returns
 * false if that could be any. reads is borrowed. Triggers may be milder than in a whole scan.
 */
bool scan_focus(struct scan *scan, const struct command_reads *reads);
/* As scan_reach for that command. Returns whether a whole scan would have found no more. */
bool scan_focus_suffices(struct entries *out, struct scan *scan, struct arena *arena);

/* Whether the command reads the file at path, even if that has no entries now. */
bool scan_reaches_file(struct scan *scan, const struct command_reads *reads, const char *path);

/*
 * Calls visit, perhaps more than once, for each folder in which a new or replaced file would count
 * because of what the scan has read. Rules may match in any other folder too.
 */
void scan_each_folder(const struct scan *scan, void (*visit)(void *context, const char *path),
		      void *context);

/* Appends the entries that include or run the file at path by its literal name. */
void scan_callers(struct entries *out, const struct scan *scan, const char *path,
		  struct arena *arena);

/* Appends the entries that are only there because of unapproved ones, and that this one calls. */
void scan_callees(struct entries *out, struct scan *scan, const char *path, const char *key,
		  struct arena *arena);

#endif
