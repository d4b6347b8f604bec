/* live.h: keeping a running command's overlay and the real folder in step. */
#ifndef SANDBOX_LIVE_H
#define SANDBOX_LIVE_H

#include "sandbox/helper.h"

/*
 * Its context is a struct promotion, with nothing open yet. With NULL nothing is promoted, and the
 * command only gets to see the host's changes.
 */
helper_main live_serve;

#endif
