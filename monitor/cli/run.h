/* run.h: what the commands run and runs share. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "cli/cli.h"
#include "sandbox/run.h"

/* Promotes a run's work, and says on standard error what became of it. */
int run_promote(struct context *cx, const struct run *run);

#endif
