/* fields.c: readers for the kinds of value that packs have, and their messages. */
#include "base/text.h"
#include "policy/pack.h"

#include <stdio.h>
#include <sys/param.h>

enum {
	MAX_EXPANSIONS = 4096,
	MAX_GLOB = 4096,
};

int pack_fail(const struct pack *pack, const struct node *node, const char *fmt, ...)
{
	struct error cause;
	va_list args;

	va_start(args, fmt);
	vsnprintf(cause.text, sizeof(cause.text), fmt, args);
	va_end(args);
	return error_say(pack->err, EINVAL, "%s:%u: %s", pack->file, MAX(node->line, 1),
			 cause.text);
}

struct origin pack_origin(const struct pack *pack, const struct node *node)
{
	return (struct origin){ pack->tier, pack->file, node->line };
}

const char *pack_suggest(const struct pack *pack, const char *word, const struct strings *known)
{
	size_t least = strlen(word) > 3 ? 3 : 2;
	const char *nearest = NULL;

	vec_each (name, known) {
		size_t edits = word_distance(*name, word);

		if (edits < least) {
			least = edits;
			nearest = *name;
		}
	}
	return nearest ? arena_printf(pack->scratch, ": did you mean \"%s\"?", nearest) : "";
}

/* The field that a value, or the list that it is in, belongs to. */
static const char *field_name(const struct node *node)
{
	while (node->parent && node->parent->type == NODE_LIST)
		node = node->parent;
	return node->key.data ? node->key.data : "";
}

static const char *type_name(const struct node *node)
{
	static const char *const names[] = {
		[NODE_NULL] = "nothing", [NODE_BOOL] = "true or false", [NODE_NUMBER] = "a number",
		[NODE_STRING] = "text",	 [NODE_LIST] = "a list",	[NODE_MAP] = "a map",
	};

	return names[node->type];
}

static int wrong_type(const struct pack *pack, const struct node *node, const char *wanted)
{
	return pack_fail(pack, node, "\"%s\" needs %s, but has %s", field_name(node), wanted,
			 type_name(node));
}

static bool has_field(const struct part *parts, size_t count, struct str name)
{
	for (size_t i = 0; i < count; i++)
		for (const struct field *field = parts[i].fields; field->name; field++)
			if (*field->name == *name.data && str_eq(str_of(field->name), name))
				return true;
	return false;
}

static int unknown_field(const struct pack *pack, const struct node *node, const char *what,
			 const struct part *parts, size_t count)
{
	struct strings known = { 0 };

	for (size_t i = 0; i < count; i++)
		for (const struct field *field = parts[i].fields; field->name; field++)
			vec_push(pack->scratch, &known, field->name);
	return pack_fail(pack, node, "%s has no field \"%s\"%s", what, node->key.data,
			 pack_suggest(pack, node->key.data, &known));
}

static int read_part(struct pack *pack, const struct node *node, const char *what,
		     const struct part *part)
{
	for (const struct field *field = part->fields; field->name; field++) {
		const struct node *value = field_of(node, field->name);
		void *member = (char *)part->target + field->offset;
		int status = 0;

		if (!value && field->occurs == REQUIRED)
			return pack_fail(pack, node, "%s needs \"%s\"", what, field->name);
		if (value && field->occurs == REPEATED)
			status = read_each(pack, value, field->read, member);
		else if (value && field->read)
			status = field->read(pack, value, member);
		if (status < 0)
			return status;
	}
	return 0;
}

int read_parts(struct pack *pack, const struct node *node, const char *what,
	       const struct part *parts, size_t count)
{
	int status = 0;

	if (node->type != NODE_MAP)
		return pack_fail(pack, node, "%s has to be a map of fields, not %s", what,
				 type_name(node));
	node_each (child, node)
		if (!has_field(parts, count, child->key))
			return unknown_field(pack, child, what, parts, count);
	for (size_t i = 0; i < count && status == 0; i++)
		status = read_part(pack, node, what, &parts[i]);
	return status;
}

int read_each(struct pack *pack, const struct node *node, field_reader *read, void *member)
{
	if (node->type != NODE_LIST)
		return read(pack, node, member);
	node_each (item, node) {
		int status = read(pack, item, member);

		if (status < 0)
			return status;
	}
	return 0;
}

