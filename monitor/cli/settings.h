/* settings.h: changing and describing how a workspace is treated. */
#ifndef CLI_SETTINGS_H
#define CLI_SETTINGS_H

#include "cli/cli.h"
#include "report/json.h"

/* Stores the record, notes what happened in the history, and lets the daemon act on it. */
int settings_save(struct context *cx, struct registration *registration, const char *what,
		  const char *detail);
/* Changes only whether the workspace is watched and guarded. */
int settings_activate(struct context *cx, struct registration *registration, bool active);
/* Activates a new workspace, and notes that in the history. */
int settings_register(struct context *cx, struct registration *registration);
/*
 * Fails if root lies in or contains an active workspace, and drops the inactive ones that it does.
 * The one with own_id is left out.
 */
int settings_make_room(struct context *cx, const char *root, int64_t own_id);

/* "until you resume" or "until TIME" while the workspace is paused, and otherwise NULL. */
const char *settings_pause(const struct registration *registration, struct arena *arena);

/* Writes the record's members into the open object, or as all of a command's output. */
void settings_json(struct json *json, const struct registration *registration);
void settings_print_json(const struct registration *registration);

#endif
