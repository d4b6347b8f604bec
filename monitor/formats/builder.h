/*
 * builder.h: the readers, and what they share: growing a tree within the limits.
 *
 * A reader adds nodes freely, and calls builder_check often enough that it cannot go far past
 * a limit. Outside this folder, find a reader with format_find.
 */
#ifndef FORMATS_BUILDER_H
#define FORMATS_BUILDER_H

#include "base/map.h"
#include "formats/bytes.h"
#include "formats/format.h"

/* Set arena and err, and zero the rest. */
struct builder {
	struct arena *arena;
	struct error *err;
	struct buf text; /* For the reader to decode into. */
	size_t nodes, bytes;
	size_t headroom;  /* The memory that decoding one value may take. */
	struct map index; /* The later members of large maps. */
	struct arena index_keys;
	struct buf probe;
};

/* Takes a builder, or a reader that has one as its first member. */
void builder_free(void *pointer);

/* Stores "line N: <message>" and returns -EINVAL. */
int builder_fail(struct builder *builder, unsigned line, const char *fmt, ...) printf_like(3, 4);
/* Fails if text is too large, or starts as UTF-16 does. Otherwise drops a UTF-8 BOM. */
int builder_start(struct builder *builder, struct str *text);
int builder_check_size(struct builder *builder, struct str text);
/* Fails once the tree has too many nodes or bytes, if depth (1 for the root) is too much, or with
 * -ENOMEM once the thread's budget is exceeded. */
int builder_check(struct builder *builder, size_t depth);

/* Returns an empty map, the last child of parent unless that is NULL. */
struct node *builder_add(struct builder *builder, struct node *parent, unsigned line);
/* Returns a member that builder_put made, or NULL, in constant time. */
struct node *builder_get(struct builder *builder, const struct node *map, struct str key);
/* Returns an empty map under a copy of key. It takes the place of any earlier member. */
struct node *builder_put(struct builder *builder, struct node *map, struct str key, unsigned line);
/* Returns the member, which is made as an empty container of this type if it is missing. */
struct node *builder_open(struct builder *builder, struct node *map, struct str key,
			  enum node_type type, unsigned line);
/* Returns a node for one more value of key. A key with several is the list of them all. */
struct node *builder_append(struct builder *builder, struct node *map, struct str key,
			    unsigned line);
/* Gives to the value of from, at this depth. They share their text. Checks the limits. */
int builder_copy(struct builder *builder, struct node *to, const struct node *from, size_t depth);
/* Copies into map the members of from that it lacks. */
int builder_merge(struct builder *builder, struct node *map, const struct node *from, size_t depth);
/* Makes node a scalar with a copy of text. */
void builder_set(struct builder *builder, struct node *node, enum node_type type, struct str text);

format_reader dotenv_read, ini_read, json_read, jsonc_read, lines_read, npmrc_read;
format_reader plainlines_read, properties_read, toml_read, xml_read, yaml_read, yamldocs_read;

/* Reads the JSONC value at an offset, keeping every member of a repeated name. */
int jsonc_read_at(struct node **value, struct str text, size_t at, struct arena *arena,
		  struct error *err);
/* Returns the first offset from at that is in neither white space nor a comment. */
size_t jsonc_skip(struct str text, size_t at);

#endif
