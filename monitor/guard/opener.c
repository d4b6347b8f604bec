#include "guard/opener.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "git/command.h"
#include "guard/mark.h"
#include "os/process.h"
#include "policy/typed.h"
#include "store/ledger.h"

#include <assert.h>

/* An ancestor may change its title, or lose its parent. */
#define TO_REMEMBER SECOND

/* Node and Chromium write a title over their arguments: one string, and then only NULs. */
static struct strings split_title(const struct strings *argv, struct arena *arena)
{
	struct strings words = { 0 };

	for (size_t i = 1; i < argv->len; i++)
		if (*argv->at[i])
			return *argv;
	char *rest = arena_strdup(arena, argv->len ? argv->at[0] : "");

	vec_push(arena, &words, strsep(&rest, " "));
	for (const char *word; (word = strsep(&rest, " "));)
		if (*word)
			vec_push(arena, &words, word);
	return words;
}

static struct opener *read_opener(pid_t pid, struct ancestors *ancestors, struct arena *arena)
{
	const struct policy *policy = ancestors->policy;
	struct opener *opener = arena_new(arena, struct opener);
	struct strings given = process_arguments(pid, arena);
	struct strings argv = split_title(&given, arena);

	assert(argv.at && argv.len);
	size_t script = invocation_script(policy, &argv), left = argv.len - script;

	*opener = (struct opener){
		pid, policy, arena, argv, .words = argv, .ancestors = ancestors, .parent_pid = -1
	};
	/* The first operand of a filter such as sed is code, and names no file. */
	if (script && !typed_is_viewer(policy, path_base(argv.at[0]))) {
		opener->script = argv.at[script];
		opener->words = (struct strings){ argv.at + script, left, left };
	}
	return opener;
}

void ancestors_free(struct ancestors *ancestors)
{
	map_free(&ancestors->by_identity);
	arena_free(&ancestors->arena);
	*ancestors = (struct ancestors){ 0 };
}

struct opener *opener_new(pid_t pid, const struct policy *policy, struct ancestors *ancestors,
			  struct arena *arena)
{
	int64_t now = clock_steady();

	if (ancestors->policy != policy || now > ancestors->since + TO_REMEMBER) {
		ancestors_free(ancestors);
		*ancestors = (struct ancestors){ .policy = policy, .since = now };
	}
	return read_opener(pid, ancestors, arena);
}

/* The name is part of its identity, since a shell may have gone on to execute an agent. */
static struct opener *find_ancestor(struct ancestors *ancestors, pid_t pid)
{
	struct arena *arena = &ancestors->arena;
	struct process process;

	if (pid <= 1 || !process_get(&process, pid, arena))
		return NULL;
	const char *identity = arena_printf(arena, "%d %lld %s", pid, process.start, process.name);
	struct opener *ancestor = map_get(&ancestors->by_identity, str_of(identity));

	if (!ancestor) {
		ancestor = read_opener(pid, ancestors, arena);
		ancestor->parent_pid = process.parent;
		map_put(&ancestors->by_identity, str_of(identity), ancestor);
	}
	return ancestor;
}

struct opener *opener_parent(struct opener *opener)
{
	struct process process;

	if (opener->has_looked_up)
		return opener->parent;
	if (opener->parent_pid < 0 && process_get(&process, opener->pid, opener->arena))
		opener->parent_pid = process.parent;
	opener->parent = find_ancestor(opener->ancestors, opener->parent_pid);
	opener->has_looked_up = true;
	return opener->parent;
}

static const struct strings *tool_words(const struct opener *opener)
{
	return policy_tool(opener->policy, opener->words.at[0]) ? &opener->words : &opener->argv;
}

const char *opener_name(const struct opener *opener)
{
	const char *name = path_base(tool_words(opener)->at[0]);

	/* A login shell's starts with a dash. */
	return *name ? name + (*name == '-') : "a program";
}

struct invocation opener_invocation(const struct opener *opener)
{
	struct strings *words = arena_new(opener->arena, struct strings);
	struct invocation invocation;

	*words = *tool_words(opener);
	if (git_command_applies(words->at[0]))
		*words = git_command_words(words, opener->arena);
	invocation_parse(&invocation, opener->policy, words, opener->arena);
	return invocation;
}

const char *opener_resolve(const struct opener *opener, const char *word)
{
	const char *path = *word ? process_path(opener->pid, AT_FDCWD, word, opener->arena) : NULL;

	return path ? io_resolve_folder(opener->arena, "/", path) : NULL;
}

/* This must not open the ledger: closing it again would drop SQLite's locks. */
bool opener_is_sandboxed(const struct opener *opener, const char *state)
{
	struct arena *arena = opener->arena;
	const char *ours = path_join(arena, state, LEDGER_FILE);
	const char *theirs = process_view(opener->pid, ours, arena);
	struct stat real, seen;

	if (!process_has_other_mounts(opener->pid) ||
	    access(process_view(opener->pid, "/.flatpak-info", arena), F_OK) == 0)
		return false;
	if (stat(theirs, &seen) < 0)
		return access(process_view(opener->pid, "/", arena), F_OK) == 0;
	if (stat(ours, &real) == 0 && (real.st_dev != seen.st_dev || real.st_ino != seen.st_ino))
		return true;
	return access(theirs, W_OK) < 0 && errno == EROFS;
}

static const char *read_mark(const struct opener *opener)
{
	scoped(arena_free) struct arena scratch = { 0 };
	struct strings environment = process_environment(opener->pid, &scratch);
	const char *found = NULL;

	vec_each (setting, &environment) {
		vec_each (mark, &opener->policy->agent_marks) {
			const char *rest = skip_prefix(*setting, *mark);

			if (!rest || rest[0] != '=' || !rest[1])
				continue;
			if (streq(*mark, AGENT_VARIABLE))
				return arena_strdup(opener->arena, rest + 1);
			found = arena_printf(opener->arena, "an agent (%s)", *mark);
		}
	}
	return found;
}

const char *opener_agent(struct opener *opener)
{
	const char *mark = NULL;

	for (; opener; opener = opener_parent(opener)) {
		const struct tool *tool = policy_tool(opener->policy, opener_name(opener));

		if (tool && tool->agent)
			return opener_name(opener);
		if (mark)
			continue;
		if (!opener->has_read_mark)
			opener->mark = read_mark(opener);
		opener->has_read_mark = true;
		mark = opener->mark;
	}
	return mark;
}

bool opener_is_interactive_editor(struct opener *opener)
{
	enum interaction interaction = typed_interaction(opener->policy, &opener->argv);

	if (interaction != INTERACTION_TERMINAL)
		return interaction == INTERACTION_DESKTOP;
	if (process_reads_terminal(opener->pid))
		return true;
	/* Neovim leaves the terminal to one process, and the files to a child of that. */
	struct opener *parent = opener_parent(opener);

	return parent && streq(opener_name(parent), opener_name(opener)) &&
	       opener_is_interactive_editor(parent);
}

bool opener_is_viewer(const struct opener *opener)
{
	return typed_is_viewer(opener->policy, path_base(opener->words.at[0])) &&
	       !typed_is_tool(opener->policy, &opener->words);
}
