/*
 * run.h: one sandboxed command and its work, as a folder under "runs" in the state folder.
 *
 * The folder has the record, and a numbered folder for each overlay. It lasts until the work has
 * been promoted or dropped.
 */
#ifndef SANDBOX_RUN_H
#define SANDBOX_RUN_H

#include "sandbox/plan.h"
#include "scan/source.h"

#include <stdint.h>

struct run {
	const char *id, *dir;
	const char *root;    /* The workspace. */
	const char *command; /* As a shell would take it. */
	int64_t started;     /* A clock_wall. Whatever has a later ctime, the host has changed. */
	/* The workspace's git folder, and the commit that it had checked out then. Or "". */
	const char *git_dir, *head;
	/* The real folders whose overlays are to be promoted. Each has the layer of its index. */
	struct strings folders;
	int lock_fd; /* Held by the process that runs the command. Else -1. */
};

struct runs {
	VEC(struct run);
};

enum run_state {
	RUN_RUNNING,
	RUN_KEPT,
	RUN_INTERRUPTED, /* hostgate was killed, or the machine stopped, while it ran. */
	RUN_PROMOTING,	 /* Some of its work may have landed. */
};

/* Marks in a run's folder. */
#define RUN_MARK_KEPT "kept"
#define RUN_MARK_PROMOTING "promoting"
#define RUN_MARK_DROPPED "dropped" /* Its work is to go when it ends. */
/* The folder there to which the work was copied, if it was promoted while running. */
#define RUN_COPY "copy"
/* A copy there of the repository's config as it was at the start. */
#define RUN_BASE_CONFIG "config"
/* The folder there with the sandbox's own home and temporary folders, at their paths inside. */
#define RUN_OUTSIDE "outside"
/* A file there with the path of the lasting home, if the run has one. */
#define RUN_HOME "home"

/*
 * Makes the folder for a run whose root, started, git_dir and folders are set, and gives each
 * overlay and private folder of the plan its layer.
 */
int run_create(struct run *run, struct plan *plan, const char *state, struct arena *arena,
	       struct error *err);
/* Lets go of a run that run_create made. */
void run_close(const struct run *run);
/* Appends all runs, oldest first. */
void run_list(struct runs *out, const char *state, struct arena *arena);
/* Removes what a crash has left of runs whose work nobody wants. */
void run_sweep(const char *state, struct arena *arena);

const char *run_layer(const struct run *run, size_t index, struct arena *arena);
bool run_has_work(const struct run *run, struct arena *arena);
/* Whether another process is running its command, or that cannot be told. */
bool run_is_live(const struct run *run);
enum run_state run_state(const struct run *run);
void run_mark(const struct run *run, const char *mark, bool set);
bool run_has_mark(const struct run *run, const char *mark);

/* Waits, as for any lock, to be the only one at its work, and returns a descriptor to close. */
int run_claim(const struct run *run, struct error *err);
/* Makes its work durable, and marks it as kept. */
void run_keep(const struct run *run);
/* Removes a file or folder in the run's folder, whatever its depth and modes. */
int run_remove(const struct run *run, const char *name, struct error *err);
int run_drop(const struct run *run, struct error *err);
/* Claims and drops it. If it is still going, returns 1 and has it dropped when it ends. */
int run_discard(const struct run *run, struct error *err);

struct run_difference {
	const char *path; /* Absolute, if it lies outside the workspace. */
	struct file_info host, run;
	bool has_bytes; /* They were asked for, and both sides could be read. */
	struct str before, after;
};

struct run_diff {
	int (*visit)(void *context, const struct run_difference *difference, struct error *err);
	void *context;
	bool bytes;
};

/* Visits what a claimed run has changed in one of its folders, less git's bookkeeping. */
int run_diff(const struct run *run, size_t index, const struct run_diff *how, struct error *err);

#endif
