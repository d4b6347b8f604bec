/*
 * invocation.c: what a command line reads and writes, by the packs' account of its tool.
 *
 * A pack lists few of a tool's options, and one that it leaves out may take the next word
 * as its value. Wherever that could change the answer, the invocation is unknown.
 */
#include "base/path.h"
#include "base/text.h"
#include "policy/policy.h"

enum {
	MAX_WRAPS = 8
};

enum word_kind {
	WORD_OPERAND,
	WORD_FLAG,
	WORD_VALUED,
	WORD_CHDIR,
	WORD_UNLISTED,
};

/* An operand or one option: a cluster of short options gives several. */
struct word {
	enum word_kind kind;
	const char *text;
	const char *value;
	size_t next;   /* Where the command line goes on after it. */
	bool doubtful; /* It may be the value of an unlisted option before it. */
};

struct line {
	const struct policy *policy;
	const struct tool *tool;
	struct strings args; /* Without the program. */
	struct {
		VEC(struct word);
	} words;
	size_t firsts; /* How many of the operands could be the first. */
	struct invocation *out;
	struct arena *arena;
	int depth;
};

static enum word_kind option_kind(const struct tool *tool, const char *name)
{
	if (strings_has(&tool->chdir, name))
		return WORD_CHDIR;
	if (strings_has(&tool->takes_value, name))
		return WORD_VALUED;
	return strings_has(&tool->flags, name) ? WORD_FLAG : WORD_UNLISTED;
}

static bool takes_value(enum word_kind kind)
{
	return kind == WORD_VALUED || kind == WORD_CHDIR;
}

/* Adds the option in args[at], and returns where the line goes on. */
static size_t add_option(struct line *line, size_t at, const char *name, const char *value,
			 bool doubtful)
{
	struct word word = { option_kind(line->tool, name), name, value, at + 1, doubtful };

	if (takes_value(word.kind) && !value && word.next < line->args.len)
		word.value = line->args.at[word.next++];
	vec_push(line->arena, &line->words, word);
	return word.next;
}

/* "-abc" is three options, unless one of them takes the rest as its value. */
static size_t add_cluster(struct line *line, size_t at)
{
	bool doubtful = false;

	for (const char *c = line->args.at[at] + 1; *c; c++) {
		const char *name = arena_copy(line->arena, (char[]){ '-', *c }, 2);
		enum word_kind kind = option_kind(line->tool, name);

		/* After an unlisted letter the rest may be a value, and so cannot take one. */
		if (c[1] == '=' || (takes_value(kind) && c[1]))
			return add_option(line, at, name, c + 1 + (c[1] == '='), doubtful);
		if (takes_value(kind) && !doubtful)
			return add_option(line, at, name, NULL, false);
		add_option(line, at, name, takes_value(kind) ? "" : NULL, doubtful);
		doubtful |= kind == WORD_UNLISTED;
	}
	return at + 1;
}

static bool in_any_with(const struct tool *tool, const char *name)
{
	vec_each (command, &tool->commands)
		if (strings_has(&command->with, name))
			return true;
	return false;
}

static size_t add_options(struct line *line, size_t at)
{
	const char *arg = line->args.at[at], *equals = strchr(arg, '=');
	const char *name = equals ? arena_copy(line->arena, arg, (size_t)(equals - arg)) : arg;

	/* Some tools spell long options with one dash. */
	if (arg[1] == '-' || option_kind(line->tool, name) != WORD_UNLISTED ||
	    in_any_with(line->tool, name))
		return add_option(line, at, name, equals ? equals + 1 : NULL, false);
	return add_cluster(line, at);
}

/* Whether the last option may take the next word, for all that the pack says. */
static bool may_take_next(const struct line *line)
{
	const struct word *last = line->words.len ? &line->words.at[line->words.len - 1] : NULL;

	if (!last || last->kind == WORD_OPERAND)
		return false;
	if (!last->value)
		return last->kind == WORD_UNLISTED;
	return last->doubtful && !*last->value;
}

