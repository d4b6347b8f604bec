#include "formats/builder.h"

#include <stdio.h>

/* This many members of each map are found by a scan; most maps have no more. */
enum {
	SCANNED = 8
};

void builder_free(void *pointer)
{
	struct builder *builder = pointer;

	buf_free(&builder->text);
	buf_free(&builder->probe);
	map_free(&builder->index);
	arena_free(&builder->index_keys);
}

int builder_fail(struct builder *builder, unsigned line, const char *fmt, ...)
{
	char cause[256];
	va_list args;

	va_start(args, fmt);
	vsnprintf(cause, sizeof(cause), fmt, args);
	va_end(args);
	return error_say(builder->err, EINVAL, "line %u: %s", line, cause);
}

int builder_check_size(struct builder *builder, struct str text)
{
	if (text.len > FORMAT_MAX_BYTES)
		return error_say(builder->err, E2BIG, "larger than the limit of %d MiB",
				 FORMAT_MAX_BYTES >> 20);
	builder->headroom = 2 * text.len;
	return builder_check(builder, 0);
}

int builder_start(struct builder *builder, struct str *text)
{
	bool marked = str_starts(*text, "\xff\xfe") || str_starts(*text, "\xfe\xff");
	bool little = str_at(*text, 0) > 0 && str_at(*text, 1) == 0 && str_at(*text, 3) == 0;
	bool big = str_at(*text, 1) > 0 && str_at(*text, 0) == 0 && str_at(*text, 2) == 0;
	int status = builder_check_size(builder, *text);

	if (status < 0)
		return status;
	if (marked || little || big)
		return builder_fail(builder, 1, "the file is UTF-16; save it as UTF-8");
	*text = text->len ? str_from(*text, bom_length(*text)) : str_of("");
	return 0;
}

int builder_check(struct builder *builder, size_t depth)
{
	if (depth > FORMAT_MAX_DEPTH)
		return error_say(builder->err, E2BIG, "nested deeper than the limit of %d",
				 FORMAT_MAX_DEPTH);
	if (builder->nodes > FORMAT_MAX_NODES)
		return error_say(builder->err, E2BIG, "more values than the limit of %d",
				 FORMAT_MAX_NODES);
	if (builder->bytes > (size_t)FORMAT_MAX_BYTES * 2)
		return error_say(builder->err, E2BIG, "expands past the limit of %d MiB",
				 FORMAT_MAX_BYTES >> 19);
	if (!budget_allows(builder->headroom))
		return error_say(builder->err, ENOMEM, "past the memory budget");
	return 0;
}

struct node *builder_add(struct builder *builder, struct node *parent, unsigned line)
{
	struct node *node = arena_new(builder->arena, struct node);

	builder->nodes++;
	node->type = NODE_MAP;
	node->line = line;
	node->key = node->text = str_of("");
	if (parent)
		node_attach(parent, node);
	return node;
}

/* A map goes by its first member, so one that is emptied and used again starts afresh. */
static struct str index_key(struct builder *builder, const struct node *map, struct str key)
{
	uintptr_t identity = (uintptr_t)map->first;

	buf_resize(&builder->probe, 0);
	buf_add(&builder->probe, &identity, sizeof(identity));
	buf_add(&builder->probe, key.data, key.len);
	return buf_str(&builder->probe);
}

static struct node *find(struct builder *builder, const struct node *map, struct str key,
			 bool *indexed)
{
	int seen = 0;

	node_each (member, map) {
		if (str_eq(member->key, key))
			return member;
		if (++seen == SCANNED) {
			*indexed = true;
			return map_get(&builder->index, index_key(builder, map, key));
		}
	}
	return NULL;
}

struct node *builder_get(struct builder *builder, const struct node *map, struct str key)
{
	bool indexed;

	return find(builder, map, key, &indexed);
}

struct node *builder_put(struct builder *builder, struct node *map, struct str key, unsigned line)
{
	bool indexed = false;
	struct node *node = find(builder, map, key, &indexed);

	builder->bytes += key.len;
	if (node) {
		builder->nodes++;
		node->type = NODE_MAP;
		node->line = line;
		node->text = str_of("");
		node->first = node->last = NULL;
		return node;
	}
	node = builder_add(builder, map, line);
	node->key = str_copy(builder->arena, key);
	if (indexed)
		map_put(&builder->index, str_copy(&builder->index_keys, buf_str(&builder->probe)),
			node);
	return node;
}

struct node *builder_open(struct builder *builder, struct node *map, struct str key,
			  enum node_type type, unsigned line)
{
	struct node *node = builder_get(builder, map, key);

	if (!node) {
		node = builder_put(builder, map, key, line);
		node->type = type;
	}
	return node;
}

struct node *builder_append(struct builder *builder, struct node *map, struct str key,
			    unsigned line)
{
	struct node *node = builder_get(builder, map, key);

	if (!node)
		return builder_put(builder, map, key, line);
	if (node->type != NODE_LIST) {
		struct node *item = builder_add(builder, node, node->line);

		item->type = node->type;
		item->text = node->text;
		node->type = NODE_LIST;
		node->text = str_of("");
	}
	return builder_add(builder, node, line);
}

int builder_copy(struct builder *builder, struct node *to, const struct node *from, size_t depth)
{
	builder->bytes += from->text.len;
	int status = builder_check(builder, depth + !node_is_scalar(from));

	to->type = from->type;
	to->text = from->text;
	for (const struct node *child = from->first; child && status == 0; child = child->next) {
		struct node *copy = builder_add(builder, to, child->line);

		copy->key = child->key;
		builder->bytes += child->key.len;
		status = builder_copy(builder, copy, child, depth + 1);
	}
	return status;
}

int builder_merge(struct builder *builder, struct node *map, const struct node *from, size_t depth)
{
	int status = 0;

	for (const struct node *child = from->first; child && status == 0; child = child->next)
		if (!builder_get(builder, map, child->key))
			status = builder_copy(builder,
					      builder_put(builder, map, child->key, child->line),
					      child, depth);
	return status;
}

void builder_set(struct builder *builder, struct node *node, enum node_type type, struct str text)
{
	builder->bytes += text.len;
	node->type = type;
	node->text = str_copy(builder->arena, text);
}
