/*
 * ssh.h: what git runs in the place of ssh inside a sandbox. Needs only libc.
 *
 * It hands its arguments and its three streams to sandbox/git_ssh.c, outside, which answers with
 * one byte: the exit status.
 */
#ifndef SHIM_SSH_H
#define SHIM_SSH_H

#include <stdbool.h>

/* The option of hostgate-guard for this. */
#define SSH_MODE "--ssh"

enum {
	SSH_STATUS_ERROR = 255, /* As ssh has it. */
};

/* Listens on that socket, or connects to it. Returns a descriptor or a negative errno. */
int ssh_socket(bool listens);
/* Returns the exit status. */
int ssh_ask_host(char **arguments);

#endif
