/* The flow of a shell script: lists, branches, subshells, functions and assignments. */
#include "calls/resolver.h"

/* What trying one definition costs, even if it is only to say that it is not gone through. */
enum {
	FUNCTION_COST = 64
};

struct function {
	const struct shell_command *body;
	/* An earlier one of the same name, which a branch may have left. */
	struct function *former;
	bool called, running;
};

static void resolve_list(struct resolver *r, const struct shell_command *list);
static void resolve_one(struct resolver *r, const struct shell_command *command);

/* Returns the length of "NAME=" or "NAME+=" at the start of a word, or 0. */
static size_t assignment_len(const struct shell_word *word)
{
	const struct shell_part *part = word->parts;

	if (!part || part->kind != SHELL_TEXT || part->quoted)
		return 0;
	size_t len = shell_name_len(part->text), plus = part->text[len] == '+';

	return len && part->text[len + plus] == '=' ? len + plus + 1 : 0;
}

/* Notes the former value in saved, unless that is NULL. */
static void resolve_assignment(struct resolver *r, const struct shell_word *word,
			       struct bindings *saved)
{
	struct shell_part first = *word->parts;
	const char *name = arena_copy(&r->arena, first.text, shell_name_len(first.text));
	struct draft draft = { 0 };

	if (first.text[strlen(name)] == '+') {
		draft_add(r, &draft, variable_get(r, name));
		if (first.next && first.next->kind == SHELL_ARRAY)
			draft_add_text(r, &draft, MARK_SPLIT);
	}
	first.text += assignment_len(word);
	draft_add(r, &draft, expand_word(r, &(struct shell_word){ .parts = &first }, false));
	if (saved)
		variable_save(r, saved, name);
	variable_set(r, name, draft_finish(r, &draft));
}

static bool resolve_declaration(struct resolver *r, const struct shell_word *words)
{
	const char *name = shell_plain(words);
	bool local = streq(name, "local") || streq(name, "declare") || streq(name, "typeset");

	if (!local && !streq(name, "export") && !streq(name, "readonly"))
		return false;
	for (const struct shell_word *word = words->next; word; word = word->next) {
		if (assignment_len(word)) {
			resolve_assignment(r, word, local ? &r->locals : NULL);
			continue;
		}
		/* As in: export "PATH=bin:$PATH". */
		const char *text = expand_word(r, word, false).at[0];
		size_t len = shell_name_len(text);

		name = arena_copy(&r->arena, text, len);
		if (local)
			variable_save(r, &r->locals, name);
		if (text[len] == '=')
			variable_set(r, name, value_of(r, text + len + 1));
	}
	return true;
}

static void resolve_lines(struct resolver *r, struct strings lines)
{
	struct bindings outcomes = { 0 };

	vec_each (line, &lines) {
		struct strings argv = expand_fields(r, *line);
		size_t mark = r->trail.len;

		if (argv.len && !resolve_function(r, &argv))
			resolve_command(r, &argv);
		if (lines.len > 1)
			variables_branch(r, mark, &outcomes);
	}
	variables_merge(r, &outcomes, false);
}

static void resolve_simple(struct resolver *r, const struct shell_command *command)
{
	const struct shell_word *name = command->words;
	struct bindings saved = { 0 };

	while (name && assignment_len(name))
		name = name->next;
	if (resolve_declaration(r, name))
		return;
	struct strings lines = expand_words(r, name);

	for (const struct shell_word *word = command->words; word != name; word = word->next)
		resolve_assignment(r, word, name ? &saved : NULL);
	resolve_lines(r, lines);
	variables_restore(r, &saved);
}

static void resolve_choice(struct resolver *r, const struct shell_command *branches)
{
	struct bindings outcomes = { 0 };

	for (const struct shell_command *branch = branches; branch; branch = branch->next) {
		size_t mark = r->trail.len;

		resolve_one(r, branch);
		variables_branch(r, mark, &outcomes);
	}
	variables_merge(r, &outcomes, true);
}

static void resolve_for(struct resolver *r, const struct shell_command *loop)
{
	struct strings lists = expand_words(r, loop->words), items = { 0 };

	vec_each (list, &lists) {
		struct strings fields = expand_fields(r, *list);

		vec_each (field, &fields)
			value_add(r, &items, *field);
	}
	variable_set(r, loop->name, items);
	resolve_choice(r, loop->body);
}

static void define_function(struct resolver *r, const struct shell_command *definition)
{
	struct function *function = arena_new(&r->arena, struct function);

	function->body = definition->body;
	function->former = map_get(&r->functions, str_of(definition->name));
	map_put(&r->functions, str_of(definition->name), function);
	vec_push(&r->arena, &r->defined, function);
}

static void run_function(struct resolver *r, struct function *function, const char *arguments)
{
	struct bindings outer = r->locals;

	if (function->running)
		return;
	if (function->called && r->fuel < r->reserve) {
		report_problem(r, "its functions call each other too often");
		return;
	}
	function->called = function->running = true;
	r->locals = (struct bindings){ 0 };
	variable_save(r, &r->locals, "@");
	variable_set(r, "@", value_of(r, arguments));
	resolve_one(r, function->body);
	variables_restore(r, &r->locals);
	r->locals = outer;
	function->running = false;
}

bool resolve_function(struct resolver *r, const struct strings *argv)
{
	struct function *function = map_get(&r->functions, str_of(argv->at[0]));
	struct bindings outcomes = { 0 };

	if (!function)
		return false;
	const char *arguments = text_join(r, argv, 1);

	for (; function && resolver_spend(r, FUNCTION_COST); function = function->former) {
		size_t mark = r->trail.len;

		run_function(r, function, arguments);
		variables_branch(r, mark, &outcomes);
	}
	variables_merge(r, &outcomes, false);
	return true;
}

