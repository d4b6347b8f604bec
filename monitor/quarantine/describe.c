/* Turns an entry into the records that the ledger keeps of it. */
#include "quarantine/round.h"

#include "base/clock.h"
#include "base/path.h"

const struct baseline *baseline_find(const struct baselines *baselines, const char *key)
{
	vec_each (baseline, baselines)
		if (streq(baseline->key, key))
			return baseline;
	return NULL;
}

bool is_under_git(const char *path)
{
	return glob_path("**/.git/**", path);
}

struct baseline baseline_of_entry(const struct entry *entry, const struct digest *content)
{
	/* Trees, worktrees and git's own state, such as a rebase's, come and go all day. */
	bool passing = entry->tree || entry->shared ||
		       (entry->action < ACTION_HOLD && is_under_git(entry->path));

	return (struct baseline){
		.path = entry->path,
		.key = entry->key,
		.digest = entry->digest,
		.content = *content,
		.value = entry->value,
		.rule = entry->rule ? entry->rule->id : "",
		.seen_as = entry->seen_as,
		.home = entry->home,
		.shared = entry->shared,
		.says = entry->says ? entry->says : "is called",
		.trigger = entry->trigger,
		.removal = passing && entry->removal <= ACTION_FLAG ? ACTION_NONE : entry->removal,
	};
}

struct digest content_of_entry(struct workspace *workspace, const struct entry *entry)
{
	struct stored_seal seal;

	if (!entry->tree)
		return entry->content;
	stored_seal_get(&seal, workspace->ledger, workspace->registration.id, entry->path);
	return seal.manifest;
}

struct change change_of_entry(struct workspace *workspace, const struct entry *entry,
			      const struct baseline *baseline, struct arena *arena)
{
	int64_t project = workspace->registration.project;
	const struct entry *needs = entry->needs;
	struct change change = {
		.id = change_id(project, entry->path, entry->key, &entry->digest),
		.workspace = workspace->registration.id,
		.path = entry->path,
		.key = entry->key,
		.digest = entry->digest,
		.kind = baseline ? CHANGE_MODIFIED : CHANGE_ADDED,
		.time = clock_wall(),
		.rule = entry->rule ? entry->rule->id : "",
		.seen_as = entry->seen_as,
		.shared = entry->shared,
		.says = entry->says ? entry->says : "is called",
		.note = entry->note,
		.chain = entry_chain(entry, arena),
		.line = entry->line,
		.trigger = entry->trigger,
		.action = entry->action,
		.tree = entry->tree,
		.before = baseline ? baseline->value : NULL,
		.after = entry->value,
		.content = content_of_entry(workspace, entry),
	};

	if (baseline)
		change.baseline = baseline->content;
	if (needs)
		change.parent = change_id(project, needs->path, needs->key, &needs->digest);
	if (entry->approval == APPROVAL_REPLACED) {
		change.kind = CHANGE_RETURNED;
		change.action = ACTION_FLAG;
	}
	return change;
}
