/* passage_git.c: what the guard does around git besides judging what is there already. */
#include "base/io.h"
#include "base/path.h"
#include "cli/passage.h"
#include "guard/committed.h"
#include "guard/relay.h"
#include "guard/trampolines.h"
#include "os/child.h"
#include "report/show.h"

enum {
	MAX_LISTED = 20
};

/* Whether the command works on a tree that overlaps the stop's workspace, and where. */
static bool find_place(struct git_place *place, const struct passage *passage,
		       const struct stop *stop)
{
	const struct git_command *git = passage->git;
	const char *root = stop->registration.root;

	if (!git || !git->top || !passage->invocation.command)
		return false;
	*place = (struct git_place){ git->git_dir, git->top, git->cwd };
	return path_within(git->top, root) || path_within(root, git->top);
}

static struct strings arguments(const struct passage *passage)
{
	const struct strings *words = &passage->launch.argv;
	size_t skip = words->len < 2 ? words->len : 2;

	return (struct strings){ words->at + skip, words->len - skip, words->len - skip };
}

static bool moves_here(struct git_place *place, const struct passage *passage,
		       const struct stop *stop)
{
	return find_place(place, passage, stop) && passage->invocation.command->moves &&
	       stop_enforces(stop);
}

int stop_review_incoming(struct passage *passage, struct stop *stop)
{
	struct strings args = arguments(passage);
	struct git_place place;

	if (!moves_here(&place, passage, stop))
		return 0;
	return incoming_review(&stop->incoming, stop->workspace, &place,
			       passage->invocation.command->moves, &args, &passage->cx->err);
}

static int clear_incoming(struct passage *passage, struct stop *stop)
{
	const struct incoming *incoming = &stop->incoming;
	int status = stop_review_incoming(passage, stop);

	if (status < 0)
		return status;
	if (incoming->notice)
		complain("%s", incoming->notice);
	if (!incoming->changes.len)
		return 1;
	if (passage_may_ask(passage))
		status = cli_confirm(passage->cx, &incoming->changes,
				     arena_printf(&passage->cx->arena,
						  "Approve what %s brings in, and go on?",
						  passage->title));
	stop->agreed = status == 1;
	if (status == 0)
		passage_explain_incoming(passage, stop, stderr);
	return status;
}

static void tell_pushed(struct passage *passage, struct stop *stop)
{
	struct strings args = arguments(passage);
	struct screen screen = screen_for(stderr);
	struct changes carried = { 0 };
	struct git_place place;
	struct error err;

	if (!find_place(&place, passage, stop) || !passage->invocation.command->pushes)
		return;
	if (committed_in_push(&carried, stop->workspace, &place, &args, &passage->cx->arena, &err) <
	    0)
		complain("%s", err.text);
	if (!carried.len)
		return;
	screen_say(&screen,
		   "hostgate: this push carries %zu flagged change%s that nobody has reviewed.",
		   carried.len, plural(carried.len));
	show_list(&screen, &carried, MAX_LISTED);
}

int passage_clear_git(struct passage *passage)
{
	int status = 1;

	for (size_t i = 0; status == 1 && i < passage->stops.len; i++) {
		status = clear_incoming(passage, &passage->stops.at[i]);
		tell_pushed(passage, &passage->stops.at[i]);
	}
	return status;
}

int passage_admit(struct passage *passage)
{
	struct git_place place;
	int status = 0;

	vec_each (stop, &passage->stops)
		if (status >= 0 && moves_here(&place, passage, stop))
			status = incoming_admit(&stop->incoming, stop->agreed, &passage->cx->err);
	return status;
}

static int add_relay(struct strings *options, const char **relay, struct passage *passage)
{
	const struct git_command *git = passage->git;
	struct context *cx = passage->cx;
	scoped(buf_free) struct buf helpers = { 0 };
	struct strings question = { 0 };

	/* Git answers this before it reads anything of the repository's. */
	vec_push(&cx->arena, &question, "git");
	vec_push(&cx->arena, &question, "--exec-path");
	if (git->exec_path)
		buf_printf(&helpers, "%s\n", io_resolve(&cx->arena, git->cwd, git->exec_path));
	else if (child_output(&helpers, git->program, &question, &cx->err) < 0)
		return error_wrap(&cx->err, -EIO, "git --exec-path");
	if (!helpers.len)
		return error_say(&cx->err, EIO, "%s --exec-path has failed", git->program);
	buf_resize(&helpers, helpers.len - 1);
	/* PATH cannot name a folder with a colon in it. */
	if (strchr(cx->dirs.state, ':'))
		return error_say(&cx->err, EINVAL, "the state folder's path has a colon in it");
	int status = relay_open(relay, helpers.data, &cx->dirs, &cx->arena, &cx->err);

	if (status == 0)
		vec_push(&cx->arena, options, arena_printf(&cx->arena, "--exec-path=%s", *relay));
	return status;
}

int passage_git_argv(struct strings *out, const char **relay, struct passage *passage)
{
	const struct command *command = passage->invocation.command;
	struct context *cx = passage->cx;
	struct strings options = { 0 };
	bool enforced = false;
	int status = 0;

	vec_each (stop, &passage->stops)
		enforced |= stop_enforces(stop);
	if (enforced && command && command->hooks)
		status = pins_make(&options, passage->git, command->moves || command->relays,
				   &cx->dirs, &cx->arena, &cx->err);
	/* A shell alias, or a program that extends git, may start any git command. */
	if (status == 0 && enforced && (!command || command->relays))
		status = add_relay(&options, relay, passage);
	*out = git_command_join(passage->git, &options, &passage->git->words, &cx->arena);
	return status;
}
