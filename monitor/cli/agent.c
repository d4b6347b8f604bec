/* agent.c: keeping an agent from the commands that decide, and from advice to run them. */
#include "base/io.h"
#include "cli/cli.h"
#include "guard/agents.h"
#include "guard/mark.h"

#define COMMAND_ITEM(name) &name##_command,
static const struct subcommand *const commands[] = { COMMANDS(NO_SECTION, COMMAND_ITEM) };

const char *cli_decision_in(const struct strings *words, struct arena *arena)
{
	for (size_t i = 0; words->len && i < countof(commands); i++) {
		const struct subcommand *command = commands[i];

		if (!streq(command->name, words->at[0]))
			continue;
		if (command->decides)
			return command->name;
		for (const char *const *word = command->decides_with; word && *word; word++)
			if (strings_has(words, *word))
				return arena_printf(arena, "%s %s", command->name, *word);
	}
	return NULL;
}

/* A broken pack must not keep the person from pause or forget, so it leaves only our own mark. */
static const char *find_mark(struct context *cx)
{
	const char *own = getenv(AGENT_VARIABLE);

	if (own && *own)
		return AGENT_VARIABLE;
	return cli_policy(cx) < 0 ? NULL : agent_mark(cx->policy);
}

/* An agent that was not started through its shim may set no mark. */
static const char *find_agent_above(struct context *cx)
{
	struct strings roots = { 0 };
	struct error ignored;

	if (!cx->policy)
		return NULL;
	roots_read(&roots, cx->dirs.state, &cx->arena, &ignored);
	const char *root = roots_around(&roots, io_current_folder(&cx->arena));

	return root ? agent_above_in(root, cx->policy, &cx->arena) : NULL;
}

static const char *find_agent(struct context *cx)
{
	const char *mark = find_mark(cx);

	if (mark)
		return arena_printf(&cx->arena, "the environment shows an agent (%s)", mark);
	const char *above = find_agent_above(cx);

	return above ? arena_printf(&cx->arena, "it comes from an agent, %s", above) : NULL;
}

int cli_refuse_agent(struct context *cx, const char *decision)
{
	const char *agent = find_agent(cx);

	if (!agent)
		return 0;
	return error_say(&cx->err, EPERM,
			 "'%s' is for the person to run, and %s. Tell them what is waiting, and go "
			 "on with other work",
			 decision, agent);
}

bool cli_withholds(void *context, const char *command)
{
	struct context *cx = context;
	struct strings words = { 0 };

	for (char *rest = arena_strdup(&cx->arena, command), *word; (word = strsep(&rest, " "));)
		vec_push(&cx->arena, &words, word);
	return cli_decision_in(&words, &cx->arena) && find_agent(cx);
}
