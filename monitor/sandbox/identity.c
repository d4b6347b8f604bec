/* git itself is not asked, since it would read the workspace's unreviewed configuration. */
#include "sandbox/identity.h"

#include "base/path.h"
#include "git/config.h"

static void add_setting(struct buf *text, const char *key, const char *value)
{
	const char *first = strchr(key, '.'), *last = strrchr(key, '.');

	buf_printf(text, "[%.*s", (int)(first - key), key);
	if (first != last)
		buf_printf(text, " \"%.*s\"", (int)(last - first - 1), first + 1);
	buf_printf(text, "]\n\t%s = \"", last + 1);
	for (; *value; value++) {
		if (strchr("\"\\\n", *value))
			buf_addc(text, '\\');
		buf_addc(text, (char)(*value == '\n' ? 'n' : *value));
	}
	buf_adds(text, "\"\n");
}

void identity_supply(struct plan *plan, const struct strings *keys, struct arena *arena)
{
	const char *base = getenv("XDG_CONFIG_HOME"), *only = getenv("GIT_CONFIG_GLOBAL");
	struct git_location found = { 0 };
	scoped(buf_free) struct buf text = { 0 };

	/* A relative folder would be the workspace's to fill. */
	if (!base || *base != '/')
		base = path_join(arena, plan->home, ".config");
	git_discover(&found, plan->cwd, NULL, arena);
	struct git_command git = { .program = "/usr/bin/git",
				   .cwd = plan->cwd,
				   .git_dir = found.git_dir };
	const char *ignore = path_join(arena, base, "git/ignore");

	if (!only)
		git_settings_add_file(&git, path_join(arena, base, "git/config"), arena);
	git_settings_add_file(&git, only ? only : path_join(arena, plan->home, ".gitconfig"),
			      arena);
	vec_each (setting, &git.config) {
		const char *value = setting->value ? setting->value : "true";

		if (strings_has(keys, setting->key) && strchr(setting->key, '.'))
			add_setting(&text, setting->key, value);
		else if (streq(setting->key, "core.excludesfile"))
			ignore = git_settings_path(&git, value, arena);
	}
	const char *patterns = git_read_text(&git_disk, plan->home, ignore, arena);

	plan->git_config = arena_strdup(arena, buf_str(&text).data);
	plan->git_ignore = patterns ? arena_printf(arena, "%s\n", patterns) : "";
}
