/* aside.h: leaving files alone while a tool of the person's puts their work aside and back. */
#ifndef GUARD_ASIDE_H
#define GUARD_ASIDE_H

#include "guard/request.h"

/*
 * For a request that has been cleared. If the command may set work aside, opens windows, for as
 * long as owner runs, on the tracked files that differ from HEAD. Returns 1, or 0 if it has
 * refused.
 */
must_check int aside_begin(struct guard_request *request, pid_t owner);

#endif
