/*
 * forecast.h: a workspace as a git command would leave it. Private to incoming.c, which asks what
 * would be held there, and standing.c, which finds what needs no review.
 */
#ifndef GUARD_FORECAST_H
#define GUARD_FORECAST_H

#include "git/simulation.h"
#include "guard/incoming.h"
#include "guard/vouch.h"
#include "quarantine/findings.h"
#include "scan/overlay.h"

struct forecast {
	/* Takes what has been found so far for approved, as it will be by the next step. */
	struct approvals approvals;
	struct map accepted; /* The ids of those changes, to their standing. */

	struct incoming *out;
	struct arena *arena;
	struct workspace *workspace;
	bool everything; /* Not only what would be held is wanted. */
	bool by_person;
	bool warm;	    /* As in a git_move. */
	bool without_loans; /* Those that are in force will not help where this is going. */
	struct repo *repo;
	struct voucher voucher;
	struct git_plan plan;
	struct simulation simulation;
	struct strings known; /* The paths that the workspace's scan and records have. */
	struct map judged;    /* Those among them that are files with a say in what runs. */
	struct map shown;     /* Paths to the incoming files that the scan has been told of. */
	struct map settled;   /* Paths that had nothing to find, and have not changed since. */
	struct map windowed;  /* Paths to the incoming files that their windows were noted for. */

	/* The workspace after the latest step that mattered. view.scan is NULL before that. */
	struct source arrived;
	struct overlay overlay;
	struct view view;
	int read_status; /* Of the first object that could not be read. */
	struct error read_error;
};

static inline bool finding_is_unapproved(const struct finding *finding)
{
	return finding->entry && finding->entry->approval == APPROVAL_NONE;
}

/* forecast.c */

void forecast_free(struct forecast *forecast);
/* What git will have written at a path, or NULL if it leaves that alone. */
const struct incoming_file *forecast_file(const struct forecast *forecast, const char *path);
/* Sets *lasting to what the lasting approvals alone say. */
enum standing forecast_standing(struct forecast *forecast, const struct entry *entry,
				enum approval_status *lasting);
/* For the forecast's approvals. */
enum approval_status forecast_look_up(struct approvals *approvals, const struct entry *entry);
/* Fills in known and judged, once. */
void forecast_find_known(struct forecast *forecast);
/* Adds to known what a plan that discards will write, although no commit changes it. */
must_check int forecast_add_missing(struct forecast *forecast, struct error *err);
/* Whether the simulation's latest step touches a file that has a say in any entry. */
bool forecast_step_matters(struct forecast *forecast);
/* Shows the scan what the simulation has changed since the last call. */
must_check int forecast_scan_step(struct forecast *forecast, struct error *err);
/* Brings the scan up to date. An object that could not be read is an error. */
must_check int forecast_update(struct forecast *forecast, struct error *err);
/* The paths that git writes and that matter, before or after, less those that are settled. */
struct strings forecast_arriving(struct forecast *forecast, struct arena *arena);
/* Those, and the ones that git leaves alone but that have something unapproved by then. */
struct strings forecast_affected(struct forecast *forecast, struct arena *arena);
/* Whether a finding has yet to be accepted. An installed tree never is. */
bool forecast_is_new(const struct forecast *forecast, const struct finding *finding);
/* Adds the change to a list, and stores its content for the review and the approval. */
must_check int forecast_list(struct forecast *forecast, struct changes *list,
			     const struct finding *finding, struct error *err);
/* Likewise, and takes it for approved from now on. */
must_check int forecast_accept(struct forecast *forecast, struct changes *list,
			       const struct finding *finding, enum standing standing,
			       struct error *err);

/* standing.c */

/* That of the entry with this key on one side of a merge. */
enum standing standing_of_side(struct forecast *forecast, const struct incoming_file *side,
			       const char *key);
/* Accepts all that needs no review. commit is that of the latest step. */
must_check int standing_accept_vouched(struct forecast *forecast, const char *commit,
				       struct error *err);
/* Whether a commit has deleted an entry, and does not merely lack it. */
bool standing_is_deletion(struct forecast *forecast, const char *commit,
			  const struct change *change);

#endif
