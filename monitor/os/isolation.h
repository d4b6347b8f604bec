/*
 * isolation.h: the namespaces, mounts and system call filter that a sandbox is made of.
 *
 * Failures return a negative errno. Nothing that is mounted has devices or set-user-id programs.
 */
#ifndef OS_ISOLATION_H
#define OS_ISOLATION_H

#include "base/error.h"
#include "base/mem.h"

/* Moves this process, with its own ids, to a new user, mount and network namespace. */
must_check int isolation_enter(void);
/* Moves this process, which has one thread, to the namespaces that the descriptors stand for. */
must_check int isolation_join(int users, int network);
/* Brings up the new network's loopback, through any socket in it. */
must_check int isolation_start_loopback(int socket);
/* Writes a seccomp program that refuses the calls that reach past namespaces, for bubblewrap. */
must_check int isolation_write_filter(int fd);

/* Keeps mounts from spreading between this namespace and any other. */
must_check int mount_make_private(void);
/* Appends this namespace's mount points. */
must_check int mount_list(struct strings *out, struct arena *arena);

/* In all of these, target is the descriptor of the mount point. */
must_check int mount_memory(int target, unsigned mode);
/* Writes go to upper. work is an empty folder beside it. */
must_check int mount_overlay(int target, int lower, int upper, int work);
/* The kernel wants two layers, so this takes an empty folder too. */
must_check int mount_overlay_read_only(int target, int lower, int empty);
/* Returns a descriptor of a copy of the mounts at and below source, for mount_attach. */
must_check int mount_copy(const char *source, bool writable);
must_check int mount_attach(int target, int copy);
must_check int mount_make_read_only(int target);
/* Returns a descriptor for mount_refresh, which works from outside the namespace too. */
must_check int mount_open_settings(int mount);
/* Makes a file system forget the names that it has looked up and that nobody is using. */
void mount_refresh(int settings);

bool mount_is_sysfs(int fd);
/* Returns 1 if a folder of an overlay's upper layer hides the one below it, and 0 if not. */
int mount_is_opaque(int fd);

/* Gives up new privileges and every socket but local ones, for the process and its children. */
int isolation_give_up_network(struct error *err);

#endif
