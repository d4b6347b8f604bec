#include "sandbox/refs.h"

#include "base/path.h"

const char *refs_text(struct refs_reader in, const char *path)
{
	scoped(buf_free) struct buf text = { 0 };
	struct file_info info;

	if (first_error_read(in.first_error, in.root_fd, path, &info, &text) < 0 ||
	    info.kind != FILE_REGULAR)
		return NULL;
	return arena_strdup(in.arena, buf_str(&text).data);
}

const char *refs_first_line(const char *text, struct arena *arena)
{
	return text ? arena_copy(arena, text, strcspn(text, "\r\n")) : NULL;
}

static const char *line_in(struct refs_reader in, const char *dir, const char *name)
{
	return refs_first_line(refs_text(in, path_join(in.arena, dir, name)), in.arena);
}

const char *refs_common(struct refs_reader in, const char *git_dir)
{
	const char *common = line_in(in, git_dir, "commondir");

	return common && *common != '/' ? path_clean(in.arena, path_join(in.arena, git_dir, common))
					: git_dir;
}

const char *refs_head(struct refs_reader in, const char *git_dir)
{
	struct arena *arena = in.arena;
	const char *common = refs_common(in, git_dir);
	const char *value = line_in(in, git_dir, "HEAD");
	const char *branch = value ? skip_prefix(value, "ref: ") : NULL;

	if (branch && !(value = line_in(in, common, branch))) {
		const char *packed = refs_text(in, path_join(arena, common, "packed-refs"));
		const char *end =
			packed ? strstr(packed, arena_printf(arena, " %s\n", branch)) : NULL;
		const char *start = end ? memrchr(packed, '\n', (size_t)(end - packed)) : NULL;

		start = start ? start + 1 : packed;
		value = end ? arena_copy(arena, start, (size_t)(end - start)) : NULL;
	}
	return value && refs_is_id(value) ? value : NULL;
}

/* Takes one line, with its end, from the text. Returns its ref's name, or nothing. */
static struct str next_line(const char **text, struct str *line)
{
	size_t len = strcspn(*text, "\n"), id = strspn(*text, "0123456789abcdef");

	*line = (struct str){ *text, len + ((*text)[len] == '\n') };
	*text += line->len;
	if (!id || line->data[id] != ' ')
		return (struct str){ 0 };
	return (struct str){ line->data + id + 1, len - id - 1 };
}

void refs_unpack(struct map *out, const char *packed, struct arena *arena)
{
	while (packed && *packed) {
		struct str line, name = next_line(&packed, &line);

		if (name.len)
			map_put(out, str_copy(arena, name),
				arena_copy(arena, line.data, (size_t)(name.data - line.data - 1)));
	}
}

void refs_repack(struct buf *out, const char *packed, const struct map *gone)
{
	for (bool keeps = true; *packed;) {
		struct str line, name = next_line(&packed, &line);

		/* A line with "^" says what the tag before it points to. */
		if (*line.data != '^')
			keeps = !name.len || !map_get(gone, name);
		if (keeps)
			buf_add(out, line.data, line.len);
	}
}

bool refs_is_name(const char *name)
{
	static const char *const wrong[] = { "*..*",  "*/.*",	"*//*",	   "*@{*",
					     "*[/.]", "*.lock", "*.lock/*" };

	for (const char *c = name; *c; c++)
		if ((unsigned char)*c <= ' ' || strchr("~^:?*[\\\x7f", *c))
			return false;
	for (size_t i = 0; i < countof(wrong); i++)
		if (glob_name(wrong[i], name))
			return false;
	return skip_prefix(name, "refs/");
}

bool refs_is_id(const char *text)
{
	size_t len = strspn(text, "0123456789abcdef");

	return !text[len] && (len == 40 || len == 64);
}
