#include "git/refs.h"

#include "base/path.h"

const char *refs_line(const struct git_reader *in, const char *dir, const char *name,
		      struct arena *arena)
{
	const char *text = git_read_text(in, dir, name, arena);

	return text ? arena_copy(arena, text, strcspn(text, "\r\n")) : NULL;
}

const char *refs_common(const struct git_reader *in, const char *git_dir, struct arena *arena)
{
	const char *common = git_common_folder(in, git_dir, arena);

	return *common == '/' ? git_dir : path_clean(arena, common);
}

/* A search for one name is much quicker than refs_unpack. */
static const char *find_packed(const char *packed, const char *name, struct arena *arena)
{
	if (!packed)
		return NULL;
	const char *lines = arena_printf(arena, "\n%s\n", packed);
	const char *end = strstr(lines, arena_printf(arena, " %s\n", name));

	if (!end)
		return NULL;
	const char *start = (const char *)memrchr(lines, '\n', (size_t)(end - lines)) + 1;

	return arena_copy(arena, start, (size_t)(end - start));
}

const char *refs_head(const struct git_reader *in, const char *git_dir, struct arena *arena)
{
	const char *common = refs_common(in, git_dir, arena);
	const char *value = refs_line(in, git_dir, "HEAD", arena);
	const char *branch = value ? skip_prefix(value, "ref: ") : NULL;

	if (branch)
		value = refs_line(in, common, branch, arena);
	if (branch && !value)
		value = find_packed(git_read_text(in, common, "packed-refs", arena), branch, arena);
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

bool refs_is_bookkeeping(const char *path)
{
	static const char *patterns[] = { "**/.git/objects/[0-9a-f][0-9a-f]/**",
					  "**/.git/objects/[0-9a-f][0-9a-f]",
					  "**/.git/**/logs/HEAD", "**/.git/logs/refs/**",
					  "**/.git/index" };

	return any_glob_path(&(struct strings){ .at = patterns, .len = countof(patterns) }, path);
}