static void split_words(struct line *line)
{
	bool options = true;

	for (size_t at = 0; at < line->args.len;) {
		const char *arg = line->args.at[at];

		if (options && streq(arg, "--")) {
			options = false;
			at++;
		} else if (options && arg[0] == '-' && arg[1]) {
			at = add_options(line, at);
		} else {
			struct word word = { WORD_OPERAND, arg, NULL, ++at,
					     options && may_take_next(line) };

			vec_push(line->arena, &line->words, word);
		}
	}
}

/* Whether name could be short for one of options, as getopt_long and npm allow. */
static bool abbreviates(const struct line *line, const struct word *word,
			const struct strings *options)
{
	if (word->kind != WORD_UNLISTED || !skip_prefix(word->text, "--") ||
	    in_any_with(line->tool, word->text))
		return false;
	vec_each (option, options)
		if (skip_prefix(*option, word->text))
			return true;
	return false;
}

static bool has_option(const struct line *line, const struct strings *options)
{
	vec_each (word, &line->words)
		if (word->kind != WORD_OPERAND && strings_has(options, word->text))
			return true;
	vec_each (word, &line->words)
		line->out->unknown |= abbreviates(line, word, options);
	return false;
}

/* Returns the place of the first operand from at on, or the number of words. */
static size_t next_operand(const struct line *line, size_t at, bool sure)
{
	for (; at < line->words.len; at++)
		if (line->words.at[at].kind == WORD_OPERAND &&
		    !(sure && line->words.at[at].doubtful))
			break;
	return at;
}

/* If the operands start with the words of match, sets *end to the place after them. */
static bool starts_with(const struct line *line, const char *match, bool sure, size_t *end)
{
	*end = 0;
	if (!*match)
		return next_operand(line, 0, sure) == line->words.len;
	for (size_t len; *match && !streq(match, "*"); match += len + strspn(match + len, " ")) {
		size_t at = next_operand(line, *end, sure);

		len = strcspn(match, " ");
		if (at >= line->words.len ||
		    !glob_name(match[len] ? arena_copy(line->arena, match, len) : match,
			       line->words.at[at].text))
			return false;
		*end = at + 1;
	}
	return true;
}

/* A script may have thousands of git's command lines, and this rules out nearly every command. */
static bool may_start_with(const char *word, const char *match)
{
	return *match == *word || *match < 'a' || *match > 'z';
}

/* With sure, takes the doubtful operands for values. */
static const struct command *find_command(const struct line *line, bool sure, size_t *end)
{
	size_t first = next_operand(line, 0, sure);
	const char *word = first < line->words.len ? line->words.at[first].text : "";

	vec_each (command, &line->tool->commands)
		vec_each (match, &command->match)
			if (may_start_with(word, *match) && starts_with(line, *match, sure, end) &&
			    (!command->with.len || has_option(line, &command->with)))
				return command;
	*end = 0;
	return NULL;
}

/* Sets the command, and returns the place of the first word after it. */
static size_t choose_command(const struct line *line)
{
	struct invocation *out = line->out;
	size_t end = 0, other_end = 0, first = next_operand(line, 0, false);

	if (!line->tool->commands.len)
		return 0;
	out->command = find_command(line, false, &end);
	if (!out->command || (end && find_command(line, true, &other_end) != out->command))
		out->unknown = true;
	for (size_t i = 0; out->command && i < first && i < line->words.len; i++) {
		const struct word *word = &line->words.at[i];

		/* An option that picks a command with no name is that command's name. */
		if (word->kind == WORD_UNLISTED && !word->value &&
		    (end || !strings_has(&out->command->with, word->text)))
			out->unknown = true;
	}
	return end;
}

static void add_read(const struct line *line, const char *tag)
{
	struct strings *reads = &line->out->reads;
	struct strings operands = line->out->operands;

	if (strstr(tag, "{first}")) {
		tag = text_replace(tag, "{first}", "{arg}", line->arena);
		operands.len = line->firsts;
	}
	if (!strstr(tag, "{arg}")) {
		strings_add(line->arena, reads, tag);
		return;
	}
	vec_each (operand, &operands) {
		vec_push(line->arena, reads, text_replace(tag, "{arg}", *operand, line->arena));
		if (!strpbrk(*operand, "[\\"))
			continue;
		/* Reads are globs. Some tools take an operand as one too, and others as it is. */
		const char *literal = literal_glob(line->arena, *operand);

		vec_push(line->arena, reads, text_replace(tag, "{arg}", literal, line->arena));
	}
}

