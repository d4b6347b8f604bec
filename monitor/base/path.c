#include "base/path.h"

#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>

const char *path_join(struct arena *arena, const char *dir, const char *name)
{
	if (!*dir || *name == '/')
		return arena_strdup(arena, name);
	size_t dir_len = strlen(dir), name_len = strlen(name);
	char *path = arena_alloc(arena, dir_len + name_len + 2);
	char *end = mempcpy(path, dir, dir_len);

	if (name_len && end[-1] != '/')
		*end++ = '/';
	memcpy(end, name, name_len + 1);
	return path;
}

const char *path_dir(struct arena *arena, const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return "";
	return slash == path ? "/" : arena_copy(arena, path, (size_t)(slash - path));
}

struct str path_parent(struct str path)
{
	const char *slash = memrchr(path.data, '/', path.len);

	return (struct str){ path.data, slash ? (size_t)(slash - path.data) : 0 };
}

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static const char *next_step(const char *path)
{
	const char *end = strchrnul(path, '/');

	return *end ? end + 1 : end;
}

const char *path_clean(struct arena *arena, const char *path)
{
	char *clean = arena_alloc(arena, strlen(path) + 2);
	size_t top = *path == '/'; /* The length of what no ".." can remove. */
	size_t len = top, removable = 0;

	clean[0] = '/';
	for (; *path; path = next_step(path)) {
		struct str step = { path, strcspn(path, "/") };
		bool up = str_eq(step, str_of(".."));

		if (!step.len || str_eq(step, str_of(".")))
			continue;
		if (up && removable) {
			removable--;
			len = top + path_parent((struct str){ clean + top, len - top }).len;
		} else if (!up || !top) {
			if (len > top)
				clean[len++] = '/';
			memcpy(clean + len, step.data, step.len);
			len += step.len;
			removable += !up;
		}
	}
	clean[len] = '\0';
	return clean;
}

const char *path_within(const char *path, const char *dir)
{
	const char *rest = skip_prefix(path, dir);

	if (!rest || !*rest || !*dir || streq(dir, "/"))
		return rest;
	return *rest == '/' ? rest + 1 : NULL;
}

static bool is_literal(char c)
{
	return c && c != '*' && c != '?' && c != '[' && c != '\\';
}

bool glob_name(const char *pattern, const char *name)
{
	/* Most patterns fail on their literal start, which is much cheaper to see. */
	for (; is_literal(*pattern); pattern++, name++)
		if (*pattern != *name)
			return false;
	if (streq(pattern, "*"))
		return true;
	return *pattern ? fnmatch(pattern, name, 0) == 0 : !*name;
}

static bool step_matches(const char *pattern, const char *path)
{
	char step[PATH_MAX], name[PATH_MAX];
	size_t step_len = strcspn(pattern, "/"), name_len = strcspn(path, "/");

	if (step_len >= sizeof(step) || name_len >= sizeof(name))
		return false;
	*(char *)mempcpy(step, pattern, step_len) = '\0';
	*(char *)mempcpy(name, path, name_len) = '\0';
	return glob_name(step, name);
}

bool glob_path(const char *pattern, const char *path)
{
	/* Only the latest "**" ever needs to take another step. */
	const char *retry_pattern = NULL, *retry_path = NULL;

	while (*path) {
		if (streq(pattern, "**"))
			return true;
		if (skip_prefix(pattern, "**/")) {
			retry_pattern = pattern += 3;
			retry_path = path;
		} else if (*pattern && step_matches(pattern, path)) {
			pattern = next_step(pattern);
			path = next_step(path);
		} else if (retry_pattern) {
			pattern = retry_pattern;
			path = retry_path = next_step(retry_path);
		} else {
			return false;
		}
	}
	return !*pattern;
}

bool any_glob_name(const struct strings *patterns, const char *name)
{
	vec_each (pattern, patterns)
		if (glob_name(*pattern, name))
			return true;
	return false;
}

bool any_glob_path(const struct strings *patterns, const char *path)
{
	vec_each (pattern, patterns)
		if (glob_path(*pattern, path))
			return true;
	return false;
}

bool path_is_plain(const char *path)
{
	for (const char *at = path; *at; at++)
		if (isascii(*at) && !isalnum((unsigned char)*at) && !strchr("/._-", *at))
			return false;
	return *path && *path != '-';
}

const char *literal_glob(struct arena *arena, const char *text)
{
	scoped(buf_free) struct buf glob = { 0 };

	text_backslash(&glob, str_of(text), "*?[\\");
	return arena_strdup(arena, buf_str(&glob).data);
}
