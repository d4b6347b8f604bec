/*
 * sandbox.h: from a plan to a command within the walls.
 *
 * A caller fills a plan in this order: the workspace, a loadout and its own wishes, the proxy's
 * variables, and view_complete. Then sandbox_run carries it out.
 */
#ifndef SANDBOX_SANDBOX_H
#define SANDBOX_SANDBOX_H

#include "sandbox/run.h"
#include "store/registry.h"

/* Shows the plan's root and its repository, and sets the run's root, git_dir and folders. */
int view_add_workspace(struct plan *plan, struct run *run, struct ledger *ledger,
		       struct arena *arena, struct error *err);

/*
 * Adds what every sandbox has, from rules/sandbox/view.yaml: the system, the toolchains, the
 * private folders and the environment. Hides hostgate's own folders, and fails if a writable mount
 * would let the command change those.
 */
int view_complete(struct plan *plan, const struct dirs *dirs, struct arena *arena,
		  struct error *err);

/*
 * Adds the shipped loadout of this name, an administrator's and the person's to a plan that has
 * its root and home. Sets its command, if it has none. Makes nothing, not even the private home.
 */
int loadout_apply(struct plan *plan, const char *name, const struct dirs *dirs, struct arena *arena,
		  struct error *err);

/* Appends the names of all loadouts, sorted. */
void loadout_list(struct strings *out, const struct dirs *dirs, struct arena *arena);

/* The plan's mounts in the order in which they are made: each after those that lie above it. */
struct mount *mounts_sorted(const struct plan *plan, struct arena *arena);

/*
 * Builds the whole tree, but for /proc and /dev, at the folder "root" in stage. The caller is
 * alone in a mount namespace, and may mount there.
 */
int mounts_build(const struct plan *plan, const char *stage, struct error *err);

/* If the plan allows any host, sets the variables that lead programs to the proxy. */
void proxy_announce(struct plan *plan, struct arena *arena);

/*
 * Serves the listener from a process of its own, which dies with the caller, and returns its id.
 * It adds a line "TIME RESULT HOST:PORT DETAIL" to the log for each request, with no path or
 * header, which may hold a token.
 */
pid_t proxy_start(int listener, const char *log, const struct strings *allowed, struct error *err);
/* Ends it, and every connection. */
void proxy_stop(pid_t proxy);

/* Where the logs are, and that of one run. */
const char *netlog_folder(const char *state, struct arena *arena);
const char *netlog_path(const char *state, const char *run, struct arena *arena);
/* Appends the first few destinations that were refused, each once. */
void netlog_refused(struct strings *out, const char *path, size_t most, struct arena *arena);

/*
 * Mints the credentials, creates the run, builds the walls and runs the plan's command, passing on
 * signals and the terminal until nothing inside is left. Returns the command's exit status, or 128
 * plus the signal that ended it. Fails, having run nothing, if any wall cannot be had. The sandbox
 * dies with the calling process.
 */
int sandbox_run(struct plan *plan, struct run *run, bool discard, const char *state,
		struct arena *arena, struct error *err);

/* The distribution's bubblewrap, or NULL. PATH is not used: it may lead into a workspace. */
const char *sandbox_program(void);

#endif
