/* private.h: what the files that read a repository share. */
#ifndef GIT_PRIVATE_H
#define GIT_PRIVATE_H

#include "base/map.h"
#include "formats/gitconfig.h"
#include "git/discover.h"
#include "git/library.h"
#include "git/repo.h"

#include <signal.h>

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
