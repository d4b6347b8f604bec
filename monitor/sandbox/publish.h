/* publish.h: letting programs on the host reach a server in the sandbox. */
#ifndef SANDBOX_PUBLISH_H
#define SANDBOX_PUBLISH_H

#include "sandbox/helper.h"
#include "sandbox/stream.h"

/* Reads "PORT", or "OUTSIDE:INSIDE". */
bool publish_parse(struct published *out, const char *text);

/* Listens on the host's loopback, and nowhere else, at each of the plan's published ports. */
must_check int publish_listen(struct services *out, const struct plan *plan, struct arena *arena,
			      struct error *err);
/* Its context is what publish_listen has given. */
helper_main publish_serve;

#endif
