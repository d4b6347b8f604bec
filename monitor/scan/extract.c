/*
 * Divides a file's tree into entries. All of a rule's key globs are matched at once on the
 * way down, and the descent stops where none of them can go further.
 */
#include "scan/private.h"

#include "base/path.h"
#include "base/text.h"
#include "formats/bytes.h"

/* A key glob, of which this many steps have matched. */
struct position {
	const struct clause *clause;
	const struct strings *glob;
	size_t step;
};

struct positions {
	VEC(struct position);
};

struct extraction {
	const struct reading *reading;
	const struct node *root;
	struct buf key;
	struct map origins;
	struct map siblings; /* The root's keys, once a clause has asked for one. */
	size_t items, work;
};

static bool is_within_limits(const struct extraction *ex)
{
	return ex->items <= EXTRACT_MAX_ITEMS && ex->work <= EXTRACT_MAX_WORK && !budget_exceeded();
}

static bool is_any(const struct position *position)
{
	return position->step < position->glob->len &&
	       streq(position->glob->at[position->step], "**");
}

static void add_position(struct positions *positions, struct position position, struct arena *arena)
{
	vec_each (other, positions)
		if (other->glob == position.glob && other->step == position.step)
			return;
	vec_push(arena, positions, position);
	if (is_any(&position)) {
		position.step++;
		add_position(positions, position, arena);
	}
}

/* A key with a NUL in it is not the key that it starts with. */
static bool step_matches(const char *glob, struct str step)
{
	return strlen(step.data) == step.len ? glob_name(glob, step.data) : streq(glob, "*");
}

static struct positions advance(const struct positions *positions, struct str step,
				struct arena *arena)
{
	struct positions next = { 0 };

	vec_each (it, positions) {
		struct position position = *it;

		if (is_any(&position)) {
			add_position(&next, position, arena);
		} else if (position.step < position.glob->len &&
			   step_matches(position.glob->at[position.step], step)) {
			position.step++;
			add_position(&next, position, arena);
		}
	}
	return next;
}

static const struct node *child_at(const struct node *node, struct str key, size_t *work)
{
	node_each (child, node) {
		++*work;
		if (str_eq(child->key, key))
			return child;
	}
	return NULL;
}

const struct node *node_at(const struct node *node, const char *pointer, size_t *work,
			   struct arena *arena)
{
	struct steps steps = { 0 };

	if (!pointer_split(&steps, pointer, arena))
		return NULL;
	for (size_t i = 0; node && i < steps.len; i++)
		node = child_at(node, steps.at[i], work);
	return node;
}

static bool has_sibling(struct extraction *ex, const char *key)
{
	if (!ex->reading->rule->format || !ex->reading->rule->format->flat)
		return node_at(ex->root, key, &ex->work, ex->reading->scratch) != NULL;
	if (!ex->siblings.len)
		node_each (child, ex->root)
			map_put(&ex->siblings, child->key, child);
	return map_get(&ex->siblings, str_of(key)) != NULL;
}

/* Takes a path from the clause's first lead that finds one, or else all of the text. */
static bool stays_inside(struct extraction *ex, const struct clause *clause, struct str text)
{
	const struct reading *reading = ex->reading;
	struct arena *scratch = reading->scratch;
	const char *from = reading->home;
	struct str groups[PATTERN_GROUPS];

	vec_each (lead, &clause->leads) {
		if (lead->find && pattern_find(lead->find, text, &(size_t){ 0 }, groups) &&
		    groups[1].data) {
			text = groups[1];
			break;
		}
	}
	text.len = str_skip_back(text, text.len, "\r\n");
	if (clause->from_file)
		from = path_dir(scratch, reading->unit->role.path);
	const char *path = path_join(scratch, from, str_copy(scratch, text).data);

	ex->work += leads_path_work(path);
	if (!is_within_limits(ex))
		return false;
	if (clause->suffix) {
		const char *other =
			arena_printf(scratch, "%s%s", path_clean(scratch, path), clause->suffix);

		if (probe_resolve(&reading->unit->probes, other, true, scratch).link)
			return false;
	}
	if (!text.len || *text.data == '~' || memchr(text.data, '\0', text.len))
		return false;
	return probe_resolve(&reading->unit->probes, path, true, scratch).where == PLACE_INSIDE;
}

