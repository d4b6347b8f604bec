#include "report/why.h"
#include "base/io.h"
#include "base/path.h"
#include "cli/cli.h"
#include "git/discover.h"

static int explain_in_workspace(struct context *cx, struct why *why, const char *path)
{
	int status = cli_refresh(cx);

	if (status < 0)
		return status;
	struct view view = workspace_view(cx->workspace, &cx->arena);

	why->root = workspace_registration(cx->workspace)->root;
	why->path = path_within(path, why->root);
	why->view = &view;
	why_explain(why, view.scan, view.source, cx->policy);
	status = ledger_check(cx->ledger, &cx->err);
	if (status == 0)
		why_report(why, cli_flag(cx, "json"));
	why->view = NULL;
	return status;
}

/* Without a workspace: the repository around the path, the current folder, or its own. */
static const char *likely_root(struct context *cx, const char *path)
{
	const char *here = NULL, *folder = path_dir(&cx->arena, path);
	const char *top = git_nearest_top(path, &cx->arena);

	if (top)
		return top;
	if (cli_resolve(cx, ".", &here) == 0 && !streq(here, "/") && path_within(path, here))
		return here;
	/* Some rules start at a folder above the file, such as .vscode. */
	struct matches matches = { 0 };

	policy_match(&matches, cx->policy, path + 1, &cx->arena);
	return matches.len ? arena_copy(&cx->arena, path, matches.at[0].home_len + 1) : folder;
}

static int explain_in_folder(struct context *cx, struct why *why, const char *path)
{
	scoped(inspection_close) struct inspection inspection = { 0 };
	int status = cli_policy(cx);

	if (status < 0)
		return status;
	why->root = likely_root(cx, path);
	why->path = path_within(path, why->root);
	if (streq(why->root, "/"))
		return error_say(&cx->err, EINVAL, "%s is in no project's folder", path);
	status = inspection_open(&inspection, why->root, cx->policy, cx->dirs.state, &cx->err);
	if (status != 0)
		return status;
	why_explain(why, inspection.scan, &inspection.folder.source, cx->policy);
	why_report(why, cli_flag(cx, "json"));
	return EXIT_FINE;
}

static int run(struct context *cx, int argc, char **argv)
{
	struct why why = { .arena = &cx->arena };
	const char *folder;
	/* The last step is left alone: a link is a file of its own here. */
	int status = cli_resolve(cx, path_dir(&cx->arena, argv[1]), &folder);

	(void)argc;
	if (status < 0)
		return status;
	const char *path =
		path_clean(&cx->arena, path_join(&cx->arena, folder, path_base(argv[1])));
	struct stat st;

	status = cli_workspace(cx, lstat(path, &st) == 0 && S_ISDIR(st.st_mode) ? path : folder);
	if (status == -ESRCH)
		return explain_in_folder(cx, &why, path);
	return status < 0 ? status : explain_in_workspace(cx, &why, path);
}

const struct subcommand why_command = {
	.name = "why",
	.usage = "[--json] PATH",
	.summary = "Say why a file is or is not an entry",
	.details = "Shows the rules that match, which keys count and which are harmless, and\n"
		   "what calls the file. In a workspace it also says who approved each entry, and\n"
		   "what would happen to a change in it now.",
	.options = (const struct cli_option[]){ JSON_OPTION, { 0 } },
	.least = 1,
	.most = 1,
	.run = run,
};
