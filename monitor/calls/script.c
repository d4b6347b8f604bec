/*
 * Goes through the tree of a shell script: first what its words may come to, then its lists,
 * branches, subshells, functions and assignments.
 *
 * Every branch is taken, and a loop's body once. A subshell's assignments are undone; a branch's
 * are undone too, and then merged with those of the other branches.
 */
#include "base/path.h"
#include "calls/resolver.h"
#include "formats/bytes.h"

enum {
	/* Of trying one definition, even if it is only to say that it is not gone through. */
	FUNCTION_COST = 64,
	WORD_COST = 64, /* Of a literal word, apart from its bytes. */
	/* ${name%pattern} tries every place to cut, so it is only for paths and short patterns. */
	TRIM_MAX_TEXT = 1024,
	TRIM_MAX_PATTERN = 32,
};

/* A word that is "" on purpose, which splitting would otherwise drop. */
#define EMPTY_WORD MARK_GLOB

struct function {
	const struct shell_command *body;
	/* An earlier one of the same name, which a branch may have left. */
	struct function *former;
	bool called, running;
};

static void resolve_list(struct resolver *r, const struct shell_command *list);
static void resolve_one(struct resolver *r, const struct shell_command *command);
static struct strings expand_words(struct resolver *r, const struct shell_word *words);
static struct strings resolve_output(struct resolver *r, const struct shell_command *commands);
static bool resolve_function(struct resolver *r, const struct strings *argv);

const char *text_wildcards(struct resolver *r, const char *text)
{
	scoped(buf_free) struct buf out = { 0 };

	if (!strpbrk(text, "*?[ \t\n"))
		return text;
	const char *bracket = strrchr(text, ']');

	for (; *text; text++) {
		if (*text == '*' || *text == '?' || (*text == '[' && bracket && text < bracket))
			buf_addc(&out, *MARK_GLOB);
		buf_addc(&out, *(one_of(*text, " \t\n") ? MARK_SPLIT : text));
	}
	return arena_strdup(&r->arena, buf_str(&out).data);
}

/* The last argument stands for any number of them if it is unknown. */
static const char *argument(struct resolver *r, const char *all, size_t number)
{
	struct strings words = text_split(r, all, MARK_SPLIT);

	if (number - 1 < words.len)
		return words.at[number - 1];
	return words.len && text_is_dynamic(words.at[words.len - 1]) ? words.at[words.len - 1] : "";
}

static struct strings element(struct resolver *r, struct strings array, size_t number)
{
	struct strings value = { 0 };

	vec_each (all, &array)
		value_add(r, &value, r->fuel ? argument(r, *all, number) : MARK_UNKNOWN);
	return value;
}

static struct strings look_up(struct resolver *r, const struct shell_part *part)
{
	if (is_digit(*part->text) && *part->text != '0')
		return element(r, variable_get(r, "@"), strtoul(part->text, NULL, 10));
	struct strings value = variable_use(r, streq(part->text, "*") ? "@" : part->text);

	/* Unlike "$@", this is one word. */
	if (part->quoted && streq(part->text, "*"))
		return value_map(r, value, text_blanks);
	if (!part->subscript)
		return value;
	const char *index = expand_word(r, part->subscript, false).at[0];

	if (streq(index, "@") || streq(index, "*"))
		return value;
	if (streq(index, "0"))
		return element(r, value, 1);
	return value_of(r, MARK_UNKNOWN);
}

/* op is "%", "%%", "#" or "##". */
static const char *trim(struct resolver *r, const char *text, const char *op, const char *pattern)
{
	size_t len = strlen(text);
	char piece[TRIM_MAX_TEXT + 1];

	if (streq(text, MARK_GIVEN))
		return text;
	if (strchr(text, *MARK_ARGUMENT))
		return MARK_UNKNOWN;
	if (len > TRIM_MAX_TEXT || strlen(pattern) > TRIM_MAX_PATTERN || text_is_dynamic(text) ||
	    text_is_dynamic(pattern) || !resolver_spend(r, len * len / 8))
		return MARK_UNKNOWN;
	for (size_t i = 0; i <= len; i++) {
		size_t cut = op[1] ? len - i : i;

		*(char *)mempcpy(piece, *op == '#' ? text : text + len - cut, cut) = '\0';
		if (!glob_name(pattern, piece))
			continue;
		if (*op == '#')
			return text + cut;
		if (cut == len && skip_prefix(text, MARK_ROOT))
			return MARK_UNKNOWN;
		return arena_copy(&r->arena, text, len - cut);
	}
	return text;
}

