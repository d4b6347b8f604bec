/* A format's splicer edits a copy of the text; this file decides whether to believe it. */
#include "formats/splice.h"

#include "formats/bytes.h"

enum {
	MAX_CARRIED_BYTES = 256 << 10
};

size_t line_start(struct str text, size_t at)
{
	size_t first = bom_length(text);

	while (at > first && text.data[at - 1] != '\n')
		at--;
	return at;
}

struct str line_indent(struct str text, size_t at)
{
	size_t start = line_start(text, at);

	return str_slice(text, start, str_skip(text, start, BLANKS));
}

bool line_begins(struct str text, size_t at)
{
	at = str_skip_back(text, at, BLANKS);
	return at == bom_length(text) || str_at(text, at - 1) == '\n';
}

const char *splice_newline(const struct splice *splice)
{
	struct str text = buf_str(&splice->text);

	if (str_find(text, 0, "\n") == text.len)
		text = splice->donor;
	return str_at(text, str_find(text, 0, "\n") - 1) == '\r' ? "\r\n" : "\n";
}

void splice_insert(struct splice *splice, size_t at, struct str text)
{
	buf_replace(&splice->text, at, at, text);
}

void splice_cut(struct splice *splice, size_t start, size_t end)
{
	buf_replace(&splice->text, start, end, str_of(""));
}

int splice_too_many(struct splice *splice)
{
	return error_say(splice->err, E2BIG, "the key has too many values to edit one by one");
}

static const struct node *child_of(const struct node *node, struct str key)
{
	return node ? node_child(node, key) : NULL;
}

const struct node *splice_follow(const struct splice *splice, const struct node *root, size_t count)
{
	for (size_t i = 0; i < count; i++)
		root = child_of(root, splice->steps.at[i]);
	return root;
}

static int read_tree(struct splice *splice, const struct format *format, struct str text,
		     const struct node **out)
{
	struct node *root;

	*out = NULL;
	if (str_skip(text, bom_length(text), SPACES) == text.len)
		return 0;
	int status = format->read(&root, text, splice->arena, splice->err);

	if (status < 0)
		return status;
	node_label(root, splice->labels, splice->arena);
	*out = root;
	return 0;
}

/* Returns the first of child and its later siblings that is neither at step nor skipped. */
static const struct node *next_other(const struct node *child, struct str step,
				     const struct node *skipped)
{
	while (child && (child == skipped || str_eq(child->key, step)))
		child = child->next;
	return child;
}

/* Whether two containers, of which either may be missing, are the same apart from one step. */
static bool same_beside(const struct splice *splice, const struct node *before,
			const struct node *after, struct str step)
{
	if ((before && node_is_scalar(before)) || (before && after && before->type != after->type))
		return false;
	/* A list item that had to be made comes with the field that labels it. */
	bool made = !before && after && after->parent && after->parent->type == NODE_LIST;
	const struct node *skipped = made ? node_namer(after, splice->labels) : NULL;
	const struct node *a = next_other(before ? before->first : NULL, step, NULL);
	const struct node *b = next_other(after ? after->first : NULL, step, skipped);

	while (a && b && str_eq(a->key, b->key) && node_equal(a, b)) {
		a = next_other(a->next, step, NULL);
		b = next_other(b->next, step, skipped);
	}
	return !a && !b;
}

static bool only_key_changed(const struct splice *splice, const struct node *after)
{
	const struct node *before = splice->root;

	vec_each (step, &splice->steps) {
		if (!same_beside(splice, before, after, *step))
			return false;
		before = child_of(before, *step);
		after = child_of(after, *step);
	}
	return node_equal(after, splice_follow(splice, splice->donor_root, splice->steps.len));
}

