/* private.h: what the files of the quarantine share. reconcile.c says how they work together. */
#ifndef QUARANTINE_PRIVATE_H
#define QUARANTINE_PRIVATE_H

#include "quarantine/decision.h"
#include "quarantine/findings.h"
#include "scan/overlay.h"
#include "store/approval.h"
#include "store/content.h"
#include "store/loan.h"

#include <signal.h>

struct workspace {
	struct approvals approvals; /* First, since its calls lead back here. */
	struct ledger *ledger;
	const struct policy *policy;
	struct registration registration;
	struct arena registration_arena;
	char *state; /* The scan borrows it, and the ledger may be another by then. */

	struct folder folder;
	/* Work that is being imported, over the folder. */
	struct overlay arriving;
	struct import *import;
	struct map imported; /* Its paths. */
	/* Over that: each late write, at the path that it was meant for. */
	struct overlay overlay;
	struct scan *scan;
	struct named_paths home_leads;
	struct arena home_arena;

	int lock_fd, lock_depth;
	sigset_t signals; /* As they were before the lock was taken. */
	bool has_journal;

	/* What is left to do. */
	int64_t revision;     /* Of the ledger's records, when this last agreed with them. Or 0. */
	int64_t again;	      /* When to reconcile without any event, or 0. */
	struct map unsettled; /* The paths that the next round has to settle. */
	struct arena unsettled_arena;
	bool must_recheck;    /* Another process may have swapped any file. */
	bool records_changed; /* The pending changes may differ from the scan's and the notice's. */
	bool may_join;	      /* Some held versions may be ready to be joined. */
	bool may_lapse;	      /* Some change is in place by a verdict that may lapse. */
	bool stalled;	      /* The last round could not get the ledger's write lock. */
	bool previewed;	      /* The last round settled one file only, so the next settles all. */
	bool failed;	      /* The last reconcile has. */
	char notice[64], notice_written[64];

	/*
	 * By paths in recent_arena: how often in a row a swap has yielded, and the latest put_back.
	 */
	struct map yields, put_backs;
	struct arena recent_arena;

	struct map oldest; /* Trees' paths to their earliest ctime. */
	struct arena oldest_arena;
};

struct swap {
	struct intent intent;
	struct image replacement;
	struct str attributes; /* The replacement's. */
	const char *from;      /* A renamed file to put in place instead, or NULL. */
	bool present;	       /* There is something to swap out. */
	bool takes_lock;       /* The file's own tool writes it under NAME.lock. */
	bool yields;	       /* It is given up if the file is no longer what was judged. */
	bool holds;	       /* What is swapped out is a held version. */
	bool urgent; /* It takes away what must not run, and does not wait for the commit. */

	bool prepared; /* The replacement has been written under its temporary name. */
	bool done;
	int status;
	bool without_lock; /* The tool did not give its lock up in time. */
	bool left_empty;   /* There was no room for the replacement. */
};

/* A write that a swap did not judge: it came just before, or went to the swapped-out file. */
struct late_write {
	struct image on_disk; /* What the folder has now. The scan is shown the two merged. */
	struct image written;
	struct digest replaces; /* The version that the swap had stored. */
	int64_t time;		/* That of the swap. */
	bool listed; /* They could not be merged, so the path is left for the next round. */
};

/* An imported file that gives way to a stand-in, once the round has been committed. */
struct diversion {
	const char *path;
	struct image stand_in;
	bool unstored;
};

struct announcement {
	struct event event;
	struct change change;
};

/* One batch of the ledger, under the workspace's lock, and the swaps that go with it. */
struct round {
	struct workspace *workspace;
	struct ledger *ledger;
	int64_t id;	       /* The workspace's. */
	struct reconcile *how; /* NULL in a round that records a decision. */
	struct view view;
	struct arena arena;

	struct map late; /* Paths to their late writes. */
	struct {
		VEC(struct diversion);
	} diversions;
	struct intents spent; /* Their swapped-out files go once the round is committed. */
	struct {
		VEC(struct swap);
	} swaps;
	struct {
		VEC(struct announcement);
	} announcements;
	bool holds_only;	/* The ledger is stalled, so this round will record nothing. */
	size_t first_done;	/* Where this round's part of a decision's done starts. */
	bool checked, outdated; /* Whether the revision has been looked at again, and has moved. */
	struct error swap_error;
	bool journal_used;
	bool moved; /* Another round may find more. */
};

struct change_list {
	VEC(struct change *);
};

