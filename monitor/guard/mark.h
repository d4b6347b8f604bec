/* mark.h: the variables by which hostgate knows an agent and its descendants. Needs only libc. */
#ifndef GUARD_MARK_H
#define GUARD_MARK_H

/* The agent's name. Unlike PATH, it survives a login shell. */
#define AGENT_VARIABLE "HOSTGATE_AGENT"
/* The folder in which an agent or a sandbox was started. */
#define AGENT_FOLDER_VARIABLE "HOSTGATE_STARTED_IN"

/* Sets both for the agent that this process is about to become. */
void mark_as_agent(const char *name);

#endif
