/* bring.h: copying the person's instructions, skills, settings and login into a loadout's home. */
#ifndef SANDBOX_BRING_H
#define SANDBOX_BRING_H

#include "base/error.h"
#include "sandbox/own_files.h"

struct belonging {
	const char *kind; /* "instructions", "skills", "settings" or "login". */
	const char *path; /* Starts with "~/". A file or a folder. */
	const char *key;  /* A JSON Pointer, if only that part of the file is meant. Or NULL. */
};

struct belongings {
	VEC(struct belonging);
};

struct bringing {
	const struct own_files *files;
	const char *home; /* The loadout's. */
	bool replaces;	  /* Otherwise what that home already has stays. */
};

/* Those that the person has, and that would be copied. */
struct belongings bring_choose(const struct bringing *how, const struct belongings *all);
must_check int bring_copy(const struct bringing *how, const struct belongings *chosen,
			  struct error *err);

/* Whether the person has been asked. That is noted beside the home, out of the agent's reach. */
bool bring_was_offered(const struct bringing *how);
must_check int bring_note_offer(const struct bringing *how, struct error *err);

#endif
