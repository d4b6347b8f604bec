/*
 * typed.h: judging a line that the person has typed, and following its edits and builds.
 *
 * Each call takes a request that has only its dirs, arena, err, progress and prompts.
 */
#ifndef GUARD_TYPED_H
#define GUARD_TYPED_H

#include "guard/line.h"
#include "guard/request.h"

/* Returns 1 if the line may run, and 0 if it is refused. Changes the current folder. */
must_check int typed_begin(struct guard_request *request, const char *text,
			   const struct line_shell *shell);
/* Approves what the line has edited and built, or asks, and closes the shell's windows. */
must_check int typed_end(struct guard_request *request, pid_t shell);

/*
 * For a guarded command that the shell has started, as make is in "nano Makefile && make": ends
 * the edits that came before it. model is the command's request, with nothing open yet.
 */
void typed_settle(const struct guard_request *model);

#endif
