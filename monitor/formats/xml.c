/*
 * XML, through expat. A DTD is refused, and with it every entity but the predefined.
 *
 * An element is a map of "@attribute", "#text" and its children by local name, or a
 * string if it has only text. A child with an identifying attribute is "name[value]",
 * so that it keeps its key when reordered. A key that is taken gets "#2", "#3" and so on.
 */
#include "formats/builder.h"

#include <expat.h>

struct reader {
	struct builder tree;
	XML_Parser parser;
	struct node *element;
	struct buf content; /* The text so far of every open element, outermost first. */
	int status;
	size_t depth;
};

static void drop_reader(struct reader *in)
{
	XML_ParserFree(in->parser);
	buf_free(&in->content);
	builder_free(&in->tree);
}

static unsigned line(const struct reader *in)
{
	return (unsigned)XML_GetCurrentLineNumber(in->parser);
}

static void stop_on(struct reader *in, int status)
{
	if (status < 0) {
		in->status = status;
		XML_StopParser(in->parser, XML_FALSE);
	}
}

static const char *identity(const char **attributes)
{
	static const char *const names[] = { "name", "id", "key", "Include", "Name" };

	for (size_t i = 0; i < countof(names); i++)
		for (const char **pair = attributes; *pair; pair += 2)
			if (streq(pair[0], names[i]))
				return pair[1];
	return NULL;
}

static struct node *add_element(struct reader *in, const char *name, const char **attributes)
{
	struct buf *key = &in->tree.text;
	const char *colon = strrchr(name, ':');
	const char *value = in->element->parent ? identity(attributes) : NULL;

	buf_resize(key, 0);
	buf_adds(key, colon ? colon + 1 : name);
	if (value)
		buf_printf(key, "[%s]", value);
	struct node *first = builder_get(&in->tree, in->element, buf_str(key));

	/* The first of a name counts those that follow it. */
	if (first)
		buf_printf(key, "#%u", ++first->mark + 1);
	return builder_put(&in->tree, in->element, buf_str(key), line(in));
}

static void on_start(void *data, const char *name, const char **attributes)
{
	struct reader *in = data;
	struct buf *key = &in->tree.text;

	in->element = add_element(in, name, attributes);
	/* XML has no NUL, so one can mark where this element's text starts. */
	buf_addc(&in->content, '\0');
	for (const char **pair = attributes; *pair && !budget_exceeded(); pair += 2) {
		buf_replace(key, 0, key->len, str_of("@"));
		buf_adds(key, pair[0]);
		builder_set(&in->tree, builder_put(&in->tree, in->element, buf_str(key), line(in)),
			    NODE_STRING, str_of(pair[1]));
	}
	stop_on(in, builder_check(&in->tree, ++in->depth));
}

static void on_text(void *data, const char *text, int len)
{
	buf_add(&((struct reader *)data)->content, text, (size_t)len);
}

static void on_end(void *data, const char *name)
{
	struct reader *in = data;
	struct node *element = in->element;
	const char *mark = memrchr(in->content.data, '\0', in->content.len);
	struct str text = str_trim(str_of(mark + 1), SPACES);

	(void)name;
	if (!element->first)
		builder_set(&in->tree, element, NODE_STRING, text);
	else if (text.len)
		builder_set(&in->tree,
			    builder_put(&in->tree, element, str_of("#text"), element->line),
			    NODE_STRING, text);
	buf_resize(&in->content, (size_t)(mark - in->content.data));
	in->element = element->parent;
	in->depth--;
}

static void on_doctype(void *data, const char *name, const char *system, const char *public,
		       int has_subset)
{
	struct reader *in = data;

	(void)name, (void)system, (void)public, (void)has_subset;
	stop_on(in, builder_fail(&in->tree, line(in),
				 "a DTD can change what the file says, and is not read"));
}

/* expat gathers all of a tag's attributes before it reports any, so they are counted beforehand. */
static int check_attributes(struct reader *in, struct str text)
{
	struct builder count = { .err = in->tree.err };

	for (size_t at = 0; at < text.len; at++)
		count.nodes += text.data[at] == '=';
	return builder_check(&count, 0);
}

int xml_read(struct node **root, struct str text, struct arena *arena, struct error *err)
{
	scoped(drop_reader) struct reader in = {
		.tree = { .arena = arena, .err = err },
		.parser = XML_ParserCreate(NULL),
		.depth = 1,
	};
	int status = builder_check_size(&in.tree, text);

	if (status == 0)
		status = check_attributes(&in, text);
	if (status < 0)
		return status;
	if (!in.parser)
		out_of_memory();
	*root = in.element = builder_add(&in.tree, NULL, 1);
	XML_SetUserData(in.parser, &in);
	XML_SetElementHandler(in.parser, on_start, on_end);
	XML_SetCharacterDataHandler(in.parser, on_text);
	XML_SetStartDoctypeDeclHandler(in.parser, on_doctype);
	if (XML_Parse(in.parser, text.data, (int)text.len, XML_TRUE) == XML_STATUS_OK || in.status)
		return in.status;
	if (XML_GetErrorCode(in.parser) == XML_ERROR_NO_MEMORY)
		budget_fail();
	return builder_fail(&in.tree, line(&in), "%s",
			    XML_ErrorString(XML_GetErrorCode(in.parser)));
}
