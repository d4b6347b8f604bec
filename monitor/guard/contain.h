/*
 * contain.h: running a build or a test in the sandbox, in the place of reviewing what it reads.
 *
 * No rule can judge tests and source that an agent wrote. In the sandbox they need no judging.
 */
#ifndef GUARD_CONTAIN_H
#define GUARD_CONTAIN_H

#include "guard/request.h"

/* Whether the profile of a workspace that an opened request touches sends it to the sandbox. */
bool contain_is_required(const struct guard_request *request);
/* Whether the sandbox would do for a command that this verdict stops. */
bool contain_is_offered(const struct guard_request *request, const struct guard_target *target,
			const struct command_verdict *verdict);
/* Says how to run the command there. */
void contain_hint(const struct guard_request *request, FILE *out);
/* Starts "hostgate run" in place of this process. Returns only a failure. */
must_check int contain_run(const struct guard_request *request);

#endif
