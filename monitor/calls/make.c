/*
 * What a GNU makefile runs.
 *
 * The lines are read once, for includes, assignments and rules; both sides of a conditional
 * count. As in make, the recipes are expanded once all has been read, and each then goes to the
 * shell's resolver. Variables and functions are expanded only as far as they lead to the name
 * of a file, and assignments are combined only for a variable that is expanded.
 */
#include "base/path.h"
#include "calls/resolver.h"
#include "formats/bytes.h"

#define WORD_BREAKS " \t\n"

struct assignment {
	struct strings value;
	bool appends;
	bool optional; /* It adds to what the variable may hold. */
};

struct make_variable {
	struct strings texts; /* A value: every definition that a conditional may have left. */
	struct {
		VEC(struct assignment); /* Those that texts does not show yet. */
	} pending;
	bool expanding;
};

struct makefile {
	struct resolver *r;
	struct map variables;
};

static struct strings make_expand(struct makefile *make, const char *text);

/* Keeps text that has been expanded from being expanded again. */
static const char *protect(struct resolver *r, const char *text)
{
	return text_replace(text, "$", "$$", &r->arena);
}

/* Returns the variable, which is made if need be. */
static struct make_variable *make_variable(struct makefile *make, const char *name)
{
	struct make_variable *variable = map_get(&make->variables, str_of(name));
	struct resolver *r = make->r;
	const char *path = NULL;

	if (variable)
		return variable;
	variable = arena_new(&r->arena, struct make_variable);
	map_put(&make->variables, str_copy(&r->arena, str_of(name)), variable);
	/* Not among the defaults, so that only a makefile that uses them relies on its place. */
	if (streq(name, "CURDIR"))
		path = site_of(r, RELIES_ON_PLACE)->cwd;
	else if (streq(name, "MAKEFILE_LIST"))
		path = site_of(r, RELIES_ON_PLACE)->self;
	else
		return variable;
	variable->texts = value_of(r, protect(r, text_from_site(r, path)));
	return variable;
}

/* Likewise, with all assignments so far in its texts. */
static struct make_variable *current_variable(struct makefile *make, const char *name)
{
	struct make_variable *variable = make_variable(make, name);
	struct resolver *r = make->r;

	vec_each (assignment, &variable->pending) {
		struct strings value = assignment->value;

		if (assignment->appends && variable->texts.len) {
			struct draft draft = { 0 };

			draft_add(r, &draft, variable->texts);
			draft_add_text(r, &draft, " ");
			draft_add(r, &draft, value);
			value = draft_finish(r, &draft);
		}
		variable->texts =
			assignment->optional ? value_union(r, variable->texts, value) : value;
	}
	variable->pending.len = 0;
	return variable;
}

/* Given the bracket after a "$", returns the one that closes it, or the text's end. */
static const char *closing(const char *open)
{
	char close = *open == '(' ? ')' : '}';
	const char *at = open + 1;

	for (size_t depth = 1; *at; at++) {
		depth += *at == *open;
		if (*at == close && !--depth)
			break;
	}
	return at;
}

/* Returns the first of the characters in text that is outside any $(...), or the text's end. */
static const char *make_find(const char *text, const char *characters)
{
	while (*text && !one_of((unsigned char)*text, characters)) {
		if (*text == '$' && (text[1] == '(' || text[1] == '{'))
			text = closing(text + 1);
		else if ((*text == '$' || *text == '\\') && text[1])
			text++;
		text += *text != '\0';
	}
	return text;
}

/* Resolves commands as make runs them, in shells of their own, and returns what they print. */
static struct strings make_shell(struct makefile *make, struct strings commands)
{
	struct resolver *r = make->r;
	struct strings printed = { 0 };

	vec_each (command, &commands) {
		size_t mark = r->undo.len;

		r->output = (struct stream){ 0 };
		resolve_made_text(r, *command);
		variables_undo(r, mark);
		printed = value_union(r, printed, stream_text(r, r->output));
	}
	return printed;
}

