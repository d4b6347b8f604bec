/*
 * Editing one key of a JSON or JSONC file.
 *
 * A member owns the white space before it and, unless it comes last, the comma after
 * it. Comments belong to no one and stay. Trees hide repeated names, so the container
 * that is edited is read once more with all its members.
 */
#include "formats/builder.h"
#include "formats/splice.h"

/* The offset of the comma that follows a value, or 0. */
static size_t comma_after(struct str text, size_t end)
{
	size_t at = jsonc_skip(text, end);

	return str_at(text, at) == ',' ? at : 0;
}

static bool ends_line(struct str text, size_t at)
{
	return one_of(str_at(text, str_skip(text, at, BLANKS)), "\r\n");
}

/* Leaves the offsets of earlier members as they were. */
static void cut_member(struct buf *buf, const struct node *member, const struct node *previous)
{
	struct str text = buf_str(buf);
	size_t start = member->key_start, end = member->end;
	size_t comma = comma_after(text, end);

	if (comma && str_skip(text, end, SPACES) == comma)
		end = comma + 1;
	else if (comma)
		buf_replace(buf, comma, comma + 1, str_of(""));
	text = buf_str(buf);
	if (ends_line(text, end))
		start = str_skip_back(text, start, SPACES);
	else if (comma || line_begins(text, start))
		end = str_skip(text, end, BLANKS);
	else
		start = str_skip_back(text, start, BLANKS);
	buf_replace(buf, start, end, str_of(""));
	if (comma || !previous)
		return;
	comma = comma_after(buf_str(buf), previous->end);
	if (comma)
		buf_replace(buf, comma, comma + 1, str_of(""));
}

void json_cut_item(struct buf *text, const struct node *item)
{
	const struct node *previous = NULL;

	node_each (sibling, item->parent)
		if (sibling->next == item)
			previous = sibling;
	cut_member(text, item, previous);
}

/* Removes a member and those that it shadows. Only one of a list's items can match. */
static int cut_all(struct splice *splice, struct buf *text, const struct node *member)
{
	struct nodes all = { 0 };
	struct node *whole;
	int status = jsonc_read_at(&whole, buf_str(text), member->parent->start, splice->arena,
				   splice->err);
	int edits = 0;

	node_each (child, whole)
		vec_push(splice->arena, &all, child);
	for (size_t i = all.len; i-- > 0 && status == 0;) {
		bool same_name =
			member->parent->type == NODE_MAP && str_eq(all.at[i]->key, member->key);

		if (!same_name && all.at[i]->start != member->start)
			continue;
		if (++edits > SPLICE_MAX_EDITS)
			return splice_too_many(splice);
		cut_member(text, all.at[i], i ? all.at[i - 1] : NULL);
	}
	return status;
}

static struct str inside(struct str text, const struct node *container)
{
	if (container->start == container->end)
		return str_of("");
	return str_slice(text, container->start + 1, container->end - 1);
}

static bool is_blank(struct str text)
{
	return str_skip(text, 0, SPACES) == text.len;
}

static int remove_key(struct splice *splice, const struct node *node)
{
	size_t depth = splice->steps.len - 1;

	while (depth > 0 && node->parent->first == node->parent->last &&
	       !splice_follow(splice, splice->donor_root, depth)) {
		node = node->parent;
		depth--;
	}
	const struct node *model = splice_follow(splice, splice->donor_root, depth);
	int status = cut_all(splice, &splice->text, node);
	size_t start = node->parent->start + 1;
	size_t end = str_skip(buf_str(&splice->text), start, SPACES);

	if (status < 0 || !one_of(str_at(buf_str(&splice->text), end), "]}"))
		return status;
	splice_cut(splice, start, end);
	if (model && !node_is_scalar(model) && is_blank(inside(splice->donor, model)))
		splice_insert(splice, start, inside(splice->donor, model));
	return 0;
}

/* How a container is indented: its own line, and what each level adds. */
struct layout {
	struct str base, unit;
};

static struct layout layout_of(struct str text, const struct node *container)
{
	struct layout layout = { line_indent(text, container->start), str_of("") };

	for (const struct node *at = container; at && !layout.unit.len; at = at->parent) {
		if (!at->first || !line_begins(text, at->first->key_start))
			continue;
		struct str outer = line_indent(text, at->start);
		struct str inner = line_indent(text, at->first->key_start);

		if (inner.len > outer.len)
			layout.unit = str_from(inner, outer.len);
	}
	return layout;
}

