/* The sets of texts that words may come to, and the variables that hold them. */
#include "base/path.h"
#include "calls/resolver.h"

/* What keeping one more text costs, apart from its bytes. */
enum {
	TEXT_COST = 16
};

struct variable_slot {
	struct strings value;
	const struct bindings *met; /* Marks it as seen during one pass over those bindings. */
};

bool resolver_spend(struct resolver *r, size_t work)
{
	if (work >= r->fuel || budget_exceeded())
		r->fuel = 0;
	else
		r->fuel -= work;
	return r->fuel > 0;
}

struct strings value_of(struct resolver *r, const char *text)
{
	struct strings value = { 0 };

	value_add(r, &value, text);
	return value;
}

void value_add(struct resolver *r, struct strings *value, const char *text)
{
	if (!resolver_spend(r, TEXT_COST + strlen(text)))
		text = MARK_UNKNOWN;
	if (strings_has(value, text))
		return;
	if (value->len < VALUE_MAX_TEXTS)
		vec_push(&r->arena, value, text);
	else
		value->at[value->len - 1] = MARK_UNKNOWN;
}

struct strings value_union(struct resolver *r, struct strings a, struct strings b)
{
	struct strings both = { 0 };

	if (!a.len || !b.len)
		return a.len ? a : b;
	vec_each (text, &a)
		value_add(r, &both, *text);
	vec_each (text, &b)
		value_add(r, &both, *text);
	return both;
}

struct strings value_map(struct resolver *r, struct strings value, value_mapper *mapper)
{
	struct strings mapped = { 0 };

	vec_each (text, &value)
		value_add(r, &mapped, mapper(r, *text));
	return mapped;
}

static void extend(struct resolver *r, struct buf *buf, const char *text)
{
	buf_adds(buf, r->fuel && resolver_spend(r, 1 + strlen(text)) ? text : MARK_UNKNOWN);
}

void draft_add_text(struct resolver *r, struct draft *draft, const char *text)
{
	for (size_t i = 0; i <= draft->more; i++)
		extend(r, &draft->texts[i], text);
}

void draft_add(struct resolver *r, struct draft *draft, struct strings value)
{
	size_t count = draft->more + 1;

	if (!value.len || value.len * count > VALUE_MAX_TEXTS) {
		draft_add_text(r, draft, MARK_UNKNOWN);
		return;
	}
	/* Backwards, so that the first texts are copied before they grow. */
	for (size_t i = value.len * count; i-- > 0;) {
		if (i >= count)
			extend(r, &draft->texts[i], buf_str(&draft->texts[i % count]).data);
		extend(r, &draft->texts[i], value.at[i / count]);
	}
	draft->more = value.len * count - 1;
}

struct strings draft_finish(struct resolver *r, struct draft *draft)
{
	struct strings value = { 0 };

	for (size_t i = 0; i <= draft->more; i++) {
		value_add(r, &value, arena_strdup(&r->arena, buf_str(&draft->texts[i]).data));
		buf_free(&draft->texts[i]);
	}
	return value;
}

struct strings text_split(struct resolver *r, const char *text, const char *separators)
{
	struct strings parts = { 0 };

	for (size_t len; *(text += strspn(text, separators)); text += len) {
		len = strcspn(text, separators);
		resolver_spend(r, 1 + len);
		vec_push(&r->arena, &parts, arena_copy(&r->arena, text, len));
	}
	return parts;
}

const char *text_join(struct resolver *r, const struct strings *words, size_t first)
{
	scoped(buf_free) struct buf text = { 0 };

	for (size_t i = first; i < words->len; i++) {
		extend(r, &text, i > first ? MARK_SPLIT : "");
		extend(r, &text, words->at[i]);
	}
	return arena_strdup(&r->arena, buf_str(&text).data);
}

const char *text_blanks(struct resolver *r, const char *text)
{
	char *copy = arena_strdup(&r->arena, text);

	for (char *mark = copy; (mark = strchr(mark, *MARK_SPLIT));)
		*mark = ' ';
	return copy;
}

/* Returns text without the slashes that end it. */
static const char *trim_slashes(struct resolver *r, const char *text)
{
	size_t len = strlen(text);

	while (len > 1 && text[len - 1] == '/')
		len--;
	return arena_copy(&r->arena, text, len);
}

