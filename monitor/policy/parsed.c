/*
 * The file has hostgate's version, then a checksum and a tree for each pack, then its own checksum.
 */
#include "policy/parsed.h"

#include "base/io.h"
#include "policy/policy.h"

enum {
	MAX_FILE_BYTES = 16 << 20
};

static void encode_node(struct buf *out, const struct node *node)
{
	size_t children = 0;

	encode_number(out, node->type);
	encode_number(out, node->line);
	encode_str(out, node->key);
	encode_str(out, node->text);
	node_each (child, node)
		children++;
	encode_number(out, children);
	node_each (child, node)
		encode_node(out, child);
}

static struct node *decode_node(struct decoder *in, unsigned depth, struct arena *arena)
{
	struct node *node = arena_new(arena, struct node);

	if (depth > FORMAT_MAX_DEPTH)
		decode_fail(in);
	node->type = (enum node_type)decode_below(in, NODE_MAP + 1);
	node->line = (unsigned)decode_number(in);
	node->key = decode_str(in);
	node->text = decode_str(in);
	for (size_t children = decode_count(in); children && !in->failed; children--)
		node_attach(node, decode_node(in, depth + 1, arena));
	return node;
}

static void set_fields_aside(struct node *rule, struct arena *arena)
{
	scoped(buf_free) struct buf encoded = { 0 };
	struct node aside = { .type = NODE_MAP, .line = rule->line };
	struct node *field = rule->first;

	rule->first = rule->last = NULL;
	for (struct node *next; field; field = next) {
		bool waits = streq(field->key.data, "keys") || streq(field->key.data, "examples");

		next = field->next;
		field->next = NULL;
		node_attach(waits ? &aside : rule, field);
	}
	encode_node(&encoded, &aside);
	rule->text = str_copy(arena, buf_str(&encoded));
}

struct node *parsed_fields(struct str encoded, struct arena *arena)
{
	return decode_node(&(struct decoder){ .rest = encoded }, 0, arena);
}

static int encode_pack(struct buf *out, const char *path, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(buf_free) struct buf text = { 0 };
	scoped(buf_free) struct buf tree = { 0 };
	struct node *root = NULL;
	int status = io_load(&text, path, MAX_FILE_BYTES, err);

	if (status < 0)
		return status;
	status = yaml_read_unique(&root, buf_str(&text), &arena, err);
	if (status < 0)
		return error_wrap(err, status, "%s", path);
	struct checksum checksum = checksum_of(buf_str(&text));
	const struct node *rules = node_child(root, str_of("rules"));

	if (rules && rules->type == NODE_LIST)
		node_each (rule, rules)
			if (!node_child(rule, str_of("extends")))
				set_fields_aside(rule, &arena);
	encode_node(&tree, root);
	encode_str(out, checksum_str(&checksum));
	encode_str(out, buf_str(&tree));
	return 0;
}

int parsed_packs_make(struct buf *out, const char *data_dir, struct error *err)
{
	scoped(drop_policy) struct policy *policy = NULL;
	/* A mistake in what is set aside has to come out now. */
	int status = policy_load(&policy, &(struct dirs){ .data = data_dir }, NULL, err);

	if (status < 0)
		return status;
	encode_str(out, str_of(HOSTGATE_VERSION));
	vec_each (path, &policy->files) {
		status = encode_pack(out, *path, err);
		if (status < 0)
			return status;
	}
	encode_checksum(out);
	return 0;
}

void parsed_packs_open(struct parsed_packs *out, const char *data_dir)
{
	scoped(drop_mem) char *path = xasprintf("%s/rules.parsed", data_dir);
	struct error ignored;

	*out = (struct parsed_packs){ 0 };
	if (io_load(&out->file, path, MAX_FILE_BYTES, &ignored) < 0)
		return;
	out->trees = decode_checked(buf_str(&out->file));
	if (!str_eq(decode_str(&out->trees), str_of(HOSTGATE_VERSION)))
		decode_fail(&out->trees);
}

struct node *parsed_packs_find(const struct parsed_packs *packs, const struct checksum *text,
			       struct arena *arena)
{
	for (struct decoder in = packs->trees; in.rest.len;) {
		struct str checksum = decode_str(&in);
		struct decoder tree = { .rest = decode_str(&in) };

		if (!str_eq(checksum, checksum_str(text)))
			continue;
		struct node *root = decode_node(&tree, 0, arena);

		return tree.failed ? NULL : root;
	}
	return NULL;
}

void parsed_packs_close(struct parsed_packs *packs)
{
	buf_free(&packs->file);
	*packs = (struct parsed_packs){ 0 };
}
