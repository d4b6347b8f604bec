#include "guard/built.h"

#include "os/exec.h"
#include "store/baseline.h"
#include "store/content.h"

/* Whether the entry would wait for a build if nothing called it. */
static bool is_build_automation(const struct entry *entry, const struct scan *scan)
{
	const struct scanned_file *file = scan_file(scan, entry->path);

	if (*entry->key)
		return entry->clause && entry->clause->trigger == TRIGGER_EXPLICIT;
	return file && file->rule && file->rule->base.trigger == TRIGGER_EXPLICIT;
}

static bool comes_through_build(const struct entry *entry, const struct scan *scan)
{
	/* Callers may form a cycle. */
	for (int i = 0; entry && i <= SCAN_MAX_CALLS; i++, entry = entry->caller)
		if (is_build_automation(entry, scan))
			return true;
	return false;
}

static bool is_compiled(const struct digest *content, struct ledger *ledger)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct image image;

	return content_get(&image, ledger, content, &arena) && exec_is_compiled(image.bytes);
}

enum route {
	NO_HOOK, /* Or something that runs unasked calls it too, or a rule of its own holds it. */
	THROUGH_BUILD,
	DIRECTLY,
};

static enum route route_from_hook(struct workspace *workspace, const char *path)
{
	scoped(arena_free) struct arena arena = { 0 };
	const struct scan *scan = workspace_scan(workspace);
	const struct scanned_file *file = scan_file(scan, path);
	struct entries callers = { 0 };
	enum route route = NO_HOOK;

	if (!file || (file->rule && file->rule->base.trigger != TRIGGER_EXPLICIT))
		return NO_HOOK;
	scan_callers(&callers, scan, path, &arena);
	vec_each (caller, &callers) {
		if ((*caller)->trigger > TRIGGER_ROUTINE)
			return NO_HOOK;
		if ((*caller)->trigger == TRIGGER_ROUTINE && route != DIRECTLY)
			route = comes_through_build(*caller, scan) ? THROUGH_BUILD : DIRECTLY;
	}
	return route;
}

bool built_for_hook(struct workspace *workspace, const char *path, const struct digest *content)
{
	enum route route = route_from_hook(workspace, path);

	if (route == DIRECTLY)
		return is_compiled(content, workspace_ledger(workspace));
	return route == THROUGH_BUILD;
}

bool built_for_hook_next(struct workspace *workspace, const char *path, bool alone)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct ledger *ledger = workspace_ledger(workspace);
	enum route route = route_from_hook(workspace, path);
	struct baselines baselines = { 0 };

	if (route != DIRECTLY)
		return route == THROUGH_BUILD;
	baselines_at(&baselines, ledger, workspace_registration(workspace)->id, path, &arena);
	if (baselines.len)
		return is_compiled(&baselines.at[0].content, ledger);
	/* A linker fails if its output is taken before it has written the first bytes. */
	return alone && scan_file(workspace_scan(workspace), path)->absent;
}
