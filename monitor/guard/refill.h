/*
 * refill.h: the person's own clone into a workspace whose folder is empty or has gone.
 *
 * Holding would put the old project's files into the new one. So what the clone writes is gated,
 * and stays so. Later writes are held as usual.
 */
#ifndef GUARD_REFILL_H
#define GUARD_REFILL_H

#include "guard/request.h"

/* Just before a command runs as a child. Adds a target, as yet unopened, for a folder that has
 * gone. */
must_check int refill_begin(struct guard_request *request);
/* After it, while its windows are open and once its outputs have been adopted. */
must_check int refill_end(struct guard_request *request, struct guard_target *target);

#endif
