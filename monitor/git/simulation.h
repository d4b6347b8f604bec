/*
 * simulation.h: a work tree as git would leave it after each step, kept in memory.
 *
 * Only what changes is kept, so the cost follows the size of the change. Renames are not
 * detected and merge drivers are not run; where git does otherwise, the watcher has the last word.
 */
#ifndef GIT_SIMULATION_H
#define GIT_SIMULATION_H

#include "base/map.h"
#include "git/plan.h"
#include "git/tree.h"

/* What one step puts at one path. It never changes afterwards. */
struct incoming_file {
	const char *path;   /* In the workspace. */
	const char *commit; /* Where it comes from; NULL for the person's local change. */
	struct version version;
	const struct str *bytes; /* Set if it is no object: a merge's result, or a local file. */
	bool conflicts;		 /* The version is then that of one side. */
	bool unreadable;	 /* It is a local file, of which nothing is known. */
	const struct incoming_file *ours, *theirs; /* Set if it is a clean merge of these. */
};

struct incoming_files {
	VEC(const struct incoming_file *);
};

struct simulation {
	struct repo *repo;
	const struct git_plan *plan;
	struct source *local; /* The workspace as it is. */
	const char *top;      /* Of the work tree; absolute. */
	const char *prefix;   /* Where pathspecs start, from top. */
	struct arena *arena;

	const char *tree;	    /* The tree that is checked out; at first the plan's start. */
	struct map files;	    /* From a path to its latest arrival. */
	struct incoming_files news; /* Those of the latest step. */
};

/*
 * suspects are paths in the workspace whose files may differ from the plan's start. If local
 * changes are discarded they are compared too.
 */
int simulation_step(struct simulation *simulation, const struct git_step *step,
		    const struct strings *suspects, struct error *err);
/* Merges local changes into the files that have changed, as one more step. */
int simulation_carry(struct simulation *simulation, struct error *err);

/* What a tree has at a path of the workspace. Outside the work tree that is nothing. */
int simulation_committed(const struct incoming_file **out, const struct simulation *simulation,
			 const char *tree, const char *path, struct error *err);

/* The bytes are the file's own, or live in arena. */
int incoming_file_image(struct image *out, struct simulation *simulation,
			const struct incoming_file *arrival, struct arena *arena,
			struct error *err);

#endif
