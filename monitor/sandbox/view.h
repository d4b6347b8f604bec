/* view.h: the part of a plan that every sandbox has, from rules/sandbox/view.yaml. */
#ifndef SANDBOX_VIEW_H
#define SANDBOX_VIEW_H

#include "sandbox/run.h"
#include "store/registry.h"

/* Shows the plan's root and its repository, and sets the run's root, git_dir and folders. */
int view_add_workspace(struct plan *plan, struct run *run, struct ledger *ledger,
		       struct arena *arena, struct error *err);

/*
 * Completes a plan that has its root, home and all that was asked for: adds the system, the
 * toolchains, the private folders and the environment, and hides hostgate's own folders. Fails
 * if a writable mount would let the command change those.
 */
int view_complete(struct plan *plan, const struct dirs *dirs, struct arena *arena,
		  struct error *err);

#endif
