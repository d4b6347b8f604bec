#include "guard/trampolines.h"

#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "git/config.h"
#include "guard/stub.h"
#include "os/child.h"

#include <dirent.h>
#include <fnmatch.h>
#include <paths.h>
#include <stdint.h>

/* A folder of trampolines is named by one bit for each of these, so only add at the end. */
static const char *const hook_names[] = {
	/* Git behaves differently if one of the first two merely exists. */
	"push-to-checkout",
	"proc-receive",
	"applypatch-msg",
	"commit-msg",
	"post-applypatch",
	"post-checkout",
	"post-commit",
	"post-index-change",
	"post-merge",
	"post-receive",
	"post-rewrite",
	"post-update",
	"pre-applypatch",
	"pre-auto-gc",
	"pre-commit",
	"pre-merge-commit",
	"pre-push",
	"pre-rebase",
	"pre-receive",
	"prepare-commit-msg",
	"reference-transaction",
	"sendemail-validate",
	"update",
};

#define ORDINARY_HOOKS ((UINT32_C(1) << countof(hook_names)) - 4)
#define TRAMPOLINES "run/hooks"

static uint32_t hook_bit(const char *name)
{
	for (size_t i = 0; i < countof(hook_names); i++)
		if (streq(name, hook_names[i]))
			return UINT32_C(1) << i;
	return 0;
}

/* Hooks start at the top of the work tree, or else in git's folder. */
static const char *hook_start(const struct git_command *git)
{
	return git->top ? git->top : git->git_dir;
}

static const char *hooks_folder(const struct git_command *git, struct arena *arena)
{
	const struct git_value *named = git_settings_get(git, "core.hookspath");
	const char *usual = path_join(arena, git->common, "hooks");

	if (named && named->value)
		return *named->value ? git_settings_path(git, named->value, arena) : "/";
	return git->top && streq(usual, path_join(arena, git->top, ".git/hooks")) ? ".git/hooks"
										  : usual;
}

static uint32_t hooks_present(const struct git_command *git, struct arena *arena)
{
	const char *path = path_join(arena, hook_start(git), hooks_folder(git, arena));
	scoped(drop_fd) int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	uint32_t set = 0;

	for (size_t i = 0; folder >= 0 && i < countof(hook_names); i++)
		if (faccessat(folder, hook_names[i], X_OK, 0) == 0)
			set |= UINT32_C(1) << i;
	return set;
}

/*
 * Whether the folder has the links for the set. Git LFS writes hooks into any folder that it is
 * shown, and for root the folder's mode does not stop it, so this also removes what else is there.
 */
static bool folder_is_complete(const char *path, uint32_t set)
{
	DIR *dir = opendir(path);
	uint32_t found = 0;

	if (!dir)
		return false;
	for (const struct dirent *item; (item = readdir(dir));) {
		uint32_t bit = hook_bit(item->d_name);

		if ((bit & set) && item->d_type != DT_REG)
			found |= bit;
		else if (bit)
			unlinkat(dirfd(dir), item->d_name, 0);
	}
	closedir(dir);
	return found == set;
}

static int fill_folder(const char *path, uint32_t set, struct arena *arena, struct error *err)
{
	int status = io_mkdirs(path, err);

	if (status < 0)
		return status;
	chmod(path, 0700);
	for (size_t i = 0; i < countof(hook_names); i++)
		if ((set >> i & 1) &&
		    symlink("../../hook", path_join(arena, path, hook_names[i])) < 0 &&
		    errno != EEXIST)
			return error_set(err, errno, "cannot write in %s", path);
	return chmod(path, 0500) < 0 ? error_set(err, errno, "cannot protect %s", path) : 0;
}

/* Whether a submodule at any depth names a command. *budget ends a loop of names like "..". */
static bool submodule_has_fsmonitor(const struct git_command *git, int *budget, struct arena *arena)
{
	vec_each (value, &git->config) {
		if (fnmatch("submodule.*.url", value->key, 0) != 0 || --*budget < 0)
			continue;
		const char *name = value->key + strlen("submodule.");
		int len = (int)(strlen(name) - strlen(".url"));
		const char *dir = arena_printf(arena, "%s/modules/%.*s", git->git_dir, len, name);
		struct git_command inner = {
			.program = git->program, .cwd = git->cwd, .git_dir = dir, .common = dir
		};

		git_settings_add_file(&inner, path_join(arena, dir, "config"), arena);
		const struct git_value *named = git_settings_get(&inner, "core.fsmonitor");

		if (named && git_settings_truth(named->value) < 0)
			return true;
		if (submodule_has_fsmonitor(&inner, budget, arena))
			return true;
	}
	return false;
}

