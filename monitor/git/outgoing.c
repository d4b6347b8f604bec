#include "git/outgoing.h"

#include "base/clock.h"
#include "base/path.h"
#include "git/args.h"
#include "os/child.h"

/* How many commits back to look for one that undid a held change. */
enum {
	MAX_LOOKBACK = 20
};

#define PATCHING "pathspec-from-file= unified/U= inter-hunk-context= "

/* The subcommands that name the files that they take. Any other, such as merge, takes them all. */
static const struct {
	const char *name, *options;
} recorders[] = {
	{ "add", PATCHING "chmod= force/f" },
	{ "stage", PATCHING "chmod= force/f" },
	{ "mv", "" },
	{ "update-index", "chmod=" },
	{ "clean", "exclude/e=" },
	{ "commit", PATCHING "all/a patch/p interactive message/m= file/F= reuse-message/C= "
			     "reedit-message/c= template/t= fixup= squash= author= date= cleanup= "
			     "trailer= untracked-files/u? gpg-sign/S?" },
	{ "stash", PATCHING "message/m= all/a" },
};

static const char *options_of(const char *subcommand)
{
	for (size_t i = 0; i < countof(recorders); i++)
		if (streq(recorders[i].name, subcommand))
			return recorders[i].options;
	return NULL;
}

/* Returns true if the command takes every tracked file. Otherwise it takes the pathspecs' only. */
static bool takes_all(struct strings *pathspecs, const struct strings *words, struct arena *arena)
{
	const char *name = words->at[1], *options = options_of(name);
	struct strings rest = { .at = words->at + 2, .len = words->len - 2 };
	struct git_args args;

	if (!options)
		return true;
	/* Of the forms of stash that record, only "push" has paths. */
	if (streq(name, "stash") && rest.len && rest.at[0][0] != '-') {
		if (!streq(rest.at[0], "push"))
			return true;
		rest = (struct strings){ .at = rest.at + 1, .len = rest.len - 1 };
	}
	git_args_parse(&args, options, &rest, arena);
	*pathspecs = args.operands;
	vec_each (path, &args.paths)
		vec_push(arena, pathspecs, *path);
	if (git_args_get(&args, "pathspec-from-file"))
		return true;
	if (!streq(name, "commit"))
		return !pathspecs->len;
	/* With no path, a commit takes only the index. */
	return git_args_get(&args, "all") || git_args_get(&args, "patch") ||
	       git_args_get(&args, "interactive");
}

static bool takes_ignored(const struct strings *words, struct arena *arena)
{
	const char *options = options_of(words->at[1]);
	struct git_args args;

	git_args_parse(&args, options ? options : "",
		       &(struct strings){ .at = words->at + 2, .len = words->len - 2 }, arena);
	return git_args_get(&args, "force") || git_args_get(&args, "all");
}

bool outgoing_cleans(const struct git_command *git, const struct strings *words, const char *path,
		     struct arena *arena)
{
	const char *prefix = path_within(git->cwd, git->top);
	struct strings pathspecs = { 0 };

	if (!prefix)
		return true;
	if (takes_all(&pathspecs, words, arena))
		return !streq(words->at[1], "clean") || path_within(path, prefix);
	return pathspecs_match(&pathspecs, prefix, path);
}

int outgoing_recorded(struct map *out, const struct git_command *git, const struct strings *words,
		      bool untracked, struct arena *arena, struct error *err)
{
	const char *start[] = { "git",	       "-c",	  "core.fsmonitor=false", "ls-files", "-z",
				"--full-name", "--cached" };
	struct strings pathspecs = { 0 };
	scoped(buf_free) struct buf names = { 0 };

	if (takes_all(&pathspecs, words, arena))
		vec_push(arena, &pathspecs, git->top);
	if (!pathspecs.len)
		return 0;
	struct strings argv =
		git_command_join(git, &(struct strings){ 0 },
				 &(struct strings){ .at = start, .len = countof(start) }, arena);

	if (untracked)
		vec_push(arena, &argv, "--others");
	if (untracked && !takes_ignored(words, arena))
		vec_push(arena, &argv, "--exclude-standard");
	vec_push(arena, &argv, "--");
	vec_each (pathspec, &pathspecs)
		vec_push(arena, &argv, *pathspec);
	int status = child_output(&names, git->program, &argv, err);

	if (status < 0)
		return error_wrap(err, status, "git ls-files");
	for (size_t at = 0; at < names.len; at += strlen(names.data + at) + 1)
		map_put(out, str_copy(arena, str_of(names.data + at)), out);
	return 0;
}

