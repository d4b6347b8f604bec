/* What the words of a shell script may come to. */
#include "base/path.h"
#include "calls/resolver.h"

#include <ctype.h>

/* ${name%pattern} tries every place to cut, so it is done only for paths and short patterns. */
enum {
	TRIM_MAX_TEXT = 1024,
	TRIM_MAX_PATTERN = 32,
};

/* A word that is "" on purpose, which splitting would otherwise drop. */
#define EMPTY_WORD MARK_GLOB

const char *text_wildcards(struct resolver *r, const char *text)
{
	scoped(buf_free) struct buf out = { 0 };
	const char *bracket = strrchr(text, ']');

	for (; *text; text++) {
		if (*text == '*' || *text == '?' || (*text == '[' && bracket && text < bracket))
			buf_adds(&out, MARK_GLOB);
		buf_add(&out, strchr(" \t\n", *text) ? MARK_SPLIT : text, 1);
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
	if (isdigit((unsigned char)*part->text) && *part->text != '0')
		return element(r, variable_get(r, "@"), strtoul(part->text, NULL, 10));
	struct strings value = variable_get(r, streq(part->text, "*") ? "@" : part->text);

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
		needed |= (if_empty && !**text) || text_is_dynamic(*text);
		if (**text || !if_empty)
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

static void draft_word(struct resolver *r, struct draft *draft, const struct shell_word *word,
		       bool split)
{
	for (const struct shell_part *part = word->parts; part; part = part->next) {
		struct shell_part rest = *part;

		if (part == word->parts && part->kind == SHELL_TEXT && !part->quoted &&
		    (streq(part->text, "~") || skip_prefix(part->text, "~/"))) {
			draft_add(r, draft, variable_get(r, "HOME"));
			rest.text++;
		}
		struct strings value = expand_part(r, &rest);

		if (split && has_braces(part))
			value = value_of(r, MARK_UNKNOWN);
		draft_add(r, draft,
			  split && !part->quoted ? value_map(r, value, text_wildcards) : value);
	}
}

struct strings expand_word(struct resolver *r, const struct shell_word *word, bool split)
{
	struct draft draft = { 0 };

	/* The reader limits one word's nesting, but a function that it calls starts afresh. */
	if (r->word_depth >= 2 * RESOLVER_MAX_DEPTH) {
		report_problem(r, "it is nested too deeply");
		return value_of(r, MARK_UNKNOWN);
	}
	r->word_depth++;
	draft_word(r, &draft, word, split);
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

struct strings expand_words(struct resolver *r, const struct shell_word *words)
{
	struct draft draft = { 0 };

	for (const struct shell_word *word = words; word; word = word->next) {
		struct strings value = expand_word(r, word, true);

		draft_add(r, &draft, stays(word) ? value_map(r, value, keep_empty) : value);
		if (word->next)
			draft_add_text(r, &draft, MARK_SPLIT);
	}
	return draft_finish(r, &draft);
}

struct strings expand_fields(struct resolver *r, const char *text)
{
	struct strings fields = text_split(r, text, MARK_SPLIT);

	vec_each (field, &fields)
		if (streq(*field, EMPTY_WORD))
			*field = "";
	return fields;
}
