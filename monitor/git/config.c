#include "git/config.h"

#include "base/io.h"
#include "base/path.h"
#include "formats/gitconfig.h"

#include <ctype.h>
#include <pwd.h>

enum {
	MAX_DEPTH = 10,	 /* Git's own limit on includes. */
	MAX_FILES = 256, /* Files that include each other many times would take for ever. */
};

struct chain {
	struct git_command *git;
	const struct git_reader *reader;
	struct arena *arena;
	struct git_values earlier; /* From the first pass, for "hasconfig:". */
	bool wants_earlier;
	bool unconditional;
	unsigned files;
};

/* Where a setting stands. */
struct config_origin {
	const char *file; /* NULL for the environment and the command line. */
	bool local;
	unsigned depth;
	const char *included_by;
};

static void load_file(struct chain *chain, struct config_origin origin);

static char *lower_case(char *text, size_t len)
{
	for (size_t i = 0; i < len; i++)
		text[i] = (char)tolower((unsigned char)text[i]);
	return text;
}

const char *git_settings_key(const char *key, struct arena *arena)
{
	char *copy = arena_strdup(arena, key), *name = strrchr(copy, '.');

	if (name)
		lower_case(name, strlen(name));
	return lower_case(copy, strcspn(copy, "."));
}

int git_settings_truth(const char *value)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "" };
	char *end;

	if (!value)
		return 1;
	for (size_t i = 0; i < countof(words); i++)
		if (strcasecmp(value, words[i]) == 0)
			return (int)(i % 2);
	long number = strtol(value, &end, 0);

	return *end ? -1 : number != 0;
}

const struct git_value *git_settings_get(const struct git_command *git, const char *key)
{
	for (size_t i = git->config.len; i--;)
		if (streq(git->config.at[i].key, key))
			return &git->config.at[i];
	return NULL;
}

/* Git lies in PREFIX/bin, and its helpers' copy in PREFIX/lib/git-core or the like. */
static const char *install_prefix(const struct git_command *git, struct arena *arena)
{
	const char *dir = path_dir(arena, io_resolve(arena, git->cwd, git->program));

	return path_dir(arena, streq(path_base(dir), "git-core") ? path_dir(arena, dir) : dir);
}

const char *git_settings_path(const struct git_command *git, const char *value, struct arena *arena)
{
	const char *rest = skip_prefix(value, "%(prefix)/"), *home = getenv("HOME");

	if (rest)
		return path_join(arena, install_prefix(git, arena), rest);
	if (*value != '~')
		return value;
	rest = strchrnul(value, '/');
	if (rest > value + 1) {
		const struct passwd *user =
			getpwnam(arena_copy(arena, value + 1, (size_t)(rest - value - 1)));

		home = user ? user->pw_dir : NULL;
	}
	return home ? arena_printf(arena, "%s%s", home, rest) : value;
}

/* In a condition, a final slash stands for everything below. */
static const char *open_ended(const char *pattern, struct arena *arena)
{
	bool folder = *pattern && pattern[strlen(pattern) - 1] == '/';

	return folder ? arena_printf(arena, "%s**", pattern) : pattern;
}

static const char *git_dir_pattern(const struct chain *chain, const char *pattern, const char *file)
{
	struct arena *arena = chain->arena;
	const char *home = getenv("HOME");

	if (home && skip_prefix(pattern, "~/"))
		return arena_printf(arena, "%s%s", io_resolve(arena, "/", home), pattern + 1);
	if (file && skip_prefix(pattern, "./"))
		return arena_printf(arena, "%s%s", path_dir(arena, io_resolve(arena, "", file)),
				    pattern + 1);
	pattern = git_settings_path(chain->git, pattern, arena);
	return *pattern == '/' ? pattern : arena_printf(arena, "**/%s", pattern);
}

static bool path_matches(const char *pattern, const char *path, bool any_case, struct arena *arena)
{
	if (any_case) {
		pattern = lower_case(arena_strdup(arena, pattern), strlen(pattern));
		path = lower_case(arena_strdup(arena, path), strlen(path));
	}
	return glob_path(open_ended(pattern, arena), path);
}

