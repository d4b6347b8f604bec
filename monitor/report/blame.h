/* blame.h: the commit that a change came from. It is only shown, and nothing is decided by it. */
#ifndef REPORT_BLAME_H
#define REPORT_BLAME_H

#include "base/map.h"
#include "git/repo.h"
#include "quarantine/workspace.h"
#include "report/json.h"

/* What several questions share. A zeroed one is ready for use. */
struct blame {
	struct repo *repo; /* The one that blame_in_workspace has opened last, or NULL. */
	const char *git_dir;
	struct map parsed; /* Files' trees, by rule and object id. */
	size_t steps, bytes;
	struct arena arena;
};

void blame_free(struct blame *blame);

/* A change, and where to look for it. */
struct blame_query {
	const struct change *change;
	const struct policy *policy;
	struct repo *repo;
	const char *tip, *path;
	const struct image *content; /* The change's version of the file. */
};

/*
 * Finds the commit that gave the entry its value. Returns NULL if the tip does not have that value,
 * or if the commit lies too far back. The result lasts until the next call.
 */
const struct commit_summary *blame_change(struct blame *blame, const struct blame_query *query);
/* Likewise for a change in the ledger: from the commit that would bring it, or else from HEAD. */
const struct commit_summary *blame_in_workspace(struct blame *blame, struct workspace *workspace,
						const struct change *change);

/* Writes the member "commit", which is null for NULL. */
void json_commit(struct json *json, const struct commit_summary *commit);

#endif