static void add_use(const struct line *line, const struct command *use)
{
	vec_each (tag, &use->reads)
		add_read(line, *tag);
	vec_each (declared, &use->writes) {
		struct output output = *declared;

		output.built = use->builds;
		vec_push(line->arena, &line->out->writes, output);
	}
	line->out->builds |= use->builds;
	line->out->containable |= use->containable || use->builds;
	line->out->looks |= use->looks;
	line->out->sets_aside |= use->sets_aside;
	/* The guard asks git what would be set aside. */
	if (use->sets_aside)
		add_read(line, "git");
}

/* Follows the folder options among the first count words. */
static void choose_dir(const struct line *line, size_t count)
{
	struct invocation *out = line->out;

	for (size_t i = 0; i < count; i++) {
		const struct word *word = &line->words.at[i];

		out->unknown |= abbreviates(line, word, &line->tool->chdir);
		if (word->kind != WORD_CHDIR)
			continue;
		/* Given two, git and make go from one to the next, and npm takes the last. */
		if (*out->dir || word->doubtful || !word->value)
			out->unknown = true;
		if (word->value)
			out->dir = path_join(line->arena, out->dir, word->value);
	}
}

static void parse(struct line *line, const char *program);

/* The tool that "python -m MODULE" runs: the one that lists it, or has its package's name. */
static const char *program_of_module(const struct line *line, const char *module)
{
	vec_each (tool, &line->policy->tools)
		if (any_glob_name(&(*tool)->modules, module))
			return (*tool)->names.at[0];
	if (policy_tool(line->policy, module))
		return module;
	const char *package = arena_copy(line->arena, module, strcspn(module, "."));

	return text_replace(package, "_", "-", line->arena);
}

static bool names_module(const struct line *line, const char *option)
{
	vec_each (runner, &line->policy->runners)
		if (strings_has(&(*runner)->modules, option) &&
		    any_glob_name(&(*runner)->names, line->tool->names.at[0]))
			return true;
	return false;
}

static bool names_script(const struct line *line, const char *option)
{
	vec_each (runner, &line->policy->runners)
		if (strings_has(&(*runner)->scripts, option) &&
		    any_glob_name(&(*runner)->names, line->tool->names.at[0]))
			return true;
	return false;
}

static const char *program_in(const struct line *line, const struct word *word)
{
	if (word->kind == WORD_OPERAND)
		return word->text;
	if (word->kind != WORD_VALUED || !word->value)
		return NULL;
	return names_module(line, word->text) ? program_of_module(line, word->value) : word->value;
}

/* Returns the place of the first word from at on that names a tool, or the number of words. */
static size_t next_tool(const struct line *line, size_t at)
{
	for (; at < line->words.len; at++) {
		const char *program = program_in(line, &line->words.at[at]);

		if (program && policy_tool(line->policy, program))
			break;
	}
	return at;
}

/* Parses the command line that starts at a word, and adds its reads. */
static struct invocation parse_inner(const struct line *line, const struct word *word)
{
	struct invocation inner = { .dir = "", .unknown = line->depth >= MAX_WRAPS };
	size_t left = line->args.len - word->next;
	struct line rest = { .policy = line->policy,
			     .args = { line->args.at + word->next, left, left },
			     .out = &inner,
			     .arena = line->arena,
			     .depth = line->depth + 1 };

	if (!inner.unknown)
		parse(&rest, program_in(line, word));
	vec_each (tag, &inner.reads)
		vec_push(line->arena, &line->out->reads, *tag);
	line->out->runs_arguments |= inner.runs_arguments;
	line->out->sets_aside |= inner.sets_aside;
	if (inner.descent < line->out->descent)
		line->out->descent = inner.descent;
	return inner;
}

/* The first word that is no listed flag, or NULL. */
static const struct word *leading_word(const struct line *line)
{
	const struct command *command = line->out->command;

	if (command && command->with.len)
		return NULL;
	vec_each (word, &line->words)
		if (word->kind != WORD_FLAG)
			return word;
	return NULL;
}

