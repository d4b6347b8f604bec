/*
 * node.h: the one tree that every reader produces.
 *
 * A tree shows a file as the tool that reads it sees it: escapes are decoded,
 * aliases and merges are expanded, and no map has a key twice.
 */
#ifndef FORMATS_NODE_H
#define FORMATS_NODE_H

#include "base/buf.h"

enum node_type {
	NODE_NULL,
	NODE_BOOL,
	NODE_NUMBER,
	NODE_STRING,
	NODE_LIST,
	NODE_MAP,
};

struct node {
	enum node_type type;
	unsigned line; /* From 1: that of the key, or of the value if there is none. */
	/* Its key in a map, or its label in a list. Empty for the root. Ends in a NUL. */
	struct str key;
	/* A scalar's value: "true", "false", "null" or the decoded text. Ends in a NUL. */
	struct str text;
	/* Byte offsets of the key, the value and its end. Set by formats that can splice. */
	size_t key_start, start, end;
	unsigned mark; /* For the reader's own use. */
	struct node *parent, *first, *last, *next;
};

struct nodes {
	VEC(const struct node *);
};

#define node_each(child, owner) \
	for (struct node *child = (owner)->first; child; child = child->next)

static inline bool node_is_scalar(const struct node *node)
{
	return node->type < NODE_LIST;
}

/* Makes child the last of its parent. */
void node_attach(struct node *parent, struct node *child);
/* Returns the child with this key or label, or NULL. */
struct node *node_child(const struct node *node, struct str key);

/*
 * Gives every list item a label that is unique in its list, so that it keeps its
 * key when the list is reordered: a scalar's own text, or the first of fields that
 * a map has as a scalar. Items with neither are "#1", "#2" and so on, and a label
 * that is taken gets such a suffix.
 */
void node_label(struct node *root, const struct strings *fields, struct arena *arena);
/* Returns the scalar that a list item takes its label from, or NULL. fields may be NULL. */
const struct node *node_namer(const struct node *item, const struct strings *fields);

/* Appends "/" and one step of a JSON Pointer. A NUL byte is written "~2". */
void pointer_add(struct buf *pointer, struct str step);
/* Splits a JSON Pointer into decoded steps. Returns false if it is malformed. */
struct steps {
	VEC(struct str);
};
bool pointer_split(struct steps *out, const char *pointer, struct arena *arena);
/* The node that a JSON Pointer leads to, or NULL. */
const struct node *node_find(const struct node *root, const char *pointer, struct arena *arena);
/*
 * An entry's key as a person would write it: scripts.test for /scripts/test, and
 * repos["https://a/b"].rev where a step is no plain word. What is no JSON Pointer stays as it is.
 */
const char *key_text(const char *key, struct arena *arena);

/*
 * Appends the canonical encoding that digests are taken over. It covers types,
 * values, map keys in byte order, and the order of lists, but not their labels.
 * Ledgers depend on it: it can never change.
 */
void node_canonical(struct buf *out, const struct node *node);
/* Whether the canonical encodings are the same. NULL equals only NULL. */
bool node_equal(const struct node *a, const struct node *b);

/*
 * Appends the value for a person to read and diff: a string as it is, anything else
 * as indented JSON in source order. Not escaped for a terminal.
 */
void node_render(struct buf *out, const struct node *node);

#endif
