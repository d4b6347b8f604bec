/*
 * jsonc.c: putting our parts into a JSONC file of the person's, and taking them out.
 *
 * A part is a member of the top object, or for hooks an item of a list in {"hooks": {EVENT: []}}.
 * It is known by a digest of its key and value, since a program that saves its settings keeps
 * neither their layout nor any mark of ours.
 *
 * The undo records have the digest of each part, and last that of the whole file as it was written.
 * A backup without the parts is kept beside them. A file that is still as it was written goes back
 * to the backup; any other only gets its old values back.
 */
#include "base/io.h"
#include "formats/format.h"
#include "integrate/edit.h"
#include "integrate/protocol.h"

#define HOOKS "/hooks"

/* A file's text, and the tree of just that text. */
struct document {
	struct setup *setup;
	const struct setup_edit *edit;
	struct str text;
	struct node *root;
};

struct part {
	const struct node *node;
	const char *pointer; /* To the member, or to the item's list. */
	const char *digest;
};

struct parts {
	VEC(struct part);
};

static int parse(struct document *doc, struct str text)
{
	struct setup *setup = doc->setup;

	doc->text = str_copy(setup->arena, text);
	bool blank = strspn(doc->text.data, " \t\r\n") == text.len;
	int status = format_find("jsonc")->read(&doc->root, blank ? str_of("{}") : doc->text,
						setup->arena, setup->err);

	if (status < 0)
		return error_wrap(setup->err, status, "%s", doc->edit->path);
	if (doc->root->type != NODE_MAP)
		return error_say(setup->err, EINVAL, "%s does not hold a JSON object",
				 doc->edit->path);
	return 0;
}

/* Makes what is at pointer read as it does in donor. */
static int splice_from(struct document *doc, const char *pointer, struct str donor)
{
	scoped(buf_free) struct buf text = { 0 };
	struct error *err = doc->setup->err;

	buf_add(&text, doc->text.data, doc->text.len);
	int status = format_splice(&text, format_find("jsonc"), NULL, pointer, donor, err);

	if (status < 0)
		return error_wrap(err, status, "%s: %s", doc->edit->path, pointer);
	return parse(doc, buf_str(&text));
}

static const struct node *find(const struct document *doc, const char *pointer)
{
	return node_find(doc->root, pointer, doc->setup->arena);
}

static struct part part_of(struct setup *setup, const char *parent, struct str key,
			   const struct node *node)
{
	scoped(buf_free) struct buf text = { 0 };

	pointer_add(&text, key);
	const char *pointer = arena_printf(setup->arena, "%s%s", parent, text.data);

	node_canonical(&text, node);
	return (struct part){ node, pointer, record_digest(setup, buf_str(&text)) };
}

static struct parts members_of(const struct document *doc)
{
	struct parts parts = { 0 };

	node_each (member, doc->root)
		vec_push(doc->setup->arena, &parts, part_of(doc->setup, "", member->key, member));
	return parts;
}

static struct parts parts_of(const struct document *doc)
{
	if (doc->edit->kind == EDIT_SETTINGS)
		return members_of(doc);
	const struct node *events = find(doc, HOOKS);
	struct parts parts = { 0 };

	if (!events || events->type != NODE_MAP)
		return parts;
	node_each (list, events)
		if (list->type == NODE_LIST)
			node_each (item, list)
				vec_push(doc->setup->arena, &parts,
					 part_of(doc->setup, HOOKS, list->key, item));
	return parts;
}

static const struct part *find_part(const struct document *doc, const char *digest)
{
	struct parts parts = parts_of(doc);

	vec_each (part, &parts)
		if (streq(part->digest, digest))
			return part;
	return NULL;
}

/* With a backup, a setting gets its old value, and a list that is new and now empty goes too. */
static int remove_part(struct document *doc, const char *digest, const struct document *backup)
{
	scoped(buf_free) struct buf text = { 0 };
	const struct part *part = find_part(doc, digest);

	if (!part)
		return 0;
	if (backup) {
		const struct node *list = part->node->parent;
		bool list_goes = list->first == list->last && !find(backup, part->pointer);

		if (doc->edit->kind == EDIT_SETTINGS || list_goes)
			return splice_from(doc, part->pointer, backup->text);
	}
	buf_add(&text, doc->text.data, doc->text.len);
	json_cut_item(&text, part->node);
	return parse(doc, buf_str(&text));
}

