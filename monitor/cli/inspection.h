/* inspection.h: a scan of a whole folder that needs no ledger, and so has no verdicts. */
#ifndef CLI_INSPECTION_H
#define CLI_INSPECTION_H

#include "cli/cli.h"

struct inspection {
	struct folder folder;
	struct scan *scan;
	const struct entries *entries;
};

/* *out is zeroed, and must not move afterwards. Also opens the policy. */
int inspection_open(struct inspection *out, struct context *cx, const char *root);
/* Also fine for a zeroed one. */
void inspection_close(struct inspection *inspection);

#endif
