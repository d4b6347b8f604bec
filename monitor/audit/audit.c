#include "audit/audit.h"

#include "base/io.h"
#include "base/path.h"
#include "formats/config.h"
#include "guard/confine.h"
#include "guard/program.h"

#include <sys/prctl.h>

int audit_open(struct audit *audit, const char *root, const struct dirs *dirs, struct arena *arena,
	       struct error *err)
{
	const char *home = getenv("HOME");

	*audit = (struct audit){ .root = root, .dirs = dirs, .arena = arena };
	if (!home || *home != '/')
		return error_say(err, ENOENT, "HOME is not set to an absolute path");
	audit->home = audit_resolve(audit, home);
	/* Unlike the guard, an audit wants to know of a sandbox that leaves the ledger writable. */
	audit->confined = prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 || is_sandboxed(dirs->state);
	audit->in_run = audit->confined && getenv("HOSTGATE_RUN");
	return checks_load(&audit->checks, dirs, arena, err);
}

void audit_add(struct audit *audit, struct audit_finding finding)
{
	size_t at = audit->findings.len;

	if (!finding.evidence.len)
		return;
	finding.accepted = strings_has(&audit->checks.accepted, finding.id);
	/* What an agent may execute, or a tool obey, is then confined too. */
	if (finding.accepted || (audit->in_run && finding.contained && finding.area <= AREA_WRITE))
		finding.severity = SEVERITY_LOW;
	vec_push(audit->arena, &audit->findings, finding);
	for (; at && audit->findings.at[at - 1].severity > finding.severity; at--)
		audit->findings.at[at] = audit->findings.at[at - 1];
	audit->findings.at[at] = finding;
}

size_t audit_reasons_to_run(const struct audit *audit)
{
	size_t count = 0;

	vec_each (finding, &audit->findings)
		count += finding->contained && finding->severity <= SEVERITY_HIGH;
	return count;
}

void audit_paths(struct strings *out, const struct audit *audit, const struct strings *globs)
{
	vec_each (glob, globs) {
		if (skip_prefix(*glob, "./"))
			config_glob_in(out, audit->root, *glob + 1, audit->arena);
		else
			config_glob(out, *glob, audit->home, audit->arena);
	}
}

const char *audit_resolve(const struct audit *audit, const char *path)
{
	scoped(drop_mem) char *real = realpath(path, NULL);

	return path_clean(audit->arena, real ? real : path);
}

bool audit_has_program(const char *name)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct strings folders = { 0 }, found = { 0 };

	io_search_path(&folders, &arena);
	vec_each (dir, &folders)
		config_glob_in(&found, *dir, arena_printf(&arena, "/%s", name), &arena);
	vec_each (path, &found)
		if (program_is_real(*path))
			return true;
	return false;
}
