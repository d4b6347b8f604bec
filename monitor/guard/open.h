/*
 * open.h: gathers how a file's changes stand to a process that opens it, and asks for the verdict.
 */
#ifndef GUARD_OPEN_H
#define GUARD_OPEN_H

#include "guard/opener.h"
#include "quarantine/workspace.h"

/* What is known of the process that last opened a file to write it. */
struct writer {
	struct provenance by;
	bool beside_agent; /* It, or an earlier writer of the file, is an agent's or sandboxed. */
	struct {
		VEC(pid_t);
	} lineage; /* Itself, its parent, and so on. */
};

struct judged_open {
	struct workspace *workspace;
	struct opener *opener;
	const char *path;
	const struct image *version; /* What was opened, or NULL if the scan has just that. */
	int64_t ctime;
	const struct writer *writer; /* Or NULL. */
	/* Likewise for the file that the scan has at another path. */
	const struct writer *(*writer_at)(void *context, const char *path);
	void *context;
	bool executes;
};

/* Whether the process runs nothing of any file. This reads neither the file nor the ledger. */
bool open_only_views(const struct judged_open *open);
/* Whether the process could run something in the file, were that to change. */
bool open_may_run(const struct judged_open *open);
/* Whether the packs say that tools are less safe without the file. */
bool open_is_safeguard(struct workspace *workspace, const char *path);

/* This takes no lock and writes nothing. */
must_check int judge_open(struct command_verdict *out, const struct judged_open *open,
			  struct error *err);

#endif
