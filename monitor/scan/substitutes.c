/*
 * Some tools replace text such as {env:NAME} in a file before they parse it. Inside one string that
 * only changes the string. Anywhere else it can end a comment or swallow a quote, and the tool then
 * sees keys that a reader of the file as it is written does not.
 */
#include "scan/private.h"

static void collect(struct nodes *out, const struct node *node, struct arena *arena)
{
	if (node->type == NODE_STRING)
		vec_push(arena, out, node);
	node_each (child, node)
		collect(out, child, arena);
}

static int compare_starts(const void *a, const void *b)
{
	size_t first = (*(const struct node *const *)a)->start;
	size_t second = (*(const struct node *const *)b)->start;

	return (first > second) - (first < second);
}

/* The offset of the next part from at, or the text's end. */
static size_t find(struct str text, size_t at, struct str part)
{
	const char *found = memmem(text.data + at, text.len - at, part.data, part.len);

	return found ? (size_t)(found - text.data) : text.len;
}

/* Appends text without what has this form. Returns false if some of that is not in one string. */
static bool cut(struct buf *out, const char *form, const struct node *root, struct str text,
		struct arena *arena)
{
	const struct str open = { form, strcspn(form, "*") }, close = str_of(form + open.len + 1);
	struct nodes strings = { 0 };
	size_t kept = 0, next = 0;

	collect(&strings, root, arena);
	if (strings.len)
		qsort(strings.at, strings.len, sizeof(*strings.at), compare_starts);
	for (size_t start; (start = find(text, kept, open)) < text.len;) {
		size_t end = find(text, start + open.len, close) + close.len;

		while (next < strings.len && strings.at[next]->end <= end)
			next++;
		if (next == strings.len || strings.at[next]->start >= start)
			return false;
		buf_add(out, text.data + kept, start - kept);
		kept = end;
	}
	buf_add(out, text.data + kept, text.len - kept);
	return true;
}

bool substitutes_are_in_strings(const struct rule *rule, const struct node *root, struct str text,
				struct arena *arena)
{
	/* What one round leaves can be the next one's form. */
	vec_each (form, &rule->substitutes) {
		scoped(buf_free) struct buf rest = { 0 };
		struct node *tree;
		struct error err;

		if (!cut(&rest, *form, root, text, arena))
			return false;
		if (rest.len == text.len)
			continue;
		text = str_copy(arena, buf_str(&rest));
		if (rule->format->read(&tree, text, arena, &err) < 0)
			return false;
		root = tree;
	}
	return true;
}
