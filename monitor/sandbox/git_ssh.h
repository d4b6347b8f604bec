/* git_ssh.h: git over ssh from a sandbox, to allowed hosts, with no key inside. */
#ifndef SANDBOX_GIT_SSH_H
#define SANDBOX_GIT_SSH_H

#include "sandbox/helper.h"
#include "sandbox/stream.h"

/* An allowance is "[USER@]HOST[:PORT]". This fails, saying so, for anything else. */
int git_ssh_check(const char *text, struct error *err);
/* If the plan allows any host, sets the variables that make git inside ask the host. */
void git_ssh_announce(struct plan *plan, struct arena *arena);
/* Its context is the struct inside. */
client_handler git_ssh_serve;

#endif