/* Items have no labels but their places, so the donor has all of the list and then the new one. */
static int append_hook(struct document *doc, const struct part *hook)
{
	scoped(buf_free) struct buf donor = { 0 };
	struct setup *setup = doc->setup;
	const struct node *old_events = find(doc, HOOKS), *old = find(doc, hook->pointer);
	struct node list = { .type = NODE_LIST, .key = hook->node->parent->key };
	struct node events = { .type = NODE_MAP, .key = str_of("hooks"), .first = &list };
	struct node last = *hook->node, **next = &list.first;
	size_t place = 1;

	if (old_events && old_events->type != NODE_MAP)
		return error_say(setup->err, EINVAL, "%s: " HOOKS " is not an object",
				 doc->edit->path);
	if (old && old->type != NODE_LIST)
		return error_say(setup->err, EINVAL, "%s: %s is not a list", doc->edit->path,
				 hook->pointer);
	for (const struct node *theirs = old ? old->first : NULL; theirs; theirs = theirs->next) {
		*next = arena_new(setup->arena, struct node);
		**next = *theirs;
		next = &(*next)->next;
		place += !node_is_scalar(theirs);
	}
	last.next = NULL;
	*next = &last;
	node_render(&donor, &(struct node){ .type = NODE_MAP, .first = &events });
	buf_addc(&donor, '\n');
	return splice_from(doc, arena_printf(setup->arena, "%s/#%zu", hook->pointer, place),
			   buf_str(&donor));
}

static int add_hooks(struct document *doc, const struct document *wanted)
{
	struct strings recorded = records_digests(doc->setup, doc->edit->path);
	struct parts hooks = parts_of(wanted);
	int status = 0;

	vec_each (hook, &hooks)
		if (status == 0 && !find_part(doc, hook->digest))
			status = append_hook(doc, hook);
	/* Those of a hostgate that was in another place. */
	vec_each (digest, &recorded)
		if (status == 0 && !find_part(wanted, *digest))
			status = remove_part(doc, *digest, NULL);
	return status;
}

int jsonc_add(struct str *out, struct setup *setup, const struct setup_edit *edit, struct str now)
{
	struct document doc = { .setup = setup, .edit = edit }, wanted = doc;
	int status = parse(&doc, now);

	if (status == 0)
		status = parse(&wanted, str_of(edit->text));
	if (status != 0)
		return status;
	struct parts members = members_of(&wanted);

	/* A setting replaces the person's. Hooks only add what is missing. */
	vec_each (member, &members) {
		if (edit->kind == EDIT_HOOKS && find(&doc, member->pointer))
			continue;
		status = splice_from(&doc, member->pointer, wanted.text);
		if (status < 0)
			return status;
	}
	if (edit->kind == EDIT_HOOKS)
		status = add_hooks(&doc, &wanted);
	*out = doc.text;
	return status;
}

const char *jsonc_backup_path(struct setup *setup, const char *path)
{
	return arena_printf(setup->arena, "%s/setup-%.16s.json", setup->dirs->state,
			    record_digest(setup, str_of(path)));
}

int jsonc_remove(struct str *out, struct setup *setup, const struct setup_edit *edit,
		 struct str now)
{
	scoped(buf_free) struct buf saved = { 0 };
	struct document doc = { .setup = setup, .edit = edit }, backup = doc;
	struct strings recorded = records_digests(setup, edit->path);

	*out = now;
	if (!recorded.len)
		return 0;
	int status =
		io_load(&saved, jsonc_backup_path(setup, edit->path), FORMAT_MAX_BYTES, setup->err);

	if (status < 0 && status != -ENOENT)
		return status;
	if (status == 0 && streq(recorded.at[recorded.len - 1], record_digest(setup, now))) {
		*out = str_copy(setup->arena, buf_str(&saved));
		return 0;
	}
	status = parse(&doc, now);
	if (status == 0)
		status = parse(&backup, buf_str(&saved));
	for (size_t i = 0; status == 0 && i < recorded.len; i++)
		status = remove_part(&doc, recorded.at[i], &backup);
	*out = doc.text;
	return status;
}

int jsonc_back_up(struct strings *digests, struct setup *setup, const struct setup_edit *edit,
		  struct str now)
{
	struct document wanted = { .setup = setup, .edit = edit };
	struct str theirs;
	int status = jsonc_remove(&theirs, setup, edit, now);

	if (status == 0)
		status = records_mkdirs(setup, setup->dirs->state);
	if (status == 0)
		status = parse(&wanted, str_of(edit->text));
	if (status != 0)
		return status;
	struct parts parts = parts_of(&wanted);

	vec_each (part, &parts)
		vec_push(setup->arena, digests, part->digest);
	return io_save(jsonc_backup_path(setup, edit->path), theirs, 0600, setup->err);
}
