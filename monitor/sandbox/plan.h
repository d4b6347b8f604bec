/* plan.h: all that a sandbox lets in. Plain data, which lives in the caller's arena. */
#ifndef SANDBOX_PLAN_H
#define SANDBOX_PLAN_H

#include "os/dirs.h"
#include "sandbox/upstream.h"

enum mount_kind {
	MOUNT_READ,    /* The host's folder or file, read-only. Its sockets lead nowhere. */
	MOUNT_WRITE,   /* The host's own, writable. */
	MOUNT_OVERLAY, /* The host's folder, with all writes going to a layer of the run. */
	MOUNT_PRIVATE, /* An empty folder, which ends with the run. */
	MOUNT_LINK,    /* A symbolic link to source. */
	MOUNT_HIDDEN,  /* Covers what another mount shows there, if anything. */
};

struct mount {
	enum mount_kind kind;
	const char *path;   /* Where it appears inside: absolute and clean. */
	const char *source; /* On the host. NULL stands for path. */
	const char *why;    /* A word or two for --explain, such as "toolchain". */
	const char
		*layer; /* An overlay's "upper" and "work" are here, or a private folder's files. */
};

/* A variable whose value the person's command prints, on the host, just before the run. */
struct credential {
	const char *name, *command;
};

/* A port of the host's loopback that leads to one inside. */
struct published {
	unsigned outside, inside;
};

struct plan {
	const char *root; /* The workspace. */
	const char *cwd;
	const char *home;	       /* The person's, which is also the path of the one inside. */
	const char *private_home;      /* A host folder to be that home. NULL: an empty one. */
	const char *loadout;	       /* Its name, or NULL. */
	bool direct;		       /* The workspace is the real folder. */
	struct strings direct_folders; /* If so: it, and any git folder outside it. */
	const char *git_prefix;	       /* Where such a git folder lies in its own workspace. */
	struct strings hidden;	       /* Globs, relative to the root, for what is not shown. */

	struct {
		VEC(struct mount);
	} mounts; /* In any order. Of two at one path, the later wins. */
	struct strings
		aliases; /* Paths with links in them that are to lead to a mount inside too. */
	struct strings toolchains; /* Shown as those of view.yaml are. */
	struct strings hosts;	   /* Allowed through the proxy. With none there is no network. */
	struct strings ssh_hosts;  /* Where git may fetch and push through the host's ssh. */
	struct upstreams upstreams;
	struct {
		VEC(struct published);
	} published;
	struct strings passed; /* Names or globs of the host's variables that go in. */
	struct {
		VEC(struct credential);
	} credentials;

	/* "NAME=VALUE", which overrides what is passed. May be secret: show only the names. */
	struct strings environment;
	const char *git_config, *git_ignore; /* The texts of git's two global files inside. */
	/* A file below the home that tells the model where it is, and its text. Or NULL. */
	const char *briefing_file, *briefing;
	char *const *argv;
};

/* The proxy listens on this port of 127.0.0.1 inside. */
#define PLAN_PROXY_PORT 3128

/* Sets a variable inside, in place of any earlier value. */
void plan_setenv(struct plan *plan, const char *name, const char *value, struct arena *arena);

/* Whether a shell would take this for the name of a variable. */
bool is_variable_name(const char *name);

/* PATH without the folders in which the workspace's writer could have put a program. */
const char *plan_outside_path(const struct plan *plan, struct arena *arena);

/* Adds a credential to the plan, in place of any with its name. Borrows both texts. */
void credential_add(struct plan *plan, const char *name, const char *command, struct arena *arena);

/*
 * Runs each credential's command on the host, away from the workspace, and sets its
 * variable to what it prints. No message has the value, or the command, which may hold one.
 */
int credentials_mint(struct plan *plan, struct arena *arena, struct error *err);

#endif
