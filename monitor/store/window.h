/*
 * window.h: leave some changes in place for as long as a command of the person's runs.
 *
 * What a window covers is gated instead of held. It ends with the process that opened it,
 * however that ends.
 */
#ifndef STORE_WINDOW_H
#define STORE_WINDOW_H

#include "decide/change.h"
#include "store/ledger.h"

/* Covers the entries that match all the members that are not NULL. */
struct window {
	const char *rule;
	const char *path; /* For glob_path. */
	const char *key;  /* For glob_name. */
	/* Outlasts the process, for as long as path has a pending change: a merge conflict. */
	bool lasting;
	/* Its process. To window_open 0 is this one. From windows_list it is one that has ended. */
	pid_t owner;
};

struct windows {
	VEC(struct window);
};

struct window window_for_file(const char *path, pid_t owner, struct arena *arena);
void window_open(struct ledger *ledger, int64_t workspace, const struct window *window);
/* Closes one that has only a path and an owner. */
void window_close(struct ledger *ledger, int64_t workspace, const struct window *window);
/* Closes this process's windows, but for the lasting ones. */
must_check int windows_close(struct ledger *ledger, struct error *err);
/* Likewise for another's, and ends its adoptions. */
must_check int windows_close_of(struct ledger *ledger, pid_t owner, struct error *err);
/* Makes all that windows_close_of would end this process's own. */
must_check int windows_take_over(struct ledger *ledger, pid_t owner, struct error *err);
/* Appends the windows that are open. With prune it deletes those that have ended. */
void windows_list(struct windows *out, struct ledger *ledger, int64_t workspace, bool prune,
		  struct arena *arena);
bool window_covers(const struct window *window, const struct change *change);

#endif