static bool scalars_pass(struct extraction *ex, const struct clause *clause,
			 const struct node *node)
{
	if (!node_is_scalar(node)) {
		node_each (child, node)
			if (!is_within_limits(ex) || !scalars_pass(ex, clause, child))
				return false;
		return true;
	}
	if (!budget_allows(TEXT_COPIES * node->text.len))
		return false;
	if (clause->value && !pattern_matches(clause->value, node->text, NULL))
		return false;
	if (clause->sibling &&
	    !has_sibling(ex, text_replace(clause->sibling, "{value}", node->text.data,
					  ex->reading->scratch)))
		return false;
	return !clause->inside || stays_inside(ex, clause, node->text);
}

static bool step_names(struct str step, struct str name)
{
	if (step.len <= name.len)
		return str_eq(step, name);
	if (step.data[name.len] == '@' && memcmp(step.data, name.data, name.len) == 0)
		return true;
	size_t slash = step.len - name.len - 1;

	if (step.data[slash] != '/' || !str_eq(str_from(step, slash + 1), name))
		return false;
	/* "@scope/name" is another package than "name". */
	const char *before = memrchr(step.data, '/', slash);

	return *(before ? before + 1 : step.data) != '@';
}

/* Whether a name is a word of the format, such as "packages", and so is in every key. */
static bool is_spelt_in_globs(const struct clause *clause, struct str name)
{
	vec_each (glob, &clause->match)
		vec_each (step, glob)
			if (str_eq(str_of(*step), name))
				return true;
	return false;
}

/* A Python package's files spell its name with "_" or "." for "-", and in either case. */
static bool spells(struct str spelling, struct str name)
{
	if (spelling.len != name.len)
		return false;
	for (size_t i = 0; i < name.len; i++) {
		char c = spelling.data[i], usual = one_of(c, "_.") ? '-' : lower(c);

		if (name.data[i] != c && name.data[i] != usual)
			return false;
	}
	return true;
}

/* Only the package that the value belongs to counts, not those that it is nested in. */
static bool is_own_name(const struct clause *clause, const struct node *node, struct str name,
			size_t *work)
{
	if (is_spelt_in_globs(clause, name))
		return false;
	for (int up = 0; node && up < 3; up += node->type != NODE_LIST, node = node->parent) {
		const struct node *field =
			node->type == NODE_MAP ? child_at(node, str_of("name"), work) : NULL;
		bool listed = node->parent && node->parent->type == NODE_LIST;

		if (field && node_is_scalar(field))
			return listed ? spells(name, field->text) : str_eq(field->text, name);
		if (step_names(node->key, name))
			return true;
	}
	return false;
}

/* Returns the origin that a scalar has under a clause, or no data. */
static struct str origin_of(struct extraction *ex, const struct clause *clause,
			    const struct node *node)
{
	struct str groups[PATTERN_GROUPS];

	if (!node_is_scalar(node) || !pattern_matches(clause->origin, node->text, groups) ||
	    (groups[2].data && !is_own_name(clause, node, groups[2], &ex->work)))
		return (struct str){ 0 };
	return groups[1];
}

static bool applies(struct extraction *ex, const struct clause *clause, const struct node *node)
{
	if (clause->safe_link ||
	    (clause->has && !node_at(node, clause->has, &ex->work, ex->reading->scratch)))
		return false;
	if (clause->origin && !origin_of(ex, clause, node).data)
		return false;
	return !(clause->value || clause->sibling || clause->inside) ||
	       scalars_pass(ex, clause, node);
}