static bool git_dir_matches(const struct chain *chain, const char *pattern, const char *file,
			    bool any_case)
{
	struct arena *arena = chain->arena;
	const char *shown = getenv("PWD"), *dir = chain->git->git_dir;

	if (!dir)
		return false;
	pattern = git_dir_pattern(chain, pattern, file);
	if (path_matches(pattern, dir, any_case, arena))
		return true;
	/* Git also tries the path by which the shell came here. */
	if (!shown || *shown != '/')
		return false;
	shown = path_join(arena, shown, ".git");
	return streq(io_resolve(arena, "", shown), dir) &&
	       path_matches(pattern, shown, any_case, arena);
}

static bool branch_matches(const struct chain *chain, const char *pattern)
{
	const char *dir = chain->git->git_dir;
	const char *head = dir ? git_read_text(&git_disk, dir, "HEAD", chain->arena) : NULL;
	const char *name = head ? skip_prefix(head, "ref: refs/heads/") : NULL;

	return name && path_matches(pattern, name, false, chain->arena);
}

static bool remote_matches(struct chain *chain, const char *pattern)
{
	chain->wants_earlier = true;
	vec_each (item, &chain->earlier)
		if (item->value && glob_name("remote.*.url", item->key) &&
		    glob_path(pattern, item->value))
			return true;
	return false;
}

static bool is_include(struct chain *chain, const char *key, const char *file)
{
	if (!glob_name("includeif.*.path", key))
		return streq(key, "include.path");
	if (chain->unconditional)
		return true;
	const char *start = strchr(key, '.') + 1, *rest;
	const char *condition = arena_copy(chain->arena, start, strlen(start) - strlen(".path"));

	if ((rest = skip_prefix(condition, "gitdir:")))
		return git_dir_matches(chain, rest, file, false);
	if ((rest = skip_prefix(condition, "gitdir/i:")))
		return git_dir_matches(chain, rest, file, true);
	if ((rest = skip_prefix(condition, "onbranch:")))
		return branch_matches(chain, rest);
	rest = skip_prefix(condition, "hasconfig:remote.*.url:");
	return rest && remote_matches(chain, rest);
}

static void add_value(struct chain *chain, const char *key, const char *value,
		      struct config_origin origin)
{
	struct arena *arena = chain->arena;

	vec_push(arena, &chain->git->config,
		 (struct git_value){ key, value, origin.local, origin.file });
	if (!value || origin.depth >= MAX_DEPTH || !is_include(chain, key, origin.file))
		return;
	origin.included_by = origin.file;
	origin.file = path_join(arena, origin.file ? path_dir(arena, origin.file) : "/",
				git_settings_path(chain->git, value, arena));
	origin.depth++;
	load_file(chain, origin);
}

static void load_file(struct chain *chain, struct config_origin origin)
{
	const struct git_reader *reader = origin.local ? chain->reader : &git_disk;
	scoped(buf_free) struct buf text = { 0 };
	struct git_settings settings = { 0 };
	struct error ignored;

	if (chain->files++ >= MAX_FILES)
		return;
	if (origin.local)
		vec_push(chain->arena, &chain->git->files, origin.file);
	else
		vec_push(chain->arena, &chain->git->personal_files,
			 (struct git_personal_file){ origin.file, origin.included_by });
	if (!reader->read(reader->context, origin.file, &text))
		return;
	/* Git stops at a mistake, so whatever comes before one does no harm. */
	gitconfig_list(&settings, buf_str(&text), chain->arena, &ignored);
	vec_each (setting, &settings)
		add_value(chain, setting->key, setting->value, origin);
}

static void load_from(struct chain *chain, const char *dir, const char *name, bool local)
{
	if (dir && name && *name)
		load_file(chain, (struct config_origin){ path_join(chain->arena, dir, name), local,
							 0, NULL });
}

static void load_system(struct chain *chain)
{
	const char *off = getenv("GIT_CONFIG_NOSYSTEM"), *named = getenv("GIT_CONFIG_SYSTEM");
	const char *prefix = install_prefix(chain->git, chain->arena);

	if (off && git_settings_truth(off) == 1)
		return;
	if (named) {
		load_from(chain, chain->git->cwd, named, false);
		return;
	}
	/* A version manager's shim has no prefix of its own, and most often leads to /usr. */
	bool own = access(path_join(chain->arena, prefix, "libexec/git-core"), F_OK) == 0;

	load_from(chain, own && !streq(prefix, "/usr") ? prefix : "/", "etc/gitconfig", false);
}

