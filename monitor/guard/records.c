#include "guard/records.h"

#include "base/map.h"
#include "base/path.h"
#include "git/args.h"
#include "ipc/message.h"
#include "os/child.h"

#define PATCHING "pathspec-from-file= unified/U= inter-hunk-context= "

/* The subcommands that name the files that they take. Any other, such as merge, takes them all. */
static const struct {
	const char *name, *options;
} recorders[] = {
	{ "add", PATCHING "chmod=" },
	{ "stage", PATCHING "chmod=" },
	{ "commit", PATCHING "all/a patch/p interactive message/m= file/F= reuse-message/C= "
			     "reedit-message/c= template/t= fixup= squash= author= date= cleanup= "
			     "trailer= untracked-files/u? gpg-sign/S?" },
	{ "stash", PATCHING "message/m=" },
};

struct selection {
	struct strings pathspecs;
	bool all;
};

static const char *options_of(const char *subcommand)
{
	for (size_t i = 0; i < countof(recorders); i++)
		if (streq(recorders[i].name, subcommand))
			return recorders[i].options;
	return NULL;
}

static struct selection select_files(const struct strings *words, struct arena *arena)
{
	const char *name = words->at[1], *options = options_of(name);
	size_t at = 2;
	struct git_args args;

	/* Of the forms of stash that record, only "push" has paths. */
	if (!options || (streq(name, "stash") && at < words->len && words->at[at][0] != '-' &&
			 !streq(words->at[at++], "push")))
		return (struct selection){ .all = true };
	git_args_parse(&args, options,
		       &(struct strings){ .at = words->at + at, .len = words->len - at }, arena);
	struct selection selection = { args.operands, git_args_get(&args, "pathspec-from-file") };

	vec_each (path, &args.paths)
		vec_push(arena, &selection.pathspecs, *path);
	/* With no path, a commit takes only the index. */
	if (streq(name, "commit"))
		selection.all |= git_args_get(&args, "all") || git_args_get(&args, "patch") ||
				 git_args_get(&args, "interactive");
	else
		selection.all |= !selection.pathspecs.len;
	return selection;
}

/* Adds the tracked files that are selected, from the top of the work tree. */
static void list_tracked(struct map *out, const struct git_command *git,
			 const struct selection *selection, struct arena *arena)
{
	const char *start[] = { "git", "ls-files", "-z", "--full-name", "--" };
	struct strings options = { 0 }, words = { 0 }, names = { 0 };
	scoped(buf_free) struct buf output = { 0 };

	vec_push(arena, &options, "-c");
	vec_push(arena, &options, "core.fsmonitor=false");
	for (size_t i = 0; i < countof(start); i++)
		vec_push(arena, &words, start[i]);
	vec_each (pathspec, &selection->pathspecs)
		vec_push(arena, &words, *pathspec);
	if (selection->all)
		vec_push(arena, &words, git->top);
	struct strings argv = git_command_join(git, &options, &words, arena);

	if (child_output(&output, git->program, &argv))
		ipc_unpack(&names, buf_str(&output), arena);
	vec_each (name, &names)
		map_put(out, str_of(*name), out);
}

void records_held(struct changes *out, struct workspace *workspace, const struct git_command *git,
		  const struct strings *words, struct arena *arena)
{
	const struct registration *registration = workspace_registration(workspace);
	struct selection selection = select_files(words, arena);
	struct changes pending = { 0 };
	scoped(map_free) struct map tracked = { 0 };
	bool listed = false;

	if (!git->top || !(selection.all || selection.pathspecs.len))
		return;
	changes_pending(&pending, workspace_ledger(workspace), registration->id, arena);
	vec_each (change, &pending) {
		const char *path =
			path_within(path_join(arena, registration->root, change->path), git->top);

		if (!change_is_held(change) || !path)
			continue;
		if (!listed)
			list_tracked(&tracked, git, &selection, arena);
		listed = true;
		if (map_get(&tracked, str_of(path)))
			vec_push(arena, out, *change);
	}
}
