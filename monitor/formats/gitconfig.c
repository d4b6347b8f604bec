/*
 * Git's configuration syntax.
 *
 * Git hands keys and values on as C strings, so a NUL cuts either short, and it does
 * here too. Before 2.45, git turned an unquoted tab within a value into a space. It is
 * kept here, so that values which any version tells apart are different.
 */
#include "formats/gitconfig.h"

#include "formats/builder.h"

struct reader {
	struct builder tree;
	struct str text;
	size_t at;
	size_t last; /* Where the character that was last taken starts. */
	unsigned line;
	struct buf section; /* With its final dot. */
	size_t header_start, header_end;
};

static void drop_reader(struct reader *in)
{
	buf_free(&in->section);
	builder_free(&in->tree);
}

/* CRLF and the end of the file are both a newline. */
static int take(struct reader *in)
{
	in->line += in->last < in->at && in->text.data[in->at - 1] == '\n';
	in->last = in->at;
	if (in->at == in->text.len)
		return '\n';
	in->at += str_at(in->text, in->at) == '\r' && str_at(in->text, in->at + 1) == '\n';
	return str_at(in->text, in->at++);
}

static int fail(struct reader *in, const char *cause)
{
	return builder_fail(&in->tree, in->line, "%s", cause);
}

static bool is_name_char(int c)
{
	return is_alnum(c) || c == '-';
}

static void skip_line(struct reader *in)
{
	while (take(in) != '\n')
		continue;
}

/* Reads up to the closing bracket; c is the space after the section's name. */
static int read_subsection(struct reader *in, int c)
{
	while (one_of(c, " \t\r"))
		c = take(in);
	if (c != '"')
		return fail(in, "expected a subsection in double quotes");
	buf_addc(&in->section, '.');
	while ((c = take(in)) != '"') {
		if (c == '\\')
			c = take(in);
		if (c == '\n')
			return fail(in, "a subsection's quotes are not closed");
		buf_addc(&in->section, (char)c);
	}
	return take(in) == ']' ? 0 : fail(in, "expected ']' after the subsection");
}

static int read_header(struct reader *in)
{
	int c, status = 0;

	in->header_start = in->last;
	buf_resize(&in->section, 0);
	while (is_name_char(c = take(in)) || c == '.')
		buf_addc(&in->section, lower(c));
	if (one_of(c, " \t\r"))
		status = read_subsection(in, c);
	else if (c != ']' || !in->section.len)
		status = fail(in, "invalid section header");
	buf_addc(&in->section, '.');
	in->header_end = in->at;
	return status;
}

static int read_escape(struct reader *in)
{
	int c = take(in);

	if (c == '\n' || simple_escape(&in->tree.text, c, "tbn\\\"", "\t\b\n\\\""))
		return 0;
	return fail(in, "a value has an invalid escape");
}

/* Decodes what follows "=" into tree.text. */
static int read_value(struct reader *in)
{
	struct buf *value = &in->tree.text;
	size_t kept = 0; /* Its length without trailing white space. */
	bool quoted = false;

	buf_resize(value, 0);
	for (int c; (c = take(in)) != '\n';) {
		if (!quoted && one_of(c, "#;")) {
			skip_line(in);
			break;
		}
		if (!quoted && one_of(c, SPACES)) {
			if (value->len)
				buf_addc(value, (char)c);
			continue;
		}
		if (c == '"')
			quoted = !quoted;
		else if (c != '\\')
			buf_addc(value, (char)c);
		else if (read_escape(in) < 0)
			return -EINVAL;
		kept = value->len;
	}
	buf_resize(value, kept);
	return quoted ? fail(in, "a value's quotes are not closed") : 0;
}

/* c is the first letter of the name. */
static int read_setting(struct reader *in, struct git_settings *out, int c)
{
	struct buf *text = &in->tree.text;
	struct git_setting setting = {
		.line = in->line,
		.start = in->last,
		.header_start = in->header_start,
		.header_end = in->header_end,
	};

	buf_resize(text, 0);
	buf_add(text, in->section.data, in->section.len);
	for (; is_name_char(c); c = take(in))
		buf_addc(text, lower(c));
	setting.key = arena_strdup(in->tree.arena, text->data);
	in->tree.bytes += text->len;
	in->tree.nodes++;
	while (one_of(c, BLANKS))
		c = take(in);
	if (c != '\n') {
		int status = c == '=' ? read_value(in) : fail(in, "expected '=' after the name");

		if (status < 0)
			return status;
		setting.value = arena_strdup(in->tree.arena, text->data);
	}
	setting.end = in->last;
	if (out->len == out->cap && !budget_allows(2 * out->cap * sizeof(setting)))
		return builder_check(&in->tree, 1);
	vec_push(in->tree.arena, out, setting);
	return builder_check(&in->tree, 1);
}

int gitconfig_list(struct git_settings *out, struct str text, struct arena *arena,
		   struct error *err)
{
	scoped(drop_reader) struct reader in = {
		.tree = { .arena = arena, .err = err },
		.text = text,
		.line = 1,
	};
	int status = builder_start(&in.tree, &text);

	in.at = in.last = in.text.len - text.len;
	while (status == 0 && in.at < in.text.len) {
		int c = take(&in);

		if (one_of(c, "#;"))
			skip_line(&in);
		else if (c == '[')
			status = read_header(&in);
		else if (is_letter(c))
			status = read_setting(&in, out, c);
		else if (!one_of(c, SPACES))
			status = fail(&in, "expected a section header or a name");
	}
	return status;
}

int gitconfig_read(struct node **root, struct str text, struct arena *arena, struct error *err)
{
	scoped(builder_free) struct builder tree = { .arena = arena, .err = err };
	scoped(arena_free) struct arena scratch = { 0 };
	struct git_settings settings = { 0 };
	int status = gitconfig_list(&settings, text, &scratch, err);

	if (status < 0)
		return status;
	*root = builder_add(&tree, NULL, 1);
	vec_each (setting, &settings) {
		if (budget_exceeded())
			break;
		struct node *list =
			builder_open(&tree, *root, str_of(setting->key), NODE_LIST, setting->line);
		struct node *item = builder_add(&tree, list, setting->line);

		builder_set(&tree, item, setting->value ? NODE_STRING : NODE_BOOL,
			    str_of(setting->value ? setting->value : "true"));
		item->key_start = item->start = setting->start;
		list->key_start = list->start = list->first->start;
		list->end = item->end = setting->end;
	}
	return builder_check(&tree, 1);
}

/* As read_gitfile_gently in git's setup.c, which takes all but the last line ends for the path. */
const char *gitfile_target(struct str text, struct arena *arena)
{
	static const char label[] = "gitdir: ";
	size_t start = strlen(label), end = str_skip_back(text, text.len, "\r\n");

	if (!str_starts(text, label) || end <= start)
		return NULL;
	return str_copy(arena, str_slice(text, start, end)).data;
}
