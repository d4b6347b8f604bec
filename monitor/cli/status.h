/* status.h: whether a workspace's protection is whole. */
#ifndef CLI_STATUS_H
#define CLI_STATUS_H

#include "cli/cli.h"

/* A way in which it is not. */
struct hole {
	const char *kind, *says;
	const char *command; /* What mends it, without "hostgate". Or NULL. */
	const char *brief;   /* For --short, if it is worth a line at every prompt. Or NULL. */
};

struct holes {
	VEC(struct hole);
};

/* Gives those of the context's workspace, which has been refreshed. */
int status_holes(struct context *cx, struct holes *out);

#endif
