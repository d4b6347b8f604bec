/*
 * files.h: what a scan has seen of its source. Private to scan/.
 *
 * A probe is one look at a file. A list of them keeps each file known and remembers its
 * version. Whatever was worked out from those looks holds while the probes do.
 */
#ifndef SCAN_FILES_H
#define SCAN_FILES_H

#include "base/map.h"
#include "scan/source.h"

struct file {
	struct file *parent;
	unsigned refs;
	unsigned version, parent_version, list_version;
	bool seen, read, listed;
	bool urgent; /* Something that is held when it changes has depended on it. */

	struct file_info info;
	int error;	       /* Why there are no bytes, or 0. */
	struct digest content; /* Once it has been read. */
	struct buf bytes;      /* Until they are trimmed. */

	unsigned pass, roles; /* In how many roles an update has met it. */
	char path[];
};

struct files {
	struct source *source;
	struct map by_path;
	size_t size;   /* The memory of the files, without their bytes. */
	size_t loaded; /* The memory of their bytes. */
	bool shifted;  /* A file changed between two reads without having been touched. */
};

struct probe {
	struct file *file;
	unsigned version, list_version;
	bool lists;
};

struct probes {
	struct files *files;
	struct arena *arena;
	VEC(struct probe);
};

struct name {
	const char *name;
	enum file_kind kind;
};

struct names {
	VEC(struct name);
};

struct file *probe_stat(struct probes *probes, const char *path);
struct file *probe_read(struct probes *probes, const char *path);
int probe_list(struct names *out, struct probes *probes, const char *path, struct arena *arena);
bool probes_hold(const struct probes *probes);
void probes_mark_urgent(struct probes *probes);
void probes_release(struct probes *probes);

struct destination {
	enum whereabouts where;
	const char *path; /* Inside: relative, with no link in its folders. Outside: absolute. */
	const char *link; /* The last link in the workspace on the way, or NULL. */
	bool loops;	  /* Then it counts as exposed. */
};

/* Follows a path as the kernel would. It is absolute, or relative to the root. */
struct destination probe_resolve(struct probes *probes, const char *path, bool follow_last,
				 struct arena *arena);

/* Whether anything depends on path. */
bool files_know(const struct files *files, const char *path);
bool files_urgent(const struct files *files, const char *path);
void files_touch(struct files *files, const char *path);
/* Reads a file again, and returns whether it has changed. */
bool file_recheck(struct files *files, struct file *file);
/* Returns false if the bytes are not to be had, or no longer what they were. */
bool file_image(struct image *out, struct files *files, struct file *file);
void files_trim(struct files *files);

#endif
