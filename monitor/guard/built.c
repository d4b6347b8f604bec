#include "guard/built.h"

#include "base/map.h"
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

static enum route route_from_hook(const struct scan *scan, const char *path,
				  const struct entries *callers)
{
	const struct scanned_file *file = scan_file(scan, path);
	enum route route = NO_HOOK;

	if (!file || (file->rule && file->rule->base.trigger != TRIGGER_EXPLICIT))
		return NO_HOOK;
	vec_each (caller, callers) {
		if ((*caller)->trigger > TRIGGER_ROUTINE)
			return NO_HOOK;
		if ((*caller)->trigger == TRIGGER_ROUTINE && route != DIRECTLY)
			route = comes_through_build(*caller, scan) ? THROUGH_BUILD : DIRECTLY;
	}
	return route;
}

bool built_for_hook(struct workspace *workspace, const char *path, const struct digest *content)
{
	scoped(arena_free) struct arena arena = { 0 };
	const struct scan *scan = workspace_scan(workspace);
	struct entries callers = { 0 };

	scan_callers(&callers, scan, path, &arena);
	enum route route = route_from_hook(scan, path, &callers);

	if (route == DIRECTLY)
		return is_compiled(content, workspace_ledger(workspace));
	return route == THROUGH_BUILD;
}

static bool may_be_built(struct workspace *workspace, const char *path,
			 const struct entries *callers, bool alone)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct ledger *ledger = workspace_ledger(workspace);
	enum route route = route_from_hook(workspace_scan(workspace), path, callers);
	struct baselines baselines = { 0 };

	if (route != DIRECTLY)
		return route == THROUGH_BUILD;
	baselines_at(&baselines, ledger, workspace_registration(workspace)->id, path, &arena);
	if (baselines.len)
		return is_compiled(&baselines.at[0].content, ledger);
	/* A linker fails if its output is taken before it has written the first bytes. */
	return alone && scan_file(workspace_scan(workspace), path)->absent;
}

struct strings built_for_hook_next(struct workspace *workspace, bool alone, struct arena *arena)
{
	scoped(arena_free) struct arena scratch = { 0 };
	scoped(map_free) struct map callers_of = { 0 };
	struct named_calls calls = { 0 };
	struct strings paths = { 0 };

	scan_named_calls(&calls, workspace_scan(workspace), &scratch);
	vec_each (call, &calls) {
		/* A milder caller has no bearing on the route. */
		if (call->caller->trigger < TRIGGER_ROUTINE)
			continue;
		struct entries *callers = map_get(&callers_of, str_of(call->path));

		if (!callers) {
			callers = arena_new(&scratch, struct entries);
			map_put(&callers_of, str_of(call->path), callers);
		}
		vec_push(&scratch, callers, call->caller);
	}
	map_each (slot, &callers_of)
		if (may_be_built(workspace, slot->key.data, slot->value, alone))
			vec_push(arena, &paths, arena_strdup(arena, slot->key.data));
	return paths;
}
