/*
 * ask.h: putting questions to the git program.
 *
 * Git has to be asked where only it knows the answer: what a name means to it, what is in a format
 * that libgit2 cannot read, and what a server has.
 */
#ifndef GIT_ASK_H
#define GIT_ASK_H

#include "base/buf.h"
#include "base/error.h"

#include <sys/types.h>

/* How to start git. */
struct git_runner {
	const char *program;
	struct strings options;	    /* Before the subcommand. */
	struct strings environment; /* "NAME=VALUE" sets a variable, and "NAME" removes one. */
	int patience;		    /* The seconds that one answer may take. */
};

/* Appends what git prints, and returns its exit status or a negative errno. words end with NULL. */
must_check int git_ask(struct buf *out, const struct git_runner *runner, const char *const *words,
		       struct error *err);

/* A running "git cat-file --batch". A zeroed one starts at its first use. */
struct git_batch {
	pid_t child;
	int fd;
	struct buf unread;
};

/*
 * Appends an object's bytes, unchecked, and sets *type, in arena. Fails with -ENOENT if there is no
 * such object, and with -EFBIG past the limit.
 */
must_check int git_batch_read(struct buf *out, const char **type, struct git_batch *batch,
			      const struct git_runner *runner, const char *id, size_t limit,
			      struct arena *arena, struct error *err);
void git_batch_close(struct git_batch *batch);

/*
 * Sets *out to the commit that a branch has at an address, or to NULL if there is no such branch.
 * Git runs outside any repository, so only the person's own config has a say in where it goes.
 */
must_check int git_ask_remote(const char **out, const char *program, const char *address,
			      const char *branch, struct arena *arena, struct error *err);

#endif