/* What the environment holds is the person's own choice, so for that the default stands alone. */
static struct strings with_default(struct resolver *r, struct strings value,
				   struct strings fallback, bool if_empty)
{
	struct strings kept = { 0 };
	bool needed = !value.len;

	vec_each (text, &value) {
		bool replaced = if_empty && !**text;

		if (replaced || text_is_dynamic(*text))
			needed = true;
		if (!replaced)
			value_add(r, &kept, *text);
	}
	return needed ? value_union(r, kept, fallback) : kept;
}

static struct strings expand_variable(struct resolver *r, const struct shell_part *part)
{
	struct strings value = look_up(r, part), trimmed = { 0 };
	const char *op = part->op + (*part->op == ':');

	if (!*op)
		return value;
	struct strings operand = expand_word(r, part->words, false);

	if (*op == '?')
		return value;
	if (*op == '+')
		return value_union(r, value_of(r, ""), operand);
	if (*op == '-' || *op == '=') {
		value = with_default(r, value, operand, *part->op == ':');
		if (*op == '=')
			variable_set(r, part->text, value);
		return value;
	}
	vec_each (text, &value)
		value_add(r, &trimmed,
			  operand.len == 1 ? trim(r, *text, op, operand.at[0]) : MARK_UNKNOWN);
	return trimmed;
}

static struct strings expand_part(struct resolver *r, const struct shell_part *part)
{
	switch (part->kind) {
	case SHELL_TEXT:
		return value_of(r, part->text);
	case SHELL_VARIABLE:
		return expand_variable(r, part);
	case SHELL_OUTPUT:
		return resolve_output(r, part->body);
	case SHELL_ARRAY:
		return expand_words(r, part->words);
	case SHELL_OPAQUE:
		break;
	}
	expand_words(r, part->subscript);
	expand_words(r, part->words);
	resolve_output(r, part->body);
	return value_of(r, MARK_UNKNOWN);
}

/* Bash makes several words of {a,b} and {1..3}. */
static bool has_braces(const struct shell_part *part)
{
	const char *open = part->kind == SHELL_TEXT ? strchr(part->text, '{') : NULL;

	return open && !part->quoted && (strchr(open, ',') || strstr(open, ".."));
}

static bool starts_at_home(const struct shell_part *part)
{
	if (part->kind != SHELL_TEXT || part->quoted)
		return false;
	return streq(part->text, "~") || skip_prefix(part->text, "~/");
}

/* The text of a word that stands for itself and is not empty, as most do. Else NULL. */
static const char *literal_text(const struct shell_word *word)
{
	const struct shell_part *part = word->parts;

	if (!part || part->next || part->kind != SHELL_TEXT || !*part->text)
		return NULL;
	return part->quoted || !strpbrk(part->text, "*?[{~ \t\n") ? part->text : NULL;
}

struct strings expand_word(struct resolver *r, const struct shell_word *word, bool split)
{
	const char *literal = literal_text(word);

	if (literal)
		return value_of(r, literal);
	struct draft draft = { 0 };

	/* The reader limits one word's nesting, but a function that it calls starts afresh. */
	if (r->word_depth >= 2 * RESOLVER_MAX_DEPTH) {
		report_problem(r, "it is nested too deeply");
		return value_of(r, MARK_UNKNOWN);
	}
	r->word_depth++;
	for (const struct shell_part *part = word->parts; part; part = part->next) {
		struct shell_part rest = *part;

		if (part == word->parts && starts_at_home(part)) {
			draft_add(r, &draft, variable_get(r, "HOME"));
			rest.text++;
		}
		struct strings value = expand_part(r, &rest);

		if (split && has_braces(part))
			value = value_of(r, MARK_UNKNOWN);
		if (split && !part->quoted)
			value = value_map(r, value, text_wildcards);
		draft_add(r, &draft, value);
	}
	r->word_depth--;
	return draft_finish(r, &draft);
}

/* Whether a word is one even when it comes to nothing, as "" is and "$@" is not. */
static bool stays(const struct shell_word *word)
{
	const struct shell_part *part = word->parts;

	return part && part->quoted && !streq(part->text, "@") && !part->subscript;
}

static const char *keep_empty(struct resolver *r, const char *text)
{
	(void)r;
	return *text ? text : EMPTY_WORD;
}

/* A word and all after it, split, as one text. */
static struct strings expand_words(struct resolver *r, const struct shell_word *words)
{
	struct draft draft = { 0 };

