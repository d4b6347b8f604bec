#include "cli/cli.h"
#include "git/repo.h"

static int find_commits(struct context *cx, struct incoming *incoming, char **words)
{
	struct strings revisions = { 0 };
	struct git_place place;
	int status = cli_resolve(cx, ".", &place.cwd);

	if (status == 0)
		status = repo_discover(&place.top, &place.git_dir, place.cwd, &cx->arena, &cx->err);
	if (status < 0)
		return status;
	for (; *words; words++)
		vec_push(&cx->arena, &revisions, *words);
	return incoming_commits(incoming, cx->workspace, &place, &revisions, &cx->err);
}

/* Names the commit by its id, since the writer could have pointed the name elsewhere. */
static const char *describe(struct context *cx, const struct strings *commits)
{
	if (commits->len == 1)
		return arena_printf(&cx->arena, "commit %.12s", commits->at[0]);
	return arena_printf(&cx->arena, "%zu commits", commits->len);
}

static int run(struct context *cx, int argc, char **argv)
{
	scoped(incoming_free) struct incoming incoming = { 0 };
	struct decision decision = { .arena = &cx->arena };
	struct screen screen = screen_for(stdout);
	int status = cli_workspace(cx, NULL);

	(void)argc;
	if (status == 0)
		status = cli_refresh(cx);
	if (status == 0)
		status = find_commits(cx, &incoming, argv + 1);
	if (status < 0)
		return status;
	const char *subject = describe(cx, &incoming.commits);

	if (!incoming.changes.len && !cli_flag(cx, "json")) {
		screen_say(&screen, "Nothing in %s needs approval.", subject);
		return EXIT_FINE;
	}
	if (incoming.changes.len && cli_interactive() && !cli_flag(cx, "yes")) {
		status = cli_confirm(cx, cx->workspace, &incoming.changes,
				     arena_printf(&cx->arena, "Trust %s?", subject));
		if (status == 0)
			complain("nothing was decided");
		if (status <= 0)
			return status < 0 ? status : EXIT_PENDING;
	}
	status = incoming_trust(&incoming, cx->workspace, &decision, &cx->err);
	if (status < 0)
		return status;
	return decision_finish(cx, arena_printf(&cx->arena, "From %s, approved", subject),
			       &decision);
}

const struct subcommand trust_command = {
	.name = "trust",
	.usage = "[OPTION...] REV...",
	.summary = "Approve the automation in commits, before git brings it in",
	.details = "A REV is a commit, or a range such as main..topic for each commit in it.\n"
		   "On a terminal, what is not approved yet is shown first.",
	.options =
		(const struct cli_option[]){
			{ .name = "yes", .letter = 'y', .help = "Do not ask" },
			JSON_OPTION,
			{ 0 },
		},
	.least = 1,
	.most = ANY_NUMBER,
	.decides = true,
	.run = run,
};
