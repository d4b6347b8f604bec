/*
 * typing.h: what the person types in an editor, told before the file is written.
 *
 * Both calls take the workspace's lock and need a workspace that has been reconciled. They
 * approve nothing where the environment shows an agent.
 */
#ifndef QUARANTINE_TYPING_H
#define QUARANTINE_TYPING_H

#include "quarantine/decision.h"

/* The stretches of typing in one file, oldest first. What lies between two is someone else's. */
struct saves {
	VEC(struct save);
};

/*
 * Approves what the person has typed, for when the last text is written. Returns 1 if the file is
 * automation, so that typing_end has to follow, and 0 if not.
 */
must_check int typing_begin(struct workspace *workspace, const struct saves *saves,
			    struct decision *decision, struct error *err);
/*
 * Notes that the file has been written. If the save starts from the text that was expected, the
 * rest was typed meanwhile. Returns 1 if a write was under way, and 0 if not.
 */
must_check int typing_end(struct workspace *workspace, const struct save *save,
			  struct decision *decision, struct error *err);

#endif
