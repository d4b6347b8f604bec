/* hook.h: answering one event of an agent's hook protocol. */
#ifndef INTEGRATE_HOOK_H
#define INTEGRATE_HOOK_H

#include "integrate/protocol.h"

/* To every agent, status 2 means "block the tool", so no failure may come out as that. */
enum {
	HOOK_OK = 0,
	HOOK_FAILED = 1, /* The agent goes on as if there were no hook. */
};

/* Names the decision that hostgate's arguments make, or returns NULL. */
typedef const char *decision_finder(const struct strings *words, struct arena *arena);

/*
 * Reads an event from fd, and sets *reply if there is anything to print. Returns the exit status
 * that goes with that, or a negative errno. Completes dirs if it needs them.
 */
must_check int hook_answer(const char **reply, const struct protocol *protocol, int fd,
			   decision_finder *decision_in, struct dirs *dirs, struct error *err);

/* The status that leaves the decision to the agent and the person. The hook never says "allow". */
int hook_abstain(const struct protocol *protocol);

#endif
