/* rule.h: what a rule says about a kind of file. hostgate-rules(5) gives the meanings. */
#ifndef POLICY_RULE_H
#define POLICY_RULE_H

#include "formats/format.h"
#include "policy/language.h"
#include "policy/pattern.h"

#include <stdint.h>

/* Whose pack it is, in the order of loading. */
enum tier {
	TIER_SHIPPED,
	TIER_ADMIN,
	TIER_PERSON,
};

/* Where a part of the policy was written. */
struct origin {
	enum tier tier;
	const char *file;
	unsigned line;
};

/* Both of these run from the mildest to the most dangerous. */
enum trigger {
	TRIGGER_INSTRUCTS,
	TRIGGER_REMOTE,
	TRIGGER_EXPLICIT,
	TRIGGER_ROUTINE,
	TRIGGER_AMBIENT,
};

enum action {
	ACTION_NONE,
	ACTION_FLAG,
	ACTION_GATE,
	ACTION_HOLD,
};

const char *trigger_name(enum trigger trigger);
const char *action_name(enum action action);
/* Both return -1 for an unknown name. */
int trigger_parse(const char *name);
int action_parse(const char *name);
/* What happens to a change with this trigger, unless its rule says otherwise. */
enum action trigger_action(enum trigger trigger);

/* From which folders a command reaches a file. */
enum scope {
	SCOPE_LINE,	 /* Its home, and any folder above or below that. */
	SCOPE_BELOW,	 /* Its home and the folders below. */
	SCOPE_WORKSPACE, /* Anywhere. */
};

/* What a value is the path of, where that can spare it a review. */
enum naming {
	NAMES_ANYTHING,
	NAMES_FOLDER,	/* An absolute path has the approval of the same one from the work tree. */
	NAMES_WORKTREE, /* It needs none if that is the worktree of the git folder with the file. */
};

/* Keys to match: each is a list of steps, and a step is a glob or "**". */
struct key_globs {
	VEC(struct strings);
};

enum lead_kind {
	LEAD_SHELL,   /* The text is a shell command. */
	LEAD_SCRIPT,  /* The text is a program, followed if it is for a shell. */
	LEAD_MAKE,    /* The text is a makefile. */
	LEAD_PROGRAM, /* The text names a file that is run. */
	LEAD_INCLUDE, /* The text names a file that is read, and is judged whole. */
	LEAD_LOAD,    /* The text names a file or folder that the tool takes for another. */
	LEAD_IMPORTS, /* The text is a program in language, whose imports are followed. */
	LEAD_MODULE,  /* The text names a module of language that the tool loads. */
	LEAD_SEARCH,  /* The text names a folder that is on language's search path. */
};

/* How a value leads to other files. */
struct lead {
	enum lead_kind kind;
	enum language language;
	struct key_globs at;		/* Below the entry. Empty: the entry's own value. */
	const struct pattern *find;	/* Only the first group of each match is used. */
	const struct pattern *computed; /* Each match stands for any text. */
	const char *path;		/* Used in place of the text; may hold {value}. */
	const char *as;			/* What a loaded path, or one put on PATH, is seen as. */
	const char *args, *cwd;		/* Pointers from the map that holds the text, or NULL. */
	bool from_file;			/* Paths start at the file's folder, not its home. */
	bool from_given; /* The pack says where they start, so a bare name is a file. */
};

/* What holds for a whole file, or for some of its keys. */
struct clause {
	struct key_globs match; /* Empty: the whole file. */

	/* The clause applies only if all of these that are set hold. */
	const struct pattern *value; /* Matches the value, or each scalar in it. */
	const char *has;	     /* A pointer that exists below the value. */
	const char *sibling;	     /* A key that the file has, with {value} filled in. */
	bool inside;		     /* The value, as a path, stays in the workspace. */
	const char *suffix;	     /* For inside: so does the value with this added. */
	bool safe_link;		     /* The file is a link to where the writer cannot write. */
	bool from_file;		     /* As in a lead, for inside. */

