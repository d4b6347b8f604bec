#include "quarantine/shared_git.h"

#include "base/io.h"
#include "base/path.h"
#include "git/config.h"

#include <sys/param.h>

enum {
	MAX_TEXT = 1 << 20
};

/* What cannot be read, git cannot run. A compiled hook names nothing that could be followed. */
static void add_text(struct named_paths *out, const char *file, const char *seen_as,
		     struct named_path lead, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };
	struct error ignored;

	if (io_load(&text, file, MAX_TEXT, &ignored) < 0 || !text.len ||
	    skip_prefix(text.data, "\177ELF"))
		return;
	lead.path = lead.seen_as = arena_strdup(arena, seen_as);
	lead.text = arena_strdup(arena, text.data);
	lead.since = MAX(lead.since, io_changed_at(file));
	vec_push(arena, out, lead);
}

static void add_hooks(struct named_paths *out, const char *folder, struct named_path lead,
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
				 path_join(&scratch, ".git/hooks", item->d_name), lead, arena);
	}
}

void shared_git_leads(struct named_paths *out, const char *root, const char *personal_hooks,
		      int64_t since, const struct policy *policy, struct arena *arena)
{
	scoped(arena_free) struct arena scratch = { 0 };
	struct git_command git = { .program = "/usr/bin/git", .cwd = root };
	struct git_location place;
	struct strings files = { 0 };
	bool is_repository = git_locate(&place, path_join(&scratch, root, ".git"), NULL, &scratch);
	bool is_linked = is_repository && !streq(place.git_dir, place.common);

	if (!is_linked && !personal_hooks)
		return;
	if (is_repository) {
		git_settings_add_file(&git, path_join(&scratch, place.common, "config"), &scratch);
		git_settings_add_file(&git, path_join(&scratch, place.git_dir, "config.worktree"),
				      &scratch);
	}
	vec_each (setting, &git.config)
		strings_add(&scratch, &files, setting->file);
	vec_each (file, &files)
		if (is_linked)
			add_text(out, *file, ".git/config", (struct named_path){ 0 }, arena);
	const struct git_value *setting = git_settings_get(&git, "core.hookspath");

	if (!setting && personal_hooks) {
		const struct named_path lead = { .in_each_repository = true,
						 .since = since,
						 .personal = true };

		add_hooks(out, personal_hooks, lead, policy, arena);
	} else if (is_linked) {
		const char *hooks = setting && setting->value
					    ? git_settings_path(&git, setting->value, &scratch)
					    : path_join(&scratch, place.common, "hooks");

		if (*hooks == '/')
			add_hooks(out, hooks, (struct named_path){ 0 }, policy, arena);
	}
}