/* Numbers and truth values pass as text, so that an option such as -1 needs no quotes. */
static int check_text(const struct pack *pack, const struct node *node)
{
	if (node->type == NODE_NULL || !node_is_scalar(node))
		return wrong_type(pack, node, "text");
	if (strlen(node->text.data) != node->text.len)
		return pack_fail(pack, node, "\"%s\" has a NUL byte", field_name(node));
	return 0;
}

int read_choice(struct pack *pack, const struct node *node, const char *const *names,
		unsigned *place)
{
	scoped(buf_free) struct buf all = { 0 };
	int status = check_text(pack, node);

	if (status < 0)
		return status;
	for (unsigned i = 0; names[i]; i++) {
		if (streq(names[i], node->text.data)) {
			*place = i;
			return 0;
		}
		if (i > 0)
			buf_adds(&all, names[i + 1] ? ", " : " or ");
		buf_adds(&all, names[i]);
	}
	return pack_fail(pack, node, "\"%s\" is %s, not \"%s\"", field_name(node), all.data,
			 node->text.data);
}

int read_bool(struct pack *pack, const struct node *node, void *member)
{
	if (node->type != NODE_BOOL)
		return wrong_type(pack, node, "true or false");
	*(bool *)member = streq(node->text.data, "true");
	return 0;
}

int read_count(struct pack *pack, const struct node *node, void *member)
{
	if (node->type != NODE_NUMBER)
		return wrong_type(pack, node, "a number");
	if (node->text.len > 6 || strspn(node->text.data, "0123456789") != node->text.len)
		return pack_fail(pack, node, "\"%s\" needs a small whole number", field_name(node));
	*(unsigned *)member = (unsigned)strtoul(node->text.data, NULL, 10);
	return 0;
}

int read_text(struct pack *pack, const struct node *node, void *member)
{
	int status = check_text(pack, node);

	if (status == 0)
		*(const char **)member = str_copy(pack->arena, node->text).data;
	return status;
}

int read_name(struct pack *pack, const struct node *node, void *member)
{
	int status = read_text(pack, node, member);

	if (status == 0 &&
	    (!node->text.len || strspn(node->text.data, NAME_CHARACTERS) != node->text.len))
		return pack_fail(pack, node,
				 "\"%s\" is made of letters, digits, \".\", \"_\" and \"-\"",
				 field_name(node));
	return status;
}

int split_pointer(struct pack *pack, const struct node *node, const char *pointer,
		  struct steps *out)
{
	if (pointer_split(out, pointer, pack->scratch))
		return 0;
	return pack_fail(pack, node, "\"%s\" is not a JSON Pointer such as /a/b", pointer);
}

int read_pointer(struct pack *pack, const struct node *node, void *member)
{
	int status = read_text(pack, node, member);

	return status < 0 ? status
			  : split_pointer(pack, node, node->text.data, &(struct steps){ 0 });
}

int read_pattern(struct pack *pack, const struct node *node, void *member)
{
	struct pattern *pattern = arena_new(pack->arena, struct pattern);
	int status = check_text(pack, node);

	if (status < 0)
		return status;
	pattern->origin = pack_origin(pack, node);
	if (pattern_init(pattern, node->text.data, &pack->names, pack->arena, pack->err) < 0)
		return pack_fail(pack, node, "bad regular expression: %s", pack->err->text);
	vec_push(pack->arena, pack->patterns, pattern);
	*(const struct pattern **)member = pattern;
	/* Compiling is most of the cost of loading, and the shipped packs have been linted. */
	return pack->tier == TIER_SHIPPED ? 0 : pattern_verify(pattern, pack->err);
}

static int add_string(struct pack *pack, const struct node *node, void *member)
{
	const char *text = NULL;
	int status = read_text(pack, node, &text);

	if (status == 0)
		vec_push(pack->arena, (struct strings *)member, text);
	return status;
}

/* Returns the "," or "}" that ends the alternative starting at text, or NULL. */
static const char *alternative_end(const char *text)
{
	for (int depth = 0; *text; text++) {
		if (*text == '\\' && text[1])
			text++;
		else if (depth == 0 && (*text == ',' || *text == '}'))
			return text;
		else
			depth += (*text == '{') - (*text == '}');
	}
	return NULL;
}

