/*
 * work.h: one attempt at promoting a layer. Private to promotion.
 *
 * Each item of the layer is compared with the workspace and gives tasks, or none. The engine then
 * judges the workspace as the tasks would leave it, and what it lets through lands phase by phase.
 */
#ifndef SANDBOX_WORK_H
#define SANDBOX_WORK_H

#include "git/refs.h"
#include "git/repo.h"
#include "sandbox/promote.h"
#include "sandbox/upper.h"

/* In this order a repository is valid at every instant. */
enum phase {
	PHASE_CLEAR, /* Deletions that make way for something else. */
	PHASE_FOLDERS,
	PHASE_OBJECTS,
	PHASE_FILES, /* With the indexes of packs, which make git look at a pack. */
	PHASE_REFS,
	PHASE_HEAD,
	PHASE_INDEX, /* With the logs of refs. */
	PHASE_DELETE,
	PHASE_MODES, /* Of folders, once they have been written in. */
	PHASES,
};

struct task {
	const char *path;
	const struct item *item; /* What it stems from, or NULL. */
	struct file_info host;	 /* What the workspace had when it was planned. */
	/* What is to be there. With a NULL in its bytes, they are the item's. */
	struct image image;
	enum phase phase;
	bool lock;   /* git takes a lock to write this. */
	bool merged; /* It has changes of the host's in it. */
};

struct work {
	const struct run *run;
	struct promotion *outcome;
	const char *root;
	struct upper upper;
	const struct git_reader *host; /* Reads the workspace. */
	struct arena arena;

	struct {
		VEC(struct task *);
	} tasks;
	struct map looks;   /* From a path to its file_info. */
	struct map planned; /* From a path to its task. */
	struct map taken;   /* Paths of the items that git's rules have dealt with. */
	struct map staying; /* Folders in which something stays that the run deleted. */
	struct map moved;   /* From a folder of the run's to the other name under which it lands. */
	struct map suspect; /* From a folder to whether the host has moved it: see work.c. */
	struct buf *tally;  /* A batch, as in tally.h. */
	struct progress *progress;
	int aside_fd; /* While the command runs: the run's folder, for temporary files. Else -1. */
	struct repo *repo; /* The workspace's, once it has been needed. */
};

/*
 * These read the workspace. A failure is noted in the layer's first_error, which ends the attempt.
 */
int work_read(const struct work *work, const char *path, struct file_info *info, struct buf *bytes);
/*
 * What the workspace had at a path when this was first asked. A task lands only on that, so ask
 * before reading a file that a decision depends on.
 */
struct file_info work_look(struct work *work, const char *path);
struct file_info work_look_again(const struct work *work, const char *path);
/* Whether anyone but an earlier promotion of this run has changed a file since the run began. */
bool work_host_changed(struct work *work, const char *path);
void work_note(struct work *work, const char *fmt, ...) printf_like(2, 3);
/* Plans to put image at path, or the item as it is if image is NULL. */
struct task *work_add(struct work *work, const char *path, const struct item *item,
		      const struct image *image);
/* Notes that what the workspace has at path stays, and so the folders above it. */
void work_keep(struct work *work, const char *path);
/* Plans to put the item beside what the workspace has. Returns the name that it gets. */
const char *work_beside(struct work *work, const struct item *item, const char *path);
/* Plans every item that has not been taken. */
void work_plan_files(struct work *work);

/* git_folder.c: plans and takes the items that git's own rules apply to. */
void work_plan_git(struct work *work);

#endif
