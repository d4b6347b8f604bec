/* upstream.h: the past and followed branches, for commands that have a refreshed workspace open. */
#ifndef CLI_UPSTREAM_H
#define CLI_UPSTREAM_H

#include "cli/cli.h"
#include "quarantine/upstream.h"

/* The repository around an absolute folder, with as much help from git as is safe there. */
int upstream_place(struct context *cx, const char *dir, struct git_place *out);

/* Explains, asks if it is to, and follows. Returns EXIT_PENDING if the person declines. */
int upstream_follow(struct context *cx, const struct screen *screen, struct followed *followed,
		    bool ask);
/* Offers to follow the current branch's upstream: with a question, or else with the command. */
void upstream_offer(struct context *cx, const struct screen *screen, bool ask);

void upstream_print(struct context *cx, const struct screen *screen);
/* Adds the members "past" and "followed". */
void upstream_json(struct context *cx, struct json *json);

#endif
