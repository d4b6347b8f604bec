/*
 * round.h: one step of a reconcile or a decision. Private to the quarantine.
 *
 * A round is one transaction under the workspace's lock. It only plans its swaps and
 * announcements, which happen when it ends.
 */
#ifndef QUARANTINE_ROUND_H
#define QUARANTINE_ROUND_H

#include "quarantine/decision.h"
#include "scan/overlay.h"
#include "store/approval.h"
#include "store/baseline.h"
#include "store/content.h"
#include "store/intent.h"
#include "store/window.h"

struct workspace {
	struct approvals approvals;
	struct ledger *ledger;
	const struct policy *policy;
	struct registration registration;
	struct arena record; /* Holds the workspace's strings. */
	struct folder folder;
	/* Work that is being admitted, over the folder. */
	struct overlay arriving;
	struct import *import;
	struct map admitted; /* Its paths. */
	/* Over that: a write that landed in a swapped-out file, at the path that it was meant for.
	 */
	struct overlay overlay;
	struct scan *scan;

	int lock_fd, lock_depth, journal_fd;
	int64_t revision; /* Of the ledger's records, when this workspace last agreed with them. */
	int64_t again;	  /* When there is more to do, or 0. */
	bool unfinished;  /* Something is in place that a later round may have to hold. */
	bool changed;	  /* The pending changes may differ from the held entries and the notice. */
	bool previewed;	  /* The last round settled one file only, so the next settles all. */
	char notice[64];  /* The summary that was last written. */

	struct map oldest;    /* Trees' paths to their earliest ctime. */
	struct arena lasting; /* Holds that. */
};

struct swap {
	struct intent intent;
	struct image replacement;
	const char *from; /* A parked file to put in place instead, or NULL. */
	bool present;	  /* There is something to displace. */
	bool lock;
	bool urgent; /* It takes away what must not run, and does not wait for the commit. */

	bool done;
	int status;
	bool forced; /* It went ahead without the tool's lock. */
	bool bare;   /* The replacement could not be written, and the place was left empty. */
};

/* A write that landed in a swapped-out file. */
struct late_write {
	struct image on_disk;	/* What the swap had put there. */
	struct digest replaces; /* The version that the swap had stored. */
};

struct news {
	struct event event;
	struct change change;
};

struct round {
	struct workspace *workspace;
	struct reconcile *how;
	const struct map *forced; /* Ids of changes to take away whatever their action. Or NULL. */
	int64_t start;		  /* When the reconcile began. */
	struct arena arena;
	int64_t written;

	struct windows windows;
	struct map late;	 /* Paths that the overlay stands in for, to their late writes. */
	struct map debuts;	 /* Ids of the changes found that the ledger had never had. */
	struct strings diverted; /* Admitted paths whose content has been replaced. */
	struct intents spent;	 /* Their swapped-out files go once the round has been committed. */
	struct {
		VEC(struct swap);
	} swaps;
	struct {
		VEC(struct news);
	} news;
	bool journal_used;
	bool moved; /* Another round may find more. */
};

/* workspace.c */
int workspace_lock(struct workspace *workspace, bool wait, struct error *err);
void workspace_unlock(struct workspace *workspace);
/* Asks for another reconcile within this many nanoseconds. */
void workspace_remind(struct workspace *workspace, int64_t delay);
struct approval workspace_approval(const struct workspace *workspace, const struct entry *entry);
struct approval change_approval(const struct workspace *workspace, const struct change *change);
/* Whether the scan would find anything at path now. */
bool workspace_has(struct workspace *workspace, const char *path);
/* Reads a file as the scan would now. */
struct image workspace_view(struct workspace *workspace, const char *path, struct arena *arena);
/* Reads a file of the folder itself. One without bytes to be had is FILE_SPECIAL. */
struct image workspace_read(struct workspace *workspace, const char *path, struct arena *arena);
int workspace_seal(struct workspace *workspace, const struct reconcile *how, struct error *err);
void workspace_write_notice(struct workspace *workspace, const struct changes *pending);

/* round.c */
void round_begin(struct round *round);
/* Commits, swaps, announces and frees. A swap that fails does not stop the others. */
int round_end(struct round *round, struct error *err);
/* Adds an event about a change to the history. */
void round_tell(struct round *round, const char *what, const struct change *change,
		const struct decision *decision);

/* reconcile.c: runs rounds until nothing moves. The caller has the lock. */
int reconcile_locked(struct workspace *workspace, struct reconcile *how, const struct map *forced,
		     struct error *err);

