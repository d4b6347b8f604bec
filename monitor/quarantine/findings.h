/*
 * findings.h: the changes that a scan shows at one path, each with its verdict.
 *
 * This only reads. A reconcile acts on what it finds in the folder, and the guard uses it on the
 * folder as git would leave it. So what the guard predicts is what the watcher does.
 */
#ifndef QUARANTINE_FINDINGS_H
#define QUARANTINE_FINDINGS_H

#include "base/map.h"
#include "quarantine/workspace.h"
#include "store/baseline.h"
#include "store/window.h"

/* The files that are judged, and the moment. */
struct view {
	struct workspace *workspace;
	struct scan *scan;
	struct source *source; /* The scan's. */
	int64_t now;	       /* A clock_wall. */
	struct windows windows;
	bool git_busy;
	bool enforced;		   /* As in a reconcile. */
	const struct map *ordered; /* Ids of the changes that the person wants gone. Or NULL. */
};

struct finding {
	struct change change;
	struct verdict verdict;
	const struct entry *entry;  /* NULL for a deletion. */
	const struct change *old;   /* Its pending record, or NULL. */
	const struct change *rival; /* The latest other pending change to its key, or NULL. */
};

/* An approved entry, and the baseline that it is to replace. Or one that has gone, harmlessly. */
struct baseline_move {
	const struct entry *entry; /* Or NULL. */
	const struct baseline *old;
	bool consented; /* It has gone by an approved deletion. */
};

struct findings {
	const char *path;
	const struct scanned_file *file; /* NULL if no rule or call leads here any more. */

	/* What the ledger has for the path. */
	struct changes pending;
	struct baselines baselines;
	struct known known;
	bool is_known;

	struct {
		VEC(struct finding);
	} changes;
	struct {
		VEC(struct baseline_move);
	} moves;
};

/* All of *out is in arena, or borrowed from the scan. */
void findings_at(struct findings *out, const struct view *view, const char *path,
		 struct arena *arena);

/*
 * Appends the changes that a version of the file at path has, or would have if it were in place.
 * NULL is the version that the scan has. Deletions are left out.
 */
void changes_in_version(struct changes *out, struct workspace *workspace, const char *path,
			const struct image *version, struct arena *arena);

/* What a new value of an entry would meet with here and now. For explaining. */
struct verdict verdict_if_changed(const struct view *view, const struct entry *entry,
				  struct arena *arena);

/* The workspace's own files, at this moment. */
struct view workspace_view(struct workspace *workspace, struct arena *arena);

#endif
