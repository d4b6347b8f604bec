/*
 * writers.h: who has written the files of one workspace, as the enforcer has seen it.
 *
 * That is attached to each change as its provenance, and has a save in the person's editor
 * approved.
 */
#ifndef DAEMON_WRITERS_H
#define DAEMON_WRITERS_H

#include "daemon/log.h"
#include "daemon/path_queue.h"
#include "guard/open.h"
#include "os/fs.h"

/* Zeroed, it is empty. Only the latest of each list are kept. */
struct writers {
	struct write *writes;
	struct reading *readings;
	int64_t last_save;	 /* When an editor last opened a file to write it. */
	struct path_queue saves; /* Paths that have been touched since such a save. */
	struct attribution
		*attributions; /* Files that the scan has read, whose writers are known. */
};

void writers_free(struct writers *writers);

/* A process is about to open the file to write it. */
void writers_note_write(struct writers *writers, struct opener *opener, struct file_id file,
			struct workspace *workspace);
/* A process is about to read the file at path. If it is an editor, a save will start from there. */
void writers_note_read(struct writers *writers, struct opener *opener, const char *path, int fd,
		       struct workspace *workspace);
/* NULL if none is known. It lasts until the next write is noted. */
const struct writer *writers_find(const struct writers *writers, struct file_id file);

/* Whether an editor has begun a save in the last moments. */
bool writers_are_saving(const struct writers *writers);
/* Whether it also has this file open still, as Vim does when it sets the mode. */
bool writers_are_saving_at(const struct writers *writers, int root, const char *path);
/* The scan has been told of an event at path, or is reading the file there. */
void writers_on_touch(struct writers *writers, const char *path);
void writers_on_read(struct writers *writers, const char *path, int fd);

/* Before a reconcile. Returns false if one of the saves has to be tried again shortly. */
bool writers_approve_saves(struct writers *writers, struct workspace *workspace, struct log *log);
/* After a reconcile: says who made the changes that it has found. */
void writers_attribute(struct writers *writers, struct workspace *workspace);

#endif
