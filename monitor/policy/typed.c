#include "policy/typed.h"

#include "base/path.h"
#include "formats/shell.h"

/* A name of several words, such as "uv run", is a tool's, and the tool says what that wraps. */
static const struct runner *find_runner(const struct policy *policy, const char *program)
{
	const struct runner *found = NULL;

	vec_each (runner, &policy->runners)
		if (any_glob_name(&(*runner)->names, path_base(program)))
			found = *runner;
	return found;
}

/* Whether the word is one of the options, or short options with one of them among the first. */
static bool has_option(const char *word, const struct strings *options)
{
	vec_each (option, options) {
		const char *rest = skip_prefix(word, *option);

		if (rest && (!*rest || *rest == '='))
			return true;
		if (strlen(*option) != 2 || word[0] != '-' || word[1] == '-')
			continue;
		if (memchr(word + 1, (*option)[1], strcspn(word + 1, "=./~ ")))
			return true;
	}
	return false;
}

/* Returns the place of the word that a runner runs, or the number of words. */
static size_t skip_options(struct wrapped *out, const struct runner *runner,
			   const struct strings *argv)
{
	unsigned skip = runner->skip;

	for (size_t at = 1; at < argv->len; at++) {
		const char *word = argv->at[at],
			   *next = at + 1 < argv->len ? argv->at[at + 1] : NULL;
		size_t name = shell_name_len(word);

		if (runner->after.len) {
			if (strings_has(&runner->after, word))
				return at + 1;
		} else if (runner->kind == RUNNER_SHELL && has_option(word, &runner->inline_code)) {
			out->text = next;
			break;
		} else if (strings_has(&runner->inline_code, word)) {
			out->text = runner->kind == RUNNER_COMMAND ? next : NULL;
			break;
		} else if (strings_has(&runner->scripts, word)) {
			return at + 1;
		} else if (strings_has(&runner->modules, word)) {
			break;
		} else if (strings_has(&runner->chdir, word)) {
			out->dir = next;
			at++;
		} else if (strings_has(&runner->takes_value, word) ||
			   strings_has(&runner->loads, word)) {
			at++;
		} else if (*word == '-' || (name && word[name] == '=')) {
			continue;
		} else if (skip) {
			skip--;
		} else {
			/* As in "sed s/a/b/", it is the code itself. */
			return runner->scripts.len ? argv->len : at;
		}
	}
	return argv->len;
}

bool typed_unwrap(struct wrapped *out, const struct policy *policy, const struct strings *argv)
{
	const struct runner *runner = find_runner(policy, argv->at[0]);

	*out = (struct wrapped){ 0 };
	if (!runner || runner->kind == RUNNER_MAKE || runner->kind == RUNNER_PATH)
		return false;
	size_t at = skip_options(out, runner, argv), left = argv->len - at;

	out->supplies = runner->supplies;
	if (!left)
		return out->text != NULL;
	for (size_t i = at; i < argv->len && !out->more.len; i++)
		if (strings_has(&runner->after, argv->at[i]))
			out->more = (struct strings){ argv->at + i, argv->len - i, argv->len - i };
	if (runner->kind == RUNNER_COMMAND)
		out->command = (struct strings){ argv->at + at, left, left };
	else if (!runner->files.len || any_glob_name(&runner->files, argv->at[at]))
		out->script = argv->at[at];
	return out->command.len || out->script;
}

/* The last one wins, so that a later pack can correct an editor. */
static const struct editor *find_editor(const struct policy *policy, const char *program)
{
	const struct editor *found = NULL;

	vec_each (editor, &policy->editors)
		if (any_glob_name(&(*editor)->names, path_base(program)))
			found = *editor;
	return found;
}

bool typed_edits(struct strings *files, const struct policy *policy, const struct strings *argv,
		 struct arena *arena)
{
	const struct editor *editor = find_editor(policy, argv->at[0]);
	struct strings operands = { 0 };
	bool options = true, is_value = false;

	if (!editor)
		return false;
	bool edits = !editor->with.len;

	for (size_t i = 1; i < argv->len; i++) {
		const char *word = argv->at[i];
		/* As a script of sed's, /home/ruth/Makefile would read a file. */
		bool is_file = operands.len && *argv->at[i - 1] != '-' && path_is_plain(word);

		if (!is_file && editor->unless &&
		    pattern_matches(editor->unless, str_of(word), NULL))
			return false;
		if (is_value) {
			is_value = false;
		} else if (options && streq(word, "--")) {
			options = false;
		} else if (options && (*word == '-' || *word == '+')) {
			edits |= has_option(word, &editor->with);
			is_value = strings_has(&editor->takes_value, word);
		} else {
			vec_push(arena, &operands, word);
		}
	}
	if (edits)
		vec_each (operand, &operands)
			vec_push(arena, files, *operand);
	return edits;
}

enum interaction typed_interaction(const struct policy *policy, const struct strings *argv)
{
	scoped(arena_free) struct arena arena = { 0 };

	if (!typed_edits(&(struct strings){ 0 }, policy, argv, &arena))
		return INTERACTION_NONE;
	return find_editor(policy, argv->at[0])->interactive;
}

bool typed_is_viewer(const struct policy *policy, const char *program)
{
	if (any_glob_name(&policy->viewers, program))
		return true;
	const struct editor *editor = find_editor(policy, program);

	return editor && editor->interactive != INTERACTION_NONE;
}

bool typed_is_tool(const struct policy *policy, const struct strings *argv)
{
	const struct runner *runner = find_runner(policy, argv->at[0]);

	if (!policy_tool(policy, argv->at[0]))
		return false;
	if (!runner || !runner->scripts.len)
		return true;
	vec_each (word, argv)
		if (has_option(*word, &runner->scripts))
			return true;
	return false;
}

bool typed_is_bystander(const struct policy *policy, const char *program)
{
	return any_glob_name(&policy->bystanders, path_base(program));
}

const char *typed_role(const struct policy *policy, const struct strings *argv, struct arena *arena)
{
	struct strings files = { 0 };
	struct wrapped wrapped;

	if (typed_edits(&files, policy, argv, arena))
		return "edits";
	if (typed_is_tool(policy, argv) || typed_unwrap(&wrapped, policy, argv))
		return "runs";
	return "plain";
}
