/* stage.h: a scan of the workspace as it would be after one step of a simulation. */
#ifndef GUARD_STAGE_H
#define GUARD_STAGE_H

#include "git/simulation.h"
#include "quarantine/decision.h"
#include "scan/overlay.h"

struct stage {
	struct source arrived; /* Has only what is in files. */
	struct repo *repo;
	struct map files; /* From a path to its arrival. */
	struct overlay overlay;
	struct scan *scan;
	const struct entries *entries; /* Of its latest update. */
	struct error failure;	       /* Why an object could not be read, or "". */
};

/* known are the paths to look at besides those that have changed. Borrows all but simulation. */
struct stage *stage_new(const struct simulation *simulation, struct workspace *workspace,
			const struct strings *known, struct approvals *approvals);
void stage_free(struct stage *stage);

/*
 * Appends the entries of the scan now that the stage has lost, if losing them is held. Each is
 * a copy whose digest is zero, which is how a deletion is approved.
 */
void stage_deletions(struct entries *out, struct stage *stage, const struct scan *now,
		     struct arena *arena);

static inline const struct git_arrival *stage_arrival(const struct stage *stage, const char *path)
{
	return map_get(&stage->files, str_of(path));
}

#endif
