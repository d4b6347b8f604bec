/* state.h: what a scan consists of. Private to scan/. */
#ifndef SCAN_STATE_H
#define SCAN_STATE_H

#include "scan/unit.h"

/* The held entries that are keys of one version of a file. */
struct held_file {
	struct arena arena;
	struct role role;
	struct image image;
	struct digest content;
	struct map keys;
	size_t held_keys;
	struct held_file *next; /* At the same path. */
};

/* A path that a walk or a touch has found a rule for. */
struct root {
	struct role role;
	bool tree; /* It may make an installed tree. */
	char id[]; /* Holds the role's strings. */
};

void root_free(struct scan *scan, struct root *root);
/* Forgets all roots. */
void roots_free(struct scan *scan);

/* What a scan remembers of updates that went past its memory budget, until one does not. */
struct overrun {
	char *message;	  /* NULL if there has been none. */
	struct map paths; /* Of the files that were read and of their folders. */
	struct strings departed;
	struct arena arena;
};

struct items {
	VEC(struct item *);
};

struct scan {
	const struct policy *policy;
	struct approvals *approvals;
	struct files files;
	struct map roots;      /* By their roles' ids. */
	struct map units;      /* Role ids, followed by the content for a held entry's, to units. */
	struct map held_keys;  /* Change ids. */
	struct map held_files; /* Paths. */
	unsigned epoch;	       /* Approvals from another epoch are asked for again. */
	unsigned visit;
	bool current;	    /* Nothing has happened since the last update. */
	char *only_touched; /* Or all has happened at this one path. Else NULL. */
	size_t roots_size;
	bool roots_lost; /* There was no room for all, so the next update has to walk. */
	struct overrun overrun;

	/* The last update. */
	struct budget budget;
	struct unit *costliest;
	ptrdiff_t highest_cost;
	unsigned pass;
	struct arena arena;
	struct items items; /* All that it met, silent ones and held entries' too. */
	struct entries entries;
	struct scanned_files scanned_files;
	struct map by_path;
	struct map trees; /* Folders to the units that stand for them. */
	struct strings departed;
	/* The items again, once a command has asked: by tag, and those whose tags are globs. */
	struct map by_tag;
	struct items wild;
};

/* Notes that an update could differ now, because of path or, if that is NULL, for any reason. */
void scan_outdate(struct scan *scan, const char *path);

/* Appends to a list in a map of lists. The map borrows key. */
void items_add(struct map *map, const char *key, struct item *item, struct arena *arena);

/* The unit of the innermost installed tree that path lies below, or NULL. */
struct unit *scan_tree_around(const struct scan *scan, const char *path);
/* The next after that: one for the same folder, or else one further out. */
struct unit *scan_next_tree(const struct scan *scan, const struct unit *tree);
/* Whether a command reads the item, wherever the two are. */
bool item_has_tag(const struct item *item, const struct command_reads *reads);

/*
 * Follows every lead from the roots, leaving the items that were met in scan->items. Stops once
 * the thread's budget is exceeded, and the units are then of no use.
 */
void scan_trace(struct scan *scan);
/* Makes the one item of a scan that is past its budget. */
void scan_trace_overrun(struct scan *scan);

#endif
