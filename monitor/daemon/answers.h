/* answers.h: what a workspace tells the commands and the guard. */
#ifndef DAEMON_ANSWERS_H
#define DAEMON_ANSWERS_H

#include "daemon/watched.h"

/* During a turn. It says nothing to one that is put off, or has more workspaces on its route. */
void answer_request(struct watched *watched, struct request *request);

#endif
