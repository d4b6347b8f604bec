/* private.h: what the files that use libgit2 share. */
#ifndef GIT_PRIVATE_H
#define GIT_PRIVATE_H

#include "base/map.h"
#include "formats/gitconfig.h"
#include "git/ask.h"
#include "git/discover.h"
#include "git/repo.h"

#include <git2.h>
#include <signal.h>

/*
 * Call before any use of libgit2. Only the first call costs anything, and that is several
 * milliseconds. The library then reads no configuration of the person or the system.
 */
int library_start(struct error *err);

/*
 * Stores "<context>: <libgit2's message>" for a call that returned status. Returns -ENOENT for
 * what was not found and otherwise -EIO.
 */
int library_error(struct error *err, int status, const char *fmt, ...) printf_like(3, 4);

struct repo {
	git_repository *git; /* NULL for SHA-256. */
	git_odb *objects;    /* Likewise. */
	const char *git_dir, *common;
	size_t id_size; /* In bytes. */
	struct git_settings config;

	const struct git_command *command; /* As in the access. */
	struct git_runner runner;
	struct git_batch batch;
	bool git_has_refs; /* Names are looked up by git, not by libgit2. */

	/* What makes git see a history other than the real one. The maps go by objects' ids. */
	struct map replacements; /* To the id that git reads instead. */
	struct map grafts;	 /* To the parents, as strings. */
	struct map shallow;
	struct {
		VEC(const struct graph_file *);
	} graphs; /* Only with as_git. */
	bool as_git;
	const char *replaced; /* For repo_check_replaced. */

	struct map names, commits, trees; /* What has been read and checked. */
	struct arena tree_arena;
	struct arena arena;
	struct error failure; /* For repo_check; "" if there has been none. */
};

struct commit {
	const char *id, *tree;
	struct strings parents, git_parents;
	int64_t seconds;
	bool disguised; /* A replace ref gives it another tree. */
	unsigned paint; /* 0 between walks. */
};

/* object.c */

const char *object_id(struct repo *repo, const void *raw);
bool object_is_id(const struct repo *repo, const char *text);
/* Appends the bytes. Fails with -ENOENT if it is missing, and -EFBIG past FORMAT_MAX_BYTES. */
int object_read(struct buf *out, git_object_t *type, struct repo *repo, const char *id,
		struct error *err);
/* Moves *id past any tags. */
int object_peel(const char **id, git_object_t *type, struct repo *repo, struct error *err);
/* If the first line of *text starts with name, returns the rest of it and moves past it. */
const char *object_header(struct repo *repo, const char **text, const char *name);
/* Whether git fetches what the repository lacks when it needs it. */
bool repo_is_partial(const struct repo *repo);

/* revision.c */

/* Maps the names of the refs that match a glob to their ids. */
int repo_refs(struct map *out, struct repo *repo, const char *glob, struct error *err);

/* history.c */

int commit_load(struct commit **out, struct repo *repo, const char *id, struct error *err);
/* Appends, oldest first, the commits that lead to a tip and to none that is hidden. */
int history_range(struct strings *out, struct repo *repo, const struct strings *tips,
		  const struct strings *hidden, struct error *err);

/* graph.c */

int graphs_open(struct repo *repo, struct error *err);
void graphs_close(struct repo *repo);
/* Fails with -EBADMSG if a commit graph gives the commit another tree or other parents. */
int graphs_check(struct repo *repo, const struct commit *commit, struct error *err);

/*
 * libgit2 opens files by name and without O_NONBLOCK. While an alarm lasts, a timer interrupts
 * any open that waits on a FIFO. Alarms may nest.
 */
struct alarm {
	bool outermost;
	struct sigaction former;
};

struct alarm alarm_start(void);
void alarm_stop(const struct alarm *alarm);

#define WITHOUT_HANGING \
	scoped(alarm_stop) __attribute__((unused)) const struct alarm alarm_ = alarm_start()

const char *repo_id(struct repo *repo, const git_oid *id);

static inline void drop_object(git_object **object)
{
	git_object_free(*object);
}

#endif