static int edit_and_check(struct splice *splice, const struct format *format)
{
	const struct node *result;
	int status = read_tree(splice, format, buf_str(&splice->text), &splice->root);

	if (status == 0)
		status = read_tree(splice, format, splice->donor, &splice->donor_root);
	if (status < 0)
		return status;
	if (node_equal(splice_follow(splice, splice->root, splice->steps.len),
		       splice_follow(splice, splice->donor_root, splice->steps.len)))
		return 0;
	status = format->splicer(splice);
	if (status < 0)
		return status;
	if (read_tree(splice, format, buf_str(&splice->text), &result) < 0 ||
	    !only_key_changed(splice, result))
		return error_say(splice->err, EINVAL, "the key cannot be changed on its own");
	return 0;
}

int format_splice(struct buf *text, const struct format *format, const struct strings *labels,
		  const char *key, struct str donor, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct splice splice = {
		.donor = donor.len ? donor : str_of(""),
		.labels = labels,
		.arena = &arena,
		.err = err,
	};

	if (!format->splicer)
		return error_say(err, ENOTSUP, "a %s file is only replaced whole", format->name);
	if (format->flat)
		vec_push(&arena, &splice.steps, str_of(key));
	else if (!pointer_split(&splice.steps, key, &arena))
		return error_say(err, EINVAL, "'%s' is not a JSON Pointer", key);
	buf_add(&splice.text, text->data, text->len);
	int status = edit_and_check(&splice, format);

	if (status == 0)
		buf_replace(text, 0, text->len, buf_str(&splice.text));
	buf_free(&splice.text);
	return status;
}

/* The same place in the three texts of format_carry. Any may be missing. */
struct three_nodes {
	const struct node *base, *changed, *present;
};

static bool can_enter(const struct node *node)
{
	return !node || node->type == NODE_MAP;
}

/* Appends the keys to take from the changed text. Returns false for a conflict. */
static bool find_carried(struct strings *out, struct three_nodes at, const char *key, bool flat,
			 struct arena *arena)
{
	if (node_equal(at.base, at.changed) || node_equal(at.present, at.changed))
		return true;
	if (*key && node_equal(at.present, at.base)) {
		vec_push(arena, out, key);
		return true;
	}
	if ((flat && *key) || !can_enter(at.base) || !can_enter(at.changed) ||
	    !can_enter(at.present))
		return false;
	const struct node *sides[] = { at.changed, at.base };

	for (size_t i = 0; i < countof(sides); i++) {
		for (const struct node *child = sides[i] ? sides[i]->first : NULL; child;
		     child = child->next) {
			struct three_nodes below = { child_of(at.base, child->key),
						     child_of(at.changed, child->key),
						     child_of(at.present, child->key) };
			scoped(buf_free) struct buf pointer = { 0 };

			if (i > 0 && below.changed)
				continue;
			buf_adds(&pointer, key);
			pointer_add(&pointer, child->key);
			if (!find_carried(out, below,
					  flat ? child->key.data
					       : arena_strdup(arena, pointer.data),
					  flat, arena))
				return false;
		}
	}
	return true;
}

int format_carry(struct buf *text, const struct format *format, const struct strings *labels,
		 struct str base, struct str changed, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct splice reader = { .labels = labels, .arena = &arena, .err = err };
	struct three_nodes roots = { 0 };
	struct strings keys = { 0 };

	/* Each key costs a reading of the text, and each sibling a search. */
	if (base.len + changed.len > MAX_CARRIED_BYTES)
		return error_say(err, E2BIG, "the file is too big to merge by key");
	int status = read_tree(&reader, format, base, &roots.base);

	if (status == 0)
		status = read_tree(&reader, format, changed, &roots.changed);
	if (status == 0)
		status = read_tree(&reader, format, buf_str(text), &roots.present);
	if (status < 0)
		return status;
	if (!find_carried(&keys, roots, "", format->flat, &arena))
		return error_say(err, EBUSY, "both versions change the same key");
	if (keys.len > SPLICE_MAX_EDITS)
		return splice_too_many(&reader);
	for (size_t i = 0; status == 0 && i < keys.len; i++)
		status = format_splice(text, format, labels, keys.at[i], changed, err);
	return status;
}