	/* The loader fills in what a pack leaves out from the rule's own clause. */
	bool harmless;
	enum trigger trigger;
	enum action action;  /* ACTION_NONE: as the trigger says, also when a caller raises it. */
	enum action removal; /* Not inherited by harmless clauses; ACTION_NONE there. */
	enum scope scope;
	const char *says;	/* May hold {key} and {file}. */
	struct strings read_by; /* Likewise. */

	/* Never inherited. */
	enum naming names;
	bool tightens;		      /* A file is safer with the key than without. */
	struct strings safest_first;  /* Values, of which each allows more than the last. */
	struct key_globs without;     /* Parts of the value that are left out of the entry. */
	const struct pattern *mask;   /* Text in its scalars that is left out. */
	const struct pattern *origin; /* Values with the same first group are one entry. */
	struct {
		VEC(struct lead);
	} leads;
};

struct clauses {
	VEC(struct clause);
};

struct lockfile_rule {
	struct strings names;	     /* Of files beside the tree, or in a folder above. */
	const struct pattern *lists; /* Finds each package's name and version. */
};

/* How an installed tree is made of packages. This is only for showing it. */
struct package_rule {
	const char *manifest;	      /* The name of the file that each package's folder has. */
	const struct pattern *folder; /* Over its path. Gives the name, and perhaps the version. */
	const struct format *format;  /* Of the manifest, or NULL if that is not read. */
	const char *version;	      /* A pointer into it, or NULL. */
	struct strings scripts;	      /* Pointers to what runs on install. */
	const char *file_list;	 /* Beside the manifest, if the files lie elsewhere. Or NULL. */
	struct strings receipts; /* Globs for what an installer writes last. */
	struct {
		VEC(struct lockfile_rule);
	} lockfiles;
};

/* A folder that is installed or built, and is one entry. Globs start at that folder. */
struct tree_rule {
	bool marker;	       /* The rule's paths name a file in the folder, not the folder. */
	struct strings opaque; /* Only in-trees rules apply here. */
	struct strings covers; /* Ids of rules that apply nowhere in it. */
	struct strings caches; /* Left out of its digest. */
	const struct package_rule *packages; /* Or NULL. */
};

/* The last of the caches to match path decides, and one that starts with "!" says no. */
bool tree_is_cache(const struct tree_rule *tree, const char *path);

struct example {
	const char *path, *text;
	const char *key;      /* NULL: any. */
	enum action action;   /* ACTION_NONE: the file is harmless. */
	struct strings calls; /* Files that it has to lead to. */
	struct origin origin;
};

struct rule {
	const char *id;
	const char *pack, *file; /* The pack's name, and the file it came from. */
	unsigned line;
	enum tier tier;
	enum tier amended; /* The last tier that wrote or extended it. */
	int64_t since;	   /* When that file last changed. */
	const char *source, *why;

	struct strings paths, except; /* Globs from the home, with braces expanded. */
	struct strings beside;	      /* One of these names has to exist beside the file. */
	struct strings contains;      /* One of these globs has to match the end of a line. */
	struct strings shadows;	      /* One of these folders of the host has the file's name. */
	struct strings substitutes;   /* "OPEN*CLOSE": what the tool replaces before it parses. */
	const struct format *format;  /* NULL: judged whole. */
	struct strings labels;	      /* For node_label. */
	bool executable;	      /* The file counts only once it is executable. */
	bool in_trees;		      /* Applies even inside an installed tree. */
	bool fallback;		      /* Applies only where no other rule does. */
	bool lock;		      /* The tool takes NAME.lock to write the file. */
	const struct tree_rule *tree;

	struct clause base; /* For whatever no other clause decides. */

	/* These two may not have been read yet. See rule_clauses and policy_verify. */
	struct clauses clauses_so_far;
	struct {
		VEC(struct example);
	} examples;
	struct deferred *deferred;
};

const struct clauses *rule_clauses(const struct rule *rule);

/* Whether text has what the rule's "contains" asks for. */
bool rule_accepts_text(const struct rule *rule, struct str text);

#endif
