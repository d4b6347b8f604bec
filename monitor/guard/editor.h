/* editor.h: asking the person in the editor whose Source Control has started a git command. */
#ifndef GUARD_EDITOR_H
#define GUARD_EDITOR_H

#include "guard/request.h"

/*
 * The folder for that editor's questions. NULL if there is none, or the person is not to be asked.
 */
const char *editor_find(struct guard_request *request, const struct guard_target *target);

/* Shows changes that git would bring in, and waits. Returns 1 for a yes, and 0 for a no. */
must_check int editor_confirm(const char *folder, struct guard_request *request,
			      struct guard_target *target, const struct changes *changes);
/*
 * Shows pending changes, and waits. Returns 1 once all are decided, and 0 if the person gives up.
 */
must_check int editor_review(const char *folder, struct guard_request *request,
			     struct guard_target *target, const struct changes *changes);

/* Ends a refusal with the line that the editor is to show for it. */
void editor_say_stopped(const struct guard_request *request);

#endif
