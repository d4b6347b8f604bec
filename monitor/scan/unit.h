/*
 * unit.h: one file, read in one role. Private to scan/.
 *
 * A unit is a pure function of the files that it probed, so the scan keeps it until one of
 * those is touched. It knows nothing of approvals or of who calls it.
 *
 * A role is a path and how the file there is used: under rules, as a program, and so on. A unit
 * has items: its entries, and silent ones that only lead on. An item's edges are the roles that
 * it leads to.
 */
#ifndef SCAN_UNIT_H
#define SCAN_UNIT_H

#include "calls/calls.h"
#include "scan/files.h"
#include "scan/scan.h"

enum role_kind {
	ROLE_RULES,	  /* The rules for seen_as apply to it. */
	ROLE_EXECUTED,	  /* It is run as a program. */
	ROLE_INTERPRETED, /* It is run or included by an interpreter of language. */
	ROLE_INCLUDED,	  /* It is read, and leads no further. */
	ROLE_TOO_MANY,	  /* More leads to it than can be followed. */
};

struct role {
	enum role_kind kind;
	const char *path;
	const char *seen_as; /* "" unless the kind is ROLE_RULES. */
	enum language language;
	const char *zero, *cwd, *home; /* As in a call site; "" where they play no part. */
	struct str id;		       /* Stands for all of the above. */
};

/* Copies the strings, supplying missing ones, and works out the id. */
struct role role_make(struct role role, struct arena *arena);
/* Likewise, into memory as long as the id. */
struct role role_make_in(struct role role, char *id);

struct edge {
	struct role role;
	const struct command_reads *reads; /* If set, the edge leads to what this reads instead. */
};

/* An entry, or something harmless that has to be remembered for where it leads. */
struct item {
	struct entry entry;
	struct unit *unit;
	bool silent;	   /* It is no entry. */
	bool wild;	   /* Its tags are globs. */
	bool fixed_action; /* No caller changes its action. */
	enum trigger own_trigger;
	enum action own_action;
	const char *own_says, *own_note;
	enum scope scope;
	const char *home;
	struct strings tags;
	struct {
		VEC(struct edge);
	} edges;

	/* For the scan's use. */
	unsigned pass, epoch, visit; /* As the scan's, when it was last met, looked up and found. */
	int rank, followed_rank;     /* Of the strongest flow to it, and of that along its edges. */
	bool dependent;		     /* It was met only through unapproved entries. */
	unsigned outcome;	     /* Of the update before, to see a difference. */
	struct {
		VEC(struct item *);
	} callees;
};

struct unit {
	struct role role;
	struct arena arena;
	struct probes probes;
	const struct policy *policy;
	struct file *file;
	struct {
		VEC(struct item *);
	} items;

	const struct rule *rule; /* One that matched, or NULL. */
	bool absent, broken;
	bool repeats_key; /* Two of its entries have one key. */
	bool script;	  /* It is followed even below an explicit trigger. */
	const char *tree; /* The folder, if it stands for an installed tree. */

	/* For the scan's use. */
	struct held_file *held_file;
	unsigned pass;
	bool fresh;
	bool urgent; /* Its files have been marked so. */
	int64_t touched;
	bool hidden;		/* A tree around this one answers for it. */
	struct unit *next_tree; /* Another that stands for the same folder. */
};

/* Reads the role's file, or takes image for it if that is not NULL. */
struct unit *unit_read(struct files *files, const struct policy *policy, const struct role *role,
		       const struct image *image);
/* A unit whose one entry stands for a whole source that could not be read, for this reason. */
struct unit *unit_unscanned(struct files *files, const char *why);
void unit_free(struct unit *unit);

/* The rest is shared by the files that build a unit. */

/* One rule being applied to a unit's file. */
struct reading {
	struct unit *unit;
	const struct rule *rule;
	const char *home;
	struct arena *scratch;
};

/* Adds an item that takes its trigger from whatever calls it. */
struct item *item_new(struct unit *unit);
extern const struct rule unjudged_rule;
/* Adds an item for something that could not be read or followed. Every command reads it. */
struct item *item_unjudged(struct unit *unit, const char *why);
/* Adds an item that takes its meaning from a clause. step fills in {key}. */
struct item *item_add(const struct reading *reading, const struct clause *clause, const char *key,
		      const char *step);
void item_note(struct item *item, const char *note);

/* Adds the items for a file's tree, or for its text as a string. False past the limit. */
bool extract_items(const struct reading *reading, struct node *root);
enum {
	EXTRACT_MAX_ITEMS = 4096,
	/*
	 * In bytes handled, for one file. A few bytes of it can ask for much: a script that doubles
	 * a variable, a long key with many entries below it, or a deep path. The calls that take
	 * *work add to it, and give up past this.
	 */
	EXTRACT_MAX_WORK = 64 << 20,
	/* How often a key or value may be copied between two polls of the memory budget. */
	TEXT_COPIES = 4,
};
/* Follows a JSON Pointer from a node. Returns NULL if it leads nowhere. */
const struct node *node_at(const struct node *node, const char *pointer, size_t *work,
			   struct arena *arena);
/* The work of resolving a path, and of remembering each folder on its way. */
size_t leads_path_work(const char *path);

/* Gives an item the edges of a clause's leads. Returns whether one leads to the writer. */
bool leads_follow(const struct reading *reading, struct item *item, const struct clause *clause,
		  const struct node *value, size_t *work);
/* Likewise for the text of a called file. */
void leads_of_script(struct item *item, enum language language, struct str text,
		     struct arena *scratch);
/* Gives an item an edge to the file that path leads to, in the given role. */
struct destination leads_add(struct item *item, const char *path, struct role role,
			     struct arena *scratch);

#endif