const char *text_dirname(struct resolver *r, const char *text)
{
	const char *path = trim_slashes(r, text), *dir = path_dir(&r->arena, path);

	if (text_is_dynamic(path_base(path)))
		return strchr(path, *MARK_UNKNOWN) ? MARK_UNKNOWN : MARK_GIVEN;
	if (streq(path, MARK_ROOT))
		return MARK_ROOT "/..";
	return *dir ? dir : ".";
}

const char *text_basename(struct resolver *r, const char *text)
{
	const char *path = trim_slashes(r, text);

	return path_base(streq(path, MARK_ROOT) ? r->site->root : path);
}

const char *text_from_site(struct resolver *r, const char *path)
{
	return path ? path_join(&r->arena, MARK_ROOT, path) : MARK_UNKNOWN;
}

static const char *fold_path(struct resolver *r, const char *path)
{
	const char *inside = path_within(path, MARK_ROOT);

	if (text_is_dynamic(path))
		return strchr(path, *MARK_UNKNOWN) ? MARK_UNKNOWN : MARK_GIVEN;
	if (!inside)
		return path_clean(&r->arena, path);
	return text_from_site(r, path_clean(&r->arena, inside + strspn(inside, "/")));
}

struct strings value_locate(struct resolver *r, const char *text, bool fold)
{
	struct strings folders = variable_get(r, "PWD"), paths = { 0 };

	vec_each (folder, &folders) {
		const char *path = r->fuel ? path_join(&r->arena, *folder, text) : MARK_UNKNOWN;

		value_add(r, &paths, fold ? fold_path(r, path) : path);
	}
	return paths.len ? paths : value_of(r, MARK_UNKNOWN);
}

static struct variable_slot *slot_for(struct resolver *r, const char *name)
{
	struct variable_slot *slot = map_get(&r->variables, str_of(name));

	if (!slot) {
		slot = arena_new(&r->arena, struct variable_slot);
		map_put(&r->variables, str_copy(&r->arena, str_of(name)), slot);
	}
	return slot;
}

static void assign(struct resolver *r, struct variable_slot *slot, struct strings value)
{
	resolver_spend(r, TEXT_COST);
	vec_push(&r->arena, &r->trail, (struct binding){ slot, slot->value });
	slot->value = value;
}

struct strings variable_get(struct resolver *r, const char *name)
{
	const struct variable_slot *slot = map_get(&r->variables, str_of(name));

	return slot ? slot->value : (struct strings){ 0 };
}

void variable_set(struct resolver *r, const char *name, struct strings value)
{
	assign(r, slot_for(r, name), value);
}

void variable_save(struct resolver *r, struct bindings *saved, const char *name)
{
	struct variable_slot *slot = slot_for(r, name);

	vec_push(&r->arena, saved, (struct binding){ slot, slot->value });
}

void variables_restore(struct resolver *r, const struct bindings *saved)
{
	for (size_t i = saved->len; i-- > 0;)
		assign(r, saved->at[i].slot, saved->at[i].value);
}

void variables_undo(struct resolver *r, size_t mark)
{
	while (r->trail.len > mark) {
		const struct binding *former = &r->trail.at[--r->trail.len];

		former->slot->value = former->value;
	}
}

void variables_branch(struct resolver *r, size_t mark, struct bindings *outcomes)
{
	for (size_t i = mark; i < r->trail.len; i++) {
		struct variable_slot *slot = r->trail.at[i].slot;

		if (slot->met != outcomes)
			vec_push(&r->arena, outcomes, (struct binding){ slot, slot->value });
		slot->met = outcomes;
	}
	for (size_t i = mark; i < r->trail.len; i++)
		r->trail.at[i].slot->met = NULL;
	variables_undo(r, mark);
}

void variables_merge(struct resolver *r, const struct bindings *outcomes, bool optional)
{
	vec_each (outcome, outcomes) {
		struct variable_slot *slot = outcome->slot;

		if (optional || slot->met == outcomes)
			assign(r, slot, value_union(r, slot->value, outcome->value));
		else
			assign(r, slot, outcome->value);
		slot->met = outcomes;
	}
	vec_each (outcome, outcomes)
		outcome->slot->met = NULL;
}
