/*
 * YAML, from libyaml's events. Aliases are copied out and merges applied as PyYAML
 * does, and plain scalars are typed by the 1.2 core schema.
 *
 * Any other tag stays in the value: before a scalar's text, as a list's first item,
 * or under the key "!" of a map.
 */
#include "formats/builder.h"

#include <yaml.h>

enum {
	MAX_ANCHORS = 10000
};

#define MERGE_TAG "tag:yaml.org,2002:merge"

/* The text of a merge key is this very array, which tells it from a quoted "<<". */
static const char merge_key[] = "<<";

enum mode {
	PLAIN,
	UNIQUE_KEYS,
	TWO_DOCUMENTS,
};

struct reader {
	struct builder tree;
	yaml_parser_t parser;
	yaml_event_t event;
	struct str text;
	struct map anchors; /* To a copy of the node, whose line is 0 until it is complete. */
	enum mode mode;
};

static void drop_reader(struct reader *in)
{
	yaml_event_delete(&in->event);
	yaml_parser_delete(&in->parser);
	map_free(&in->anchors);
	builder_free(&in->tree);
}

static unsigned event_line(const struct reader *in)
{
	return (unsigned)in->event.start_mark.line + 1;
}

static int advance(struct reader *in)
{
	const yaml_parser_t *parser = &in->parser;

	yaml_event_delete(&in->event);
	if (yaml_parser_parse(&in->parser, &in->event))
		return 0;
	if (parser->error == YAML_MEMORY_ERROR)
		budget_fail();
	unsigned line = (unsigned)parser->problem_mark.line + 1;

	/* An encoding error has an offset but no mark. */
	if (parser->error == YAML_READER_ERROR)
		for (size_t at = 0; at < parser->problem_offset; at++)
			line += str_at(in->text, at) == '\n';
	return builder_fail(&in->tree, line, "%s%s%s",
			    parser->problem ? parser->problem : "out of memory",
			    parser->context ? " " : "", parser->context ? parser->context : "");
}

/* Goes on to the next event, and returns false at the given one or once *status is a failure. */
static bool has_next(struct reader *in, yaml_event_type_t end, int *status)
{
	if (*status == 0)
		*status = advance(in);
	return *status == 0 && in->event.type != end;
}

static bool is_any(struct str text, const char *a, const char *b, const char *c)
{
	return str_eq(text, str_of(a)) || str_eq(text, str_of(b)) || str_eq(text, str_of(c));
}

static bool is_run(struct str text, size_t at, const char *set)
{
	return at < text.len && str_skip(text, at, set) == text.len;
}

static bool is_number(struct str text)
{
	if (str_starts(text, "0x") || str_starts(text, "0o"))
		return is_run(text, 2, text.data[1] == 'x' ? DIGITS "abcdefABCDEF" : "01234567");
	if (is_any(text, ".nan", ".NaN", ".NAN"))
		return true;
	text = str_from(text, one_of(str_at(text, 0), "+-"));
	if (is_any(text, ".inf", ".Inf", ".INF"))
		return true;
	size_t at = str_skip(text, 0, DIGITS);
	bool point = str_at(text, at) == '.';

	at = str_skip(text, at + point, DIGITS);
	if (at == (size_t)point)
		return false;
	if (!one_of(str_at(text, at), "eE"))
		return at == text.len;
	return is_run(text, at + 1 + one_of(str_at(text, at + 1), "+-"), DIGITS);
}

static enum node_type plain_type(struct str text)
{
	if (!text.len || str_eq(text, str_of("~")) || is_any(text, "null", "Null", "NULL"))
		return NODE_NULL;
	if (is_any(text, "true", "True", "TRUE") || is_any(text, "false", "False", "FALSE"))
		return NODE_BOOL;
	return is_number(text) ? NODE_NUMBER : NODE_STRING;
}

static bool tag_fits(const char *tag, enum node_type type)
{
	static const char *const names[] = {
		[NODE_NULL] = YAML_NULL_TAG,  [NODE_BOOL] = YAML_BOOL_TAG,
		[NODE_NUMBER] = YAML_INT_TAG, [NODE_STRING] = YAML_STR_TAG,
		[NODE_LIST] = YAML_SEQ_TAG,   [NODE_MAP] = YAML_MAP_TAG,
	};

	return !tag || streq(tag, "!") || streq(tag, names[type]) ||
	       (type == NODE_NUMBER && streq(tag, YAML_FLOAT_TAG));
}

