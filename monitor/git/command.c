#include "git/command.h"

#include "base/io.h"
#include "base/path.h"
#include "git/config.h"

#include <ctype.h>

/* What the options and the environment say of the repository. Relative to the final folder. */
struct repo_choice {
	const char *git_dir, *work_tree;
	bool bare;
};

static const char *const valued_options[] = {
	"-C",
	"-c",
	"--git-dir",
	"--work-tree",
	"--namespace",
	"--config-env",
	"--super-prefix",
	"--attr-source",
	"--shallow-file",
};

static const char *const plain_options[] = {
	"-p",
	"--paginate",
	"-P",
	"--no-pager",
	"--bare",
	"--no-advice",
	"--no-lazy-fetch",
	"--no-optional-locks",
	"--no-replace-objects",
	"--literal-pathspecs",
	"--no-literal-pathspecs",
	"--glob-pathspecs",
	"--noglob-pathspecs",
	"--icase-pathspecs",
};

struct global_option {
	const char *name, *value;
};

bool git_command_applies(const char *program)
{
	return streq(path_base(program), "git");
}

/* Returns how many words the global option at the given index takes up, or 0 if it is none. */
static size_t read_option(struct global_option *out, const struct strings *words, size_t at)
{
	const char *word = at < words->len ? words->at[at] : "", *rest;

	for (size_t i = 0; i < countof(plain_options); i++) {
		*out = (struct global_option){ plain_options[i], "" };
		if (streq(word, out->name))
			return 1;
	}
	for (size_t i = 0; i < countof(valued_options); i++) {
		out->name = valued_options[i];
		rest = skip_prefix(word, out->name);
		if (rest && *rest == '=' && word[1] == '-') {
			out->value = rest + 1;
			return 1;
		}
		if (rest && !*rest && at + 1 < words->len) {
			out->value = words->at[at + 1];
			return 2;
		}
	}
	*out = (struct global_option){ "--exec-path", skip_prefix(word, "--exec-path=") };
	return out->value ? 1 : 0;
}

static void give_value(struct git_command *git, const char *text, bool from_env,
		       struct arena *arena)
{
	const char *equals = from_env ? strrchr(text, '=') : strchr(text, '=');
	const char *key = equals ? arena_copy(arena, text, (size_t)(equals - text)) : text;
	const char *value = equals ? equals + 1 : NULL;

	if (from_env && value)
		value = getenv(value);
	vec_push(arena, &git->given,
		 (struct git_value){ git_settings_key(key, arena), value, false, NULL });
}

static void apply_option(struct git_command *git, struct repo_choice *choice,
			 struct global_option option, struct arena *arena)
{
	if (streq(option.name, "-C")) {
		git->cwd = io_resolve(arena, git->cwd, option.value);
	} else if (streq(option.name, "-c") || streq(option.name, "--config-env")) {
		give_value(git, option.value, option.name[1] == '-', arena);
	} else if (streq(option.name, "--git-dir")) {
		choice->git_dir = option.value;
	} else if (streq(option.name, "--work-tree")) {
		choice->work_tree = option.value;
	} else if (streq(option.name, "--exec-path")) {
		git->exec_path = option.value;
	} else if (streq(option.name, "--bare")) {
		choice->git_dir = choice->git_dir ? choice->git_dir : git->cwd;
		choice->bare = true;
	}
}

static const char *path_variable(const struct git_command *git, const char *name,
				 struct arena *arena)
{
	const char *value = getenv(name);

	return value ? path_join(arena, git->cwd, value) : NULL;
}

/* Its top is the work tree that the repository has unless its config or an option names one. */
static struct git_location find_repository(const struct git_command *git,
					   const struct repo_choice *choice, struct arena *arena)
{
	struct git_overrides overrides = { path_variable(git, "GIT_COMMON_DIR", arena),
					   path_variable(git, "GIT_OBJECT_DIRECTORY", arena) };
	struct git_location found = { 0 };

	if (!choice->git_dir) {
		git_discover(&found, git->cwd, &overrides, arena);
		return found;
	}
	git_locate(&found, path_join(arena, git->cwd, choice->git_dir), &overrides, arena);
	found.top = choice->bare ? NULL : git->cwd;
	return found;
}