/* workspace.c */

/* By path, and at each path the oldest first. */
void change_list_sort(struct change_list *list);

/* The lock may be taken again by its holder. Without wait it fails with -EWOULDBLOCK. */
must_check int workspace_lock(struct workspace *workspace, bool wait, struct error *err);
void workspace_unlock(struct workspace *workspace);
/* The path of one of the workspace's files in the state's run folder. */
const char *workspace_run_file(const struct workspace *workspace, const char *suffix,
			       struct arena *arena);
/* Asks for another reconcile within this many nanoseconds. */
void workspace_remind(struct workspace *workspace, int64_t delay);
/* Sleeps until that time if it is only a moment away, and says whether it did. */
bool workspace_wait_briefly(const struct workspace *workspace);
void workspace_summarise(struct workspace *workspace, const struct changes *pending);
void workspace_write_notice(struct workspace *workspace);
/* Hashes the trees that a command reads. The scan has to be up to date. */
must_check int workspace_seal(struct workspace *workspace, const struct reconcile *how,
			      struct error *err);

/* A file without bytes to be had is FILE_SPECIAL. */
struct image source_image(struct source *source, const char *path, struct arena *arena);
/* What cannot be looked at counts as there. */
bool source_has(struct source *source, const char *path);
bool image_has_bytes(const struct image *image);
/* The digest of the entry with a key, or zero. */
struct digest entries_digest(const struct entries *entries, const char *key);

struct approval entry_approval(const struct workspace *workspace, const struct entry *entry);
struct approval change_approval(const struct workspace *workspace, const struct change *change);
/* Whether only a loan covers it. */
bool approval_is_lent(const struct workspace *workspace, const struct approval *approval);
bool baseline_is_lent(const struct workspace *workspace, const struct baseline *baseline);
bool entry_is_approved(struct workspace *workspace, const struct entry *entry);
struct digest entry_change_id(const struct workspace *workspace, const struct entry *entry);
/* The stored file that has an entry, or a tree's manifest. */
struct digest entry_content(struct workspace *workspace, const struct entry *entry);

/* findings.c */

/* A key that is held again within this time continues its streak. */
#define STREAK_GAP (500 * MILLISECOND)

/* baseline may be NULL. */
struct change change_of_entry(struct workspace *workspace, const struct entry *entry,
			      const struct baseline *baseline, struct arena *arena);

/* mild.c */

/* Whether its rule says that a key's new value is safer than the approved one, or than none. */
bool change_tightens(const struct change *change, const struct entry *entry);
/*
 * Whether a whole file is its approved version, less blanks at the ends of lines and of the file.
 */
bool change_tidies(const struct view *view, const struct change *change, const struct entry *entry,
		   struct arena *arena);
/* Whether a file that would be held was there, as it is, before an approved entry called it. */
bool finding_predates_caller(const struct view *view, const struct finding *finding,
			     struct arena *arena);

struct change change_of_deletion(const struct workspace *workspace,
				 const struct baseline *baseline);

/* reconcile.c. The caller has the lock. */

void round_begin(struct round *round, struct workspace *workspace, struct reconcile *how);
/* Makes an urgent swap ahead of the commit, if it can. */
void round_swap_now(struct round *round, struct swap *swap);
/* Commits, swaps, announces and frees. A swap that fails does not stop the others. */
must_check int round_end(struct round *round, struct error *err);
/* Adds an event about a change to the history. decision may be NULL. */
void round_tell(struct round *round, const char *what, const struct change *change,
		const struct decision *decision);
/* Likewise, but nobody is told. */
void round_note(struct round *round, const char *what, const struct change *change);
/* Runs rounds until nothing moves. ordered is as in a view. */
must_check int reconcile_locked(struct workspace *workspace, struct reconcile *how,
				const struct map *ordered, struct error *err);

/* settle.c */

/* Holds what is to be held at one path, and brings its records into line. */
void settle_path(struct round *round, const char *path);
struct baseline baseline_of_entry(const struct entry *entry, const struct digest *content);

/* stand_in.c */

/*
 * Finds what to put in the place of current so that the changes to take are gone, and as little
 * else as can be. Returns false if there is no such version.
 */
bool stand_in_choose(struct image *out, struct round *round, const struct findings *findings,
		     const struct image *current, const struct change_list *taken);

/* swap.c */

/* Records the intent to replace current, which is what the folder has at path. */
struct swap *swap_plan(struct round *round, const char *path, const struct image *current,
		       const struct image *replacement, bool renames);