static void read_scalar(struct reader *in, struct node *node)
{
	struct str text = { (const char *)in->event.data.scalar.value,
			    in->event.data.scalar.length };
	const char *tag = (const char *)in->event.data.scalar.tag;
	bool plain = in->event.data.scalar.plain_implicit;
	bool typed = plain || (tag && !streq(tag, YAML_STR_TAG));
	enum node_type type = typed ? plain_type(text) : NODE_STRING;

	if ((plain && str_eq(text, str_of(merge_key))) || (tag && streq(tag, MERGE_TAG))) {
		node->type = NODE_STRING;
		node->text = str_of(merge_key);
		return;
	}
	if (!tag_fits(tag, type)) {
		buf_resize(&in->tree.text, 0);
		buf_printf(&in->tree.text, "%s ", tag);
		buf_add(&in->tree.text, text.data, text.len);
		text = buf_str(&in->tree.text);
		type = NODE_STRING;
	} else if (type == NODE_NULL) {
		text = str_of("null");
	} else if (type == NODE_BOOL) {
		text = str_of(lower(text.data[0]) == 't' ? "true" : "false");
	}
	builder_set(&in->tree, node, type, text);
}

static int read_alias(struct reader *in, struct node *node, size_t depth)
{
	const char *name = (const char *)in->event.data.alias.anchor;
	const struct node *value = map_get(&in->anchors, str_of(name));

	if (!value || !value->line)
		return builder_fail(&in->tree, event_line(in), "the alias *%s %s", name,
				    value ? "is inside its own anchor" : "has no anchor");
	return builder_copy(&in->tree, node, value, depth);
}

/* A later "<<" wins over an earlier one, but within a list the earlier map wins. */
static int merge_all(struct reader *in, struct node *map, const struct nodes *merges, size_t depth)
{
	int status = 0;

	for (size_t i = merges->len; i-- > 0 && status == 0;) {
		const struct node *value = merges->at[i];
		const struct node *from = value->type == NODE_LIST ? value->first : value;

		for (; from && status == 0; from = from->next) {
			if (from->type != NODE_MAP)
				return builder_fail(&in->tree, from->line,
						    "'<<' needs a map or a list of maps");
			status = builder_merge(&in->tree, map, from, depth);
		}
	}
	return status;
}

static int read_value(struct reader *in, struct node *node, size_t depth);

static int read_member(struct reader *in, struct node *map, struct nodes *merges, size_t depth)
{
	struct node key = { .line = event_line(in), .text = str_of("") };
	struct node *value;
	int status = read_value(in, &key, depth);

	if (status == 0)
		status = advance(in);
	if (status < 0)
		return status;
	if (!node_is_scalar(&key))
		return builder_fail(&in->tree, key.line, "a key is a list or a map");
	const struct node *earlier =
		in->mode == UNIQUE_KEYS ? builder_get(&in->tree, map, key.text) : NULL;

	if (key.text.data == merge_key) {
		value = builder_add(&in->tree, NULL, key.line);
		vec_push(in->tree.arena, merges, value);
	} else if (earlier) {
		return builder_fail(&in->tree, key.line, "\"%s\" is given on line %u already",
				    key.text.data, earlier->line);
	} else {
		value = builder_put(&in->tree, map, key.text, key.line);
	}
	return read_value(in, value, depth);
}

static int read_map(struct reader *in, struct node *map, size_t depth)
{
	const char *tag = (const char *)in->event.data.mapping_start.tag;
	struct nodes merges = { 0 };
	int status = 0;

	map->type = NODE_MAP;
	tag = tag_fits(tag, NODE_MAP) ? NULL : arena_strdup(in->tree.arena, tag);
	while (has_next(in, YAML_MAPPING_END_EVENT, &status))
		status = read_member(in, map, &merges, depth);
	if (status == 0)
		status = merge_all(in, map, &merges, depth);
	if (status < 0 || !tag)
		return status;
	if (builder_get(&in->tree, map, str_of("!")))
		return builder_fail(&in->tree, map->line, "a map with a tag has the key '!'");
	builder_set(&in->tree, builder_put(&in->tree, map, str_of("!"), map->line), NODE_STRING,
		    str_of(tag));
	return 0;
}

