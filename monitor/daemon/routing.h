/* routing.h: the main thread's part in enforcing: each question goes to its workspace. */
#ifndef DAEMON_ROUTING_H
#define DAEMON_ROUTING_H

#include "daemon/workspaces.h"

/* Takes what the enforcer has sent. */
void routing_hear(struct workspace_list *list);
/* Answers "enforcing ROOT". See ipc/message.h. */
void routing_report(struct workspace_list *list, struct request *request);

#endif
