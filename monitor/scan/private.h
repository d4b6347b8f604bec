/*
 * private.h: what the files of a scan share. Its words:
 *
 * probe  One look at a file. A list of probes keeps its files known and remembers their versions,
 *        so whatever was worked out from those looks holds for as long as the probes do.
 * role   A path, and how the file there is used: under rules, as a program, and so on.
 * unit   One file, read in one role. It is a pure function of its probes, and knows nothing of
 *        approvals or of who calls it. The scan keeps it until one of those files is touched.
 * item   An entry of a unit or, if it is silent, something harmless that only leads on.
 * edge   A role that an item leads to, or a command that it runs.
 * root   A role that rules match under its own name. Every update starts from all of them.
 */
#ifndef SCAN_PRIVATE_H
#define SCAN_PRIVATE_H

#include "base/map.h"
#include "calls/memo.h"
#include "scan/scan.h"

/* files.c */

struct file {
	struct file *parent;
	unsigned refs;
	unsigned version, parent_version, list_version;
	bool seen, read, listed;
	bool urgent;		    /* Something that is held when it changes has depended on it. */
	bool urgent_list;	    /* Likewise on the names in it. */
	bool measured;		    /* Something has depended on its size. */
	struct listed_names *names; /* A folder's, while it is listed. NULL if that failed. */

	struct file_info info;
	int error;	       /* Why there are no bytes, or 0. */
	struct digest content; /* Once it has been read. */
	struct buf bytes;      /* Until they are trimmed. */

	unsigned pass, roles; /* In how many roles an update has met it. */
	size_t work;	      /* That those took. */
	struct unit *general; /* One of them that relies on no call site, or NULL. */
	char path[];
};

struct files {
	struct source *source;
	const struct named_paths *named; /* The scan's, for the texts of files elsewhere. */
	unsigned named_version;
	struct map by_path;
	struct memo memo; /* It rests between updates. */
	size_t size;	  /* The memory of the files, without their bytes. */
	size_t loaded;	  /* The memory of their bytes. */
	unsigned pass;	  /* Of the update that is under way, or 0. */
	bool shifted;	  /* A file changed between two reads without having been touched. */
};

struct probe {
	struct file *file;
	unsigned version, list_version;
	bool lists;
	/* It has only seen that there is a regular file, so it holds whatever the bytes become. */
	bool shallow;
	bool executable, large; /* What such a probe saw. */
};

struct probes {
	struct files *files;
	struct arena *arena;
	VEC(struct probe);
};

struct name {
	const char *name;
	enum file_kind kind;
};

struct names {
	VEC(struct name);
};

enum {
	PROBE_SMALL_BYTES = 16 << 10
};

/* Of a regular file, only rely on its being one and on whether it is executable. */
struct file *probe_stat(struct probes *probes, const char *path);
struct file *probe_read(struct probes *probes, const char *path);
/* Gives no data for anything but a regular file of at most PROBE_SMALL_BYTES. */
struct str probe_read_small(struct probes *probes, const char *path);
int probe_list(struct names *out, struct probes *probes, const char *path, struct arena *arena);
/* Fails as probe_list would, and depends on no name in the folder. */
int probe_try_list(struct probes *probes, const char *path);
/* Makes the read of a regular file a shallow probe, if nothing else has looked at that file. */
void probes_disregard_bytes(struct probes *probes, struct file *file);
bool probes_hold(const struct probes *probes);
void probes_mark_urgent(struct probes *probes);
void probes_release(struct probes *probes);

struct destination {
	enum whereabouts where;
	const char *path; /* Inside: relative, with no link in its folders. Outside: absolute. */
	const char *link; /* The last link in the workspace on the way, or NULL. */
	bool loops;	  /* Then it counts as exposed. */
};

/* Follows a path as the kernel would. It is absolute, or relative to the root. */
struct destination probe_resolve(struct probes *probes, const char *path, bool follow_last,
				 struct arena *arena);

/* Whether anything depends on path. */
bool files_know(const struct files *files, const char *path);
/* Likewise, but not by way of a list of its folder that only gates. */
bool files_know_closely(const struct files *files, const char *path);
/* Whether anything depends on more of path than that it is such a regular file. */
bool files_know_more(const struct files *files, const char *path, bool executable);
bool files_urgent(const struct files *files, const char *path);
/* Returns whether a probe may no longer hold. */
bool files_touch(struct files *files, const char *path);
/* Reads a file again, and returns whether it has changed. */
bool file_recheck(struct files *files, struct file *file);
/* Returns false if the bytes are not to be had, or no longer what they were. */
bool file_image(struct image *out, struct files *files, struct file *file);
void files_trim(struct files *files);

/* unit.c, extract.c, leads.c and shadows.c */

enum role_kind {
	ROLE_RULES,	  /* The rules for seen_as apply to it. */
	ROLE_EXECUTED,	  /* It is run as a program. */
	ROLE_INTERPRETED, /* It is run or included by an interpreter of language. */
	ROLE_INCLUDED,	  /* It is read, and leads no further. */
	ROLE_SEARCHED,	  /* It is a folder on the search path of language. */
	ROLE_SHADOWING,	  /* It would be imported in place of an installed module. */
	ROLE_NAMED, /* It is named from outside, and leads to the file that is seen as seen_as. */
	ROLE_ELSEWHERE,	 /* It stands for a named path's text, and is in no file of the source. */
	ROLE_TOO_MANY,	 /* More leads to it than can be followed. */
	ROLE_UNFOLLOWED, /* It stands for the helpers of a hook elsewhere that are left out. */
};

