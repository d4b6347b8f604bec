/* git itself is not asked, since it would read the workspace's unreviewed configuration. */
#include "sandbox/identity.h"

#include "base/io.h"
#include "base/path.h"
#include "formats/format.h"
#include "formats/gitconfig.h"
#include "git/repo.h"

enum {
	MAX_INCLUDES = 10 /* As in git. */
};

struct identity {
	const char *home, *git_dir, *ignore;
	const struct strings *keys;
	struct arena *arena;
	struct buf text;
};

static const char *place(const struct identity *identity, const char *file, const char *path)
{
	const char *rest = skip_prefix(path, "~/");

	return path_join(identity->arena, rest ? identity->home : path_dir(identity->arena, file),
			 rest ? rest : path);
}

/* Of the conditions, only "gitdir:" is known, which is how people choose an address by folder. */
static bool is_include(const struct identity *identity, const char *file, const char *key)
{
	struct arena *arena = identity->arena;
	const char *rest = skip_prefix(key, "includeif.gitdir:");

	if (!rest)
		rest = skip_prefix(key, "includeif.gitdir/i:");
	if (!rest || !glob_name("?*.path", rest))
		return streq(key, "include.path");
	const char *pattern = arena_copy(arena, rest, strlen(rest) - strlen(".path"));
	const char *tail = glob_name("*/", pattern) ? "/**" : "";

	if (*pattern == '/' || skip_prefix(pattern, "~/") || skip_prefix(pattern, "./"))
		pattern = path_clean(arena, place(identity, file, pattern));
	else
		pattern = path_clean(arena, arena_printf(arena, "/**/%s", pattern));
	return glob_path(arena_printf(arena, "%s%s", pattern + 1, tail), identity->git_dir + 1);
}

static void add_setting(struct buf *text, const char *key, const char *value)
{
	const char *first = strchr(key, '.'), *last = strrchr(key, '.');

	buf_printf(text, "[%.*s", (int)(first - key), key);
	if (first != last)
		buf_printf(text, " \"%.*s\"", (int)(last - first - 1), first + 1);
	buf_printf(text, "]\n\t%s = \"", last + 1);
	for (; *value; value++)
		buf_printf(text, "%s%c", strchr("\"\\\n", *value) ? "\\" : "",
			   *value == '\n' ? 'n' : *value);
	buf_adds(text, "\"\n");
}

static const char *load(const char *path, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };
	struct error ignored;

	io_load(&text, path, FORMAT_MAX_BYTES, &ignored);
	return arena_strdup(arena, buf_str(&text).data);
}

static void read_config(struct identity *identity, const char *file, unsigned depth)
{
	struct git_settings settings = { 0 };
	struct error ignored;

	gitconfig_list(&settings, str_of(load(file, identity->arena)), identity->arena, &ignored);
	vec_each (setting, &settings) {
		const char *value = setting->value ? setting->value : "true";

		if (strings_has(identity->keys, setting->key) && strchr(setting->key, '.'))
			add_setting(&identity->text, setting->key, value);
		else if (streq(setting->key, "core.excludesfile"))
			identity->ignore = place(identity, file, value);
		else if (depth < MAX_INCLUDES && is_include(identity, file, setting->key))
			read_config(identity, place(identity, file, value), depth + 1);
	}
}

void identity_supply(struct plan *plan, const struct strings *keys, struct arena *arena)
{
	const char *base = getenv("XDG_CONFIG_HOME"), *only = getenv("GIT_CONFIG_GLOBAL"), *top;
	struct identity identity = { .home = plan->home, .keys = keys, .arena = arena };
	struct error ignored;

	if (!base || *base != '/')
		base = path_join(arena, plan->home, ".config");
	repo_discover(&top, &identity.git_dir, plan->cwd, arena, &ignored);
	identity.git_dir = path_clean(arena, identity.git_dir);
	identity.ignore = path_join(arena, base, "git/ignore");
	if (!only)
		read_config(&identity, path_join(arena, base, "git/config"), 0);
	read_config(&identity, only ? only : path_join(arena, plan->home, ".gitconfig"), 0);
	plan->git_config = arena_strdup(arena, buf_str(&identity.text).data);
	plan->git_ignore = load(identity.ignore, arena);
	buf_free(&identity.text);
}