/* decide.c. The caller has the lock. */
void decision_begin(struct round *round, struct workspace *workspace, struct decision *decision);
/* Ends the round, with nothing done if status is an error. */
int decision_end(struct round *round, int status, struct error *err);
/* Saves a change, and adds it to the history and to what the decision has done. */
void decision_add(struct round *round, const char *what, const struct change *change,
		  struct decision *decision);
/* Reconciles after a decision, taking away the changes in forced, which may be NULL. */
int reconcile_decided(struct workspace *workspace, const struct map *forced,
		      struct decision *decision, struct error *err);
int approve_locked(struct workspace *workspace, const struct changes *changes, bool with_callees,
		   struct decision *decision, struct error *err);
/* Appends the changes that only count because this one, or another that is pending, calls them. */
void callees_pending(struct changes *out, struct workspace *workspace, const struct change *caller,
		     struct arena *arena);

/* settle.c: brings the records of one path into line. */
void settle_path(struct round *round, const char *path);

/* trust.c: approves what the person wrote, and leaves what that newly calls gated. */
int approve_own(struct workspace *workspace, const struct changes *own, struct decision *decision,
		struct error *err);

/* describe.c */
bool is_under_git(const char *path);
/* The stored file that has an entry, or a tree's manifest. */
struct digest content_of_entry(struct workspace *workspace, const struct entry *entry);
/* baseline may be NULL. */
struct change change_of_entry(struct workspace *workspace, const struct entry *entry,
			      const struct baseline *baseline, struct arena *arena);
struct baseline baseline_of_entry(const struct entry *entry, const struct digest *content);
const struct baseline *baseline_find(const struct baselines *baselines, const char *key);

/* hold.c */
struct offenders {
	VEC(struct change *);
};

/*
 * Finds what to put in the place of current so that the offenders are gone and as little else
 * as can be. Returns false if there is no such version.
 */
bool hold_replacement(struct image *out, struct round *round, const char *path,
		      const struct image *current, const struct offenders *offenders,
		      const struct baselines *baselines);

/*
 * release.c: plans the return of approved, held changes that are all at one path. pending has
 * the changes that stay undecided.
 */
int release_plan(struct round *round, const struct offenders *approved,
		 const struct changes *pending, bool overwrite, struct error *err);

/* reseal.c: an approved tree stays approved when approved files are released into it. */
struct reseal {
	const char *tree;
	struct str manifest;	 /* From before the release. */
	struct strings released; /* Paths from the tree. */
};

struct reseals {
	VEC(struct reseal);
};

/* Call the first between approving the changes and releasing them, and the second after. */
void reseals_plan(struct reseals *out, struct workspace *workspace, const struct changes *approved,
		  struct arena *arena);
int reseals_approve(struct workspace *workspace, const struct reseals *reseals,
		    const struct decision *decision, struct error *err);

/* swap.c */
/* Records the intent to replace current, which is what the folder has at path. */
struct swap *swap_plan(struct round *round, const char *path, const struct image *current,
		       const struct image *replacement, bool parks);
/* Fails with -ESTALE if the file has come or gone meanwhile. */
int swap_perform(struct workspace *workspace, struct swap *swap, struct error *err);
/* Makes the replacement durable. The ledger has it too, so nothing waits for this. */
void swap_sync(struct workspace *workspace, const struct swap *swap);

/* spare.c */
void journal_open(struct workspace *workspace, const char *path);
/* Returns false if it could not be recorded. */
bool journal_add(struct workspace *workspace, const struct intent *intent);
/* Copies the journal's intents into the ledger. Returns whether there were any. */
bool journal_transfer(struct workspace *workspace, struct arena *arena);
void journal_clear(struct workspace *workspace);

/* displaced.c */
/* Sees to the files that earlier swaps displaced. */
void swapped_out_collect(struct round *round);
void swapped_out_discard(struct workspace *workspace, const struct intent *intent);
/* Moves a swapped-out file out of the work tree if it can, so that git does not pick it up. */
void swapped_out_shelter(struct workspace *workspace, int dir_fd, const struct intent *intent);
/* Moves it back beside its place. */
void swapped_out_return(struct workspace *workspace, const struct intent *intent);
/* Stores a version that is about to be overwritten, and returns the change that names it. */
struct change swapped_out_keep(struct round *round, const char *path, const struct image *image,
			       const char *parked);

#endif
