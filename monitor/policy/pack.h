/*
 * pack.h: loading the packs. Private to policy/.
 *
 * policy.c finds and parses the files, and merges them tier by tier. Each map in a pack is read
 * into its structure by a table of fields (schema.c), whose readers are in fields.c. The globs of
 * all rules are then indexed (cursor.c), and from there on the policy does not change.
 * Only what is costly and seldom needed waits for its first use: patterns, and some clauses.
 */
#ifndef POLICY_PACK_H
#define POLICY_PACK_H

#include "base/map.h"
#include "policy/parsed.h"
#include "policy/policy.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

enum pattern_use {
	PATTERN_WHOLE,
	PATTERN_SEARCH,
};

struct pattern {
	const char *text; /* With names and escapes filled in. */
	/* Where its own groups are among the groups of text. 0: there is no such group. */
	unsigned groups[PATTERN_GROUPS];
	unsigned group_count; /* In text. */
	struct origin origin;
	struct compiled_pattern *idle[2]; /* For each use, the copies that no thread has. */
};

/* What <<name>> stands for. It may use the names before it. */
struct pattern_name {
	const char *name, *text;
};

struct pattern_names {
	VEC(struct pattern_name);
};

/* Fills in a zeroed pattern, in arena, without compiling it. */
int pattern_init(struct pattern *pattern, const char *source, const struct pattern_names *names,
		 struct arena *arena, struct error *err);
/* Fails with "FILE:LINE: cause" if the pattern does not compile. */
int pattern_verify(const struct pattern *pattern, struct error *err);
/* Frees what has been compiled. */
void pattern_release(struct pattern *pattern);

/* A use of a rule's id, which can be checked only when every pack has been read. */
struct reference {
	const char *id;
	const struct node *node;
	bool hides; /* The rule is switched off somewhere. */
};

struct patterns {
	VEC(struct pattern *);
};

struct pack {
	const char *file, *name;
	enum tier tier;
	int64_t since;
	struct checksum text;
	struct node *root;

	struct arena *arena;   /* The policy's, for all that is kept. */
	struct arena *scratch; /* Lasts until loading ends. */
	struct error *err;
	struct patterns *patterns; /* Of all packs. */

	struct pattern_names names;
	struct {
		VEC(struct reference);
	} references;
	const struct rule *rule; /* The one being read. */
};

/* Stores "FILE:LINE: <message>" and returns -EINVAL. */
int pack_fail(const struct pack *pack, const struct node *node, const char *fmt, ...)
	printf_like(3, 4);
struct origin pack_origin(const struct pack *pack, const struct node *node);

static inline const struct node *field_of(const struct node *map, const char *name)
{
	/* Most fields that are asked for are not there, and the first byte shows that. */
	node_each (child, map)
		if (*child->key.data == *name && str_eq(child->key, str_of(name)))
			return child;
	return NULL;
}

/* Returns ": did you mean X?" for the nearest of known, or "" if none is near. */
const char *pack_suggest(const struct pack *pack, const char *word, const struct strings *known);

/* Reads node into *member, whose type each reader knows. */
typedef int field_reader(struct pack *pack, const struct node *node, void *member);

enum occurrence {
	OPTIONAL,
	REQUIRED,
	REPEATED, /* Optional, and may be a list: each item is read in turn. */
};

/* A table of fields ends with a zeroed one. They are read in the table's order. */
struct field {
	const char *name;
	field_reader *read;
	size_t offset;
	enum occurrence occurs;
};

/* Some of a map's fields, and the structure that they fill in. */
struct part {
	const struct field *fields;
	void *target;
};

/* Reads a map, called what in messages, whose every key is in one of the parts. */
int read_parts(struct pack *pack, const struct node *node, const char *what,
	       const struct part *parts, size_t count);
#define read_map(pack, node, what, ...)                              \
	read_parts(pack, node, what, (struct part[]){ __VA_ARGS__ }, \
		   countof(((struct part[]){ __VA_ARGS__ })))

/* Calls read for each item of a list, or once for anything else. */
int read_each(struct pack *pack, const struct node *node, field_reader *read, void *member);
/* Sets *place to that of node's text among names, which end with NULL. An enum will do. */
int read_choice(struct pack *pack, const struct node *node, const char *const *names,
		unsigned *place);
/* Splits a JSON Pointer that node has given, into the pack's scratch arena. */
int split_pointer(struct pack *pack, const struct node *node, const char *pointer,
		  struct steps *out);

field_reader read_bool, read_count;
field_reader read_text, read_name, read_path, read_pointer; /* Into a const char *. */
field_reader read_pattern;
field_reader add_rule_id; /* Appends to a struct strings. */
/* These replace a struct strings. */
field_reader read_strings;
field_reader read_globs;      /* Expands braces. */
field_reader read_path_globs; /* Also wants clean relative paths. */

/* Each reads one item of a pack's list into a zeroed structure. */
int read_rule(struct pack *pack, const struct node *node, struct rule *rule);
int read_tool(struct pack *pack, const struct node *node, struct tool *tool);
int read_runner(struct pack *pack, const struct node *node, struct runner *runner);
/* Reads an item of "languages" over what the earlier packs say of that language. */
int read_language_rule(struct pack *pack, const struct node *node, struct language_rule *all);
int read_editor(struct pack *pack, const struct node *node, struct editor *editor);
int read_signal(struct pack *pack, const struct node *node, struct signal *signal);
/* Reads an item with "extends" into the rule that it names. */
int read_extension(struct pack *pack, const struct node *node, struct rule *rule);

enum {
	NAME_GROUPS = 27 /* One for each first letter, and one for all else. */
};

struct policy_private {
	struct dirs dirs;
	const char *listing; /* The packs' files as they were, to see a change. */
	struct map rules;    /* By id. */
	struct patterns patterns;
	struct glob_index *globs;
	struct program_names tool_names[NAME_GROUPS], runner_names[NAME_GROUPS];
	struct parsed_packs parsed;
};

/* Fills in tool_names and runner_names. */
void programs_index(struct policy *policy);

/* The index lives in the policy's arena, apart from what glob_index_free releases. */
struct glob_index *glob_index_new(struct policy *policy);
void glob_index_free(struct glob_index *index);

#endif