	for (const struct shell_word *word = words; word; word = word->next) {
		const char *literal = literal_text(word);

		if (literal)
			draft_add_text(r, &draft,
				       resolver_spend(r, WORD_COST) ? literal : MARK_UNKNOWN);
		else if (stays(word))
			draft_add(r, &draft, value_map(r, expand_word(r, word, true), keep_empty));
		else
			draft_add(r, &draft, expand_word(r, word, true));
		if (word->next)
			draft_add_text(r, &draft, MARK_SPLIT);
	}
	return draft_finish(r, &draft);
}

/* The words of such a text. */
static struct strings expand_fields(struct resolver *r, const char *text)
{
	struct strings fields = text_split(r, text, MARK_SPLIT);

	vec_each (field, &fields)
		if (streq(*field, EMPTY_WORD))
			*field = "";
	return fields;
}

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
			variable_set_text(r, name, text + len + 1);
	}
	return true;
}

static void resolve_lines(struct resolver *r, struct strings lines)
{
	struct bindings outcomes = { 0 };

	vec_each (line, &lines) {
		struct strings argv = expand_fields(r, *line);
		size_t mark = r->undo.len;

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
	if (name && resolve_declaration(r, name))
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
		size_t mark = r->undo.len;

		resolve_one(r, branch);
		variables_branch(r, mark, &outcomes);
	}
	variables_merge(r, &outcomes, true);
}

static void resolve_for(struct resolver *r, const struct shell_command *loop)
{
	struct strings lists = expand_words(r, loop->words), items = { 0 };

	vec_each (list, &lists)
		value_add_all(r, &items, expand_fields(r, *list));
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
	variable_set_text(r, "@", arguments);
	resolve_one(r, function->body);
	variables_restore(r, &r->locals);
	r->locals = outer;
	function->running = false;
}

/* Returns false if argv names no function. */
static bool resolve_function(struct resolver *r, const struct strings *argv)
{
	struct function *function = map_get(&r->functions, str_of(argv->at[0]));
	struct bindings outcomes = { 0 };

	if (!function)
		return false;
	const char *arguments = text_join(r, argv, 1);

	for (; function && resolver_spend(r, FUNCTION_COST); function = function->former) {
		size_t mark = r->undo.len;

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
		size_t mark = r->undo.len;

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

static void resolve_one(struct resolver *r, const struct shell_command *command)
{
	struct stream input = r->input;
	struct str source = r->source;

	if (is_too_deep(r) || !resolver_spend(r, 1))
		return;
	r->depth++;
	if (!r->source_fixed && command->source.len)
		r->source = command->source;
	resolve_redirects(r, command->redirects);
	size_t mark = r->undo.len;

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
	r->source = source;
	r->input = input;
	r->depth--;
}

/* Returns the pipeline's last command. */
static const struct shell_command *resolve_pipeline(struct resolver *r,
						    const struct shell_command *command)
{
	struct stream input = r->input, output = r->output;
	size_t mark = r->undo.len;
	bool piped = command->link == SHELL_PIPE && command->next;

	for (; command->link == SHELL_PIPE && command->next; command = command->next) {
		r->output = (struct stream){ 0 };
		resolve_one(r, command);
		variables_undo(r, mark);
		r->input = r->output;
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
	struct strings outer = r->before_cd;
	bool stops = variable_get(r, "set -e").len;

	r->before_cd = (struct strings){ 0 };
	command = resolve_pipeline(r, command);
	while ((command->link == SHELL_AND || command->link == SHELL_OR) && command->next) {
		struct bindings outcomes = { 0 };
		size_t mark = r->undo.len;

		stops = command->link == SHELL_OR && !goes_on(command->next);
		do
			command = resolve_pipeline(r, command->next);
		while (command->link == SHELL_AND && command->next);
		variables_branch(r, mark, &outcomes);
		variables_merge(r, &outcomes, true);
	}
	if (!stops && r->before_cd.len)
		variable_set(r, "PWD", value_union(r, variable_get(r, "PWD"), r->before_cd));
	r->before_cd = outer;
	return command;
}

static void resolve_list(struct resolver *r, const struct shell_command *list)
{
	for (const struct shell_command *command = list; command; command = command->next) {
		size_t mark = r->undo.len;

		command = resolve_chain(r, command);
		if (command->link == SHELL_BACKGROUND)
			variables_undo(r, mark);
	}
}

/* Resolves commands in a subshell and returns what they print. */
static struct strings resolve_output(struct resolver *r, const struct shell_command *commands)
{
	struct stream outer = r->output;
	size_t mark = r->undo.len;

	r->output = (struct stream){ 0 };
	resolve_list(r, commands);
	variables_undo(r, mark);
	struct strings printed = stream_text(r, r->output);

	r->output = outer;
	return printed;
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
