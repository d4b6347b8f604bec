/* checks.h: the audit's checks, from rules/audit/checks.yaml. See hostgate-agents(5). */
#ifndef AUDIT_CHECKS_H
#define AUDIT_CHECKS_H

#include "formats/format.h"
#include "os/dirs.h"

/* The most serious first. */
enum severity {
	SEVERITY_CRITICAL,
	SEVERITY_HIGH,
	SEVERITY_MEDIUM,
	SEVERITY_LOW,
};

enum area {
	AREA_EXECUTE,
	AREA_WRITE,
	AREA_REACH,
	AREA_PROTECTION,
};

const char *severity_name(enum severity severity);
const char *area_name(enum area area);

/* The files that one tool takes its settings from. */
struct settings {
	const char *name;
	const struct format *format; /* NULL: plain text. */
	struct strings files;	     /* Globs, the strongest first. */
	struct strings signs;	     /* Programs or paths that show that the tool is there. */
	bool separate;		     /* No file overrides another. */
};

struct check {
	const char *id, *says, *fix;
	enum area area;
	enum severity severity;
	bool contained;

	/* Tests of paths and names. */
	struct strings exists, readable, writable, sockets, abstract, linked, variables;
	struct strings searched; /* Readable files that count only with a line that matches: */
	const char *secret;

	/* Tests of the values at keys, in settings. */
	const struct settings *settings;
	struct strings keys, is, is_not;
	struct strings needs;	  /* Programs that are missed where the tool is installed. */
	struct strings waived_if; /* With one of these values, the check does not apply. */
	const char *matches, *command, *unless; /* Regular expressions. */
	const char *beside;			/* "KEY=VALUE", in the map that has the key. */
	bool covers;
	const struct check *waiver; /* If that one finds something, this one does not apply. */
};

/* What allowing a command by name really permits. */
struct permit {
	struct strings commands;
	const char *says;
};

struct checks {
	struct {
		VEC(const struct settings *);
	} settings;
	struct {
		VEC(const struct check *);
	} all;
	struct {
		VEC(struct permit);
	} permits;
	struct strings temporary; /* Folders that a sandboxed agent can write. */
	struct strings accepted;  /* Ids. */
};

/* Adds up the shipped file, an administrator's and the person's. */
int checks_load(struct checks *out, const struct dirs *dirs, struct arena *arena,
		struct error *err);

#endif
