#include "cli/upstream.h"
#include "report/terminal.h"

static int find_place(struct context *cx, struct git_place *place)
{
	const char *here;
	int status = cli_resolve(cx, ".", &here);

	return status < 0 ? status : upstream_place(cx, here, place);
}

static bool may_ask(const struct context *cx)
{
	return cli_interactive() && !cli_flag(cx, "yes");
}

static int find_commits(struct context *cx, struct incoming *incoming, char **words)
{
	struct strings revisions = { 0 };
	struct git_place place;
	int status = find_place(cx, &place);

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

static int trust_commits(struct context *cx, char **words)
{
	scoped(incoming_free) struct incoming incoming = { 0 };
	struct decision decision = { .arena = &cx->arena };
	struct screen screen = screen_for(stdout);
	int status = find_commits(cx, &incoming, words);

	if (status < 0)
		return status;
	const char *subject = describe(cx, &incoming.commits);

	if (!incoming.changes.len && !cli_flag(cx, "json")) {
		screen_say(&screen, "Nothing in %s needs approval.", subject);
		return EXIT_FINE;
	}
	if (incoming.changes.len && may_ask(cx)) {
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

static int trust_past(struct context *cx, const struct screen *screen, const char *revision)
{
	struct git_place place;
	struct past past;
	int status = find_place(cx, &place);

	if (status == 0)
		status = past_find(&past, &place, revision, &cx->arena, &cx->err);
	if (status != 0)
		return status;
	const char *question = arena_printf(&cx->arena, "Trust commit %.12s and all before it?",
					    past.commits.at[0]);

	if (may_ask(cx) &&
	    terminal_ask(question, (const char *const[]){ "yes", "no", NULL }) != 'y')
		return EXIT_PENDING;
	status = past_trust(cx->workspace, &past, &cx->err);
	if (status == 0)
		screen_say(screen, "The project's past, up to commit %.12s, needs no review.",
			   past.commits.at[0]);
	return status;
}

static int follow(struct context *cx, const struct screen *screen, const char *name)
{
	struct followed followed;
	struct git_place place;
	int status = find_place(cx, &place);

	if (status == 0)
		status =
			followed_find(&followed, cx->workspace, &place, name, &cx->arena, &cx->err);
	return status != 0 ? status : upstream_follow(cx, screen, &followed, false);
}

static int end_trust(struct context *cx, const struct screen *screen, const char *name)
{
	int status = name ? followed_end(cx->workspace, name, &cx->err)
			  : pasts_end(cx->workspace, &cx->err);

	if (status == 0)
		screen_say(screen, "From now on, what git brings from %s needs a review.",
			   name ? name : "the project's past");
	return status;
}

static int change_upstreams(struct context *cx, const char *revision)
{
	struct screen screen = screen_for(cli_flag(cx, "json") ? stderr : stdout);
	int status;

	if (cli_flag(cx, "past"))
		status = trust_past(cx, &screen, revision ? revision : "HEAD");
	else if (cli_flag(cx, "follow"))
		status = follow(cx, &screen, cli_value(cx, "follow"));
	else
		status = end_trust(cx, &screen, cli_value(cx, "unfollow"));
	if (status == EXIT_PENDING)
		complain("nothing was decided");
	if (status != 0 || !cli_flag(cx, "json"))
		return status;
	struct json json = json_begin(stdout);

	upstream_json(cx, &json);
	json_end(&json);
	return ledger_check(cx->ledger, &cx->err);
}

static int run(struct context *cx, int argc, char **argv)
{
	static const char *const modes[] = { "past", "no-past", "follow", "unfollow", NULL };
	int status = cli_exclusive(cx, modes);
	const char *mode = NULL;

	for (const char *const *it = modes; *it; it++)
		if (cli_flag(cx, *it))
			mode = *it;
	if (status == 0 && !mode && argc < 2)
		status = cli_misuse(cx, "give a commit, or --past, or --follow");
	if (status == 0 && mode && argc > (streq(mode, "past") ? 2 : 1))
		status = cli_misuse(cx, "too many arguments for --%s", mode);
	if (status == 0)
		status = cli_workspace(cx, NULL);
	if (status == 0)
		status = cli_refresh(cx);
	if (status < 0)
		return status;
	return mode ? change_upstreams(cx, argv[1]) : trust_commits(cx, argv + 1);
}

const struct subcommand trust_command = {
	.name = "trust",
	.usage = "[OPTION...] [REV...]",
	.summary = "Approve the automation in commits, before git brings it in",
	.details = "A REV is a commit, or a range such as main..topic for each commit in it.\n"
		   "On a terminal, what is not approved yet is shown first.",
	.options =
		(const struct cli_option[]){
			{ .name = "follow",
			  .value = "REMOTE/BRANCH",
			  .help = "Approve what your git brings from that branch" },
			{ .name = "unfollow", .value = "REMOTE/BRANCH", .help = "End that" },
			{ .name = "past",
			  .help = "Accept REV (or HEAD) and its ancestors while checked out" },
			{ .name = "no-past", .help = "End that" },
			{ .name = "yes", .letter = 'y', .help = "Do not ask" },
			JSON_OPTION,
			{ 0 },
		},
	.most = ANY_NUMBER,
	.decides = true,
	.run = run,
};