/* A name that the makefile does not define may come from the environment or another makefile. */
static struct strings expand_variable(struct makefile *make, const char *name)
{
	struct make_variable *variable = current_variable(make, name);
	struct resolver *r = make->r;
	struct strings value = { 0 };

	if (!variable->texts.len || variable->expanding) {
		value = variable_use(r, name);
		return value.len && shell_name_len(name) ? value : value_of(r, MARK_UNKNOWN);
	}
	struct strings texts = variable->texts;

	variable->expanding = true;
	vec_each (text, &texts)
		value = value_union(r, value, make_expand(make, *text));
	variable->expanding = false;
	return value;
}

static const char *first_word(struct resolver *r, const char *text)
{
	struct strings words = text_split(r, text, WORD_BREAKS);

	return words.len ? words.at[0] : "";
}

static const char *last_word(struct resolver *r, const char *text)
{
	struct strings words = text_split(r, text, WORD_BREAKS);

	return words.len ? words.at[words.len - 1] : "";
}

static const char *folder_of(struct resolver *r, const char *text)
{
	const char *name = path_base(text);

	if (text_is_dynamic(name))
		return MARK_UNKNOWN;
	return name == text ? "./" : arena_copy(&r->arena, text, (size_t)(name - text));
}

static const char *absolute(struct resolver *r, const char *text)
{
	return value_locate(r, text, true).at[0];
}

static const char *same(struct resolver *r, const char *text)
{
	(void)r;
	return text;
}

static const char *nothing(struct resolver *r, const char *text)
{
	(void)r;
	(void)text;
	return "";
}

static struct strings map_words(struct resolver *r, struct strings value, value_mapper *mapper)
{
	struct strings mapped = { 0 };

	vec_each (text, &value) {
		struct strings words = text_split(r, *text, WORD_BREAKS);

		vec_each (word, &words)
			*word = mapper(r, *word);
		value_add(r, &mapped, text_blanks(r, text_join(r, &words, 0)));
	}
	return mapped;
}

static struct strings split_arguments(struct resolver *r, const char *text)
{
	struct strings arguments = { 0 };

	for (const char *end;; text = end + 1) {
		end = make_find(text, ",");
		vec_push(&r->arena, &arguments, arena_copy(&r->arena, text, (size_t)(end - text)));
		if (!*end)
			return arguments;
	}
}

/* Expands body while some variables hold other values. */
static struct strings expand_with(struct makefile *make, const struct strings *names,
				  const struct strings *values, const char *body)
{
	struct strings saved[10];

	for (size_t i = 0; i < names->len; i++) {
		saved[i] = current_variable(make, names->at[i])->texts;
		make_variable(make, names->at[i])->texts = values[i];
	}
	struct strings value = make_expand(make, body);

	for (size_t i = 0; i < names->len; i++)
		make_variable(make, names->at[i])->texts = saved[i];
	return value;
}

static struct strings expand_call(struct makefile *make, const struct strings *arguments)
{
	struct arena *arena = &make->r->arena;
	struct strings names = { 0 }, values[9];

	for (size_t i = 1; i < arguments->len && i <= countof(values); i++) {
		vec_push(arena, &names, arena_printf(arena, "%zu", i));
		values[i - 1] = make_expand(make, arguments->at[i]);
	}
	return expand_with(make, &names, values,
			   arena_printf(arena, "$(%s)", first_word(make->r, arguments->at[0])));
}

static struct strings expand_foreach(struct makefile *make, const struct strings *arguments)
{
	struct resolver *r = make->r;
	struct strings names = value_of(r, first_word(r, arguments->at[0]));
	struct strings lists = make_expand(make, arguments->at[1]), items = { 0 };

	vec_each (list, &lists)
		value_add_all(r, &items, text_split(r, *list, WORD_BREAKS));
	return expand_with(make, &names, &items, arguments->at[2]);
}

