/*
 * INI files as Python's configparser and iniconfig read them: /section/key.
 *
 * Where the two differ, the tree shows what either would act on, or the file is refused.
 * Keys are in lower case, a repeated key is the list of its values, repeated sections
 * are one, and every section has the keys of [DEFAULT].
 */
#include "formats/builder.h"

struct reader {
	struct builder tree;
	struct node *root, *section;
	struct node *value; /* Being gathered in tree.text. */
	size_t indent;	    /* Of that value's key. */
	unsigned line;
};

static int fail(struct reader *in, const char *cause)
{
	return builder_fail(&in->tree, in->line, "%s", cause);
}

/* Python strips these as well, but which of them count as indentation depends on the tool. */
static bool starts_with_odd_space(struct str text)
{
	return str_at(text, 0) == 0x1f ||
	       (!one_of(str_at(text, 0), BLANKS) && unicode_skip_spaces(text, 0));
}

static int check_name(struct reader *in, struct str name)
{
	if (!name.len)
		return fail(in, "a name is empty");
	for (; name.len; name = str_from(name, 1))
		if (starts_with_odd_space(name))
			return fail(in, "a name has white space other than spaces and tabs");
	return 0;
}

static void finish_value(struct reader *in)
{
	struct str text = buf_str(&in->tree.text);

	text.len = str_skip_back(text, text.len, "\n");
	if (in->value)
		builder_set(&in->tree, in->value, NODE_STRING, text);
	in->value = NULL;
	buf_resize(&in->tree.text, 0);
}

static int read_header(struct reader *in, struct str line)
{
	/* iniconfig cuts a comment off first; configparser goes by the line's last "]". */
	size_t comment = str_find(line, 0, "#;");
	struct str header = str_trim(str_slice(line, 0, comment), BLANKS);

	if (header.data[header.len - 1] != ']' || str_find(line, comment, "]") < line.len)
		return fail(in, "it is not clear where the section's name ends");
	struct str name = str_trim(str_slice(header, 1, header.len - 1), BLANKS);

	in->section = builder_open(&in->tree, in->root, name, NODE_MAP, in->line);
	return check_name(in, name);
}

static int read_pair(struct reader *in, struct str line)
{
	size_t split = str_find(line, 0, "=:");
	struct str name = str_trim(str_slice(line, 0, split), BLANKS);
	struct buf *text = &in->tree.text;

	if (split == line.len)
		return fail(in, "expected '=' or ':' after the name");
	if (!in->section)
		return fail(in, "a key comes before any section");
	for (size_t i = 0; i < name.len; i++)
		buf_addc(text, lower(name.data[i]));
	in->value = builder_append(&in->tree, in->section, buf_str(text), in->line);
	buf_replace(text, 0, text->len, str_trim(str_from(line, split + 1), BLANKS));
	return check_name(in, name);
}

static int read_line(struct reader *in, struct str line)
{
	size_t indent = str_skip(line, 0, BLANKS);

	line = str_trim(line, BLANKS);
	if (has_odd_break(line))
		return fail(in, "a character here ends the line for some tools and not for others");
	if (starts_with_odd_space(line))
		return fail(in, "the line starts with white space other than spaces and tabs");
	if (one_of(str_at(line, 0), "#;") || (!line.len && !in->value))
		return 0;
	if (in->value && (!line.len || indent > in->indent)) {
		buf_addc(&in->tree.text, '\n');
		buf_add(&in->tree.text, line.data, line.len);
		return 0;
	}
	finish_value(in);
	in->indent = indent;
	return line.data[0] == '[' ? read_header(in, line) : read_pair(in, line);
}

int ini_read(struct node **root, struct str text, struct arena *arena, struct error *err)
{
	scoped(builder_free) struct reader in = { .tree = { .arena = arena, .err = err } };
	int status = builder_start(&in.tree, &text);

	*root = in.root = builder_add(&in.tree, NULL, 1);
	for (struct str line; status == 0 && str_take_line(&text, &line);) {
		in.line++;
		status = read_line(&in, line);
		if (status == 0)
			status = builder_check(&in.tree, 1);
	}
	finish_value(&in);
	const struct node *defaults = builder_get(&in.tree, in.root, str_of("DEFAULT"));

	node_each (section, in.root)
		if (status == 0 && defaults && section != defaults)
			status = builder_merge(&in.tree, section, defaults, 2);
	return status;
}