/* The commits that a push may send: what it names, less what the remote is known to have. */
static struct strings pushed_range(struct repo *repo, const struct strings *words,
				   struct arena *arena)
{
	struct strings range = { 0 }, remotes = repo_remotes(repo);
	struct git_args args;

	git_args_parse(&args,
		       "all branches mirror tags delete/d repo= push-option/o= receive-pack= exec=",
		       words, arena);
	if (git_args_get(&args, "delete"))
		return range;
	bool named = args.operands.len && strings_has(&remotes, args.operands.at[0]);

	vec_push(arena, &range,
		 arena_printf(arena, "^refs/remotes/%s/*", named ? args.operands.at[0] : "*"));
	for (size_t i = 1; i < args.operands.len; i++) {
		const char *spec = args.operands.at[i] + (args.operands.at[i][0] == '+');
		const char *source = arena_copy(arena, spec, strcspn(spec, ":"));

		if (strchr(source, '*') || repo_commit(repo, source))
			vec_push(arena, &range, source);
	}
	bool mirror = git_args_get(&args, "mirror"), tags = git_args_get(&args, "tags");

	if (mirror || tags)
		vec_push(arena, &range, "refs/tags/*");
	if (mirror || git_args_get(&args, "all") || git_args_get(&args, "branches"))
		vec_push(arena, &range, "refs/heads/*");
	else if (args.operands.len < 2 && !tags)
		vec_push(arena, &range, "HEAD");
	return range;
}

int outgoing_pushed(struct strings *out, struct repo *repo, const struct strings *args,
		    const struct strings *paths, struct arena *arena, struct error *err)
{
	struct strings range = pushed_range(repo, args, arena), commits = { 0 };
	int status = repo_commits(&commits, repo, &range, err);

	/* A branch with no commit yet has nothing to send. */
	if (status < 0 && status != -ENOENT)
		return status;
	vec_each (commit, &commits) {
		const char *parent = repo_parent(repo, *commit, 1);

		vec_each (path, paths) {
			struct version before, after;

			if (strings_has(out, *path))
				continue;
			status = tree_find(&before, repo, parent, *path, err);
			if (status == 0)
				status = tree_find(&after, repo, *commit, *path, err);
			if (status < 0)
				return status;
			if (!version_eq(&before, &after))
				vec_push(arena, out, *path);
		}
	}
	return repo_check(repo, err);
}

static bool commit_has(struct repo *repo, const char *commit, const char *path,
		       const struct image *image)
{
	scoped(buf_free) struct buf bytes = { 0 };
	struct version version;
	struct error ignored;

	if (tree_find(&version, repo, commit, path, &ignored) < 0)
		return false;
	if (version.kind != image->kind || (version.mode & 0100) != (image->mode & 0100))
		return false;
	return version_read(&bytes, repo, &version, &ignored) == 0 &&
	       str_eq(buf_str(&bytes), image->bytes);
}

/* The commit that put the stand-in in place of the held content, or NULL. */
static const char *find_undoing(struct repo *repo, const struct held_file *file, const char *commit)
{
	for (int i = 0; i < MAX_LOOKBACK; i++) {
		const char *parent = repo_parent(repo, commit, 1);

		if (parent && commit_has(repo, parent, file->path, &file->held))
			return commit;
		if (!parent || !commit_has(repo, parent, file->path, &file->stand_in))
			break;
		commit = parent;
	}
	return NULL;
}

/* A commit's own time is in whole seconds, so the log of HEAD tells the order within one. */
static bool made_since(struct repo *repo, const char *commit, int64_t time)
{
	return repo_commit_time(repo, commit) > time - SECOND &&
	       repo_file_time(repo, "logs/HEAD") > time;
}

const char *outgoing_explain(struct repo *repo, const struct held_file *file, struct arena *arena)
{
	const char *head = repo_commit(repo, "HEAD");

	if (!head)
		return NULL;
	if (commit_has(repo, head, file->path, &file->held) && file->held.kind != FILE_ABSENT)
		return arena_printf(
			arena,
			"git shows the file as changed because commit %.12s has the held "
			"version. Committing the file now would undo that.",
			head);
	if (!commit_has(repo, head, file->path, &file->stand_in))
		return NULL;
	const char *undoing = find_undoing(repo, file, head);

	if (undoing)
		return arena_printf(arena,
				    "commit %.12s recorded the approved version in place of "
				    "the held one, and so undid it in git's history.",
				    undoing);
	if (file->stand_in.kind != FILE_ABSENT && made_since(repo, head, file->since))
		return arena_printf(
			arena, "commit %.12s was made while this was held, and left it out.", head);
	return NULL;
}