/* The arguments from first on are what the function may give; earlier ones are only expanded. */
static struct strings expand_any(struct makefile *make, const struct strings *arguments,
				 size_t first)
{
	struct strings value = { 0 };

	for (size_t i = 0; i < arguments->len; i++) {
		struct strings argument = make_expand(make, arguments->at[i]);

		if (i >= first)
			value = value_union(make->r, value, argument);
	}
	return value;
}

/* $(patsubst %/,%,TEXT) is the usual way to drop the slash that $(dir) leaves. */
static bool drops_slash(const char *name, const struct strings *arguments)
{
	return streq(name, "patsubst") && arguments->len == 3 && streq(arguments->at[0], "%/") &&
	       streq(arguments->at[1], "%");
}

static struct strings expand_function(struct makefile *make, const char *name, const char *text)
{
	static const struct {
		const char *name;
		value_mapper *mapper;
		bool each_word;
	} simple[] = {
		{ "abspath", absolute, true },	  { "realpath", absolute, true },
		{ "dir", folder_of, true },	  { "notdir", text_basename, true },
		{ "wildcard", same, true },	  { "strip", same, true },
		{ "sort", same, true },		  { "firstword", first_word, false },
		{ "lastword", last_word, false }, { "info", nothing, false },
		{ "warning", nothing, false },	  { "error", nothing, false },
	};
	struct resolver *r = make->r;

	for (size_t i = 0; i < countof(simple); i++) {
		if (!streq(name, simple[i].name))
			continue;
		if (simple[i].each_word)
			return map_words(r, make_expand(make, text), simple[i].mapper);
		return value_map(r, make_expand(make, text), simple[i].mapper);
	}
	if (streq(name, "shell"))
		return make_shell(make, make_expand(make, text));
	struct strings arguments = split_arguments(r, text);

	if (streq(name, "call"))
		return expand_call(make, &arguments);
	if (streq(name, "foreach") && arguments.len == 3)
		return expand_foreach(make, &arguments);
	if (streq(name, "if") && arguments.len == 2)
		return value_union(r, expand_any(make, &arguments, 1), value_of(r, ""));
	if (streq(name, "if") || streq(name, "or"))
		return expand_any(make, &arguments, streq(name, "if"));
	return expand_any(make, &arguments, drops_slash(name, &arguments) ? 2 : arguments.len);
}

/* text is what stands between the brackets. */
static struct strings expand_reference(struct makefile *make, const char *text)
{
	struct resolver *r = make->r;
	size_t len = strspn(text, "abcdefghijklmnopqrstuvwxyz-");
	struct strings value = { 0 };

	if (len && text[len] && strchr(WORD_BREAKS, text[len]))
		return expand_function(make, arena_copy(&r->arena, text, len),
				       text + len + strspn(text + len, WORD_BREAKS));
	struct strings names = make_expand(make, text);

	vec_each (name, &names)
		value = value_union(r, value, expand_variable(make, *name));
	return value;
}

static void expand_into(struct makefile *make, struct draft *draft, const char *text)
{
	struct resolver *r = make->r;

	while (*text) {
		const char *end = strchrnul(text, '$');

		if (end > text) {
			draft_add_text(r, draft, arena_copy(&r->arena, text, (size_t)(end - text)));
		} else if (text[1] == '(' || text[1] == '{') {
			end = closing(text + 1);
			draft_add(r, draft,
				  expand_reference(make, arena_copy(&r->arena, text + 2,
								    (size_t)(end - text - 2))));
			end += *end != '\0';
		} else if (text[1] == '$' || !text[1]) {
			draft_add_text(r, draft, "$");
			end += text[1] ? 2 : 1;
		} else {
			draft_add(r, draft, expand_variable(make, (char[]){ text[1], '\0' }));
			end += 2;
		}
		text = end;
	}
}

/* What text comes to, as a value. Resolves the commands of $(shell) on the way. */
static struct strings make_expand(struct makefile *make, const char *text)
{
	struct resolver *r = make->r;
	struct draft draft = { 0 };

