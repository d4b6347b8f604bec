/*
 * Fetches a repository and its submodules without checking anything out.
 *
 * "git submodule update" cannot do that, so each submodule is cloned here, into the place and
 * with the settings that git would have given it.
 */
#include "base/path.h"
#include "base/text.h"
#include "cli/clone.h"
#include "formats/gitconfig.h"
#include "os/fs.h"

enum {
	MAX_CHECKOUTS = 1000
};

static struct checkout *add_checkout(struct clone *clone, const char *dir, const char *git_dir)
{
	struct checkout *checkout = arena_new(&clone->cx->arena, struct checkout);

	*checkout = (struct checkout){ .dir = dir, .git_dir = git_dir };
	vec_push(&clone->cx->arena, &clone->checkouts, checkout);
	return checkout;
}

static void pass_option(struct context *cx, struct strings *words, const char *name)
{
	const char *value = cli_value(cx, name);

	if (value)
		vec_push(&cx->arena, words,
			 arena_printf(&cx->arena, "--%s%s%s", name, *value ? "=" : "", value));
}

static int transfer(struct clone *clone, const struct checkout *checkout, const char *url,
		    const struct strings *options)
{
	/* A local clone would copy, or link to, whatever files the other repository has. */
	static const char *const always[] = { "clone", "--no-checkout",
					      "--template=", "--no-local" };
	struct context *cx = clone->cx;
	struct strings words = { 0 };

	for (size_t i = 0; i < countof(always); i++)
		vec_push(&cx->arena, &words, always[i]);
	pass_option(cx, &words, "quiet");
	pass_option(cx, &words, "progress");
	vec_each (option, options)
		vec_push(&cx->arena, &words, *option);
	vec_push(&cx->arena, &words, "--");
	vec_push(&cx->arena, &words, url);
	vec_push(&cx->arena, &words, clone_path(clone, checkout->dir));
	vec_push(&cx->arena, &words, NULL);
	return clone_git(clone,
			 &(struct git_call){ .words = words.at, .foreign_url = *checkout->dir });
}

static int open_repo(struct clone *clone, struct checkout *checkout)
{
	return repo_open(&checkout->repo, clone_path(clone, checkout->git_dir), &clone->cx->err);
}

/* The way from one folder of the clone to another. */
static const char *way_between(struct arena *arena, const char *from, const char *to)
{
	for (; *from; from = path_dir(arena, from))
		to = path_join(arena, "..", to);
	return to;
}

/* Git has joined the two folders by an absolute path, which would not survive a move. */
static int tie_together(struct clone *clone, const struct checkout *sub)
{
	struct arena *arena = &clone->cx->arena;
	const char *line =
		arena_printf(arena, "gitdir: %s\n", way_between(arena, sub->dir, sub->git_dir));
	const char *back = way_between(arena, sub->git_dir, sub->dir);
	int status = io_save(clone_path(clone, path_join(arena, sub->dir, ".git")), str_of(line),
			     0666 & ~clone->umask, &clone->cx->err);

	if (status < 0)
		return status;
	return clone_git(
		clone,
		&(struct git_call){ .in = sub, .words = WORDS("config", "core.worktree", back) });
}

static int move_to_commit(struct clone *clone, struct checkout *sub, const char *commit)
{
	const char *depth = cli_flag(clone->cx, "shallow-submodules") ? "--depth=1" : "--no-tags";
	const struct git_call fetch = {
		sub, WORDS("fetch", "--quiet", "--no-recurse-submodules", depth, "origin", commit),
		.foreign_url = true
	};
	const struct git_call detach = {
		.in = sub, .words = WORDS("update-ref", "--no-deref", "HEAD", commit)
	};
	int status = repo_commit(sub->repo, commit) ? 0 : clone_git(clone, &fetch);

	sub->commit = commit;
	return status < 0 ? status : clone_git(clone, &detach);
}

static bool is_printable(struct arena *arena, const char *text)
{
	return streq(text_safe(arena, text), text);
}

/* A name must not lead out of "modules", or into the git folder of another submodule. */
static int make_git_dir(const char **out, struct clone *clone, const struct checkout *parent,
			const char *name)
{
	struct arena *arena = &clone->cx->arena;
	const char *modules = path_join(arena, parent->git_dir, "modules");
	bool usable = *name && *name != '/' && !strstr(name, "..") && !streq(name, ".") &&
		      streq(path_clean(arena, name), name);

	*out = path_join(arena, modules, name);
	usable = usable && access(clone_path(clone, *out), F_OK) < 0;
	for (const char *dir = *out; usable && !streq(dir, modules); dir = path_dir(arena, dir))
		usable = access(clone_path(clone, path_join(arena, dir, "HEAD")), F_OK) < 0;
	if (!usable)
		return error_say(&clone->cx->err, EINVAL,
				 "its name, '%s', leads to a folder that is not its own", name);
	scoped(drop_fd) int fd = fs_mkdirs_beneath(clone->root_fd, path_dir(arena, *out), 0777);

	return fd < 0 ? error_set(&clone->cx->err, -fd, "cannot make %s", *out) : 0;
}

