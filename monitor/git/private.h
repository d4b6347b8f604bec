/* private.h: what the files that use libgit2 share. */
#ifndef GIT_PRIVATE_H
#define GIT_PRIVATE_H

#include "base/map.h"
#include "formats/gitconfig.h"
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
	git_repository *git;
	git_odb *objects;
	const char *git_dir, *common;
	struct git_settings config;
	struct map trees; /* From an id to its git_tree, once that has been checked. */
	struct arena arena;
	struct error failure; /* For repo_check; "" if there has been none. */
};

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
