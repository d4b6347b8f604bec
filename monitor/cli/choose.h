/* choose.h: from the ids and paths on a command line to a workspace and its changes. */
#ifndef CLI_CHOOSE_H
#define CLI_CHOOSE_H

#include "cli/cli.h"

/*
 * Finds a change in any state by its id, preferring the workspace around the current folder.
 * Returns 1 if word names one, 0 if it may be a path, or a negative errno.
 */
int choose_id(struct context *cx, const char *word, struct change *out);
/* The same for a word that has to be an id. Returns 0 or a negative errno. */
int choose_only_id(struct context *cx, const char *word, struct change *out);

/* Opens the workspace that an id or path belongs to; for NULL, the one around the current folder.
 */
int choose_workspace(struct context *cx, const char *word);
/* Also refreshes it. A file that cannot be dealt with is reported, and stops nothing else. */
int choose_fresh_workspace(struct context *cx, const char *word);

/* Makes a path absolute. A link in a workspace is the writer's, and is not followed. */
int choose_absolute(struct context *cx, const char *word, const char **out);
/* Makes it relative to the open workspace's root. */
int choose_path(struct context *cx, const char *word, const char **out);

/* The pending changes of a workspace. */
int choose_pending(struct context *cx, struct workspace *workspace, struct changes *out);

struct change_choice {
	struct changes changes; /* Each once. Only those named by id may be other than pending. */
	bool by_path;		/* Some word was a path. */
	const char *unmatched;	/* The first path at which nothing is pending, or NULL. */
};

/* Resolves words, which end with NULL, in the open workspace. */
int choose_changes(struct context *cx, char **words, const struct changes *pending,
		   struct change_choice *out);

#endif
