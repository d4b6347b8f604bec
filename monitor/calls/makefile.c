/* Variables and functions of GNU make, as far as they lead to the name of a file. */
#include "calls/makefile.h"

#include "base/path.h"

#define BLANKS " \t\n"

struct make_variable *make_variable(struct makefile *make, const char *name)
{
	struct make_variable *variable = map_get(&make->variables, str_of(name));

	if (!variable) {
		variable = arena_new(&make->r->arena, struct make_variable);
		map_put(&make->variables, str_of(name), variable);
	}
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

const char *make_find(const char *text, const char *characters)
{
	while (!strchr(characters, *text)) {
		if (*text == '$' && (text[1] == '(' || text[1] == '{'))
			text = closing(text + 1);
		else if ((*text == '$' || *text == '\\') && text[1])
			text++;
		text += *text != '\0';
	}
	return text;
}

struct strings make_shell(struct makefile *make, struct strings commands)
{
	struct resolver *r = make->r;
	struct strings printed = { 0 };

	vec_each (command, &commands) {
		size_t mark = r->trail.len;

		r->output = (struct stream){ 0 };
		resolve_made_text(r, *command);
		variables_undo(r, mark);
		printed = value_union(r, printed,
				      r->output.text.len && !r->output.files.len
					      ? r->output.text
					      : value_of(r, MARK_UNKNOWN));
	}
	return printed;
}

/* A name that the makefile does not define may come from the environment or another makefile. */
static struct strings expand_variable(struct makefile *make, const char *name)
{
	struct make_variable *variable = map_get(&make->variables, str_of(name));
	struct resolver *r = make->r;
	struct strings value = { 0 };

	if (!variable || !variable->texts.len || variable->expanding) {
		value = variable_get(r, name);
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
	struct strings words = text_split(r, text, BLANKS);

	return words.len ? words.at[0] : "";
}

static const char *last_word(struct resolver *r, const char *text)
{
	struct strings words = text_split(r, text, BLANKS);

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
		struct strings words = text_split(r, *text, BLANKS);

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
		saved[i] = make_variable(make, names->at[i])->texts;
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

	vec_each (list, &lists) {
		struct strings words = text_split(r, *list, BLANKS);

		vec_each (word, &words)
			value_add(r, &items, *word);
	}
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

	for (size_t i = 0; i < countof(simple); i++)
		if (streq(name, simple[i].name))
			return (simple[i].each_word ? map_words : value_map)(
				r, make_expand(make, text), simple[i].mapper);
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

	if (len && text[len] && strchr(BLANKS, text[len]))
		return expand_function(make, arena_copy(&r->arena, text, len),
				       text + len + strspn(text + len, BLANKS));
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

struct strings make_expand(struct makefile *make, const char *text)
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