static const char *choose_top(const struct git_command *git, const struct repo_choice *choice,
			      const char *usual, struct arena *arena)
{
	const struct git_value *bare = git_settings_get(git, "core.bare");
	const struct git_value *tree = git_settings_get(git, "core.worktree");

	if (choice->work_tree)
		return io_resolve(arena, git->cwd, choice->work_tree);
	if (!streq(git->git_dir, git->common))
		return usual;
	if (bare && bare->local && git_settings_truth(bare->value) == 1)
		return NULL;
	if (tree && tree->local && tree->value)
		return io_resolve(arena, git->git_dir, tree->value);
	return usual;
}

static struct strings words_from(const struct strings *argv, size_t start, struct arena *arena)
{
	struct strings words = { 0 };

	vec_push(arena, &words, "git");
	for (size_t i = start; i < argv->len; i++)
		vec_push(arena, &words, argv->at[i]);
	return words;
}

struct strings git_command_words(const struct strings *argv, struct arena *arena)
{
	struct global_option option;
	size_t at = 1;

	for (size_t taken; (taken = read_option(&option, argv, at));)
		at += taken;
	return words_from(argv, at, arena);
}

void git_command_parse(struct git_command *git, const char *program, const struct strings *argv,
		       struct arena *arena)
{
	struct repo_choice choice = { getenv("GIT_DIR"), getenv("GIT_WORK_TREE"), false };
	struct global_option option;
	size_t at = 1;

	*git = (struct git_command){ .program = program, .cwd = io_current_folder(arena) };
	for (size_t taken; (taken = read_option(&option, argv, at));) {
		apply_option(git, &choice, option, arena);
		while (taken--)
			vec_push(arena, &git->options, argv->at[at++]);
	}
	git->words = words_from(argv, at, arena);
	struct git_location found = find_repository(git, &choice, arena);

	git->git_dir = found.git_dir;
	git->common = found.common;
	git_settings_load(git, NULL, arena);
	if (git->git_dir)
		git->top = choose_top(git, &choice, found.top, arena);
}

/* As split_cmdline in git's alias.c. Returns false for an open quote or a final backslash. */
static bool split_alias(struct strings *out, const char *text, struct arena *arena)
{
	char *end = arena_alloc(arena, strlen(text) + 1), quote = 0;

	vec_push(arena, out, end);
	for (; *text; text++) {
		if (!quote && isspace((unsigned char)*text)) {
			while (isspace((unsigned char)text[1]))
				text++;
			vec_push(arena, out, ++end);
		} else if (*text == quote) {
			quote = 0;
		} else if (!quote && strchr("\"'", *text)) {
			quote = *text;
		} else {
			if (*text == '\\' && quote != '\'')
				text++;
			if (!*text)
				return false;
			*end++ = *text;
		}
	}
	return !quote;
}

static const struct git_value *find_alias(const struct git_command *git, const char *name,
					  struct arena *arena)
{
	const char *plain = arena_printf(arena, "alias.%s", name);
	const char *section = arena_printf(arena, "alias.%s.command", name);
	const struct git_value *found = NULL;

	vec_each (item, &git->config)
		if (strcasecmp(item->key, plain) == 0 || streq(item->key, section))
			found = item;
	return found;
}

/* A program git-NAME comes before an alias. */
static bool is_external(const char *name, struct arena *arena)
{
	struct strings folders = { 0 };

	io_search_path(&folders, arena);
	vec_each (folder, &folders)
		if (access(arena_printf(arena, "%s/git-%s", *folder, name), X_OK) == 0)
			return true;
	return false;
}

bool git_command_expand(struct strings *words, const struct git_command *git, struct arena *arena)
{
	const struct git_value *alias =
		words->len > 1 ? find_alias(git, words->at[1], arena) : NULL;
	struct strings parts = { 0 };
	struct global_option option;
	size_t at = 0;

	if (!alias || is_external(words->at[1], arena))
		return false;
	if (!alias->value || *alias->value == '!' || !split_alias(&parts, alias->value, arena))
		return false;
	for (size_t i = 2; i < words->len; i++)
		vec_push(arena, &parts, words->at[i]);
	for (size_t taken; (taken = read_option(&option, &parts, at));)
		at += taken;
	*words = words_from(&parts, at, arena);
	return true;
}

struct strings git_command_join(const struct git_command *git, const struct strings *extra,
				const struct strings *words, struct arena *arena)
{
	struct strings argv = words_from(&git->options, 0, arena);

	vec_each (word, extra)
		vec_push(arena, &argv, *word);
	for (size_t i = 1; i < words->len; i++)
		vec_push(arena, &argv, words->at[i]);
	return argv;
}
