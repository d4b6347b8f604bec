/* upstream.c: what init, trust and status say and ask about the past and followed branches. */
#include "cli/upstream.h"

#include "base/text.h"
#include "git/ask.h"
#include "git/command.h"
#include "report/terminal.h"

int upstream_place(struct context *cx, const char *dir, struct git_place *out)
{
	const char *program = cli_git(cx);
	struct strings argv = { 0 };

	*out = (struct git_place){ .cwd = dir, .access.program = program };
	int status = repo_discover(&out->top, &out->git_dir, dir, &cx->arena, &cx->err);

	if (status < 0 || !program || !git_is_reviewed(cx->workspace))
		return status;
	struct git_command *git = arena_new(&cx->arena, struct git_command);

	vec_push(&cx->arena, &argv, "git");
	vec_push(&cx->arena, &argv, "--git-dir");
	vec_push(&cx->arena, &argv, out->git_dir);
	git_command_parse(git, program, &argv, &cx->arena);
	out->access.command = git;
	return 0;
}

/* A branch's name may have characters in it that a shell would act on. */
static const char *upstream_word(struct context *cx, const struct followed *followed)
{
	scoped(buf_free) struct buf word = { 0 };

	text_shell(&word, followed->name);
	return arena_strdup(&cx->arena, word.data);
}

static void explain_following(struct context *cx, const struct followed *followed)
{
	struct screen screen = screen_for(stderr);

	screen_say(
		&screen,
		"Following %s approves all automation that your git brings from the branch %s at "
		"%s. That suits a reviewed branch which agents cannot push to.",
		followed->name, followed->branch, followed->address);
	if (followed_is_exposed(followed, cx->workspace))
		screen_say(&screen, "Warning: whoever writes this workspace may be able to write "
				    "that folder too, and so to approve anything.");
}

int upstream_follow(struct context *cx, const struct screen *screen, struct followed *followed,
		    bool ask)
{
	const char *program = cli_git(cx);

	if (!program)
		return error_say(&cx->err, ENOENT, "git: command not found");
	explain_following(cx, followed);
	if (ask && terminal_ask("Follow it?", (const char *const[]){ "yes", "no", NULL }) != 'y')
		return EXIT_PENDING;
	int status = git_ask_remote(&followed->tip, program, followed->address, followed->branch,
				    &cx->arena, &cx->err);

	if (status == 0 && !followed->tip)
		return error_say(&cx->err, ENOENT, "%s has no branch %s", followed->address,
				 followed->branch);
	if (status < 0)
		complain("cannot reach %s now: %s", followed->address, cx->err.text);
	status = followed_begin(cx->workspace, followed, &cx->err);
	if (status == 0)
		screen_hint_at(
			screen,
			arena_printf(&cx->arena, "Following %s. To end that", followed->name),
			workspace_registration(cx->workspace)->root, "trust --unfollow %s",
			upstream_word(cx, followed));
	return status;
}

static struct upstreams upstreams_of(struct context *cx)
{
	struct upstreams upstreams;

	upstreams_get(&upstreams, cx->ledger, workspace_registration(cx->workspace)->project,
		      &cx->arena);
	return upstreams;
}

void upstream_offer(struct context *cx, const struct screen *screen, bool ask)
{
	const char *root = workspace_registration(cx->workspace)->root;
	struct followed followed;
	struct git_place place;

	/* Most of what can fail here means only that there is nothing to offer. */
	if (upstreams_of(cx).followed.len || upstream_place(cx, root, &place) < 0 ||
	    followed_find(&followed, cx->workspace, &place, NULL, &cx->arena, &cx->err) < 0)
		return;
	if (!ask)
		screen_hint_at(screen, "To pull from a reviewed branch with no questions",
			       workspace_registration(cx->workspace)->root, "trust --follow %s",
			       upstream_word(cx, &followed));
	else if (upstream_follow(cx, screen, &followed, true) < 0)
		complain("%s", cx->err.text);
}

void upstream_print(struct context *cx, const struct screen *screen)
{
	struct upstreams upstreams = upstreams_of(cx);

	vec_each (followed, &upstreams.followed)
		screen_say(screen, "Following %s, at %s.", followed->name, followed->address);
}

void upstream_json(struct context *cx, struct json *json)
{
	struct upstreams upstreams = upstreams_of(cx);
	struct strings tips = { 0 };

	vec_each (past, &upstreams.pasts)
		vec_push(&cx->arena, &tips, past->commits.at[0]);
	json_strings(json, "past", &tips);
	json_open(json, "followed", '[');
	vec_each (followed, &upstreams.followed) {
		json_open(json, NULL, '{');
		json_string(json, "name", followed->name);
		json_string(json, "address", followed->address);
		json_string(json, "branch", followed->branch);
		json_string(json, "commit", followed->tip);
		json_close(json, '}');
	}
	json_close(json, ']');
}
