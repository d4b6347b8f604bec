#include "git/command.h"

#include "base/io.h"
#include "base/path.h"
#include "git/config.h"

#include <ctype.h>
#include <limits.h>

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
		 (struct git_value){ git_settings_key(key, arena), value, false });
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

/* The text of a small file in dir, without its final line breaks, or NULL. */
static const char *read_pointer(const char *dir, const char *name, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };
	struct error ignored;

	/* Git reads a .git file of up to 1 MiB. */
	if (io_load(&text, path_join(arena, dir, name), 1 << 20, &ignored) < 0)
		return NULL;
	while (text.len && (text.data[text.len - 1] == '\n' || text.data[text.len - 1] == '\r'))
		text.len--;
	return arena_copy(arena, text.data, text.len);
}

static bool has_valid_head(const char *dir, struct arena *arena)
{
	char target[PATH_MAX] = "";

	if (readlink(path_join(arena, dir, "HEAD"), target, sizeof(target) - 1) >= 0)
		return skip_prefix(target, "refs/");
	const char *head = read_pointer(dir, "HEAD", arena);
	const char *ref = head ? skip_prefix(head, "ref:") : NULL;

	if (ref)
		return skip_prefix(ref + strspn(ref, " \t\r\n"), "refs/");
	return head && strspn(head, "0123456789abcdefABCDEF") >= 40;
}

/* As is_git_directory in git's setup.c. */
static bool take_git_dir(struct git_command *git, const char *dir, struct arena *arena)
{
	if (!has_valid_head(dir, arena))
		return false;
	const char *common = getenv("GIT_COMMON_DIR"), *objects = getenv("GIT_OBJECT_DIRECTORY");
	const char *pointer = read_pointer(dir, "commondir", arena);

	common = common ? io_resolve(arena, git->cwd, common)
			: io_resolve(arena, dir, pointer ? pointer : "");
	objects =
		objects ? path_join(arena, git->cwd, objects) : path_join(arena, common, "objects");
	if (access(objects, X_OK) < 0 || access(path_join(arena, common, "refs"), X_OK) < 0)
		return false;
	git->git_dir = io_resolve(arena, "", dir);
	git->common = common;
	return true;
}

/* path is a git folder, or a file that names one. */
static bool take_dot_git(struct git_command *git, const char *path, struct arena *arena)
{
	const char *text = read_pointer("", path, arena);
	const char *target = text ? skip_prefix(text, "gitdir: ") : NULL;

	return take_git_dir(git, target ? path_join(arena, path_dir(arena, path), target) : path,
			    arena);
}

/* Returns the work tree that the repository has unless it is told otherwise. */
static const char *discover(struct git_command *git, const struct repo_choice *choice,
			    struct arena *arena)
{
	if (choice->git_dir) {
		take_dot_git(git, path_join(arena, git->cwd, choice->git_dir), arena);
		return choice->bare ? NULL : git->cwd;
	}
	for (const char *dir = git->cwd;; dir = path_dir(arena, dir)) {
		if (take_dot_git(git, path_join(arena, dir, ".git"), arena))
			return dir;
		if (take_git_dir(git, dir, arena) || streq(dir, "/"))
			return NULL;
	}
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
	return tree && tree->local && tree->value ? io_resolve(arena, git->git_dir, tree->value)
						  : usual;
}

static struct strings words_from(const struct strings *argv, size_t start, struct arena *arena)
{
	struct strings words = { 0 };

	vec_push(arena, &words, "git");
	for (size_t i = start; i < argv->len; i++)
		vec_push(arena, &words, argv->at[i]);
	return words;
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
	const char *usual = discover(git, &choice, arena);

	git_settings_load(git, NULL, arena);
	if (git->git_dir)
		git->top = choose_top(git, &choice, usual, arena);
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
		} else if (quote ? *text == quote : *text == '"' || *text == '\'') {
			quote = (char)(quote ? 0 : *text);
		} else {
			if (*text == '\\' && quote != '\'' && !*++text)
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
