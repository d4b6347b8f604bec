/*
 * audit.h: what on this host could turn a write in a workspace into execution.
 *
 * An audit reads settings files, file metadata and the names of variables. It connects to nothing
 * and runs nothing. Evidence quotes only paths, names, and words that a check itself has, so a
 * secret in a settings file is never shown.
 */
#ifndef AUDIT_AUDIT_H
#define AUDIT_AUDIT_H

#include "audit/checks.h"
#include "scan/scan.h"

struct audit_finding {
	const char *id;
	enum area area;
	enum severity severity;
	const char *says, *fix;
	struct strings evidence;
	bool contained; /* `hostgate run` takes it away. */
	bool accepted;	/* The person has said that it is fine. */
};

struct audit {
	const char *root, *home; /* Without links. */
	const struct dirs *dirs;
	struct checks checks;
	bool confined;	/* This process is in a sandbox. */
	bool in_run;	/* That sandbox is hostgate's. */
	bool enforcing; /* The enforcer judges opens in the workspace. */
	struct {
		VEC(struct audit_finding);
	} findings;
	struct arena *arena; /* Has all of the above. */
};

/* Loads the checks, and notes where this process is. */
int audit_open(struct audit *audit, const char *root, const struct dirs *dirs, struct arena *arena,
	       struct error *err);

/* Each of these adds findings. */
void audit_checks(struct audit *audit);
/* What installed tools read in a finished scan. watched: changes to it are being held. */
void audit_workspace(struct audit *audit, struct scan *scan, const struct policy *policy,
		     bool watched);
/* Folders on PATH, and hostgate's own, that the writer could change. */
void audit_folders(struct audit *audit);

/* Keeps findings most serious first. Drops one with no evidence. */
void audit_add(struct audit *audit, struct audit_finding finding);
/* Adds a way in which hostgate's own protection is not whole. */
void audit_add_gap(struct audit *audit, const char *kind, const char *says, const char *evidence,
		   const char *fix);
/* How many findings are reasons to use `hostgate run`. */
size_t audit_reasons_to_run(const struct audit *audit);
/* A sentence on whether to use it. */
const char *audit_advice(const struct audit *audit);

/* For the files of this folder. */

/* Appends the existing paths that the globs match. Those that start with "./" lie in the root. */
void audit_paths(struct strings *out, const struct audit *audit, const struct strings *globs);
/* The path without links; as it is, if it does not exist. */
const char *audit_resolve(const struct audit *audit, const char *path);
/* Whether a program of this name is on PATH, other than as a shim. */
bool audit_has_program(const char *name);

#endif
