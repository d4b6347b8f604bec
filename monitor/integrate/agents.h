/* agents.h: the coding agents on this machine, and whether each one calls hostgate's hook. */
#ifndef INTEGRATE_AGENTS_H
#define INTEGRATE_AGENTS_H

#include "integrate/protocol.h"

/* The file in which the agent looks for the hook. */
const char *agent_hook_file(const struct protocol *agent, const char *home);
/* Whether its program is on PATH, or its folder exists. */
bool agent_is_installed(const struct protocol *agent, const char *home);

enum hook_state {
	HOOK_LIVE,	/* The agent has called it since it was set up. */
	HOOK_UNUSED,	/* Nothing stands in its way, but it has not been called. */
	HOOK_MISSING,	/* The agent's settings lack it, or cannot be read. */
	HOOK_DISABLED,	/* They switch hooks off. */
	HOOK_UNTRUSTED, /* The agent skips it until the person trusts it there. */
};

struct agent_hook {
	const char *name, *title;
	enum hook_state state;
	const char *obstacle; /* A sentence, if it is disabled or untrusted. */
	int64_t called;	      /* A clock_wall, or 0. */
};

struct agent_hooks {
	VEC(struct agent_hook);
};

const char *hook_state_name(enum hook_state state);

/* Appends one for each installed agent. The workspace at root can switch hooks off too. */
must_check int agent_hooks_find(struct agent_hooks *out, const struct dirs *dirs, const char *root,
				struct arena *arena, struct error *err);

/* Only `status` goes by these, so a failure is not reported. */
void agent_note_call(const struct protocol *agent, const char *state);
void agent_forget_calls(const struct protocol *agent, const char *state);

#endif