/* Returns a piece of the donor's container as it would be laid out in the text's. */
static struct str restyle(struct splice *splice, struct str piece, const struct node *source,
			  const struct node *target)
{
	scoped(buf_free) struct buf out = { 0 };
	struct layout from = layout_of(splice->donor, source);
	struct layout to = layout_of(buf_str(&splice->text), target);
	const char *newline = splice_newline(splice);

	for (size_t end;
	     out.len <= FORMAT_MAX_BYTES && (end = str_find(piece, 0, "\n")) < piece.len;) {
		buf_add(&out, piece.data, end - (str_at(piece, end - 1) == '\r'));
		buf_adds(&out, newline);
		piece = str_from(piece, end + 1);
		if (one_of(str_at(piece, 0), "\r\n") || !str_take(&piece, from.base))
			continue;
		buf_add(&out, to.base.data, to.base.len);
		while (from.unit.len && to.unit.len && out.len <= FORMAT_MAX_BYTES &&
		       str_take(&piece, from.unit))
			buf_add(&out, to.unit.data, to.unit.len);
	}
	buf_add(&out, piece.data, piece.len);
	return str_copy(splice->arena, buf_str(&out));
}

static void add_slice(struct buf *out, struct str text, size_t start, size_t end)
{
	buf_add(out, text.data + start, end - start);
}

static void add_space_before(struct buf *out, struct str text, size_t at)
{
	add_slice(out, text, str_skip_back(text, at, SPACES), at);
}

/* Appends any final comma of a container, and the white space before its bracket. */
static void add_ending(struct buf *out, struct str text, const struct node *container)
{
	size_t last = 0;

	node_each (member, container)
		last = member->end > last ? member->end : last;
	if (comma_after(text, last))
		buf_addc(out, ',');
	add_space_before(out, text, container->end - 1);
}

/*
 * Appends the donor's member that depth steps lead to, with nothing in it but the way
 * to the key and the labels on that way.
 */
static void add_pruned(struct buf *out, const struct splice *splice, const struct node *node,
		       size_t depth)
{
	struct str donor = splice->donor;

	if (depth == splice->steps.len) {
		add_slice(out, donor, node->key_start, node->end);
		return;
	}
	const struct node *next = node_child(node, splice->steps.at[depth]);
	bool item = node->parent && node->parent->type == NODE_LIST;
	const struct node *namer = item ? node_namer(node, splice->labels) : NULL;

	add_slice(out, donor, node->key_start, node->start + 1);
	if (node->first == node->last) {
		add_slice(out, donor, node->start + 1, next->key_start);
		add_pruned(out, splice, next, depth + 1);
		add_slice(out, donor, next->end, node->end);
		return;
	}
	const char *separator = "";

	node_each (member, node) {
		if (member != next && member != namer)
			continue;
		buf_adds(out, separator);
		add_space_before(out, donor, (*separator ? member : node->first)->key_start);
		add_pruned(out, splice, member, member == next ? depth + 1 : splice->steps.len);
		separator = ",";
	}
	add_ending(out, donor, node);
	buf_addc(out, donor.data[node->end - 1]);
}

/* Returns the member of target that the donor's should follow, or NULL if it goes first. */
static const struct node *find_anchor(const struct node *target, const struct node *member)
{
	scoped(map_free) struct map present = { 0 };
	const struct node *anchor = NULL;
	bool passed = false;

	node_each (child, target)
		map_put(&present, child->key, child);
	node_each (sibling, member->parent) {
		const struct node *twin = map_get(&present, sibling->key);

		passed |= sibling == member;
		if (twin && passed)
			return anchor;
		anchor = twin ? twin : anchor;
	}
	return anchor ? anchor : target->last;
}

/* Appends the white space that sets a new member off from its neighbour. */
static void add_gap(struct buf *out, struct splice *splice, const struct node *neighbour,
		    const struct node *member)
{
	struct str text = buf_str(&splice->text), donor = splice->donor;
	size_t at = member->key_start;

	if (line_begins(donor, at) && line_begins(text, neighbour->key_start)) {
		struct str indent = line_indent(text, neighbour->key_start);

		for (size_t i = str_skip_back(donor, at, SPACES); i < at; i++)
			if (donor.data[i] == '\n')
				buf_adds(out, splice_newline(splice));
		buf_add(out, indent.data, indent.len);
	} else if (line_begins(text, neighbour->key_start)) {
		add_space_before(out, text, neighbour->key_start);
	} else if (line_begins(donor, at)) {
		buf_addc(out, ' ');
	} else {
		if (member == member->parent->first && member->next)
			at = member->next->key_start;
		add_slice(out, donor, str_skip_back(donor, at, BLANKS), at);
	}
}