static struct str masked(const struct pattern *mask, struct str text, struct arena *arena)
{
	scoped(buf_free) struct buf out = { 0 };
	struct str groups[PATTERN_GROUPS];
	const char *kept = text.data;

	for (size_t offset = 0; pattern_find(mask, text, &offset, groups);) {
		buf_add(&out, kept, (size_t)(groups[0].data - kept));
		kept = groups[0].data + groups[0].len;
	}
	buf_add(&out, kept, (size_t)(text.data + text.len - kept));
	return str_copy(arena, buf_str(&out));
}

/* Copies a value without the parts that its clause leaves out of the digest. */
static struct node *shaped(const struct clause *clause, const struct node *node,
			   struct steps *steps, struct arena *arena)
{
	struct node *copy = arena_new(arena, struct node);

	*copy = (struct node){ .type = node->type, .key = node->key, .text = node->text };
	if (!budget_allows(TEXT_COPIES * node->text.len))
		return copy;
	if (clause->mask && node_is_scalar(node))
		copy->text = masked(clause->mask, node->text, arena);
	node_each (child, node) {
		vec_push(arena, steps, child->key);
		if (!key_globs_match(&clause->without, steps))
			node_attach(copy, shaped(clause, child, steps, arena));
		steps->len--;
	}
	return copy;
}

/* A control character becomes a long escape, each time that the value is shown. */
static size_t work_to_show(struct str text)
{
	enum {
		ESCAPE_WORK = 32
	};
	size_t work = text.len;

	for (size_t at = 0; at < text.len; at++)
		work += (unsigned char)text.data[at] < ' ' ? ESCAPE_WORK : 0;
	return work;
}

static struct digest digest_as_relative(const struct reading *reading, const struct node *node)
{
	scoped(buf_free) struct buf text = { 0 };
	struct arena *scratch = reading->scratch;
	const struct node *path = node->type == NODE_LIST ? node->first : node;

	if (!path || path->type != NODE_STRING || (path != node && path->next) ||
	    strlen(path->text.data) != path->text.len)
		return (struct digest){ { 0 } };
	const char *git_dir = path_dir(scratch, reading->unit->role.path);

	if (!streq(path_base(git_dir), ".git"))
		return (struct digest){ { 0 } };
	const char *root = reading->unit->probes.files->source->root;
	const char *top = path_dir(scratch, path_join(scratch, root, git_dir));
	const char *rest = path_within(path->text.data, top);

	/* At the start of a relative path, these would mean another folder. */
	if (!rest || !*rest || strchr("/~%:", *rest))
		return (struct digest){ { 0 } };
	struct node respelt = { .type = NODE_STRING, .text = str_of(rest) };
	struct node list = { .type = NODE_LIST, .first = &respelt, .last = &respelt };

	node_canonical(&text, path == node ? &respelt : &list);
	return digest_of(str_of("value"), buf_str(&text));
}

static void describe(struct extraction *ex, struct item *item, const struct clause *clause,
		     const struct node *node)
{
	const struct reading *reading = ex->reading;
	scoped(buf_free) struct buf text = { 0 };
	struct arena copies = { 0 };
	const struct node *judged = node;

	if (!reading->rule->format && !clause->mask)
		return;
	if (clause->mask || clause->without.len)
		judged = shaped(clause, node, &(struct steps){ 0 }, &copies);
	node_canonical(&text, judged);
	arena_free(&copies);
	item->entry.digest = digest_of(str_of("value"), buf_str(&text));
	if (clause->names == NAMES_FOLDER)
		item->entry.relative = digest_as_relative(reading, node);
	item->entry.value = "";
	ex->work += work_to_show(buf_str(&text));
	if (!is_within_limits(ex))
		return;

	/* Most git keys have one value, which reads better without its list. */
	if (reading->rule->format && reading->rule->format->flat && node->first &&
	    node->first == node->last)
		node = node->first;
	buf_resize(&text, 0);
	node_render(&text, node);
	if (!budget_allows(text.len))
		return;
	if (memchr(text.data, '\0', text.len)) {
		struct str raw = str_copy(reading->scratch, buf_str(&text));

		buf_resize(&text, 0);
		text_json(&text, raw);
		if (!budget_allows(text.len))
			return;
	}
	item->entry.value = arena_copy(&item->unit->arena, text.data, text.len);
	item->entry.line = node->line;
}

