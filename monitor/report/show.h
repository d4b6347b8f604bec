/* show.h: changes, for a person at a terminal. All text from a workspace is escaped here. */
#ifndef REPORT_SHOW_H
#define REPORT_SHOW_H

#include "report/blame.h"
#include "report/screen.h"
#include "report/signals.h"
#include "store/change.h"

enum {
	OVERVIEW_BRIEF = 5 /* The limit that keeps an overview to about a screen. */
};

/* One line: id, what happened to it, path and key, and when it runs. */
void show_line(const struct screen *screen, const struct change *change);
/* Lines for a list of changes; past limit, unless that is 0, only a count of the rest. */
void show_list(const struct screen *screen, const struct changes *changes, size_t limit);
/* As a list, but changes that run in the same way share a line, which names a few of them. */
void show_kinds(const struct screen *screen, const struct changes *changes);
/*
 * What would run, by when it would. With a limit, similar changes share a line where one trigger
 * would otherwise take more lines than that. What is to be held comes first and gets more room.
 */
void show_overview(const struct screen *screen, const struct changes *changes, size_t limit);

/* All about each of a workspace's changes: when it runs, whose it is, its marks, and the diff. */
int show_diffs(const struct screen *screen, struct workspace *workspace,
	       const struct changes *changes, struct error *err);
/* Writes the same into the open object, as far as json_change does not. */
int json_diff(struct json *json, struct workspace *workspace, const struct change *change,
	      struct blame *blame, struct error *err);

/* For a change that is in no ledger, in this order. commit may be NULL. */
void show_reasons(const struct screen *screen, const struct change *change,
		  const struct commit_summary *commit, const struct marks *marks);
int show_versions(const struct screen *screen, const struct change *change,
		  const struct image *before, const struct image *after, struct error *err);
void show_unresolved(const struct screen *screen, const struct change *change);

/* A line of content behind its gutter. origin is as for lines_visit. */
void show_diff_line(const struct screen *screen, char origin, struct str line);
/* Whether bytes are too many and too odd to be spelt out. */
bool is_big_binary(struct str bytes);

/* The parts of a line: a change's id and what happened to it; a path and its key. */
void show_tag(struct pen *pen, const struct change *change);
void show_name(struct pen *pen, const char *path, const char *key);
/* The same name as text, not yet escaped. */
const char *change_name(const struct change *change, struct arena *arena);
/* An entry_chain with its keys as people write them. */
const char *chain_text(const char *chain, struct arena *arena);
/* Ends a line with the change's name, the verb and its line number. */
void show_heading(struct pen *pen, const struct change *change, const char *verb);
enum style action_style(enum action action);

/* Counts changes by what has been done about them, as in "2 held, 1 gated". */
const char *changes_tally(const struct changes *changes, struct arena *arena);

#endif