	if (r->depth >= RESOLVER_MAX_DEPTH / 2 || !r->fuel || !resolver_spend(r, 1 + strlen(text)))
		return value_of(r, MARK_UNKNOWN);
	r->depth++;
	expand_into(make, &draft, text);
	r->depth--;
	return draft_finish(r, &draft);
}

struct recipe {
	const char *text;
	const char *targets, *prerequisites; /* Of its rule; the same pointers for all its lines. */
};

struct reading {
	struct makefile make;
	const char *at;
	unsigned conditionals;
	char prefix; /* What a recipe's lines start with. */
	bool one_shell;
	struct recipe rule; /* targets is NULL outside a rule. */
	struct {
		VEC(struct recipe);
	} recipes;
};

/* Returns the next line with those that continue it, keeping "\" and the line ends between. */
static char *next_line(struct reading *in)
{
	scoped(buf_free) struct buf line = { 0 };

	for (bool more = true; more && *in->at;) {
		struct str part = { in->at, strcspn(in->at, "\n") };

		in->at += part.len + (in->at[part.len] == '\n');
		part = str_drop_cr(part);
		more = str_continues(part);
		buf_add(&line, part.data, part.len);
		buf_adds(&line, more ? "\n" : "");
	}
	return arena_strdup(&in->make.r->arena, buf_str(&line).data);
}

static const char *copy_trimmed(struct resolver *r, const char *start, const char *end)
{
	return str_copy(&r->arena, str_trim((struct str){ start, (size_t)(end - start) }, BLANKS))
		.data;
}

/* Returns what follows a first word, or NULL if the line starts otherwise or assigns to it. */
static const char *after_word(const char *line, const char *word)
{
	const char *rest = *line == *word ? skip_prefix(line, word) : NULL;

	if (!rest || !strchr(BLANKS "(", *rest))
		return NULL;
	rest += strspn(rest, BLANKS);
	return rest[strspn(rest, ":+?!")] == '=' ? NULL : rest;
}

/* op is the character before the "=". An optional assignment adds to what the variable may hold. */
static void assign(struct reading *in, const char *name, char op, const char *text, bool optional)
{
	struct resolver *r = in->make.r;
	struct make_variable *variable = make_variable(&in->make, name);
	struct strings value = value_of(r, text);

	if (op == ':' || op == '!') {
		value = make_expand(&in->make, text);
		value = value_map(r, op == '!' ? make_shell(&in->make, value) : value, protect);
	}
	vec_push(&r->arena, &variable->pending,
		 (struct assignment){ value, op == '+', optional || op == '?' });
	if (streq(name, ".RECIPEPREFIX"))
		in->prefix = *text ? *text : '\t';
}

static void read_assignment(struct reading *in, const char *line, const char *equals, bool optional)
{
	struct resolver *r = in->make.r;
	const char *end = equals;

	while (end > line && strchr(":+?!", end[-1]))
		end--;
	assign(in, make_expand(&in->make, copy_trimmed(r, line, end)).at[0], *end,
	       copy_trimmed(r, equals + 1, equals + strlen(equals)), optional);
}

static void read_define(struct reading *in, const char *head)
{
	struct resolver *r = in->make.r;
	scoped(buf_free) struct buf body = { 0 };

	for (size_t open = 1; *in->at;) {
		const char *line = next_line(in), *start = line + strspn(line, BLANKS);

		open += after_word(start, "define") != NULL;
		if (after_word(start, "endef") && !--open)
			break;
		/* As lines of a recipe, each would lose these. */
		buf_printf(&body, "%s%s", body.len ? "\n" : "", start + strspn(start, "@+-"));
	}
	assign(in, copy_trimmed(r, head, head + strcspn(head, ":+?!=")), '=',
	       arena_strdup(&r->arena, buf_str(&body).data), in->conditionals);
}

static void read_line(struct reading *in, char *line);

/* Takes the variables of an included makefile. Its calls are found when it is the callee. */
static void read_variables(struct reading *in, const char *text)
{
	struct resolver *r = in->make.r;
	struct reading outer = *in;
	struct str source = r->source;

	r->source_depth++;
	for (in->at = text; *in->at && r->fuel;)
		read_line(in, next_line(in));
	r->source_depth--;
	r->source = source;
	outer.make = in->make;
	*in = outer;
}

