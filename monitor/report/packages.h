/*
 * packages.h: a change to an installed tree, as packages and the files that are not theirs.
 *
 * The writer made all that this reads, so it explains a tree and does not vouch for it.
 */
#ifndef REPORT_PACKAGES_H
#define REPORT_PACKAGES_H

#include "quarantine/workspace.h"

struct install_script {
	const char *name, *command;
};

struct package {
	const char *name;
	const char *version, *old_version; /* NULL where that is not known. */
	enum sealed_state state;	   /* That of its manifest. */
	bool unread;			   /* Its manifest is unreadable, or has changed again. */
	bool locked;			   /* A lockfile asks for this version. */
	struct {
		VEC(struct install_script);
	} scripts;
};

struct tree_summary {
	struct workspace *workspace;
	const char *path;
	struct sealed_files
		edited; /* Written after the install, or in a package that it left alone. */
	struct {
		VEC(struct package *);
	} packages;		    /* Those that differ, by name. */
	struct strings lockfiles;   /* Those that were read. */
	struct sealed_files others; /* The rest of what differs. */
	struct arena *arena;
};

/* Takes the tree's two manifests, which it borrows. */
struct tree_summary tree_summarise(struct workspace *workspace, const struct change *change,
				   struct str before, struct str after, struct arena *arena);
/* Only the edited files, at less cost. */
struct sealed_files tree_edited(struct workspace *workspace, const struct change *change,
				struct str before, struct str after, struct arena *arena);
/* Reads one of its files. False if that cannot be read, or is no longer as it was sealed. */
bool tree_read(struct image *out, const struct tree_summary *tree, const struct sealed_file *file,
	       struct arena *arena);

#endif