static void add_origin(struct extraction *ex, const struct clause *clause, struct str text,
		       unsigned line)
{
	if (clause->harmless || map_get(&ex->origins, text))
		return;
	struct arena *scratch = ex->reading->scratch;
	struct node origin = { .type = NODE_STRING, .line = line, .text = str_copy(scratch, text) };
	struct item *item =
		item_add(ex->reading, clause, arena_printf(scratch, "origin:%s", origin.text.data),
			 origin.text.data);

	map_put(&ex->origins, origin.text, item);
	describe(ex, item, clause, &origin);
	ex->items++;
}

static void add_value(struct extraction *ex, const struct clause *clause, const struct node *node)
{
	struct str origin = clause->origin ? origin_of(ex, clause, node) : (struct str){ 0 };

	if (origin.data) {
		add_origin(ex, clause, origin, node->line);
		return;
	}
	bool kept = clause->removal > ACTION_FLAG;

	if (clause->harmless && !kept && !clause->leads.len)
		return;
	struct item *item = item_add(ex->reading, clause, buf_str(&ex->key).data,
				     node->key.data ? node->key.data : "");
	bool exposed = leads_follow(ex->reading, item, clause, node, &ex->work);

	item->entry.harmless = clause->harmless && !exposed;
	item->silent = item->entry.harmless && !kept;
	describe(ex, item, clause, node);
	ex->items++;
	ex->work += ex->key.len;
}

static void descend(struct extraction *ex, const struct node *node,
		    const struct positions *positions, const struct clause *clause)
{
	const struct format *format = ex->reading->rule->format;
	const struct clause *decided = NULL;
	bool deeper = node == ex->root;

	/* Positions stay in the order of their clauses. */
	vec_each (position, positions) {
		if (position->step < position->glob->len)
			deeper = true;
		else if (!decided && applies(ex, position->clause, node))
			decided = clause = position->clause;
	}
	/* A file with no keys has no entry, but may still lead to other files. */
	if (node == ex->root && !node->first && clause->harmless)
		deeper = false;
	if (!deeper || node_is_scalar(node) || (format->flat && node != ex->root)) {
		add_value(ex, clause, node);
		return;
	}
	size_t len = ex->key.len;

	node_each (child, node) {
		scoped(arena_free) struct arena arena = { 0 };
		struct positions next = advance(positions, child->key, &arena);

		if (!is_within_limits(ex) ||
		    !budget_allows(2 * TEXT_COPIES * (len + child->key.len)))
			return;
		if (format->flat)
			buf_add(&ex->key, child->key.data, child->key.len);
		else
			pointer_add(&ex->key, child->key);
		descend(ex, child, &next, clause);
		buf_resize(&ex->key, len);
	}
}

bool extract_items(const struct reading *reading, struct node *root)
{
	static const struct strings whole;
	const struct rule *rule = reading->rule;
	struct extraction ex = { .reading = reading, .root = root };
	struct positions positions = { 0 };

	node_label(root, &rule->labels, reading->scratch);
	vec_each (clause, rule_clauses(rule)) {
		if (!clause->match.len)
			vec_push(reading->scratch, &positions,
				 (struct position){ clause, &whole, 0 });
		vec_each (glob, &clause->match) {
			struct position position = { clause, glob, 0 };

			vec_push(reading->scratch, &positions, position);
			if (is_any(&position))
				add_position(&positions, (struct position){ clause, glob, 1 },
					     reading->scratch);
		}
	}
	descend(&ex, root, &positions, &rule->base);
	buf_free(&ex.key);
	map_free(&ex.origins);
	map_free(&ex.siblings);
	return is_within_limits(&ex);
}