/* Git resolves a relative address, and refuses one that could pass for an option. */
static int register_url(const char **out, struct clone *clone, const struct checkout *parent,
			const char *name, const char *path)
{
	struct arena *arena = &clone->cx->arena;
	const char *key = arena_printf(arena, "submodule.%s.url", name);
	int status = clone_git(clone, &(struct git_call){ .in = parent,
							  .words = WORDS("submodule", "--quiet",
									 "init", "--", path) });

	if (status == 0)
		status = clone_setting(out, clone, parent, key);
	if (status == 0 && (!**out || !is_printable(arena, *out)))
		return error_say(&clone->cx->err, EINVAL, "it has no usable address");
	return status;
}

static int fetch_submodule(struct clone *clone, const struct checkout *parent,
			   const struct gitlink *link, const char *name)
{
	struct context *cx = clone->cx;
	struct strings options = { 0 };
	const char *git_dir = "", *url = "";

	if (clone->checkouts.len > MAX_CHECKOUTS)
		return error_say(&cx->err, E2BIG, "there are more than the limit of %d",
				 MAX_CHECKOUTS);
	/* Git prints both as they are. */
	if (!is_printable(&cx->arena, name) || !is_printable(&cx->arena, link->path))
		return error_say(&cx->err, EINVAL, "its name or path has a control character");
	int status = make_git_dir(&git_dir, clone, parent, name);

	if (status < 0 || (status = register_url(&url, clone, parent, name, link->path)) < 0)
		return status;
	struct checkout *sub =
		add_checkout(clone, path_join(&cx->arena, parent->dir, link->path), git_dir);

	vec_push(&cx->arena, &options, "--origin=origin");
	vec_push(&cx->arena, &options, "--separate-git-dir");
	vec_push(&cx->arena, &options, clone_path(clone, git_dir));
	if (cli_flag(cx, "shallow-submodules"))
		vec_push(&cx->arena, &options, "--depth=1");
	status = transfer(clone, sub, url, &options);
	if (status == 0)
		status = tie_together(clone, sub);
	if (status == 0)
		status = open_repo(clone, sub);
	return status < 0 ? status : move_to_commit(clone, sub, link->commit);
}

static int read_gitmodules(struct git_settings *out, struct clone *clone,
			   const struct checkout *checkout)
{
	struct context *cx = clone->cx;
	scoped(buf_free) struct buf text = { 0 };
	struct version version;
	int status = tree_find(&version, checkout->repo, checkout->commit, ".gitmodules", &cx->err);

	if (status == 0)
		status = version_read(&text, checkout->repo, &version, &cx->err);
	if (status == 0)
		status = gitconfig_list(out, buf_str(&text), &cx->arena, &cx->err);
	return status < 0 ? error_wrap(&cx->err, status, ".gitmodules") : 0;
}

/* The name of the submodule at a path, or NULL if there is none or it asks not to be fetched. */
static const char *name_to_fetch(const struct git_settings *settings, const char *path,
				 struct arena *arena)
{
	const char *name = NULL;

	vec_each (setting, settings) {
		const char *rest = skip_prefix(setting->key, "submodule.");
		const char *dot = rest ? strrchr(rest, '.') : NULL;

		if (dot && streq(dot, ".path") && setting->value && streq(setting->value, path))
			name = arena_copy(arena, rest, (size_t)(dot - rest));
	}
	const char *update = name ? arena_printf(arena, "submodule.%s.update", name) : "";

	vec_each (setting, settings)
		if (streq(setting->key, update) && setting->value && streq(setting->value, "none"))
			return NULL;
	return name;
}

static int fetch_submodules(struct clone *clone, const struct checkout *parent)
{
	struct context *cx = clone->cx;
	struct git_settings settings = { 0 };
	bool wanted = cli_flag(cx, "recurse-submodules") || cli_flag(cx, "recursive");
	int status = wanted && parent->gitlinks.len ? read_gitmodules(&settings, clone, parent) : 0;

	if (status < 0)
		return status;
	vec_each (link, &parent->gitlinks) {
		const char *name = name_to_fetch(&settings, link->path, &cx->arena);

		clone->unfetched_submodules += !name;
		if (name && (status = fetch_submodule(clone, parent, link, name)) < 0)
			return error_wrap(&cx->err, status, "the submodule %s",
					  path_join(&cx->arena, parent->dir, link->path));
	}
	return 0;
}

int clone_fetch(struct clone *clone, const char *url)
{
	struct checkout *top = add_checkout(clone, "", ".git");
	struct strings options = { 0 };

	pass_option(clone->cx, &options, "branch");
	pass_option(clone->cx, &options, "depth");
	pass_option(clone->cx, &options, "single-branch");
	int status = transfer(clone, top, url, &options);

	if (status < 0 || (status = open_repo(clone, top)) < 0)
		return status;
	top->commit = repo_commit(top->repo, "HEAD");
	for (size_t i = 0; top->commit && status == 0 && i < clone->checkouts.len; i++) {
		status = clone_list(clone, clone->checkouts.at[i]);
		if (status == 0)
			status = fetch_submodules(clone, clone->checkouts.at[i]);
	}
	return status;
}
