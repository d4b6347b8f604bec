/* config.h: every source of git's config, in git's order. Needs only libc. */
#ifndef GIT_CONFIG_H
#define GIT_CONFIG_H

#include "git/command.h"
#include "git/discover.h"

/* How git hands -c to its children. */
#define GIT_PARAMETERS "GIT_CONFIG_PARAMETERS"

/* Sets the config and files of a git_command. Without a reader all comes from the disk. */
void git_settings_load(struct git_command *git, const struct git_reader *reader,
		       struct arena *arena);
/*
 * Loads only the system's and the person's files, with all their includes, whatever the condition.
 */
void git_settings_load_personal(struct git_command *git, struct arena *arena);
/* Appends to the config only one of the person's files, with what it includes. */
void git_settings_add_file(struct git_command *git, const char *path, struct arena *arena);

/* The value that counts, or NULL. */
const struct git_value *git_settings_get(const struct git_command *git, const char *key);
/* Puts a key's section and name in lower case. */
const char *git_settings_key(const char *key, struct arena *arena);
/* 1 or 0 for a boolean, and -1 for anything else. */
int git_settings_truth(const char *value);
/* Expands the "~", "~user" or "%(prefix)" that a path in the config may start with. */
const char *git_settings_path(const struct git_command *git, const char *value,
			      struct arena *arena);

/* Reads the next setting of GIT_PARAMETERS and moves *text past it. Returns false at the end. */
bool git_settings_parameter(struct git_value *out, const char **text, struct arena *arena);

#endif