static int fix_fsmonitor(struct strings *options, const struct git_command *git,
			 const struct dirs *dirs, struct arena *arena, struct error *err)
{
	const struct git_value *now = git_settings_get(git, "core.fsmonitor");
	const char *trampoline = path_join(arena, dirs->state, "run/" FSMONITOR_HOOK);
	int truth = now ? git_settings_truth(now->value) : 0;
	int budget = 1000;
	/* Submodules inherit the option, and only the trampoline lets each have its own command. */
	bool judged = (truth < 0 && now->local) || submodule_has_fsmonitor(git, &budget, arena);
	scoped(buf_free) struct buf option = { 0 };

	buf_adds(&option, "core.fsmonitor=");
	if (judged)
		text_shell(&option, trampoline);
	else if (truth >= 0)
		buf_adds(&option, truth ? "true" : "false");
	else
		buf_adds(&option, now->value);
	vec_push(arena, options, "-c");
	vec_push(arena, options, arena_strdup(arena, option.data));
	return judged ? stub_write(trampoline, "--hook", dirs, err) : 0;
}

/* Whether git has set up a submodule here, and so may enter it. */
static bool has_submodules(const struct git_command *git, struct arena *arena)
{
	if (access(path_join(arena, hook_start(git), ".gitmodules"), F_OK) < 0)
		return false;
	vec_each (value, &git->config)
		if (skip_prefix(value->key, "submodule."))
			return true;
	return access(path_join(arena, git->git_dir, "modules"), F_OK) == 0;
}

int trampolines_make(struct strings *options, const struct git_command *git, bool moves,
		     const struct dirs *dirs, struct arena *arena, struct error *err)
{
	if (!git->git_dir)
		return 0;
	/* A submodule inherits the options, and has hooks of its own. */
	bool recurses = has_submodules(git, arena);
	uint32_t set = hooks_present(git, arena) | (moves || recurses ? ORDINARY_HOOKS : 0);
	const char *folder = arena_printf(arena, "%s/" TRAMPOLINES "/%06x", dirs->state, set);
	int status = folder_is_complete(folder, set) ? 0 : fill_folder(folder, set, arena, err);

	if (status == 0 && set)
		status = stub_write(path_join(arena, dirs->state, "run/hook"), "--hook", dirs, err);
	if (status < 0)
		return status;
	vec_push(arena, options, "-c");
	vec_push(arena, options, arena_printf(arena, "core.hooksPath=%s", folder));
	return fix_fsmonitor(options, git, dirs, arena, err);
}

void trampolines_leave(const struct dirs *dirs, struct arena *arena)
{
	const char *all = getenv(GIT_PARAMETERS),
		   *ours = path_join(arena, dirs->state, TRAMPOLINES);
	scoped(buf_free) struct buf kept = { 0 };
	const char *start = all;
	struct git_value item;

	if (!all || !strstr(all, TRAMPOLINES))
		return;
	for (const char *end = all; git_settings_parameter(&item, &end, arena); start = end) {
		if (streq(item.key, "core.hookspath") && item.value &&
		    path_within(item.value, ours))
			git_settings_parameter(&item, &end, arena); /* The other option. */
		else
			buf_add(&kept, start, (size_t)(end - start));
	}
	buf_adds(&kept, start);
	if (kept.len)
		setenv(GIT_PARAMETERS, kept.data + strspn(kept.data, " "), 1);
	else
		unsetenv(GIT_PARAMETERS);
}

void hook_caller(struct git_command *git, struct arena *arena)
{
	const char *helpers = getenv("GIT_EXEC_PATH");
	struct strings argv = { 0 };

	vec_push(arena, &argv, "git");
	git_command_parse(git, path_join(arena, helpers ? helpers : "/usr/bin", "git"), &argv,
			  arena);
}

struct hook hook_find(const struct git_command *git, const char *name, struct arena *arena)
{
	bool monitor = streq(name, FSMONITOR_HOOK);
	const struct git_value *named =
		git_settings_get(git, monitor ? "core.fsmonitor" : "core.hookspath");
	struct hook hook = { .personal = named && !named->local };

	if (monitor && named && git_settings_truth(named->value) < 0)
		hook.command = git_settings_path(git, named->value, arena);
	if (monitor || !git->git_dir)
		return hook;
	const char *path = path_join(arena, hooks_folder(git, arena), name);

	hook.path = access(path, X_OK) == 0 ? path : NULL;
	return hook;
}

int hook_exec(const struct hook *hook, const struct strings *argv, struct arena *arena)
{
	struct strings words = { 0 };

	if (hook->path)
		return program_exec(hook->path, argv);
	/* If the monitor fails, git looks at every file itself. */
	if (!hook->command)
		return streq(argv->at[0], FSMONITOR_HOOK);
	vec_push(arena, &words, "sh");
	vec_push(arena, &words, "-c");
	vec_push(arena, &words, arena_printf(arena, "%s \"$@\"", hook->command));
	vec_each (word, argv)
		vec_push(arena, &words, word == argv->at ? hook->command : *word);
	return program_exec(_PATH_BSHELL, &words);
}
