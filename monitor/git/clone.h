/*
 * clone.h: fetching a repository and listing its files, without writing any of them.
 *
 * Git does all its work, submodules included, while the folder has nothing in it but git's own
 * files. So no setting of the person's can lead git to a program or file of the repository's.
 */
#ifndef GIT_CLONE_H
#define GIT_CLONE_H

#include "base/map.h"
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
	/* Set by the caller. */
	const char *git, *url, *root;
	int root_fd; /* Of that empty folder. */
	unsigned umask;
	struct strings options_for_all, options_for_top; /* Passed to "git clone". */
	bool submodules, shallow_submodules;
	struct arena *arena;
	struct error *err;

	struct {
		VEC(struct checkout *);
	} checkouts;
	struct strings paths; /* Each folder comes before what is in it. */
	struct map tracked;   /* By those paths. */

	size_t lfs_files, filtered_files, unfetched_submodules;
	struct strings unstored; /* To be held but too big for that, so left out. */
};

/* Fetches the repository, and its submodules if they are wanted, and lists their files. */
int clone_fetch(struct clone *clone);
void clone_free(struct clone *clone);

/* Makes a path from the clone's root absolute. */
const char *clone_path(struct clone *clone, const char *path);
/* "app" for "host:team/app.git" and "/srv/app/.git/", as git has it. NULL if there is no name. */
const char *clone_folder_name(const char *url, struct arena *arena);

#endif