struct role {
	enum role_kind kind;
	const char *path;
	const char *seen_as; /* "" unless the kind is ROLE_RULES. */
	enum language language;
	const char *zero, *cwd, *home; /* As in a call site; "" where they play no part. */
	const char *search;	       /* Likewise. */
	const char *version;	       /* Which text it is, for a file elsewhere. Else "". */
	struct str id;		       /* Stands for all of the above. */
};

/* Whether it stands for a named path's text: ROLE_ELSEWHERE, or a helper that such a text calls. */
static inline bool role_is_elsewhere(const struct role *role)
{
	return *role->version != '\0';
}

/* Copies the strings, supplying missing ones, and works out the id. */
struct role role_make(struct role role, struct arena *arena);
/* Likewise, into memory as long as the id. */
struct role role_make_in(struct role role, char *id);

struct items {
	VEC(struct item *);
};

struct units {
	VEC(struct unit *);
};

struct edge {
	struct role role;
	const struct command_reads *reads; /* If set, the edge leads to what this reads instead. */
	bool gated, automation;		   /* As in a call. */
	bool computed; /* The file matches a pattern or lies on a search path: nothing names it. */
};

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
	struct items callees;
};

struct unit {
	struct role role;
	struct arena arena;
	struct probes probes;
	const struct policy *policy;
	struct file *file;
	struct items items;

	const struct rule *rule; /* One that matched, or NULL. */
	bool absent, broken;
	bool personal;	  /* As in the named path that it stands for. */
	bool repeats_key; /* Two of its entries have one key. */
	bool script;	  /* It is followed even below an explicit trigger. */
	const char *tree; /* The folder, if it stands for an installed tree. */
	/* For a called file: how much of its role counts, and the work of following it. */
	enum reliance reliance;
	size_t work;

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

/* The digest of an entry that is all of a file. */
struct digest whole_digest(const struct image *image);

/* One rule being applied to a unit's file. */
struct reading {
	struct unit *unit;
	const struct rule *rule;
	const char *home;
	struct arena *scratch;
};

/* Adds an item that takes its trigger from whatever calls it. */
struct item *item_new(struct unit *unit);
/* Adds an item for something that could not be read or followed. Every command reads it. */
struct item *item_unjudged(struct unit *unit, const char *why);
/* Adds an item that takes its meaning from a clause. step fills in {key}. */
struct item *item_add(const struct reading *reading, const struct clause *clause, const char *key,
		      const char *step);
void item_note(struct item *item, const char *fmt, ...) printf_like(2, 3);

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
/* Whether replacing what the rule's tool substitutes could change nothing but strings. */
bool substitutes_are_in_strings(const struct rule *rule, const struct node *root, struct str text,
				struct arena *arena);
/* Follows a JSON Pointer from a node. Returns NULL if it leads nowhere. */
const struct node *node_at(const struct node *node, const char *pointer, size_t *work,
			   struct arena *arena);
/* The work of resolving a path, and of remembering each folder on its way. */
size_t leads_path_work(const char *path);

/* Gives an item the edges of a clause's leads. Returns whether one leads to the writer. */
bool leads_follow(const struct reading *reading, struct item *item, const struct clause *clause,
		  const struct node *value, size_t *work);
/* Likewise for the text of a called file, whose item has its digest already. */
void leads_of_script(struct item *item, enum language language, struct str text,
		     struct arena *scratch);
/* Gives an item an edge to the file that path leads to. */
struct destination leads_add(struct item *item, const char *path, struct edge edge,
			     struct arena *scratch);
/* Appends the paths in the workspace that a pattern may match below dir. */
void leads_glob(struct strings *out, struct item *item, const char *dir, const char *pattern,
		struct arena *scratch);

/* Makes the item of a folder in ROLE_SEARCHED. */
void shadows_read(struct unit *unit, struct arena *scratch);

/* named.c */

struct roles {
	VEC(struct role);
};

/* Appends a role for each of the scan's named paths, in each place that it applies to. */
void named_roles(struct roles *out, const struct scan *scan, struct arena *arena);
/* The named path whose text a role stands for. */
const struct named_path *named_of(const struct files *files, const struct role *role);
/* The version of the roles that stand for it. */
const char *named_version(const struct files *files, const struct named_path *named,
			  struct arena *arena);
/* Makes the item of a path in ROLE_NAMED. */
void named_read(struct unit *unit, struct arena *scratch);

/* focus.c */

/* Puts "*" for each {key}, {file} or {arg}. */
const char *tag_as_glob(struct arena *arena, const char *tag);
/* Whether a walk has to make a root of a file that the rule matches. */
bool scan_wants_rule(struct scan *scan, const struct rule *rule);

/* ahead.c */

enum {
	AHEAD_MIN_ROLES = 16
};

/* As unit_read, during an update. */
struct unit *scan_read_unit(struct scan *scan, const struct role *role, const struct image *image);
/* May add units for the roles, which differ and have none yet, to those of a scan with a helper. */
void scan_read_ahead(struct scan *scan, const struct roles *roles);

/* scan.c, roots.c, trace.c and reach.c */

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
	bool has_helper;
	const struct command_reads *focus; /* Or NULL. */
	struct map rules_in_focus; /* By id, each rule that was asked about: to itself if it is. */
	size_t roots_size;
	bool roots_lost; /* There was no room for all, so the next update has to walk. */
	struct overrun overrun;
	struct named_paths named;
	struct arena named_arena;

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
