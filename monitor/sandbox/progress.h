/*
 * progress.h: what has passed between a layer and the real folder, as a file in the layer.
 *
 * It makes a promotion repeatable: after a crash, and each time that a running command has done
 * more. Whoever reads or adds to it has claimed the run.
 */
#ifndef SANDBOX_PROGRESS_H
#define SANDBOX_PROGRESS_H

#include "base/error.h"
#include "base/map.h"
#include "scan/source.h"

#include <sys/types.h>

/* What is known of a path. Each fact is about one version of its file. */
enum fact {
	FACT_ITEM = 'i',   /* The layer's version has been dealt with. */
	FACT_SHARED = 's', /* And the real folder got all of it: nothing was held or set aside. */
	FACT_LEFT = 'f',   /* The real folder's version is the run's own, or the run has it too. */
	FACT_DELETING = 'd', /* Its deletion has begun, and may have left a temporary file. */
	FACT_COVERED = 'c',  /* What this opaque folder hides has been deleted, or is to stay. */
	FACT_FOREIGN = 'h',  /* The host has made or moved this folder, and what is in it. */
};

struct progress {
	int fd;
	off_t known; /* How much of the file has been read. */
	struct map facts;
	struct arena arena;
};

/* Opens it if need be, and reads what has been added since. Start with an fd of -1. */
must_check int progress_read(struct progress *progress, const char *layer, struct error *err);
void progress_close(struct progress *progress);

/* Adds a fact, which shows after the next read. With a NULL version it holds for none. */
void progress_add(struct progress *progress, enum fact fact, const char *path,
		  const struct file_info *version);
/* Adds that the layer and the real folder have the same at path. host may be NULL. */
void progress_add_shared(struct progress *progress, const char *path, const struct file_info *item,
			 const struct file_info *host);

bool progress_has(const struct progress *progress, enum fact fact, const char *path,
		  const struct file_info *version);
/* Whether the fact has been added for any version, or for none. */
bool progress_knows(const struct progress *progress, enum fact fact, const char *path);
/* Whether the layer had something there when it was last dealt with. */
bool progress_had_item(const struct progress *progress, const char *path);

/* Removes from the real folder what deletions that a crash cut short have left. */
void progress_tidy(const struct progress *progress, int host_fd);

#endif