/* Returns the first "{" that has a comma of its own, and sets *close to its "}". */
static const char *find_braces(const char *text, const char **close)
{
	for (; (text = strpbrk(text, "\\{")) && text[1]; text += *text == '\\' ? 2 : 1) {
		const char *end = *text == '{' ? alternative_end(text + 1) : NULL;

		if (!end || *end != ',')
			continue;
		while (end && *end == ',')
			end = alternative_end(end + 1);
		*close = end;
		if (end)
			return text;
	}
	return NULL;
}

static const char *join(struct arena *arena, struct str start, const char *middle, const char *end)
{
	char *text = arena_alloc(arena, start.len + strlen(middle) + strlen(end) + 1);

	stpcpy(stpcpy(mempcpy(text, start.data, start.len), middle), end);
	return text;
}

/* Appends to out, which is in arena, and returns false once that has more than limit texts. */
static bool expand_braces(struct strings *out, const char *text, size_t limit, struct arena *arena)
{
	const char *close = NULL, *open = find_braces(text, &close);

	if (!open) {
		vec_push(arena, out, arena_strdup(arena, text));
		return out->len <= limit;
	}
	scoped(arena_free) struct arena scratch = { 0 };
	struct str prefix = { text, (size_t)(open - text) };
	struct strings choices = { 0 }, endings = { 0 };

	for (const char *start = open + 1, *end; start <= close; start = end + 1) {
		end = alternative_end(start);
		if (!expand_braces(&choices, arena_copy(&scratch, start, (size_t)(end - start)),
				   limit, &scratch))
			return false;
	}
	if (!expand_braces(&endings, close + 1, limit, &scratch) ||
	    out->len + choices.len * endings.len > limit)
		return false;
	vec_each (choice, &choices)
		vec_each (ending, &endings)
			vec_push(arena, out, join(arena, prefix, *choice, *ending));
	return true;
}

static int add_globs(struct pack *pack, const struct node *node, void *member)
{
	struct strings *out = member;
	int status = check_text(pack, node);

	if (status < 0)
		return status;
	if (node->text.len > MAX_GLOB)
		return pack_fail(pack, node, "a glob is longer than %d bytes", MAX_GLOB);
	if (!expand_braces(out, node->text.data, out->len + MAX_EXPANSIONS, pack->arena))
		return pack_fail(pack, node, "the braces give more than %d globs", MAX_EXPANSIONS);
	return 0;
}

static int check_path(const struct pack *pack, const struct node *node, const char *path)
{
	for (const char *step = path;; step++) {
		size_t len = strcspn(step, "/");

		if (len <= 2 && strspn(step, ".") == len)
			return pack_fail(pack, node,
					 "\"%s\" is no path in a workspace: it has a \".\" or "
					 "\"..\" step, or a slash too many",
					 path);
		step += len;
		if (!*step)
			return 0;
	}
}

int read_path(struct pack *pack, const struct node *node, void *member)
{
	int status = read_text(pack, node, member);

	return status < 0 ? status : check_path(pack, node, node->text.data);
}

static int add_path_globs(struct pack *pack, const struct node *node, void *member)
{
	const struct strings *out = member;
	size_t first = out->len;
	int status = add_globs(pack, node, member);

	for (size_t i = first; status == 0 && i < out->len; i++)
		status = check_path(pack, node, out->at[i]);
	return status;
}

int add_rule_id(struct pack *pack, const struct node *node, void *member)
{
	int status = add_string(pack, node, member);
	struct reference reference = { node->text.data, node, streq(field_name(node), "covers") };

	if (status == 0)
		vec_push(pack->scratch, &pack->references, reference);
	return status;
}

int read_strings(struct pack *pack, const struct node *node, void *member)
{
	*(struct strings *)member = (struct strings){ 0 };
	return read_each(pack, node, add_string, member);
}

int read_globs(struct pack *pack, const struct node *node, void *member)
{
	*(struct strings *)member = (struct strings){ 0 };
	return read_each(pack, node, add_globs, member);
}

int read_path_globs(struct pack *pack, const struct node *node, void *member)
{
	*(struct strings *)member = (struct strings){ 0 };
	return read_each(pack, node, add_path_globs, member);
}
