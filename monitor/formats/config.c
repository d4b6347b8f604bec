#include "formats/config.h"

#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/format.h"

#include <glob.h>

int config_load(const char *path, config_reader *read, void *context, struct arena *arena,
		struct error *err)
{
	scoped(buf_free) struct buf text = { 0 };
	struct node *root;
	int status = io_load(&text, path, FORMAT_MAX_BYTES, err);

	if (status < 0)
		return status;
	status = yaml_read_unique(&root, str_copy(arena, buf_str(&text)), arena, err);
	if (status == 0)
		status = config_fields(root, read, context, err);
	return status < 0 ? error_wrap(err, status, "%s", path) : 0;
}

int config_fields(const struct node *map, config_reader *read, void *context, struct error *err)
{
	if (map->type != NODE_MAP && map->type != NODE_NULL)
		return error_say(err, EINVAL, "line %u: expected a map", map->line);
	node_each (field, map) {
		int status = read(context, field, err);

		if (status < 0)
			return status;
	}
	return 0;
}

int config_text(const char **out, const struct node *node, struct error *err)
{
	if (!node_is_scalar(node) || node->type == NODE_NULL ||
	    strlen(node->text.data) != node->text.len)
		return error_say(err, EINVAL, "line %u: expected a string", node->line);
	*out = node->text.data;
	return 0;
}

int config_bool(bool *out, const struct node *node, struct error *err)
{
	if (node->type != NODE_BOOL)
		return error_say(err, EINVAL, "line %u: expected true or false", node->line);
	*out = streq(node->text.data, "true");
	return 0;
}

int config_texts(struct strings *out, const struct node *node, struct arena *arena,
		 struct error *err)
{
	bool list = node->type == NODE_LIST || node->type == NODE_NULL;

	for (const struct node *item = list ? node->first : node; item;
	     item = list ? item->next : NULL) {
		const char *text = "";
		int status = config_text(&text, item, err);

		if (status < 0)
			return status;
		strings_add(arena, out, text);
	}
	return 0;
}

int config_unknown(const struct node *field, struct error *err)
{
	return error_say(err, EINVAL, "line %u: unknown field '%s'", field->line, field->key.data);
}

void config_glob_in(struct strings *out, const char *dir, const char *pattern, struct arena *arena)
{
	scoped(buf_free) struct buf full = { 0 };
	scoped(globfree) glob_t found = { 0 };

	text_backslash(&full, str_of(dir), "*?[{},\\");
	buf_adds(&full, pattern);
	if (glob(buf_str(&full).data, GLOB_BRACE, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			strings_add(arena, out, path_clean(arena, found.gl_pathv[i]));
}

void config_glob(struct strings *out, const char *pattern, const char *home, struct arena *arena)
{
	size_t len = strcspn(pattern, "/");
	const char *start = *pattern == '~' ? home : "";

	if (*pattern == '$')
		start = getenv(arena_copy(arena, pattern + 1, len - 1));
	if (start && *(len ? start : pattern) == '/')
		config_glob_in(out, start, pattern + len, arena);
}
