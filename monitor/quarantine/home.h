/* home.h: the person's own config and links, where they lead into a workspace. */
#ifndef QUARANTINE_HOME_H
#define QUARANTINE_HOME_H

#include "scan/scan.h"

/* Appends the paths below root that the person's git config and the home's files lead to, and
 * the texts of shared_git.h. */
void home_leads(struct named_paths *out, const char *root, const struct policy *policy,
		struct arena *arena);

/*
 * Whether an entry is seen as one of them or called by the person's own hooks, and has not changed
 * since that came to be so. hooks_since is when the repository ceased to name other hooks, or 0.
 */
bool home_leads_postdate(const struct named_paths *leads, const struct entry *entry,
			 int64_t hooks_since);

#endif
