/*
 * window.h: leave some changes in place for as long as a command of the person's runs.
 *
 * What a window covers is gated instead of held. It ends with the process that opened it,
 * however that ends.
 */
#ifndef STORE_WINDOW_H
#define STORE_WINDOW_H

#include "scan/entry.h"
#include "store/ledger.h"

/* Covers the entries that match all the members that are not NULL. */
struct window {
	const char *rule;
	const char *path; /* For glob_path. */
	const char *key;  /* For glob_name. */
	/* Outlasts the process, for as long as path has a pending change: a merge conflict. */
	bool lasting;
	bool attended; /* Set by windows_list: its process is still running. */
	pid_t owner;   /* Likewise: that process. */
};

struct windows {
	VEC(struct window);
};

void window_open(struct ledger *ledger, int64_t workspace, const struct window *window);
/* Closes this process's windows, but for the lasting ones. */
void windows_close(struct ledger *ledger);
/* Appends the windows that are open, and deletes those that have ended. */
void windows_list(struct windows *out, struct ledger *ledger, int64_t workspace,
		  struct arena *arena);
bool window_covers(const struct window *window, const char *rule, const char *path,
		   const char *key);

#endif
