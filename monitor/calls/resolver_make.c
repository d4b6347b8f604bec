/*
 * The lines of a makefile: includes, assignments and recipes.
 *
 * Both sides of a conditional count. As in make, recipes are expanded once all has been read.
 */
#include "calls/makefile.h"

#include <ctype.h>

#define BLANKS " \t"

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
		size_t len = strcspn(in->at, "\n"), used = len - (len && in->at[len - 1] == '\r');
		size_t slashes = 0;

		while (slashes < used && in->at[used - slashes - 1] == '\\')
			slashes++;
		more = slashes % 2;
		buf_add(&line, in->at, used);
		buf_adds(&line, more ? "\n" : "");
		in->at += len + (in->at[len] == '\n');
	}
	return arena_strdup(&in->make.r->arena, buf_str(&line).data);
}

static const char *copy_trimmed(struct resolver *r, const char *start, const char *end)
{
	while (start < end && strchr(BLANKS, *start))
		start++;
	while (end > start && strchr(BLANKS, end[-1]))
		end--;
	return arena_copy(&r->arena, start, (size_t)(end - start));
}

/* Returns what follows a first word, or NULL if the line starts otherwise or assigns to it. */
static const char *after_word(const char *line, const char *word)
{
	const char *rest = skip_prefix(line, word);

	if (!rest || !strchr(BLANKS "(", *rest))
		return NULL;
	rest += strspn(rest, BLANKS);
	return rest[strspn(rest, ":+?!")] == '=' ? NULL : rest;
}

/* Keeps text that has been expanded from being expanded again. */
static const char *protect(struct resolver *r, const char *text)
{
	scoped(buf_free) struct buf out = { 0 };

	for (; *text; text++)
		buf_add(&out, *text == '$' ? "$$" : text, *text == '$' ? 2 : 1);
	return arena_strdup(&r->arena, buf_str(&out).data);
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
	} else if (op == '+' && variable->texts.len) {
		struct draft draft = { 0 };

		draft_add(r, &draft, variable->texts);
		draft_add_text(r, &draft, " ");
		draft_add_text(r, &draft, text);
		value = draft_finish(r, &draft);
	}
	variable->texts = optional || op == '?' ? value_union(r, variable->texts, value) : value;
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

static void read_include(struct reading *in, const char *text, enum language language)
{
	struct resolver *r = in->make.r;
	struct strings lists = make_expand(&in->make, text);

	vec_each (list, &lists) {
		struct strings names = text_split(r, *list, BLANKS);

		vec_each (name, &names)
			report_file(r,
				    (struct call){ .kind = CALL_INTERPRETS, .language = language },
				    text_wildcards(r, *name));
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
	static const char *const openers[] = { "ifeq", "ifneq", "ifdef", "ifndef" };
	bool known = after_word(line, "else");

	for (size_t i = 0; i < countof(openers); i++) {
		if (after_word(line, openers[i])) {
			in->conditionals++;
			known = true;
		}
	}
	if (after_word(line, "endif")) {
		in->conditionals -= in->conditionals > 0;
		known = true;
	}
	if (known)
		make_expand(&in->make, line);
	return known;
}

static void read_statement(struct reading *in, const char *line)
{
	const char *rest;

	if (!*line || read_conditional(in, line))
		return;
	in->rule.targets = NULL;
	while ((rest = after_word(line, "export")) || (rest = after_word(line, "override")) ||
	       (rest = after_word(line, "private")))
		line = rest;
	const char *mark = make_find(line, ":="), *equals = mark + strspn(mark, ":");

	if ((rest = after_word(line, "define")))
		read_define(in, rest);
	else if ((rest = after_word(line + (*line == '-' || *line == 's'), "include")))
		read_include(in, rest, LANGUAGE_MAKE);
	else if (*equals == '=')
		read_assignment(in, line, equals, in->conditionals);
	else if (*mark)
		read_rule(in, line, mark);
	else if ((rest = after_word(line + (*line == '-'), "load")))
		read_include(in, rest, LANGUAGE_OTHER);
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
	make_variable(make, name)->texts = value_of(make->r, text);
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
	size_t mark = r->trail.len;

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
	struct resolver *r = make->r;

	for (size_t i = 0; i < countof(programs); i++)
		set(make, programs[i], MARK_GIVEN);
	set(make, "MAKE", "make");
	set(make, "CURDIR", protect(r, text_from_site(r, r->site->cwd)));
	set(make, "MAKEFILE_LIST", protect(r, text_from_site(r, r->site->self)));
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
		copy[i] = copy[i] ? copy[i] : '#';
	in.at = copy + (skip_prefix(copy, "\xef\xbb\xbf") ? 3 : 0);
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
	const char *start = name.data;

	if (strchr("-+@", *start) || (name.len > 1 && *start == '.' && !strchr("./", start[1]) &&
				      !memchr(start, '/', name.len)))
		return false;
	return memchr(start, '.', name.len) || memchr(start, '/', name.len);
}

static size_t file_name_len(struct str text, size_t at)
{
	size_t end = at;

	while (end < text.len && (isalnum((unsigned char)text.data[end]) || text.data[end] & 0x80 ||
				  (text.data[end] && strchr("_./+-@", text.data[end]))))
		end++;
	return end - at;
}

bool calls_only_dependencies(struct str text)
{
	unsigned names = 0, colons = 0;

	for (size_t at = 0, len; at <= text.len; at += len ? len : 1) {
		char c = at < text.len ? text.data[at] : '\n';

		if ((len = file_name_len(text, at))) {
			if (!is_file_name((struct str){ text.data + at, len }))
				return false;
			names++;
		} else if (c == '\n') {
			if (colons != (names > 0))
				return false;
			names = colons = 0;
		} else if (c == '\\' && at + 1 < text.len && text.data[at + 1] == '\n') {
			len = 2;
		} else if (c == ':') {
			colons++;
		} else if (c != ' ') {
			return false;
		}
	}
	return true;
}