/* Writes the replacement and no more, so that a lack of room shows before the commit. */
must_check int swap_prepare(struct workspace *workspace, struct swap *swap, struct error *err);
/* Sets its status, which is -ESTALE if the file has come or gone meanwhile. */
void swap_perform(struct workspace *workspace, struct swap *swap, struct error *err);
/* After a swap that left its place empty is committed, makes the replacement of the stored file. */
void swap_reuse_room(struct workspace *workspace, const struct swap *swap);
/* Makes the replacement durable. The ledger has it too, so nothing waits for this. */
void swap_sync(struct workspace *workspace, const struct swap *swap);

/* Stores the attributes that the folder's file has now, as those of a version. */
void save_attributes(struct round *round, const char *path, const struct digest *content);
/* Where a swapped-out file waits in the state folder. */
const char *shelter_of(const struct workspace *workspace, const struct intent *intent,
		       struct arena *arena);
/* Lets go of the hard-linked files that none of these changes is waiting to bring back. */
void links_sweep(struct workspace *workspace, const struct change_list *held);

/* swapped_out.c */

void journal_create(struct workspace *workspace);
/* Returns false if it could not be recorded. */
bool journal_add(struct workspace *workspace, const struct intent *intent);
void journal_clear(struct workspace *workspace);

/* Sees to the files that earlier rounds have swapped out. */
void swapped_out_collect(struct round *round);
/* Notes that a late write has taken the file from one version to another. */
void put_back_remember(struct round *round, const char *path, const struct image *before,
		       const struct image *after, const struct image *placed);
void swapped_out_discard(struct workspace *workspace, const struct intent *intent);
/* Moves one from the state folder back beside its place. */
void swapped_out_return(struct workspace *workspace, const struct intent *intent);
/* A change that stands for a whole version, whatever is in it. */
struct change change_of_version(struct round *round, const char *path,
				const struct digest *content);
/* Stores a version that is about to be overwritten, and returns the change that names it. */
struct change keep_version(struct round *round, const char *path, const struct image *image,
			   const char *renamed_to);

/* edit.c */

/*
 * Whether a change may carry something of an unreviewed entry: it is that entry with an edit, or
 * under another key, or one of them is the whole file, as it is while its syntax is broken.
 */
bool builds_on_unreviewed(struct workspace *workspace, const struct change *change,
			  const struct entries *before);

/* typing.c */

/* Whether an editor is writing the person's text to a change's file, or has written it. */
bool typing_covers(const struct view *view, const struct change *change, struct arena *arena);
/* The stored file that the person has just typed at path, if all of it is approved. Or zero. */
struct digest typing_approved(const struct view *view, const char *path, struct arena *arena);

/* versions.c */

/* Carries later writes over to held versions. The round has to have queued nothing yet. */
void versions_join(struct round *round);
/* Lists a late write as a held version of its own, in the place of what its swap had stored. */
void version_list_late(struct round *round, const struct intent *intent, const struct image *image,
		       const struct image *in_place);
/* Whether it is released by itself, and not with the rest of its file. */
bool change_is_spliced(const struct workspace *workspace, const struct change *change);
/* Takes a change off the list without a decision, and says so in the history. */
void change_set_aside(struct round *round, struct change *change);

/* release.c */

/* Plans the return of approved, held changes. undecided has those that stay pending. */
must_check int release_plan(struct round *round, const struct changes *approved,
			    const struct changes *undecided, const struct decision *decision,
			    struct error *err);
/* Sets *info to what a renamed file is now. Fails with -ESTALE if that is not what was shown. */
must_check int renamed_check(struct file_info *info, struct workspace *workspace,
			     const struct change *change, struct error *err);

/* decision.c. The caller has the lock. */

/* Begins a round that records a decision, or ends it with nothing done if status is an error. */
void decision_begin(struct round *round, struct workspace *workspace, struct decision *decision);
must_check int decision_end(struct round *round, struct decision *decision, int status,
			    struct error *err);
/* Saves a change, and adds it to what the decision has done. what, for the history, may be NULL. */
void decision_add(struct round *round, const char *what, const struct change *change,
		  struct decision *decision);
/* ordered is as in a view. */
must_check int decision_reconcile(struct workspace *workspace, const struct map *ordered,
				  struct decision *decision, struct error *err);
must_check int approve_locked(struct workspace *workspace, const struct changes *changes,
			      bool with_callees, struct decision *decision, struct error *err);

#endif