static void read_include(struct reading *in, const char *text, enum language language)
{
	struct resolver *r = in->make.r;
	struct strings lists = make_expand(&in->make, text);

	vec_each (list, &lists) {
		struct strings names = text_split(r, *list, BLANKS);

		vec_each (name, &names) {
			struct strings texts = read_source(r, *name);

			report_file(r,
				    (struct call){ .kind = CALL_INTERPRETS, .language = language },
				    text_wildcards(r, *name));
			vec_each (included, &texts)
				read_variables(in, *included);
		}
	}
}

static void add_recipe(struct reading *in, const char *text)
{
	in->rule.text = text;
	vec_push(&in->make.r->arena, &in->recipes, in->rule);
}

static void read_rule(struct reading *in, const char *line, const char *colon)
{
	struct resolver *r = in->make.r;
	const char *rest = colon + strspn(colon, ":"), *end = make_find(rest, ";=");

	if (*end == '=') {
		read_assignment(in, rest, end, true);
		return;
	}
	in->rule.targets = copy_trimmed(r, line, colon);
	in->rule.prerequisites = copy_trimmed(r, rest, end);
	in->one_shell |= streq(in->rule.targets, ".ONESHELL");
	make_expand(&in->make, in->rule.targets);
	make_expand(&in->make, in->rule.prerequisites);
	if (*end)
		add_recipe(in, end + 1);
}

static bool read_conditional(struct reading *in, const char *line)
{
	if (after_word(line, "ifeq") || after_word(line, "ifneq") || after_word(line, "ifdef") ||
	    after_word(line, "ifndef"))
		in->conditionals++;
	else if (after_word(line, "endif"))
		in->conditionals -= in->conditionals > 0;
	else if (!after_word(line, "else"))
		return false;
	make_expand(&in->make, line);
	return true;
}

static const char *skip_modifiers(const char *line)
{
	static const char *const modifiers[] = { "export", "override", "private" };

	for (size_t i = 0; i < countof(modifiers);) {
		const char *rest = after_word(line, modifiers[i++]);

		if (rest) {
			line = rest;
			i = 0;
		}
	}
	return line;
}

static void read_statement(struct reading *in, const char *line)
{
	if (!*line || read_conditional(in, line))
		return;
	in->rule.targets = NULL;
	line = skip_modifiers(line);
	const char *mark = make_find(line, ":="), *equals = mark + strspn(mark, ":");
	const char *defined = after_word(line, "define");
	const char *included = after_word(line + one_of(*line, "-s"), "include");
	const char *loaded = after_word(line + (*line == '-'), "load");

	if (defined)
		read_define(in, defined);
	else if (included)
		read_include(in, included, LANGUAGE_MAKE);
	else if (*equals == '=')
		read_assignment(in, line, equals, in->conditionals);
	else if (*mark)
		read_rule(in, line, mark);
	else if (loaded)
		read_include(in, loaded, LANGUAGE_OTHER);
	else
		make_expand(&in->make, line);
}

static void read_line(struct reading *in, char *line)
{
	struct resolver *r = in->make.r;

	if (*line == in->prefix && in->rule.targets) {
		add_recipe(in, line + 1);
		return;
	}
	for (char *joint = line; (joint = strstr(joint, "\\\n"));)
		joint[0] = joint[1] = ' ';
	const char *statement = copy_trimmed(r, line, make_find(line, "#"));

	r->source = str_of(statement);
	read_statement(in, statement);
}

static const char *without_prefixes(struct resolver *r, const char *command)
{
	(void)r;
	return command + strspn(command, BLANKS "@+-");
}

static void set(struct makefile *make, const char *name, const char *text)
{
	struct make_variable *variable = make_variable(make, name);

	variable->pending.len = 0;
	variable->texts = value_of(make->r, text);
}

