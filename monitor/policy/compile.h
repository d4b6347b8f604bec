/* compile.h: making patterns. For the loader; everyone else needs only pattern.h. */
#ifndef POLICY_COMPILE_H
#define POLICY_COMPILE_H

#include "base/error.h"
#include "policy/origin.h"
#include "policy/pattern.h"

enum pattern_use {
	PATTERN_WHOLE,
	PATTERN_SEARCH,
};

struct pattern {
	const char *text; /* With names and escapes filled in. */
	/* Where its own groups are among the groups of text. 0: there is no such group. */
	unsigned groups[PATTERN_GROUPS];
	unsigned group_count; /* In text. */
	struct origin origin;
	struct compiled_pattern *idle[2]; /* For each use, the copies that no thread has. */
};

/* What <<name>> stands for. It may use the names before it. */
struct pattern_name {
	const char *name, *text;
};

struct pattern_names {
	VEC(struct pattern_name);
};

/* Fills in a zeroed pattern, in arena, without compiling it. */
int pattern_init(struct pattern *pattern, const char *source, const struct pattern_names *names,
		 struct arena *arena, struct error *err);
/* Fails with "FILE:LINE: cause" if the pattern does not compile. */
int pattern_verify(const struct pattern *pattern, struct error *err);
/* Frees what has been compiled. */
void pattern_release(struct pattern *pattern);

#endif