void resolve_uncalled(struct resolver *r)
{
	/* Later functions tend to call earlier ones, which then get their real arguments. */
	while (r->defined.len) {
		struct function *function = r->defined.at[--r->defined.len];
		size_t mark = r->trail.len;

		if (!function->called)
			run_function(r, function, MARK_GIVEN);
		variables_undo(r, mark);
	}
}

static void resolve_redirects(struct resolver *r, const struct shell_redirect *redirects)
{
	struct stream input = { 0 };

	for (const struct shell_redirect *it = redirects; it; it = it->next) {
		struct strings value = expand_word(r, it->word, false);

		if (it->kind == SHELL_FROM_FILE)
			input.files = value_union(r, input.files, value);
		else if (it->kind == SHELL_FROM_TEXT)
			input.text = value_union(r, input.text, value);
	}
	if (input.files.len || input.text.len)
		r->input = input;
}

static void resolve_kind(struct resolver *r, const struct shell_command *command)
{
	size_t mark = r->trail.len;

	switch (command->kind) {
	case SHELL_SIMPLE:
		resolve_simple(r, command);
		break;
	case SHELL_GROUP:
		expand_words(r, command->words);
		resolve_list(r, command->body);
		break;
	case SHELL_SUBSHELL:
		resolve_list(r, command->body);
		variables_undo(r, mark);
		break;
	case SHELL_CHOICE:
		expand_words(r, command->words);
		resolve_choice(r, command->body);
		break;
	case SHELL_FOR:
		resolve_for(r, command);
		break;
	case SHELL_FUNCTION:
		define_function(r, command);
		break;
	}
}

static void resolve_one(struct resolver *r, const struct shell_command *command)
{
	struct stream input = r->input;
	struct str source = r->source;

	if (r->depth >= RESOLVER_MAX_DEPTH)
		report_problem(r, "it is nested too deeply");
	if (r->depth >= RESOLVER_MAX_DEPTH || !resolver_spend(r, 1))
		return;
	r->depth++;
	if (!r->source_fixed && command->source.len)
		r->source = command->source;
	resolve_redirects(r, command->redirects);
	resolve_kind(r, command);
	r->source = source;
	r->input = input;
	r->depth--;
}

/* Returns the pipeline's last command. */
static const struct shell_command *resolve_pipeline(struct resolver *r,
						    const struct shell_command *command)
{
	struct stream input = r->input, output = r->output;
	size_t mark = r->trail.len;
	bool piped = false;

	for (; command->link == SHELL_PIPE && command->next; command = command->next) {
		r->output = (struct stream){ 0 };
		resolve_one(r, command);
		variables_undo(r, mark);
		r->input = r->output;
		piped = true;
	}
	r->output = output;
	resolve_one(r, command);
	r->input = input;
	if (piped)
		variables_undo(r, mark);
	return command;
}

/* Whether the command after a "||" lets the script go on, unlike "exit" or a "die" of its own. */
static bool goes_on(const struct shell_command *command)
{
	const char *name = shell_plain(command->words);

	return streq(name, "true") || streq(name, ":") || streq(name, "echo") ||
	       streq(name, "printf");
}

/*
 * Resolves pipelines that are joined by "&&" and "||", and returns the last command. All but
 * the first may not run. A writer can make a "cd" fail by removing the folder, so unless the
 * script stops then, what follows the chain may still run in the old one.
 */
static const struct shell_command *resolve_chain(struct resolver *r,
						 const struct shell_command *command)
{
	struct strings outer = r->left;
	bool stops = variable_get(r, "set -e").len;

	r->left = (struct strings){ 0 };
	command = resolve_pipeline(r, command);
	while ((command->link == SHELL_AND || command->link == SHELL_OR) && command->next) {
		struct bindings outcomes = { 0 };
		size_t mark = r->trail.len;

		stops = command->link == SHELL_OR && !goes_on(command->next);
		do
			command = resolve_pipeline(r, command->next);
		while (command->link == SHELL_AND && command->next);
		variables_branch(r, mark, &outcomes);
		variables_merge(r, &outcomes, true);
	}
	if (!stops && r->left.len)
		variable_set(r, "PWD", value_union(r, variable_get(r, "PWD"), r->left));
	r->left = outer;
	return command;
}

static void resolve_list(struct resolver *r, const struct shell_command *list)
{
	for (const struct shell_command *command = list; command; command = command->next) {
		size_t mark = r->trail.len;

		command = resolve_chain(r, command);
		if (command->link == SHELL_BACKGROUND)
			variables_undo(r, mark);
	}
}

struct strings resolve_output(struct resolver *r, const struct shell_command *commands)
{
	struct stream outer = r->output;
	size_t mark = r->trail.len;

	r->output = (struct stream){ 0 };
	resolve_list(r, commands);
	variables_undo(r, mark);
	struct stream output = r->output;

	r->output = outer;
	return output.text.len && !output.files.len ? output.text : value_of(r, MARK_UNKNOWN);
}

void resolve_script(struct resolver *r, struct str text)
{
	struct shell_script script = shell_read(text, &r->arena);

	resolve_list(r, script.commands);
	if (script.problem)
		report_problem(r, script.problem);
}

void resolve_made_text(struct resolver *r, const char *text)
{
	bool fixed = r->source_fixed;

	if (!resolver_spend(r, 4 * strlen(text)))
		return;
	r->source_fixed = true;
	resolve_script(r, str_of(text_blanks(r, text)));
	r->source_fixed = fixed;
}
