/*
 * parsed.h: the shipped packs' trees, which the build makes ahead of time.
 *
 * Parsing YAML would be most of the time that a command takes. Each tree goes by the checksum of
 * its pack's text, so a pack that has been edited is parsed as usual, and so are all of them if
 * the file is missing or damaged.
 *
 * Most of a pack is its rules' "keys" and "examples". Those are not among the fields of a rule in
 * such a tree. They stay encoded, as the text of the rule's node, until they are needed.
 */
#ifndef POLICY_PARSED_H
#define POLICY_PARSED_H

#include "base/codec.h"
#include "base/error.h"
#include "formats/node.h"

/* Makes the file's contents from the packs in a folder of data, in an empty buffer. */
int parsed_packs_make(struct buf *out, const char *data_dir, struct error *err);

struct parsed_packs {
	struct buf file;
	struct decoder trees;
};

/* Reads the file in the folder of shipped data, if it can. */
void parsed_packs_open(struct parsed_packs *out, const char *data_dir);
/* Returns the tree of a pack's text, or NULL. Its strings last as long as packs does. */
struct node *parsed_packs_find(const struct parsed_packs *packs, const struct checksum *text,
			       struct arena *arena);
/* Returns the map of the fields that were left out of a rule. */
struct node *parsed_fields(struct str encoded, struct arena *arena);
void parsed_packs_close(struct parsed_packs *packs);

#endif
