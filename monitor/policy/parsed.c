/* The file has hostgate's version, then a checksum and a tree for each pack, then its own checksum.
 */
#include "policy/parsed.h"

#include "base/io.h"
#include "formats/format.h"

enum {
	MAX_FILE_BYTES = 16 << 20
};

static void encode_node(struct buf *out, const struct node *node)
{
	size_t children = 0;

	encode_number(out, node->type);
	encode_number(out, node->line);
	encode_str(out, node->key);
	if (node_is_scalar(node)) {
		encode_str(out, node->text);
		return;
	}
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
	if (node_is_scalar(node)) {
		node->text = decode_str(in);
		return node;
	}
	node->text = str_of("");
	for (size_t children = decode_count(in); children && !in->failed; children--)
		node_attach(node, decode_node(in, depth + 1, arena));
	return node;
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

	encode_node(&tree, root);
	encode_str(out, checksum_str(&checksum));
	encode_str(out, buf_str(&tree));
	return 0;
}

int parsed_packs_make(struct buf *out, const struct strings *paths, struct error *err)
{
	encode_str(out, str_of(HOSTGATE_VERSION));
	vec_each (path, paths) {
		int status = encode_pack(out, *path, err);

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