static void insert_after(struct splice *splice, const struct node *anchor,
			 const struct node *member, struct str piece)
{
	scoped(buf_free) struct buf added = { 0 };
	struct str text = buf_str(&splice->text);
	size_t comma = comma_after(text, anchor->end);
	size_t at = comma ? comma + 1 : anchor->end;

	add_gap(&added, splice, anchor, member);
	/* A comment at the end of the anchor's line stays there. */
	if (one_of(str_at(buf_str(&added), 0), "\r\n") &&
	    str_starts(str_from(text, str_skip(text, at, BLANKS)), "//"))
		at = str_find(text, at, "\r\n");
	buf_add(&added, piece.data, piece.len);
	if (comma)
		buf_addc(&added, ',');
	splice_insert(splice, at, buf_str(&added));
	if (!comma)
		splice_insert(splice, anchor->end, str_of(","));
}

static void insert_before(struct splice *splice, const struct node *first,
			  const struct node *member, struct str piece)
{
	scoped(buf_free) struct buf added = { 0 };

	buf_add(&added, piece.data, piece.len);
	buf_addc(&added, ',');
	add_gap(&added, splice, first, member);
	splice_insert(splice, first->key_start, buf_str(&added));
}

static void insert_alone(struct splice *splice, const struct node *target,
			 const struct node *source, struct str piece)
{
	scoped(buf_free) struct buf added = { 0 };
	struct str text = buf_str(&splice->text);
	bool blank = is_blank(inside(text, target));
	size_t at = str_skip_back(text, target->end - 1, SPACES);

	add_space_before(&added, splice->donor, source->first->key_start);
	/* The last thing inside may be a comment that runs to the end of its line. */
	if (!blank && !one_of(str_at(buf_str(&added), 0), "\r\n"))
		at = target->end - 1;
	buf_add(&added, piece.data, piece.len);
	if (blank)
		add_ending(&added, splice->donor, source);
	buf_replace(&splice->text, at, blank ? target->end - 1 : at,
		    restyle(splice, buf_str(&added), source, target));
}

/* If target is the donor's container with member cut out, puts that back as it was. */
static bool undo_cut(struct splice *splice, const struct node *target, const struct node *member)
{
	scoped(buf_free) struct buf cut = { 0 };
	const struct node *source = member->parent;

	add_slice(&cut, splice->donor, 0, source->end);
	if (cut_all(splice, &cut, member) < 0 ||
	    !str_eq(str_from(buf_str(&cut), source->start),
		    str_slice(buf_str(&splice->text), target->start, target->end)))
		return false;
	buf_replace(&splice->text, target->start, target->end,
		    str_slice(splice->donor, source->start, source->end));
	return true;
}

/* For a file that is blank, or has only comments. */
static void add_root(struct splice *splice)
{
	struct buf *text = &splice->text;
	const struct node *root = splice->donor_root;

	if (!splice->root) {
		buf_resize(text, 0);
		add_slice(text, splice->donor, 0, root->start);
	} else if (text->data[text->len - 1] != '\n') {
		buf_adds(text, splice_newline(splice));
	}
	add_pruned(text, splice, root, 0);
	add_slice(text, splice->donor, root->end, splice->donor.len);
}

static int add_key(struct splice *splice)
{
	scoped(buf_free) struct buf pruned = { 0 };
	size_t depth = 1;

	while (splice_follow(splice, splice->root, depth))
		depth++;
	const struct node *target = splice_follow(splice, splice->root, depth - 1);
	const struct node *member = splice_follow(splice, splice->donor_root, depth);

	if (target->type != member->parent->type)
		return error_say(splice->err, EINVAL, "what held the key is now of another type");
	add_pruned(&pruned, splice, member, depth);
	if (pruned.len == member->end - member->key_start && undo_cut(splice, target, member))
		return 0;
	if (!target->first) {
		insert_alone(splice, target, member->parent, buf_str(&pruned));
		return 0;
	}
	const struct node *anchor = find_anchor(target, member);
	struct str piece = restyle(splice, buf_str(&pruned), member->parent, target);

	if (anchor)
		insert_after(splice, anchor, member, piece);
	else
		insert_before(splice, target->first, member, piece);
	return 0;
}

int json_splice(struct splice *splice)
{
	const struct node *old = splice_follow(splice, splice->root, splice->steps.len);
	const struct node *wanted = splice_follow(splice, splice->donor_root, splice->steps.len);

	if (splice->steps.len == 0) {
		buf_replace(&splice->text, 0, splice->text.len, splice->donor);
		return 0;
	}
	if (!wanted)
		return remove_key(splice, old);
	if (old) {
		struct str value = str_slice(splice->donor, wanted->start, wanted->end);

		buf_replace(&splice->text, old->start, old->end,
			    restyle(splice, value, wanted->parent, old->parent));
		return 0;
	}
	if (splice->root && splice->root->start < splice->root->end)
		return add_key(splice);
	add_root(splice);
	return 0;
}
