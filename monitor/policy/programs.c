/* Finds tools and runners by name. Each command of each script asks, and there are hundreds. */
#include "base/path.h"
#include "policy/pack.h"

static size_t group_of(const char *name)
{
	return *name >= 'a' && *name <= 'z' ? (size_t)(*name - 'a') + 1 : 0;
}

static void add_name(struct program_names *groups, struct program_name name, struct arena *arena)
{
	bool wild = strchr("*?[\\", *name.glob);

	for (size_t group = 0; group < NAME_GROUPS; group++)
		if (wild || group == group_of(name.glob))
			vec_push(arena, &groups[group], name);
}

void programs_index(struct policy *policy)
{
	vec_each (tool, &policy->tools)
		vec_each (name, &(*tool)->names)
			add_name(policy->private->tool_names,
				 (struct program_name){ *name, .tool = *tool }, &policy->arena);
	vec_each (runner, &policy->runners)
		vec_each (name, &(*runner)->names)
			add_name(policy->private->runner_names,
				 (struct program_name){ *name, .runner = *runner }, &policy->arena);
}

const struct program_names *policy_runner_names(const struct policy *policy, const char *program)
{
	return &policy->private->runner_names[group_of(program)];
}

const struct tool *policy_tool(const struct policy *policy, const char *program)
{
	/* Of several that match, the tier decides, and then a plain name beats a glob. */
	static const int ranks[] = { [TIER_SHIPPED] = 1, [TIER_PERSON] = 3, [TIER_ADMIN] = 5 };
	const char *base = path_base(program);
	const struct tool *best = NULL;
	int best_rank = 0;

	vec_each (name, &policy->private->tool_names[group_of(base)]) {
		if (!glob_name(name->glob, base))
			continue;
		int rank = ranks[name->tool->origin.tier] + streq(name->glob, base);

		if (rank > best_rank) {
			best = name->tool;
			best_rank = rank;
		}
	}
	return best;
}
