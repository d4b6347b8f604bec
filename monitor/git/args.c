#include "git/args.h"

#include "base/path.h"

struct known_option {
	struct str name;
	char letter, value;
};

/* Reads the next option of the list and moves past it. Returns false at the end. */
static bool next_known(struct known_option *out, const char **list)
{
	const char *at = *list + strspn(*list, " ");

	*out = (struct known_option){ .name = { at, strcspn(at, "/=? ") } };
	at += out->name.len;
	if (*at == '/') {
		out->letter = at[1];
		at += 2;
	}
	if (*at == '=' || *at == '?')
		out->value = *at++;
	*list = at;
	return out->name.len;
}

static bool find_name(struct known_option *out, const char *list, struct str name)
{
	bool found = false;

	for (struct known_option known; next_known(&known, &list);) {
		if (name.len > known.name.len || memcmp(name.data, known.name.data, name.len) != 0)
			continue;
		if (!found || name.len == known.name.len)
			*out = known;
		found = true;
	}
	return found;
}

static bool find_letter(struct known_option *out, const char *list, char letter)
{
	while (next_known(out, &list))
		if (out->letter == letter)
			return true;
	return false;
}

struct parser {
	struct git_args *out;
	const char *known;
	const struct strings *words;
	size_t next;
	struct arena *arena;
};

static void add_option(struct parser *parser, const struct known_option *known,
		       const char *attached)
{
	if (!attached && known->value == '=' && parser->next < parser->words->len)
		attached = parser->words->at[parser->next++];
	vec_push(parser->arena, &parser->out->names, str_copy(parser->arena, known->name).data);
	vec_push(parser->arena, &parser->out->values, attached ? attached : "");
}

static void parse_option(struct parser *parser, const char *word)
{
	struct known_option known;

	if (word[1] == '-') {
		const char *equals = strchrnul(word, '=');
		struct str name = { word + 2, (size_t)(equals - word - 2) };

		if (name.len && find_name(&known, parser->known, name))
			add_option(parser, &known, *equals ? equals + 1 : NULL);
		return;
	}
	while (*++word) {
		if (!find_letter(&known, parser->known, *word))
			continue;
		add_option(parser, &known, known.value && word[1] ? word + 1 : NULL);
		if (known.value)
			return;
	}
}

void git_args_parse(struct git_args *out, const char *known, const struct strings *words,
		    struct arena *arena)
{
	struct parser parser = { out, known, words, 0, arena };
	bool options = true, paths = false;

	*out = (struct git_args){ 0 };
	while (parser.next < words->len) {
		const char *word = words->at[parser.next++];

		if (paths)
			vec_push(arena, &out->paths, word);
		else if (streq(word, "--"))
			paths = true;
		else if (options && streq(word, "--end-of-options"))
			options = false;
		else if (options && *word == '-' && word[1])
			parse_option(&parser, word);
		else
			vec_push(arena, &out->operands, word);
	}
}

const char *git_args_get(const struct git_args *args, const char *name)
{
	for (size_t i = args->names.len; i-- > 0;)
		if (streq(args->names.at[i], name))
			return args->values.at[i];
	return NULL;
}

struct pathspec {
	const char *pattern;
	bool top, exclude, unknown;
};

static struct pathspec read_magic(const char *text, struct arena *arena)
{
	struct pathspec spec = { .pattern = text, .unknown = *text == '/' };
	const char *close = skip_prefix(text, ":(") ? strchr(text, ')') : NULL;

	if (close) {
		char *words = arena_copy(arena, text + 2, (size_t)(close - text - 2));

		for (const char *word; (word = strsep(&words, ","));) {
			spec.top |= streq(word, "top");
			spec.exclude |= streq(word, "exclude");
			spec.unknown |= !streq(word, "top") && !streq(word, "exclude");
		}
		spec.pattern = close + 1;
	} else if (*text == ':') {
		size_t len = strspn(++text, "/!^");

		spec.top = memchr(text, '/', len);
		spec.exclude = len > (size_t)spec.top;
		spec.pattern = text + len + (text[len] == ':');
	}
	return spec;
}

bool pathspecs_match(const struct strings *pathspecs, const char *prefix, const char *path)
{
	scoped(arena_free) struct arena arena = { 0 };
	bool any = false, matched = false;

	vec_each (text, pathspecs) {
		struct pathspec spec = read_magic(*text, &arena);
		const char *pattern =
			path_clean(&arena, path_join(&arena, spec.top ? "" : prefix, spec.pattern));
		bool matches = path_within(path, pattern) || glob_name(pattern, path);

		if (spec.exclude && matches && !spec.unknown)
			return false;
		any |= !spec.exclude;
		matched |= !spec.exclude && (matches || spec.unknown);
	}
	return matched || !any;
}
