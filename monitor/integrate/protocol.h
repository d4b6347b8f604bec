/* protocol.h: each agent's hook protocol, from hooks/agents. See hostgate-agents(5). */
#ifndef INTEGRATE_PROTOCOL_H
#define INTEGRATE_PROTOCOL_H

#include "formats/node.h"
#include "os/dirs.h"

struct protocol {
	const char *name; /* The file's, without its ending. */
	struct node *root;
	struct arena *arena; /* Has the above, and all that is looked up in it. */
};

struct protocols {
	VEC(struct protocol);
};

/* Appends all that are shipped, by name. */
int protocols_load(struct protocols *out, const struct dirs *dirs, struct arena *arena,
		   struct error *err);
/* Loads that of an agent, by its name or by that of one of its programs. */
must_check int protocol_find(struct protocol *out, const char *name, const struct dirs *dirs,
			     struct arena *arena, struct error *err);

/* Each of these goes by a JSON Pointer. This one gives NULL for anything but a scalar's text. */
const char *protocol_text(const struct protocol *protocol, const char *pointer);
bool protocol_flag(const struct protocol *protocol, const char *pointer);
/* The text of a scalar, or of each scalar in a list. */
struct strings protocol_texts(const struct protocol *protocol, const char *pointer);
/*
 * A member as indented JSON, with a final newline. fills has placeholders and their values in
 * turn, and ends with NULL. A placeholder stands for a whole string. With an empty value, its
 * member of the top object is left out.
 */
const char *protocol_fill(const struct protocol *protocol, const char *pointer,
			  const char *const *fills);

/* The same, in any tree. */
struct strings member_texts(const struct node *root, const char *pointer, struct arena *arena);

#endif
