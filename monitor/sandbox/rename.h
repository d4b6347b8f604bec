/* rename.h: letting a sandboxed command rename a folder that the real workspace has too. */
#ifndef SANDBOX_RENAME_H
#define SANDBOX_RENAME_H

#include "sandbox/helper.h"

helper_main rename_serve;

#endif
