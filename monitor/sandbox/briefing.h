/* briefing.h: telling the model where it is, in a marked part of a file that its agent reads. */
#ifndef SANDBOX_BRIEFING_H
#define SANDBOX_BRIEFING_H

#include "sandbox/plan.h"

/* Sets the plan's briefing to what its briefing_file is to hold. Call it just before the run. */
void briefing_compose(struct plan *plan, struct arena *arena);
/* The text without any briefing. */
const char *briefing_remove(const char *text, struct arena *arena);

#endif