static int read_list(struct reader *in, struct node *list, size_t depth)
{
	const char *tag = (const char *)in->event.data.sequence_start.tag;
	int status = 0;

	list->type = NODE_LIST;
	if (!tag_fits(tag, NODE_LIST))
		builder_set(&in->tree, builder_add(&in->tree, list, event_line(in)), NODE_STRING,
			    str_of(tag));
	while (has_next(in, YAML_SEQUENCE_END_EVENT, &status))
		status = read_value(in, builder_add(&in->tree, list, event_line(in)), depth);
	return status;
}

/* Returns where to keep the value that starts here, or NULL if it has no anchor. */
static struct node *open_anchor(struct reader *in)
{
	const yaml_event_t *event = &in->event;
	const yaml_char_t *name = event->data.sequence_start.anchor;

	if (event->type == YAML_SCALAR_EVENT)
		name = event->data.scalar.anchor;
	else if (event->type == YAML_MAPPING_START_EVENT)
		name = event->data.mapping_start.anchor;
	if (!name)
		return NULL;
	struct node *kept = arena_new(in->tree.arena, struct node);

	map_put(&in->anchors, str_copy(in->tree.arena, str_of((const char *)name)), kept);
	return kept;
}

/* Reads the value that the current event starts, and stops on its last event. */
static int read_value(struct reader *in, struct node *node, size_t depth)
{
	yaml_event_type_t type = in->event.type;

	if (type == YAML_ALIAS_EVENT)
		return read_alias(in, node, depth);
	struct node *kept = open_anchor(in);
	int status = builder_check(&in->tree, depth + (type != YAML_SCALAR_EVENT));

	if (status < 0)
		return status;
	if (in->anchors.len > MAX_ANCHORS)
		return error_say(in->tree.err, E2BIG, "more anchors than the limit of %d",
				 MAX_ANCHORS);
	if (type == YAML_SCALAR_EVENT)
		read_scalar(in, node);
	else if (type == YAML_MAPPING_START_EVENT)
		status = read_map(in, node, depth + 1);
	else
		status = read_list(in, node, depth + 1);
	/* A copy, since a repeated key may yet replace the node itself. */
	if (kept)
		*kept = *node;
	return status;
}

/* The last document is the root, so that its keys are the same with or without another. */
static int keep_earlier(struct reader *in, struct node *document, const struct node *earlier)
{
	struct str key = str_of("---");

	if (in->mode != TWO_DOCUMENTS)
		return builder_fail(&in->tree, document->line, "more than one document");
	if (document->type != NODE_MAP || earlier->type != NODE_MAP)
		return builder_fail(&in->tree, document->line, "a document is not a map");
	if (node_child(document, key) || node_child(earlier, key))
		return builder_fail(&in->tree, document->line, "more than two documents");
	return builder_copy(&in->tree, builder_put(&in->tree, document, key, earlier->line),
			    earlier, 1);
}

static int read_documents(struct reader *in, struct node **root)
{
	int status = 0;

	*root = NULL;
	while (has_next(in, YAML_STREAM_END_EVENT, &status)) {
		if (in->event.type != YAML_DOCUMENT_START_EVENT ||
		    !has_next(in, YAML_NO_EVENT, &status))
			continue;
		struct node *document = builder_add(&in->tree, NULL, event_line(in));

		status = read_value(in, document, 0);
		if (status < 0 || document->type == NODE_NULL)
			continue;
		if (*root)
			status = keep_earlier(in, document, *root);
		*root = document;
	}
	if (!*root)
		*root = builder_add(&in->tree, NULL, 1);
	return status;
}

static int read_text(struct node **root, struct str text, enum mode mode, struct arena *arena,
		     struct error *err)
{
	scoped(drop_reader) struct reader in = {
		.tree = { .arena = arena, .err = err },
		.text = text.len ? text : str_of(""),
		.mode = mode,
	};
	int status = builder_check_size(&in.tree, text);

	if (status < 0)
		return status;
	if (!yaml_parser_initialize(&in.parser))
		out_of_memory();
	yaml_parser_set_input_string(&in.parser, (const unsigned char *)in.text.data, text.len);
	return read_documents(&in, root);
}

int yaml_read(struct node **root, struct str text, struct arena *arena, struct error *err)
{
	return read_text(root, text, PLAIN, arena, err);
}

int yaml_read_unique(struct node **root, struct str text, struct arena *arena, struct error *err)
{
	return read_text(root, text, UNIQUE_KEYS, arena, err);
}

int yamldocs_read(struct node **root, struct str text, struct arena *arena, struct error *err)
{
	return read_text(root, text, TWO_DOCUMENTS, arena, err);
}
