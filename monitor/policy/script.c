#include "base/path.h"
#include "policy/policy.h"

static const struct runner *find_interpreter(const struct policy *policy, const char *program)
{
	vec_each (runner, &policy->runners)
		if ((*runner)->kind == RUNNER_SHELL || (*runner)->kind == RUNNER_PROGRAM)
			if (any_glob_name(&(*runner)->names, path_base(program)))
				return *runner;
	return NULL;
}

bool invocation_interprets(const struct policy *policy, const char *program)
{
	return find_interpreter(policy, program) != NULL;
}

size_t invocation_script(const struct policy *policy, const struct strings *argv)
{
	const struct runner *runner = find_interpreter(policy, argv->at[0]);

	for (size_t i = 1; runner && i < argv->len; i++) {
		const char *word = argv->at[i];

		if (strings_has(&runner->inline_code, word) || strings_has(&runner->modules, word))
			break;
		if (strings_has(&runner->takes_value, word) || strings_has(&runner->loads, word))
			i++;
		else if (*word != '-')
			return i;
	}
	return 0;
}
