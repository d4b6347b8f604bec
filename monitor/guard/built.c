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

static bool is_compiled(const struct digest *content, struct ledger *ledger, struct arena *arena)
{
	struct image image;

	return content_get(&image, ledger, content, arena) && exec_is_compiled(image.bytes);
}

bool built_for_hook(struct workspace *workspace, const char *path, const struct digest *content)
{
	scoped(arena_free) struct arena arena = { 0 };
	const struct scan *scan = workspace_scan(workspace);
	const struct scanned_file *file = scan_file(scan, path);
	struct entries callers = { 0 };
	bool through_build = false, directly = false;

	if (!file || (file->rule && file->rule->base.trigger != TRIGGER_EXPLICIT))
		return false;
	scan_callers(&callers, scan, path, &arena);
	vec_each (caller, &callers) {
		if ((*caller)->trigger > TRIGGER_ROUTINE)
			return false;
		if ((*caller)->trigger < TRIGGER_ROUTINE)
			continue;
		if (comes_through_build(*caller, scan))
			through_build = true;
		else
			directly = true;
	}
	if (directly)
		return is_compiled(content, workspace_ledger(workspace), &arena);
	return through_build;
}

bool built_for_hook_before(struct workspace *workspace, const char *path)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct baselines baselines = { 0 };
	struct digest approved = { { 0 } };

	baselines_at(&baselines, workspace_ledger(workspace), workspace_registration(workspace)->id,
		     path, &arena);
	if (baselines.len)
		approved = baselines.at[0].content;
	return built_for_hook(workspace, path, &approved);
}
