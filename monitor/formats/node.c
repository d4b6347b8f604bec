#include "formats/node.h"

#include "base/map.h"
#include "base/text.h"

void node_attach(struct node *parent, struct node *child)
{
	child->parent = parent;
	if (parent->last)
		parent->last->next = child;
	else
		parent->first = child;
	parent->last = child;
}

struct node *node_child(const struct node *node, struct str key)
{
	node_each (child, node)
		if (str_eq(child->key, key))
			return child;
	return NULL;
}

const struct node *node_namer(const struct node *item, const struct strings *fields)
{
	if (node_is_scalar(item))
		return item;
	if (item->type != NODE_MAP || !fields)
		return NULL;
	vec_each (field, fields) {
		const struct node *value = node_child(item, str_of(*field));

		if (value && node_is_scalar(value))
			return value;
	}
	return NULL;
}

/* Returns base with the first suffix after *count that is free. */
static struct str suffixed(const struct map *taken, struct str base, size_t *count,
			   struct arena *arena)
{
	scoped(buf_free) struct buf label = { 0 };

	buf_add(&label, base.data, base.len);
	do {
		buf_resize(&label, base.len);
		buf_printf(&label, "#%zu", ++*count);
	} while (map_get(taken, buf_str(&label)));
	return str_copy(arena, buf_str(&label));
}

static void label_items(struct node *list, const struct strings *fields, struct arena *arena)
{
	scoped(map_free) struct map taken = { 0 }; /* To the last suffix given to each label. */
	size_t unnamed = 0;

	node_each (item, list) {
		if (budget_exceeded())
			return;
		const struct node *namer = node_namer(item, fields);
		struct str base = namer ? namer->text : str_of("");
		size_t *count = namer ? map_get(&taken, base) : &unnamed;

		item->key = count ? suffixed(&taken, base, count, arena) : base;
		count = arena_new(arena, size_t);
		*count = 1;
		map_put(&taken, item->key, count);
	}
}

void node_label(struct node *root, const struct strings *fields, struct arena *arena)
{
	if (root->type == NODE_LIST)
		label_items(root, fields, arena);
	node_each (child, root)
		node_label(child, fields, arena);
}

/* In a pointer, these are written ~0, ~1 and ~2. */
static const char escaped[] = { '~', '/', '\0' };

void pointer_add(struct buf *pointer, struct str step)
{
	buf_addc(pointer, '/');
	for (size_t i = 0; i < step.len; i++) {
		char c = step.data[i];
		const char *special = memchr(escaped, c, sizeof(escaped));

		if (special)
			buf_add(pointer, (char[]){ '~', (char)('0' + (special - escaped)) }, 2);
		else
			buf_addc(pointer, c);
	}
}

bool pointer_split(struct steps *out, const char *pointer, struct arena *arena)
{
	while (*pointer == '/') {
		const char *end = strchrnul(++pointer, '/');
		char *step = arena_alloc(arena, (size_t)(end - pointer) + 1);
		size_t len = 0;

		for (; pointer < end; pointer++) {
			if (*pointer != '~')
				step[len++] = *pointer;
			else if (pointer[1] >= '0' && pointer[1] <= '2')
				step[len++] = escaped[*++pointer - '0'];
			else
				return false;
		}
		vec_push(arena, out, (struct str){ step, len });
	}
	return *pointer == '\0';
}

const struct node *node_find(const struct node *root, const char *pointer, struct arena *arena)
{
	struct steps steps = { 0 };

	if (!pointer_split(&steps, pointer, arena))
		return NULL;
	vec_each (step, &steps)
		root = root ? node_child(root, *step) : NULL;
	return root;
}

static bool is_plain_step(struct str step)
{
	for (size_t i = 0; i < step.len; i++)
		if ((unsigned char)step.data[i] <= ' ' || strchr(".[]\"\\", step.data[i]))
			return false;
	return step.len > 0;
}

/* Whoever shows it escapes the other controls, but would take a NUL for the end. */
static void add_quoted_step(struct buf *out, struct str step)
{
	for (size_t i = 0; i < step.len; i++) {
		if (step.data[i] == '"' || step.data[i] == '\\')
			buf_addc(out, '\\');
		if (step.data[i])
			buf_addc(out, step.data[i]);
		else
			buf_adds(out, "\\x00");
	}
}

