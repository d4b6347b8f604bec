/* gitconfig.h: git's configuration files, read as git reads them. Needs only libc. */
#ifndef FORMATS_GITCONFIG_H
#define FORMATS_GITCONFIG_H

#include "base/error.h"
#include "formats/node.h"

struct git_setting {
	const char *key;   /* As "git config -l" prints it: section and name in lower case. */
	const char *value; /* NULL for a name with no "=", which git takes as true. */
	unsigned line;
	size_t start, end;		 /* From the name to the end of the value's last line. */
	size_t header_start, header_end; /* Its section's brackets; both 0 if it has none. */
};

struct git_settings {
	VEC(struct git_setting);
};

/* Appends the settings in file order. Includes are listed, not followed. */
int gitconfig_list(struct git_settings *out, struct str text, struct arena *arena,
		   struct error *err);

/* The tree is a map from each key to the list of all its values. No "=" is a true. */
int gitconfig_read(struct node **root, struct str text, struct arena *arena, struct error *err);

/* What a ".git" file with this text leads to, as it is spelt there. NULL if it is no such file. */
const char *gitfile_target(struct str text, struct arena *arena);

#endif
