#include "quarantine/shared_git.h"

#include "base/io.h"
#include "base/path.h"
#include "git/config.h"

enum {
	MAX_TEXT = 1 << 20
};

/* What cannot be read, git cannot run. A compiled hook names nothing that could be followed. */
static void add_text(struct named_paths *out, const char *file, const char *seen_as,
		     bool in_each_repository, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };
	struct error ignored;

	if (io_load(&text, file, MAX_TEXT, &ignored) < 0 || !text.len ||
	    skip_prefix(text.data, "\177ELF"))
		return;
	seen_as = arena_strdup(arena, seen_as);
	vec_push(arena, out,
		 (struct named_path){ seen_as, seen_as, in_each_repository,
				      .text = arena_strdup(arena, text.data) });
}

void shared_hooks_in(struct named_paths *out, const char *folder, bool in_each_repository,
		     const struct policy *policy, struct arena *arena)
{
	scoped(arena_free) struct arena scratch = { 0 };
	scoped(drop_listing) DIR *listing = opendir(folder);
	const struct cursor *cursor = cursor_at(policy, ".git/hooks", &scratch);

	for (const struct dirent *item; listing && (item = readdir(listing));) {
		struct matches matches = { 0 };

		cursor_match(&matches, cursor, item->d_name, &scratch);
		if (matches.len && faccessat(dirfd(listing), item->d_name, X_OK, 0) == 0)
			add_text(out, path_join(&scratch, folder, item->d_name),
				 path_join(&scratch, ".git/hooks", item->d_name),
				 in_each_repository, arena);
	}
}

void shared_git_leads(struct named_paths *out, const char *root, const struct policy *policy,
		      struct arena *arena)
{
	scoped(arena_free) struct arena scratch = { 0 };
	struct git_location place;

	if (!git_locate(&place, path_join(&scratch, root, ".git"), NULL, &scratch) ||
	    streq(place.git_dir, place.common))
		return;
	struct git_command git = { .program = "/usr/bin/git", .cwd = root };
	struct strings files = { 0 };

	git_settings_add_file(&git, path_join(&scratch, place.common, "config"), &scratch);
	git_settings_add_file(&git, path_join(&scratch, place.git_dir, "config.worktree"),
			      &scratch);
	vec_each (setting, &git.config)
		strings_add(&scratch, &files, setting->file);
	vec_each (file, &files)
		add_text(out, *file, ".git/config", false, arena);

	const struct git_value *setting = git_settings_get(&git, "core.hookspath");
	const char *hooks = setting && setting->value
				    ? git_settings_path(&git, setting->value, &scratch)
				    : path_join(&scratch, place.common, "hooks");

	if (*hooks == '/')
		shared_hooks_in(out, hooks, false, policy, arena);
}
