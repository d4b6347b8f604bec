#include "guard/focus.h"

#include "base/clock.h"
#include "quarantine/findings.h"

/* A smaller workspace is quick to reconcile, which also keeps the prompt's notice current. */
enum {
	MIN_ENTRIES = 256
};

bool focus_suits(const struct invocation *invocation, struct workspace *workspace)
{
	const struct command *command = invocation->command;

	if (!command || !invocation->looks || invocation->writes.len || invocation->builds ||
	    invocation->sets_aside)
		return false;
	if (command->moves || command->relays || command->clones || command->pushes ||
	    command->records || command->cleans)
		return false;
	return baselines_at_least(workspace_ledger(workspace),
				  workspace_registration(workspace)->id, MIN_ENTRIES);
}

static bool is_recorded(const struct view *view, const char *path)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct findings findings;

	findings_at(&findings, view, path, &arena);
	vec_each (finding, &findings.changes)
		if (!finding->old || change_is_held(finding->old) ||
		    finding->change.action > finding->old->action)
			return false;
	return true;
}

/* A file that has gone is in no scan, and its going may let more run. */
static bool all_is_recorded(const struct view *view, struct arena *arena)
{
	struct strings paths = { 0 };

	baseline_protections(&paths, workspace_ledger(view->workspace),
			     workspace_registration(view->workspace)->id, arena);
	vec_each (file, scan_files(view->scan))
		vec_push(arena, &paths, (*file)->path);
	vec_each (path, &paths)
		if (!is_recorded(view, *path))
			return false;
	return true;
}

static bool may_be_read(const struct change *change, const struct entries *reached)
{
	/* Only a whole scan can tell of these. */
	if (change->kind == CHANGE_DELETED || streq(change->rule, unjudged_rule.id))
		return true;
	vec_each (entry, reached)
		if (streq((*entry)->path, change->path) && streq((*entry)->key, change->key))
			return true;
	return false;
}

static bool reach_in_view(struct reach *out, const struct view *view, struct arena *arena)
{
	scoped(arena_free) struct arena scratch = { 0 };
	struct entries reached = { 0 };
	struct changes pending;
	struct error ignored; /* The whole scan will meet it again. */

	scan_update(view->scan);
	if (scan_check(view->scan, &ignored) < 0 || !scan_is_current(view->scan))
		return false;
	if (!scan_focus_suffices(&reached, view->scan, &scratch) ||
	    !all_is_recorded(view, &scratch))
		return false;
	vec_each (entry, &reached)
		if ((*entry)->tree || (*entry)->sets_aside)
			return false;
	if (workspace_pending(&pending, view->workspace, arena, &ignored) < 0)
		return false;
	*out = (struct reach){ 0 };
	vec_each (change, &pending)
		vec_push(arena, &out->encounters,
			 (struct encounter){ change, .read = may_be_read(change, &reached) });
	return true;
}

bool focus_reach(struct reach *out, struct workspace *workspace, const struct command_reads *reads,
		 struct arena *arena)
{
	struct source *source = &workspace_folder(workspace)->source;
	struct ledger *ledger = workspace_ledger(workspace);
	scoped(drop_scan) struct scan *scan =
		scan_new(source, workspace_policy(workspace), workspace_approvals(workspace));
	struct error ignored;

	if (!scan_focus(scan, reads))
		return false;
	scan_use_cache(scan, ledger_state(ledger));
	scan_set_named(scan, workspace_home_leads(workspace));
	scan_walk(scan, "");

	/* The approvals and the pending changes have to be those of one moment. */
	ledger_begin(ledger);
	bool answered = reach_in_view(
		out, &(struct view){ workspace, scan, source, .now = clock_wall() }, arena);

	return ledger_end(ledger, &ignored) == 0 && answered;
}