const char *key_text(const char *key, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };
	struct steps steps = { 0 };

	if (*key != '/' || !pointer_split(&steps, key, arena))
		return key;
	vec_each (step, &steps) {
		if (is_plain_step(*step)) {
			buf_adds(&text, text.len ? "." : "");
			buf_add(&text, step->data, step->len);
			continue;
		}
		bool first = step == steps.at;

		buf_adds(&text, first ? "\"" : "[\"");
		add_quoted_step(&text, *step);
		buf_adds(&text, first ? "\"" : "\"]");
	}
	return str_copy(arena, buf_str(&text)).data;
}

static int by_key(const void *left, const void *right)
{
	struct str a = (*(const struct node *const *)left)->key;
	struct str b = (*(const struct node *const *)right)->key;
	int order = memcmp(a.data, b.data, a.len < b.len ? a.len : b.len);

	return order ? order : (a.len > b.len) - (a.len < b.len);
}

/* Appends "<tag><length>:<text>". */
static void add_counted(struct buf *out, char tag, struct str text)
{
	char head[24];
	char *at = head + sizeof(head);
	size_t len = text.len;

	if (!buf_may_take(out, sizeof(head) + len))
		return;
	*--at = ':';
	do
		*--at = (char)('0' + len % 10);
	while (len /= 10);
	*--at = tag;
	buf_add(out, at, (size_t)(head + sizeof(head) - at));
	buf_add(out, text.data, text.len);
}

static void add_sorted_members(struct buf *out, const struct node *map)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct nodes members = { 0 };

	node_each (child, map)
		vec_push(&arena, &members, child);
	if (members.len > 1)
		qsort((void *)members.at, members.len, sizeof(void *), by_key);
	vec_each (member, &members) {
		add_counted(out, 'k', (*member)->key);
		node_canonical(out, *member);
	}
}

void node_canonical(struct buf *out, const struct node *node)
{
	static const char tags[] = {
		[NODE_NULL] = 'z',   [NODE_BOOL] = 'b', [NODE_NUMBER] = 'n',
		[NODE_STRING] = 's', [NODE_LIST] = 'l', [NODE_MAP] = 'm',
	};

	if (node_is_scalar(node)) {
		add_counted(out, tags[node->type], node->text);
		return;
	}
	buf_addc(out, tags[node->type]);
	if (node->type == NODE_MAP)
		add_sorted_members(out, node);
	else
		node_each (item, node)
			node_canonical(out, item);
	buf_addc(out, 'e');
}

bool node_equal(const struct node *a, const struct node *b)
{
	scoped(buf_free) struct buf left = { 0 };
	scoped(buf_free) struct buf right = { 0 };

	if (!a || !b)
		return a == b;
	node_canonical(&left, a);
	node_canonical(&right, b);
	return str_eq(buf_str(&left), buf_str(&right));
}

/* Past this, a value is not indented further: a million lines of it could each have 256 blanks. */
enum {
	MAX_INDENT = 24
};

static void render_json(struct buf *out, const struct node *node, int indent)
{
	bool map = node->type == NODE_MAP;

	if (node_is_scalar(node)) {
		if (node->type == NODE_STRING)
			text_json(out, node->text);
		else
			buf_add(out, node->text.data, node->text.len);
		return;
	}
	int inner = indent < MAX_INDENT ? indent + 2 : indent;

	buf_addc(out, map ? '{' : '[');
	node_each (child, node) {
		if (!buf_may_take(out, 2 * MAX_INDENT))
			return;
		buf_printf(out, "%s\n%*s", child == node->first ? "" : ",", inner, "");
		if (map) {
			text_json(out, child->key);
			buf_adds(out, ": ");
		}
		render_json(out, child, inner);
	}
	if (node->first)
		buf_printf(out, "\n%*s", indent, "");
	buf_addc(out, map ? '}' : ']');
}

void node_render(struct buf *out, const struct node *node)
{
	if (node->type == NODE_STRING)
		buf_add(out, node->text.data, node->text.len);
	else
		render_json(out, node, 0);
}