/* The last glob to match decides, and one that starts with "!" says no. */
static const char *find_script(const struct line *line)
{
	const struct word *word = leading_word(line);
	const char *script = NULL;

	vec_each (option, &line->words)
		if (option->kind == WORD_VALUED && names_script(line, option->text))
			return option->value;
	if (!word || word->kind != WORD_OPERAND || policy_tool(line->policy, word->text))
		return NULL;
	vec_each (glob, &line->tool->scripts)
		if (glob_name(*glob + (**glob == '!'), word->text))
			script = **glob == '!' ? NULL : word->text;
	return script;
}

static void add_wrapped(const struct line *line, size_t at)
{
	struct invocation *out = line->out;
	const struct word *word = &line->words.at[at];
	struct invocation inner = parse_inner(line, word);

	vec_each (output, &inner.writes)
		vec_push(line->arena, &out->writes, *output);
	out->builds |= inner.builds;
	out->containable |= inner.containable;
	out->unknown |= inner.unknown;
	out->looks &= inner.looks;
	/* After "python -m TOOL" the arguments are that tool's. */
	if (line->tool->scripts.len && word == leading_word(line) && word->kind == WORD_VALUED)
		out->runs_arguments = inner.runs_arguments;
	if (inner.runs_arguments)
		out->script = NULL;
	if (*inner.dir)
		out->dir = path_join(line->arena, out->dir, inner.dir);
	/* A later folder option that the inner tool does not take may be the outer one's. */
	for (size_t i = at; i < line->words.len && !*inner.dir; i++)
		out->unknown |= line->words.at[i].kind == WORD_CHDIR;
	/* In "uv run --with black pytest" the first name is only a value. */
	if (word->kind != WORD_OPERAND || word->doubtful) {
		size_t next = next_tool(line, at + 1);

		if (next < line->words.len)
			parse_inner(line, &line->words.at[next]);
	}
}

static void add_operands(struct line *line, size_t from)
{
	struct invocation *out = line->out;
	bool first_is_known = false;

	for (size_t i = from; (i = next_operand(line, i, false)) < line->words.len; i++) {
		const struct word *word = &line->words.at[i];

		vec_push(line->arena, &out->operands, word->text);
		out->doubtful |= word->doubtful;
		if (!first_is_known)
			line->firsts++;
		if (!word->doubtful)
			first_is_known = true;
	}
}

static enum descent descent_of(const struct line *line)
{
	const struct tool *tool = line->tool;
	const struct command *command = line->out->command;

	vec_each (word, &line->words)
		if (strings_has(&tool->descends_with, word->text) ||
		    abbreviates(line, word, &tool->descends_with))
			return DESCENT_VISIBLE;
	if (command && command->descent != DESCENT_VISIBLE)
		return command->descent;
	return tool->always.descent;
}

static void parse(struct line *line, const char *program)
{
	static const struct tool unknown_tool;
	struct invocation *out = line->out;

	out->tool = policy_tool(line->policy, program);
	out->unknown = !out->tool;
	line->tool = out->tool ? out->tool : &unknown_tool;
	split_words(line);
	size_t end = choose_command(line), wrapped = line->words.len;

	add_operands(line, end);
	if (!out->tool)
		return;
	out->runs_arguments = out->tool->runs_arguments;
	out->script = find_script(line);
	out->descent = descent_of(line);
	add_read(line, out->tool->names.at[0]);
	add_use(line, &out->tool->always);
	if (out->command)
		add_use(line, out->command);
	if (out->tool->always.wraps || (out->command && out->command->wraps))
		wrapped = next_tool(line, end);
	choose_dir(line, wrapped);
	if (wrapped < line->words.len)
		add_wrapped(line, wrapped);
}

void invocation_parse(struct invocation *out, const struct policy *policy,
		      const struct strings *argv, struct arena *arena)
{
	struct line line = { .policy = policy,
			     .args = { argv->at + 1, argv->len - 1, argv->len - 1 },
			     .out = out,
			     .arena = arena };

	*out = (struct invocation){ .dir = "" };
	parse(&line, argv->at[0]);
	if (out->unknown) {
		out->looks = out->builds = false;
		out->writes = (struct outputs){ 0 };
	}
}