static void run_recipe(struct reading *in, const struct recipe *recipe)
{
	struct makefile *make = &in->make;
	struct resolver *r = make->r;
	const char *inputs = strchr(recipe->prerequisites, '%') ? MARK_UNKNOWN : "$(strip $+)";

	r->source = str_of(without_prefixes(r, recipe->text));
	set(make, "@", strpbrk(recipe->targets, "% ") ? MARK_UNKNOWN : recipe->targets);
	set(make, "+", recipe->prerequisites);
	set(make, "^", inputs);
	set(make, "<", "$(firstword $^)");
	struct strings commands = value_map(r, make_expand(make, recipe->text), without_prefixes);

	if (!in->one_shell) {
		make_shell(make, commands);
		return;
	}
	vec_each (command, &commands)
		resolve_made_text(r, *command);
}

static void run_recipes(struct reading *in)
{
	struct resolver *r = in->make.r;
	struct strings shells = make_expand(&in->make, "$(SHELL)");

	vec_each (shell, &shells)
		if (!streq(*shell, MARK_GIVEN))
			resolve_made_text(r, *shell);
	variable_set(r, "PATH", make_expand(&in->make, "$(PATH)"));
	size_t mark = r->undo.len;

	for (size_t i = 0; i < in->recipes.len && r->fuel; i++) {
		if (i && in->recipes.at[i].targets != in->recipes.at[i - 1].targets)
			variables_undo(r, mark);
		run_recipe(in, &in->recipes.at[i]);
	}
}

static void set_defaults(struct makefile *make)
{
	static const char *const programs[] = { "AR", "AS",  "CC", "CPP",   "CXX", "FC",
						"LD", "LEX", "RM", "SHELL", "YACC" };

	for (size_t i = 0; i < countof(programs); i++)
		set(make, programs[i], MARK_GIVEN);
	set(make, "MAKE", "make");
}

void resolve_makefile(struct resolver *r, struct str text)
{
	struct reading in = { .make = { .r = r }, .prefix = '\t' };

	if (text.len > SHELL_MAX_BYTES) {
		report_problem(r, "it is longer than 1 MiB");
		text.len = SHELL_MAX_BYTES;
	}
	char *copy = arena_copy(&r->arena, text.data, text.len);

	/* make ignores the rest of a line after a NUL, and goes on with the next. */
	for (size_t i = 0; i < text.len; i++)
		if (!copy[i])
			copy[i] = '#';
	in.at = copy + bom_length(text);
	set_defaults(&in.make);
	while (*in.at && r->fuel)
		read_line(&in, next_line(&in));
	r->source = str_of("SHELL");
	run_recipes(&in);
	map_free(&in.make.variables);
}

/* A name with no dot or slash may be a phony target, and one that starts oddly an option. */
static bool is_file_name(struct str name)
{
	if (one_of(str_at(name, 0), "-+@"))
		return false;
	if (memchr(name.data, '/', name.len))
		return true;
	bool special = name.data[0] == '.' && name.len > 1 && name.data[1] != '.';

	return !special && memchr(name.data, '.', name.len);
}

static size_t file_name_len(struct str text, size_t at)
{
	size_t end = at;

	while (is_alnum(str_at(text, end)) || str_at(text, end) >= 0x80 ||
	       one_of(str_at(text, end), "_./+-@"))
		end++;
	return end - at;
}

bool calls_only_dependencies(struct str text)
{
	unsigned names = 0, colons = 0;

	for (size_t at = 0, len; at <= text.len; at += len ? len : 1) {
		char c = at < text.len ? text.data[at] : '\n';

		len = file_name_len(text, at);
		if (len) {
			if (!is_file_name((struct str){ text.data + at, len }))
				return false;
			names++;
		} else if (c == '\n') {
			if (colons != (names > 0))
				return false;
			names = colons = 0;
		} else if (c == '\\' && str_at(text, at + 1) == '\n') {
			len = 2;
		} else if (c == ':') {
			colons++;
		} else if (c != ' ') {
			return false;
		}
	}
	return true;
}