static void load_global(struct chain *chain)
{
	const char *named = getenv("GIT_CONFIG_GLOBAL"), *xdg = getenv("XDG_CONFIG_HOME");

	if (named) {
		load_from(chain, chain->git->cwd, named, false);
		return;
	}
	if (xdg && *xdg)
		load_from(chain, xdg, "git/config", false);
	else
		load_from(chain, getenv("HOME"), ".config/git/config", false);
	load_from(chain, getenv("HOME"), ".gitconfig", false);
}

static void load_repository(struct chain *chain)
{
	load_from(chain, chain->git->common, "config", true);
	const struct git_value *split = git_settings_get(chain->git, "extensions.worktreeconfig");

	if (split && split->local && git_settings_truth(split->value) == 1)
		load_from(chain, chain->git->git_dir, "config.worktree", true);
}

/* Reads 'text', in which '\'' and '\!' stand for one character each. */
static const char *unquote(const char **text, struct arena *arena)
{
	scoped(buf_free) struct buf word = { 0 };

	for (const char *at = *text, *end; *at == '\'' && (end = strchr(at + 1, '\''));
	     at = end + 3) {
		buf_add(&word, at + 1, (size_t)(end - at - 1));
		if (end[1] != '\\' || !end[2]) {
			*text = end + 1;
			return str_copy(arena, buf_str(&word)).data;
		}
		buf_addc(&word, end[2]);
	}
	return NULL;
}

bool git_settings_parameter(struct git_value *out, const char **text, struct arena *arena)
{
	const char *at = *text + strspn(*text, " \t\n");
	const char *key = unquote(&at, arena), *value = NULL;

	if (!key)
		return false;
	if (*at == '=') {
		at++;
		value = unquote(&at, arena);
	} else if ((value = strchr(key, '='))) { /* The form before git 2.31. */
		key = arena_copy(arena, key, (size_t)(value - key));
		value++;
	}
	*out = (struct git_value){ git_settings_key(key, arena), value, false, NULL };
	*text = at;
	return true;
}

static void load_command_line(struct chain *chain)
{
	const char *count = getenv("GIT_CONFIG_COUNT"), *parameters = getenv(GIT_PARAMETERS);
	struct arena *arena = chain->arena;
	struct config_origin origin = { 0 };
	struct git_value item;

	for (long i = 0; count && i < strtol(count, NULL, 10); i++) {
		item.key = getenv(arena_printf(arena, "GIT_CONFIG_KEY_%ld", i));
		item.value = getenv(arena_printf(arena, "GIT_CONFIG_VALUE_%ld", i));
		if (!item.key || !item.value)
			break;
		add_value(chain, git_settings_key(item.key, arena), item.value, origin);
	}
	while (parameters && git_settings_parameter(&item, &parameters, arena))
		add_value(chain, item.key, item.value, origin);
	vec_each (given, &chain->git->given)
		add_value(chain, given->key, given->value, origin);
}

static void load_all(struct chain *chain)
{
	chain->git->config = (struct git_values){ 0 };
	chain->git->files = (struct strings){ 0 };
	chain->git->personal_files.len = 0;
	chain->files = 0;
	load_system(chain);
	load_global(chain);
	load_repository(chain);
	load_command_line(chain);
}

void git_settings_load(struct git_command *git, const struct git_reader *reader,
		       struct arena *arena)
{
	struct chain chain = { .git = git, .reader = reader ? reader : &git_disk, .arena = arena };

	load_all(&chain);
	chain.earlier = git->config;
	if (chain.wants_earlier)
		load_all(&chain);
}

void git_settings_load_personal(struct git_command *git, struct arena *arena)
{
	struct chain chain = { .git = git, .arena = arena, .unconditional = true };

	load_system(&chain);
	load_global(&chain);
}

void git_settings_add_file(struct git_command *git, const char *path, struct arena *arena)
{
	load_from(&(struct chain){ .git = git, .arena = arena }, git->cwd, path, false);
}
