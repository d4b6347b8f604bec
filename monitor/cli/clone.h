/*
 * clone.h: the parts of `hostgate clone`.
 *
 * Git does all its work, submodules included, while the folder has nothing in it but git's own
 * files. So no setting of the person's can lead git to a program or file of the repository's.
 */
#ifndef CLI_CLONE_H
#define CLI_CLONE_H

#include "base/map.h"
#include "cli/cli.h"
#include "git/tree.h"

struct gitlink {
	const char *path; /* From the checkout's dir. */
	const char *commit;
};

/* The repository that was named, or a submodule. Paths start at the clone's root. */
struct checkout {
	const char *dir, *git_dir;
	struct repo *repo;
	const char *commit; /* NULL in an empty repository. */
	struct {
		VEC(struct gitlink);
	} gitlinks;
	struct strings intact; /* The files, from dir, that were written with nothing held. */
	struct str converted;  /* A mapping that has the bytes that git has made for files. */
};

/* A file, link or folder that is to be written. */
struct tracked {
	const char *path;
	struct checkout *checkout;
	struct version version;
	struct str bytes; /* With NULL data, they are those of the object. */
	bool from_git;	  /* Its attributes may change it, or it is too big for the engine. */
};

struct clone {
	struct context *cx;
	const char *git, *root;
	int root_fd;
	unsigned umask;

	struct {
		VEC(struct checkout *);
	} checkouts;
	struct strings paths; /* Each folder comes before what is in it. */
	struct map tracked;   /* By those paths. */

	size_t lfs_files, filtered_files, unfetched_submodules;
	struct strings unstored; /* To be held but too big for that, so left out. */
};

/* clone_git.c */

/* From now on a signal to end is passed on to the child, and only noted. */
void clone_catch_signals(void);
/* Returns the signal that has come, or 0. */
int clone_signal(void);
/* As fork. The child ends at once on a signal, and when this process does. */
pid_t clone_fork(void);
/* Returns the child's wait status. */
int clone_wait(pid_t child);

struct git_call {
	const struct checkout *in; /* NULL for a command that needs no repository. */
	const char *const *words;  /* Ends with NULL. */
	struct str input;	   /* With NULL data, git keeps this process's standard input. */
	struct str *output;	   /* Set to a mapping of what it prints. Or NULL. */
	bool foreign_url;	   /* The repository chose the address, not the person. */
};

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Runs the person's git, which explains its own failures. */
int clone_git(struct clone *clone, const struct git_call *call);
void drop_mapping(struct str *mapping);
/* Sets *out, in the context's arena, to the value that git has for a key, or to "". */
int clone_setting(const char **out, struct clone *clone, const struct checkout *in,
		  const char *key);
const char *clone_path(struct clone *clone, const char *path);

/* clone_fetch.c: fetches the repository and its submodules, as the options say, and lists them. */
int clone_fetch(struct clone *clone, const char *url);

/* clone_list.c: fills in the checkout's index, and adds its files to the clone's. */
int clone_list(struct clone *clone, struct checkout *checkout);

/* clone_write.c: holds what is to be held and writes the rest, through the context's workspace. */
int clone_write(struct clone *clone);

#endif
